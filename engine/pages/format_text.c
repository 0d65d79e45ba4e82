/* The text format: aligned columns for people. Nothing is ever cut short; a long cell only pushes its row along. */
#include "pages/format.h"
#include "pages/width.h"

/* Of supplied rows only the first are measured. A limit counts no lines of prose, so some room is left for those. */
enum { ROWS_MEASURED = 1000, ROOM_FOR_PROSE = 50, WIDEST_PADDING = 72, DEEPEST_INDENT = 40 };

struct printer {
	struct cw_page *page;
	bool ascii;
	size_t *widths; /* 0 for a column that is not printed */
	bool *is_numeric;
	struct cw_text cell, line;
	FILE *stream;
};

static void indent(struct cw_text *text, unsigned depth)
{
	cw_text_add_repeated(text, ' ', 2 * (size_t)CW_MIN(depth, DEEPEST_INDENT));
}

/* A NULL row stands for the header. */
static void spell_cell(struct printer *printer, const struct cw_row *row, unsigned column)
{
	cw_text_truncate(&printer->cell, 0);
	if (!row) {
		cw_text_escape(&printer->cell, printer->page->columns[column].name,
			       printer->ascii ? CW_ESCAPE_ASCII : CW_ESCAPE_SCREEN);
		return;
	}

	if (printer->page->columns[column].flags & CW_COLUMN_TREE)
		indent(&printer->cell, row->depth);
	cw_cell_for_screen(&row->cells[column], printer->ascii, &printer->cell);
}

static size_t cell_width(const struct printer *printer)
{
	return (size_t)cw_text_width(cw_text_string(&printer->cell));
}

static void widen_column(struct printer *printer, const struct cw_row *row, unsigned column)
{
	spell_cell(printer, row, column);
	size_t width = cell_width(printer);
	printer->widths[column] = CW_MAX(printer->widths[column], CW_MIN(width, WIDEST_PADDING));
}

static void measure_row(struct printer *printer, const struct cw_row *row)
{
	if (!cw_row_is_for_screen(row) || row->flags & CW_ROW_LINE)
		return;

	for (unsigned column = 0; column < printer->page->column_count; column++) {
		if (printer->page->columns[column].flags & CW_COLUMN_SCRIPT)
			continue;
		widen_column(printer, row, column);
		if (row->cells[column].kind == CW_CELL_COUNT || row->cells[column].kind == CW_CELL_BYTES)
			printer->is_numeric[column] = true;
	}
}

/* A column with nothing in it is left out, name and all. */
static void measure_header(struct printer *printer)
{
	for (unsigned column = 0; column < printer->page->column_count; column++)
		if (printer->widths[column])
			widen_column(printer, NULL, column);
}

static void measure(struct printer *printer, uint64_t limit)
{
	struct cw_page *page = printer->page;
	uint64_t measured = CW_MIN(cw_page_row_count(page), page->rows.count + ROWS_MEASURED);
	if (limit < measured)
		measured = CW_MIN(measured, limit + ROOM_FOR_PROSE);
	for (uint64_t index = 0; index < measured; index++)
		measure_row(printer, cw_page_row(page, index));

	uint64_t count = cw_page_row_count(page);
	bool prints_unmeasured_to_end = measured < count && limit >= count;
	if (prints_unmeasured_to_end) {
		measure_row(printer, cw_page_row(page, count - 1));

		/* A column that is empty so far may yet be used. */
		for (unsigned column = 0; column < page->column_count; column++)
			if (!(page->columns[column].flags & CW_COLUMN_SCRIPT))
				printer->widths[column] = CW_MAX(printer->widths[column], 1);
	}

	if (!page->screen.hides_header)
		measure_header(printer);
}

static void end_line(struct printer *printer)
{
	struct cw_text *line = &printer->line;
	while (line->length && line->bytes[line->length - 1] == ' ')
		cw_text_truncate(line, line->length - 1);

	cw_text_add(line, "\n");
	fwrite(line->bytes, 1, line->length, printer->stream);
	cw_text_truncate(line, 0);
}

static void print_columns(struct printer *printer, const struct cw_row *row)
{
	for (unsigned column = 0; column < printer->page->column_count; column++) {
		if (!printer->widths[column])
			continue;

		spell_cell(printer, row, column);
		size_t width = cell_width(printer);
		size_t padding = printer->widths[column] - CW_MIN(width, printer->widths[column]);
		bool is_right = printer->page->columns[column].flags & CW_COLUMN_RIGHT || printer->is_numeric[column];

		cw_text_add_repeated(&printer->line, ' ', is_right ? padding : 0);
		cw_text_add_bytes(&printer->line, printer->cell.bytes, printer->cell.length);
		cw_text_add_repeated(&printer->line, ' ', is_right ? 2 : padding + 2);
	}
	end_line(printer);
}

static void print_prose(struct printer *printer, const struct cw_row *row)
{
	indent(&printer->line, row->depth);
	for (unsigned i = 0; i < row->cell_count; i++)
		cw_cell_for_screen(&row->cells[i], printer->ascii, &printer->line);
	end_line(printer);
}

void cw_page_write_text(struct cw_page *page, bool ascii, uint64_t limit, FILE *stream)
{
	struct printer printer = {
		.page = page,
		.ascii = ascii,
		.widths = cw_alloc(page->column_count, sizeof *printer.widths),
		.is_numeric = cw_alloc(page->column_count, sizeof *printer.is_numeric),
		.stream = stream,
	};
	measure(&printer, limit);

	uint64_t printed = 0;
	for (uint64_t index = 0; index < cw_page_row_count(page) && !ferror(stream); index++) {
		const struct cw_row *row = cw_page_row(page, index);
		if (!cw_row_is_for_screen(row))
			continue;
		if (row->flags & CW_ROW_LINE) {
			print_prose(&printer, row);
			continue;
		}
		if (printed == limit) {
			cw_page_warn(page, "--limit left rows out");
			break;
		}

		if (!printed && !page->screen.hides_header)
			print_columns(&printer, NULL);
		print_columns(&printer, row);
		printed++;
	}

	if (!printed && page->screen.if_empty) {
		cw_text_escape(&printer.line, page->screen.if_empty, ascii ? CW_ESCAPE_ASCII : CW_ESCAPE_SCREEN);
		end_line(&printer);
	}

	free(printer.widths);
	free(printer.is_numeric);
	cw_text_deinit(&printer.cell);
	cw_text_deinit(&printer.line);
}
