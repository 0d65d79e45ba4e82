/* A run of compiled frames, walked as by jitWalkStackFrames in codert_vm/jswalk.c. compiled.h draws one. */
#include "openj9/threads/compiled.h"

#include "base/scope.h"

enum { DEEPEST_INLINING = 1000, NO_BYTECODE_INDEX = -1 };

static int bytecode_index_at(struct cw_j9_walker *walker, struct cw_ptr place)
{
	return place.addr ? (int)cw_ptr_get(place, "_byteCodeIndex", &walker->fault) : NO_BYTECODE_INDEX;
}

/*
 * Adds the methods that are inlined at the frame's pc, innermost first, and returns the place in the compiled method
 * itself (getFirstInlinedCallSite and getNextInlinedCallSite in compiler/runtime/MethodMetaData.c).
 */
static struct cw_ptr add_inlined_methods(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame)
{
	struct cw_fault *fault = &walker->fault;
	struct cw_ptr place = cw_j9_ptr(walker->j9, "TR_ByteCodeInfo", frame->map.place);

	for (unsigned depth = 0; place.addr && !cw_failed(fault); depth++) {
		int64_t call_index = (int64_t)cw_ptr_get(place, "_callerIndex", fault);
		if (call_index < 0)
			break;
		if (depth == DEEPEST_INLINING)
			cw_fail(fault, CW_FAULT_CORRUPT, place.addr, "inlined calls that go round in a circle");

		struct cw_ptr call = cw_j9_inlined_call(frame, call_index);
		uint64_t method = cw_j9_inlined_method(walker->j9, call, fault);
		if (method && !cw_failed(fault)) {
			struct cw_frame *inlined =
				cw_stack_add_method(walker->j9->runtime, walker->stack, CW_FRAME_COMPILED, method,
						    bytecode_index_at(walker, place));
			inlined->is_inlined = true;
		}
		place = cw_ptr_member(call, "_byteCodeInfo");
	}
	return place;
}

struct cw_frame *cw_j9_add_compiled_methods(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame)
{
	struct cw_ptr place = add_inlined_methods(walker, frame);
	uint64_t method = cw_ptr_get(frame->metadata, "ramMethod", &walker->fault);
	struct cw_frame *outermost = cw_stack_add_method(walker->j9->runtime, walker->stack, CW_FRAME_COMPILED, method,
							 bytecode_index_at(walker, place));

	outermost->pc = frame->pc;
	outermost->low = frame->sp;
	outermost->high = frame->bp + walker->j9->word;
	return outermost;
}

/* Notes where the caller's registers are: a preserved one where this frame saved it, or else where it was. */
static void find_callers_registers(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame, bool is_built)
{
	const struct cw_j9_port *port = walker->port;
	struct cw_j9_saves saves = port->saves(frame->metadata, &walker->fault);
	uint64_t at = frame->bp - saves.bytes_below_bp;

	bool fits = at >= frame->sp && at + (uint64_t)__builtin_popcount(saves.registers) * port->word <= frame->bp;
	if (walker->is_trial && !port->is_tested && is_built && saves.registers && !fits)
		cw_fail(&walker->fault, CW_FAULT_CORRUPT, at, "saved registers outside their frame");

	for (unsigned i = 0; i < port->register_count; i++) {
		if (is_built && saves.registers >> i & 1) {
			walker->saved_at[i] = at;
			at += walker->j9->word;
		} else if (!(port->preserved >> i & 1)) {
			walker->saved_at[i] = 0;
		}
	}
}

static void add_frame_at_call(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame,
			      const struct cw_j9_compiled_top *top)
{
	cw_j9_add_compiled_methods(walker, frame)->is_hidden = top->is_hidden;

	if (walker->stack->wants_slots)
		cw_j9_add_mapped_slots(walker, frame);
	if (walker->stack->wants_slots && top->has_pending_arguments)
		cw_j9_add_pending_arguments(walker, frame);
	find_callers_registers(walker, frame, true);
}

/* The VM counts no frame for a method that is still checking for room, so the helper's frame gets its arguments. */
static void add_frame_at_stack_check(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame)
{
	if (walker->stack->wants_slots)
		cw_j9_add_unbuilt_slots(walker, frame);
	find_callers_registers(walker, frame, false);
}

static void add_running_frame(struct cw_j9_walker *walker, struct cw_j9_compiled_frame frame,
			      const struct cw_j9_compiled_top *top)
{
	/* Before its body or after it, the method is in none of the calls that it inlines. */
	if (top->is_unbuilt)
		frame.map.place = 0;
	if (frame.map.place) {
		const char *remark =
			"stopped in compiled code: its line and inlined calls are those of the nearest map";
		cw_stack_add_glue(walker->stack, remark)->is_warning = true;
	}

	cw_j9_add_compiled_methods(walker, &frame);
	if (walker->stack->wants_slots)
		cw_j9_add_running_slots(walker, &frame, top->live);
}

/*
 * A frame that is to be decompiled has its pc replaced by that of the decompiler. The real one is in a record, which
 * is known by the slot that it was taken from. The records run from the innermost frame out (jitGetExceptionTable).
 */
static struct cw_ptr take_decompilation(struct cw_j9_walker *walker, uint64_t pc_slot)
{
	CW_WALK (records, walker->decompilation, "next", NULL, NULL) {
		uint64_t slot = cw_ptr_get(records.node, "pcAddress", &walker->fault);
		if (slot == pc_slot) {
			walker->decompilation = cw_ptr_follow(records.node, "next");
			return records.node;
		}
		if (slot > pc_slot)
			break;
	}
	return (struct cw_ptr){0};
}

/* False if the pc is in no compiled method, which ends the run. */
static bool find_frame(struct cw_j9_walker *walker, const struct cw_j9_compiled_top *top,
		       struct cw_j9_compiled_frame *frame)
{
	const struct cw_j9 *j9 = walker->j9;
	struct cw_fault *fault = &walker->fault;
	*frame = (struct cw_j9_compiled_frame){.pc = top->pc, .sp = top->sp, .bp = top->sp};

	frame->decompilation = take_decompilation(walker, top->pc_slot);
	if (cw_ptr_is_set(frame->decompilation))
		frame->pc = cw_ptr_get(frame->decompilation, "pc", fault);

	uint64_t metadata = cw_j9_metadata_at(j9, frame->pc, fault);
	if (!metadata)
		return false;
	frame->metadata = cw_j9_ptr(j9, "J9JITExceptionTable", metadata);

	if (!top->is_unbuilt)
		frame->bp += (uint32_t)cw_ptr_get(frame->metadata, "totalFrameSize", fault) * (uint64_t)j9->word;
	if (frame->bp < walker->low || frame->bp >= walker->high)
		return cw_fail(fault, CW_FAULT_CORRUPT, frame->bp, "a compiled frame outside its stack");

	/* Maps are looked up by return address, which is past the instruction that is meant. */
	bool is_return_address = !top->is_at_handler && !top->live;
	frame->map = cw_j9_stack_map_at(j9, frame->metadata, is_return_address ? frame->pc : frame->pc + 1, fault);
	if (walker->is_trial && is_return_address && !frame->map.full_map)
		cw_fail(fault, CW_FAULT_CORRUPT, frame->pc, "a return address with no stack map");
	return !cw_failed(fault);
}

/* Compiled code returns to the interpreter at one of a few addresses, by the type of its result. */
static bool is_interpreter_return(const struct cw_j9 *j9, uint64_t pc)
{
	struct cw_fault fault = {0};
	struct cw_ptr table = cw_ptr_follow(j9->vm, "jitConfig->i2jReturnTable");
	uint64_t count = CW_MIN(cw_types_constant(j9->types, "J9SW_JIT_RETURN_TABLE_SIZE", &fault), UINT8_MAX);

	for (uint64_t i = 0; i < count; i++)
		if (cw_ptr_word_at(table, (int64_t)(i * j9->word), &fault) == pc)
			return true;

	/* The table is in the JIT's library, which the core need not hold. */
	return cw_failed(&fault);
}

static void resume_interpreter(struct cw_j9_walker *walker)
{
	struct cw_fault *fault = &walker->fault;

	walker->next.pc = cw_ptr_get(walker->i2j, "pc", fault);
	walker->next.literals = cw_ptr_get(walker->i2j, "literals", fault);
	walker->next.a0 = cw_ptr_get(walker->i2j, "a0", fault);
	walker->next.sp = cw_j9_untagged(cw_ptr_get(walker->i2j, "returnSP", fault));
}

/* `caller` is where the outermost compiled frame returns to, and `argument_slots` how many that one was passed. */
static void return_to_interpreter(struct cw_j9_walker *walker, const struct cw_j9_compiled_top *caller,
				  uint64_t argument_slots)
{
	struct cw_fault *fault = &walker->fault;
	if (!is_interpreter_return(walker->j9, caller->pc))
		cw_fail(fault, CW_FAULT_CORRUPT, caller->pc,
			"a return address that is neither compiled code nor the interpreter");
	resume_interpreter(walker);

	/* Only the arguments lie between, and perhaps a word for alignment (jitTransition in
	 * vm/BytecodeInterpreter.hpp). */
	bool is_adjacent = walker->next.sp - caller->sp <= (argument_slots + 1) * walker->j9->word;
	if (walker->is_trial && !is_adjacent)
		cw_fail(fault, CW_FAULT_CORRUPT, caller->sp, "compiled frames that end short of their caller");
}

void cw_j9_walk_compiled(struct cw_j9_walker *walker, struct cw_j9_compiled_top top)
{
	const struct cw_j9 *j9 = walker->j9;
	struct cw_j9_compiled_frame frame;
	uint64_t argument_slots = 0;

	while (find_frame(walker, &top, &frame) && cw_stack_has_room(walker->stack)) {
		if (top.live)
			add_running_frame(walker, frame, &top);
		else if (top.is_unbuilt)
			add_frame_at_stack_check(walker, &frame);
		else
			add_frame_at_call(walker, &frame, &top);

		argument_slots = (uint8_t)cw_ptr_get(frame.metadata, "slots", &walker->fault);
		uint64_t popped = walker->port->callee_pops_arguments ? argument_slots : 0;
		top = (struct cw_j9_compiled_top){
			.pc = top.link ? top.link : cw_read_word(j9->dump, frame.bp, &walker->fault),
			.pc_slot = frame.bp,
			.sp = frame.bp + (1 + popped) * j9->word,
		};
	}
	return_to_interpreter(walker, &top, argument_slots);
}

/* The interpreter has noted where it called the run, so nothing beyond depends on the frames between. */
static void skip_run(struct cw_j9_walker *walker, uint64_t low, const struct cw_fault *cause)
{
	struct cw_runtime *runtime = walker->j9->runtime;
	struct cw_stack *stack = walker->stack;
	resume_interpreter(walker);
	if (walker->next.sp < low || walker->next.sp >= walker->high)
		cw_fail_like(&walker->fault, cause);
	if (cw_failed(&walker->fault))
		return;

	cw_damage_note(&stack->damage, "compiled frames", cause);
	cw_stack_add_gap(runtime, stack, low, walker->next.sp,
			 "compiled frames are untested on this processor, and these do not fit its rules");
	for (unsigned i = 0; i < walker->port->register_count; i++)
		if (walker->saved_at[i])
			cw_stack_scan_memory(runtime, stack, walker->saved_at[i],
					     walker->saved_at[i] + walker->j9->word);
}

void cw_j9_walk_compiled_warily(struct cw_j9_walker *walker, struct cw_j9_compiled_top top, uint64_t low)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack scratch = {0};
	struct cw_j9_walker trial = *walker;
	trial.stack = &scratch;
	trial.is_trial = true;
	cw_j9_walk_compiled(&trial, top);

	if (cw_failed(&trial.fault))
		skip_run(walker, low, &trial.fault);
	else
		cw_j9_walk_compiled(walker, top);
}
