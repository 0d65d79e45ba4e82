/*
 * Immediate dominators by the Semi-NCA method. Besides the links, which go as the late edges come, no more than three
 * words for each node are in use at any time.
 */
#ifndef CW_ANALYSES_GRAPH_IDOMS_H
#define CW_ANALYSES_GRAPH_IDOMS_H

#include "analyses/graph/search.h"

/*
 * Gives the dominator of each node, in an array of base/flat.h, for links that have been searched. It uses up the
 * links' slabs and the tree's arrays. NULL if cancelled or short of room.
 */
uint32_t *cw_find_idoms(struct cw_links *links, struct cw_search_tree *tree, struct cw_job *job,
			struct cw_error *error);

#endif
