/* What the files of the view offer one another. */
#ifndef TUI_BROWSER_VIEW_PARTS_H
#define TUI_BROWSER_VIEW_PARTS_H

#include "browser/view.h"

bool view_shows_row(const struct view *view, const struct cw_row *row);
/* Lists the rows to show anew. With a filter or a sort, that is only begun, and view_work does the rest. */
void view_arrange(struct view *view);
/* Finds each nest's position in a new order, and drops those whose row is no longer shown. */
void view_place_nests(struct view *view);

#endif
