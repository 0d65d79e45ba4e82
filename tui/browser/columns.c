#include "browser/columns.h"

enum { ROOMY = 26, WIDEST_ADDRESS = 18 };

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
	for (int i = MOST_COLUMNS - 1; i >= 0 && total_width(columns, widths, ROOMY) > room; i--)
		if (widths[i] && may_be_dropped(&page->columns[i]))
			widths[i] = 0;

	int cap = room;
	while (cap > NARROWEST_COLUMN && total_width(columns, widths, cap) > room)
		cap--;
	for (int i = 0; i < MOST_COLUMNS; i++)
		widths[i] = capped(columns, i, widths[i], cap);
}
