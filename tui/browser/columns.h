/* How wide a table's columns would like to be, and how they share the room that there is. */
#ifndef TUI_BROWSER_COLUMNS_H
#define TUI_BROWSER_COLUMNS_H

#include "pages/page.h"

enum { MOST_COLUMNS = 256, COLUMN_GAP = 2, NARROWEST_COLUMN = 12, LONGEST_NAME = 72 };

struct cell_widths {
	int whole;
	int brief; /* with no packages */
	int least; /* of the name that it must show, or of a place's line; 0 if it has none */
};

/* From the rows seen so far. Widths only grow, so that the table holds still while it scrolls. */
struct columns {
	int widths[MOST_COLUMNS]; /* 0 for one that is not drawn */
	int brief[MOST_COLUMNS], least[MOST_COLUMNS];
	bool is_rigid[MOST_COLUMNS]; /* holds numbers or addresses, which are useless if cut */
	bool is_numeric[MOST_COLUMNS];

	/* How many of the first rows need each width in the main column. */
	unsigned main_widths[LONGEST_NAME + 1], main_count;
	bool is_settled; /* the first rows have been seen */

	int widest_heading; /* of those that stand between the rows, such as a frame's above its locals */

	int last_passed; /* the columns from the second up to this one have been scrolled away; or 0 */
	int room;	 /* as last drawn */
	bool has_more;	 /* beyond the right edge, as last drawn */
};

struct fit {
	int widths[MOST_COLUMNS]; /* 0 for one that has no place in the row */
	int count;		  /* of the page's columns */
	bool is_brief;
	bool has_bare_places; /* lines without their files */
	int first_below;      /* from this column on, those that may go below do; MOST_COLUMNS if none does */
	int first_beyond;     /* the right edge, wholly or in part; MOST_COLUMNS if none is */
};

void columns_note_cell(struct columns *columns, unsigned column, const struct cw_cell *cell, struct cell_widths widths);
void columns_note_main_width(struct columns *columns, int width);
void columns_forget_widths(struct columns *columns);
bool columns_are_empty(const struct columns *columns);
/* What the table takes with one line to a row, and nothing lost but packages and optional columns. */
int columns_needed_width(const struct columns *columns, const struct cw_page *page);
/*
 * What gives way, in this order: packages, optional columns from the right, the place in the row of those that may go
 * below, files, the few longest names of fields, the ends of texts, and the width of names. That of the main column is
 * the last.
 */
void columns_fit(const struct columns *columns, const struct cw_page *page, int room, struct fit *fit);

/* How many would come into sight by scrolling on. */
int columns_count_beyond(const struct columns *columns, const struct cw_page *page, const struct fit *fit);
/* Moves by one column; the first stays, and so does the main one. False if there is no more that way. */
bool columns_scroll(struct columns *columns, const struct cw_page *page, bool is_backward);
/* Scrolls as far as it takes to see one. */
void columns_reveal(struct columns *columns, const struct cw_page *page, int column);

/* Appends the column's name, as the browser shows it. */
void column_add_heading(const struct cw_column *column, struct cw_text *text);

static inline bool column_is_main(const struct cw_column *column)
{
	return column->flags & (CW_COLUMN_MAIN | CW_COLUMN_TREE);
}

#endif
