#include "hotspot/threads/stack.h"

static const char continuation_entry[] = "enterSpecial";

static uint64_t slot_at(const struct cw_hs_walker *walker, int64_t index)
{
	return walker->fp + index * walker->hs->word;
}

static uint64_t word_at(struct cw_hs_walker *walker, uint64_t addr)
{
	return cw_read_word(walker->hs->dump, addr, &walker->fault);
}

/* Newer VMs, and all chunks, keep a frame's pointers into itself as counts of words. */
static uint64_t pointer_at(struct cw_hs_walker *walker, int64_t index)
{
	enum { FURTHEST = 1 << 20 };
	int64_t value = cw_sign_extend(word_at(walker, slot_at(walker, index)), 8 * walker->hs->word);
	return value && value > -FURTHEST && value < FURTHEST ? slot_at(walker, value) : (uint64_t)value;
}

static bool is_interpreted(const struct cw_hs *hs, uint64_t pc)
{
	struct cw_ptr code = cw_ptr_load(cw_ptr_static(hs->types, "AbstractInterpreter", "_code"));
	return pc - cw_ptr_get(code, "_stub_buffer", CW_IGNORE_FAULT) <
	       cw_ptr_get(code, "_buffer_limit", CW_IGNORE_FAULT);
}

/* To the caller, whose stack starts at `sp`. */
static void pop(struct cw_hs_walker *walker, uint64_t sp)
{
	unsigned word = walker->hs->word;
	uint64_t link = sp - 2 * word;
	if (sp <= walker->sp || sp > walker->high + 2 * word)
		cw_fail(&walker->fault, CW_FAULT_CORRUPT, sp, "a frame outside its stack");
	walker->sp = walker->own_sp = sp;
	walker->pc = word_at(walker, sp - word);
	walker->fp = word_at(walker, link);
	if (walker->in_chunk && is_interpreted(walker->hs, walker->pc))
		walker->fp = link + walker->fp * word;
	walker->saved_at[walker->processor->hotspot.fp_number] = link;
	walker->callee_locals = 0;
	walker->live = NULL;
}

static void add_interpreted_slots(struct cw_hs_walker *walker, const struct cw_method *method, uint64_t locals,
				  int64_t monitors_at)
{
	struct cw_runtime *runtime = walker->hs->runtime;
	unsigned word = walker->hs->word;
	uint64_t top = pointer_at(walker, monitors_at), last = pointer_at(walker, walker->processor->hotspot.last_sp);
	uint64_t floor = walker->callee_locals ? walker->callee_locals
			 : last		       ? last + walker->callee_arguments * word
					       : walker->sp;
	if (top > slot_at(walker, monitors_at) || top < walker->sp) {
		cw_fail(&walker->fault, CW_FAULT_CORRUPT, top, "monitors outside their frame");
		return;
	}
	if (method->modifiers & CW_NATIVE)
		cw_stack_add_arguments(runtime, walker->stack, method->signature, !(method->modifiers & CW_STATIC),
				       locals);
	else
		cw_stack_add_interpreted(runtime, walker->stack, locals, top - word,
					 top > floor && !walker->live ? (top - floor) / word : 0);
	struct cw_member object = cw_member_find(walker->hs->types, "BasicObjectLock", "_obj");
	for (; top < slot_at(walker, monitors_at) && cw_member_offset(object, &walker->fault) &&
	       !cw_failed(&walker->fault);
	     top += CW_MAX(object.field->owner->size, word))
		if (word_at(walker, top + object.field->offset))
			cw_stack_add_slot(runtime, walker->stack,
					  (struct cw_frame_slot){top + object.field->offset, 0, CW_FRAME_MONITOR,
								 CW_VALUE_REFERENCE, "locked"});
}

static void walk_interpreted(struct cw_hs_walker *walker)
{
	const struct cw_hs *hs = walker->hs;
	const struct cw_processor *processor = walker->processor;
	if (walker->fp < walker->sp || walker->fp >= walker->high) {
		cw_fail(&walker->fault, CW_FAULT_CORRUPT, walker->fp, "a frame outside its stack");
		return;
	}
	uint64_t addr = word_at(walker, slot_at(walker, processor->hotspot.method));
	struct cw_frame *frame = cw_stack_add_method(hs->runtime, walker->stack, CW_FRAME_INTERPRETED, addr, 0);
	struct cw_method method = frame->method;
	/* From JDK 9 on, the class's mirror takes one more slot above the constant pool cache. */
	uint64_t cache = cw_ptr_get(cw_hs_ptr(hs, "Method", addr), "_constMethod->_constants->_cache", CW_IGNORE_FAULT);
	int64_t cache_at = processor->hotspot.first_optional - 1;
	cache_at -= word_at(walker, slot_at(walker, cache_at)) != cache;
	uint64_t locals = pointer_at(walker, cache_at - 1), at = word_at(walker, slot_at(walker, cache_at - 2));
	if (walker->live && walker->live->values[processor->hotspot.bytecode_register] - method.code < method.code_size)
		at = walker->live->values[processor->hotspot.bytecode_register];
	if (frame->kind == CW_FRAME_INTERPRETED)
		frame->bytecode_index = at - method.code < method.code_size ? (int)(at - method.code) : -1;
	frame->pc = walker->pc;
	frame->low = walker->callee_locals ? walker->callee_locals : walker->sp;
	frame->high = CW_MAX(locals, slot_at(walker, processor->hotspot.return_pc)) + hs->word;
	if (walker->stack->wants_slots && method.addr)
		add_interpreted_slots(walker, &method, locals, cache_at - 3);
	uint64_t own_sp = pointer_at(walker, processor->hotspot.sender_sp);
	bool is_last = walker->in_chunk && locals + hs->word >= walker->high;
	memset(walker->saved_at, 0, sizeof walker->saved_at);
	pop(walker, slot_at(walker, processor->hotspot.return_pc + 1));
	walker->own_sp = own_sp;
	walker->callee_locals = locals + hs->word;
	walker->pc = is_last ? 0 : walker->pc;
}

/* The last Java frame before the thread left for the VM or native code. `pc` is 0 if there is none. */
static void use_anchor(struct cw_hs_walker *walker, struct cw_ptr anchor)
{
	uint64_t sp = cw_ptr_get(anchor, "_last_Java_sp", &walker->fault),
		 pc = cw_ptr_get(anchor, "_last_Java_pc", &walker->fault);
	if (sp && (sp <= walker->sp || sp >= walker->high))
		cw_fail(&walker->fault, CW_FAULT_CORRUPT, sp, "a frame outside its stack");
	walker->sp = walker->own_sp = sp;
	walker->fp = cw_ptr_get(anchor, "_last_Java_fp", &walker->fault);
	walker->pc = !sp ? 0 : pc ? pc : word_at(walker, sp - walker->hs->word);
	walker->callee_locals = walker->callee_arguments = 0;
	walker->live = NULL;
	memset(walker->saved_at, 0, sizeof walker->saved_at);
}

static void add_handle(void *context, uint64_t slot)
{
	struct cw_hs_walker *walker = context;
	cw_stack_add_slot(walker->hs->runtime, walker->stack,
			  (struct cw_frame_slot){slot, 0, CW_FRAME_OTHER, CW_VALUE_REFERENCE, "JNI local"});
}

static void walk_entry(struct cw_hs_walker *walker)
{
	enum { HANDLES_BEFORE_ANCHOR = 3 };
	const struct cw_hs *hs = walker->hs;
	struct cw_frame *frame = cw_stack_add_glue(walker->stack, "call from the VM");
	struct cw_ptr anchor =
		cw_ptr_member(cw_hs_ptr(hs, "JavaCallWrapper",
					word_at(walker, slot_at(walker, walker->processor->hotspot.call_wrapper))),
			      "_anchor");
	frame->machine_fp = walker->fp;
	frame->low = walker->callee_locals ? walker->callee_locals : walker->sp;
	frame->high = slot_at(walker, 2);
	if (walker->stack->wants_slots)
		cw_hs_each_handle(hs,
				  cw_ptr_word_at(anchor, -HANDLES_BEFORE_ANCHOR * (int64_t)hs->word, &walker->fault),
				  add_handle, walker, &walker->stack->damage);
	use_anchor(walker, anchor);
}

static void walk_chunks(const struct cw_hs *hs, uint64_t thread_object, struct cw_stack *stack)
{
	struct cw_fault fault = {0};
	struct cw_table seen = {0};
	for (uint64_t chunk = cw_object_get(hs->runtime->model, thread_object, "cont->tail", &fault);
	     chunk && cw_table_visit(&seen, chunk) && cw_stack_has_room(stack);
	     chunk = cw_object_get(hs->runtime->model, chunk, "parent", &fault))
		cw_hs_walk_chunk(hs, chunk, stack);
	cw_stack_add_broken(stack, &fault);
	cw_table_deinit(&seen);
}

/* While a frame waits to be deoptimised, its real return address is set aside in it. */
static void undo_deoptimisation(struct cw_hs_walker *walker, const struct cw_hs_blob *blob)
{
	static const char *const handlers[][2] = {
		{"_deopt_handler_begin", "_deopt_handler_offset|_deoptimize_offset"},
		{"_deopt_mh_handler_begin", "_deopt_mh_handler_offset|_deoptimize_mh_offset"}};
	for (size_t i = 0; i < CW_COUNT(handlers); i++)
		if (walker->pc == cw_ptr_get(blob->header, handlers[i][0], CW_IGNORE_FAULT) ||
		    walker->pc == blob->header.addr + cw_ptr_get(blob->header, handlers[i][1], CW_IGNORE_FAULT))
			walker->pc = word_at(
				walker, walker->own_sp + cw_ptr_get(blob->header, "_orig_pc_offset", &walker->fault));
}

static void walk_blob(struct cw_hs_walker *walker, const struct cw_hs_blob *blob, uint64_t mounted)
{
	const struct cw_hs *hs = walker->hs;
	if (blob->method)
		undo_deoptimisation(walker, blob);
	if (cw_starts_with(blob->name, "upcall_stub")) {
		uint64_t data = walker->own_sp + cw_ptr_get(cw_ptr_cast(blob->header, "UpcallStub"),
							    "_frame_data_offset", &walker->fault);
		cw_stack_add_glue(walker->stack, "call from foreign code")->machine_fp = walker->fp;
		use_anchor(walker, cw_ptr_member(cw_hs_ptr(hs, "UpcallStub::FrameData", data), "jfa"));
	} else if (blob->frame_size) {
		bool is_built =
			!walker->live ||
			walker->pc >= blob->code + cw_ptr_get(blob->header, "_frame_complete_offset", &walker->fault);
		cw_hs_add_compiled(walker, blob);
		pop(walker, walker->own_sp + (is_built ? blob->frame_size : hs->word));
		if (walker->in_chunk && walker->sp + 2 * hs->word >= walker->high)
			walker->pc = 0;
	} else if (mounted && !walker->live) {
		/* The return barrier: the rest of the virtual thread is still frozen, and the frame pointer is the
		 * entry's. */
		walk_chunks(hs, mounted, walker->stack);
		cw_stack_add_glue(walker->stack, continuation_entry);
		pop(walker, slot_at(walker, 2));
	} else {
		cw_stack_add_glue(walker->stack, blob->name);
		pop(walker, slot_at(walker, 2));
	}
}

static void walk_frames(struct cw_hs_walker *walker, uint64_t mounted)
{
	const struct cw_hs *hs = walker->hs;
	uint64_t call_stub = cw_hs_static(hs, "StubRoutines", "_call_stub_return_address", &walker->fault);
	while (walker->pc && !cw_failed(&walker->fault) && cw_stack_has_room(walker->stack)) {
		struct cw_hs_blob blob;
		if (is_interpreted(hs, walker->pc))
			walk_interpreted(walker);
		else if (walker->pc == call_stub)
			walk_entry(walker);
		else if (cw_hs_blob_at(hs, walker->pc, &walker->stack->arena, &blob, &walker->fault))
			walk_blob(walker, &blob, mounted);
		else
			cw_fail(&walker->fault, CW_FAULT_CORRUPT, walker->pc, "a return address outside the VM's code");
	}
	cw_stack_add_broken(walker->stack, &walker->fault);
}

void cw_hs_walk_chunk(const struct cw_hs *hs, uint64_t chunk, struct cw_stack *stack)
{
	enum { HAS_BITMAP = 16 };
	struct cw_runtime *runtime = hs->runtime;
	struct cw_hs_walker walker = {hs, cw_processor_of(hs->dump), stack, .in_chunk = true};
	struct cw_object object;
	if (!walker.processor)
		cw_fail(&walker.fault, CW_FAULT_UNSUPPORTED, chunk, "frames on this processor");
	if (cw_failed(&walker.fault) || !cw_object_at(runtime->model, chunk, &object, &walker.fault)) {
		cw_stack_add_broken(stack, &walker.fault);
		return;
	}
	uint64_t bottom = cw_object_has(runtime->model, chunk, "bottom")
				  ? cw_object_get(runtime->model, chunk, "bottom", &walker.fault)
				  : cw_object_get(runtime->model, chunk, "size", &walker.fault) -
					    cw_object_get(runtime->model, chunk, "argsize", &walker.fault);
	walker.low = object.addr + object.class->instance_size;
	walker.high = CW_MIN(walker.low + bottom * hs->word, object.addr + object.span);
	walker.sp = walker.own_sp = walker.low + cw_object_get(runtime->model, chunk, "sp", &walker.fault) * hs->word;
	if (walker.sp < walker.high) {
		uint64_t link = walker.saved_at[walker.processor->hotspot.fp_number] = walker.sp - 2 * hs->word;
		walker.pc = cw_object_get(runtime->model, chunk, "pc", &walker.fault);
		walker.fp = link + word_at(&walker, link) * hs->word;
	}
	stack->narrow_references = cw_object_get(runtime->model, chunk, "flags", &walker.fault) & HAS_BITMAP;
	walk_frames(&walker, 0);
	stack->narrow_references = false;
}

/* A thread that was running Java has no anchor. In a leaf call, frame pointers lead back to the VM's code. */
static void use_registers(struct cw_hs_walker *walker, const struct cw_registers *registers)
{
	enum { DEEPEST_LEAF = 32 };
	const struct cw_processor *processor = walker->processor;
	struct cw_hs_blob blob;
	struct cw_frame *remark =
		cw_stack_add_glue(walker->stack, "the thread was running, so its top frame is approximate");
	remark->is_warning = true;
	walker->live = registers;
	walker->pc = registers->values[processor->pc];
	walker->fp = registers->values[processor->fp];
	walker->sp = walker->own_sp = registers->values[processor->sp];
	for (unsigned i = 0; i < DEEPEST_LEAF && !cw_failed(&walker->fault) &&
			     !cw_hs_blob_at(walker->hs, walker->pc, &walker->stack->arena, &blob, &walker->fault);
	     i++)
		pop(walker, slot_at(walker, 2));
}

/* A carrier's stack has the virtual thread's frames on top of its own. */
static void keep_own_frames(struct cw_stack *stack, bool is_virtual)
{
	CW_EACH (frame, &stack->frames) {
		if (strcmp(frame->method.addr ? frame->method.name : cw_or_empty(frame->label), continuation_entry) !=
		    0)
			continue;
		size_t above = frame - stack->frames.items + 1;
		if (!is_virtual)
			memmove(stack->frames.items, frame + 1, (stack->frames.count - above) * sizeof *frame);
		stack->frames.count = is_virtual ? above - 1 : stack->frames.count - above;
		return;
	}
	/* A walk that broke before it reached the carrier has read only the virtual thread's. */
	struct cw_frame *last = stack->frames.count ? &stack->frames.items[stack->frames.count - 1] : NULL;
	bool is_broken = last && last->kind == CW_FRAME_BROKEN;
	if (is_broken && !is_virtual) {
		stack->frames.items[0] = *last;
		stack->frames.count = 1;
	} else if (!is_broken && is_virtual) {
		stack->frames.count = 0;
	}
}

void cw_hs_walk_stack(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_stack *stack)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_hs_walker walker = {hs, cw_processor_of(hs->dump), stack};
	struct cw_registers registers;
	if (thread->is_virtual && !thread->partner) {
		walk_chunks(hs, thread->object, stack);
		return;
	}
	const struct cw_thread *carrier =
		thread->is_virtual ? cw_thread_at(cw_threads(runtime->model), thread->partner) : thread;
	if (!carrier || !carrier->stack_high)
		return;
	struct cw_ptr own = cw_hs_ptr(hs, "JavaThread", carrier->addr);
	walker.low = walker.sp = carrier->stack_low;
	walker.high = carrier->stack_high;
	use_anchor(&walker, cw_ptr_member(own, "_anchor"));
	bool is_running = !walker.pc && cw_ptr_get(own, "_thread_state", &walker.fault) ==
						cw_types_constant(hs->types, "_thread_in_Java", &walker.fault);
	if (!walker.processor)
		cw_fail(&walker.fault, CW_FAULT_UNSUPPORTED, own.addr, "frames on this processor");
	else if (is_running && cw_thread_registers(hs->dump, carrier, true, &registers))
		use_registers(&walker, &registers);
	else if (is_running)
		cw_fail(&walker.fault, CW_FAULT_UNSUPPORTED, own.addr,
			"a running thread whose registers the core lacks");
	walk_frames(&walker, carrier->partner);
	if (carrier->partner)
		keep_own_frames(stack, thread->is_virtual);
}
