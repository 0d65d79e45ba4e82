/* The frames that the interpreter builds, and the ways from them into compiled code. */
#include "openj9/threads/stack.h"

enum { TAG_BITS = 3, CALL_LENGTH = 3, RESOLVE_KIND_SHIFT = 20 };

/* A frame's fixed part. Its last slot is at `bp`. */
struct frame {
	struct cw_ptr header;
	uint64_t bp, flags;
};

static uint64_t constant(struct cw_j9_walker *walker, const char *name)
{
	return cw_types_constant(walker->j9->types, name, &walker->fault);
}

static struct frame frame_ending_at(struct cw_j9_walker *walker, const char *type, uint64_t bp)
{
	struct frame frame = {cw_ptr_subtract(cw_j9_ptr(walker->j9, type, bp + walker->j9->word), 1), bp, 0};
	if (bp < walker->sp || bp >= walker->high)
		cw_fail(&walker->fault, CW_FAULT_CORRUPT, bp, "a frame outside its stack");
	if (cw_ptr_has(frame.header, "specialFrameFlags"))
		frame.flags = cw_ptr_get(frame.header, "specialFrameFlags", &walker->fault);
	return frame;
}

static struct frame special_frame(struct cw_j9_walker *walker, const char *type)
{
	return frame_ending_at(walker, type,
			       walker->sp + walker->literals +
				       cw_types_size_of(walker->j9->types, type, &walker->fault) - walker->j9->word);
}

static void add_slot(struct cw_j9_walker *walker, uint64_t addr, enum cw_frame_slot_kind kind,
		     enum cw_frame_value holds, const char *name)
{
	cw_stack_add_slot(walker->j9->runtime, walker->stack,
			  (struct cw_frame_slot){.addr = addr, .kind = kind, .holds = holds, .name = name});
}

static void add_pushed(struct cw_j9_walker *walker, const struct frame *frame)
{
	bool may_be_indirect = frame->flags & cw_j9_flag(walker->j9, "J9_SSF_JNI_REFS_REDIRECTED");
	for (uint64_t at = walker->sp;
	     walker->stack->wants_slots && at < frame->header.addr && !cw_failed(&walker->fault);
	     at += walker->j9->word) {
		uint64_t value = cw_read_word(walker->j9->dump, at, &walker->fault);
		add_slot(walker, may_be_indirect && value & 1 ? value - 1 : at, CW_FRAME_OTHER, CW_VALUE_REFERENCE,
			 "pushed");
	}
}

static struct cw_frame *bound(struct cw_j9_walker *walker, struct cw_frame *added, const struct frame *frame)
{
	added->low = walker->sp;
	added->high = (frame->flags & cw_j9_flag(walker->j9, "J9_STACK_FLAGS_JIT_TRANSITION_TO_INTERPRETER_MASK")
			       ? frame->bp
			       : walker->a0) +
		      walker->j9->word;
	added->is_hidden = cw_read_word(walker->j9->dump, frame->bp, &walker->fault) &
			   cw_j9_flag(walker->j9, "J9SF_A0_INVISIBLE_TAG");
	return added;
}

static struct frame walk_method_frame(struct cw_j9_walker *walker, bool is_call_out)
{
	struct frame frame = special_frame(walker, "J9SFMethodFrame");
	uint64_t method = cw_ptr_get(frame.header, "method", &walker->fault);
	if (cw_failed(&walker->fault))
		return frame;
	/* The compiled wrapper of a native method hides this frame, and stands for the method itself. */
	if (is_call_out &&
	    cw_read_word(walker->j9->dump, frame.bp, &walker->fault) & cw_j9_flag(walker->j9, "J9SF_A0_INVISIBLE_TAG"))
		method = 0;
	struct cw_frame *added =
		bound(walker,
		      method ? cw_stack_add_method(walker->j9->runtime, walker->stack, CW_FRAME_INTERPRETED, method, 0)
			     : cw_stack_add_glue(walker->stack, "native method frame"),
		      &frame);

	if (added->method.addr && !is_call_out)
		cw_stack_add_arguments(walker->j9->runtime, walker->stack, added->method.signature,
				       !(added->method.modifiers & CW_STATIC), walker->a0);
	add_pushed(walker, &frame);
	return frame;
}

static struct frame walk_glue_frame(struct cw_j9_walker *walker, struct frame frame, const char *label)
{
	if (cw_failed(&walker->fault))
		return frame;
	bound(walker, cw_stack_add_glue(walker->stack, label), &frame);
	add_pushed(walker, &frame);
	if (cw_ptr_has(frame.header, "savedJITException"))
		add_slot(walker, cw_ptr_member(frame.header, "savedJITException").addr, CW_FRAME_OTHER,
			 CW_VALUE_REFERENCE, "saved exception");
	if (!cw_ptr_has(frame.header, "methodType"))
		return frame;
	add_slot(walker, cw_ptr_member(frame.header, "methodType").addr, CW_FRAME_OTHER, CW_VALUE_REFERENCE,
		 "method type");
	for (uint64_t i = 0; i <= (uint8_t)cw_ptr_get(frame.header, "argStackSlots", &walker->fault); i++)
		add_slot(walker, walker->a0 - i * walker->j9->word, CW_FRAME_LOCAL, CW_VALUE_POSSIBLE_REFERENCE,
			 "argument");
	return frame;
}

/* Object's constructor keeps its receiver for the finalizer, in the slot that a synchronized method has for its lock.
 */
static bool has_object_slot(const struct cw_method *method)
{
	return method->modifiers & CW_SYNCHRONIZED ||
	       (method->code_size > 1 && !method->class->super && strcmp(method->name, "<init>") == 0);
}

static struct frame walk_bytecode_frame(struct cw_j9_walker *walker)
{
	const struct cw_j9 *j9 = walker->j9;
	struct cw_method method = {0};
	if (walker->literals &&
	    !cw_method_at(j9->runtime, walker->literals, &walker->stack->arena, &method, &walker->fault))
		return (struct frame){0};
	uint64_t bp =
		walker->a0 - (method.addr ? method.local_slots + has_object_slot(&method) : 0) * (uint64_t)j9->word;
	struct frame frame = frame_ending_at(walker, bp == walker->j2i_frame ? "J9SFJ2IFrame" : "J9SFStackFrame", bp);
	if (cw_failed(&walker->fault))
		return frame;
	if (!method.addr) {
		bound(walker, cw_stack_add_glue(walker->stack, "call from compiled code"), &frame);
		return frame;
	}
	uint64_t index = walker->pc - cw_ptr_get(j9->vm, "impdep1PC", CW_IGNORE_FAULT) <= CALL_LENGTH
				 ? 0
				 : walker->pc - method.code;
	if (index > method.code_size) {
		cw_fail(&walker->fault, CW_FAULT_CORRUPT, walker->pc, "a bytecode pointer outside its method");
		return frame;
	}
	bound(walker, cw_stack_add_method(j9->runtime, walker->stack, CW_FRAME_INTERPRETED, method.addr, (int)index),
	      &frame)
		->pc = walker->pc;
	cw_stack_add_interpreted(j9->runtime, walker->stack, walker->a0, frame.header.addr - j9->word,
				 frame.header.addr > walker->sp ? (frame.header.addr - walker->sp) / j9->word : 0);
	if (has_object_slot(&method))
		add_slot(walker, bp + j9->word, CW_FRAME_MONITOR, CW_VALUE_REFERENCE, "locked");
	return frame;
}

static void use_storage(struct cw_j9_walker *walker, struct cw_ptr storage)
{
	if (!cw_ptr_address(storage, &walker->fault))
		return;
	walker->i2j = cw_ptr_member(storage, "i2jState");
	walker->spill_area = cw_ptr_has(storage, "jitGPRs")
				     ? cw_ptr_member(storage, "jitGPRs").addr
				     : cw_ptr_get(storage, "jitGlobalStorageBase", &walker->fault);
	walker->older_storage = cw_ptr_follow(storage, "oldEntryLocalStorage");
}

static void use_spill_area(struct cw_j9_walker *walker, uint64_t area, uint32_t registers)
{
	for (unsigned i = 0; i < walker->processor->j9.register_count; i++)
		walker->saved_at[i] = registers >> i & 1 ? area + i * walker->j9->word : 0;
}

static void leave_resolve_frame(struct cw_j9_walker *walker, const struct frame *frame)
{
	const struct cw_j9 *j9 = walker->j9;
	uint64_t kind = frame->flags & constant(walker, "J9_STACK_FLAGS_JIT_FRAME_SUB_TYPE_MASK"),
		 index = kind >> RESOLVE_KIND_SHIFT;
	uint64_t sp = cw_ptr_get(frame->header, "taggedRegularReturnSP", &walker->fault) & ~(uint64_t)TAG_BITS;
	uint64_t extra =
		index < CW_COUNT(walker->processor->j9.resolve_slots) ? walker->processor->j9.resolve_slots[index] : 0;
	bool is_data = kind == constant(walker, "J9_STACK_FLAGS_JIT_DATA_RESOLVE");
	use_spill_area(walker,
		       is_data ? sp + walker->processor->j9.data_resolve_registers_at * j9->word : walker->spill_area,
		       UINT32_MAX);
	for (uint64_t i = 0; !is_data && i < extra; i++)
		add_slot(walker, sp + i * j9->word, CW_FRAME_OTHER, CW_VALUE_POSSIBLE_REFERENCE, "outgoing argument");
	uint64_t pc = cw_ptr_get(frame->header, "returnAddress", &walker->fault) +
		      (kind == cw_j9_flag(j9, "J9_STACK_FLAGS_JIT_EXCEPTION_CATCH_RESOLVE") && kind);
	cw_j9_walk_compiled(walker, pc, sp + extra * j9->word,
			    kind == constant(walker, "J9_STACK_FLAGS_JIT_STACK_OVERFLOW_RESOLVE_FRAME"));
}

static void leave_call_in_frame(struct cw_j9_walker *walker, const struct frame *frame)
{
	for (unsigned i = 0; i < walker->processor->j9.register_count; i++) {
		char name[16];
		snprintf(name, sizeof name, "jit_%s",
			 walker->processor->registers[walker->processor->j9.registers[i]].name);
		const struct cw_field *saved = cw_type_field(frame->header.type, name);
		walker->saved_at[i] = saved ? frame->header.addr + saved->offset : 0;
	}
	walker->i2j = cw_ptr_member(frame->header, "i2jState");
	walker->j2i_frame = cw_ptr_get(frame->header, "previousJ2iFrame", &walker->fault);
	cw_j9_walk_compiled(walker, cw_ptr_get(frame->header, "returnAddress", &walker->fault),
			    cw_ptr_get(frame->header, "taggedReturnSP", &walker->fault) & ~(uint64_t)TAG_BITS, false);
}

static void leave_frame(struct cw_j9_walker *walker, const struct frame *frame)
{
	const struct cw_j9 *j9 = walker->j9;
	uint64_t saved_a0 = cw_read_word(j9->dump, frame->bp, &walker->fault) & ~(uint64_t)TAG_BITS;
	uint64_t saved_literals = cw_read_word(j9->dump, frame->bp - 2 * j9->word, &walker->fault);
	if (!(frame->flags & cw_j9_flag(j9, "J9_STACK_FLAGS_JIT_TRANSITION_TO_INTERPRETER_MASK"))) {
		walker->sp = walker->a0 + j9->word;
		walker->literals = saved_literals;
		walker->pc = cw_read_word(j9->dump, frame->bp - j9->word, &walker->fault);
		walker->a0 = saved_a0;
	} else if (!walker->processor) {
		cw_j9_walk_compiled(walker, frame->bp, 0, false);
	} else if (frame->flags & constant(walker, "J9_STACK_FLAGS_JIT_RESOLVE_FRAME")) {
		leave_resolve_frame(walker, frame);
	} else if (frame->flags & constant(walker, "J9_STACK_FLAGS_JIT_CALL_IN_FRAME")) {
		leave_call_in_frame(walker, frame);
	} else {
		bool is_call_out = frame->flags & constant(walker, "J9_STACK_FLAGS_JIT_JNI_CALL_OUT_FRAME");
		use_spill_area(walker, walker->spill_area, is_call_out ? 0 : walker->processor->j9.preserved);
		cw_j9_walk_compiled(walker, saved_literals, is_call_out ? frame->bp + j9->word : saved_a0, false);
	}
}

static struct frame walk_frame(struct cw_j9_walker *walker)
{
	uint64_t pc = walker->pc;
	if (pc > constant(walker, "J9SF_MAX_SPECIAL_FRAME_TYPE")) {
		if (pc - cw_ptr_get(walker->j9->vm, "callInReturnPC", &walker->fault) > CALL_LENGTH)
			return walk_bytecode_frame(walker);
		struct frame frame = frame_ending_at(walker, "J9SFJNICallInFrame", walker->a0);
		bound(walker, cw_stack_add_glue(walker->stack, "JNI call-in"), &frame);
		use_storage(walker, walker->older_storage);
		return frame;
	}
	if (pc == constant(walker, "J9SF_FRAME_TYPE_GENERIC_SPECIAL"))
		return walk_glue_frame(walker, special_frame(walker, "J9SFSpecialFrame"), "special frame");
	if (pc == constant(walker, "J9SF_FRAME_TYPE_JIT_RESOLVE"))
		return walk_glue_frame(walker, special_frame(walker, "J9SFJITResolveFrame"),
				       "call from compiled code to the VM");
	if (pc == cw_j9_flag(walker->j9, "J9SF_FRAME_TYPE_METHODTYPE"))
		return walk_glue_frame(walker, special_frame(walker, "J9SFMethodTypeFrame"), "method type frame");
	bool is_call_out = pc == constant(walker, "J9SF_FRAME_TYPE_JIT_JNI_CALLOUT");
	if (!is_call_out && pc != constant(walker, "J9SF_FRAME_TYPE_METHOD") &&
	    pc != constant(walker, "J9SF_FRAME_TYPE_NATIVE_METHOD") &&
	    pc != constant(walker, "J9SF_FRAME_TYPE_JNI_NATIVE_METHOD"))
		cw_fail(&walker->fault, CW_FAULT_CORRUPT, walker->sp, "a frame of an unknown type");
	return walk_method_frame(walker, is_call_out);
}

/* What a thread saved is stale while it runs compiled code. */
static void start_from_registers(struct cw_j9_walker *walker, struct cw_ptr holder, const struct cw_thread *thread)
{
	struct cw_registers registers;
	bool has_registers = cw_thread_registers(walker->j9->dump, thread, true, &registers);
	if (has_registers && cw_j9_metadata_at(walker->j9, registers.values[walker->processor->pc], CW_IGNORE_FAULT)) {
		walker->live = &registers;
		cw_j9_walk_compiled(walker, registers.values[walker->processor->pc] + 1,
				    registers.values[walker->processor->sp], false);
		walker->live = NULL;
	} else if (thread->state == CW_THREAD_RUNNABLE && !thread->context &&
		   thread->os_id != cw_ptr_get(walker->j9->ras, "tid", CW_IGNORE_FAULT) &&
		   cw_ptr_get(holder, "publicFlags", CW_IGNORE_FAULT) &
			   cw_j9_flag(walker->j9, "J9_PUBLIC_FLAGS_VM_ACCESS") &&
		   !cw_ptr_get(holder, "inNative", CW_IGNORE_FAULT)) {
		cw_stack_add_glue(walker->stack, "running: the frames that it last saved may be stale")->is_warning =
			true;
	}
}

void cw_j9_walk_stack(const struct cw_j9 *j9, struct cw_ptr holder, const struct cw_thread *thread,
		      struct cw_stack *stack)
{
	struct cw_j9_walker walker = {.j9 = j9, .processor = cw_processor_of(j9->dump), .stack = stack};
	struct cw_fault *fault = &walker.fault;
	walker.high = cw_ptr_get(holder, "stackObject->end", fault);
	walker.low = walker.high - (uint32_t)cw_ptr_get(holder, "stackObject->size", fault);
	walker.sp = cw_ptr_get(holder, "sp", fault);
	walker.pc = cw_ptr_get(holder, "pc", fault);
	walker.literals = cw_ptr_get(holder, "literals", fault);
	walker.a0 = cw_ptr_get(holder, "arg0EA", fault);
	walker.j2i_frame = cw_ptr_get(holder, "j2iFrame", fault);
	walker.decompilation = cw_ptr_follow(holder, "decompilationStack");
	bool is_thread = cw_ptr_has(holder, "entryLocalStorage");
	use_storage(&walker, is_thread ? cw_ptr_follow(holder, "entryLocalStorage") : holder);
	if (is_thread && thread)
		start_from_registers(&walker, holder, thread);
	for (uint64_t reached = walker.low; walker.pc && !cw_failed(fault) && cw_stack_has_room(stack);) {
		if (walker.sp < reached || walker.sp >= walker.high) {
			cw_fail(fault, CW_FAULT_CORRUPT, walker.sp,
				"a stack pointer that leaves the stack, or goes back");
			break;
		}
		reached = walker.sp + 1;
		struct frame frame = walk_frame(&walker);
		if (!cw_failed(fault))
			leave_frame(&walker, &frame);
	}
	cw_stack_add_broken(stack, fault);
}
