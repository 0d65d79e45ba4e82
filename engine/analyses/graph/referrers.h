/* Who points to an object. */
#ifndef CW_ANALYSES_GRAPH_REFERRERS_H
#define CW_ANALYSES_GRAPH_REFERRERS_H

#include "analyses/graph/wholeness.h"

struct cw_referrer {
	uint64_t from;
	struct cw_edge edge;
};
typedef CW_VECTOR(struct cw_referrer) cw_referrers;

/*
 * Appends the edges that lead into [low, high), in the order of their holders, live or dead. It takes one walk of the
 * heap, on all cores. The caller releases `found` and `wholeness`, even on failure. False if cancelled, or with no
 * heap.
 */
bool cw_find_referrers(struct cw_model *model, uint64_t low, uint64_t high, cw_referrers *found,
		       struct cw_wholeness *wholeness, struct cw_job *job, struct cw_error *error);

#endif
