/* Filtering, sorting and searching. A page may have millions of rows, so these go on in short turns between keys. */
#include "base/scope.h"
#include "browser/view_parts.h"

enum { TURN_MICROSECONDS = 30000, MOST_SORTED = 100000000 };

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
	view->is_newly_sorted = view->sort_column != UNSORTED;
	view_arrange(view);
	return true;
}

void view_end_arranging(struct view *view)
{
	merge_destroy(view->merge);
	row_scan_destroy(view->arranging);
	view->merge = NULL;
	view->arranging = NULL;
	view->batches_listed = 0;
	view->is_arranging = false;
}

/* Rows that are only filtered are shown as they are found. */
static enum view_work list_found(struct view *view)
{
	const struct row_scan *scan = view->arranging;
	for (const struct run *run; (run = row_scan_run(scan, view->batches_listed)); view->batches_listed++) {
		if (!CW_TRY_RESERVE(&view->order, run->row_count))
			return VIEW_LACKS_MEMORY;
		for (size_t i = 0; i < run->row_count; i++)
			view->order.items[view->order.count++] = view->batches_listed * BATCH_ROWS + run->rows[i];
	}
	return view->batches_listed < row_scan_batch_count(scan) ? VIEW_BUSY : VIEW_IDLE;
}

/* Sorted rows are shown from the first on, each in the place that it will keep. */
static enum view_work merge_found(struct view *view, int64_t deadline)
{
	const struct row_scan *scan = view->arranging;
	if (!view->merge) {
		size_t count = 0;
		CW_EACH (run, &scan->runs)
			count += run->row_count;
		if (!CW_TRY_RESERVE(&view->order, count))
			return VIEW_LACKS_MEMORY;
		view->merge = merge_create(scan->runs.items, scan->runs.count);
	}

	while (merge_some(view->merge, &view->order))
		if (microseconds_now() >= deadline)
			return VIEW_BUSY;
	return view->is_newly_sorted ? VIEW_SORTED : VIEW_IDLE;
}

static enum view_work arrange_some(struct view *view, int64_t deadline)
{
	if (!view->arranging)
		view->arranging =
			row_scan_create(view->page, view_hidden_flags(view) | (view->filter ? 0 : CW_ROW_LINE),
					view->filter, view->sort_column);

	struct row_scan *scan = view->arranging;
	uint64_t row_count = cw_page_row_count(view->page);
	if (scan->rows_done < row_count)
		row_scan_work(scan, 0, 1, deadline);

	if (scan->lacks_memory)
		return VIEW_LACKS_MEMORY;
	if (view->sort_column == UNSORTED)
		return list_found(view);
	return scan->rows_done < row_count ? VIEW_BUSY : merge_found(view, deadline);
}

void view_start_search(struct view *view, const char *text, uint64_t from, int step)
{
	struct search search = {.line = from, .step = step, .left = *text ? view_count(view) : 0};
	row_pattern_init(&search.pattern, text);

	/* Only now, since `text` may be the old search's own. */
	row_pattern_deinit(&view->search.pattern);
	view->search = search;
}

void view_forget_matches(struct view *view)
{
	row_scan_destroy(view->searching);
	view->searching = NULL;
}

static bool matches(const struct search *search, const struct cw_row *row)
{
	CW_SCOPED(cw_text_deinit) struct cw_text spelling = {0};
	return row_pattern_matches(&search->pattern, row, &spelling);
}

/* What is folded away is searched last, and then shown. */
static bool reveal_folded_match(struct view *view)
{
	const struct cw_page *page = view->page;
	if (view->is_flat)
		return false;

	size_t next_shown = 0;
	for (size_t i = 0; i < page->rows.count; i++) {
		if (next_shown < view->order.count && view->order.items[next_shown] == i) {
			next_shown++;
			continue;
		}

		const struct cw_row *row = page->rows.items[i];
		if (view_shows_row(view, row) && matches(&view->search, row)) {
			view_reveal(view, i);
			return true;
		}
	}
	return false;
}

static int by_row(const void *a, const void *b)
{
	return CW_ORDER(*(const uint16_t *)a, *(const uint16_t *)b);
}

enum verdict { DIFFERS, MATCHES, NOT_YET_KNOWN };

/*
 * Most searches end within a few lines. Past those, rows are read in the page's own order, whatever the view's, since
 * that is far quicker.
 */
static enum verdict try_line(struct search *search, struct line line, int64_t deadline)
{
	enum { TRIED_SINGLY = 256 };
	const uint64_t most_scanned = UINT64_C(1) << 34;
	struct view *view = line.view;
	if (!view)
		return DIFFERS;

	struct cw_page *page = view->page;
	bool is_worth_a_scan = page->supply.count > TRIED_SINGLY && page->supply.count <= most_scanned;
	if (search->tried < TRIED_SINGLY || !is_worth_a_scan) {
		search->tried++;
		return matches(search, cw_page_row(page, line.index)) ? MATCHES : DIFFERS;
	}

	uint64_t batch = line.index / BATCH_ROWS;
	if (view->searching && strcmp(view->searching->pattern.text, search->pattern.text) != 0)
		view_forget_matches(view);
	if (!view->searching)
		view->searching = row_scan_create(page, 0, search->pattern.text, UNSORTED);

	const struct run *run = row_scan_run(view->searching, batch);
	if (view->searching->lacks_memory)
		return matches(search, cw_page_row(page, line.index)) ? MATCHES : DIFFERS;
	if (!run) {
		row_scan_work(view->searching, batch, search->step, deadline);
		return NOT_YET_KNOWN;
	}

	uint16_t row = line.index % BATCH_ROWS;
	return run->row_count && bsearch(&row, run->rows, run->row_count, sizeof row, by_row) ? MATCHES : DIFFERS;
}

static enum view_work search_some(struct view *view, int64_t deadline)
{
	struct search *search = &view->search;
	uint64_t count = view_count(view);
	if (!count)
		search->left = 0;

	for (; search->left; search->left--) {
		enum { LINES_BETWEEN_CLOCKS = 64 };
		uint64_t number = search->line < count ? search->line : search->line % count;
		enum verdict verdict = try_line(search, view_locate(view, number), deadline);
		if (verdict == NOT_YET_KNOWN)
			return VIEW_BUSY;

		search->line = number || search->step > 0 ? number + search->step : count - 1;
		if (verdict == DIFFERS && search->left % LINES_BETWEEN_CLOCKS == 0 && microseconds_now() >= deadline) {
			search->left--;
			return VIEW_BUSY;
		}
		if (verdict == DIFFERS)
			continue;

		bool has_wrapped = search->step > 0 && search->left < count && number <= view->cursor;
		search->left = 0;
		if (!has_wrapped || !reveal_folded_match(view))
			view->cursor = number;
		view->needs_centring = true;
		return VIEW_IDLE;
	}

	return reveal_folded_match(view) ? VIEW_IDLE : VIEW_NOT_FOUND;
}

enum view_work view_work(struct view *view)
{
	int64_t deadline = microseconds_now() + TURN_MICROSECONDS;
	if (!view->is_arranging)
		return view->search.left ? search_some(view, deadline) : VIEW_IDLE;

	enum view_work outcome = arrange_some(view, deadline);
	if (outcome == VIEW_LACKS_MEMORY) {
		view_stop_work(view);
	} else if (outcome != VIEW_BUSY) {
		view->is_newly_sorted = false;
		view_end_arranging(view);
		view_place_nests(view);
	}
	return outcome == VIEW_IDLE && view->search.left ? VIEW_BUSY : outcome;
}

struct view_progress view_progress(const struct view *view)
{
	uint64_t total = cw_page_row_count(view->page);
	if (!view->is_arranging) {
		/* In a sorted view, the next line may lie anywhere, so lines are passed only when most rows are read.
		 */
		uint64_t passed = total - CW_MIN(view->search.left, total);
		bool is_scattered = view->sort_column != UNSORTED && view->searching;
		return (struct view_progress){"searching", is_scattered ? view->searching->rows_done : passed, total};
	}

	uint64_t read = view->arranging ? view->arranging->rows_done : 0;
	if (view->sort_column == UNSORTED)
		return (struct view_progress){"filtering", read, total};

	enum { READING_SHARE = 4 };
	return (struct view_progress){"sorting", READING_SHARE * read + view->order.count, (READING_SHARE + 1) * total};
}

void view_stop_work(struct view *view)
{
	view->search.left = 0;
	if (!view->is_arranging)
		return;

	view->sort_column = UNSORTED;
	view->is_newly_sorted = false;
	view_set_filter(view, "");
}
