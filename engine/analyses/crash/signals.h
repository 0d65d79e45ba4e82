/* What a signal says of itself: its code, its sender, and whether it only repeats an earlier one. */
#ifndef CW_ANALYSES_CRASH_SIGNALS_H
#define CW_ANALYSES_CRASH_SIGNALS_H

#include "vm/processor.h"

struct cw_signal_code {
	struct cw_figure name; /* "SEGV_MAPERR", or the number */
	const char *meaning;   /* static text, or NULL */
};
struct cw_signal_code cw_signal_code(int signal, int code);

/* Whether another process sent the signal that the dump was written for, as `kill -ABRT` does. */
bool cw_was_sent_from_outside(struct cw_runtime *runtime, const struct cw_cause *cause);
/* "process 812 of user 1000". */
const char *cw_sender_name(const struct cw_cause *cause, struct cw_arena *arena);

/*
 * A program's own handler of a fault usually ends by raising another signal. If the stack shows that, this puts the
 * first in the cause, and gives the index of the frame that it interrupted. Otherwise it gives 0.
 */
size_t cw_find_first_signal(struct cw_runtime *runtime, const struct cw_stack *stack, struct cw_cause *cause);

#endif
