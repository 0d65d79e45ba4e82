/* The queue of a lock of java.util.concurrent. */
#ifndef CW_ANALYSES_THREADS_QUEUES_H
#define CW_ANALYSES_THREADS_QUEUES_H

#include "model/inspector.h"

typedef CW_VECTOR(struct cw_queued {
	uint64_t thread; /* its object; never 0 */
	bool is_shared;	 /* it wants to read */
}) cw_lock_queue;

/* Of an AbstractQueuedSynchronizer, from the last to come to the first. The caller releases the vector. */
cw_lock_queue cw_read_lock_queue(struct cw_inspector *inspector, uint64_t synchronizer);

#endif
