/* How wide a table's columns would like to be, and how they share the room that there is. */
#ifndef TUI_BROWSER_COLUMNS_H
#define TUI_BROWSER_COLUMNS_H

#include "pages/page.h"

enum { MOST_COLUMNS = 16, COLUMN_GAP = 2, NARROWEST_COLUMN = 6 };

/* From the rows seen so far. Widths only grow, so that the table holds still while it scrolls. */
struct columns {
	int widths[MOST_COLUMNS];    /* 0 for one that is not drawn */
	bool is_rigid[MOST_COLUMNS]; /* holds numbers or addresses, which are useless if cut */
	bool is_numeric[MOST_COLUMNS];
};

void columns_note_cell(struct columns *columns, unsigned column, const struct cw_cell *cell, int width);
bool columns_are_empty(const struct columns *columns);
/* Optional columns go first, from the right; then the widest texts are cut. */
void columns_fit(const struct columns *columns, const struct cw_page *page, int room, int widths[MOST_COLUMNS]);

#endif
