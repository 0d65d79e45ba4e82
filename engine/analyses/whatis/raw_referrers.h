/* Words anywhere in memory that look like pointers to an address. Any of them may be chance, or stale. */
#ifndef CW_ANALYSES_WHATIS_RAW_REFERRERS_H
#define CW_ANALYSES_WHATIS_RAW_REFERRERS_H

#include "analyses/graph/referrers.h"
#include "vm/runtime.h"

/*
 * Appends to `found`, by address, the words that equal `addr` or, if it lies in the heap, its compressed form; and if a
 * used block of malloc's starts there, those that point into that. It leaves out the slots that are known already:
 * those of `referrers`, and of the roots of `edges`, which may be NULL. False if it stopped at CW_LIMIT_RAW_REFERRERS.
 */
bool cw_find_raw_referrers(struct cw_runtime *runtime, uint64_t addr, const struct cw_edges *edges,
			   const cw_referrers *referrers, cw_addresses *found, struct cw_job *job);

#endif
