/* Objects numbered by address from 0, and the way between a number and an address. It costs 2.3% of the used heap. */
#ifndef CW_ANALYSES_GRAPH_NUMBERING_H
#define CW_ANALYSES_GRAPH_NUMBERING_H

#include "vm/census.h"

#define CW_NO_OBJECT UINT32_MAX
enum { CW_GRANULE_SHIFT = 21, CW_BLOCK_SHIFT = 9, CW_GRANULE_BLOCKS = 1 << (CW_GRANULE_SHIFT - CW_BLOCK_SHIFT) };

struct cw_numbering {
	const struct cw_census *census;
	uint32_t count;
	uint64_t base, span;
	uint32_t *granules; /* for each 2 MiB from `base`, its place in the two arrays below; place 0 is empty */
	uint64_t *starts;   /* a bit for each 8 bytes, set where an object starts */
	uint32_t *ranks;    /* for each word of those, how many objects come before it */
	uint64_t *places;   /* the address of each place */
	size_t block_count;
};

/* NULL if cancelled, past the limit, or short of room. */
const struct cw_numbering *cw_numbering(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error);

/* CW_NO_OBJECT unless an object starts there. */
static inline uint32_t cw_number_of(const struct cw_numbering *numbering, uint64_t addr)
{
	uint64_t offset = addr - numbering->base;
	if (offset >= numbering->span || offset % 8)
		return CW_NO_OBJECT;
	size_t block = (size_t)numbering->granules[offset >> CW_GRANULE_SHIFT] * CW_GRANULE_BLOCKS +
		       (offset >> CW_BLOCK_SHIFT) % CW_GRANULE_BLOCKS;
	uint64_t up_to = numbering->starts[block] << (63 - offset / 8 % 64);
	return up_to >> 63 ? numbering->ranks[block] + __builtin_popcountll(up_to) - 1 : CW_NO_OBJECT;
}
uint64_t cw_address_of(const struct cw_numbering *numbering, uint32_t number);

/* Walks the whole heap on all cores. `first` is the number of the batch's first object. False if cancelled. */
typedef void cw_numbered_batch(void *context, unsigned worker, uint32_t first, const struct cw_object *objects,
			       size_t count);
bool cw_walk_numbered(const struct cw_census *census, cw_numbered_batch *visit, void *context, const char *stage,
		      struct cw_job *job, struct cw_error *error);

/* For a search: an array by number, in which each object starts as CW_UNSEEN | its class's index. Flat (base/flat.h).
 */
#define CW_UNSEEN UINT32_C(0x80000000)
uint32_t *cw_unseen_objects(const struct cw_numbering *numbering, uint64_t whole_job, struct cw_job *job,
			    struct cw_error *error);

#endif
