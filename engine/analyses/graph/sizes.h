/* A size in bytes for each of many objects: in four bytes, or in six where the heap has 4G or more. */
#ifndef CW_ANALYSES_GRAPH_SIZES_H
#define CW_ANALYSES_GRAPH_SIZES_H

#include "base/alloc.h"
#include "base/fault.h"

/* Starts as `{0}`. */
struct cw_sizes {
	uint32_t *low;
	uint16_t *high; /* NULL if no size needs it */
};

/* All start as 0, and none may grow past `most`. False if short of room, or if `most` is 256T or more. */
bool cw_sizes_init(struct cw_sizes *sizes, size_t count, uint64_t most, uint64_t whole_job, struct cw_error *error);
void cw_sizes_deinit(struct cw_sizes *sizes);

static inline uint64_t cw_size_at(struct cw_sizes sizes, uint32_t index)
{
	return sizes.low[index] | (sizes.high ? (uint64_t)sizes.high[index] << 32 : 0);
}

static inline void cw_size_set(struct cw_sizes sizes, uint32_t index, uint64_t size)
{
	sizes.low[index] = (uint32_t)size;

	/* Few are so large, and the other pages of that array are then never touched. */
	if (CW_RARELY(size >> 32) && sizes.high)
		sizes.high[index] = size >> 32;
}

static inline void cw_size_add(struct cw_sizes sizes, uint32_t index, uint64_t more)
{
	cw_size_set(sizes, index, cw_size_at(sizes, index) + more);
}

#endif
