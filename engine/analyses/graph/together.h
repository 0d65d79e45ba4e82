/*
 * What a group of objects retains together: all that would be freed if they all were. That is more than the sum of
 * their own retained sizes where they share something, and less where one retains another.
 */
#ifndef CW_ANALYSES_GRAPH_TOGETHER_H
#define CW_ANALYSES_GRAPH_TOGETHER_H

#include "analyses/graph/dominators.h"

/* Room to weigh one group after another, on one thread. */
struct cw_scales;
/* It takes a walk of the heap, and 5 bytes an object. NULL if cancelled or short of room. */
struct cw_scales *cw_scales_create(const struct cw_dominators *tree, struct cw_job *job, struct cw_error *error);
/* `scales` may be NULL. */
void cw_scales_destroy(struct cw_scales *scales);

/*
 * In bytes. Garbage among the members counts for nothing, and a repeated one once. It takes as long as a search of all
 * that the members lead to. False if cancelled or short of memory; the scales are then of no more use.
 */
bool cw_retained_together(struct cw_scales *scales, const uint64_t *members, size_t count, uint64_t *bytes,
			  struct cw_job *job, struct cw_error *error);

/* By node of the tree, the object's number. Built on first use; it fails as cw_dominators does. */
const uint32_t *cw_numbers_by_node(struct cw_model *model, struct cw_job *job, struct cw_error *error);

#endif
