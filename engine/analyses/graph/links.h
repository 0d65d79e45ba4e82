/*
 * A copy of the graph in four bytes an edge, which lasts only as long as the search for dominators. Each object that
 * has edges has a list of words. Lists lie in slabs, and each writer has its own, so all processors can write at once.
 */
#ifndef CW_ANALYSES_GRAPH_LINKS_H
#define CW_ANALYSES_GRAPH_LINKS_H

#include "analyses/graph/marks.h"
#include "model/roots.h"

/* A word is a target's number, or one of these. Numbers stay below them, by CW_LIMIT_GRAPH_OBJECTS. */
enum {
	CW_LINK_WEAKER = 0x7ffffff0,	/* plus a strength, which is that of the edge in the next word */
	CW_LINK_CONTINUED = 0x7ffffffe, /* by the first list of the slab's `next` */
	CW_LINK_SPENT = 0x7fffffff,	/* the search has no more use for the edge that was here */
};
/* Set in the last word of a list, and so in any CW_LINK_CONTINUED. */
#define CW_LINK_LAST UINT32_C(0x80000000)

/* Lists come in runs. A run starts with two words: a number, and a bit for each object from there that has a list. */
enum { CW_RUN_HEADER = 2, CW_RUN_OBJECTS = 32 };

/* A position is the index of a slab, shifted by `slab_shift`, and that of a word in it. */
enum { CW_USUAL_SLAB_SHIFT = 19, CW_LOW_POSITION_BITS = 31 };

struct cw_slab {
	uint32_t *words;
	uint32_t used, next;
};

struct cw_links {
	uint32_t object_count;
	unsigned slab_shift, workers;
	uint64_t whole_job; /* as in base/flat.h */

	/* By number: CW_UNSEEN with the low bits of its list's position, which is 0 if it has none; and the high. */
	uint32_t *marks;
	uint8_t *high_positions;
	CW_VECTOR(struct cw_slab) slabs;

	pthread_mutex_t lock; /* for `slabs` and `problem`, while they are written */
	struct cw_error problem;
};

/* The caller has set the first four members. False if there is no room. Release it either way. */
bool cw_links_init(struct cw_links *links, struct cw_error *error);
void cw_links_deinit(struct cw_links *links);

/* One thread's state. Starts as `{.links = ...}`. */
struct cw_link_writer {
	struct cw_links *links;
	uint32_t slab;
	uint32_t *words, *next, *end; /* of that slab */
	uint32_t *run;
	uint32_t holder; /* of the last list, if there is a run */
};

/* An edge, with CW_LINK_WEAKER left out. */
struct cw_link {
	uint32_t from, to;
	uint32_t strength;
};

/* Every object must be given to this once, before any of its edges is written. */
void cw_links_clear(struct cw_links *links, uint32_t first, size_t count);
/* An object's edges must come together, from one writer. A want of room is kept in the links' `problem`. */
void cw_links_write(struct cw_link_writer *shared, const struct cw_link *edges, size_t count);
void cw_link_writer_finish(struct cw_link_writer *writer);

#endif
