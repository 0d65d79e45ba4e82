/* Threads that stand at the same place in the same state, so that a pool of hundreds reads as one. */
#ifndef CW_ANALYSES_THREADS_GROUPS_H
#define CW_ANALYSES_THREADS_GROUPS_H

#include "model/threads.h"

struct cw_thread_group {
	CW_VECTOR(const struct cw_thread *) members; /* never empty */
	const char *place;			     /* the innermost method that is not the JDK's own, or NULL */
	uint64_t stack_bytes; /* what is reserved for their stacks; a virtual thread counts what its frames take */
	bool wait_alike;      /* they all wait for the same thing */
	struct cw_damage_log damage; /* of the stack; a thread with any is in a group by itself */
};

/* Starts as `{0}`. */
struct cw_thread_groups {
	CW_VECTOR(struct cw_thread_group) list; /* in the order of their first members */
	struct cw_arena arena;
};

/* Walks every stack. With no Java, each thread is a group. If cancelled, it leaves those that it has reached. */
void cw_group_threads(struct cw_model *model, const struct cw_threads *threads, struct cw_thread_groups *groups,
		      struct cw_job *job);
/* The largest first. */
void cw_sort_thread_groups(struct cw_thread_groups *groups);
void cw_thread_groups_deinit(struct cw_thread_groups *groups);

/* Equal for frames at one line of one method, or at one instruction of native code. */
uint64_t cw_frame_key(const struct cw_frame *frame);

/* "pool-*-thread-*", in the arena: the name with a star for each number. */
const char *cw_thread_name_pattern(const char *name, struct cw_arena *arena);
/* The same with stars only where the members' names differ. */
const char *cw_thread_group_name(const struct cw_thread_group *group, struct cw_arena *arena);

#endif
