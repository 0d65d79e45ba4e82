/* Commands whose pages go into a view that is already there. */
#ifndef TUI_BROWSER_VIEW_TASKS_H
#define TUI_BROWSER_VIEW_TASKS_H

#include "browser/view.h"

struct browser;

/* Unfolds the line's own page beneath it. */
void view_tasks_unfold(struct browser *browser, const struct line *line);
/* Starts the commands that fill in the slow lines of the pages on screen, and ends those of pages that were left. */
void view_tasks_follow_up(struct browser *browser);

#endif
