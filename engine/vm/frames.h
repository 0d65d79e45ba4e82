/* For stack walkers: adding frames, and slots to the newest frame. */
#ifndef CW_VM_FRAMES_H
#define CW_VM_FRAMES_H

#include "vm/processor.h"
#include "vm/threads.h"

/* Each returns the new frame, which may be amended until the next is added. A method that cannot be read is broken. */
struct cw_frame *cw_stack_add_method(struct cw_runtime *runtime, struct cw_stack *stack, enum cw_frame_kind kind,
				     uint64_t method, int bytecode_index);
struct cw_frame *cw_stack_add_glue(struct cw_stack *stack, const char *label);
/* Does nothing unless the fault is set. */
void cw_stack_add_broken(struct cw_stack *stack, const struct cw_fault *fault);
/* False, with a broken frame added, once a walk has gone on for longer than any stack can. */
bool cw_stack_has_room(struct cw_stack *stack);

/*
 * Reads the slot at `addr`, unless that is 0. One that may be a reference is kept as such only if it leads to an
 * object. `slot.name` must last as long as the stack.
 */
void cw_stack_add_slot(struct cw_runtime *runtime, struct cw_stack *stack, struct cw_frame_slot slot);
/* The object that the bits in a slot's `value` stand for. */
static inline uint64_t cw_slot_reference(const struct cw_runtime *runtime, const struct cw_frame_slot *slot)
{
	bool is_narrow = slot->size < runtime->dump->word_size;
	return cw_decode_reference(&runtime->encoding, slot->value, is_narrow ? slot->size : 8);
}
/* Whether a sound header lies there, in the heap. It never walks the heap. */
bool cw_is_object_start(struct cw_runtime *runtime, uint64_t addr);
/* A local of the newest frame, named from its tables, for the caller to place and add. */
struct cw_frame_slot cw_local_slot(const struct cw_runtime *runtime, struct cw_stack *stack,
				   const struct cw_method_tables *tables, uint32_t index);
/* Slots that run downwards from `first`, typed by the signature. */
void cw_stack_add_arguments(struct cw_runtime *runtime, struct cw_stack *stack, const char *signature, bool has_this,
			    uint64_t first);
/* The locals and operands of the newest frame, which both run downwards, typed by bytecode flow where that works. */
void cw_stack_add_interpreted(struct cw_runtime *runtime, struct cw_stack *stack, uint64_t first_local,
			      uint64_t first_operand, uint64_t operand_count);

/*
 * gaps.c: for the parts of a stack that no map describes. These add to the newest frame, so there must be one, a
 * possible reference for each value that leads to an object: whole, compressed, coloured or, if the stack
 * `may_walk_heap`, pointing into its middle. They log no damage for what they find, as nothing that is held is lost.
 */
/* The words of [low, high), less those that the frame already has as references. */
void cw_stack_scan_memory(struct cw_runtime *runtime, struct cw_stack *stack, uint64_t low, uint64_t high);
void cw_stack_scan_registers(struct cw_runtime *runtime, struct cw_stack *stack, const struct cw_registers *registers);
/* One value that lies in no memory of the stack. `name` must last as long as the stack. */
void cw_stack_scan_value(struct cw_runtime *runtime, struct cw_stack *stack, const char *name, uint64_t value);
/*
 * Adds a frame that stands for [low, high), where Java frames may lie that could not be told apart, and scans it. A
 * list of the frames is then partial, for the reason `why`; answers about what is reachable are not.
 */
struct cw_frame *cw_stack_add_gap(struct cw_runtime *runtime, struct cw_stack *stack, uint64_t low, uint64_t high,
				  const char *why);

/* cw_method_at, which reads each method only once for all the frames of a dump. */
bool cw_method_of_frame(struct cw_runtime *runtime, struct cw_stack *stack, uint64_t addr, struct cw_method *method,
			struct cw_fault *fault);

/* Fills in the file and line of a Java frame, and of each. The first is false if the lines cannot be read. */
bool cw_frame_add_line(struct cw_runtime *runtime, struct cw_stack *stack, struct cw_frame *frame,
		       struct cw_fault *fault);
void cw_stack_add_lines(struct cw_runtime *runtime, struct cw_stack *stack);
/* The model's cw_thread_stack: the VM's own walk, with files and lines filled in. */
void cw_vm_thread_stack(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_stack *stack);

#endif
