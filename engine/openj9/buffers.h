/* The stretches of the heap that threads hold, to allocate in without a lock. */
#ifndef CW_OPENJ9_BUFFERS_H
#define CW_OPENJ9_BUFFERS_H

#include "openj9/openj9.h"

/*
 * The used part of a buffer whose thread was running. A thread moves its pointer first and writes the header
 * afterwards, so what lies last before `high` may be no object yet.
 */
struct cw_j9_busy_buffer {
	uint64_t high;
	uint64_t low; /* 0 for a cache of cells, which does not keep its start */
};
typedef CW_VECTOR(struct cw_j9_busy_buffer) cw_j9_busy_buffers;

/* Adds the unused part of every buffer to the heap's gaps, and fills `busy`, by address. */
void cw_j9_load_buffers(const struct cw_j9 *j9, struct cw_heap *heap, cw_j9_busy_buffers *busy);

#endif
