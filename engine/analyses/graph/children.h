/* One level of the dominator tree, which may hold nearly all of the heap's objects, in four bytes for each. */
#ifndef CW_ANALYSES_GRAPH_CHILDREN_H
#define CW_ANALYSES_GRAPH_CHILDREN_H

#include "analyses/graph/dominators.h"

/* Starts as `{0}`. */
struct cw_children {
	uint32_t *numbers; /* those that retain the most first, and else by number */
	size_t count;
};

/* Those that the node dominates directly; under the top, only the strongly held. False if cancelled or short of room.
 */
bool cw_children_init(struct cw_children *children, const struct cw_dominators *tree, uint32_t node, struct cw_job *job,
		      struct cw_error *error);
void cw_children_deinit(struct cw_children *children);

#endif
