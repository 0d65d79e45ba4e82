/* Sorting, filtering and searching a page of several batches, against plain ways of doing each. */
#include <inttypes.h>

#include "browser/view.h"
#include "pages/format.h"
#include "support/support.h"

enum { ROWS = 3 * BATCH_ROWS + 77 };
enum { NAME, SIZE, MIXED, HIDDEN };

static void fill(void *data, uint64_t index, struct cw_row *row)
{
	static const char *const stems[] = {"",	   "pool-", "Pool-", "a rather long start that many share ",
					    "é\t", "pool"};
	(void)data;
	uint64_t seed = index, kind = random_next(&seed), number = random_next(&seed) >> random_next(&seed) % 64;

	if (kind % 50)
		cw_row_printf(row, CW_ROLE_NAME, "%s%" PRIu64 "%s", stems[kind % 6], number | 1, stems[kind / 6 % 2]);
	else
		cw_row_text(row, CW_ROLE_NAME, stems[kind / 50 % 6]);
	cw_row_count(row, number % 5000);

	if (kind % 7 == 0)
		cw_row_text(row, CW_ROLE_NULL, "null");
	else if (kind % 7 < 3)
		cw_row_real(row, (double)(int16_t)number + 0.5);
	else
		cw_row_integer(row, (int16_t)number);
	cw_row_text(row, CW_ROLE_PLAIN, "secret");
}

static struct view *new_view(void)
{
	static const struct cw_column columns[] = {{"name"}, {"size"}, {"mixed"}, {"hidden", CW_COLUMN_SCRIPT}};
	struct cw_session *session = session_of(tool_output("hotspot-core local G1 idle"));
	struct cw_page *page = cw_page_create(session, columns, CW_COUNT(columns), "rows");
	page->supply = (struct cw_row_supply){.count = ROWS, .fill = fill, .is_shareable = true};

	struct view *view = view_create(page);
	for (unsigned column = 0; column < HIDDEN; column++)
		view->columns.widths[column] = 1;
	return view;
}

static enum view_work finish(struct view *view)
{
	enum view_work outcome = VIEW_IDLE;
	while (view_is_busy(view))
		outcome = view_work(view);
	return outcome;
}

static int compare_cells(const struct cw_cell *a, const struct cw_cell *b)
{
	if (a->kind == CW_CELL_TEXT || b->kind == CW_CELL_TEXT)
		return a->kind == b->kind ? strverscmp(a->text, b->text) : a->kind == CW_CELL_TEXT ? 1 : -1;
	if (a->kind == CW_CELL_COUNT)
		return CW_ORDER(b->number, a->number);
	return CW_ORDER(a->kind == CW_CELL_REAL ? a->real : (double)(int64_t)a->number,
			b->kind == CW_CELL_REAL ? b->real : (double)(int64_t)b->number);
}

/* Strictly, so no row is shown twice. */
static void assert_shown_in_order(struct view *view)
{
	CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
	struct cw_cell last = {0};
	uint64_t last_index = 0;

	for (uint64_t number = 0; number < view_count(view); number++) {
		struct line line = view_line(view, number);
		struct cw_cell cell = line.row->cells[view->sort_column];
		int order = number ? compare_cells(&last, &cell) : -1;
		assert_true(order < 0 || (order == 0 && last_index < line.index));

		last = cell;
		last_index = line.index;
		if (cell.kind == CW_CELL_TEXT)
			last.text = cw_arena_copy(&arena, cell.text);
	}
}

static void rows_are_in_order_whenever_they_are_shown(void **state)
{
	(void)state;
	struct view *view = new_view();
	for (int column = NAME; column <= MIXED; column++) {
		assert_true(view_sort_by_next(view));
		assert_int_equal(view->sort_column, column);
		assert_int_equal(view_count(view), 0);

		enum view_work outcome;
		do {
			struct view_progress before = view_progress(view);
			assert_string_equal(before.stage, "sorting");
			assert_true(before.done < before.total);
			outcome = view_work(view);
			assert_shown_in_order(view);
		} while (outcome == VIEW_BUSY);

		assert_int_equal(outcome, VIEW_SORTED);
		assert_int_equal(view_count(view), ROWS);
	}
	view_destroy(view);
}

static void a_cancelled_sort_leaves_the_pages_own_order(void **state)
{
	(void)state;
	struct view *view = new_view();
	view_sort_by_next(view);
	view_stop_work(view);
	assert_false(view_is_busy(view));
	assert_int_equal(view->sort_column, UNSORTED);
	assert_int_equal(view_line(view, ROWS - 1).index, ROWS - 1);
	view_destroy(view);
}

static bool plainly_matches(const struct cw_row *row, const char *pattern)
{
	bool matches = false;
	for (unsigned column = 0; column < HIDDEN; column++) {
		CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
		cw_cell_for_screen(&row->cells[column], false, &text);
		matches |= cw_name_matches(pattern, cw_text_string(&text));
	}
	return matches;
}

static void a_filter_keeps_just_the_rows_that_match(void **state)
{
	static const char *const patterns[] = {"POOL-12", "4,99", "-1?.5", "é\\t77", "*share*33"};
	(void)state;
	struct view *view = new_view();
	for (size_t i = 0; i < CW_COUNT(patterns); i++) {
		view_set_filter(view, patterns[i]);
		finish(view);

		uint64_t count = 0;
		for (uint64_t index = 0; index < ROWS; index++)
			if (plainly_matches(cw_page_row(view->page, index), patterns[i]))
				assert_int_equal(view_line(view, count++).index, index);
		assert_true(count > 0);
		assert_int_equal(view_count(view), count);
	}

	view_set_filter(view, "secret");
	finish(view);
	assert_int_equal(view_count(view), 0);
	view_destroy(view);
}

/* It goes right round the view, from match to match. */
static void assert_search_finds_each(struct view *view, const char *pattern, int step)
{
	uint64_t found = 0;
	view->cursor = 0;
	for (uint64_t passed = 1; passed <= ROWS; passed++) {
		uint64_t number = (step > 0 ? passed : ROWS - passed) % ROWS;
		if (!plainly_matches(view_line(view, number).row, pattern))
			continue;

		view_start_search(view, pattern, view->cursor + ROWS + step, step);
		assert_int_equal(finish(view), VIEW_IDLE);
		assert_int_equal(view->cursor, number);
		found++;
	}
	assert_in_range(found, 2, 1000);
}

static void a_search_stops_at_each_match_in_any_order(void **state)
{
	(void)state;
	struct view *view = new_view();
	assert_search_finds_each(view, "pool-123", 1);
	assert_search_finds_each(view, "pool-321", -1);

	view_sort_by_next(view);
	view_sort_by_next(view);
	finish(view);
	assert_search_finds_each(view, "pool-123", 1);

	view_start_search(view, "secret", 0, 1);
	assert_int_equal(finish(view), VIEW_NOT_FOUND);
	view_destroy(view);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rows_are_in_order_whenever_they_are_shown),
		cmocka_unit_test(a_cancelled_sort_leaves_the_pages_own_order),
		cmocka_unit_test(a_filter_keeps_just_the_rows_that_match),
		cmocka_unit_test(a_search_stops_at_each_match_in_any_order),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
