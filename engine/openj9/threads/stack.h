/* OpenJ9's Java stacks. Upstream paths in this folder are under runtime/ of eclipse-openj9/openj9. */
#ifndef CW_OPENJ9_THREADS_STACK_H
#define CW_OPENJ9_THREADS_STACK_H

#include "openj9/openj9.h"
#include "vm/threads.h"

/* Sets the bounds of the Java stack that a J9VMThread or a J9VMContinuation has now. */
void cw_j9_stack_bounds(struct cw_ptr holder, uint64_t *low, uint64_t *high, struct cw_fault *fault);
/* Adds the frames of the stack that a J9VMThread has now. `thread` is the platform thread that it describes. */
void cw_j9_walk_thread(const struct cw_j9 *j9, const struct cw_thread *thread, struct cw_stack *stack);
/* Adds the frames of the stack that is put away in a J9VMContinuation. */
void cw_j9_walk_continuation(const struct cw_j9 *j9, struct cw_ptr continuation, struct cw_stack *stack);

/* The J9JITExceptionTable of the compiled method that holds `pc`, or 0. */
uint64_t cw_j9_metadata_at(const struct cw_j9 *j9, uint64_t pc, struct cw_fault *fault);
/* Visits each J9JITExceptionTable once. */
void cw_j9_each_metadata(const struct cw_j9 *j9, cw_j9_visit *visit, void *context, struct cw_damage_log *damage);

#endif
