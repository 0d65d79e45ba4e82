/* Goes through a page's rows batch by batch, on all cores, and makes a run of the wanted rows of each. */
#ifndef TUI_BROWSER_ROW_SCAN_H
#define TUI_BROWSER_ROW_SCAN_H

#include "browser/row_pattern.h"
#include "browser/sorter.h"

enum { UNSORTED = -1 };

struct row_scan {
	struct cw_page *page;
	unsigned unwanted_flags;    /* of rows */
	struct row_pattern pattern; /* with no text, all rows match */
	int sort_column;

	CW_VECTOR(struct run) runs;	       /* by batch, as far as any has been begun */
	CW_VECTOR(uint8_t) states;	       /* likewise */
	CW_VECTOR(struct scan_reader) readers; /* one for each thread */
	uint64_t rows_done;
	bool lacks_memory;
};

/* `pattern` may be NULL. The scan must be destroyed before the page. */
struct row_scan *row_scan_create(struct cw_page *page, unsigned unwanted_flags, const char *pattern, int sort_column);
void row_scan_destroy(struct row_scan *scan);

uint64_t row_scan_batch_count(const struct row_scan *scan);
/* NULL if that batch is not yet done. */
const struct run *row_scan_run(const struct row_scan *scan, uint64_t batch);
/* Works until the deadline, on that batch and on those that follow it in the direction of `step`, 1 or -1. */
void row_scan_work(struct row_scan *scan, uint64_t batch, int step, int64_t deadline);

/* The clock of deadlines. */
int64_t microseconds_now(void);

#endif
