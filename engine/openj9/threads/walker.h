/*
 * The walk of one Java stack, as the files of this folder share it.
 *
 * A Java stack is apart from the thread's native stack, and grows downwards. Runs of two kinds of frame alternate on
 * it:
 *
 *   - Those that the interpreter builds (interpreted.c). Each ends in the three registers of its caller.
 *   - Those of compiled methods (compiled.c), which hold only a return address. The JIT's metadata tells the rest.
 *
 * Where compiled code called the interpreter or the VM ("J2I"), the callee's frame has a flag that says so, and records
 * where the compiled caller stands (transitions.c). Where the interpreter called compiled code ("I2J"), it put its
 * registers aside in a J9I2JState, from which the walk goes on once the compiled frames run out.
 */
#ifndef CW_OPENJ9_THREADS_WALKER_H
#define CW_OPENJ9_THREADS_WALKER_H

#include "openj9/threads/ports.h"
#include "openj9/threads/stack.h"
#include "vm/frames.h"
#include "vm/processor.h"

/* A saved stack address has tags in its low bits (UNTAG2 in vm/swalk.c and codert_vm/jswalk.c). */
static inline uint64_t cw_j9_untagged(uint64_t stack_address)
{
	return stack_address & ~UINT64_C(3);
}

/* The VM's constants for frames, from oti/stackwalk.h and oti/j9consts.h. */
struct cw_j9_frame_codes {
	/* Values of `pc` that are no bytecode, but name the type of a special frame. */
	uint64_t last_special, generic, method, native_method, jni_native_method, resolve, jni_call_out, method_type;
	/* Values of `pc` in the VM's own bytecodes: where a call from C returns, and where no method has begun. */
	uint64_t call_in_pc, placeholder_pc;

	/* Bits of specialFrameFlags. */
	uint64_t has_compiled_caller, is_resolve, is_j2i, is_jni_call_out, resolve_kind_mask;
	/* Under `resolve_kind_mask`. */
	uint64_t data_resolve, stack_check, failed_monitor_enter, exception_catch, induce_osr;

	uint64_t invisible_tag; /* in a frame's last slot */
};

/* The interpreter's registers, which describe one of its frames. */
struct cw_j9_interpreter_state {
	uint64_t sp;	   /* the frame's lowest slot */
	uint64_t pc;	   /* a bytecode; or a small number, for a special frame; or 0 past the first frame */
	uint64_t literals; /* the J9Method; for a special frame, how many bytes of references were pushed below it */
	uint64_t a0;	   /* the first argument, which is the frame's highest slot */
};

/* The fixed part of one of the interpreter's frames: a J9SFStackFrame or one of its kin. */
struct cw_j9_frame_header {
	struct cw_ptr fields;
	uint64_t bp; /* its last slot */
	uint64_t flags;
};

/* The innermost of a run of compiled frames. All but the first two members are for the odd cases. */
struct cw_j9_compiled_top {
	uint64_t pc, sp;
	uint64_t pc_slot;		 /* where `pc` was read from, or 0 */
	bool is_at_handler;		 /* `pc` is no return address, but the start of an exception handler */
	bool is_unbuilt;		 /* the method has not made room for its frame, or has given it up */
	bool is_hidden;			 /* it failed to lock its receiver, and the VM leaves it out of stack traces */
	bool has_pending_arguments;	 /* it has set up a call, but no callee has taken over the arguments */
	const struct cw_registers *live; /* it was running, and may have stopped at any instruction */
	uint64_t link;			 /* its return address, if that is still in a register */
};

struct cw_j9_walker {
	const struct cw_j9 *j9;
	const struct cw_j9_port *port; /* NULL if compiled frames cannot be walked */
	struct cw_j9_frame_codes codes;
	uint64_t low, high; /* of the stack */

	struct cw_stack *stack;
	struct cw_fault fault;
	bool is_trial; /* of a guess at where the frames begin, which stricter checks then apply to */

	struct cw_j9_interpreter_state next; /* the interpreter's frame that comes next */
	uint64_t j2i_frame;		     /* the `bp` of the next frame that compiled code called */
	struct cw_ptr i2j;		     /* the J9I2JState for the end of the next run of compiled frames */
	struct cw_ptr older_storage;	     /* the J9VMEntryLocalStorage for the frames past the next call from C */
	struct cw_ptr monitor_record;	     /* the next J9MonitorEnterRecord */
	struct cw_ptr decompilation;	     /* the next J9JITDecompilationInfo */

	uint64_t spill_area;			 /* where the VM's helpers save the registers of compiled code */
	uint64_t saved_at[CW_J9_MOST_REGISTERS]; /* where each is for the next compiled frame, or 0 */
};

/* stack.c */

/* Takes up the state that the VM keeps for each entry into Java from C. Does nothing for a null one. */
void cw_j9_use_entry_storage(struct cw_j9_walker *walker, struct cw_ptr storage);
/* Adds the frame at `walker->next` and all its callers. */
void cw_j9_walk_to_end(struct cw_j9_walker *walker);
/* Adds a word of the stack to the newest frame. */
void cw_j9_add_slot(struct cw_j9_walker *walker, uint64_t addr, enum cw_frame_slot_kind kind, enum cw_frame_value holds,
		    const char *name);

/* interpreted.c: adds the frame at `walker->next`. */
struct cw_j9_frame_header cw_j9_add_interpreter_frame(struct cw_j9_walker *walker);

/* transitions.c: sets `walker->next` to the frame's nearest interpreted caller, and adds any compiled ones between. */
void cw_j9_leave_frame(struct cw_j9_walker *walker, const struct cw_j9_frame_header *frame);

/* compiled.c: adds a run of compiled frames, and sets `walker->next` to the interpreted frame that called them. */
void cw_j9_walk_compiled(struct cw_j9_walker *walker, struct cw_j9_compiled_top top);
/* The same, but a run that fails the checks of a trial becomes a gap, which reaches down to `low`. */
void cw_j9_walk_compiled_warily(struct cw_j9_walker *walker, struct cw_j9_compiled_top top, uint64_t low);

/* running.c: adds all the frames of a platform thread, whose saved registers in `walker->next` may be out of date. */
void cw_j9_walk_from_top(struct cw_j9_walker *walker, const struct cw_thread *thread);

#endif
