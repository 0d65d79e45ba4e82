#include "browser/full_row.h"

#include "browser/state.h"
#include "pages/format.h"

/* A line is never taller than its pane, so a long text is given as several. */
enum { LONGEST_PIECE = 400, WIDEST_LABEL = 24 };

static size_t piece_length(const char *text)
{
	size_t fitting = text_fitting(text, LONGEST_PIECE), end = fitting;
	while (text[fitting] && end && text[end - 1] != ' ')
		end--;
	return end ? end : fitting;
}

static struct cw_row *add_line(struct cw_page *page, const struct cw_row *source, const char *label, int label_width)
{
	struct cw_row *row = cw_page_add_line(page, CW_ROLE_DIM, "%-*s%s", label_width, label, label_width ? "  " : "");
	row->flags |= CW_ROW_HANGING;
	row->selection = source->selection;
	if (source->link)
		cw_row_link(row, "%s", source->link);
	return row;
}

static void add_cell(struct cw_page *page, const struct cw_row *source, const struct cw_cell *cell, const char *label,
		     int label_width)
{
	if (cell->kind == CW_CELL_EMPTY || cell->kind == CW_CELL_BAR)
		return;

	if (cell->kind != CW_CELL_TEXT) {
		struct cw_row *row = add_line(page, source, label, label_width);
		row->cells[row->cell_count++] = *cell;
		if (cell->kind == CW_CELL_BYTES)
			cw_row_printf(row, CW_ROLE_DIM, "  (%s bytes)", cw_figure_count(cell->number).text);
		return;
	}

	for (const char *rest = cell->text; *rest; label = "") {
		size_t length = piece_length(rest);
		cw_row_printf(add_line(page, source, label, label_width), cell->role, "%.*s", (int)length, rest);
		rest += length;
	}
}

static const char *heading_of(const struct cw_column *column, struct cw_arena *arena)
{
	CW_SCOPED(cw_text_deinit) struct cw_text heading = {0};
	column_add_heading(column, &heading);
	return cw_arena_copy(arena, cw_text_string(&heading));
}

static void add_cells(struct cw_page *page, const struct cw_page *table, const struct cw_row *source)
{
	int label_width = 0;
	for (unsigned i = 0; i < source->cell_count; i++)
		if (column_is_for_screen(table, i) && source->cells[i].kind != CW_CELL_EMPTY)
			label_width = CW_MAX(label_width, (int)strlen(heading_of(&table->columns[i], &page->arena)));

	for (unsigned i = 0; i < source->cell_count; i++)
		if (column_is_for_screen(table, i))
			add_cell(page, source, &source->cells[i], heading_of(&table->columns[i], &page->arena),
				 CW_MIN(label_width, WIDEST_LABEL));
}

void full_row_open(struct browser *browser)
{
	static const struct cw_column columns[] = {{"text"}};

	struct view *list = browser_list(browser);
	struct line line = list ? view_line(list, list->cursor) : (struct line){0};
	if (!line.row) {
		status_say(&browser->status, "No row is selected.");
		return;
	}

	struct cw_page *page = cw_page_create(browser->session, columns, CW_COUNT(columns), "row in full");
	page->command = page->title;
	page->screen.hides_header = true;
	page->screen.if_empty = "The row is blank.";

	if (!row_is_prose(line.row))
		add_cells(page, line.view->page, line.row);
	for (unsigned i = 0; row_is_prose(line.row) && i < line.row->cell_count; i++)
		add_cell(page, line.row, &line.row->cells[i], "", 0);
	trail_show(browser, page);
}
