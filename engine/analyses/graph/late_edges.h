/*
 * The edges that lead to earlier nodes (search.h), by their targets. They are dealt out into bins of targets, still in
 * four bytes an edge, while the links are let go; one bin at a time is then sorted. Of the other edges into a node only
 * the earliest source matters, and that goes into the tree's `earliest`.
 */
#ifndef CW_ANALYSES_GRAPH_LATE_EDGES_H
#define CW_ANALYSES_GRAPH_LATE_EDGES_H

#include "analyses/graph/search.h"

struct cw_late_edges;

/* It takes the links' slabs, and borrows their marks. NULL if cancelled or short of room. */
struct cw_late_edges *cw_late_edges_create(struct cw_links *links, const struct cw_search_tree *tree,
					   struct cw_job *job, struct cw_error *error);
/* `late` may be NULL. */
void cw_late_edges_destroy(struct cw_late_edges *late);

/*
 * The nodes [low, high), with which no later batch has to do; and edges into those or into node `low - 1`. Those into
 * targets[i] come from the sources from starts[i] up to starts[i + 1].
 */
struct cw_late_batch {
	uint32_t low, high;
	size_t target_count;
	const uint32_t *targets; /* rising; each has an edge */
	const uint32_t *starts, *sources;
};

/* Gives every node, from the last to the first. A batch lives only for the call. False if cancelled. */
typedef void cw_late_visit(void *context, const struct cw_late_batch *batch);
bool cw_late_edges_visit(struct cw_late_edges *late, cw_late_visit *visit, void *context, struct cw_job *job);

#endif
