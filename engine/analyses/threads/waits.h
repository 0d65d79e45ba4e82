/* Who waits for whom, across monitors, java.util.concurrent locks and class initialisation. */
#ifndef CW_ANALYSES_THREADS_WAITS_H
#define CW_ANALYSES_THREADS_WAITS_H

#include "model/threads.h"

/* Each cycle's threads lie together, each followed by the one that it waits for. Release with free(items). */
typedef CW_VECTOR(struct cw_deadlocked {
	const struct cw_thread *thread;
	unsigned cycle; /* from 1 */
}) cw_deadlocks;
cw_deadlocks cw_find_deadlocks(const struct cw_threads *threads);

/* The VM's monitors, and the locks that only their waiters know of. Release with cw_locks_deinit. */
void cw_find_locks(struct cw_model *model, const struct cw_threads *threads, struct cw_locks *locks);
bool cw_waits_on(const struct cw_thread *thread, const struct cw_lock *lock);

/* Appends "the monitor of Zoo$Lock", "the initialisation of Zoo" and so on; nothing if it waits for nothing. */
void cw_describe_wait(struct cw_model *model, const struct cw_thread *thread, struct cw_text *text);

#endif
