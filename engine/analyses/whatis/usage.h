/* Where the process's memory went. */
#ifndef CW_ANALYSES_WHATIS_USAGE_H
#define CW_ANALYSES_WHATIS_USAGE_H

#include "analyses/tallies/totals.h"
#include "analyses/whatis/places.h"

/* The bytes of all mappings, by use. It owns nothing. */
struct cw_memory_usage {
	uint64_t accessible[CW_MEMORY_USE_COUNT];
	uint64_t reserved[CW_MEMORY_USE_COUNT]; /* mapped with no permissions */
	uint64_t all_accessible;
};
/* `buffers` is from cw_buffers(). If it is NULL, direct buffers count as whatever they lie in. */
struct cw_memory_usage cw_memory_usage(struct cw_runtime *runtime, const struct cw_places *buffers);

/*
 * Each goes through the blocks from the VM's allocator, and gives false if they bear no call sites. A cancelled job
 * leaves some out. The first sums them by site into the caller's `sites`, largest first; the second visits those whose
 * site matches `pattern`.
 */
bool cw_sum_allocations(struct cw_runtime *runtime, struct cw_totals *sites, struct cw_job *job);
bool cw_visit_allocations(struct cw_runtime *runtime, const char *pattern, const struct cw_extent_visitor *visitor,
			  struct cw_job *job);

#endif
