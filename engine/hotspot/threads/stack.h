/* The walk up a HotSpot stack, on a thread or in a chunk. */
#ifndef CW_HOTSPOT_THREADS_STACK_H
#define CW_HOTSPOT_THREADS_STACK_H

#include "hotspot/threads/code.h"
#include "vm/frames.h"
#include "vm/processor.h"

void cw_hs_walk_stack(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_stack *stack);
/* The frames that are frozen in a jdk.internal.vm.StackChunk. */
void cw_hs_walk_chunk(const struct cw_hs *hs, uint64_t chunk, struct cw_stack *stack);
/* From JDK 24: appends what an unmounted virtual thread had on its carrier's lock stack, and took along. */
void cw_hs_read_frozen_lock_stack(const struct cw_hs *hs, uint64_t thread_object, cw_addresses *objects,
				  struct cw_fault *fault);

/* roots/threads.c: visits each slot of a chain of JNIHandleBlocks. */
void cw_hs_each_handle(const struct cw_hs *hs, uint64_t block, void (*visit)(void *context, uint64_t slot),
		       void *context, struct cw_damage_log *damage);
/* cause.c: the ucontext_t of the fault that the VM was reporting on this thread, or 0. */
uint64_t cw_hs_fault_context(const struct cw_hs *hs, const struct cw_thread *thread);
void cw_hs_find_cause(struct cw_runtime *runtime, struct cw_cause *cause);
/* fatal_error.c: sets the cause's `message` and `source`. False if the thread was reporting no failed check. */
bool cw_hs_read_fatal_error(const struct cw_hs *hs, const struct cw_thread *thread, struct cw_cause *cause);
/* code_names.c: for cw_thread_ops. */
bool cw_hs_code_at(struct cw_runtime *runtime, uint64_t pc, struct cw_arena *arena, struct cw_machine_code *code);

#endif
