/* Who waits for whom, across monitors, java.util.concurrent locks and class initialisation. */
#ifndef CW_ANALYSES_THREADS_WAITS_H
#define CW_ANALYSES_THREADS_WAITS_H

#include "model/threads.h"

/* Each cycle's threads lie together, each followed by the one that it waits for. */
typedef CW_VECTOR(struct cw_deadlocked {
	const struct cw_thread *thread;
	unsigned cycle; /* from 1 */
}) cw_deadlocks;
/* The caller releases the vector. */
cw_deadlocks cw_find_deadlocks(const struct cw_threads *threads);

/* The VM's monitors, and the locks that only their waiters know of. Release with cw_locks_deinit. */
void cw_find_locks(struct cw_model *model, const struct cw_threads *threads, struct cw_locks *locks);

/* The threads that wait for each lock, in the order of their list, which must outlive this. */
struct cw_lock_queues {
	const struct cw_threads *threads;
	struct cw_table first;
	const struct cw_thread **next; /* by the thread's place in the list */
};
void cw_lock_queues_init(struct cw_lock_queues *queues, const struct cw_threads *threads);
void cw_lock_queues_deinit(struct cw_lock_queues *queues);
/* The waiter that follows `previous`, or with NULL the first; NULL past the last. */
const struct cw_thread *cw_next_waiter(const struct cw_lock_queues *queues, const struct cw_lock *lock,
				       const struct cw_thread *previous);

/* Appends "the monitor of Zoo$Lock", "the initialisation of Zoo" and so on; nothing if it waits for nothing. */
void cw_describe_wait(struct cw_model *model, const struct cw_thread *thread, struct cw_text *text);

#endif
