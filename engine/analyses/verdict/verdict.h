/* Why a dump exists, and where the thread that caused it stood. */
#ifndef CW_ANALYSES_VERDICT_VERDICT_H
#define CW_ANALYSES_VERDICT_VERDICT_H

#include "model/threads.h"
#include "vm/runtime.h"

struct cw_verdict {
	struct cw_cause cause;
	const struct cw_thread *thread; /* the model's, one that it does not list, or NULL */
	struct cw_stack stack;		/* of that thread; after a crash, with its machine frames */
	/* In `stack`, or NULL: the innermost frame of any code, and of Java's. */
	const struct cw_frame *top_frame, *top_java_frame;
	size_t first_frame; /* those before it are of a signal handler that ran after the fault */
};

/* Whether a signal ended a JVM whose own records cannot be read. */
static inline bool cw_is_unexplained(const struct cw_cause *cause)
{
	return cause->reason == CW_REASON_UNKNOWN && cause->signal;
}

/* Never walks the heap, nor loads debug information. Where nothing is recorded, the reason is CW_REASON_UNKNOWN. */
void cw_verdict_init(struct cw_verdict *verdict, struct cw_runtime *runtime);
void cw_verdict_deinit(struct cw_verdict *verdict);

/* A thread that only the core lists, such as the collector's, by its OS id; in the arena. NULL if there is none. */
const struct cw_thread *cw_unlisted_thread(struct cw_runtime *runtime, uint64_t os_id, struct cw_arena *arena);

#endif
