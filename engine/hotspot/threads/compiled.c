/* Compiled frames: the inlined methods from their scopes, and the references from their oop maps. */
#include <inttypes.h>

#include "hotspot/threads/stack.h"

enum { LONGEST_STREAM = 1 << 20, DEEPEST_INLINING = 1000 };
/* How a scope describes a value. */
enum { LOCATION, INT, OOP, LONG, DOUBLE, OBJECT, OBJECT_ID, BOX, MARKER };

struct frame {
	struct cw_hs_walker *walker;
	struct cw_hs_scopes scopes;
	size_t first_slot;
};

static uint64_t constant(struct cw_hs_walker *walker, const char *name)
{
	return cw_types_constant(walker->hs->types, name, &walker->fault);
}

static uint64_t register_place(const struct cw_hs_walker *walker, uint64_t number)
{
	return number < CW_HS_REGISTERS ? walker->saved_at[number] : 0;
}

static void read_location(struct cw_hs_walker *walker, uint32_t bits, struct cw_frame_slot *slot)
{
	uint64_t type = bits & constant(walker, "Location::TYPE_MASK"),
		 place = bits >> (constant(walker, "Location::OFFSET_SHIFT") & 31);
	bool is_narrow = type == constant(walker, "Location::narrowoop");
	if (type == constant(walker, "Location::invalid"))
		return;
	slot->addr = bits & constant(walker, "Location::WHERE_MASK") ? register_place(walker, place)
								     : walker->own_sp + 4 * place;
	slot->size = is_narrow || type == constant(walker, "Location::normal") ? 4 : walker->hs->word;
	slot->holds = !slot->addr					       ? CW_VALUE_UNTYPED
		      : is_narrow || type == constant(walker, "Location::oop") ? CW_VALUE_REFERENCE
									       : CW_VALUE_PRIMITIVE;
}

/* False for a kind whose length is not known, after which the list cannot go on. A value that is nowhere stays untyped.
 */
static bool read_value(struct frame *frame, struct cw_cursor *stream, struct cw_frame_slot *slot)
{
	const struct cw_hs *hs = frame->walker->hs;
	uint32_t kind = cw_hs_stream_number(hs, stream);
	slot->holds = CW_VALUE_UNTYPED;
	if (kind == LOCATION) {
		read_location(frame->walker, cw_hs_stream_number(hs, stream), slot);
	} else if (kind == INT || kind == LONG) {
		slot->value = (uint64_t)cw_hs_stream_signed(hs, stream);
		if (kind == LONG)
			slot->value = (uint32_t)slot->value | (uint64_t)cw_hs_stream_signed(hs, stream) << 32;
		slot->holds = CW_VALUE_PRIMITIVE;
	} else if (kind == OOP) {
		uint64_t index = cw_hs_stream_number(hs, stream);
		slot->value =
			index ? cw_read_word(hs->dump, frame->scopes.oops + (index - 1) * hs->word, &slot->fault) : 0;
		slot->holds = CW_VALUE_REFERENCE;
	} else if (kind == DOUBLE || kind == OBJECT_ID) {
		for (int left = kind == DOUBLE ? 2 : 1; left; left--)
			cw_hs_stream_number(hs, stream);
	}
	return (kind <= DOUBLE || kind == OBJECT_ID || kind == MARKER) && !cw_failed(&stream->fault);
}

static void add_values(struct frame *frame, uint64_t offset, enum cw_frame_slot_kind kind,
		       const struct cw_method_tables *tables)
{
	const struct cw_hs *hs = frame->walker->hs;
	struct cw_stack *stack = frame->walker->stack;
	struct cw_cursor stream = cw_cursor_at(hs->dump, frame->scopes.data + offset, LONGEST_STREAM);
	for (uint32_t i = 0, count = offset ? cw_checked_count(cw_hs_stream_number(hs, &stream), UINT16_MAX,
							       frame->scopes.data + offset, &stream.fault)
					    : 0;
	     i < count; i++) {
		struct cw_frame_slot slot =
			kind == CW_FRAME_LOCAL
				? cw_local_slot(stack, tables, i)
				: (struct cw_frame_slot){.kind = kind,
							 .name = kind == CW_FRAME_MONITOR ? "locked" : "operand"};
		if (kind == CW_FRAME_MONITOR)
			cw_hs_stream_number(hs, &stream);
		if (!read_value(frame, &stream, &slot))
			break;
		if (kind == CW_FRAME_MONITOR)
			cw_cursor_skip(&stream, 1);
		/* What the compiler no longer keeps has no value to show. */
		if (slot.holds != CW_VALUE_UNTYPED)
			cw_stack_add_slot(hs->runtime, stack, slot);
	}
	cw_damage_note(&stack->damage, "stack", &stream.fault);
}

static void add_scopes(struct frame *frame, uint64_t offset)
{
	struct cw_hs_walker *walker = frame->walker;
	const struct cw_hs *hs = walker->hs;
	for (unsigned depth = 0; offset && depth < DEEPEST_INLINING && !cw_failed(&walker->fault); depth++) {
		struct cw_cursor stream = cw_cursor_at(hs->dump, frame->scopes.data + offset, LONGEST_STREAM);
		offset = cw_hs_stream_number(hs, &stream);
		uint64_t method = cw_read_word(
			hs->dump, frame->scopes.metadata + ((uint64_t)cw_hs_stream_number(hs, &stream) - 1) * hs->word,
			&stream.fault);
		uint32_t after_bci = cw_hs_stream_number(hs, &stream) & INT32_MAX;
		struct cw_frame *added = cw_stack_add_method(hs->runtime, walker->stack, CW_FRAME_COMPILED, method,
							     after_bci ? (int)after_bci - 1 : 0);
		added->is_inlined = offset;
		if (walker->stack->wants_slots && added->method.addr && !walker->live) {
			struct cw_method_tables tables = {0};
			hs->runtime->ops->anatomy->tables(hs->runtime, &added->method, CW_TABLE_LOCALS, &tables);
			add_values(frame, cw_hs_stream_number(hs, &stream), CW_FRAME_LOCAL, &tables);
			add_values(frame, cw_hs_stream_number(hs, &stream), CW_FRAME_OPERAND, NULL);
			add_values(frame, cw_hs_stream_number(hs, &stream), CW_FRAME_MONITOR, NULL);
			cw_method_tables_deinit(&tables);
		}
		cw_fail_like(&walker->fault, &stream.fault);
	}
}

static void add_unnamed(struct frame *frame, uint64_t addr, unsigned size, enum cw_frame_value holds)
{
	struct cw_hs_walker *walker = frame->walker;
	for (size_t i = frame->first_slot; i < walker->stack->slots.count && holds == CW_VALUE_REFERENCE; i++)
		if (walker->stack->slots.items[i].addr == addr)
			return;
	bool is_spill = addr >= walker->own_sp;
	if (addr)
		cw_stack_add_slot(
			walker->hs->runtime, walker->stack,
			(struct cw_frame_slot){
				addr, size, is_spill ? CW_FRAME_OTHER : CW_FRAME_REGISTER, holds,
				is_spill ? cw_arena_format(&walker->stack->arena, "sp+%" PRIu64, addr - walker->own_sp)
					 : "register"});
}

/* With no map for this pc, anything that leads to an object may be a reference. */
static void add_conservatively(struct frame *frame, const struct cw_hs_blob *blob)
{
	struct cw_hs_walker *walker = frame->walker;
	for (uint64_t at = walker->own_sp; at < CW_MIN(walker->own_sp + blob->frame_size, walker->high);
	     at += walker->hs->word)
		add_unnamed(frame, at, 0, CW_VALUE_POSSIBLE_REFERENCE);
	for (unsigned i = 0; walker->live && i < walker->processor->register_count; i++)
		cw_stack_add_slot(walker->hs->runtime, walker->stack,
				  (struct cw_frame_slot){0, 0, CW_FRAME_REGISTER, CW_VALUE_POSSIBLE_REFERENCE,
							 walker->processor->registers[i].name, NULL,
							 walker->live->values[i]});
}

static void apply_map(struct frame *frame, const struct cw_hs_blob *blob)
{
	struct cw_hs_walker *walker = frame->walker;
	cw_hs_oop_map map = {0};
	uint64_t saved_at[CW_HS_REGISTERS] = {0},
		 first_stack = cw_hs_static(walker->hs, "VMRegImpl", "stack0", &walker->fault);
	if ((walker->live || !cw_hs_read_oop_map(walker->hs, blob, walker->pc, &map, &walker->fault)) && blob->method)
		add_conservatively(frame, blob);
	CW_EACH (entry, &map) {
		uint64_t addr = entry->place >= first_stack ? walker->own_sp + 4 * (entry->place - first_stack)
							    : register_place(walker, entry->place);
		if (entry->kind == CW_HS_SAVED && entry->saved_register < CW_HS_REGISTERS)
			saved_at[entry->saved_register] = addr;
		else if (entry->kind <= CW_HS_NARROW_OOP)
			add_unnamed(frame, addr, entry->kind == CW_HS_NARROW_OOP ? 4 : 0, CW_VALUE_REFERENCE);
	}
	memcpy(walker->saved_at, saved_at, sizeof saved_at);
	CW_VECTOR_DEINIT(&map);
}

void cw_hs_add_compiled(struct cw_hs_walker *walker, const struct cw_hs_blob *blob)
{
	struct cw_stack *stack = walker->stack;
	struct frame frame = {walker, .first_slot = stack->slots.count};
	uint64_t scope = blob->method ? cw_hs_scope_at(walker->hs, blob, walker->pc, !walker->live, &walker->fault) : 0;
	if (scope) {
		frame.scopes = cw_hs_scopes_of(blob, &walker->fault);
		add_scopes(&frame, scope);
	}
	if (!scope || !stack->frames.count)
		(void)(blob->method
			       ? cw_stack_add_method(walker->hs->runtime, stack, CW_FRAME_COMPILED, blob->method, -1)
			       : cw_stack_add_glue(stack, blob->name));
	struct cw_frame *outer = &stack->frames.items[stack->frames.count - 1];
	outer->pc = walker->pc;
	outer->low = walker->own_sp;
	outer->high = walker->own_sp + blob->frame_size;
	walker->callee_arguments = outer->method.argument_slots;
	if (stack->wants_slots)
		apply_map(&frame, blob);
}
