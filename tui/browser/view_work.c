/* Filtering, sorting and searching. A page may have millions of rows, so these go on in short turns between keys. */
#include <time.h>

#include "base/scope.h"
#include "browser/view_parts.h"
#include "pages/format.h"

enum { TURN_MICROSECONDS = 10000, STEPS_BETWEEN_CLOCKS = 256, MOST_SORTED = 20000000 };

static int64_t microseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

static bool matches(const struct cw_page *page, const struct cw_row *row, const char *pattern)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	for (unsigned i = 0; i < row->cell_count; i++) {
		if (!row_is_prose(row) && !column_is_for_screen(page, i))
			continue;
		cw_text_truncate(&text, 0);
		cw_cell_for_screen(&row->cells[i], false, &text);
		if (cw_name_matches(pattern, cw_text_string(&text)))
			return true;
	}
	return false;
}

void view_set_filter(struct view *view, const char *filter)
{
	struct line line = view_line(view, view->cursor);
	free(view->filter);
	view->filter = *filter ? cw_copy(filter) : NULL;
	view->cursor = view->top = 0;
	view_arrange(view);

	/* When the filter is lifted, the cursor stays on the row that was found with it. */
	if (!view->is_flat && line.row && line.view == view)
		view_reveal(view, line.index);
}

static int next_sort_column(const struct view *view)
{
	int count = (int)CW_MIN(view->page->column_count, MOST_COLUMNS);
	int after =
		view->columns.last_passed ? CW_MAX(view->sort_column, view->columns.last_passed) : view->sort_column;
	for (int column = after + 1; column < count; column++)
		if (view->columns.widths[column] && !(view->page->columns[column].flags & CW_COLUMN_BAR))
			return column;
	return UNSORTED;
}

bool view_sort_by_next(struct view *view)
{
	if (cw_page_row_count(view->page) > MOST_SORTED)
		return false;

	view->sort_column = next_sort_column(view);
	columns_reveal(&view->columns, view->page, CW_MAX(view->sort_column, 0));
	view->cursor = view->top = 0;
	view_arrange(view);
	return true;
}

static void set_sort_key(struct view *view, const struct cw_cell *cell, struct shown *shown)
{
	if (cell->kind == CW_CELL_TEXT)
		shown->text = cw_arena_copy(&view->sort_keys, cell->text);
	else if (cell->kind == CW_CELL_COUNT || cell->kind == CW_CELL_BYTES)
		shown->number = ~cell->number; /* the largest first */
	else if (cell->kind == CW_CELL_INTEGER)
		shown->number = cell->number ^ UINT64_C(1) << 63; /* the negative first */
	else
		shown->number = cell->number;

	/* A column of a query may have both. */
	if (cell->kind == CW_CELL_INTEGER)
		shown->real = (double)(int64_t)cell->number;
	else if (cell->kind == CW_CELL_REAL)
		shown->real = cell->real;
}

/* True once it has been through all rows. */
static bool gather_some(struct view *view, int64_t deadline)
{
	struct cw_page *page = view->page;
	while (view->next_to_arrange < cw_page_row_count(page) && microseconds() < deadline) {
		struct shown shown = {.row = view->next_to_arrange++};
		const struct cw_row *row = cw_page_row(page, shown.row);
		bool is_wanted = view_shows_row(view, row) &&
				 (view->filter ? matches(page, row, view->filter) : !row_is_prose(row));
		if (!is_wanted)
			continue;

		if (view->sort_column != UNSORTED)
			set_sort_key(view, &row->cells[view->sort_column], &shown);
		CW_PUSH(&view->order, shown);
	}
	return view->next_to_arrange >= cw_page_row_count(page);
}

/* True once they are sorted. */
static bool sort_some(struct view *view, int64_t deadline)
{
	for (unsigned steps = 1; sorter_step(&view->sorter, &view->order); steps++)
		if (steps % STEPS_BETWEEN_CLOCKS == 0 && microseconds() >= deadline)
			return false;
	return true;
}

static void arrange_some(struct view *view, int64_t deadline)
{
	view->is_arranging = !gather_some(view, deadline);
	if (view->is_arranging || view->sort_column == UNSORTED)
		return;

	view->is_arranging = !sort_some(view, deadline);
	view_place_nests(view);
}

void view_start_search(struct view *view, const char *text, uint64_t from, int step)
{
	/* `text` may be the old search's own. */
	char *copy = cw_copy(text);
	free(view->search.text);
	view->search = (struct search){.text = copy, .line = from, .step = step, .left = *copy ? view_count(view) : 0};
}

/* What is folded away is searched last, and then shown. */
static bool reveal_folded_match(struct view *view)
{
	const struct cw_page *page = view->page;
	if (view->is_flat)
		return false;

	size_t next_shown = 0;
	for (size_t i = 0; i < page->rows.count; i++) {
		if (next_shown < view->order.count && view->order.items[next_shown].row == i) {
			next_shown++;
			continue;
		}

		const struct cw_row *row = page->rows.items[i];
		if (view_shows_row(view, row) && matches(page, row, view->search.text)) {
			view_reveal(view, i);
			return true;
		}
	}
	return false;
}

static enum view_work search_some(struct view *view, int64_t deadline)
{
	struct search *search = &view->search;
	uint64_t count = view_count(view);
	if (!count)
		search->left = 0;

	for (; search->left && microseconds() < deadline; search->left--) {
		uint64_t number = search->line % count;
		struct line line = view_line(view, number);
		search->line = number + count + search->step;
		if (!line.row || !matches(line.view->page, line.row, search->text))
			continue;

		bool has_wrapped = search->step > 0 && search->left < count && number <= view->cursor;
		search->left = 0;
		if (!has_wrapped || !reveal_folded_match(view))
			view->cursor = number;
		view->needs_centring = true;
		return VIEW_IDLE;
	}

	if (search->left)
		return VIEW_BUSY;
	return reveal_folded_match(view) ? VIEW_IDLE : VIEW_NOT_FOUND;
}

enum view_work view_work(struct view *view)
{
	int64_t deadline = microseconds() + TURN_MICROSECONDS;
	if (view->is_arranging) {
		arrange_some(view, deadline);
		return view_is_busy(view) ? VIEW_BUSY : VIEW_IDLE;
	}
	return view->search.left ? search_some(view, deadline) : VIEW_IDLE;
}

uint64_t view_rows_done(const struct view *view)
{
	uint64_t total = cw_page_row_count(view->page);
	return view->is_arranging ? view->next_to_arrange : total - CW_MIN(view->search.left, total);
}

void view_stop_work(struct view *view)
{
	view->search.left = 0;
	if (!view->is_arranging)
		return;

	view->sort_column = UNSORTED;
	view_set_filter(view, "");
}
