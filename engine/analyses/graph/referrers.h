/* Who points to an object. */
#ifndef CW_ANALYSES_GRAPH_REFERRERS_H
#define CW_ANALYSES_GRAPH_REFERRERS_H

#include "analyses/graph/wholeness.h"

/* What its edge points to, such as the field, lives as long as the model. */
struct cw_referrer {
	uint64_t from; /* the object that holds the edge */
	struct cw_edge edge;
};
typedef CW_VECTOR(struct cw_referrer) cw_referrers;

/*
 * Appends the edges that lead into [low, high), in the order of their holders, live or dead. It takes one walk of the
 * heap, on all cores, and keeps nothing. Roots are not among them: cw_edges() lists those.
 *
 * `found` and `wholeness` start as `{0}`. The caller releases them, even on failure, with CW_VECTOR_DEINIT and
 * cw_wholeness_deinit. False, with `error` set, if cancelled or if there is no heap. `job` and `error` may be NULL.
 */
bool cw_find_referrers(struct cw_model *model, uint64_t low, uint64_t high, cw_referrers *found,
		       struct cw_wholeness *wholeness, struct cw_job *job, struct cw_error *error);

/*
 * One walk, which keeps at most three bytes for each reference. From then on, cw_find_referrers reads only about a
 * thousandth of the heap for a single address. False, with `error` set, if cancelled or if there is no heap.
 */
bool cw_prepare_referrers(struct cw_model *model, struct cw_job *job, struct cw_error *error);

#endif
