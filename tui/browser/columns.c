#include "browser/columns.h"

enum { ROOMY = 26, MANY_COLUMNS = 12, WIDEST_ADDRESS = 18 };

void columns_note_cell(struct columns *columns, unsigned column, const struct cw_cell *cell, int width)
{
	bool is_address = cell->role == CW_ROLE_ADDRESS && width <= WIDEST_ADDRESS;
	columns->widths[column] = CW_MAX(columns->widths[column], width);
	columns->is_rigid[column] |= cell->kind != CW_CELL_TEXT || is_address;
	columns->is_numeric[column] |= cell->kind == CW_CELL_COUNT || cell->kind == CW_CELL_BYTES;
}

bool columns_are_empty(const struct columns *columns)
{
	for (int i = 0; i < MOST_COLUMNS; i++)
		if (columns->widths[i])
			return false;
	return true;
}

static int capped(const struct columns *columns, int column, int width, int cap)
{
	bool stays_whole = columns->is_rigid[column] && width <= ROOMY;
	return stays_whole ? width : CW_MIN(width, cap);
}

static int total_width(const struct columns *columns, const int *widths, int cap)
{
	int total = -COLUMN_GAP;
	for (int i = 0; i < MOST_COLUMNS; i++)
		if (widths[i])
			total += COLUMN_GAP + capped(columns, i, widths[i], cap);
	return total;
}

static bool may_be_dropped(const struct cw_column *column)
{
	return column->flags & CW_COLUMN_OPTIONAL && !(column->flags & CW_COLUMN_TREE);
}

void columns_fit(const struct columns *columns, const struct cw_page *page, int room, int widths[MOST_COLUMNS])
{
	memcpy(widths, columns->widths, sizeof columns->widths);
	memset(widths + 1, 0, columns->last_passed * sizeof *widths);
	for (int i = MOST_COLUMNS - 1; i >= 0 && total_width(columns, widths, ROOMY) > room; i--)
		if (widths[i] && may_be_dropped(&page->columns[i]))
			widths[i] = 0;

	int cap = room;
	while (cap > NARROWEST_COLUMN && total_width(columns, widths, cap) > room)
		cap--;

	/* If the table runs off the edge even so, it must be scrolled anyway, and its texts may as well be legible. */
	if (page->column_count > MANY_COLUMNS && total_width(columns, widths, cap) > room)
		cap = ROOMY;
	for (int i = 0; i < MOST_COLUMNS; i++)
		widths[i] = capped(columns, i, widths[i], cap);
}

/* The first that does not fit whole; MOST_COLUMNS if all do. */
static int first_beyond(const struct columns *columns, const struct cw_page *page)
{
	int widths[MOST_COLUMNS];
	columns_fit(columns, page, columns->room, widths);

	int end = -COLUMN_GAP;
	for (int i = 0; i < MOST_COLUMNS; i++) {
		end += widths[i] ? COLUMN_GAP + widths[i] : 0;
		if (end > columns->room)
			return i;
	}
	return MOST_COLUMNS;
}

int columns_count_beyond(const struct columns *columns, const struct cw_page *page)
{
	int count = CW_MAX((int)page->column_count - MOST_COLUMNS, 0);
	for (int i = first_beyond(columns, page); i < MOST_COLUMNS; i++)
		count += columns->widths[i] > 0;
	return count;
}

/* The next that is drawn at all, that way; or 0. */
static int neighbour(const struct columns *columns, int column, int step)
{
	for (column += step; column > 0 && column < MOST_COLUMNS; column += step)
		if (columns->widths[column])
			return column;
	return 0;
}

bool columns_scroll(struct columns *columns, bool is_backward)
{
	int passed = neighbour(columns, columns->last_passed, is_backward ? -1 : 1);
	bool can_move = is_backward ? columns->last_passed > 0 : passed && neighbour(columns, passed, 1);
	if (can_move)
		columns->last_passed = passed;
	return can_move;
}

void columns_reveal(struct columns *columns, const struct cw_page *page, int column)
{
	if (column <= columns->last_passed)
		columns->last_passed = 0;

	bool can_move = columns->room > 0;
	while (can_move && column >= first_beyond(columns, page) &&
	       neighbour(columns, columns->last_passed, 1) < column)
		can_move = columns_scroll(columns, false);
}
