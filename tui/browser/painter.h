/* Draws single rows of a view: as cells in the table's columns, or as prose. */
#ifndef TUI_BROWSER_PAINTER_H
#define TUI_BROWSER_PAINTER_H

#include "browser/view.h"

struct painter {
	struct view *root;
	struct canvas *canvas;
	struct area area;
	struct fit fit;	     /* of the root's columns, as of painter_fit */
	struct cw_text text; /* of the cell at hand */
	bool has_cut;	     /* the line that was last drawn lost more than its packages */
};

void painter_deinit(struct painter *painter);
/* Widens the columns for the line. */
void painter_measure(struct painter *painter, const struct line *line);
/* Shares the area among the columns as they are by now. True if that changed anything. */
bool painter_fit(struct painter *painter);

void painter_draw_header(struct painter *painter, int y);
/* Returns how many rows it takes, since prose and long names wrap. At most `most_rows` of them are drawn. */
int painter_draw(struct painter *painter, const struct line *line, int y, int most_rows);

#endif
