/* The last step to a dominator tree: each object's size, added up along it. */
#ifndef CW_ANALYSES_GRAPH_ADDING_UP_H
#define CW_ANALYSES_GRAPH_ADDING_UP_H

#include "analyses/graph/dominators.h"

/* Fills in `retained`, `live` and `total_live`. `whole_job` is as in base/flat.h. False if cancelled or short of room.
 */
bool cw_add_up_tree(struct cw_dominators *tree, uint64_t whole_job, struct cw_job *job, struct cw_error *error);

#endif
