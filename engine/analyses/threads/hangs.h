/* Threads that can never go on, and threads that pile up. Idle threads and a busy moment are neither. */
#ifndef CW_ANALYSES_THREADS_HANGS_H
#define CW_ANALYSES_THREADS_HANGS_H

#include "analyses/threads/paces.h"
#include "analyses/threads/pools.h"
#include "analyses/threads/waits.h"

enum cw_hang_kind {
	CW_HANG_CYCLE,		 /* each member waits for the next */
	CW_HANG_ENDED_OWNER,	 /* of the lock that they wait for */
	CW_HANG_IDLE_OWNER,	 /* it has gone back to its pool with the lock */
	CW_HANG_STARVED_POOL,	 /* they are all its workers, and wait for tasks in its queue */
	CW_HANG_PINNED_CARRIERS, /* they are virtual, wait on all the carriers, and so leave none to the others */

	/* The pile-ups, which may yet clear. */
	CW_HANG_SLOW_HOLDER,
	CW_HANG_CROWD,	       /* before something that has no owner, such as a semaphore */
	CW_HANG_NO_CONNECTION, /* or whatever else a pool lends */
	CW_HANG_BLOCKED_POOL,  /* they are all its workers, and wait for anything else */
};

struct cw_hung {
	const struct cw_thread *thread;
	const struct cw_keyholder *holder; /* the one that matters, or NULL */
};

struct cw_hang {
	enum cw_hang_kind kind;
	bool is_certain;
	CW_VECTOR(struct cw_hung) members; /* never empty */
	size_t behind;			   /* other threads, which wait for them or for the culprit */

	const struct cw_thread *culprit; /* the slow holder, or whom it waits for in turn; else NULL */
	enum cw_pace culprit_pace;

	struct cw_pool pool; /* that the members work for, if any */
	uint64_t queued;     /* its tasks; 0 if unknown */

	uint64_t lent, in_frames; /* of HikariCP's connections, if it can open no more; else 0 */
};

struct cw_hangs {
	const struct cw_waits *waits;
	CW_VECTOR(struct cw_hang) list; /* in the order of their kinds, but all pile-ups by their size */
	size_t deadlock_count;		/* those before the pile-ups */
	struct cw_damage_log damage;	/* of the stacks that the findings rest on */

	/* The largest crowd behind a holder or a network that may be getting on. No hang; it may have no members. */
	struct cw_hang contention;
};

/*
 * The quick search reads few stacks unless something is amiss. The thorough one walks the heap for virtual threads, and
 * looks deep into long queues. Shared, read-only, and lives as long as the model. NULL only if cancelled.
 */
const struct cw_hangs *cw_hangs(struct cw_model *model, bool is_thorough, struct cw_job *job);

#endif
