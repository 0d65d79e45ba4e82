/* The top level of the dominator tree by itself, which is all that the first question about a heap needs. */
#ifndef CW_ANALYSES_GRAPH_TOP_LEVEL_H
#define CW_ANALYSES_GRAPH_TOP_LEVEL_H

#include "analyses/graph/children.h"

struct cw_top_level {
	uint64_t retained;
	const struct cw_wholeness *wholeness; /* its inventory has only the total, and what there is to say about it */
	size_t count, left_out;		      /* the smallest are, where there are very many */
	struct cw_retainer {
		uint64_t addr, retained;
	} * children; /* in the order of children.h */
};

/* As an earlier run left it in the cache; or NULL. It lives in the arena. */
const struct cw_top_level *cw_load_top_level(struct cw_model *model, struct cw_arena *arena, struct cw_job *job);
/* `children` are those of the top. It does nothing if the heap is small. */
void cw_keep_top_level(const struct cw_dominators *tree, const struct cw_children *children, struct cw_job *job);

#endif
