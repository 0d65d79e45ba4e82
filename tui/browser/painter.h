/* Draws single rows of a view: as cells in the table's columns, or as prose. */
#ifndef TUI_BROWSER_PAINTER_H
#define TUI_BROWSER_PAINTER_H

#include "browser/view.h"

struct painter {
	struct view *root;
	struct canvas *canvas;
	struct area area;
	struct cw_text text; /* of the cell at hand */
};

void painter_deinit(struct painter *painter);
/* Widens the columns for the line. */
void painter_measure(struct painter *painter, const struct line *line);
void painter_draw_header(struct painter *painter, int y);
void painter_draw_cells(struct painter *painter, const struct line *line, int y);
/* Wraps at spaces, and returns how many rows it takes. At most `most_rows` of them are drawn. */
int painter_draw_prose(struct painter *painter, const struct line *line, int y, int most_rows);

#endif
