/* The VM's native allocations, by the place in its code that made them. */
#ifndef CW_ANALYSES_MEMORY_ALLOCATIONS_H
#define CW_ANALYSES_MEMORY_ALLOCATIONS_H

#include "analyses/tallies/totals.h"
#include "vm/accounts.h"
#include "vm/extents.h"

/*
 * Each goes through the blocks from the VM's allocator, and gives false if they bear no call sites. A cancelled job
 * leaves some out. The first sums them by site into the caller's `sites`, largest first; the second visits those whose
 * site matches `pattern`.
 */
bool cw_sum_allocations(struct cw_runtime *runtime, struct cw_totals *sites, struct cw_job *job);
bool cw_visit_allocations(struct cw_runtime *runtime, const char *pattern, const struct cw_extent_visitor *visitor,
			  struct cw_job *job);

/*
 * cw_runtime_call_sites, for a VM that keeps only sums: one for each name and category, largest first. With a
 * `pattern`, only those whose name matches it or whose category it is.
 */
bool cw_sum_call_sites(struct cw_runtime *runtime, const char *pattern, struct cw_call_sites *sites);

#endif
