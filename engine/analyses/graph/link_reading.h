/* The heap's edges as links (links.h), read in one walk on all processors. */
#ifndef CW_ANALYSES_GRAPH_LINK_READING_H
#define CW_ANALYSES_GRAPH_LINK_READING_H

#include "analyses/graph/links.h"
#include "model/edges.h"

/*
 * Sets a bit of `doubtful`, by number, for each object of which an edge may have been left out: one that cannot be
 * read, or that leads to no object. Whether that matters depends on what holds it. False if cancelled or short of room.
 */
bool cw_read_links(struct cw_links *links, const struct cw_numbering *numbering, const struct cw_edges *edges,
		   uint64_t *doubtful, struct cw_job *job, struct cw_error *error);

#endif
