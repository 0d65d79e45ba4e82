/* The heap's edges as links (links.h), read in one walk on all processors. */
#ifndef CW_ANALYSES_GRAPH_LINK_READING_H
#define CW_ANALYSES_GRAPH_LINK_READING_H

#include "analyses/graph/links.h"
#include "model/edges.h"

/* What else the walk notes, each with a bit by number. */
struct cw_link_notes {
	/*
	 * An edge may have been left out: one that cannot be read, or that leads to no object. Whether that matters
	 * depends on what holds the object.
	 */
	uint64_t *is_doubtful;
	uint64_t *is_loose; /* its size may not be the distance to the next object; so is the last of each chunk */
};

/* False if cancelled or short of room. */
bool cw_read_links(struct cw_links *links, const struct cw_numbering *numbering, const struct cw_edges *edges,
		   struct cw_link_notes notes, struct cw_job *job, struct cw_error *error);

#endif
