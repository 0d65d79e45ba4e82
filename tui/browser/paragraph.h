/* Text in several roles that wraps at spaces. */
#ifndef TUI_BROWSER_PARAGRAPH_H
#define TUI_BROWSER_PARAGRAPH_H

#include "browser/canvas.h"

struct paragraph {
	struct canvas *canvas;
	int left, right, top;
	int most_rows; /* that are drawn; further ones are only counted */
	int tallest;   /* the row that would follow so many is cut */
	int x, row;    /* where the next word goes */
};

/* Text must be escaped already. The first puts it on this row, whatever its width. */
void paragraph_add_unbroken(struct paragraph *paragraph, unsigned role, const char *text);
void paragraph_add(struct paragraph *paragraph, unsigned role, struct cw_text *text);
/* Starts a new row, unless that many columns fit on this one or it is empty. */
void paragraph_make_room(struct paragraph *paragraph, int width);

#endif
