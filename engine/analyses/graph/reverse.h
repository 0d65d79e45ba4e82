/* Who points to each object, for any number of questions. For a single one, referrers.h is quicker. */
#ifndef CW_ANALYSES_GRAPH_REVERSE_H
#define CW_ANALYSES_GRAPH_REVERSE_H

#include "analyses/graph/referrers.h"
#include "model/numbering.h"

/* It costs 8 bytes for each object and 8 for each reference. */
struct cw_reverse_index {
	const struct cw_numbering *numbering;
	const struct cw_edges *edges;
	struct cw_wholeness wholeness;

	uint64_t *ends; /* by number: where its holders end, and the next object's start */
	struct cw_holding {
		uint32_t holder;  /* its number */
		uint32_t element; /* the index, if it is an element that holds it */
	} * holdings;
	CW_VECTOR(struct cw_root_by_target {
		uint64_t target;
		const struct cw_root *root;
	}) roots;
};

/* Built on first use, by two walks on all cores. NULL if cancelled, or if there is no heap or no room. */
const struct cw_reverse_index *cw_reverse_index(struct cw_model *model, struct cw_job *job, struct cw_error *error);

/* Appends the edges that lead to an object, in the order of their holders, live or dead. False if memory is short. */
bool cw_referrers_of(const struct cw_reverse_index *index, uint64_t addr, cw_referrers *found, struct cw_fault *fault);
/* The roots that hold it. */
const struct cw_root_by_target *cw_roots_of(const struct cw_reverse_index *index, uint64_t addr, size_t *count);

#endif
