/* The key of a map, read in one dump so that it can be looked up in another. */
#ifndef CW_ANALYSES_GROWTH_MAP_KEYS_H
#define CW_ANALYSES_GROWTH_MAP_KEYS_H

#include "analyses/values/keys.h"

struct cw_key {
	struct cw_wanted_key wanted;
	const char *glance; /* in place of that, for a key with no known toString(): its class and telling fields */
	const char *label;  /* as it is written between brackets */
};

/* `key` starts as `{0}`, and its text goes in the arena. False if nothing tells it from other keys. */
bool cw_key_read(struct cw_model *model, uint64_t addr, struct cw_key *key, struct cw_arena *arena);
/* Returns how many keys of the map are such, and gives the value of one. */
uint64_t cw_key_look_up(struct cw_collection *map, const struct cw_key *key, uint64_t *value, struct cw_job *job,
			struct cw_fault *fault);

#endif
