/*
 * The frames that the interpreter builds. Each function here has its counterpart in vm/swalk.c.
 *
 *	a0 ->	arguments, the first one highest
 *		other locals				(bytecode frames only)
 *	bp ->	the caller's a0				\
 *		the caller's pc				 | the header
 *		the caller's literals			 |
 *		flags and more, by the frame's type	/
 *	sp ->	operands, or references that the VM pushed
 */
#include "openj9/threads/walker.h"

/* Of an invoke bytecode. A pc in the VM's own bytecodes stands either at the invoke or just past it. */
enum { INVOKE_LENGTH = 3 };

static struct cw_j9_frame_header header_ending_at(struct cw_j9_walker *walker, const char *type, uint64_t bp)
{
	struct cw_ptr end = cw_j9_ptr(walker->j9, type, bp + walker->j9->word);
	struct cw_j9_frame_header header = {.fields = cw_ptr_subtract(end, 1), .bp = bp};

	if (bp < walker->next.sp || bp >= walker->high)
		cw_fail(&walker->fault, CW_FAULT_CORRUPT, bp, "a frame outside its stack");
	if (cw_ptr_has(header.fields, "specialFrameFlags"))
		header.flags = cw_ptr_get(header.fields, "specialFrameFlags", &walker->fault);
	return header;
}

/* A special frame's header lies just above the references that were pushed. */
static struct cw_j9_frame_header special_header(struct cw_j9_walker *walker, const char *type)
{
	uint64_t start = walker->next.sp + walker->next.literals;
	uint64_t size = cw_types_size_of(walker->j9->types, type, &walker->fault);

	return header_ending_at(walker, type, start + size - walker->j9->word);
}

static bool is_invisible(struct cw_j9_walker *walker, const struct cw_j9_frame_header *header)
{
	return cw_read_word(walker->j9->dump, header->bp, &walker->fault) & walker->codes.invisible_tag;
}

/* Fills in what every kind of frame has. */
static void place_frame(struct cw_j9_walker *walker, struct cw_frame *frame, const struct cw_j9_frame_header *header)
{
	/* The arguments that compiled code passes lie in its own frame. */
	bool has_compiled_caller = header->flags & walker->codes.has_compiled_caller;

	frame->low = walker->next.sp;
	frame->high = (has_compiled_caller ? header->bp : walker->next.a0) + walker->j9->word;
	frame->is_hidden = is_invisible(walker, header);
}

static void add_glue(struct cw_j9_walker *walker, const struct cw_j9_frame_header *header, const char *label)
{
	place_frame(walker, cw_stack_add_glue(walker->stack, label), header);
}

/*
 * C code has the addresses of its JNI references, so when the stack grows they stay in the old one, and the new one
 * gets tagged pointers to them (walkJNIRefs).
 */
static uint64_t slot_after_growth(struct cw_j9_walker *walker, uint64_t slot)
{
	enum { REDIRECTED = 1 };
	uint64_t value = cw_read_word(walker->j9->dump, slot, &walker->fault);

	return value & REDIRECTED ? value - REDIRECTED : slot;
}

/* Every word of [low, high) is a reference. */
static void add_pushed(struct cw_j9_walker *walker, uint64_t low, uint64_t high)
{
	if (!walker->stack->wants_slots)
		return;

	for (uint64_t at = low; at < CW_MIN(high, walker->high) && !cw_failed(&walker->fault); at += walker->j9->word)
		cw_j9_add_slot(walker, slot_after_growth(walker, at), CW_FRAME_OTHER, CW_VALUE_REFERENCE, "pushed");
}

static void add_native_arguments(struct cw_j9_walker *walker, const struct cw_method *method)
{
	struct cw_stack *stack = walker->stack;
	size_t first = stack->slots.count;

	cw_stack_add_arguments(walker->j9->runtime, stack, method->signature, !(method->modifiers & CW_STATIC),
			       walker->next.a0);

	/* These are JNI references too (walkIndirectDescribedPushes). */
	for (size_t i = first; i < stack->slots.count; i++) {
		struct cw_frame_slot *slot = &stack->slots.items[i];
		uint64_t home = slot->holds == CW_VALUE_REFERENCE ? slot_after_growth(walker, slot->addr) : slot->addr;
		if (home == slot->addr)
			continue;
		slot->addr = home;
		slot->value = cw_ptr_value(cw_j9_ptr(walker->j9, "j9object_t", home), &walker->fault);
	}
}

/* A native method, or one that the VM is preparing to run (walkMethodFrame, walkJITJNICalloutFrame). */
static struct cw_j9_frame_header add_method_frame(struct cw_j9_walker *walker)
{
	struct cw_j9_frame_header header = special_header(walker, "J9SFMethodFrame");
	uint64_t method = cw_ptr_get(header.fields, "method", &walker->fault);
	if (cw_failed(&walker->fault))
		return header;

	/* The compiled wrapper of a native method hides this frame, and stands for the method itself. */
	bool is_from_compiled = walker->next.pc == walker->codes.jni_call_out;
	bool is_wrapped = is_from_compiled && is_invisible(walker, &header);
	struct cw_frame *frame = method && !is_wrapped ? cw_stack_add_method(walker->j9->runtime, walker->stack,
									     CW_FRAME_INTERPRETED, method, 0)
						       : cw_stack_add_glue(walker->stack, "native method frame");
	place_frame(walker, frame, &header);

	/* With no method, what lies in the place of arguments are JNI references. */
	if (!is_from_compiled && frame->method.addr)
		add_native_arguments(walker, &frame->method);
	else if (!is_from_compiled && !method)
		add_pushed(walker, header.bp + walker->j9->word, walker->next.a0 + walker->j9->word);

	add_pushed(walker, walker->next.sp, header.fields.addr);
	return header;
}

static struct cw_j9_frame_header add_special_frame(struct cw_j9_walker *walker, const char *type, const char *label)
{
	struct cw_j9_frame_header header = special_header(walker, type);
	if (cw_failed(&walker->fault))
		return header;

	add_glue(walker, &header, label);
	add_pushed(walker, walker->next.sp, header.fields.addr);
	return header;
}

static void add_header_reference(struct cw_j9_walker *walker, const struct cw_j9_frame_header *header,
				 const char *member, const char *name)
{
	uint64_t slot = cw_ptr_address(cw_ptr_member(header->fields, member), &walker->fault);

	if (!cw_failed(&walker->fault))
		cw_j9_add_slot(walker, slot, CW_FRAME_OTHER, CW_VALUE_REFERENCE, name);
}

/* Compiled code called a helper that may collect garbage or throw (walkJITResolveFrame). */
static struct cw_j9_frame_header add_resolve_frame(struct cw_j9_walker *walker)
{
	struct cw_j9_frame_header header =
		add_special_frame(walker, "J9SFJITResolveFrame", "call from compiled code to the VM");

	add_header_reference(walker, &header, "savedJITException", "saved exception");
	return header;
}

/*
 * It holds the arguments of a method handle's call while they are converted. Just above the header is a bit for each,
 * set for a reference, in 32-bit units (walkMethodTypeFrame).
 */
static struct cw_j9_frame_header add_method_type_frame(struct cw_j9_walker *walker)
{
	const struct cw_j9 *j9 = walker->j9;
	struct cw_fault *fault = &walker->fault;
	struct cw_j9_frame_header header = add_special_frame(walker, "J9SFMethodTypeFrame", "method type frame");
	add_header_reference(walker, &header, "methodType", "method type");

	uint64_t count_with_handle = cw_ptr_count(header.fields, "argStackSlots", UINT8_MAX, fault) + 1;
	for (uint64_t i = 0; i < count_with_handle && !cw_failed(fault); i++) {
		uint64_t bits = cw_read_uint(j9->dump, header.bp + j9->word + i / 32 * 4, 4, fault);
		cw_j9_add_slot(walker, walker->next.a0 - i * j9->word, CW_FRAME_LOCAL,
			       bits >> i % 32 & 1 ? CW_VALUE_REFERENCE : CW_VALUE_PRIMITIVE, "argument");
	}
	return header;
}

/* C code called Java (walkJNICallInFrame). */
static struct cw_j9_frame_header add_call_in_frame(struct cw_j9_walker *walker)
{
	struct cw_j9_frame_header header = header_ending_at(walker, "J9SFJNICallInFrame", walker->next.a0);
	add_glue(walker, &header, "JNI call-in");

	/* Below the pushed references lies the result, if the callee has just returned. */
	uint64_t pushed = header.fields.addr - walker->next.literals;
	if (pushed >= walker->next.sp)
		add_pushed(walker, pushed, header.fields.addr);
	if (pushed > walker->next.sp)
		cw_j9_add_slot(walker, walker->next.sp, CW_FRAME_OTHER, CW_VALUE_POSSIBLE_REFERENCE, "result");

	cw_j9_use_entry_storage(walker, walker->older_storage);
	return header;
}

/* One more slot, below the locals, keeps what a synchronized method has locked. */
static bool has_object_slot(const struct cw_method *method)
{
	/* Object's constructor has it too, unless it is empty, to keep its receiver for the finalizer. */
	bool is_object_constructor = !method->class->super && strcmp(method->name, "<init>") == 0;

	return method->modifiers & CW_SYNCHRONIZED || (is_object_constructor && method->code_size > 1);
}

static struct cw_j9_frame_header bytecode_header(struct cw_j9_walker *walker, uint64_t slots_above)
{
	uint64_t bp = walker->next.a0 - slots_above * walker->j9->word;

	return header_ending_at(walker, bp == walker->j2i_frame ? "J9SFJ2IFrame" : "J9SFStackFrame", bp);
}

/*
 * What its `synchronized` blocks have locked. The records run from the newest frame to the oldest, and name each by how
 * far it lies from the stack's end (walkFrameMonitorEnterRecords in vm/ownedmonitors.c). The roots report any damage.
 */
static void add_entered_monitors(struct cw_j9_walker *walker)
{
	uint64_t own_distance = walker->high - walker->next.a0;

	for (unsigned i = 0; i < UINT16_MAX && walker->stack->wants_slots && cw_ptr_is_set(walker->monitor_record);
	     i++) {
		struct cw_fault fault = {0};
		uint64_t distance = cw_ptr_get(walker->monitor_record, "arg0EA", &fault);
		uint64_t slot = cw_ptr_address(cw_ptr_member(walker->monitor_record, "object"), &fault);
		if (distance < own_distance && !cw_failed(&fault))
			return;

		if (distance == own_distance)
			cw_j9_add_slot(walker, slot, CW_FRAME_MONITOR, CW_VALUE_REFERENCE, "locked");
		walker->monitor_record = cw_ptr_follow(walker->monitor_record, "next");
	}
	walker->monitor_record = cw_j9_ptr(walker->j9, "J9MonitorEnterRecord", 0);
}

/* A method that is being interpreted (walkBytecodeFrame). */
static struct cw_j9_frame_header add_bytecode_frame(struct cw_j9_walker *walker)
{
	const struct cw_j9 *j9 = walker->j9;
	const struct cw_j9_interpreter_state *state = &walker->next;
	struct cw_method method;
	if (!cw_method_of_frame(j9->runtime, walker->stack, state->literals, &method, &walker->fault))
		return (struct cw_j9_frame_header){0};

	struct cw_j9_frame_header header = bytecode_header(walker, method.local_slots + has_object_slot(&method));
	bool has_begun = state->pc - walker->codes.placeholder_pc > INVOKE_LENGTH;
	uint64_t index = has_begun ? state->pc - method.code : 0;
	if (index > method.code_size)
		cw_fail(&walker->fault, CW_FAULT_CORRUPT, state->pc, "a bytecode pointer outside its method");
	if (cw_failed(&walker->fault))
		return header;

	struct cw_frame *frame =
		cw_stack_add_method(j9->runtime, walker->stack, CW_FRAME_INTERPRETED, method.addr, (int)index);
	place_frame(walker, frame, &header);
	frame->pc = state->pc;

	uint64_t operands_end = header.fields.addr;
	uint64_t operand_count = operands_end > state->sp ? (operands_end - state->sp) / j9->word : 0;
	cw_stack_add_interpreted(j9->runtime, walker->stack, state->a0, operands_end - j9->word, operand_count);
	add_entered_monitors(walker);
	if (has_object_slot(&method))
		cw_j9_add_slot(walker, header.bp + j9->word, CW_FRAME_MONITOR, CW_VALUE_REFERENCE, "locked");
	return header;
}

/* Compiled code called a method handle, for which the interpreter has a frame but no method (walkBytecodeFrame). */
static struct cw_j9_frame_header add_bare_j2i_frame(struct cw_j9_walker *walker)
{
	struct cw_j9_frame_header header = bytecode_header(walker, 0);

	if (!cw_failed(&walker->fault))
		add_glue(walker, &header, "call from compiled code");
	return header;
}

struct cw_j9_frame_header cw_j9_add_interpreter_frame(struct cw_j9_walker *walker)
{
	const struct cw_j9_frame_codes *codes = &walker->codes;
	uint64_t pc = walker->next.pc;

	if (pc - codes->call_in_pc <= INVOKE_LENGTH)
		return add_call_in_frame(walker);
	if (pc > codes->last_special)
		return walker->next.literals ? add_bytecode_frame(walker) : add_bare_j2i_frame(walker);

	if (pc == codes->generic)
		return add_special_frame(walker, "J9SFSpecialFrame", "special frame");
	if (pc == codes->resolve)
		return add_resolve_frame(walker);
	if (pc == codes->method_type)
		return add_method_type_frame(walker);

	bool names_method = pc == codes->method || pc == codes->native_method || pc == codes->jni_native_method ||
			    pc == codes->jni_call_out;
	if (names_method)
		return add_method_frame(walker);

	cw_fail(&walker->fault, CW_FAULT_CORRUPT, walker->next.sp, "a frame of an unknown type");
	return (struct cw_j9_frame_header){0};
}
