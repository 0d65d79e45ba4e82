/* The leak suspects in the cache, for a dump that has a place there. */
#ifndef CW_ANALYSES_GRAPH_KEPT_LEAKS_H
#define CW_ANALYSES_GRAPH_KEPT_LEAKS_H

#include "analyses/graph/leaks.h"

/* Fills in leaks that are `{0}`, of a model whose classes are known. False if none are kept. */
bool cw_load_leaks(struct cw_model *model, struct cw_leaks *leaks, struct cw_job *job);
/* It does nothing if the heap is small. */
void cw_keep_leaks(const struct cw_edges *edges, const struct cw_leaks *leaks, struct cw_job *job);

#endif
