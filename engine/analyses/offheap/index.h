/* The used blocks, numbered by address, with a table that finds the one that a word points into. */
#ifndef CW_ANALYSES_OFFHEAP_INDEX_H
#define CW_ANALYSES_OFFHEAP_INDEX_H

#include "native/malloc/malloc.h"

struct cw_owned_block {
	uint64_t addr;
	uint64_t slot;	/* where the word lies by which it was claimed; 0 if in no memory */
	uint32_t words; /* its size; UINT32_MAX stands for any that is larger */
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
	return CW_RARELY(block->words == UINT32_MAX) ? cw_huge_block_size(index, block) : block->words * UINT64_C(8);
}

/* The used block that holds the byte, or NULL. */
struct cw_owned_block *cw_search_blocks(const struct cw_block_index *index, uint64_t addr);

/* The same for any word, of which most are nowhere near. */
static inline struct cw_owned_block *cw_block_holding(const struct cw_block_index *index, uint64_t word)
{
	return word - index->low < index->span ? cw_search_blocks(index, word) : NULL;
}

#endif
