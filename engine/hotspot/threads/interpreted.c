/* What an interpreted frame holds: see frame::oops_interpreted_do in runtime/frame.cpp. */
#include "hotspot/threads/walker.h"

static bool is_in_code(const struct cw_method *method, uint64_t addr)
{
	return addr - method->code < method->code_size;
}

/* Returns a copy of the new frame. */
static struct cw_frame add_method(struct cw_hs_walker *walker, const struct cw_hs_frame *frame, uint64_t bytecode)
{
	struct cw_frame *added = cw_stack_add_method(walker->hs->runtime, walker->stack, CW_FRAME_INTERPRETED,
						     frame->interpreted.method, 0);

	if (!is_in_code(&added->method, bytecode))
		bytecode = frame->interpreted.bytecode;
	if (added->kind == CW_FRAME_INTERPRETED)
		added->bytecode_index =
			is_in_code(&added->method, bytecode) ? (int)(bytecode - added->method.code) : -1;

	added->pc = frame->at.pc;
	added->low = walker->callee.locals_end ? walker->callee.locals_end : frame->at.sp;
	if (frame->interpreted.operands_low && !walker->callee.locals_end)
		added->low = frame->interpreted.operands_low;
	added->high = frame->high;
	return *added;
}

/* The arguments of a call in progress lie on top of the operands, but belong to the callee, which may have moved on. */
static uint64_t count_operands(const struct cw_hs_walker *walker, const struct cw_hs_frame *frame,
			       const struct cw_frame *added)
{
	unsigned word = walker->hs->word;
	uint64_t high = frame->interpreted.monitors_low;
	bool calls_compiled = !walker->callee.locals_end && frame->interpreted.last_sp;

	uint64_t low = added->low;
	if (calls_compiled)
		low = frame->interpreted.last_sp + (uint64_t)walker->callee.argument_slots * word;
	uint64_t count = high > low ? (high - low) / word : 0;

	/*
	 * At the top of a chunk and beneath a stub, there is no callee to say how many it took; and one that has been
	 * deoptimised has its locals elsewhere.
	 */
	if (!frame->interpreted.last_sp)
		return count;
	const struct cw_frame_map *map =
		cw_method_frame_map(walker->hs->runtime, &added->method, added->bytecode_index, CW_IGNORE_FAULT);
	return map ? CW_MIN(count, map->operand_count - map->argument_count) : count;
}

static void add_monitors(struct cw_hs_walker *walker, const struct cw_hs_frame *frame)
{
	if (frame->interpreted.monitors_low >= frame->interpreted.monitors_high || cw_failed(&walker->fault))
		return;

	struct cw_member object = cw_member_find(walker->hs->types, "BasicObjectLock", "_obj");
	uint64_t offset = cw_member_offset(object, &walker->fault);
	if (cw_failed(&walker->fault))
		return;

	uint64_t size = CW_MAX(object.field->owner->size, walker->hs->word);
	for (uint64_t at = frame->interpreted.monitors_low;
	     at < frame->interpreted.monitors_high && !cw_failed(&walker->fault); at += size) {
		struct cw_frame_slot slot = {
			.addr = at + offset, .kind = CW_FRAME_MONITOR, .holds = CW_VALUE_REFERENCE, .name = "locked"};
		if (cw_read_word(walker->hs->dump, slot.addr, &walker->fault))
			cw_stack_add_slot(walker->hs->runtime, walker->stack, slot);
	}
}

static void add_slots(struct cw_hs_walker *walker, const struct cw_hs_frame *frame, const struct cw_method *method,
		      uint64_t operand_count)
{
	struct cw_runtime *runtime = walker->hs->runtime;
	uint64_t monitors = frame->interpreted.monitors_low;
	if (monitors > frame->interpreted.monitors_high || monitors < frame->at.sp) {
		cw_fail(&walker->fault, CW_FAULT_CORRUPT, monitors, "monitors outside their frame");
		return;
	}

	if (method->modifiers & CW_NATIVE)
		cw_stack_add_arguments(runtime, walker->stack, method->signature, !(method->modifiers & CW_STATIC),
				       frame->interpreted.locals);
	else
		cw_stack_add_interpreted(runtime, walker->stack, frame->interpreted.locals, monitors - walker->hs->word,
					 operand_count);
}

static void become_callee(struct cw_hs_walker *walker, const struct cw_hs_frame *frame)
{
	cw_hs_forget_callee(walker);
	walker->callee.locals_end = frame->interpreted.locals + walker->hs->word;
}

/* All that add_method, count_operands and add_slots go by. */
static void describe_pattern(const struct cw_hs_walker *walker, const struct cw_hs_frame *frame,
			     struct cw_pattern_search *search)
{
	cw_pattern_begin(search, walker->hs->runtime, walker->area.memo, walker->stack, frame->at.sp);
	cw_pattern_add_word(search, frame->at.pc);
	cw_pattern_add_word(search, frame->interpreted.method);
	cw_pattern_add_word(search, frame->interpreted.bytecode);
	cw_pattern_add_word(search, walker->callee.argument_slots);

	cw_pattern_add_place(search, walker->callee.locals_end);
	cw_pattern_add_place(search, frame->high);
	cw_pattern_add_place(search, frame->interpreted.locals);
	cw_pattern_add_place(search, frame->interpreted.monitors_low);
	cw_pattern_add_place(search, frame->interpreted.monitors_high);
	cw_pattern_add_place(search, frame->interpreted.last_sp);
	cw_pattern_add_place(search, frame->interpreted.operands_low);
}

void cw_hs_add_interpreted(struct cw_hs_walker *walker, const struct cw_hs_frame *frame)
{
	struct cw_stack *stack = walker->stack;
	struct cw_pattern_search search;
	describe_pattern(walker, frame, &search);

	if (!cw_pattern_recall(&search)) {
		struct cw_frame added = add_method(walker, frame, 0);
		if (stack->wants_slots && added.method.addr)
			add_slots(walker, frame, &added.method, count_operands(walker, frame, &added));
		if (!cw_failed(&walker->fault))
			cw_pattern_keep(&search);
	}

	if (stack->wants_slots && stack->frames.items[stack->frames.count - 1].method.addr)
		add_monitors(walker, frame);
	become_callee(walker, frame);
}

/* Amid a bytecode, a local may have its next value already, and a new monitor no object yet. */
static void doubt_references(struct cw_hs_walker *walker, size_t first_slot)
{
	struct cw_runtime *runtime = walker->hs->runtime;
	struct cw_stack *stack = walker->stack;

	for (size_t i = first_slot; i < stack->slots.count; i++) {
		struct cw_frame_slot *slot = &stack->slots.items[i];
		if (slot->holds != CW_VALUE_REFERENCE || !slot->value)
			continue;

		if (!cw_is_object_start(runtime, slot->value)) {
			slot->holds = CW_VALUE_UNTYPED;
			slot->kind = slot->kind == CW_FRAME_MONITOR ? CW_FRAME_OTHER : slot->kind;
		}
	}
}

/* Its operands are in flux, with the top one in a register, so they are left to be read with what else is loose. */
void cw_hs_add_running_interpreted(struct cw_hs_walker *walker, const struct cw_hs_frame *frame, uint64_t bytecode)
{
	struct cw_frame added = add_method(walker, frame, bytecode);

	if (walker->stack->wants_slots && added.method.addr) {
		add_slots(walker, frame, &added.method, 0);
		add_monitors(walker, frame);
		doubt_references(walker, added.first_slot);

		/* The bytecode that the frame last saved may be one at which other locals were in use. */
		if (!is_in_code(&added.method, bytecode))
			cw_stack_scan_memory(walker->hs->runtime, walker->stack, frame->interpreted.result,
					     frame->high);
	}
	become_callee(walker, frame);
}
