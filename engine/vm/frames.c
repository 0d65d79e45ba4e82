#include "vm/frames.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/scope.h"
#include "vm/frame_patterns.h"
#include "vm/objects.h"

static struct cw_frame *newest_frame(const struct cw_stack *stack)
{
	return &stack->frames.items[stack->frames.count - 1];
}

static struct cw_frame *add_frame(struct cw_stack *stack, enum cw_frame_kind kind)
{
	struct cw_frame frame = {.kind = kind, .line = -1, .bytecode_index = -1, .first_slot = stack->slots.count};

	CW_PUSH(&stack->frames, frame);
	return newest_frame(stack);
}

static const void *copy_method(const void *original, struct cw_arena *arena)
{
	struct cw_method *method = cw_arena_clone(arena, original, 1, sizeof *method);
	method->name = cw_arena_copy(arena, cw_or_empty(method->name));
	method->signature = cw_arena_copy(arena, cw_or_empty(method->signature));
	return method;
}

bool cw_method_of_frame(struct cw_runtime *runtime, struct cw_stack *stack, uint64_t addr, struct cw_method *method,
			struct cw_fault *fault)
{
	struct cw_memo *memo = cw_stack_memo(runtime);
	const uint64_t key[] = {CW_MEMO_METHOD, addr};
	const struct cw_method *known = cw_memo_get(memo, key, CW_COUNT(key));
	if (known) {
		*method = *known;
		return true;
	}

	if (!cw_method_at(runtime, addr, &stack->arena, method, fault))
		return false;
	cw_memo_put(memo, key, CW_COUNT(key), method, 0, copy_method);
	return true;
}

struct cw_frame *cw_stack_add_method(struct cw_runtime *runtime, struct cw_stack *stack, enum cw_frame_kind kind,
				     uint64_t method, int bytecode_index)
{
	struct cw_frame *frame = add_frame(stack, kind);
	frame->is_compiled = kind == CW_FRAME_COMPILED;

	if (!cw_method_of_frame(runtime, stack, method, &frame->method, &frame->fault))
		frame->kind = CW_FRAME_BROKEN;
	else if (frame->method.modifiers & CW_NATIVE)
		frame->kind = CW_FRAME_NATIVE_METHOD;
	else
		frame->bytecode_index = bytecode_index;

	cw_damage_note(&stack->damage, "stack", &frame->fault);
	return frame;
}

struct cw_frame *cw_stack_add_glue(struct cw_stack *stack, const char *label)
{
	struct cw_frame *frame = add_frame(stack, CW_FRAME_INTERNAL);
	frame->label = label;
	return frame;
}

void cw_stack_add_broken(struct cw_stack *stack, const struct cw_fault *fault)
{
	if (cw_damage_note(&stack->damage, "stack", fault))
		add_frame(stack, CW_FRAME_BROKEN)->fault = *fault;
}

bool cw_stack_has_room(struct cw_stack *stack)
{
	enum { MOST_SLOTS = CW_LIMIT_LIST_ITEMS / 10 };
	if (stack->frames.count < CW_LIMIT_FRAMES && stack->slots.count < MOST_SLOTS)
		return true;

	cw_stack_add_broken(stack,
			    &(struct cw_fault){.kind = CW_FAULT_UNSUPPORTED, .what = "more frames than the limit"});
	return false;
}

static unsigned size_of(const struct cw_runtime *runtime, const struct cw_stack *stack,
			const struct cw_frame_slot *slot)
{
	bool is_compressed = stack->narrow_references && slot->addr && slot->holds == CW_VALUE_REFERENCE;

	if (is_compressed)
		return runtime->encoding.reference_size;
	return slot->size ? slot->size : runtime->dump->word_size;
}

/* Turns the bits of a reference into an address, and drops a possible one that leads to no object. */
static void decode_reference(struct cw_runtime *runtime, struct cw_frame_slot *slot)
{
	uint64_t addr = cw_slot_reference(runtime, slot);

	if (slot->holds == CW_VALUE_REFERENCE || cw_is_object_start(runtime, addr))
		slot->value = addr;
	else
		slot->holds = CW_VALUE_UNTYPED;
}

bool cw_is_object_start(struct cw_runtime *runtime, uint64_t addr)
{
	return cw_heap_region_at(cw_heap(runtime), addr) && cw_object_class(runtime->model, addr);
}

void cw_stack_add_slot(struct cw_runtime *runtime, struct cw_stack *stack, struct cw_frame_slot slot)
{
	if (!stack->wants_slots || !stack->frames.count)
		return;

	stack->rests_on_values |= slot.holds == CW_VALUE_POSSIBLE_REFERENCE;
	slot.size = size_of(runtime, stack, &slot);
	if (slot.addr)
		slot.value = cw_read_uint(runtime->dump, slot.addr, slot.size, &slot.fault);
	if (slot.holds == CW_VALUE_REFERENCE || slot.holds == CW_VALUE_POSSIBLE_REFERENCE)
		decode_reference(runtime, &slot);
	cw_damage_note(&stack->damage, "stack", &slot.fault);

	CW_PUSH(&stack->slots, slot);
	newest_frame(stack)->slot_count++;
}

/* An interpreter keeps a value of 32 bits at the start of its slot, which on a big-endian machine is the high half. */
static void set_use(const struct cw_runtime *runtime, struct cw_frame_slot *slot, enum cw_slot_use use)
{
	if (use == CW_USE_REFERENCE)
		slot->holds = CW_VALUE_REFERENCE;
	else
		slot->holds = use == CW_USE_PRIMITIVE || use == CW_USE_WIDE ? CW_VALUE_PRIMITIVE : CW_VALUE_UNTYPED;

	if (use == CW_USE_PRIMITIVE && runtime->dump->big_endian)
		slot->size = sizeof(uint32_t);
}

void cw_stack_add_arguments(struct cw_runtime *runtime, struct cw_stack *stack, const char *signature, bool has_this,
			    uint64_t first)
{
	enum { MOST_ARGUMENTS = 256 };
	if (!stack->wants_slots)
		return;

	enum cw_slot_use uses[MOST_ARGUMENTS];
	size_t count = cw_argument_uses(signature, has_this, uses, MOST_ARGUMENTS);
	for (size_t i = 0; i < count; i++) {
		struct cw_frame_slot slot = {
			.addr = first - i * runtime->dump->word_size,
			.kind = CW_FRAME_LOCAL,
			.name = has_this && !i ? "this" : cw_arena_format(&stack->arena, "argument %zu", i),
		};
		set_use(runtime, &slot, uses[i]);
		cw_stack_add_slot(runtime, stack, slot);
	}
}

static bool takes_two_slots(const struct cw_local_variable *local)
{
	return local && strchr("JD", local->signature[0]);
}

struct cw_frame_slot cw_local_slot(const struct cw_runtime *runtime, struct cw_stack *stack,
				   const struct cw_method_tables *tables, uint32_t index)
{
	int pc = newest_frame(stack)->bytecode_index;
	const struct cw_local_variable *local = cw_local_at(tables, index, pc);
	const struct cw_local_variable *before = index ? cw_local_at(tables, index - 1, pc) : NULL;
	struct cw_frame_slot slot = {.kind = CW_FRAME_LOCAL};

	/* A long or a double is kept in the second of its two slots. Where those have 32 bits, it reaches into the
	 * first. */
	if (takes_two_slots(local)) {
		slot.name = cw_arena_format(&stack->arena, "%s (%s half)", local->name,
					    runtime->dump->word_size == 8 ? "spare" : "high");
		return slot;
	}
	if (!local && takes_two_slots(before))
		local = before;

	if (local) {
		slot.name = cw_arena_copy(&stack->arena, local->name);
		slot.signature = cw_arena_copy(&stack->arena, local->signature);
	} else {
		slot.name = cw_arena_format(&stack->arena, "local %" PRIu32, index);
	}
	return slot;
}

/* Slots that cannot be typed are read conservatively, and say so. A name that a new VM lacks is still worth telling. */
static void note_missing_name(struct cw_stack *stack, const char *where, const struct cw_fault *fault)
{
	if (fault->kind == CW_FAULT_NO_FIELD || fault->kind == CW_FAULT_NO_TYPE || fault->kind == CW_FAULT_NO_CONSTANT)
		cw_damage_note(&stack->damage, where, fault);
}

/* `map` may be NULL, here and below. */
static void add_locals(struct cw_runtime *runtime, struct cw_stack *stack, const struct cw_frame_map *map,
		       uint64_t first)
{
	const struct cw_method *method = &newest_frame(stack)->method;
	CW_SCOPED(cw_method_tables_deinit) struct cw_method_tables tables = {0};
	runtime->ops->anatomy->tables(runtime, method, CW_TABLE_LOCALS, &tables);
	note_missing_name(stack, "names of locals", &tables.fault);

	for (uint32_t i = 0; i < method->local_slots; i++) {
		struct cw_frame_slot slot = cw_local_slot(runtime, stack, &tables, i);
		slot.addr = first - (uint64_t)i * runtime->dump->word_size;

		if (map && i < map->local_count)
			set_use(runtime, &slot, map->locals[i]);
		else if (slot.signature && !cw_is_reference(slot.signature[0]))
			set_use(runtime, &slot, strchr("JD", slot.signature[0]) ? CW_USE_WIDE : CW_USE_PRIMITIVE);
		else
			slot.holds = CW_VALUE_POSSIBLE_REFERENCE;

		/* A number starts at its slot's lowest address, be the word wider or narrower than it. */
		if (slot.holds == CW_VALUE_PRIMITIVE && slot.signature && !cw_is_reference(slot.signature[0]))
			slot.size = CW_MAX(cw_primitive_size(slot.signature[0]), 4);
		cw_stack_add_slot(runtime, stack, slot);
	}
}

static void add_operands(struct cw_runtime *runtime, struct cw_stack *stack, const struct cw_frame_map *map,
			 uint64_t first, uint64_t count)
{
	enum { CALL_EXTRAS = 8 }; /* a VM pushes a few slots that max_stack does not count */
	count = CW_MIN(count, newest_frame(stack)->method.stack_slots + CALL_EXTRAS);

	for (uint64_t i = 0; i < count; i++) {
		struct cw_frame_slot slot = {
			.addr = first - i * runtime->dump->word_size,
			.kind = CW_FRAME_OPERAND,
			.holds = CW_VALUE_POSSIBLE_REFERENCE,
			.name = cw_arena_format(&stack->arena, "operand %" PRIu64, i),
		};
		if (map && i < map->operand_count)
			set_use(runtime, &slot, map->operands[i]);
		cw_stack_add_slot(runtime, stack, slot);
	}
}

void cw_stack_add_interpreted(struct cw_runtime *runtime, struct cw_stack *stack, uint64_t first_local,
			      uint64_t first_operand, uint64_t operand_count)
{
	const struct cw_frame *frame = newest_frame(stack);
	if (!stack->wants_slots || !frame->method.addr)
		return;

	struct cw_fault fault = {0};
	const struct cw_frame_map *map = cw_method_frame_map(runtime, &frame->method, frame->bytecode_index, &fault);
	note_missing_name(stack, "bytecode", &fault);

	add_locals(runtime, stack, map, first_local);
	add_operands(runtime, stack, map, first_operand, operand_count);
}

struct source_line {
	const char *file;
	int line;
};

static const void *copy_line(const void *original, struct cw_arena *arena)
{
	struct source_line *line = cw_arena_clone(arena, original, 1, sizeof *line);
	line->file = line->file ? cw_arena_copy(arena, line->file) : NULL;
	return line;
}

bool cw_frame_add_line(struct cw_runtime *runtime, struct cw_stack *stack, struct cw_frame *frame,
		       struct cw_fault *fault)
{
	if (!frame->method.addr)
		return true;

	struct cw_memo *memo = cw_stack_memo(runtime);
	const uint64_t key[] = {CW_MEMO_LINE, frame->method.addr, frame->bytecode_index};
	const struct source_line *known = cw_memo_get(memo, key, CW_COUNT(key));
	if (known) {
		frame->file = known->file;
		frame->line = known->line;
		frame->has_sought_line = true;
		return true;
	}

	CW_SCOPED(cw_method_tables_deinit) struct cw_method_tables tables = {0};
	if (frame->bytecode_index >= 0)
		runtime->ops->anatomy->tables(runtime, &frame->method, CW_TABLE_LINES, &tables);
	cw_fail_like(fault, &tables.fault);

	frame->line = cw_line_at(&tables, frame->bytecode_index);
	frame->file = runtime->ops->anatomy->source_file(runtime, frame->method.class, &stack->arena);
	frame->has_sought_line = !cw_failed(&tables.fault);
	if (frame->has_sought_line)
		cw_memo_put(memo, key, CW_COUNT(key), &(struct source_line){frame->file, frame->line}, 0, copy_line);
	return frame->has_sought_line;
}

void cw_stack_add_lines(struct cw_runtime *runtime, struct cw_stack *stack)
{
	CW_EACH (frame, &stack->frames) {
		struct cw_fault fault = {0};
		if (!frame->has_sought_line && !cw_frame_add_line(runtime, stack, frame, &fault))
			cw_damage_note(&stack->damage, "line table", &fault);
	}
}

void cw_vm_thread_stack(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_stack *stack)
{
	const struct cw_damage_log *class_damage = &cw_classes(runtime->model)->damage;
	note_missing_name(stack, "thread", &thread->fault);
	if (stack->wants_slots && class_damage->reports.count)
		note_missing_name(stack, "class list", &class_damage->reports.items->fault);

	if (runtime->ops->threads->stack)
		runtime->ops->threads->stack(runtime, thread, stack);
	cw_stack_add_lines(runtime, stack);
}
