/*
 * The OutOfMemoryErrors and StackOverflowErrors that were thrown, and what each says was lacking. Most such objects in
 * a heap were never thrown: the VM makes spare ones in advance, and so do libraries.
 */
#ifndef CW_ANALYSES_LIMITS_ERRORS_H
#define CW_ANALYSES_LIMITS_ERRORS_H

#include "analyses/values/throwables.h"
#include "model/inventory.h"
#include "model/threads.h"

enum cw_lack {
	CW_LACK_NONE,
	CW_LACK_HEAP,
	CW_LACK_GC_TIME,      /* the heap is so full that the collector gave up */
	CW_LACK_ARRAY_LENGTH, /* a request that no heap could meet */
	CW_LACK_METASPACE,
	CW_LACK_CLASS_SPACE,
	CW_LACK_DIRECT_MEMORY,
	CW_LACK_NETTY_MEMORY,
	CW_LACK_THREADS,
	CW_LACK_NATIVE_MEMORY,
	CW_LACK_STACK,
	CW_LACK_COUNT,
};

/* By the message of an OutOfMemoryError, as a VM or the JDK words it. None for any other, and for NULL. */
enum cw_lack cw_lack_in_message(const char *message);

struct cw_limit_error {
	uint64_t addr;
	enum cw_lack lack;
	uint64_t printed_trace; /* its array of StackTraceElement, which is made when it is printed or logged; or 0 */
};

/* Starts as `{0}`; release `list`. */
struct cw_limit_errors {
	CW_VECTOR(struct cw_limit_error) list; /* garbage too */
	bool lacks_spares; /* HotSpot has thrown some of its spare errors, which may have been collected since */
};

/* One pass over the heap. False if cancelled or short of memory. Unreadable errors are noted in `damage`. */
bool cw_find_limit_errors(const struct cw_inventory *inventory, struct cw_limit_errors *errors,
			  struct cw_damage_log *damage, struct cw_job *job, struct cw_error *error);

/* The name of the thread that the error ended, in the arena; NULL if there is no sign of that. */
const char *cw_thread_ended_by(struct cw_model *model, const struct cw_limit_error *error, struct cw_arena *arena);

/* Whether it is handing an error that it did not catch to its handler. */
bool cw_thread_is_dying(struct cw_model *model, const struct cw_thread *thread);
/* Whether no living thread has the frame that this trace starts from. False if the trace is cut off. Walks the stacks.
 */
bool cw_trace_outlived_thread(struct cw_model *model, const struct cw_trace_frame *frames, size_t count,
			      struct cw_job *job);

#endif
