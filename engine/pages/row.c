/* Filling a row with cells and links. */
#include <math.h>

#include "pages/page.h"

static void add_cell(struct cw_row *row, struct cw_cell cell)
{
	if (row->cell_count < cw_page_cells_per_row(row->page))
		row->cells[row->cell_count++] = cell;
}

static void add_number(struct cw_row *row, enum cw_cell_kind kind, enum cw_role role, uint64_t number)
{
	add_cell(row, (struct cw_cell){.kind = kind, .role = role, .number = number});
}

void cw_row_skip(struct cw_row *row)
{
	add_cell(row, (struct cw_cell){.kind = CW_CELL_EMPTY});
}

void cw_row_text(struct cw_row *row, enum cw_role role, const char *text)
{
	if (!text) {
		cw_row_skip(row);
		return;
	}

	const char *kept = cw_row_wants_cell(row) ? cw_arena_copy(row->arena, text) : "";
	add_cell(row, (struct cw_cell){.kind = CW_CELL_TEXT, .role = role, .text = kept});
}

void cw_row_printf(struct cw_row *row, enum cw_role role, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *text = cw_row_wants_cell(row) ? cw_arena_vformat(row->arena, format, arguments) : "";
	va_end(arguments);
	add_cell(row, (struct cw_cell){.kind = CW_CELL_TEXT, .role = role, .text = text});
}

void cw_row_address(struct cw_row *row, uint64_t addr)
{
	add_number(row, CW_CELL_ADDRESS, addr ? CW_ROLE_ADDRESS : CW_ROLE_NULL, addr);
}

void cw_row_integer(struct cw_row *row, int64_t value)
{
	add_number(row, CW_CELL_INTEGER, CW_ROLE_NUMBER, (uint64_t)value);
}

void cw_row_real(struct cw_row *row, double value)
{
	if (isfinite(value))
		add_cell(row, (struct cw_cell){.kind = CW_CELL_REAL, .role = CW_ROLE_NUMBER, .real = value});
	else
		cw_row_text(row, CW_ROLE_NUMBER, cw_figure_real(value, false).text);
}

void cw_row_count(struct cw_row *row, uint64_t count)
{
	add_number(row, CW_CELL_COUNT, CW_ROLE_NUMBER, count);
}

void cw_row_bytes(struct cw_row *row, uint64_t bytes)
{
	add_number(row, CW_CELL_BYTES, CW_ROLE_NUMBER, bytes);
}

void cw_row_bool(struct cw_row *row, bool value)
{
	add_number(row, CW_CELL_BOOL, CW_ROLE_PLAIN, value);
}

void cw_row_bar(struct cw_row *row, uint64_t part, uint64_t whole)
{
	double share = whole ? (double)CW_MIN(part, whole) / (double)whole : 0;
	add_number(row, CW_CELL_BAR, CW_ROLE_BAR, (uint64_t)(share * CW_BAR_FULL));
}

void cw_row_fault(struct cw_row *row, const struct cw_fault *fault)
{
	cw_row_printf(row, CW_ROLE_FAULT, "unreadable: %s", cw_fault_words(fault).text);
	cw_page_add_fault(row->page, fault);
}

void cw_row_link(struct cw_row *row, const char *command, ...)
{
	va_list arguments;
	va_start(arguments, command);
	row->link = row->page->reader.is_skimming ? "" : cw_arena_vformat(row->arena, command, arguments);
	va_end(arguments);
}

void cw_row_hint(struct cw_row *row, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	row->hint = row->page->reader.is_skimming ? "" : cw_arena_vformat(row->arena, format, arguments);
	va_end(arguments);
}
