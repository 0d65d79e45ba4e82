/* The dominator tree in the cache, for a dump that has a place there. */
#ifndef CW_ANALYSES_GRAPH_KEPT_TREE_H
#define CW_ANALYSES_GRAPH_KEPT_TREE_H

#include "analyses/graph/dominators.h"
#include "dump/index_cache.h"

/* Fills in a tree that has only its numbering, its edges and the start of its wholeness. False if none is kept. */
bool cw_load_tree(struct cw_model *model, struct cw_dominators *tree, struct cw_job *job);
/* For a tree that could not be loaded, and has been built. */
void cw_keep_tree(struct cw_model *model, const struct cw_dominators *tree, struct cw_job *job);

#endif
