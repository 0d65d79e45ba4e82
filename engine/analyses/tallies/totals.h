/* Bytes and counts, summed by name. */
#ifndef CW_ANALYSES_TALLIES_TOTALS_H
#define CW_ANALYSES_TALLIES_TOTALS_H

#include "base/alloc.h"
#include "base/table.h"

struct cw_total {
	uint64_t bytes, count;
	const char *name;
};

/* Starts as `{0}`. */
struct cw_totals {
	CW_VECTOR(struct cw_total *) list;
	uint64_t bytes;
	struct cw_name_table by_name;
	struct cw_arena arena;
};

/* The name is copied. */
void cw_totals_add(struct cw_totals *totals, const char *name, uint64_t bytes);
/* Largest first. */
void cw_totals_sort(struct cw_totals *totals);
void cw_totals_deinit(struct cw_totals *totals);

#endif
