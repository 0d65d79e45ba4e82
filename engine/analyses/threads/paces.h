/* Whether a thread is getting anywhere. A dump has no clock, so this is all that tells a hang from a busy moment. */
#ifndef CW_ANALYSES_THREADS_PACES_H
#define CW_ANALYSES_THREADS_PACES_H

#include "model/threads.h"

enum cw_pace {
	CW_PACE_RUNS,
	CW_PACE_PAUSES,	 /* for less than a tenth of a second */
	CW_PACE_LISTENS, /* for work, a connection or input */
	CW_PACE_IN_POOL, /* between two tasks */
	CW_PACE_SLEEPS,
	CW_PACE_NETWORK, /* waits for an answer from another process */
	CW_PACE_WAITS,	 /* for another thread */
};

/* `stack` has its slots. */
enum cw_pace cw_pace_of(const struct cw_thread *thread, const struct cw_stack *stack);
enum cw_pace cw_thread_pace(struct cw_model *model, const struct cw_thread *thread);

#endif
