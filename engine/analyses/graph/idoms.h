/*
 * Immediate dominators by the Semi-NCA method, for a graph that is told while it is searched depth first. Nodes go by
 * the order of their discovery, and node 0 is the root. Only the edges off the search tree are kept.
 */
#ifndef CW_ANALYSES_GRAPH_IDOMS_H
#define CW_ANALYSES_GRAPH_IDOMS_H

#include "base/job.h"

struct cw_idoms {
	uint32_t count;
	uint32_t *idom; /* until solved, the parent in the search */
	/* Free for the caller once solved: it has eight bytes for each node. */
	struct cw_forest_node {
		uint32_t ancestor, label; /* until a node's turn, `label` heads its list of edges */
	} * forest;
	struct cw_other_edge {
		uint32_t from, next;
	} * others;
	uint32_t other_count, other_capacity;
	uint64_t whole_job;
	struct cw_error problem;
};

/* For up to `most` nodes besides the root. `whole_job` is as in base/flat.h. */
bool cw_idoms_init(struct cw_idoms *idoms, uint32_t most, uint64_t whole_job, struct cw_error *error);
void cw_idoms_deinit(struct cw_idoms *idoms);

static inline uint32_t cw_idoms_add_node(struct cw_idoms *idoms, uint32_t parent)
{
	idoms->idom[idoms->count] = idoms->forest[idoms->count].ancestor = parent;
	return idoms->count++;
}

/* Makes room for more edges. A failure is kept in `problem`, for cw_idoms_solve to report. */
bool cw_idoms_grow(struct cw_idoms *idoms);

/* An edge to a node that was already found. */
static inline void cw_idoms_add_edge(struct cw_idoms *idoms, uint32_t from, uint32_t to)
{
	/* Nothing but the root dominates a child of the root. */
	bool changes_nothing = !idoms->idom[to] || idoms->idom[to] == from || from == to;
	if (changes_nothing)
		return;
	if (idoms->other_count == idoms->other_capacity && !cw_idoms_grow(idoms))
		return;

	idoms->others[idoms->other_count] = (struct cw_other_edge){from, idoms->forest[to].label};
	idoms->forest[to].label = idoms->other_count++;
}

/* Fills in `idom`. False if cancelled, or if an edge found no room. */
bool cw_idoms_solve(struct cw_idoms *idoms, struct cw_job *job, struct cw_error *error);

#endif
