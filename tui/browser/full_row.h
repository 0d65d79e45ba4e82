/* A row with nothing cut or left out. */
#ifndef TUI_BROWSER_FULL_ROW_H
#define TUI_BROWSER_FULL_ROW_H

struct browser;

/* Shows the selected row as a page, with a line for each of its cells. */
void full_row_open(struct browser *browser);

#endif
