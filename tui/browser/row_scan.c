#include "browser/row_scan.h"

#include "base/clock.h"

enum batch_state { UNTOUCHED, BEGUN, DONE };

struct scan_reader {
	struct cw_page *page; /* the scan's, or a twin of it */
	struct cw_text spelling;

	uint64_t batch, next_row, end_row; /* it is idle if the last two are equal */
	struct batch_of_rows wanted;
	char padding[64]; /* so that neighbours share no cache line */
};

int64_t microseconds_now(void)
{
	return (int64_t)(cw_nanoseconds_now() / 1000);
}

uint64_t row_scan_batch_count(const struct row_scan *scan)
{
	uint64_t count = cw_page_row_count(scan->page);
	return count / BATCH_ROWS + (count % BATCH_ROWS != 0);
}

struct row_scan *row_scan_create(struct cw_page *page, unsigned unwanted_flags, const char *pattern, int sort_column)
{
	struct row_scan *scan = cw_alloc(1, sizeof *scan);
	*scan = (struct row_scan){.page = page, .unwanted_flags = unwanted_flags, .sort_column = sort_column};
	if (pattern)
		row_pattern_init(&scan->pattern, pattern);

	CW_PUSH(&scan->readers, (struct scan_reader){.page = page});
	while (scan->readers.count < CW_MIN(cw_model_workers(page->session->model), row_scan_batch_count(scan))) {
		struct cw_page *twin = cw_page_twin(page);
		if (!twin)
			break;
		CW_PUSH(&scan->readers, (struct scan_reader){.page = twin});
	}
	return scan;
}

void row_scan_destroy(struct row_scan *scan)
{
	if (!scan)
		return;

	CW_EACH (reader, &scan->readers) {
		if (reader->page != scan->page)
			cw_page_destroy(reader->page);
		cw_text_deinit(&reader->spelling);
		batch_of_rows_deinit(&reader->wanted);
	}
	CW_EACH (run, &scan->runs)
		run_deinit(run);
	CW_VECTOR_DEINIT(&scan->readers);
	CW_VECTOR_DEINIT(&scan->runs);
	CW_VECTOR_DEINIT(&scan->states);
	row_pattern_deinit(&scan->pattern);
	free(scan);
}

static enum batch_state state_of(const struct row_scan *scan, uint64_t batch)
{
	return batch < scan->states.count ? scan->states.items[batch] : UNTOUCHED;
}

const struct run *row_scan_run(const struct row_scan *scan, uint64_t batch)
{
	return state_of(scan, batch) == DONE ? &scan->runs.items[batch] : NULL;
}

/* One call of row_scan_work. */
struct turn {
	struct row_scan *scan;
	int64_t deadline;
	pthread_mutex_t lock; /* of the next two, and of all that is the scan's rather than a reader's */
	uint64_t next_batch;
	int step;
};

/* False if there is none left. */
static bool begin_batch(struct turn *turn, struct scan_reader *reader)
{
	struct row_scan *scan = turn->scan;
	pthread_mutex_lock(&turn->lock);

	/* Going backwards, the number wraps round to one that is too large. */
	while (state_of(scan, turn->next_batch) != UNTOUCHED)
		turn->next_batch += turn->step;
	bool has_one = turn->next_batch < row_scan_batch_count(scan) && !scan->lacks_memory;

	if (has_one) {
		reader->batch = turn->next_batch;
		reader->next_row = reader->batch * BATCH_ROWS;
		reader->end_row =
			reader->next_row + CW_MIN(cw_page_row_count(scan->page) - reader->next_row, BATCH_ROWS);
		while (scan->states.count <= reader->batch) {
			CW_PUSH(&scan->states, UNTOUCHED);
			CW_PUSH(&scan->runs, (struct run){0});
		}
		scan->states.items[reader->batch] = BEGUN;
	}
	pthread_mutex_unlock(&turn->lock);
	return has_one;
}

static void end_batch(struct turn *turn, struct scan_reader *reader)
{
	struct row_scan *scan = turn->scan;
	struct run run;
	bool is_made = batch_make_run(&reader->wanted, &run);

	pthread_mutex_lock(&turn->lock);
	scan->runs.items[reader->batch] = run;
	scan->states.items[reader->batch] = DONE;
	scan->rows_done += reader->end_row - reader->batch * BATCH_ROWS;
	scan->lacks_memory |= !is_made;
	pthread_mutex_unlock(&turn->lock);
}

static void read_row(const struct row_scan *scan, struct scan_reader *reader, uint64_t index)
{
	size_t stored = scan->page->rows.count;
	const struct cw_row *row = index < stored
					   ? scan->page->rows.items[index]
					   : cw_page_row(reader->page, index - stored + reader->page->rows.count);

	bool is_wanted = !(row->flags & scan->unwanted_flags) &&
			 (!scan->pattern.text || row_pattern_matches(&scan->pattern, row, &reader->spelling));
	if (is_wanted)
		batch_add_row(&reader->wanted, index % BATCH_ROWS,
			      scan->sort_column == UNSORTED ? NULL : &row->cells[scan->sort_column]);
}

static void read_batches(void *context, unsigned worker, size_t index)
{
	enum { ROWS_BETWEEN_CLOCKS = 32 };
	(void)worker;
	struct turn *turn = context;
	struct scan_reader *reader = &turn->scan->readers.items[index];

	while (reader->next_row < reader->end_row || begin_batch(turn, reader)) {
		uint64_t stop = reader->next_row + CW_MIN(reader->end_row - reader->next_row, ROWS_BETWEEN_CLOCKS);
		while (reader->next_row < stop)
			read_row(turn->scan, reader, reader->next_row++);

		if (reader->next_row == reader->end_row)
			end_batch(turn, reader);
		if (microseconds_now() >= turn->deadline)
			break;
	}
}

static uint64_t columns_to_skip(const struct row_scan *scan)
{
	uint64_t skipped = 0;
	for (unsigned i = 0; i < CW_MIN(scan->page->column_count, 64); i++) {
		bool is_searched = scan->pattern.text && !(scan->page->columns[i].flags & CW_COLUMN_SCRIPT);
		skipped |= (uint64_t)(!is_searched && (int)i != scan->sort_column) << i;
	}
	return skipped;
}

void row_scan_work(struct row_scan *scan, uint64_t batch, int step, int64_t deadline)
{
	CW_EACH (reader, &scan->readers) {
		reader->page->reader.is_skimming = true;
		reader->page->reader.skipped_columns = columns_to_skip(scan);
	}

	struct turn turn = {scan, deadline, PTHREAD_MUTEX_INITIALIZER, batch, step};
	cw_parallel(scan->readers.count, scan->readers.count, read_batches, &turn, NULL);
	pthread_mutex_destroy(&turn.lock);

	CW_EACH (reader, &scan->readers) {
		reader->page->reader.is_skimming = false;
		if (reader->page != scan->page)
			cw_page_add_warnings_of(scan->page, reader->page);
	}
}
