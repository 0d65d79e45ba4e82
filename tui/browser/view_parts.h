/* What the files of the view offer one another. */
#ifndef TUI_BROWSER_VIEW_PARTS_H
#define TUI_BROWSER_VIEW_PARTS_H

#include "browser/view.h"

/* A row with any of these flags is never shown. */
unsigned view_hidden_flags(const struct view *view);
bool view_shows_row(const struct view *view, const struct cw_row *row);
/* Lists the rows to show anew. With a filter or a sort, that is only begun, and view_work does the rest. */
void view_arrange(struct view *view);
/* Finds each nest's position in a new order, and drops those whose row is no longer shown. */
void view_place_nests(struct view *view);

/* Only the `view` and `index` of view_line, which costs no reading of the row. `view` is NULL past the end. */
struct line view_locate(struct view *view, uint64_t number);

/* view_work.c: each frees what that work holds, and ends it. */
void view_end_arranging(struct view *view);
void view_forget_matches(struct view *view);

#endif
