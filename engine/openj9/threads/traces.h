/* The frames of a Throwable. */
#ifndef CW_OPENJ9_THREADS_TRACES_H
#define CW_OPENJ9_THREADS_TRACES_H

#include "model/backtraces.h"
#include "vm/runtime.h"

void cw_j9_add_traced_frames(struct cw_runtime *runtime, const struct cw_trace_entry *entry, struct cw_stack *stack);

#endif
