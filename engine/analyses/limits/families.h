/* Threads whose names differ only in their numbers: as a rule, one piece of code has started them all. */
#ifndef CW_ANALYSES_LIMITS_FAMILIES_H
#define CW_ANALYSES_LIMITS_FAMILIES_H

#include "model/threads.h"

/* Starts as `{0}`, and owns its text. */
struct cw_thread_family {
	const char *pattern; /* the name, with * for each number; NULL if there are no threads */
	CW_VECTOR(const struct cw_thread *) members;
	size_t pools;	  /* how many of the JDK's executors or timers they belong to, by the names that those give */
	size_t all_count; /* of platform threads, in any family */

	const char *place; /* where most of them stand: their first method outside the JDK. NULL if they have none */
	bool is_idle;	   /* most wait for their pool to give them work */
	size_t alike;	   /* how many those two are true of; 0 until they are found */
	const struct cw_thread *example;
	struct cw_arena arena;
};

/* The largest among the platform threads, by their names alone. Quick. */
void cw_find_largest_family(struct cw_model *model, struct cw_thread_family *family);
/* Walks their stacks. If cancelled, it goes by those that it has reached. */
void cw_family_find_place(struct cw_model *model, struct cw_thread_family *family, struct cw_job *job);
/* Appends '950 threads are named "worker-*", and stand in Poller.run' and the like. */
void cw_family_describe(const struct cw_thread_family *family, struct cw_text *text);
void cw_family_deinit(struct cw_thread_family *family);

#endif
