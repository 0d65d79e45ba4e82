/*
 * Where a thread's frames begin.
 *
 * A thread saves the interpreter's registers in its J9VMThread before anything else may look at its stack. While it
 * runs Java they are out of date: the interpreter works on its own copies (updateVMStruct in
 * vm/BytecodeInterpreter.hpp), and compiled code keeps the Java stack pointer in a register (J9SP in
 * oti/xhelpers.m4 and its kin). Frames that have returned stay in memory, so old registers may well lead to a sound
 * stack.
 *
 * The top of a running thread is therefore known only if it stopped in a compiled method, and the core has its machine
 * registers. For any other there is a gap, a best guess at the frames, and a conservative reading of the whole stack.
 */
#include "base/limits.h"
#include "base/scope.h"
#include "openj9/threads/threads.h"
#include "openj9/threads/walker.h"
#include "vm/lookahead.h"

/* A place from which to walk: a compiled frame if `compiled.pc` is set, and else one of the interpreter's. */
struct start {
	struct cw_j9_compiled_top compiled;
	struct cw_j9_interpreter_state interpreted;
};

struct search {
	struct cw_j9_walker *walker;
	const struct cw_thread *thread;
	struct cw_ptr vm_thread;

	struct cw_registers registers; /* none is `known` if the core lacks them */
	uint64_t pc, native_sp, link;  /* 0 where they are not known */
	uint64_t java_sp;	       /* the same, and also where the register may be serving C */
	uint64_t frames_tried;
};

static void walk_from(struct cw_j9_walker *walker, const struct start *start)
{
	if (start->compiled.pc)
		cw_j9_walk_compiled(walker, start->compiled);
	else
		walker->next = start->interpreted;
	cw_j9_walk_to_end(walker);
}

/* Whether an unbroken chain of callers leads from there to the thread's first frame. */
static bool is_borne_out(struct search *search, const struct start *start)
{
	if (search->frames_tried > CW_LIMIT_FRAMES || (start->compiled.pc && !search->walker->port))
		return false;

	CW_SCOPED(cw_stack_deinit) struct cw_stack scratch = {0};
	struct cw_j9_walker trial = *search->walker;
	trial.stack = &scratch;
	trial.is_trial = true;
	walk_from(&trial, start);

	search->frames_tried += scratch.frames.count;
	return !cw_failed(&trial.fault) && !scratch.damage.count && scratch.frames.count;
}

/* 0 if the processor has none of that name. */
static uint64_t register_named(const struct search *search, const char *name)
{
	const struct cw_processor *processor = cw_processor_of(search->walker->j9->dump);

	for (unsigned i = 0; name && i < processor->register_count; i++)
		if (strcmp(cw_or_empty(processor->registers[i].name), name) == 0)
			return search->registers.values[i];
	return 0;
}

static bool is_in_stack(const struct cw_j9_walker *walker, uint64_t addr)
{
	return addr >= walker->low && addr < walker->high;
}

static bool is_compiled_code(const struct search *search, uint64_t pc)
{
	return cw_j9_metadata_at(search->walker->j9, pc, CW_IGNORE_FAULT);
}

/* Whether `pc` can be a return address, as far as the core holds the compiled code before it. */
static bool may_follow_call(const struct search *search, uint64_t pc)
{
	const struct cw_dump *dump = search->walker->j9->dump;
	/* Where a register takes the return address, snippets load it with one of their choosing, and jump. */
	bool calls_push = search->walker->port && !search->walker->port->link;
	bool can_be_checked =
		calls_push && is_compiled_code(search, pc) && cw_readable(dump, pc - 1, 1, CW_IGNORE_FAULT);

	return !can_be_checked || cw_follows_call(dump, pc);
}

/* Only a thread with "VM access" touches objects or frames, and it saves its registers before it gives that up. */
static bool may_be_running_java(const struct cw_j9 *j9, struct cw_ptr vm_thread, struct cw_fault *fault)
{
	bool has_entered_java = cw_ptr_get(vm_thread, "entryLocalStorage", fault);
	bool has_access = cw_ptr_get(vm_thread, "publicFlags", fault) &
			  cw_types_constant(j9->types, "J9_PUBLIC_FLAGS_VM_ACCESS", fault);

	/* To make JNI calls cheap, most builds leave the flag on and set this instead (oti/VMAccess.hpp). */
	bool is_in_native = cw_ptr_get(vm_thread, "inNative", CW_IGNORE_FAULT);
	/* A thread that stops all the others, as for a collection, has made its own stack fit to walk too. */
	bool stops_others = cw_ptr_get(vm_thread, "omrVMThread->exclusiveCount", CW_IGNORE_FAULT);

	return has_entered_java && has_access && !is_in_native && !stops_others;
}

/* The interpreter keeps its sp in some machine register. If any points into the stack, one should agree. */
static bool registers_fit_saved_frame(const struct search *search)
{
	const struct cw_j9_walker *walker = search->walker;
	uint64_t header_size = cw_types_size_of(walker->j9->types, "J9SFMethodFrame", CW_IGNORE_FAULT);
	uint64_t header_end = walker->next.sp + walker->next.literals + header_size;
	bool points_elsewhere = false;

	for (unsigned i = 0; i < CW_MOST_REGISTERS; i++) {
		uint64_t value = search->registers.values[i];
		if (value >= walker->next.sp && value <= header_end)
			return true;
		points_elsewhere = points_elsewhere || is_in_stack(walker, value);
	}
	return !points_elsewhere;
}

/* SIGABRT may come from outside, at any instruction, and its handler saves nothing (abortHandler, rasdump/dmpsup.c). */
static bool has_called_for_dump(const struct cw_j9 *j9, const struct cw_thread *thread)
{
	bool is_writer = thread->os_id && thread->os_id == cw_ptr_get(j9->ras, "tid", CW_IGNORE_FAULT);
	return is_writer && !cw_j9_was_aborted(j9, thread);
}

/* A thread that crashed in the VM's C code, or is writing the dump, got there by a call that saved its registers. */
static bool is_inside_vm_call(struct search *search)
{
	const struct cw_j9_walker *walker = search->walker;
	const struct cw_thread *thread = search->thread;
	bool was_just_called_by_compiled_code = search->link && is_compiled_code(search, search->link);
	if (search->java_sp || was_just_called_by_compiled_code)
		return false;

	bool has_special_frame = walker->next.pc <= walker->codes.last_special;
	bool has_called_vm = thread->context ? has_special_frame && registers_fit_saved_frame(search)
					     : has_called_for_dump(walker->j9, thread);

	return has_called_vm && is_borne_out(search, &(struct start){.interpreted = walker->next});
}

/* What follows if a running method has one of the stances. */
struct reading {
	struct start start;
	uint64_t callers_sp, return_address;
};

static struct reading read_stance(const struct search *search, enum cw_j9_stance stance, uint64_t frame_size)
{
	const struct cw_j9 *j9 = search->walker->j9;
	struct cw_j9_compiled_top top = {
		.pc = search->pc,
		.sp = search->java_sp - (stance & (CW_J9_ABSENT | CW_J9_ABSENT_LINKED) ? j9->word : 0),
		.is_unbuilt = !(stance & (CW_J9_WHOLE | CW_J9_WHOLE_LINKED)),
		.live = &search->registers,
		.link = stance & (CW_J9_WHOLE_LINKED | CW_J9_ABSENT_LINKED) ? search->link : 0,
	};
	uint64_t bp = top.sp + (top.is_unbuilt ? 0 : frame_size);

	return (struct reading){
		.start.compiled = top,
		.callers_sp = bp + j9->word,
		.return_address = top.link ? top.link : cw_read_word(j9->dump, bp, CW_IGNORE_FAULT),
	};
}

/* Where the interpreter is the caller, the return address adds nothing. */
static bool have_same_callers(const struct search *search, const struct reading *one, const struct reading *other)
{
	bool is_either_compiled =
		is_compiled_code(search, one->return_address) || is_compiled_code(search, other->return_address);
	return one->callers_sp == other->callers_sp &&
	       (one->return_address == other->return_address || !is_either_compiled);
}

/*
 * A compiled method moves the stack pointer once on its way in and once on its way out. Its frame thus has one of a few
 * stances, which put the return address in different places. All that lead anywhere should lead to the same caller.
 */
static bool find_running_method(struct search *search, struct start *start)
{
	const struct cw_j9 *j9 = search->walker->j9;
	uint64_t metadata = search->java_sp ? cw_j9_metadata_at(j9, search->pc, CW_IGNORE_FAULT) : 0;
	if (!metadata)
		return false;

	unsigned stances = search->walker->port->stances;
	uint64_t frame_size =
		cw_ptr_get(cw_j9_ptr(j9, "J9JITExceptionTable", metadata), "totalFrameSize", CW_IGNORE_FAULT) *
		j9->word;
	struct reading found = {0};

	for (unsigned stance = 1; stance <= stances; stance <<= 1) {
		struct reading reading = read_stance(search, stance, frame_size);
		if (!(stances & stance) || !may_follow_call(search, reading.return_address) ||
		    !is_borne_out(search, &reading.start))
			continue;

		if (!found.callers_sp)
			found = reading;
		else if (!have_same_callers(search, &found, &reading))
			return false;
	}
	*start = found.start;
	return found.callers_sp;
}

/* Takes the word at `slot` for a return address into compiled code. */
static bool resumes_at_return_address(struct search *search, uint64_t slot, struct start *start)
{
	const struct cw_j9 *j9 = search->walker->j9;
	uint64_t pc = cw_read_word(j9->dump, slot, CW_IGNORE_FAULT);

	*start = (struct start){.compiled = {.pc = pc, .pc_slot = slot, .sp = slot + j9->word}};
	return is_compiled_code(search, pc) && may_follow_call(search, pc) && is_borne_out(search, start);
}

/* Takes the word at `slot` for the last of a header, which holds the registers of an interpreted caller. */
static bool resumes_at_header(struct search *search, uint64_t slot, struct start *start)
{
	const struct cw_j9 *j9 = search->walker->j9;
	uint64_t a0 = cw_j9_untagged(cw_read_word(j9->dump, slot, CW_IGNORE_FAULT));
	if (a0 <= slot || !is_in_stack(search->walker, a0))
		return false;

	*start = (struct start){0};
	start->interpreted.sp = slot + j9->word;
	start->interpreted.pc = cw_read_word(j9->dump, slot - j9->word, CW_IGNORE_FAULT);
	start->interpreted.literals = cw_read_word(j9->dump, slot - 2 * (uint64_t)j9->word, CW_IGNORE_FAULT);
	start->interpreted.a0 = a0;
	return is_borne_out(search, start);
}

/* The interpreted frame that last called compiled code. */
static bool resumes_at_i2j(struct search *search, struct start *start)
{
	struct cw_ptr i2j = search->walker->i2j;

	*start = (struct start){0};
	start->interpreted.sp = cw_j9_untagged(cw_ptr_get(i2j, "returnSP", CW_IGNORE_FAULT));
	start->interpreted.pc = cw_ptr_get(i2j, "pc", CW_IGNORE_FAULT);
	start->interpreted.literals = cw_ptr_get(i2j, "literals", CW_IGNORE_FAULT);
	start->interpreted.a0 = cw_ptr_get(i2j, "a0", CW_IGNORE_FAULT);
	return is_borne_out(search, start);
}

/* The machine is on the Java stack, so it runs compiled code, which the interpreter called, or glue for that. */
static bool guess_under_helper(struct search *search, struct start *start)
{
	const struct cw_j9_walker *walker = search->walker;
	uint64_t compiled_end = CW_MIN(cw_ptr_get(walker->i2j, "returnSP", CW_IGNORE_FAULT), walker->high);

	for (uint64_t slot = search->java_sp; slot < compiled_end; slot += walker->j9->word)
		if (resumes_at_return_address(search, slot, start))
			return true;
	return resumes_at_i2j(search, start);
}

/* Glue that has pushed nothing yet, and that compiled code has just called. */
static bool resumes_at_link(struct search *search, struct start *start)
{
	if (!search->link || !is_compiled_code(search, search->link))
		return false;

	uint64_t sp = register_named(search, search->walker->port->java_sp);
	*start = (struct start){.compiled = {.pc = search->link, .sp = sp}};
	return is_in_stack(search->walker, sp) && is_borne_out(search, start);
}

/* The machine is in C code, or nothing is known of it: there is only what the thread last saved. */
static bool guess_from_saved_state(struct search *search, struct start *start)
{
	const struct cw_j9_walker *walker = search->walker;

	/* A quick helper builds no frame, but saves these two (FAST_PATH_ONLY_HELPER in codert_vm/xnathelp.m4). */
	uint64_t helper_return = cw_ptr_get(search->vm_thread, "jitReturnAddress", CW_IGNORE_FAULT);
	*start = (struct start){.compiled = {.pc = helper_return, .sp = walker->next.sp}};
	if (is_compiled_code(search, helper_return) && is_borne_out(search, start))
		return true;

	*start = (struct start){.interpreted = walker->next};
	if (is_borne_out(search, start))
		return true;

	for (uint64_t slot = CW_MAX(walker->next.sp, walker->low); slot < walker->high; slot += walker->j9->word)
		if (resumes_at_return_address(search, slot, start) || resumes_at_header(search, slot, start))
			return true;
	return resumes_at_i2j(search, start);
}

/* C code keeps objects in its own frames, and a helper saves compiled code's registers there. */
static void scan_machine_state(struct search *search)
{
	struct cw_j9_walker *walker = search->walker;
	struct cw_runtime *runtime = walker->j9->runtime;
	cw_stack_scan_registers(runtime, walker->stack, &search->registers);

	/* The entry's storage is a local of the C function that called Java, so all of interest lies below it. */
	uint64_t entry = cw_ptr_get(search->vm_thread, "entryLocalStorage", CW_IGNORE_FAULT);
	uint64_t sp = search->native_sp;
	uint64_t red_zone = walker->port ? walker->port->red_zone : 0;
	uint64_t low = search->thread->native_stack_low;
	if (sp >= low && entry < search->thread->native_stack_high)
		cw_stack_scan_memory(runtime, walker->stack, CW_MAX(sp - red_zone, low), entry);
}

static void add_gap(struct search *search)
{
	struct cw_j9_walker *walker = search->walker;
	const char *why = search->registers.known
				  ? "the thread was running outside any compiled method, and those below are a guess"
				  : "the thread was running, the core lacks its registers, and those below are a guess";

	uint64_t low = search->java_sp ? search->java_sp : walker->low;
	struct cw_frame *gap = cw_stack_add_gap(walker->j9->runtime, walker->stack, low, walker->high, why);
	/* It was read to the end of the stack, but is not to hide the frames there from those who ask by address. */
	gap->high = gap->low;

	if (search->registers.known)
		scan_machine_state(search);
	else
		cw_damage_note(&walker->stack->damage, "stack",
			       &(struct cw_fault){CW_FAULT_UNSUPPORTED, search->thread->addr,
						  "what a running thread holds in registers that the core lacks"});
}

/* A frame that was guessed may have returned long ago, so its maps prove nothing. The gap has read its words too. */
static void doubt_slots(struct cw_runtime *runtime, struct cw_stack *stack, size_t first)
{
	for (size_t i = first; i < stack->slots.count; i++) {
		struct cw_frame_slot *slot = &stack->slots.items[i];
		if (slot->holds != CW_VALUE_REFERENCE)
			continue;

		bool is_object = cw_heap_region_at(cw_heap(runtime), slot->value) &&
				 cw_object_class(runtime->model, slot->value);
		slot->holds = is_object ? CW_VALUE_POSSIBLE_REFERENCE : CW_VALUE_UNTYPED;
	}
}

static void walk_past_gap(struct search *search)
{
	struct cw_j9_walker *walker = search->walker;
	struct start start;
	bool has_start = search->java_sp ? guess_under_helper(search, &start)
					 : resumes_at_link(search, &start) || guess_from_saved_state(search, &start);

	add_gap(search);
	if (!has_start)
		return;

	size_t first_guessed = walker->stack->slots.count;
	walk_from(walker, &start);
	doubt_slots(walker->j9->runtime, walker->stack, first_guessed);
}

static void take_registers(struct search *search)
{
	const struct cw_j9_port *port = search->walker->port;
	const struct cw_processor *processor = cw_processor_of(search->walker->j9->dump);
	search->pc = search->registers.values[processor->pc];
	search->native_sp = search->registers.values[processor->sp];
	if (!port)
		return;

	/* The machine's own stack pointer speaks for itself. Any other register C may fill with anything. */
	uint64_t java_sp = register_named(search, port->java_sp);
	bool is_java_sp = java_sp == search->native_sp || is_compiled_code(search, search->pc);
	search->java_sp = is_java_sp && is_in_stack(search->walker, java_sp) ? java_sp : 0;
	search->link = register_named(search, port->link);
}

void cw_j9_walk_from_top(struct cw_j9_walker *walker, const struct cw_thread *thread)
{
	const struct cw_j9 *j9 = walker->j9;
	struct search search = {
		.walker = walker, .thread = thread, .vm_thread = cw_j9_ptr(j9, "J9VMThread", thread->addr)};
	if (!may_be_running_java(j9, search.vm_thread, &walker->fault)) {
		cw_j9_walk_to_end(walker);
		return;
	}

	/* The searches below go word by word. */
	cw_readable(j9->dump, walker->low, walker->high - walker->low, &walker->fault);
	if (cw_failed(&walker->fault))
		return;

	if (cw_thread_registers(j9->dump, thread, true, &search.registers))
		take_registers(&search);

	struct start start;
	if (find_running_method(&search, &start))
		walk_from(walker, &start);
	else if (is_inside_vm_call(&search))
		cw_j9_walk_to_end(walker);
	else
		walk_past_gap(&search);
}
