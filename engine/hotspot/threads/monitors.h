/* Monitors, and who holds each. */
#ifndef CW_HOTSPOT_THREADS_MONITORS_H
#define CW_HOTSPOT_THREADS_MONITORS_H

#include "hotspot/hotspot.h"
#include "vm/threads.h"

/* For many questions about one list of threads, which must not grow meanwhile. */
struct cw_hs_monitors {
	const struct cw_hs *hs;
	const struct cw_threads *threads;
	struct cw_damage_log *damage;
	struct cw_table virtual_by_id; /* empty unless monitors name their owners so */
	struct cw_table frozen_owners; /* by object: the unmounted virtual thread whose lock stack has it */
	struct cw_table by_object;     /* through cw_hs_monitors_by_object() */
	bool has_listed;
};
void cw_hs_monitors_init(struct cw_hs_monitors *monitors, const struct cw_hs *hs, const struct cw_threads *threads,
			 struct cw_damage_log *damage, const struct cw_job *job);
void cw_hs_monitors_deinit(struct cw_hs_monitors *monitors);

/* From JDK 16 on a monitor does not keep its object alive, and is on one list while it is in use. */
bool cw_hs_has_weak_monitors(const struct cw_hs *hs);
/* Appends the address of each ObjectMonitor that is in use. */
void cw_hs_list_monitors(const struct cw_hs *hs, cw_addresses *monitors, struct cw_damage_log *damage);
uint64_t cw_hs_monitor_object(const struct cw_hs *hs, struct cw_ptr monitor, struct cw_fault *fault);
/* From an object to its monitor's address. Filled when first needed. */
const struct cw_table *cw_hs_monitors_by_object(struct cw_hs_monitors *monitors);
/* Null if the object's lock is not inflated. */
struct cw_ptr cw_hs_monitor_for(struct cw_hs_monitors *monitors, uint64_t object, struct cw_fault *fault);
/* A thread's `addr`, or 0. */
uint64_t cw_hs_monitor_owner(const struct cw_hs_monitors *monitors, struct cw_ptr monitor, uint64_t object,
			     struct cw_fault *fault);

bool cw_hs_is_on_stack(const struct cw_thread *thread, uint64_t addr);
/* Appends what a platform thread has locked without a monitor, where the VM keeps such a list. */
void cw_hs_read_lock_stack(const struct cw_hs *hs, const struct cw_thread *thread, cw_addresses *objects,
			   struct cw_fault *fault);

/*
 * locks.c. Appends each object that a frame has entered or is entering. `perhaps`, unless NULL, gets the objects of
 * frames that do not say which they have locked.
 */
void cw_hs_locked_in_frames(struct cw_runtime *runtime, const struct cw_thread *thread, cw_addresses *objects,
			    cw_addresses *perhaps, struct cw_damage_log *damage);
void cw_hs_list_locks(struct cw_runtime *runtime, struct cw_locks *locks);

#endif
