/* Large zeroed arrays: in memory if the machine has enough, else in nameless files in the cache folder. */
#ifndef CW_BASE_FLAT_H
#define CW_BASE_FLAT_H

#include <stddef.h>

#include "base/fault.h"

/* `whole_job` is all that the caller is about to need, in bytes; a refusal quotes it. NULL on failure. */
void *cw_flat_alloc(size_t size, uint64_t whole_job, struct cw_error *error);
/* `block` may be NULL. */
void cw_flat_free(void *block);

/* What this process could still take, within the machine, its control groups and `ulimit -d`. */
uint64_t cw_available_memory(void);
/* What the limits of the control groups listed in the file `membership` leave free; UINT64_MAX if there are none. */
uint64_t cw_room_in_groups(const char *membership, const char *mount);

#endif
