/* The holders under which much of the heap gathers. No byte counts for two of them. */
#ifndef CW_ANALYSES_HOLDERS_HOARDS_H
#define CW_ANALYSES_HOLDERS_HOARDS_H

#include "analyses/holders/holders.h"

/* One of the objects that a holder's words stand for. */
struct cw_hoarder {
	uint64_t addr;
	uint64_t bytes;
	uint64_t spot; /* the last object on its heaviest path that still has most of those bytes */
};

struct cw_hoard {
	const char *words;
	const struct cw_holder_name *name; /* of the first hoarder; it lives as long as the namer */
	uint64_t bytes;
	CW_VECTOR(struct cw_hoarder) hoarders; /* largest first; never empty */
};

/* Starts as `{0}`. */
struct cw_hoards {
	CW_VECTOR(struct cw_hoard) list; /* largest first */
	uint64_t total;			 /* all that a collection could not free */
	struct cw_holder_tally tally;
};

/* Those with more than one part in `parts` of the total. False if cancelled or short of room. */
bool cw_find_hoards(struct cw_namer *namer, unsigned parts, struct cw_hoards *hoards, struct cw_job *job,
		    struct cw_error *error);
void cw_hoards_deinit(struct cw_hoards *hoards);

#endif
