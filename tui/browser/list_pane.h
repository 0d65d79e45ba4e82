/* What the panes that show a view have in common. */
#ifndef TUI_BROWSER_LIST_PANE_H
#define TUI_BROWSER_LIST_PANE_H

#include "browser/pane.h"

/* The members of a `struct pane_ops` that are the same for every list. */
#define LIST_PANE_OPS                                                                                                  \
	.move = list_pane_move, .click = list_pane_click, .follow = list_pane_follow,                                  \
	.follow_number = list_pane_follow_number, .describe_cursor = list_pane_describe_cursor
void list_pane_move(struct browser *browser, enum action move);
void list_pane_click(struct browser *browser, int x, int y);
void list_pane_follow(struct browser *browser);
bool list_pane_follow_number(struct browser *browser, size_t index);
void list_pane_describe_cursor(struct browser *browser, struct cw_text *text);

/* In these, `list` may be NULL. */
const char *list_pane_preview(struct view *list);
void list_pane_add_title(const struct view *list, bool is_shown, struct cw_text *text);

#endif
