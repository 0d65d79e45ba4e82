/* How wide a table's columns would like to be, and how they share the room that there is. */
#ifndef TUI_BROWSER_COLUMNS_H
#define TUI_BROWSER_COLUMNS_H

#include "pages/page.h"

enum { MOST_COLUMNS = 256, COLUMN_GAP = 2, NARROWEST_COLUMN = 6 };

/* From the rows seen so far. Widths only grow, so that the table holds still while it scrolls. */
struct columns {
	int widths[MOST_COLUMNS];    /* 0 for one that is not drawn */
	bool is_rigid[MOST_COLUMNS]; /* holds numbers or addresses, which are useless if cut */
	bool is_numeric[MOST_COLUMNS];

	int last_passed; /* the columns from the second up to this one have been scrolled away; or 0 */
	int room;	 /* as last drawn */
};

void columns_note_cell(struct columns *columns, unsigned column, const struct cw_cell *cell, int width);
bool columns_are_empty(const struct columns *columns);
/* Optional columns go first, from the right; then the widest texts are cut. */
void columns_fit(const struct columns *columns, const struct cw_page *page, int room, int widths[MOST_COLUMNS]);

/* How many lie beyond the right edge. */
int columns_count_beyond(const struct columns *columns, const struct cw_page *page);
/* Moves by one column, and the first stays. False if there is no more that way. */
bool columns_scroll(struct columns *columns, bool is_backward);
/* Scrolls as far as it takes to see one. */
void columns_reveal(struct columns *columns, const struct cw_page *page, int column);

#endif
