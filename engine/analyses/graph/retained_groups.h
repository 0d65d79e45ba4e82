/* The objects that one node dominates directly, summed by class. */
#ifndef CW_ANALYSES_GRAPH_RETAINED_GROUPS_H
#define CW_ANALYSES_GRAPH_RETAINED_GROUPS_H

#include "analyses/graph/children.h"

struct cw_retained_group {
	const struct cw_class *class;
	uint64_t count, size, retained;
};
typedef CW_VECTOR(struct cw_retained_group) cw_retained_groups;

/* Largest first; those so far, if cancelled. The caller releases the vector. */
cw_retained_groups cw_group_dominated(const struct cw_dominators *tree, const struct cw_children *members,
				      struct cw_job *job);

#endif
