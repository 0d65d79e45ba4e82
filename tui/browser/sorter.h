/*
 * Puts millions of rows in order, in steps so short that keys are read meanwhile. A batch of rows is sorted by itself
 * into a run, on any thread, and all the runs are then merged. Rows with equal cells keep their order.
 */
#ifndef TUI_BROWSER_SORTER_H
#define TUI_BROWSER_SORTER_H

#include "pages/page.h"

/* Rows by their indexes in a page. */
typedef CW_VECTOR(uint64_t) row_list;

/* Batch number N is of the rows from N * BATCH_ROWS on. Within it, a row goes by its distance from there. */
enum { BATCH_ROWS = 1 << 15 };

/* Starts as `{0}`. */
struct batch_of_rows {
	CW_VECTOR(struct sort_entry) entries;
	CW_VECTOR(uint64_t) keys;
};
/* With no cell, for rows that are only to be listed. */
void batch_add_row(struct batch_of_rows *batch, uint16_t row, const struct cw_cell *cell);
void batch_of_rows_deinit(struct batch_of_rows *batch);

struct run {
	uint16_t *rows; /* in order */
	size_t row_count;
	uint64_t *keys;
};
/* Leaves the batch empty. False if there is no memory for the run. */
bool batch_make_run(struct batch_of_rows *batch, struct run *run);
void run_deinit(struct run *run);

struct merge;
/* `runs` has one for each batch, and must outlive the merge. */
struct merge *merge_create(const struct run *runs, size_t count);
/* Appends about a batch's worth of rows, for which `list` has room. False once there are no more. */
bool merge_some(struct merge *merge, row_list *list);
void merge_destroy(struct merge *merge);

#endif
