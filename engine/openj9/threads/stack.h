/* What the files that walk OpenJ9's stacks share. */
#ifndef CW_OPENJ9_THREADS_STACK_H
#define CW_OPENJ9_THREADS_STACK_H

#include "openj9/openj9.h"
#include "vm/frames.h"
#include "vm/processor.h"

struct cw_j9_walker {
	const struct cw_j9 *j9;
	const struct cw_processor *processor; /* NULL if compiled frames cannot be walked */
	struct cw_stack *stack;
	struct cw_fault fault;
	uint64_t low, high; /* of the stack */

	/* The interpreter's registers, for the frame that comes next. */
	uint64_t sp, pc, literals, a0;
	uint64_t j2i_frame;
	struct cw_ptr i2j;	     /* J9I2JState: where the interpreter last called compiled code */
	struct cw_ptr older_storage; /* J9VMEntryLocalStorage */
	struct cw_ptr decompilation;
	uint64_t spill_area;
	uint64_t saved_at[CW_MOST_REGISTERS]; /* of each of compiled code's registers, or 0 */
	const struct cw_registers *live;      /* while the top frame is the one that was running */
};

/* The J9JITExceptionTable of the compiled method that holds `pc`, or 0. */
uint64_t cw_j9_metadata_at(const struct cw_j9 *j9, uint64_t pc, struct cw_fault *fault);
/* Visits each J9JITExceptionTable once. */
void cw_j9_each_metadata(const struct cw_j9 *j9, cw_j9_visit *visit, void *context, struct cw_damage_log *damage);

/* Adds compiled frames up to the interpreted one that called them, and sets the interpreter's registers for that. */
void cw_j9_walk_compiled(struct cw_j9_walker *walker, uint64_t pc, uint64_t sp, bool first_is_unbuilt);

/* `holder` is the J9VMThread or J9VMContinuation that has the stack now. `thread` may be NULL. */
void cw_j9_walk_stack(const struct cw_j9 *j9, struct cw_ptr holder, const struct cw_thread *thread,
		      struct cw_stack *stack);
/* The J9VMContinuation with a Continuation object's frames; null if it has none, or is mounted. */
struct cw_ptr cw_j9_unmounted_stack(const struct cw_j9 *j9, uint64_t continuation, struct cw_fault *fault);

void cw_j9_find_cause(struct cw_runtime *runtime, struct cw_cause *cause);
/* Visits the objects of lists that are chained through a hidden field. A link to itself ends one too. */
void cw_j9_each_linked(const struct cw_j9 *j9, uint64_t first, const char *link, cw_j9_visit *visit, void *context,
		       struct cw_damage_log *damage);

#endif
