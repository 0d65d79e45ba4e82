/* The places in which growth gathers, found by going down the matched trees for as long as it stays together. */
#ifndef CW_ANALYSES_GROWTH_GATHERING_H
#define CW_ANALYSES_GROWTH_GATHERING_H

#include "analyses/growth/branches.h"

enum { CW_GATHERING_SAMPLE = 64 };

struct cw_gathering {
	struct cw_growth_row row; /* named by the way down, which starts at a static or at a class of objects */
	bool is_under_static;	  /* so that the name says all */
	bool is_shared;		  /* no one field leads to its objects */
	bool is_remainder;	  /* others lie beneath it, and have taken their part */
	/* Of its objects, if they are shared; or of a collection's items, if those are. Else NULL. */
	const char *shared_class;

	/* Where the way leads through a key: the map, in the later dump, and the part of the name that follows it. */
	uint64_t map;
	const char *from_key;

	/* Of its objects in the later dump, each as often as befits its weight. */
	uint64_t sample[CW_GATHERING_SAMPLE];
	unsigned sample_count;
	struct cw_growth_part part; /* all of them; it has no name yet */
};

/* Starts as `{0}`. No byte is in two of them. */
struct cw_gatherings {
	CW_VECTOR(struct cw_gathering) list;
	struct cw_arena arena;
};
void cw_gatherings_deinit(struct cw_gatherings *gatherings);

/* False, with the work's error set, if cancelled or short of room. */
bool cw_find_gatherings(struct cw_growth_work *work, const struct cw_dominators *const trees[CW_SIDES],
			struct cw_gatherings *found);

#endif
