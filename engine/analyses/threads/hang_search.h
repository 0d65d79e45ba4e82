/* What the files that look for hangs share. */
#ifndef CW_ANALYSES_THREADS_HANG_SEARCH_H
#define CW_ANALYSES_THREADS_HANG_SEARCH_H

#include "analyses/threads/hangs.h"

struct cw_hang_search {
	struct cw_hangs *hangs;
	struct cw_model *model;
	const struct cw_waits *waits;
	const struct cw_threads *threads;
	bool is_thorough;
	struct cw_job *job;

	size_t *hang_of;		/* by thread: the one that it is in, counting from 1; or 0 */
	const struct cw_thread **roots; /* by thread: the last of those that it waits for, one through another */
	bool has_sought_movers, has_slow_workers;
	cw_thread_list movers;
};

/* hangs.c */

/* The result lasts until the next is added. */
struct cw_hang *cw_add_hang(struct cw_hang_search *search, enum cw_hang_kind kind, bool is_certain);
/* To the newest. */
void cw_add_hung(struct cw_hang_search *search, const struct cw_thread *thread, const struct cw_keyholder *holder);
/* Whether it is in a hang that was found already, or waits for a thread that is. */
bool cw_is_explained(const struct cw_hang_search *search, const struct cw_thread *thread);
static inline const struct cw_thread *cw_root_of(const struct cw_hang_search *search, const struct cw_thread *thread)
{
	return search->roots[cw_thread_index(search->waits, thread)];
}
/* The threads that are getting on with anything but the JDK's own chores. The first call reads many stacks. */
const cw_thread_list *cw_movers(struct cw_hang_search *search);
/* Whether there are any, or workers of a pool that sleep or wait for the network: slow work may be work too. */
bool cw_work_goes_on(struct cw_hang_search *search);

/* In the order in which they run. */
void cw_find_cycles(struct cw_hang_search *search);
void cw_find_lost_locks(struct cw_hang_search *search);
void cw_find_starved_pools(struct cw_hang_search *search);
void cw_find_pile_ups(struct cw_hang_search *search);
void cw_find_blocked_pools(struct cw_hang_search *search);

#endif
