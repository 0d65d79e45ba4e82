/* What the files of this folder share. */
#ifndef CW_TYPES_PRIVATE_H
#define CW_TYPES_PRIVATE_H

#include <pthread.h>

#include "base/table.h"
#include "types/builder.h"

struct cw_lookup_count {
	atomic_uint_fast64_t all, missed;
};

struct cw_types_private {
	pthread_mutex_t lock;
	struct cw_arena arena;

	struct cw_name_table builtins, by_name, constants, variables;
	CW_VECTOR(const struct cw_type *) list;
	struct cw_name_table derived; /* arrays and relative pointers; under the lock */

	/* The functions of each are NULL until it is set. */
	struct cw_type_source debug;
	struct cw_slot_decoder slots;

	uint64_t derived_count;
	struct cw_lookup_count type_lookups, field_lookups;
};

/* Threads may lose one another's counts: that is cheaper than making them take turns. */
static inline void cw_count_lookup(struct cw_lookup_count *count, const void *found)
{
	uint64_t so_far = atomic_load_explicit(&count->all, memory_order_relaxed);

	atomic_store_explicit(&count->all, so_far + 1, memory_order_relaxed);
	if (!found)
		atomic_fetch_add_explicit(&count->missed, 1, memory_order_relaxed);
}

#endif
