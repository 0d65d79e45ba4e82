/*
 * The user's cache: a folder for each unpacked dump or index. An entry appears whole or not at all, a lock keeps it
 * while it is in use, and the least recently used go once the cache is over its bound.
 */
#ifndef CW_DUMP_CACHE_H
#define CW_DUMP_CACHE_H

#include <time.h>

#include "base/job.h"

struct cw_cache_entry {
	char *path; /* NULL if none is held */
	int lock;
	bool is_temporary;
};

/* Fills the empty folder `path`. */
typedef bool cw_cache_fill(void *context, const char *path, struct cw_error *error);
/*
 * Holds the entry, filling it first unless another run has done so or is doing so. `source` says in the listing what
 * it was made from. With a NULL key the entry is this run's alone, and goes when it is released.
 */
bool cw_cache_hold(struct cw_cache_entry *entry, const char *key, const char *source, cw_cache_fill *fill,
		   void *context, struct cw_job *job, struct cw_error *error);
void cw_cache_release(struct cw_cache_entry *entry);

struct cw_cache_item {
	const char *path;
	const char *source; /* NULL if the entry is unfinished */
	uint64_t bytes;	    /* on disk */
	time_t used;
};
/* Newest first. */
void cw_cache_list(void (*visit)(void *context, const struct cw_cache_item *item), void *context);
/* Removes the oldest entries that no run holds until at most `bound` bytes are left, and returns how many are. */
uint64_t cw_cache_trim(uint64_t bound);

#endif
