/* What a compiled frame holds, as jitWalkFrame in codert_vm/jswalk.c finds it. compiled.h draws the frame. */
#include <inttypes.h>

#include "base/scope.h"
#include "openj9/threads/compiled.h"

/* No method has more words of arguments (JVM specification, 4.3.3). */
enum { MOST_ARGUMENT_SLOTS = 255 };

static const char *numbered(struct cw_j9_walker *walker, const char *noun, uint64_t number)
{
	return cw_arena_format(&walker->stack->arena, "%s %" PRIu64, noun, number);
}

/* `bits` is a set of slot bits, or 0. A frame may have more slots than bits; those hold no references. */
static bool has_slot_bit(struct cw_j9_walker *walker, const struct cw_j9_stack_map *map, uint64_t bits, uint64_t index)
{
	if (!bits || index / 8 >= map->slot_bytes)
		return false;
	return cw_read_uint(walker->j9->dump, bits + index / 8, 1, &walker->fault) >> index % 8 & 1;
}

static enum cw_frame_value value_by_map(const struct cw_j9_stack_map *map, bool has_bit)
{
	if (!map->full_map)
		return CW_VALUE_POSSIBLE_REFERENCE;
	return has_bit ? CW_VALUE_REFERENCE : CW_VALUE_PRIMITIVE;
}

static void add_member_in_frame(struct cw_j9_walker *walker, uint64_t addr, unsigned size, const char *name)
{
	struct cw_frame_slot slot = {
		.addr = addr, .size = size, .kind = CW_FRAME_OTHER, .holds = CW_VALUE_REFERENCE, .name = name};

	cw_stack_add_slot(walker->j9->runtime, walker->stack, slot);
}

static void add_fields_in_frame(struct cw_j9_walker *walker, uint64_t addr, const struct cw_class *class)
{
	const struct cw_layout *layout = cw_class_layout(walker->j9->runtime->model, class);

	for (size_t i = 0; i < layout->field_count; i++) {
		const struct cw_java_field *field = &layout->fields[i];
		if (cw_is_reference(field->signature[0]))
			add_member_in_frame(walker, addr + field->offset, field->size,
					    cw_arena_format(&walker->stack->arena, "%s.%s, in the frame",
							    cw_short_class_name(class->name), field->name));
	}
}

static void add_elements_in_frame(struct cw_j9_walker *walker, uint64_t addr)
{
	struct cw_object object;
	struct cw_array array;
	if (!cw_array_at(walker->j9->runtime, addr, &object, &array, &walker->fault))
		return;

	bool lies_in_stack = array.data && addr + object.span <= walker->high;
	for (uint64_t i = 0; lies_in_stack && i < array.length; i++)
		add_member_in_frame(
			walker, array.data + i * array.element_size, array.element_size,
			cw_arena_format(&walker->stack->arena, "element %" PRIu64 " of an array in the frame", i));
}

/* An object that never escapes may lie in the frame, header and all (jitWalkStackAllocatedObject). */
static void add_object_in_frame(struct cw_j9_walker *walker, uint64_t addr)
{
	const struct cw_class *class = cw_object_class(walker->j9->runtime->model, addr);
	if (!class)
		return;

	add_fields_in_frame(walker, addr, class);
	if (class->element == 'L')
		add_elements_in_frame(walker, addr);
}

/* A row of words that a run of the slot bits describes. */
struct slot_row {
	const char *noun;
	uint64_t low, count;
	uint64_t first_bit;
};

/* getObjectArgScanCursor in compiler/runtime/MethodMetaData.c. */
static struct slot_row arguments_of(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame)
{
	int64_t offset = (int16_t)cw_ptr_get(frame->map.atlas, "parmBaseOffset", &walker->fault);
	uint64_t count = (uint16_t)cw_ptr_get(frame->map.atlas, "numberOfParmSlots", &walker->fault);

	return (struct slot_row){.noun = "argument", .low = frame->bp + offset, .count = count};
}

/* getObjectTempScanCursor. They reach up to `bp`, and their bits follow those of the arguments. */
static struct slot_row temporaries_of(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame)
{
	int64_t offset = (int16_t)cw_ptr_get(frame->map.atlas, "localBaseOffset", &walker->fault);

	return (struct slot_row){
		.noun = "temporary",
		.low = frame->bp + offset,
		.count = offset < 0 ? (uint64_t)-offset / walker->j9->word : 0,
		.first_bit = arguments_of(walker, frame).count,
	};
}

/*
 * The atlas has one more set of slot bits, for the first word of each object in the frame. Before it stands the address
 * of the prologue's map, at which there are no such objects yet (getStackAllocMapFromJitPC).
 */
static uint64_t object_bits_of(struct cw_j9_walker *walker, const struct cw_j9_stack_map *map)
{
	uint64_t table = cw_ptr_get(map->atlas, "stackAllocMap", &walker->fault);
	if (!table || cw_read_word(walker->j9->dump, table, &walker->fault) == map->full_map)
		return 0;
	return table + walker->j9->word;
}

static void add_row(struct cw_j9_walker *walker, const struct cw_j9_stack_map *map, struct slot_row row)
{
	uint64_t object_bits = object_bits_of(walker, map);

	for (uint64_t i = 0; i < row.count && !cw_failed(&walker->fault); i++) {
		uint64_t addr = row.low + i * walker->j9->word;
		bool is_reference = has_slot_bit(walker, map, map->slot_bits, row.first_bit + i);
		bool starts_object = !is_reference && has_slot_bit(walker, map, object_bits, row.first_bit + i);

		/* Numbered from the highest down, as the VM's own listings have them. */
		if (starts_object)
			add_object_in_frame(walker, addr);
		else
			cw_j9_add_slot(walker, addr, CW_FRAME_LOCAL, value_by_map(map, is_reference),
				       numbered(walker, row.noun, row.count - 1 - i));
	}
}

/* They lie wherever the frames further in have saved them (jitWalkRegisterMap). */
static void add_registers(struct cw_j9_walker *walker, const struct cw_j9_stack_map *map)
{
	for (unsigned i = 0; i < walker->port->register_count; i++)
		if (walker->saved_at[i])
			cw_j9_add_slot(walker, walker->saved_at[i], CW_FRAME_REGISTER,
				       value_by_map(map, map->register_bits >> i & 1), walker->port->register_names[i]);
}

/*
 * A loop may step a pointer through an array. The array itself is then kept in a slot that has no bit, but is listed in
 * a table of the atlas (walkJITFrameSlotsForInternalPointers in compiler/runtime/MethodMetaData.c):
 *
 *	a word		the prologue's map, at which these slots are not yet set
 *	1, 2 bytes	the size of the table, and the number of the first slot
 *	2, 1		the offset of that slot from `bp`, and the number of arrays
 *	1, 1, n		for each array: its slot, counted from the first; and the slots that point into it
 */
static void add_pinned_arrays(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame)
{
	enum { SIZE_AND_NUMBER = 3 };
	const struct cw_j9 *j9 = walker->j9;
	uint64_t table = cw_ptr_get(frame->map.atlas, "internalPointerMap", &walker->fault);
	if (!table || cw_read_word(j9->dump, table, &walker->fault) == frame->map.full_map)
		return;

	struct cw_cursor cursor = cw_cursor_at(j9->dump, table + j9->word + SIZE_AND_NUMBER, UINT32_MAX);
	uint64_t first_slot = frame->bp + (int16_t)cw_cursor_uint(&cursor, 2);
	uint64_t count = cw_cursor_uint(&cursor, 1);

	for (uint64_t i = 0; i < count && !cw_failed(&cursor.fault); i++) {
		uint64_t slot = first_slot + cw_cursor_uint(&cursor, 1) * j9->word;
		cw_cursor_skip(&cursor, cw_cursor_uint(&cursor, 1));
		cw_j9_add_slot(walker, slot, CW_FRAME_OTHER, CW_VALUE_REFERENCE, numbered(walker, "pinned array", i));
	}
	cw_fail_like(&walker->fault, &cursor.fault);
}

/* Returns the next J9OSRFrame: each is followed by its operands and then its locals (jitWalkOSRFrame). */
static struct cw_ptr add_osr_frame(struct cw_j9_walker *walker, struct cw_ptr osr_frame)
{
	struct cw_fault *fault = &walker->fault;
	unsigned word = walker->j9->word;
	uint64_t locals = cw_ptr_add(osr_frame, 1).addr + cw_ptr_count(osr_frame, "maxStack", UINT16_MAX, fault) * word;
	uint64_t low = locals - cw_ptr_count(osr_frame, "pendingStackHeight", UINT16_MAX, fault) * word;
	uint64_t high = locals + cw_ptr_count(osr_frame, "numberOfLocals", UINT16_MAX, fault) * word;

	for (uint64_t at = low; at < high && !cw_failed(fault); at += word)
		cw_j9_add_slot(walker, at, CW_FRAME_OTHER, CW_VALUE_POSSIBLE_REFERENCE, "kept for the interpreter");

	CW_WALK (records, cw_ptr_follow(osr_frame, "monitorEnterRecords"), "next", &walker->stack->damage, "stack")
		cw_j9_add_slot(walker, cw_ptr_address(cw_ptr_member(records.node, "object"), fault), CW_FRAME_MONITOR,
			       CW_VALUE_REFERENCE, "locked");
	return cw_ptr_to(osr_frame.type, high);
}

/* A frame that is to be decompiled has had its values copied out, for each method inlined in it (jitWalkOSRBuffer). */
static void add_osr_buffer(struct cw_j9_walker *walker, struct cw_ptr decompilation)
{
	struct cw_ptr buffer = cw_ptr_member(decompilation, "osrBuffer");
	uint64_t count = cw_ptr_count(buffer, "numberOfFrames", UINT16_MAX, &walker->fault);
	struct cw_ptr osr_frame = cw_ptr_cast(cw_ptr_add(buffer, 1), "J9OSRFrame");

	for (uint64_t i = 0; i < count && !cw_failed(&walker->fault) && cw_stack_has_room(walker->stack); i++)
		osr_frame = add_osr_frame(walker, osr_frame);
}

/* While the code may run, no class is unloaded that has a method inlined anywhere in it (markClassesInInlineRanges). */
static void add_inlined_classes(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame)
{
	struct cw_runtime *runtime = walker->j9->runtime;
	uint64_t count = cw_j9_inlined_call_count(frame, &walker->fault);
	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};

	for (uint64_t i = 0; i < count && !cw_failed(&walker->fault); i++) {
		uint64_t addr = cw_j9_inlined_method(walker->j9, cw_j9_inlined_call(frame, i), &walker->fault);
		struct cw_method method;
		if (!addr || !cw_method_at(runtime, addr, &walker->stack->arena, &method, CW_IGNORE_FAULT))
			continue;

		const struct cw_class *class = method.class;
		bool can_be_unloaded = !class->loader->role || class->flags & CW_CLASS_ANONYMOUS;
		if (can_be_unloaded && cw_table_visit(&seen, class->addr))
			cw_stack_add_slot(runtime, walker->stack,
					  (struct cw_frame_slot){.kind = CW_FRAME_OTHER,
								 .holds = CW_VALUE_REFERENCE,
								 .name = "class of an inlined method",
								 .value = class->class_object});
	}
}

void cw_j9_add_mapped_slots(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame)
{
	if (!frame->map.atlas.addr)
		return;

	add_row(walker, &frame->map, arguments_of(walker, frame));
	add_row(walker, &frame->map, temporaries_of(walker, frame));
	add_registers(walker, &frame->map);

	add_pinned_arrays(walker, frame);
	add_inlined_classes(walker, frame);
	if (cw_ptr_is_set(frame->decompilation))
		add_osr_buffer(walker, frame->decompilation);
}

/* The prologue has a map of its own, for the arguments on the stack and those still in registers. */
void cw_j9_add_unbuilt_slots(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame)
{
	if (!frame->map.atlas.addr)
		return;

	add_row(walker, &frame->map, arguments_of(walker, frame));
	add_registers(walker, &frame->map);
}

/* Maps hold only at calls. This also covers the callers' registers, which may be saved in the frame, or not yet. */
void cw_j9_add_running_slots(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame,
			     const struct cw_registers *live)
{
	struct cw_runtime *runtime = walker->j9->runtime;
	uint64_t argument_slots = cw_ptr_count(frame->metadata, "slots", MOST_ARGUMENT_SLOTS, &walker->fault);
	uint64_t arguments_end = frame->bp + (1 + argument_slots) * walker->j9->word;

	cw_stack_scan_memory(runtime, walker->stack, frame->sp, CW_MIN(arguments_end, walker->high));
	cw_stack_scan_registers(runtime, walker->stack, live);
	add_inlined_classes(walker, frame);
}

/* Upstream types them by the signature of the method that is being looked for (jitWalkResolveMethodFrame). */
void cw_j9_add_pending_arguments(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame)
{
	unsigned word = walker->j9->word;
	uint64_t save_area = frame->bp - walker->port->saves(frame->metadata, &walker->fault).bytes_below_bp;
	uint64_t end = CW_MIN(save_area, frame->sp + MOST_ARGUMENT_SLOTS * word);

	for (uint64_t at = frame->sp; at < end; at += word)
		cw_j9_add_slot(walker, at, CW_FRAME_OTHER, CW_VALUE_POSSIBLE_REFERENCE, "outgoing argument");
}
