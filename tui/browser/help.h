/* The browser's own pages and its line of hints, all made from the table of actions. */
#ifndef TUI_BROWSER_HELP_H
#define TUI_BROWSER_HELP_H

struct browser;

void help_open(struct browser *browser);
/* Lists those of the current page. */
void help_open_warnings(struct browser *browser);
void help_draw_hints(struct browser *browser, int y);

#endif
