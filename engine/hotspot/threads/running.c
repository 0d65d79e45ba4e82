/*
 * Where the walk of a thread starts. One that is in native code or blocked has left an anchor, which names its last
 * Java frame. One that was running Java has not, or has only half set one, and we start from its registers.
 */
#include "hotspot/threads/walker.h"

static struct cw_ptr java_thread(const struct cw_hs_walker *walker)
{
	return cw_hs_ptr(walker->hs, "JavaThread", walker->area.thread);
}

static uint64_t register_value(const struct cw_hs_walker *walker, unsigned number)
{
	return walker->loose.registers.values[number];
}

/* Between calling a method and having it return, the VM keeps its caller's JNI handles in a wrapper on the stack. */
static void add_parked_handles(struct cw_hs_walker *walker, uint64_t low, uint64_t high)
{
	uint64_t wrapper = cw_hs_find_wrapper(&walker->area, low, high);
	if (!wrapper)
		return;

	/* The wrapper may be the leftover of an earlier call, so nothing that it leads to is sure, or is damage. */
	CW_SCOPED(cw_stack_deinit) struct cw_stack handles = {.wants_slots = true};
	struct cw_hs_walker aside = {.hs = walker->hs, .stack = &handles};
	cw_stack_add_glue(&handles, "");
	cw_hs_add_handles(&aside, cw_hs_wrapper_handles(&walker->area, wrapper, CW_IGNORE_FAULT));
	CW_EACH (slot, &handles.slots)
		cw_stack_scan_value(walker->hs->runtime, walker->stack, "JNI local", slot->value);
}

void cw_hs_add_loose(struct cw_hs_walker *walker, uint64_t high)
{
	struct cw_runtime *runtime = walker->hs->runtime;
	if (!walker->loose.thread || !walker->stack->wants_slots)
		return;
	walker->loose.thread = NULL;

	cw_stack_scan_registers(runtime, walker->stack, &walker->loose.registers);
	if (walker->loose.low) {
		high = CW_MIN(high, walker->area.high);
		cw_stack_scan_memory(runtime, walker->stack, walker->loose.low - walker->hs->port->red_zone, high);
		add_parked_handles(walker, walker->loose.low, high);
	}
}

void cw_hs_skip_gap(struct cw_hs_walker *walker, uint64_t low, const char *why)
{
	uint64_t fp = walker->loose.thread ? register_value(walker, walker->area.processor->fp) : 0;
	struct cw_hs_position next = cw_hs_first_borne_out(&walker->area, low, fp);

	/* A frame that is borne out, and yet could not be read, is not tried again. */
	if (next.pc && next.fp == walker->next.fp && next.sp == walker->next.sp)
		next = cw_hs_first_borne_out(&walker->area, next.fp + 1, 0);

	cw_stack_add_gap(walker->hs->runtime, walker->stack, low, next.pc ? next.sp : walker->area.high, why);
	cw_hs_forget_callee(walker);
	walker->next = next;
	cw_hs_add_loose(walker, next.pc ? next.sp : low);

	struct cw_hs_frame frame;
	if (!next.pc || !cw_hs_frame_at(&walker->area, next, &frame, &walker->fault))
		return;

	/* The return address into that one may be of an earlier call, with another map. */
	if (walker->hs->port->keeps_old_returns)
		cw_stack_scan_memory(walker->hs->runtime, walker->stack, next.sp, frame.high);

	/* Unless it is calling Java, nothing tells where the operands of an interpreted frame end. */
	bool is_interpreted = frame.kind == CW_HS_INTERPRETED;
	if (is_interpreted && !frame.interpreted.last_sp) {
		cw_hs_add_running_interpreted(walker, &frame, 0);
		cw_stack_scan_memory(walker->hs->runtime, walker->stack, next.sp, frame.interpreted.monitors_high);
		walker->next = cw_hs_caller_of(&walker->area, &frame, &walker->fault);
	} else if (is_interpreted) {
		cw_stack_scan_memory(walker->hs->runtime, walker->stack, next.sp, frame.interpreted.monitors_low);
	}
}

static void scan_if_osr_buffer(struct cw_hs_walker *walker, uint64_t buffer, unsigned local_slots)
{
	enum { MONITOR_WORDS = 8 };
	const struct cw_hs *hs = walker->hs;
	uint64_t size = (uint64_t)(local_slots + MONITOR_WORDS) * hs->word;
	bool is_elsewhere = buffer == walker->area.thread || cw_heap_region_at(cw_heap(hs->runtime), buffer) ||
			    (buffer >= walker->area.low && buffer < walker->area.high);

	if (!is_elsewhere && cw_readable(hs->dump, buffer, size, CW_IGNORE_FAULT))
		cw_stack_scan_memory(hs->runtime, walker->stack, buffer, buffer + size);
}

/* The interpreter copies a loop's locals to the C heap for the compiled code to fetch (OSR_migration_begin). */
static void add_osr_buffer(struct cw_hs_walker *walker, const struct cw_hs_frame *frame, unsigned local_slots)
{
	enum { LEAST_ENTRY_SIZE = 256, ENTRY_SIZE_PER_LOCAL = 64, SAVED_BY_STUB = 256 };
	const struct cw_hs *hs = walker->hs;
	uint64_t entry = cw_hs_osr_entry(&frame->blob);
	if (!entry)
		return;

	/* C2 puts the slow path of the entry barrier after all the code that has a place in the source. */
	bool is_near_entry = frame->at.pc - entry <= LEAST_ENTRY_SIZE + (uint64_t)ENTRY_SIZE_PER_LOCAL * local_slots;
	if (!is_near_entry && cw_hs_place_at(hs, &frame->blob, frame->at.pc, false, CW_IGNORE_FAULT).scope)
		return;

	for (unsigned i = 0; i < walker->area.processor->register_count; i++)
		scan_if_osr_buffer(walker, register_value(walker, i), local_slots);

	/* The stub of the method's entry barrier saves the registers just below the frame, and then uses them. */
	for (uint64_t at = CW_MAX(walker->loose.low, frame->at.sp - SAVED_BY_STUB); at < frame->at.sp; at += hs->word)
		scan_if_osr_buffer(walker, cw_read_word(hs->dump, at, CW_IGNORE_FAULT), local_slots);
}

/* When it runs short of general registers, C2 moves values to those of the vector unit (UseFPUForSpilling). */
static void add_spilled(struct cw_hs_walker *walker, const struct cw_hs_blob *blob)
{
	enum { FULL_OPTIMISATION = 4 };
	struct cw_fault fault = {0};
	uint64_t level = cw_ptr_get(blob->header, "_comp_level", &fault);
	if (!walker->stack->wants_slots || (level != FULL_OPTIMISATION && !cw_failed(&fault)))
		return;

	uint64_t words[CW_MOST_VECTOR_REGISTERS];
	size_t count = cw_thread_vector_words(walker->hs->dump, walker->loose.thread, words);
	for (size_t i = 0; i < count; i++)
		cw_stack_scan_value(walker->hs->runtime, walker->stack, "vector register", words[i]);
}

static void add_running_method(struct cw_hs_walker *walker, const struct cw_hs_top *top)
{
	cw_hs_add_running_compiled(walker, &top->compiled, top->is_built);
	if (!walker->stack->wants_slots)
		return;

	const struct cw_method method = walker->stack->frames.items[walker->stack->frames.count - 1].method;
	add_osr_buffer(walker, &top->compiled, method.local_slots);
	add_spilled(walker, &top->compiled.blob);

	/* The arguments for which there were no registers lie just past the frame. */
	unsigned in_registers = walker->hs->port->registers.argument_count;
	uint64_t on_stack = method.argument_slots > in_registers ? method.argument_slots - in_registers : 0;
	uint64_t first = top->compiled.high + walker->hs->port->registers.arguments_at;
	cw_hs_add_loose(walker, first + on_stack * walker->hs->word);
}

static void add_top(struct cw_hs_walker *walker, const struct cw_hs_top *top)
{
	struct cw_hs_frame frame;
	walker->next = top->next;
	cw_stack_add_glue(walker->stack, "the thread was running, so its top frame is approximate")->is_warning = true;

	if (top->compiled.blob.method) {
		add_running_method(walker, top);
	} else if (top->next_is_running && cw_hs_frame_at(&walker->area, top->next, &frame, &walker->fault)) {
		cw_hs_add_running_interpreted(walker, &frame, top->bytecode);
		cw_hs_add_loose(walker, frame.interpreted.monitors_high);
		walker->next = cw_hs_caller_of(&walker->area, &frame, &walker->fault);
	} else if (cw_hs_frame_at(&walker->area, top->next, &frame, &walker->fault) && frame.blob.method) {
		/* The frame is at a safepoint, but the stub that saves its registers has not finished. */
		cw_hs_add_compiled(walker, &frame);
		add_spilled(walker, &frame.blob);
		cw_hs_add_loose(walker, frame.high);
		walker->next = cw_hs_caller_of(&walker->area, &frame, &walker->fault);
	}
}

static bool is_in_generated_code(const struct cw_hs_walker *walker)
{
	struct cw_hs_blob blob;
	return cw_hs_blob_at(walker->hs, register_value(walker, walker->area.processor->pc), walker->area.arena, &blob,
			     CW_IGNORE_FAULT);
}

/*
 * The interpreter may set the anchor without saving its place in the bytecode, as remove_activation does when a method
 * returns (from JDK 16 on). The place that the frame has is then an earlier one, with other types.
 */
static bool may_be_amid_bytecode(const struct cw_hs_walker *walker, struct cw_hs_position position)
{
	struct cw_hs_frame frame;
	if (!cw_hs_frame_at(&walker->area, position, &frame, CW_IGNORE_FAULT) || frame.kind != CW_HS_INTERPRETED)
		return false;

	bool is_native = !frame.interpreted.bytecode;
	return !is_native && !frame.interpreted.last_sp;
}

/* On some processors, the stub of a method's entry barrier sets the anchor to its frame, which has no map there. */
static bool start_at_entry_barrier(struct cw_hs_walker *walker, struct cw_hs_position last)
{
	struct cw_hs_top top = {0};
	if (!cw_hs_frame_at(&walker->area, last, &top.compiled, CW_IGNORE_FAULT) || !top.compiled.blob.method ||
	    cw_hs_has_oop_map(walker->hs, &top.compiled.blob, top.compiled.at.pc))
		return false;

	top.next = cw_hs_caller_of(&walker->area, &top.compiled, &walker->fault);
	add_top(walker, &top);
	return true;
}

/* A stub sets the anchor before it calls the VM, which only then changes the thread's state; and back likewise. */
static bool start_at_early_anchor(struct cw_hs_walker *walker)
{
	struct cw_fault fault = {0};
	struct cw_ptr anchor = cw_ptr_member(java_thread(walker), "_anchor");
	struct cw_hs_position last = cw_hs_anchored(&walker->area, anchor, walker->loose.low, &fault);

	if (!last.pc || cw_failed(&fault) || is_in_generated_code(walker) ||
	    !cw_hs_has_sound_callers(&walker->area, last))
		return false;

	if (start_at_entry_barrier(walker, last))
		return true;

	walker->next = last;
	if (may_be_amid_bytecode(walker, last))
		add_top(walker, &(struct cw_hs_top){.next = last, .next_is_running = true});
	return true;
}

/* Around a call of Java, the VM moves the anchor into the call's wrapper and back (JavaCallWrapper, javaCalls.cpp). */
static bool start_at_wrapper(struct cw_hs_walker *walker, uint64_t sp)
{
	uint64_t wrapper = cw_hs_find_wrapper(&walker->area, sp, walker->area.high);

	if (wrapper)
		walker->next =
			cw_hs_anchored(&walker->area, cw_hs_wrapper_anchor(&walker->area, wrapper), sp, &walker->fault);
	return wrapper;
}

/* Before the thread's first call of Java has a frame, and after its last has none, only C frames are left. */
static bool has_no_java_frames(const struct cw_hs_walker *walker, uint64_t sp)
{
	struct cw_hs_position first = cw_hs_first_borne_out(&walker->area, sp, 0);
	struct cw_hs_blob blob;

	uint64_t pc = register_value(walker, walker->area.processor->pc);
	bool is_in_java_code =
		cw_hs_is_interpreted(&walker->area, pc) ||
		(cw_hs_blob_at(walker->hs, pc, walker->area.arena, &blob, CW_IGNORE_FAULT) && blob.method);
	return !first.pc && !is_in_java_code &&
	       cw_readable(walker->hs->dump, sp, walker->area.high - sp, CW_IGNORE_FAULT);
}

static bool is_continuation_entry(const struct cw_hs_walker *walker, uint64_t pc)
{
	struct cw_hs_blob blob;
	struct cw_method method;

	if (!cw_hs_blob_at(walker->hs, pc, walker->area.arena, &blob, CW_IGNORE_FAULT) || !blob.method)
		return false;
	return cw_method_at(walker->hs->runtime, blob.method, walker->area.arena, &method, CW_IGNORE_FAULT) &&
	       strcmp(method.name, CW_HS_CONTINUATION_ENTRY) == 0;
}

/* The VM points the anchor past a virtual thread's frames before it has copied them (FreezeBase::unwind_frames). */
static void look_above_anchor(struct cw_hs_walker *walker)
{
	uint64_t sp = register_value(walker, walker->area.processor->sp);
	bool has_stack_above = walker->loose.thread && sp >= walker->area.low && sp < walker->next.sp;

	if (walker->area.mounted && has_stack_above && is_continuation_entry(walker, walker->next.pc)) {
		walker->next = (struct cw_hs_position){0};
		cw_hs_skip_gap(walker, sp, CW_HS_FRAMES_IN_TRANSIT);
	}
}

static void start_from_registers(struct cw_hs_walker *walker)
{
	uint64_t sp = register_value(walker, walker->area.processor->sp);
	if (sp < walker->area.low || sp >= walker->area.high) {
		cw_fail(&walker->fault, CW_FAULT_CORRUPT, sp, "a stack pointer outside the thread's stack");
		return;
	}
	walker->loose.low = sp;
	if (cw_hs_add_unpacking(walker))
		return;
	if (start_at_early_anchor(walker)) {
		look_above_anchor(walker);
		return;
	}

	struct cw_hs_top top;
	if (cw_hs_find_top(&walker->area, &walker->loose.registers, &top)) {
		add_top(walker, &top);
	} else if (has_no_java_frames(walker, sp)) {
		cw_stack_add_glue(walker->stack, "call from the VM");
		cw_hs_add_loose(walker, walker->area.high);
	} else {
		cw_hs_skip_gap(walker, sp, "the thread stopped in code whose caller cannot be told");
	}
}

static bool is_state(const struct cw_hs_walker *walker, uint64_t state, const char *name)
{
	return state == cw_types_constant_or(walker->hs->types, name, UINT64_MAX);
}

static void start_at_anchor(struct cw_hs_walker *walker, bool is_in_vm)
{
	if (cw_hs_add_unpacking(walker))
		return;

	struct cw_ptr anchor = cw_ptr_member(java_thread(walker), "_anchor");
	walker->next = cw_hs_anchored(&walker->area, anchor, walker->area.low, &walker->fault);
	look_above_anchor(walker);

	if (!walker->next.pc && is_in_vm && walker->loose.thread) {
		uint64_t sp = register_value(walker, walker->area.processor->sp);
		if (start_at_wrapper(walker, sp))
			walker->loose.low = sp;
	}
}

void cw_hs_start_walk(struct cw_hs_walker *walker, const struct cw_thread *thread)
{
	uint64_t state = cw_ptr_get(java_thread(walker), "_thread_state", &walker->fault);
	bool is_in_java = state == cw_types_constant(walker->hs->types, "_thread_in_Java", &walker->fault) ||
			  is_state(walker, state, "_thread_in_Java_trans");
	bool is_in_vm = is_state(walker, state, "_thread_in_vm") || is_state(walker, state, "_thread_in_vm_trans");

	/* The VM's own code keeps an object that it has just made, or is about to throw, in a register for a while. */
	if ((is_in_java || is_in_vm) && cw_thread_registers(walker->hs->dump, thread, true, &walker->loose.registers))
		walker->loose.thread = thread;

	if (is_in_java && walker->loose.thread) {
		start_from_registers(walker);
		return;
	}
	start_at_anchor(walker, is_in_vm);
	if (is_in_java && !walker->next.pc)
		cw_fail(&walker->fault, CW_FAULT_UNSUPPORTED, thread->addr,
			"a running thread whose registers the core lacks");
}
