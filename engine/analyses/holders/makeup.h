/* The classes of what lies in a hoard, for one that is no collection known by name. */
#ifndef CW_ANALYSES_HOLDERS_MAKEUP_H
#define CW_ANALYSES_HOLDERS_MAKEUP_H

#include "analyses/holders/hoards.h"

enum { CW_SAMPLES = 3 };

struct cw_makeup_part {
	const struct cw_class *class; /* NULL if there is no such part */
	uint64_t count, bytes;
	uint64_t samples[CW_SAMPLES]; /* the first of the objects */
};

struct cw_makeup {
	struct cw_makeup_part heaviest;
	struct cw_makeup_part own;	 /* the most numerous class that is no library's */
	struct cw_makeup_part entries;	 /* of a map: they have a key and a value, and lie in no other entry */
	struct cw_makeup_part finalized; /* the most numerous of those that wait for their finalize() */
	uint64_t objects, bytes;
	uint64_t bytes_in_entries; /* with their keys and values */
};

/* It reads every object of the hoard. False if cancelled or short of room. */
bool cw_hoard_makeup(struct cw_namer *namer, const struct cw_hoards *hoards, const struct cw_hoard *hoard,
		     struct cw_makeup *makeup, struct cw_error *error);

#define CW_ENTRY_KEY "key|k"

#endif
