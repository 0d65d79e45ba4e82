/* A shortest path from the roots to every object, over the strongest edges that reach it. */
#ifndef CW_ANALYSES_GRAPH_PATHS_H
#define CW_ANALYSES_GRAPH_PATHS_H

#include "analyses/graph/marks.h"
#include "analyses/graph/wholeness.h"

#define CW_FROM_ROOT (CW_UNSEEN - 1)

struct cw_paths {
	const struct cw_numbering *numbering;
	const struct cw_edges *edges;
	uint32_t *before;  /* by number: the one before it on its path; CW_FROM_ROOT; or with CW_UNSEEN set, garbage */
	uint8_t *strength; /* by number: that of its path's weakest edge */
	struct cw_wholeness wholeness;
};

const struct cw_paths *cw_paths(struct cw_model *model, struct cw_job *job, struct cw_error *error);

#endif
