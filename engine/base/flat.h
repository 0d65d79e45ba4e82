/* Large zeroed arrays: in memory if the machine has enough, else in nameless files in the cache folder. */
#ifndef CW_BASE_FLAT_H
#define CW_BASE_FLAT_H

#include <stddef.h>

#include "base/alloc.h"
#include "base/fault.h"

/* What each block takes besides its size, for those who want whole pages. */
enum { CW_FLAT_OVERHEAD = 64 };

/* `whole_job` is all that the caller is about to need, in bytes; a refusal quotes it. NULL on failure. */
void *cw_flat_alloc(size_t size, uint64_t whole_job, struct cw_error *error);
/* `block` may be NULL. */
void cw_flat_free(void *block);

/* Whether `error`, which may be NULL, is such a refusal; and the changing of its figure, for a caller that knows more.
 */
bool cw_flat_has_refused(const struct cw_error *error);
void cw_flat_restate(struct cw_error *refusal, uint64_t whole_job);

/*
 * For a CW_VECTOR that may grow as large as the heap, and whose items are such a block. False, with `error` set and the
 * vector as it was, if there is no room.
 */
#define CW_FLAT_RESERVE(vector, more, error)                                                                           \
	(!CW_RARELY((vector)->capacity - (vector)->count < (more)) ||                                                  \
	 cw_flat_grow(&(vector)->items, (vector)->count + (more), &(vector)->capacity,                                 \
		      sizeof(__typeof__(*(vector)->items)), error))
#define CW_FLAT_PUSH(vector, error, ...)                                                                               \
	(CW_FLAT_RESERVE(vector, 1, error) && ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))
#define CW_FLAT_DEINIT(vector)                                                                                         \
	(cw_flat_free((vector)->items), (vector)->items = NULL, (void)((vector)->count = (vector)->capacity = 0))
bool cw_flat_grow(void *items_member, size_t count, size_t *capacity, size_t item_size, struct cw_error *error);

/* What this process could still take, within the machine, its control groups and `ulimit -d`. */
uint64_t cw_available_memory(void);
/* What the limits of the control groups listed in the file `membership` leave free; UINT64_MAX if there are none. */
uint64_t cw_room_in_groups(const char *membership, const char *mount);

#endif
