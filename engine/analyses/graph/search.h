/* The depth-first search of the links. Nodes go by the order of their discovery, and node 0 is the top. */
#ifndef CW_ANALYSES_GRAPH_SEARCH_H
#define CW_ANALYSES_GRAPH_SEARCH_H

#include "analyses/graph/links.h"

struct cw_search_root {
	uint32_t number;
	enum cw_strength strength;
	bool is_possible;
};
/* The strongest first, and of those the sure before the possible. */
typedef CW_VECTOR(struct cw_search_root) cw_search_roots;

/* Starts as `{0}`. The arrays are of base/flat.h. */
struct cw_search_tree {
	uint32_t count;
	uint32_t ends[CW_PHANTOM + 1], sure_end; /* as in dominators.h */
	uint32_t *earliest; /* by node: its parent in the search, or 0 if a root holds it; see late_edges.h */
	uint64_t *shape;    /* a bit for each step of the search: set for one down to a new node, clear for one up */
};

/*
 * Puts each reached object's node in its mark. What only weaker edges reach is searched later, so that those edges
 * never cut what a strong holder retains. In the list of a reached object it leaves only the edges off the search's
 * tree. False if cancelled or short of room.
 */
bool cw_search_links(struct cw_links *links, const cw_search_roots *roots, struct cw_search_tree *tree,
		     struct cw_job *job, struct cw_error *error);
/* Fills in each node's parent in the search. False if cancelled. */
bool cw_search_parents(const struct cw_search_tree *tree, uint32_t *parents, struct cw_job *job);
void cw_search_tree_deinit(struct cw_search_tree *tree);

#endif
