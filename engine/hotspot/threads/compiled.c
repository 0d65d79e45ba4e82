/* What a compiled frame holds: the methods inlined into it from its scopes, and its references from its oop map. */
#include <inttypes.h>

#include "hotspot/threads/walker.h"

enum { LONGEST_STREAM = 1 << 20, DEEPEST_INLINING = 1000, NARROW_SIZE = 4, VMREG_SLOT_SIZE = 4 };

static struct cw_frame *newest_frame(const struct cw_hs_walker *walker)
{
	return &walker->stack->frames.items[walker->stack->frames.count - 1];
}

uint64_t cw_hs_register_address(const struct cw_hs_walker *walker, const struct cw_hs_frame *frame, uint64_t number)
{
	if (number == walker->hs->port->registers.fp_number && frame->at.fp_saved_at)
		return frame->at.fp_saved_at;

	CW_EACH (saved, &walker->callee.saved)
		if (saved->number == number)
			return saved->addr;
	return 0;
}

/* See OopMapDo::iterate_oops_do, in compiler/oopMap.inline.hpp. */
uint64_t cw_hs_narrow_in_register(const struct cw_hs *hs, uint64_t addr)
{
	return addr && hs->dump->big_endian ? addr + hs->word - NARROW_SIZE : addr;
}

/* After its caller, method and bytecode, a scope has the offsets of three lists (ScopeDesc::decode_body). */
static void add_scope_slots(struct cw_hs_values *values, struct cw_cursor *stream)
{
	const struct cw_hs *hs = values->walker->hs;
	CW_SCOPED(cw_method_tables_deinit) struct cw_method_tables tables = {0};

	hs->runtime->ops->anatomy->tables(hs->runtime, &newest_frame(values->walker)->method, CW_TABLE_LOCALS, &tables);
	cw_hs_add_values(values, cw_hs_stream_number(hs, stream), CW_FRAME_LOCAL, &tables);
	cw_hs_add_values(values, cw_hs_stream_number(hs, stream), CW_FRAME_OPERAND, NULL);
	cw_hs_add_values(values, cw_hs_stream_number(hs, stream), CW_FRAME_MONITOR, NULL);
}

static void add_scopes(struct cw_hs_walker *walker, const struct cw_hs_frame *frame, struct cw_hs_place place,
		       bool with_slots)
{
	const struct cw_hs *hs = walker->hs;
	CW_SCOPED(cw_hs_values_deinit) struct cw_hs_values values;
	cw_hs_values_init(&values, walker, frame, with_slots ? place.objects : 0);

	uint64_t scope = place.scope;
	for (unsigned depth = 0; scope && !cw_failed(&walker->fault); depth++) {
		struct cw_cursor stream = cw_cursor_at(hs->dump, values.scopes.data + scope, LONGEST_STREAM);
		scope = cw_hs_stream_number(hs, &stream);

		/* Methods count from 1, and bytecodes from the -1 that stands for the method's entry. */
		uint64_t index = cw_hs_stream_number(hs, &stream);
		uint64_t method =
			cw_read_word(hs->dump, values.scopes.metadata + (index - 1) * hs->word, &stream.fault);
		int bytecode_index = (int)(cw_hs_stream_number(hs, &stream) & INT32_MAX) - 1;

		struct cw_frame *added = cw_stack_add_method(hs->runtime, walker->stack, CW_FRAME_COMPILED, method,
							     CW_MAX(bytecode_index, 0));
		added->is_inlined = scope;
		if (with_slots && added->method.addr)
			add_scope_slots(&values, &stream);

		if (depth == DEEPEST_INLINING)
			cw_fail(&stream.fault, CW_FAULT_CORRUPT, stream.at, "scopes that have no end");
		cw_fail_like(&walker->fault, &stream.fault);
	}
}

/* Adds at least one frame, and leaves the one that has the memory as the newest. */
static void add_frames(struct cw_hs_walker *walker, const struct cw_hs_frame *frame, struct cw_hs_place place,
		       bool with_slots)
{
	struct cw_stack *stack = walker->stack;
	size_t count_before = stack->frames.count;
	if (place.scope)
		add_scopes(walker, frame, place, with_slots);

	if (!frame->blob.method)
		cw_stack_add_glue(stack, frame->blob.name);
	else if (stack->frames.count == count_before)
		cw_stack_add_method(walker->hs->runtime, stack, CW_FRAME_COMPILED, frame->blob.method, -1);

	struct cw_frame *outermost = newest_frame(walker);
	outermost->pc = frame->at.pc;
	outermost->low = frame->at.own_sp;
	outermost->high = frame->high;
}

/* A reference that only the oop map knows. Those of the slots from `first_slot` on have names already. */
static void add_unnamed(struct cw_hs_walker *walker, const struct cw_hs_frame *frame, size_t first_slot, uint64_t addr,
			unsigned size)
{
	struct cw_stack *stack = walker->stack;
	for (size_t i = first_slot; i < stack->slots.count; i++)
		if (stack->slots.items[i].addr == addr)
			return;

	struct cw_frame_slot slot = {
		.addr = addr, .size = size, .kind = CW_FRAME_REGISTER, .holds = CW_VALUE_REFERENCE, .name = "register"};
	if (addr >= frame->at.own_sp) {
		slot.kind = CW_FRAME_OTHER;
		slot.name = cw_arena_format(&stack->arena, "sp+%" PRIu64, addr - frame->at.own_sp);
	}
	cw_stack_add_slot(walker->hs->runtime, stack, slot);
}

static void scan_frame(struct cw_hs_walker *walker, const struct cw_hs_frame *frame)
{
	cw_stack_scan_memory(walker->hs->runtime, walker->stack, frame->at.own_sp,
			     CW_MIN(frame->high, walker->area.high));
}

/* Adds the map's references, and makes the frame the next one's callee. */
static void apply_map(struct cw_hs_walker *walker, const struct cw_hs_frame *frame, size_t first_slot)
{
	cw_hs_oop_map map = {0};
	struct cw_hs_callee callee = {0};
	uint64_t first_on_stack = cw_hs_static(walker->hs, "VMRegImpl", "stack0", &walker->fault);
	bool has_map = cw_hs_read_oop_map(walker->hs, &frame->blob, frame->at.pc, &map, &walker->fault);

	CW_EACH (entry, &map) {
		uint64_t addr = entry->place >= first_on_stack
					? frame->at.own_sp + VMREG_SLOT_SIZE * (entry->place - first_on_stack)
					: cw_hs_register_address(walker, frame, entry->place);
		if (entry->kind == CW_HS_NARROW_OOP && entry->place < first_on_stack)
			addr = cw_hs_narrow_in_register(walker->hs, addr);

		if (entry->kind == CW_HS_SAVED)
			CW_PUSH(&callee.saved,
				(struct cw_hs_saved_register){.number = entry->saved_register, .addr = addr});
		else if (addr && entry->kind != CW_HS_OTHER)
			add_unnamed(walker, frame, first_slot, addr, entry->kind == CW_HS_NARROW_OOP ? NARROW_SIZE : 0);
	}
	if (frame->blob.method && (!has_map || walker->callee.leaves_arguments))
		scan_frame(walker, frame);

	CW_VECTOR_DEINIT(&map);
	CW_VECTOR_DEINIT(&walker->callee.saved);
	walker->callee = callee;
}

/*
 * While a stub resolves a call, the arguments are in the registers that it saved and in its caller's frame. The VM
 * finds them by the call's signature (nmethod::preserve_callee_argument_oops); we take what leads to an object.
 */
static void add_arguments_in_transit(struct cw_hs_walker *walker, const struct cw_hs_frame *frame)
{
	struct cw_ptr stub = cw_ptr_cast(frame->blob.header, "RuntimeStub");
	if (!cw_ptr_has(stub, "_caller_must_gc_arguments"))
		stub = frame->blob.header;

	/* In older releases only a RuntimeStub has the flag, and nothing but its name tells a blob's kind. */
	bool is_other_kind = cw_ends_with(frame->blob.name, "Blob");
	if (is_other_kind || !cw_ptr_get(stub, "_caller_must_gc_arguments", &walker->fault))
		return;

	walker->callee.leaves_arguments = true;
	CW_EACH (saved, &walker->callee.saved) {
		bool is_argument = saved->number < 64 && walker->hs->port->registers.arguments >> saved->number & 1;
		if (is_argument)
			cw_stack_scan_memory(walker->hs->runtime, walker->stack, saved->addr,
					     saved->addr + walker->hs->word);
	}
}

static bool is_native(const struct cw_hs_blob *blob)
{
	return cw_starts_with(blob->name, "native");
}

static void read_frame(struct cw_hs_walker *walker, const struct cw_hs_frame *frame)
{
	struct cw_stack *stack = walker->stack;
	const struct cw_hs_blob *blob = &frame->blob;
	size_t first_slot = stack->slots.count;

	struct cw_hs_place place = {0};
	if (blob->method && !is_native(blob)) {
		place = cw_hs_place_at(walker->hs, blob, frame->at.pc, true, &walker->fault);
		if (!place.scope)
			cw_stack_add_gap(walker->hs->runtime, stack, 0, 0,
					 "the compiled code does not say what it had inlined at this address");
	}
	add_frames(walker, frame, place, stack->wants_slots);
	if (!stack->wants_slots) {
		cw_hs_forget_callee(walker);
		return;
	}

	apply_map(walker, frame, first_slot);
	walker->callee.argument_slots = newest_frame(walker)->method.argument_slots;
	if (!blob->method)
		add_arguments_in_transit(walker, frame);
}

/*
 * Where a stub has saved registers, by their distances from its stack pointer. Each virtual thread that waits for a
 * monitor in compiled code stands in such a stub.
 */
struct saved_by_stub {
	size_t count;
	struct cw_hs_saved_register registers[];
};

static void keep_saved_registers(struct cw_hs_walker *walker, const struct cw_hs_frame *stub, const uint64_t *key,
				 size_t key_words)
{
	size_t size = sizeof(struct saved_by_stub) + walker->callee.saved.count * sizeof *walker->callee.saved.items;
	CW_SCOPED_MEMORY struct saved_by_stub *known = cw_alloc(1, size);

	CW_EACH (saved, &walker->callee.saved) {
		if (saved->addr < stub->at.own_sp || saved->addr >= stub->high)
			return;
		known->registers[known->count++] =
			(struct cw_hs_saved_register){saved->number, saved->addr - stub->at.own_sp};
	}
	cw_memo_put(walker->area.memo, key, key_words, known, size, NULL);
}

static void recall_saved_registers(struct cw_hs_walker *walker, const struct cw_hs_frame *stub,
				   const struct saved_by_stub *known)
{
	struct cw_hs_callee *callee = &walker->callee;
	CW_RESERVE(&callee->saved, known->count);
	for (const struct cw_hs_saved_register *saved = known->registers; saved < known->registers + known->count;
	     saved++)
		callee->saved.items[callee->saved.count++] =
			(struct cw_hs_saved_register){saved->number, stub->at.own_sp + saved->addr};

	callee->stub_pc = stub->at.pc;
	callee->stub_sp = stub->at.own_sp;
}

/* False if the frame rests on more than the key can tell. */
static bool describe_pattern(const struct cw_hs_walker *walker, const struct cw_hs_frame *frame,
			     struct cw_pattern_search *search)
{
	const struct cw_hs_callee *callee = &walker->callee;
	cw_pattern_begin(search, walker->hs->runtime, walker->area.memo, walker->stack, frame->at.own_sp);
	cw_pattern_add_word(search, frame->at.pc);
	cw_pattern_add_word(search, frame->blob.block);
	cw_pattern_add_place(search, frame->high);
	cw_pattern_add_place(search, frame->at.fp_saved_at);
	if (!callee->saved.count)
		return !callee->leaves_arguments;

	cw_pattern_add_word(search, callee->stub_pc);
	cw_pattern_add_place(search, callee->stub_sp);
	return callee->stub_pc && frame->blob.method;
}

void cw_hs_add_compiled(struct cw_hs_walker *walker, const struct cw_hs_frame *frame)
{
	struct cw_pattern_search search;
	if (!describe_pattern(walker, frame, &search)) {
		read_frame(walker, frame);
		return;
	}

	bool may_save = !frame->blob.method && walker->stack->wants_slots;
	const uint64_t key[] = {CW_MEMO_SAVED_REGISTERS, frame->at.pc};
	const struct saved_by_stub *saved = may_save ? cw_memo_get(walker->area.memo, key, CW_COUNT(key)) : NULL;
	if (may_save && !saved) {
		read_frame(walker, frame);
		if (!cw_failed(&walker->fault) && !walker->callee.leaves_arguments)
			keep_saved_registers(walker, frame, key, CW_COUNT(key));
	} else if (cw_pattern_recall(&search)) {
		cw_hs_forget_callee(walker);
		if (walker->stack->wants_slots)
			walker->callee.argument_slots = newest_frame(walker)->method.argument_slots;
		if (saved)
			recall_saved_registers(walker, frame, saved);
	} else {
		read_frame(walker, frame);
		if (!cw_failed(&walker->fault) && (saved || !walker->callee.saved.count))
			cw_pattern_keep(&search);
	}
}

/*
 * Between two safepoints nothing is recorded, so the scope of the next stands in, and all that the frame holds is
 * loose. In its prologue and epilogue a method has inlined nothing.
 */
void cw_hs_add_running_compiled(struct cw_hs_walker *walker, const struct cw_hs_frame *frame, bool is_built)
{
	struct cw_hs_place place = {0};
	if (is_built && !is_native(&frame->blob))
		place = cw_hs_place_at(walker->hs, &frame->blob, frame->at.pc, false, &walker->fault);
	add_frames(walker, frame, place, false);

	cw_hs_forget_callee(walker);
	walker->callee.argument_slots = newest_frame(walker)->method.argument_slots;
}
