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
	for (unsigned i = 0; i < walker->port->register_count; i++)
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

/* What lies between a resolve frame and the compiled one (jitWalkResolveMethodFrame). */
struct glue {
	unsigned words;	      /* that it has pushed */
	bool leads_to_method; /* whose arguments are set up already */
};

static struct glue glue_for(const struct cw_j9_walker *walker, uint64_t kind)
{
	const struct cw_j9_port *port = walker->port;
	const struct {
		const char *kind;
		unsigned words;
	} calls[] = {
		{"J9_STACK_FLAGS_JIT_STATIC_METHOD_RESOLVE", port->glue.direct_call},
		{"J9_STACK_FLAGS_JIT_SPECIAL_METHOD_RESOLVE", port->glue.direct_call},
		{"J9_STACK_FLAGS_JIT_LOOKUP_RESOLVE", port->glue.virtual_call},
		{"J9_STACK_FLAGS_JIT_VIRTUAL_METHOD_RESOLVE", port->glue.virtual_call},
		{"J9_STACK_FLAGS_JIT_INTERFACE_METHOD_RESOLVE", port->glue.virtual_call},
		{"J9_STACK_FLAGS_JIT_RECOMPILATION_RESOLVE", port->glue.recompilation},
	};
	if (kind == walker->codes.data_resolve)
		return (struct glue){.words = port->glue.data};

	for (size_t i = 0; kind && i < CW_COUNT(calls); i++)
		if (kind == cw_j9_flag(walker->j9, calls[i].kind))
			return (struct glue){.words = calls[i].words, .leads_to_method = true};
	return (struct glue){.leads_to_method = kind == walker->codes.induce_osr};
}

static struct cw_j9_compiled_top caller_of_resolve_frame(struct cw_j9_walker *walker,
							 const struct cw_j9_frame_header *frame)
{
	const struct cw_j9_frame_codes *codes = &walker->codes;
	const struct cw_j9_port *port = walker->port;
	unsigned word = walker->j9->word;
	uint64_t kind = frame->flags & codes->resolve_kind_mask;
	struct glue glue = glue_for(walker, kind);
	struct cw_j9_compiled_top top = caller_at(walker, return_address_slot(walker, frame),
						  cw_ptr_get(frame->fields, "taggedRegularReturnSP", &walker->fault));

	/* Where helpers take their parameters on the stack, they pop those too. Elsewhere the count is 0. */
	top.sp += cw_ptr_get(frame->fields, "parmCount", &walker->fault) * word;

	if (kind == codes->data_resolve) {
		/* This glue saves every register itself (jitAddSpilledRegistersForDataResolve). */
		find_registers_in(walker, top.sp + (uint64_t)port->glue.data_registers_at * word,
				  (UINT64_C(1) << port->glue.data_register_count) - 1);
	} else {
		/* Any other is on the way to a method, and keeps the arguments (jitWalkResolveMethodFrame). */
		find_registers_in(walker, walker->spill_area, UINT32_MAX);
		for (uint64_t i = 0; i < glue.words; i++)
			cw_j9_add_slot(walker, top.sp + i * word, CW_FRAME_OTHER, CW_VALUE_POSSIBLE_REFERENCE,
				       "outgoing argument");
		top.has_pending_arguments = glue.leads_to_method;
	}

	top.sp += (uint64_t)glue.words * word;
	top.is_at_handler = kind == codes->exception_catch;
	top.is_unbuilt = kind == codes->stack_check;
	top.is_hidden = kind == codes->failed_monitor_enter;
	return top;
}

/* An interpreted method. Its header has the preserved registers, and the interpreter's state from further out. */
static struct cw_j9_compiled_top caller_of_j2i_frame(struct cw_j9_walker *walker,
						     const struct cw_j9_frame_header *frame)
{
	const struct cw_j9_port *port = walker->port;

	for (unsigned i = 0; i < port->register_count; i++) {
		char member[24];
		if (port->j2i_prefix)
			snprintf(member, sizeof member, "%s%u", port->j2i_prefix, i);
		else
			snprintf(member, sizeof member, "jit_%s", port->register_names[i]);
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
	find_registers_in(walker, walker->spill_area, walker->port->preserved);
	uint64_t sp = walker->port->callee_pops_arguments ? walker->next.a0 + walker->j9->word
							  : read_saved(walker, frame, SAVED_A0);
	return caller_at(walker, slot_of(walker, frame, SAVED_LITERALS), sp);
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
	else if (!walker->port)
		cw_fail(&walker->fault, CW_FAULT_UNSUPPORTED, frame->bp, "compiled frames on this processor");
	else if (walker->port->is_tested || walker->is_trial)
		cw_j9_walk_compiled(walker, compiled_caller(walker, frame));
	else
		cw_j9_walk_compiled_warily(walker, compiled_caller(walker, frame), frame->bp + walker->j9->word);
}
