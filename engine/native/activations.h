/* What unwinding learns of each machine frame beyond its name: enough to find its variables. */
#ifndef CW_NATIVE_ACTIVATIONS_H
#define CW_NATIVE_ACTIVATIONS_H

#include "native/modules.h"
#include "vm/processor.h"

/* One call of a function, with all that was inlined into it. */
struct cw_activation {
	uint64_t frame_index;  /* in the stack's frames. Those that were inlined come just before */
	uint64_t frame_number; /* the same among the machine frames alone, without remarks */
	struct cw_module *module;
	uint64_t pc;		       /* as the module's file has it; for a caller, inside the call instruction */
	struct cw_registers registers; /* only those that nothing can have overwritten since */
	uint64_t frame;		       /* the canonical frame address, or 0 */
	bool has_frame_pointer;	       /* the frame is found by that register at this instruction */
	bool was_interrupted;	       /* it was running, and is in no call */
	bool has_vectors;	       /* its vector registers are in the core's note, or by `context` if that is set */
	uint64_t context;

	/* Set only in a stand-in for a function that has left by a tail call, or was reached by one. */
	const struct cw_dwarf_call *entered_by;
	const struct cw_activation *entered_from;
};

/* Starts as `{0}`. */
struct cw_activations {
	struct cw_runtime *runtime;
	struct cw_thread thread;
	CW_VECTOR(struct cw_activation) list; /* innermost first */
	struct cw_table callees;	      /* for entry_values.c, by call */
	struct cw_table frame_sizes;	      /* for frame_size.c, by instruction */
};

/* cw_stack_add_machine_frames, which also fills in `activations`. */
void cw_stack_add_activations(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_stack *stack,
			      struct cw_activations *activations);
void cw_activations_deinit(struct cw_activations *activations);

#endif
