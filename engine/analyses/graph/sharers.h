/* For a few objects at once, the first few of the live objects that hold each strongly, however many do. */
#ifndef CW_ANALYSES_GRAPH_SHARERS_H
#define CW_ANALYSES_GRAPH_SHARERS_H

#include "analyses/graph/paths.h"

enum { CW_MOST_SHARERS = 64 };

/* Starts as `{.addr = ...}`, of an object that is reached; or as `{0}`, to be passed over. */
struct cw_sharers {
	uint64_t addr;
	size_t count;
	uint32_t numbers[CW_MOST_SHARERS]; /* rising; none is held less strongly than the object */
};

/* It takes one walk of the heap, unless all are to be passed over. False if cancelled. */
bool cw_find_sharers(const struct cw_paths *paths, struct cw_sharers *each, size_t count, struct cw_job *job,
		     struct cw_error *error);

#endif
