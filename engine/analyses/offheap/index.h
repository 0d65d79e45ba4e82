/* The used blocks, numbered by address, with a table that finds the one that a word points into. */
#ifndef CW_ANALYSES_OFFHEAP_INDEX_H
#define CW_ANALYSES_OFFHEAP_INDEX_H

#include "native/malloc/malloc.h"

enum { CW_OWNED_UNIT = 4 }; /* divides the size of any block */

struct cw_owned_block {
	uint64_t addr;
	uint64_t slot;	/* where the word lies by which it was claimed; 0 if in no memory */
	uint32_t units; /* its size, by CW_OWNED_UNIT; UINT32_MAX stands for any that is larger */
	uint32_t claim; /* 0 while it has none */
};

/* The blocks of one of malloc's ranges, which is cut into about as many equal cells as it has blocks. */
struct cw_block_area {
	uint64_t low, high;
	unsigned shift;
	uint32_t *firsts; /* by cell, and one more: the first block that starts in it or later */
};

/* Starts as `{0}`. */
struct cw_block_index {
	const struct cw_malloc *malloc;
	struct cw_owned_block *blocks;
	uint32_t count;
	struct cw_block_area *areas;
	size_t area_count;
	uint64_t low, span; /* of them all */
	uint32_t *cells;
};

/* False if cancelled, or out of memory. Release it either way. */
bool cw_block_index_build(struct cw_block_index *index, const struct cw_malloc *malloc, unsigned workers,
			  struct cw_job *job, struct cw_error *error);
void cw_block_index_deinit(struct cw_block_index *index);

uint64_t cw_huge_block_size(const struct cw_block_index *index, const struct cw_owned_block *block);

static inline uint64_t cw_owned_size(const struct cw_block_index *index, const struct cw_owned_block *block)
{
	return CW_RARELY(block->units == UINT32_MAX) ? cw_huge_block_size(index, block)
						     : (uint64_t)block->units * CW_OWNED_UNIT;
}

/* A search has two steps, so that a caller with many can fetch memory ahead. The first gives NULL outside any area. */
static inline const uint32_t *cw_cell_of(const struct cw_block_index *index, uint64_t addr)
{
	if (addr - index->low >= index->span)
		return NULL;

	/* Without a branch, since any area is as likely as another. */
	const struct cw_block_area *area = index->areas;
	for (size_t count = index->area_count; count > 1; count -= count / 2)
		area += area[count / 2].low <= addr ? count / 2 : 0;
	return addr < area->high ? &area->firsts[(addr - area->low) >> area->shift] : NULL;
}

static inline struct cw_owned_block *cw_block_in_cell(const struct cw_block_index *index, const uint32_t *cell,
						      uint64_t addr)
{
	size_t above = cell[0] + CW_FIRST_ABOVE(index->blocks + cell[0], cell[1] - cell[0], addr, addr);
	struct cw_owned_block *block = above ? &index->blocks[above - 1] : NULL;
	return block && addr - block->addr < cw_owned_size(index, block) ? block : NULL;
}

/* The used block that holds the byte, or NULL. */
static inline struct cw_owned_block *cw_block_holding(const struct cw_block_index *index, uint64_t addr)
{
	const uint32_t *cell = cw_cell_of(index, addr);
	return cell ? cw_block_in_cell(index, cell, addr) : NULL;
}

#endif
