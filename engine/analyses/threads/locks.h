/* Everything that is held or waited for, with its waiters. */
#ifndef CW_ANALYSES_THREADS_LOCKS_H
#define CW_ANALYSES_THREADS_LOCKS_H

#include "analyses/threads/pools.h"
#include "analyses/threads/waits.h"

struct cw_contested {
	struct cw_lock lock;
	cw_thread_list waiters; /* in the order of the list of threads */
};

/* Starts as `{0}`. */
struct cw_contests {
	CW_VECTOR(struct cw_contested) list; /* the VM's monitors first */
	struct cw_locks monitors;	     /* has their text, and the damage */
};

void cw_find_contests(const struct cw_waits *waits, struct cw_contests *contests, struct cw_job *job);
void cw_contests_deinit(struct cw_contests *contests);

#endif
