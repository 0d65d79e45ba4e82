/* Which pages of a paused process are to be copied, and which are resident. */
#ifndef CW_CAPTURE_PAGES_H
#define CW_CAPTURE_PAGES_H

#include "capture/mappings.h"

struct cw_page_run {
	uint64_t low, high;
	struct cw_live_mapping *mapping;
};

typedef CW_VECTOR(struct cw_resident_run { uint64_t low, high; }) cw_resident_runs;

/* Starts as `{0}`. Both lists are in rising order. */
struct cw_live_pages {
	CW_VECTOR(struct cw_page_run) wanted;
	uint64_t wanted_bytes;
	cw_resident_runs resident;
	bool knows_resident;
};

void cw_live_pages_find(struct cw_live_pages *pages, const struct cw_process *process,
			struct cw_live_mappings *mappings);
void cw_live_pages_deinit(struct cw_live_pages *pages);

#endif
