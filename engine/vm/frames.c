#include "vm/frames.h"

#include <inttypes.h>

#include "base/limits.h"
#include "vm/objects.h"

static struct cw_frame *add_frame(struct cw_stack *stack, enum cw_frame_kind kind)
{
	CW_PUSH(&stack->frames,
		(struct cw_frame){.kind = kind, .line = -1, .bytecode_index = -1, .first_slot = stack->slots.count});
	return &stack->frames.items[stack->frames.count - 1];
}

struct cw_frame *cw_stack_add_method(struct cw_runtime *runtime, struct cw_stack *stack, enum cw_frame_kind kind,
				     uint64_t method, int bytecode_index)
{
	struct cw_frame *frame = add_frame(stack, kind);
	frame->is_compiled = kind == CW_FRAME_COMPILED;
	if (!cw_method_at(runtime, method, &stack->arena, &frame->method, &frame->fault))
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
	if (stack->frames.count < CW_LIMIT_FRAMES && stack->slots.count < CW_LIMIT_LIST_ITEMS / 10)
		return true;
	cw_stack_add_broken(stack, &(struct cw_fault){CW_FAULT_UNSUPPORTED, 0, "more frames than the limit"});
	return false;
}

void cw_stack_add_slot(struct cw_runtime *runtime, struct cw_stack *stack, struct cw_frame_slot slot)
{
	if (!stack->wants_slots || !stack->frames.count)
		return;
	slot.size = slot.size ? slot.size : runtime->dump->word_size;
	if (stack->narrow_references && slot.addr && slot.holds == CW_VALUE_REFERENCE)
		slot.size = runtime->encoding.reference_size;
	if (slot.addr)
		slot.value = cw_read_uint(runtime->dump, slot.addr, slot.size, &slot.fault);
	const struct cw_heap *heap = cw_heap(runtime);
	uint64_t reference = cw_decode_reference(&runtime->encoding, slot.value,
						 slot.size < runtime->dump->word_size ? slot.size : 8);
	if (slot.holds == CW_VALUE_POSSIBLE_REFERENCE &&
	    !(cw_heap_region_at(heap, reference) && cw_object_class(runtime->model, reference)))
		slot.holds = CW_VALUE_UNTYPED;
	if (slot.holds == CW_VALUE_REFERENCE || slot.holds == CW_VALUE_POSSIBLE_REFERENCE)
		slot.value = reference;
	cw_damage_note(&stack->damage, "stack", &slot.fault);
	CW_PUSH(&stack->slots, slot);
	stack->frames.items[stack->frames.count - 1].slot_count++;
}

static enum cw_frame_value value_of(enum cw_slot_use use)
{
	return use == CW_USE_REFERENCE	 ? CW_VALUE_REFERENCE
	       : use == CW_USE_PRIMITIVE ? CW_VALUE_PRIMITIVE
					 : CW_VALUE_UNTYPED;
}

void cw_stack_add_arguments(struct cw_runtime *runtime, struct cw_stack *stack, const char *signature, bool has_this,
			    uint64_t first)
{
	enum cw_slot_use uses[256];
	size_t count = stack->wants_slots ? cw_argument_uses(signature, has_this, uses, CW_COUNT(uses)) : 0;
	for (size_t i = 0; i < count; i++)
		cw_stack_add_slot(
			runtime, stack,
			(struct cw_frame_slot){
				.addr = first - i * runtime->dump->word_size,
				.kind = CW_FRAME_LOCAL,
				.holds = value_of(uses[i]),
				.name = has_this && !i ? "this" : cw_arena_format(&stack->arena, "argument %zu", i)});
}

struct cw_frame_slot cw_local_slot(struct cw_stack *stack, const struct cw_method_tables *tables, uint32_t index)
{
	const struct cw_frame *frame = &stack->frames.items[stack->frames.count - 1];
	const struct cw_local_variable *local = cw_local_at(tables, index, frame->bytecode_index);
	const struct cw_local_variable *before = index ? cw_local_at(tables, index - 1, frame->bytecode_index) : NULL;
	struct cw_frame_slot slot = {.kind = CW_FRAME_LOCAL};
	/* A long or a double is kept in the second of its two slots. */
	if (!local && before && strchr("JD", before->signature[0]))
		local = before;
	else if (local && strchr("JD", local->signature[0]))
		return (struct cw_frame_slot){.kind = CW_FRAME_LOCAL,
					      .name = cw_arena_format(&stack->arena, "%s (spare half)", local->name)};
	slot.name = local ? cw_arena_copy(&stack->arena, local->name)
			  : cw_arena_format(&stack->arena, "local %" PRIu32, index);
	slot.signature = local ? cw_arena_copy(&stack->arena, local->signature) : NULL;
	return slot;
}

/* Slots that cannot be typed are read conservatively, and say so. A name that a new VM lacks is still worth telling. */
static void note_missing_name(struct cw_stack *stack, const char *where, const struct cw_fault *fault)
{
	if (fault->kind == CW_FAULT_NO_FIELD || fault->kind == CW_FAULT_NO_TYPE || fault->kind == CW_FAULT_NO_CONSTANT)
		cw_damage_note(&stack->damage, where, fault);
}

void cw_stack_add_interpreted(struct cw_runtime *runtime, struct cw_stack *stack, uint64_t first_local,
			      uint64_t first_operand, uint64_t operand_count)
{
	enum { CALL_EXTRAS = 8 }; /* a VM pushes a few slots that max_stack does not count */
	const struct cw_frame frame = stack->frames.items[stack->frames.count - 1];
	if (!stack->wants_slots || !frame.method.addr)
		return;
	struct cw_fault fault = {0};
	const struct cw_frame_map *map = cw_method_frame_map(runtime, &frame.method, frame.bytecode_index, &fault);
	note_missing_name(stack, "bytecode", &fault);
	struct cw_method_tables tables = {0};
	runtime->ops->anatomy->tables(runtime, &frame.method, CW_TABLE_LOCALS, &tables);
	note_missing_name(stack, "names of locals", &tables.fault);
	uint64_t word = runtime->dump->word_size;
	for (uint32_t i = 0; i < frame.method.local_slots; i++) {
		struct cw_frame_slot slot = cw_local_slot(stack, &tables, i);
		slot.addr = first_local - i * word;
		if (map && i < map->local_count)
			slot.holds = value_of(map->locals[i]);
		else if (slot.signature && !cw_is_reference(slot.signature[0]))
			slot.holds = CW_VALUE_PRIMITIVE;
		else
			slot.holds = CW_VALUE_POSSIBLE_REFERENCE;
		cw_stack_add_slot(runtime, stack, slot);
	}
	for (uint64_t i = 0; i < CW_MIN(operand_count, frame.method.stack_slots + CALL_EXTRAS); i++)
		cw_stack_add_slot(
			runtime, stack,
			(struct cw_frame_slot){.addr = first_operand - i * word,
					       .kind = CW_FRAME_OPERAND,
					       .holds = map && i < map->operand_count ? value_of(map->operands[i])
										      : CW_VALUE_POSSIBLE_REFERENCE,
					       .name = cw_arena_format(&stack->arena, "operand %" PRIu64, i)});
	cw_method_tables_deinit(&tables);
}

void cw_vm_thread_stack(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_stack *stack)
{
	const struct cw_damage_log *class_damage = &cw_classes(runtime->model)->damage;
	note_missing_name(stack, "thread", &thread->fault);
	if (stack->wants_slots && class_damage->reports.count)
		note_missing_name(stack, "class list", &class_damage->reports.items->fault);

	if (runtime->ops->threads->stack)
		runtime->ops->threads->stack(runtime, thread, stack);
	CW_EACH (frame, &stack->frames) {
		if (!frame->method.addr)
			continue;
		struct cw_method_tables tables = {0};
		if (frame->bytecode_index >= 0)
			runtime->ops->anatomy->tables(runtime, &frame->method, CW_TABLE_LINES, &tables);
		frame->line = cw_line_at(&tables, frame->bytecode_index);
		frame->file = runtime->ops->anatomy->source_file(runtime, frame->method.class, &stack->arena);
		cw_damage_note(&stack->damage, "line table", &tables.fault);
		cw_method_tables_deinit(&tables);
	}
}
