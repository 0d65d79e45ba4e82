/* The pool that a thread works for: a ThreadPoolExecutor (Tomcat's too), a ForkJoinPool, or an event loop of Netty's.
 */
#ifndef CW_ANALYSES_THREADS_POOLS_H
#define CW_ANALYSES_THREADS_POOLS_H

#include "analyses/threads/nearby.h"
#include "model/threads.h"

typedef CW_VECTOR(const struct cw_thread *) cw_thread_list;

enum cw_pool_kind { CW_POOL_NONE, CW_POOL_EXECUTOR, CW_POOL_FORK_JOIN, CW_POOL_EVENT_LOOP };

struct cw_pool {
	enum cw_pool_kind kind;
	uint64_t object;
};

/* It reads a few objects, and no stack. */
struct cw_pool cw_pool_of(struct cw_model *model, const struct cw_thread *thread);
/* False if the queue is of a kind that cannot be counted, or is unreadable. */
bool cw_pool_count_tasks(struct cw_model *model, struct cw_pool pool, uint64_t *count);
/* False unless every one of them is in the list. The caller releases the vector. */
bool cw_pool_workers(struct cw_model *model, const struct cw_threads *threads, struct cw_pool pool,
		     cw_thread_list *workers);
/*
 * Finds the queued tasks, and what they may complete. A neighbour's distance is 0 if only queues, tasks and futures lie
 * on the way to it. The caller has set the search's limits.
 */
void cw_pool_search_queue(struct cw_pool pool, struct cw_nearby *nearby, struct cw_job *job);

#endif
