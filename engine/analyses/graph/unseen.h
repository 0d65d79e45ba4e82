/* The marks that a search starts from. */
#ifndef CW_ANALYSES_GRAPH_UNSEEN_H
#define CW_ANALYSES_GRAPH_UNSEEN_H

#include "analyses/graph/marks.h"

/*
 * An array by number, in which each object is CW_UNSEEN | its class's index. Release it with cw_flat_free();
 * `whole_job` is as in base/flat.h. NULL if cancelled or short of room.
 */
uint32_t *cw_unseen_objects(const struct cw_numbering *numbering, uint64_t whole_job, struct cw_job *job,
			    struct cw_error *error);

#endif
