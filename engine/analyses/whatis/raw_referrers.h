/* Words anywhere in memory that look like pointers to an address. Any of them may be chance, or stale. */
#ifndef CW_ANALYSES_WHATIS_RAW_REFERRERS_H
#define CW_ANALYSES_WHATIS_RAW_REFERRERS_H

#include "vm/runtime.h"

/*
 * Appends to `found`, by address, the words that equal `addr` or, if it lies in the heap, its compressed form. Those in
 * the set `known` are left out, and the others join it. False if it stopped at CW_LIMIT_RAW_REFERRERS.
 */
bool cw_find_raw_referrers(struct cw_runtime *runtime, uint64_t addr, struct cw_table *known, cw_addresses *found,
			   struct cw_job *job);

#endif
