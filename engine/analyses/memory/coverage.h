/* How much of a dump whatis can explain. Zeroes are left out, since most of them were never used. */
#ifndef CW_ANALYSES_MEMORY_COVERAGE_H
#define CW_ANALYSES_MEMORY_COVERAGE_H

#include "vm/runtime.h"

/* Starts as `{0}`. */
struct cw_coverage {
	uint64_t total, explained;
	CW_VECTOR(struct cw_coverage_share {
		const char *name; /* static: a kind of place, "heap" or "unexplained" */
		uint64_t bytes;
	}) shares; /* in the order of their first address */
};

/* Call cw_whatis_prepare first. If cancelled, it leaves what it has counted. */
void cw_measure_coverage(struct cw_runtime *runtime, struct cw_coverage *coverage, struct cw_job *job);
void cw_coverage_deinit(struct cw_coverage *coverage);

#endif
