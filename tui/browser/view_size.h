/* How much room a view can use, for the layout to share out. These are in view_draw.c. */
#ifndef TUI_BROWSER_VIEW_SIZE_H
#define TUI_BROWSER_VIEW_SIZE_H

#include "browser/view.h"

/* The rows that it takes in a pane of that size, with its header; at most the pane's. */
int view_needed_height(struct view *view, struct canvas *canvas, struct area area);

/* Where its link is not fit to run unasked, a row that stands for an object is previewed by that object's fields. */
static inline bool row_has_preview(const struct cw_row *row)
{
	return row_preview(row) || (row && row->link && row->selection.object);
}

#endif
