/*
 * Copies a process's pages to its core, on all processors. Memory is quicker than any disk, so what fits is only
 * taken into memory during the pause, and written after it.
 */
#ifndef CW_CAPTURE_COPY_H
#define CW_CAPTURE_COPY_H

#include "base/job.h"
#include "capture/pages.h"

struct cw_copier {
	const struct cw_process *process;
	int core;
	unsigned workers;
	struct cw_job *job;

	uint8_t *stage; /* a slot for each worker, and then one for each batch that can wait */
	size_t slot_count;
	CW_VECTOR(struct cw_page_run) runs; /* cut to fit the batches */
	CW_VECTOR(size_t) batches;	    /* the first run of each, and the end of the last */
	int memory;			    /* the process's file `mem`, or -1 */
	atomic_int write_problem;
	atomic_bool process_has_ended;
};

/* Before the pause: takes up to `spare_bytes` of memory, and has the kernel fill it in. The first four fields are set.
 */
void cw_copier_prepare(struct cw_copier *copier, uint64_t spare_bytes);
/* During the pause, once the mappings have their places in the core; and after it. */
void cw_copier_read(struct cw_copier *copier, const struct cw_live_pages *pages);
void cw_copier_finish(struct cw_copier *copier);
void cw_copier_deinit(struct cw_copier *copier);

/* All of it; false with errno set on failure. */
bool cw_write_at(int descriptor, const void *bytes, size_t size, uint64_t offset);

#endif
