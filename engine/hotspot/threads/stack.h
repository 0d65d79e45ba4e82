/* The walk up a HotSpot stack, on a thread or in a chunk. */
#ifndef CW_HOTSPOT_THREADS_STACK_H
#define CW_HOTSPOT_THREADS_STACK_H

#include "hotspot/threads/code.h"
#include "vm/frames.h"
#include "vm/processor.h"

enum { CW_HS_REGISTERS = 64 };

struct cw_hs_walker {
	const struct cw_hs *hs;
	const struct cw_processor *processor;
	struct cw_stack *stack;
	uint64_t pc, fp, sp;
	uint64_t own_sp;	/* `sp` before an interpreted callee made room for its locals */
	uint64_t callee_locals; /* the lowest word of this frame that is still its own; 0 if the callee does not say */
	uint64_t callee_arguments;
	uint64_t saved_at[CW_HS_REGISTERS]; /* by VMReg */
	const struct cw_registers *live;    /* while in the frame that was running */
	uint64_t low, high;
	bool in_chunk;
	struct cw_fault fault;
};

void cw_hs_walk_stack(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_stack *stack);
void cw_hs_walk_chunk(const struct cw_hs *hs, uint64_t chunk, struct cw_stack *stack);
/* compiled.c: adds the blob's frames, and notes the registers that it saved. */
void cw_hs_add_compiled(struct cw_hs_walker *walker, const struct cw_hs_blob *blob);

/* roots.c: visits each slot of a chain of JNIHandleBlocks. */
void cw_hs_each_handle(const struct cw_hs *hs, uint64_t block, void (*visit)(void *context, uint64_t slot),
		       void *context, struct cw_damage_log *damage);
/* cause.c: the ucontext_t of the fault that the VM was reporting on this thread, or 0. */
uint64_t cw_hs_fault_context(const struct cw_hs *hs, const struct cw_thread *thread);
void cw_hs_find_cause(struct cw_runtime *runtime, struct cw_cause *cause);

#endif
