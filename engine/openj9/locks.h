/* Lock words and monitors. */
#ifndef CW_OPENJ9_LOCKS_H
#define CW_OPENJ9_LOCKS_H

#include "openj9/openj9.h"
#include "vm/threads.h"

/* The lock of an object; `kind` is CW_LOCK_NONE if it is neither held nor inflated. */
struct cw_lock cw_j9_lock_of(const struct cw_j9 *j9, uint64_t object, struct cw_fault *fault);
/* The J9VMThread that owns a J9ThreadMonitor, or 0. */
uint64_t cw_j9_monitor_owner(const struct cw_j9 *j9, struct cw_ptr monitor, struct cw_fault *fault);
/* Appends what a lock word says, in words. */
void cw_j9_describe_lock(const struct cw_j9 *j9, uint64_t word, struct cw_text *text);
/* Visits each J9ObjectMonitor. */
void cw_j9_each_object_monitor(const struct cw_j9 *j9, cw_j9_visit *visit, void *context, struct cw_damage_log *damage);
/* The `locks` of cw_thread_ops. */
void cw_j9_list_locks(struct cw_runtime *runtime, struct cw_locks *locks);

#endif
