/*
 * Indexes that are kept in the user's cache (dump/cache.h) from one run to the next. An index is a few flat arrays
 * under one name. It is only ever a short cut: whatever goes wrong here, the caller builds it again.
 */
#ifndef CW_DUMP_INDEX_CACHE_H
#define CW_DUMP_INDEX_CACHE_H

#include <stdbool.h>
#include <string.h>

#include "base/alloc.h"
#include "base/job.h"

struct cw_dump;
struct cw_index_cache;

/*
 * For the file that a dump was read from, as it is now, and with the files that stand in for what a core lacks.
 * `variant` names the settings on which its indexes depend, and is copied. The dump must outlive the result. NULL,
 * which the functions below accept, if the file cannot be known again.
 */
struct cw_index_cache *cw_dump_index_cache(const struct cw_dump *dump, const char *variant);
void cw_index_cache_destroy(struct cw_index_cache *cache);

enum { CW_MOST_KEPT_ARRAYS = 8 };

/* Starts as `{0}`. Its arrays hold no pointers, and those that it does not need stay empty. */
struct cw_kept_index {
	struct cw_kept_array {
		void *items;
		size_t size; /* in bytes */
	} arrays[CW_MOST_KEPT_ARRAYS];

	void *mapping; /* set if it was loaded: the arrays then lie in here, and are read-only */
	size_t mapping_size;
	double missed_at; /* when it was not found, from which the time to build it is counted */

	bool is_costly;	    /* to build, whatever the file's size and the clock say; of a core, no other is kept */
	struct cw_job *job; /* may be NULL; a cancel ends the loading or the keeping */
};

/* A vector's items as an array to keep; and the filling of an empty vector with a copy of an array that was loaded. */
#define CW_KEPT_VECTOR(vector) ((struct cw_kept_array){(vector)->items, (vector)->count * sizeof *(vector)->items})
#define CW_COPY_KEPT(vector, array)                                                                                    \
	((vector)->count = (vector)->capacity = (array).size / sizeof *(vector)->items,                                \
	 (vector)->items = memcpy(cw_alloc((array).size + 1, 1), (array).items, (array).size))

/* False if there is none, or if it is damaged. Release with cw_kept_index_deinit. */
bool cw_index_cache_load(const struct cw_index_cache *cache, const char *name, struct cw_kept_index *index);
/* After a load that failed, and with the arrays filled in: keeps them, unless they are quickly built again. */
void cw_index_cache_keep(const struct cw_index_cache *cache, const char *name, const struct cw_kept_index *index);
/* Unmaps what was loaded. Arrays that the caller filled in stay the caller's. */
void cw_kept_index_deinit(struct cw_kept_index *index);

#endif
