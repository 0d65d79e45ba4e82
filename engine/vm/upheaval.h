/* Whether the dump caught a collector half way through moving objects, with no trace of where each went. */
#ifndef CW_VM_UPHEAVAL_H
#define CW_VM_UPHEAVAL_H

#include "vm/runtime.h"

/*
 * Static text that says so, as cw_heap.unreliable does after a census; else NULL, as also if the job is cancelled. It
 * is quick unless a collection was under way, when it may have to walk the heap.
 */
const char *cw_heap_upheaval(struct cw_runtime *runtime, struct cw_job *job);

#endif
