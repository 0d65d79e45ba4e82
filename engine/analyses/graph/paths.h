/* A shortest path from the roots to every object, over the strongest edges that reach it. */
#ifndef CW_ANALYSES_GRAPH_PATHS_H
#define CW_ANALYSES_GRAPH_PATHS_H

#include "analyses/graph/edges.h"
#include "analyses/graph/numbering.h"

#define CW_FROM_ROOT (CW_UNSEEN - 1)

struct cw_paths {
	const struct cw_numbering *numbering;
	const struct cw_edges *edges;
	uint32_t *before;  /* by number: the one before it on its path; CW_FROM_ROOT; or with CW_UNSEEN set, garbage */
	uint8_t *strength; /* by number: that of its path's weakest edge */
	struct cw_damage_log damage;
};

const struct cw_paths *cw_paths(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error);
/* The strongest root that holds the object, or NULL. */
const struct cw_root *cw_root_of(const struct cw_edges *edges, uint64_t addr);

#endif
