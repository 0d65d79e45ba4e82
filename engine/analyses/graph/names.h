/* The objects' names in the order of their numbers, for a numbering that is a bitmap. */
#ifndef CW_ANALYSES_GRAPH_NAMES_H
#define CW_ANALYSES_GRAPH_NAMES_H

#include "model/numbering.h"

struct cw_name_cursor {
	const struct cw_numbering *numbering;
	size_t block;
	uint64_t block_start, bits; /* those of its bits that are still to come */
};

static inline struct cw_name_cursor cw_names_from(const struct cw_numbering *numbering, uint32_t number)
{
	uint64_t addr = cw_address_of(numbering, number), offset = addr - numbering->base;
	size_t place = numbering->granules[offset >> CW_GRANULE_SHIFT];
	size_t block = place * CW_GRANULE_BLOCKS + (offset >> CW_BLOCK_SHIFT) % CW_GRANULE_BLOCKS;
	unsigned bit = offset / 8 % 64;
	return (struct cw_name_cursor){numbering, block, addr - UINT64_C(8) * bit,
				       numbering->starts[block] >> bit << bit};
}

/* There must be one more. */
static inline uint64_t cw_next_name(struct cw_name_cursor *cursor)
{
	while (!cursor->bits) {
		size_t block = ++cursor->block;
		cursor->bits = cursor->numbering->starts[block];
		cursor->block_start = cursor->numbering->places[block / CW_GRANULE_BLOCKS] +
				      (block % CW_GRANULE_BLOCKS << CW_BLOCK_SHIFT);
	}

	uint64_t addr = cursor->block_start + UINT64_C(8) * __builtin_ctzll(cursor->bits);
	cursor->bits &= cursor->bits - 1;
	return addr;
}

#endif
