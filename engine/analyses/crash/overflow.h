/* Whether a thread ran off the end of its native stack, and what had filled it. */
#ifndef CW_ANALYSES_CRASH_OVERFLOW_H
#define CW_ANALYSES_CRASH_OVERFLOW_H

#include "analyses/verdict/verdict.h"
#include "vm/processor.h"

enum { CW_LONGEST_NAMED_CYCLE = 4 };

struct cw_overflow {
	uint64_t stack_size; /* 0 if it is not known */

	/* The function or method whose frames take the most room: a frame of it, or NULL if none could be read. */
	const struct cw_frame *culprit;
	uint64_t frame_count, bytes;
	/* The first few through which it comes to call itself, in the order of the calls. */
	const struct cw_frame *through[CW_LONGEST_NAMED_CYCLE];
	size_t through_count;
	bool has_longer_cycle;
};

/* `registers` are those at the fault. False, leaving `overflow` alone, if that was anything else. */
bool cw_find_overflow(struct cw_runtime *runtime, const struct cw_verdict *verdict,
		      const struct cw_registers *registers, struct cw_overflow *overflow);

#endif
