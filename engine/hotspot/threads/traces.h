/* The frames of a Throwable. */
#ifndef CW_HOTSPOT_THREADS_TRACES_H
#define CW_HOTSPOT_THREADS_TRACES_H

#include "model/backtraces.h"
#include "vm/runtime.h"

void cw_hs_add_traced_frames(struct cw_runtime *runtime, const struct cw_trace_entry *entry, struct cw_stack *stack);

#endif
