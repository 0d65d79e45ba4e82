/* Looking a key up in a map. Only the program could hash most keys, so this compares their values. */
#ifndef CW_ANALYSES_VALUES_KEYS_H
#define CW_ANALYSES_VALUES_KEYS_H

#include "model/collections.h"

/* One of these. */
struct cw_wanted_key {
	const char *text; /* a string, an enum's name, or what any other value's toString() gives */
	bool is_number;	  /* a whole number, in any box; or else the key's address */
	int64_t number;
	bool is_object; /* that object, or one of its class with the same value; null too */
	uint64_t object;
};

/*
 * Returns how many keys match, and the first two of their entries. A key that matches exactly, as a String does text,
 * is the only one. With a fault, or once the job is cancelled, not all keys were seen.
 */
uint64_t cw_map_find(struct cw_collection *map, const struct cw_wanted_key *wanted, struct cw_item found[2],
		     struct cw_job *job, struct cw_fault *fault);

#endif
