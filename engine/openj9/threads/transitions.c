/*
 * From one of the interpreter's frames to its caller. If that is compiled, the frame tells where it stands and where
 * its registers were saved, each type of frame in its own way: see walkTransitionFrame in codert_vm/jswalk.c.
 */
#include "openj9/threads/walker.h"

/* Every header ends in these three slots, counted in words down from `bp` (J9SFStackFrame in oti/j9nonbuilder.h). */
enum saved_register { SAVED_A0, SAVED_PC, SAVED_LITERALS };

static uint64_t slot_of(const struct cw_j9_walker *walker, const struct cw_j9_frame_header *frame,
			enum saved_register which)
{
	return frame->bp - (uint64_t)which * walker->j9->word;
}

static uint64_t read_saved(struct cw_j9_walker *walker, const struct cw_j9_frame_header *frame,
			   enum saved_register which)
{
	return cw_read_word(walker->j9->dump, slot_of(walker, frame, which), &walker->fault);
}

static void leave_for_interpreter(struct cw_j9_walker *walker, const struct cw_j9_frame_header *frame)
{
	/* The arguments were the caller's topmost operands, and count as the callee's from then on. */
	walker->next.sp = walker->next.a0 + walker->j9->word;

	walker->next.literals = read_saved(walker, frame, SAVED_LITERALS);
	walker->next.pc = read_saved(walker, frame, SAVED_PC);
	walker->next.a0 = cw_j9_untagged(read_saved(walker, frame, SAVED_A0));
}

/* `area` has a word for every register, but only those with a bit in `saved` were stored there. */
static void find_registers_in(struct cw_j9_walker *walker, uint64_t area, uint32_t saved)
{
	for (unsigned i = 0; i < walker->processor->j9.register_count; i++)
		walker->saved_at[i] = saved >> i & 1 ? area + i * walker->j9->word : 0;
}

static struct cw_j9_compiled_top caller_at(struct cw_j9_walker *walker, uint64_t pc_slot, uint64_t tagged_sp)
{
	return (struct cw_j9_compiled_top){
		.pc = cw_read_word(walker->j9->dump, pc_slot, &walker->fault),
		.pc_slot = pc_slot,
		.sp = cw_j9_untagged(tagged_sp),
	};
}

static uint64_t return_address_slot(struct cw_j9_walker *walker, const struct cw_j9_frame_header *frame)
{
	return cw_ptr_address(cw_ptr_member(frame->fields, "returnAddress"), &walker->fault);
}

/*
 * Some helpers are reached through glue that pushes words of its own, between the resolve frame and the compiled one
 * (getJitDataResolvePushes and its neighbours in compiler/runtime/MethodMetaData.c).
 */
static uint64_t words_pushed_by_glue(const struct cw_j9_walker *walker, uint64_t kind)
{
	enum { KIND_SHIFT = 20 };
	uint64_t index = kind >> KIND_SHIFT;

	return index < CW_COUNT(walker->processor->j9.resolve_slots) ? walker->processor->j9.resolve_slots[index] : 0;
}

static struct cw_j9_compiled_top caller_of_resolve_frame(struct cw_j9_walker *walker,
							 const struct cw_j9_frame_header *frame)
{
	const struct cw_j9_frame_codes *codes = &walker->codes;
	unsigned word = walker->j9->word;
	uint64_t kind = frame->flags & codes->resolve_kind_mask;
	uint64_t glue_words = words_pushed_by_glue(walker, kind);
	struct cw_j9_compiled_top top = caller_at(walker, return_address_slot(walker, frame),
						  cw_ptr_get(frame->fields, "taggedRegularReturnSP", &walker->fault));

	if (kind == codes->data_resolve) {
		/* This glue saves every register itself (jitAddSpilledRegistersForDataResolve). */
		find_registers_in(walker, top.sp + walker->processor->j9.data_resolve_registers_at * word, UINT32_MAX);
	} else {
		/* Any other is on the way to a method, and keeps the arguments (jitWalkResolveMethodFrame). */
		find_registers_in(walker, walker->spill_area, UINT32_MAX);
		for (uint64_t i = 0; i < glue_words; i++)
			cw_j9_add_slot(walker, top.sp + i * word, CW_FRAME_OTHER, CW_VALUE_POSSIBLE_REFERENCE,
				       "outgoing argument");
		top.has_pending_arguments = glue_words || kind == codes->induce_osr;
	}

	top.sp += glue_words * word;
	top.is_at_handler = kind == codes->exception_catch;
	top.is_unbuilt = kind == codes->stack_check;
	top.is_hidden = kind == codes->failed_monitor_enter;
	return top;
}

/* An interpreted method. Its header has the preserved registers, and the interpreter's state from further out. */
static struct cw_j9_compiled_top caller_of_j2i_frame(struct cw_j9_walker *walker,
						     const struct cw_j9_frame_header *frame)
{
	const struct cw_processor *processor = walker->processor;

	for (unsigned i = 0; i < processor->j9.register_count; i++) {
		char member[16];
		snprintf(member, sizeof member, "jit_%s", processor->registers[processor->j9.registers[i]].name);
		const struct cw_field *saved = cw_type_field(frame->fields.type, member);
		walker->saved_at[i] = saved ? frame->fields.addr + saved->offset : 0;
	}

	walker->i2j = cw_ptr_member(frame->fields, "i2jState");
	walker->j2i_frame = cw_ptr_get(frame->fields, "previousJ2iFrame", &walker->fault);
	return caller_at(walker, return_address_slot(walker, frame),
			 cw_ptr_get(frame->fields, "taggedReturnSP", &walker->fault));
}

/* A JNI method that compiled code called by itself, having put every reference in its frame. */
static struct cw_j9_compiled_top caller_of_jni_call_out(struct cw_j9_walker *walker,
							const struct cw_j9_frame_header *frame)
{
	find_registers_in(walker, walker->spill_area, 0);
	return caller_at(walker, slot_of(walker, frame, SAVED_LITERALS), frame->bp + walker->j9->word);
}

/* A native method that the interpreter runs. The slots for the caller's literals and a0 hold its pc and sp. */
static struct cw_j9_compiled_top caller_of_native(struct cw_j9_walker *walker, const struct cw_j9_frame_header *frame)
{
	find_registers_in(walker, walker->spill_area, walker->processor->j9.preserved);
	return caller_at(walker, slot_of(walker, frame, SAVED_LITERALS), read_saved(walker, frame, SAVED_A0));
}

static struct cw_j9_compiled_top compiled_caller(struct cw_j9_walker *walker, const struct cw_j9_frame_header *frame)
{
	if (frame->flags & walker->codes.is_resolve)
		return caller_of_resolve_frame(walker, frame);
	if (frame->flags & walker->codes.is_j2i)
		return caller_of_j2i_frame(walker, frame);
	if (frame->flags & walker->codes.is_jni_call_out)
		return caller_of_jni_call_out(walker, frame);
	return caller_of_native(walker, frame);
}

void cw_j9_leave_frame(struct cw_j9_walker *walker, const struct cw_j9_frame_header *frame)
{
	if (!(frame->flags & walker->codes.has_compiled_caller))
		leave_for_interpreter(walker, frame);
	else if (walker->processor)
		cw_j9_walk_compiled(walker, compiled_caller(walker, frame));
	else
		cw_fail(&walker->fault, CW_FAULT_UNSUPPORTED, frame->bp, "compiled frames on this processor");
}
