/* What every search of the graph starts from. */
#ifndef CW_ANALYSES_GRAPH_INPUTS_H
#define CW_ANALYSES_GRAPH_INPUTS_H

#include "model/edges.h"
#include "model/numbering.h"

struct cw_graph_inputs {
	const struct cw_numbering *numbering;
	const struct cw_edges *edges;
};

/* Builds the two side by side. False, with `error` set, if either fails. */
bool cw_get_graph_inputs(struct cw_model *model, struct cw_graph_inputs *inputs, struct cw_job *job,
			 struct cw_error *error);

/*
 * After a failure: if `error` is a refusal for want of room, makes its figure that of the whole job and not of the step
 * that failed. The job takes so much for each object, besides the numbering, and so much for each edge.
 */
void cw_restate_need(struct cw_model *model, unsigned object_bytes, unsigned edge_bytes, struct cw_error *error);

/* About how many edges the heap has at most, from its totals alone. */
uint64_t cw_estimate_edges(const struct cw_inventory *inventory, const struct cw_edges *edges);

#endif
