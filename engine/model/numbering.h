/*
 * The way between an object's `addr` and its number (model/inventory.h), so that an analysis can keep what it learns of
 * each object in a flat array. It is a bitmap of the names in use, with ranks, and costs 2.3% of the used heap.
 */
#ifndef CW_MODEL_NUMBERING_H
#define CW_MODEL_NUMBERING_H

#include "model/inventory.h"

#define CW_NO_OBJECT UINT32_MAX

/* A word of the bitmap covers a block of names. Only the granules that hold objects have their blocks stored. */
enum { CW_GRANULE_SHIFT = 21, CW_BLOCK_SHIFT = 9, CW_GRANULE_BLOCKS = 1 << (CW_GRANULE_SHIFT - CW_BLOCK_SHIFT) };

struct cw_numbering {
	const struct cw_inventory *inventory;
	uint32_t count;

	uint64_t base, span;
	uint32_t *granules; /* for each granule from `base`, its place in the arrays below; place 0 is empty */
	uint64_t *places;   /* the first name of each place */
	uint64_t *starts;   /* by block: a bit for each eighth name, set where an object bears it */
	uint32_t *ranks;    /* by block: how many objects come before it */
	size_t block_count;

	uint64_t *sorted; /* in place of all that, where names are no addresses: each one, by number */
};

/*
 * Built on first use. It is shared, read-only, and lives as long as the model. NULL, with `error` set, if cancelled,
 * past CW_LIMIT_GRAPH_OBJECTS, or short of room.
 */
const struct cw_numbering *cw_numbering(struct cw_model *model, struct cw_job *job, struct cw_error *error);

/* False, saying so, if the heap is past that limit. */
bool cw_can_be_numbered(const struct cw_inventory *inventory, struct cw_error *error);

/* The slow half of cw_number_of, which is the one to call. */
uint32_t cw_search_number(const uint64_t *sorted, uint32_t count, uint64_t addr);

/* CW_NO_OBJECT unless an object goes by `addr`. */
static inline uint32_t cw_number_of(const struct cw_numbering *numbering, uint64_t addr)
{
	uint64_t offset = addr - numbering->base;
	if (CW_RARELY(offset >= numbering->span || offset % 8))
		return numbering->sorted ? cw_search_number(numbering->sorted, numbering->count, addr) : CW_NO_OBJECT;

	size_t place = numbering->granules[offset >> CW_GRANULE_SHIFT];
	size_t block = place * CW_GRANULE_BLOCKS + (offset >> CW_BLOCK_SHIFT) % CW_GRANULE_BLOCKS;

	/* The object's own bit becomes the highest, and those after it are lost. */
	uint64_t up_to = numbering->starts[block] << (63 - offset / 8 % 64);
	return up_to >> 63 ? numbering->ranks[block] + __builtin_popcountll(up_to) - 1 : CW_NO_OBJECT;
}
/* The reverse, by a binary search. 0 if there is no such number. */
uint64_t cw_address_of(const struct cw_numbering *numbering, uint32_t number);
/* How many objects have an `addr` of at most this. */
uint32_t cw_numbers_up_to(const struct cw_numbering *numbering, uint64_t addr);

#endif
