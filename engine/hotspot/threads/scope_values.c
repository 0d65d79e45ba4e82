/* The values in a compiled frame's scopes: see ScopeValue::read_from and what it calls, in code/debugInfo.cpp. */
#include <inttypes.h>

#include "hotspot/heap/zgc.h"
#include "hotspot/threads/walker.h"

enum { LONGEST_STREAM = 1 << 20, DEEPEST_NESTING = 256, MOST_FIELDS_SHOWN = 8, NARROW_SIZE = 4, SLOT_SIZE = 4 };

enum value_kind {
	LOCATION,
	CONSTANT_INT,
	CONSTANT_OOP,
	CONSTANT_LONG,
	CONSTANT_DOUBLE,
	OBJECT,	   /* one that escape analysis removed, with the values of its fields */
	OBJECT_ID, /* one of those, described earlier */
	BOXED_OBJECT,
	MARKER,
	OBJECT_MERGE, /* one of several, chosen by a value in the frame */
};

struct reader {
	struct cw_hs_values *values;
	const struct cw_hs *hs;
	struct cw_cursor stream;
	unsigned depth;
};

static struct cw_frame_slot read_value(struct reader *reader);

static struct reader reader_at(struct cw_hs_values *values, uint64_t offset)
{
	const struct cw_hs *hs = values->walker->hs;
	return (struct reader){.values = values,
			       .hs = hs,
			       .stream = cw_cursor_at(hs->dump, values->scopes.data + offset, LONGEST_STREAM)};
}

static uint32_t read_number(struct reader *reader)
{
	return cw_hs_stream_number(reader->hs, &reader->stream);
}

static uint32_t read_count(struct reader *reader)
{
	return cw_checked_count(read_number(reader), UINT16_MAX, reader->stream.at, &reader->stream.fault);
}

static bool is_sound(const struct reader *reader)
{
	return !cw_failed(&reader->stream.fault);
}

static uint64_t constant(const struct reader *reader, const char *name)
{
	return cw_types_constant(reader->hs->types, name, &reader->values->walker->fault);
}

/* Some processors' registers hold every float as a double. The slot has the float's bits, and so no address. */
static struct cw_frame_slot narrowed_float(const struct cw_hs *hs, uint64_t addr)
{
	struct cw_frame_slot slot = {.size = sizeof(float), .holds = CW_VALUE_PRIMITIVE};
	uint64_t wide = cw_read_uint(hs->dump, addr, sizeof(double), &slot.fault);
	union {
		float number;
		uint32_t bits;
	} narrow = {(float)cw_real_from_bits(wide, sizeof wide)};

	slot.value = narrow.bits;
	return slot;
}

/* A type, whether it is in a register, and which one or which slot, in one number (code/location.hpp). */
static struct cw_frame_slot read_location(struct reader *reader)
{
	const struct cw_hs_frame *frame = reader->values->frame;
	uint32_t bits = read_number(reader);
	uint64_t type = bits & constant(reader, "Location::TYPE_MASK");
	uint64_t place = bits >> (constant(reader, "Location::OFFSET_SHIFT") & 31);

	bool is_in_register = bits & constant(reader, "Location::WHERE_MASK");
	uint64_t addr = is_in_register ? cw_hs_register_address(reader->values->walker, frame, place)
				       : frame->at.own_sp + SLOT_SIZE * place;
	if (!addr || type == constant(reader, "Location::invalid"))
		return (struct cw_frame_slot){.holds = CW_VALUE_UNTYPED};

	if (type == constant(reader, "Location::float_in_dbl")) {
		reader->values->walker->stack->rests_on_values = true;
		return narrowed_float(reader->hs, addr);
	}

	bool is_narrow = type == constant(reader, "Location::narrowoop");
	if (is_narrow && is_in_register)
		addr = cw_hs_narrow_in_register(reader->hs, addr);

	bool is_reference = is_narrow || type == constant(reader, "Location::oop");
	bool is_half_word = is_narrow || type == constant(reader, "Location::normal");
	return (struct cw_frame_slot){.addr = addr,
				      .size = is_half_word ? NARROW_SIZE : reader->hs->word,
				      .holds = is_reference ? CW_VALUE_REFERENCE : CW_VALUE_PRIMITIVE};
}

static struct cw_frame_slot primitive(uint64_t bits)
{
	return (struct cw_frame_slot){.holds = CW_VALUE_PRIMITIVE, .value = bits};
}

/* The low half comes first (CompressedReadStream::read_long). */
static struct cw_frame_slot read_long(struct reader *reader)
{
	uint32_t low = cw_hs_stream_signed(reader->hs, &reader->stream);
	uint32_t high = cw_hs_stream_signed(reader->hs, &reader->stream);

	return primitive((uint64_t)high << 32 | low);
}

/* The high half comes first, and each has its bits reversed, so that round numbers are short (read_double). */
static struct cw_frame_slot read_double(struct reader *reader)
{
	uint64_t bits = 0;

	for (unsigned half = 0; half < 2; half++) {
		uint32_t reversed = read_number(reader);
		for (unsigned bit = 0; bit < 32; bit++)
			bits = bits << 1 | (reversed >> bit & 1);
	}
	return primitive(bits);
}

/* They count from 1, and 0 is null (nmethod::oop_at). */
static struct cw_frame_slot read_constant_oop(struct reader *reader)
{
	struct cw_frame_slot slot = {.holds = CW_VALUE_REFERENCE};
	uint64_t index = read_number(reader);

	if (!index)
		return slot;

	const struct cw_hs *hs = reader->hs;
	uint64_t stored = cw_read_word(hs->dump, reader->values->scopes.oops + (index - 1) * hs->word, &slot.fault);
	slot.value = cw_hs_z_current_address(hs, stored, cw_hs_z_code_colour(hs, &reader->values->frame->blob));
	return slot;
}

/* The bits of a value, wherever it is kept; of a reference, the object. */
static uint64_t content_of(const struct reader *reader, const struct cw_frame_slot *slot, struct cw_fault *fault)
{
	struct cw_runtime *runtime = reader->hs->runtime;
	bool is_reference = slot->holds == CW_VALUE_REFERENCE;
	unsigned size = slot->addr ? slot->size : reader->hs->word;
	if (slot->addr && is_reference && reader->values->walker->stack->narrow_references)
		size = runtime->encoding.reference_size;

	cw_fail_like(fault, &slot->fault);
	uint64_t bits = slot->addr ? cw_read_uint(runtime->dump, slot->addr, size, fault) : slot->value;
	return is_reference ? cw_decode_reference(&runtime->encoding, bits, size)
			    : (uint64_t)cw_sign_extend(bits, 8 * size);
}

/* The scope gives no types. A number that is too large to be a likely integer may be the bits of a float. */
static void describe_field(const struct reader *reader, const struct cw_frame_slot *field, struct cw_text *text)
{
	enum { LARGEST_DECIMAL = 1 << 23 };
	struct cw_fault fault = {0};
	int64_t content = (int64_t)content_of(reader, field, &fault);

	if (cw_failed(&fault))
		cw_text_add(text, "unreadable");
	else if (field->holds == CW_VALUE_ELIMINATED)
		cw_text_add(text, "another such");
	else if (field->holds == CW_VALUE_REFERENCE && !content)
		cw_text_add(text, "null");
	else if (field->holds == CW_VALUE_PRIMITIVE && content > -LARGEST_DECIMAL && content < LARGEST_DECIMAL)
		cw_text_printf(text, "%" PRId64, content);
	else
		cw_text_printf(text, "0x%" PRIx64, (uint64_t)content);
}

/* Reads the values of an object's fields, and describes the first few. */
static void read_fields(struct reader *reader, struct cw_text *text)
{
	uint32_t count = read_count(reader);
	unsigned shown = 0;

	for (uint32_t i = 0; i < count && is_sound(reader); i++) {
		struct cw_frame_slot field = read_value(reader);
		if (field.holds == CW_VALUE_UNTYPED || shown > MOST_FIELDS_SHOWN)
			continue;

		cw_text_add(text, shown ? ", " : "");
		if (shown++ == MOST_FIELDS_SHOWN)
			cw_text_add(text, "...");
		else
			describe_field(reader, &field, text);
	}
}

/* From JDK 22 on, a flag of one byte comes first. The class that is next otherwise starts with a higher byte. */
static void skip_root_flag(struct reader *reader)
{
	struct cw_cursor ahead = reader->stream;

	if (cw_cursor_uint(&ahead, 1) <= 1)
		reader->stream = ahead;
}

/* See ObjectValue::read_object. */
static struct cw_frame_slot read_object(struct reader *reader)
{
	skip_root_flag(reader);
	struct cw_frame_slot mirror = read_value(reader);
	const struct cw_class *class =
		cw_class_mirrored_by(reader->hs->runtime->model, content_of(reader, &mirror, CW_IGNORE_FAULT));

	CW_SCOPED(cw_text_deinit) struct cw_text fields = {0};
	read_fields(reader, &fields);

	return (struct cw_frame_slot){
		.holds = CW_VALUE_ELIMINATED,
		.remark = cw_arena_format(&reader->values->walker->stack->arena, "%s {%s}, scalar-replaced",
					  class ? class->name : "an object of unknown class", cw_text_string(&fields))};
}

/* See ObjectMergeValue::select. If the selector chooses none, the object was really allocated. */
static struct cw_frame_slot read_merge(struct reader *reader)
{
	enum { ALLOCATED = -1 };
	reader->values->walker->stack->rests_on_values = true;
	struct cw_frame_slot selector = read_value(reader);
	struct cw_frame_slot allocated = read_value(reader);

	struct cw_fault fault = {0};
	int32_t index = (int32_t)content_of(reader, &selector, &fault);
	bool is_chosen = selector.holds == CW_VALUE_PRIMITIVE && !cw_failed(&fault);
	struct cw_frame_slot chosen = {.holds = CW_VALUE_ELIMINATED,
				       .remark = "one of several objects, scalar-replaced"};
	if (is_chosen && index == ALLOCATED)
		chosen = allocated;

	uint32_t count = read_count(reader);
	for (uint32_t i = 0; i < count && is_sound(reader); i++) {
		struct cw_frame_slot candidate = read_value(reader);
		if (is_chosen && i == (uint32_t)index)
			chosen = candidate;
	}
	return chosen;
}

/* An object is noted before it is read, as its fields may lead back to it. */
static struct cw_frame_slot read_removed(struct reader *reader, enum value_kind kind)
{
	struct cw_hs_values *values = reader->values;
	size_t index = values->removed.count;
	struct cw_frame_slot slot = {.holds = CW_VALUE_ELIMINATED, .remark = "scalar-replaced"};
	CW_PUSH(&values->removed, (struct cw_hs_removed_object){.id = read_number(reader), .slot = slot});

	if (reader->depth == DEEPEST_NESTING || index > UINT16_MAX) {
		cw_fail(&reader->stream.fault, CW_FAULT_CORRUPT, reader->stream.at, "removed objects that have no end");
		return slot;
	}
	reader->depth++;
	slot = kind == OBJECT_MERGE ? read_merge(reader) : read_object(reader);
	reader->depth--;

	values->removed.items[index].slot = slot;
	return slot;
}

static struct cw_frame_slot find_removed(struct reader *reader)
{
	uint32_t id = read_number(reader);

	CW_EACH (object, &reader->values->removed)
		if (object->id == id)
			return object->slot;
	return (struct cw_frame_slot){.holds = CW_VALUE_ELIMINATED, .remark = "scalar-replaced"};
}

/* A value that is nowhere is untyped. The slot has no name or kind yet. */
static struct cw_frame_slot read_value(struct reader *reader)
{
	uint32_t kind = read_number(reader);

	switch (kind) {
	case LOCATION:
		return read_location(reader);
	case CONSTANT_INT:
		return primitive((uint64_t)cw_hs_stream_signed(reader->hs, &reader->stream));
	case CONSTANT_OOP:
		return read_constant_oop(reader);
	case CONSTANT_LONG:
		return read_long(reader);
	case CONSTANT_DOUBLE:
		return read_double(reader);
	case OBJECT:
	case BOXED_OBJECT:
	case OBJECT_MERGE:
		return read_removed(reader, kind);
	case OBJECT_ID:
		return find_removed(reader);
	case MARKER:
		break;
	default:
		cw_fail(&reader->stream.fault, CW_FAULT_UNSUPPORTED, reader->stream.at,
			"a new kind of value in a scope");
	}
	return (struct cw_frame_slot){.holds = CW_VALUE_UNTYPED};
}

/* See ScopeDesc::decode_object_values. */
void cw_hs_values_init(struct cw_hs_values *values, struct cw_hs_walker *walker, const struct cw_hs_frame *frame,
		       uint64_t objects)
{
	*values = (struct cw_hs_values){
		.walker = walker, .frame = frame, .scopes = cw_hs_scopes_of(&frame->blob, &walker->fault)};
	if (!objects)
		return;

	struct reader reader = reader_at(values, objects);
	for (uint32_t left = read_count(&reader); left && is_sound(&reader); left--)
		read_value(&reader);
	cw_damage_note(&walker->stack->damage, "stack", &reader.stream.fault);
}

void cw_hs_values_deinit(struct cw_hs_values *values)
{
	CW_VECTOR_DEINIT(&values->removed);
}

/* The place of the lock, its object, and whether the compiler did away with the locking (MonitorValue). */
static struct cw_frame_slot read_monitor(struct reader *reader)
{
	read_number(reader);
	struct cw_frame_slot object = read_value(reader);
	cw_cursor_skip(&reader->stream, 1);
	return object;
}

/* Where a word has 32 bits, a long or a double is two values, the high half first (Compile::FillLocArray). */
static void join_halves(const struct reader *reader, const struct cw_frame_slot *high, struct cw_frame_slot *low)
{
	if (high->holds != CW_VALUE_PRIMITIVE) {
		cw_fail(&low->fault, CW_FAULT_CORRUPT, reader->stream.at, "a long or a double with only one half");
		return;
	}

	if (!low->addr || high->addr != low->addr + SLOT_SIZE) {
		low->value =
			content_of(reader, high, &low->fault) << 32 | (uint32_t)content_of(reader, low, &low->fault);
		low->addr = 0;
	}
	low->size = sizeof(uint64_t);
}

void cw_hs_add_values(struct cw_hs_values *values, uint64_t offset, enum cw_frame_slot_kind kind,
		      const struct cw_method_tables *tables)
{
	struct cw_stack *stack = values->walker->stack;
	struct reader reader = reader_at(values, offset);
	uint32_t count = offset ? read_count(&reader) : 0;
	struct cw_frame_slot slot = {0};

	for (uint32_t i = 0; i < count && is_sound(&reader); i++) {
		struct cw_frame_slot before = slot;
		slot = kind == CW_FRAME_MONITOR ? read_monitor(&reader) : read_value(&reader);

		/* What the compiler no longer keeps has no value to show. */
		if (slot.holds == CW_VALUE_UNTYPED || !is_sound(&reader))
			continue;

		slot.kind = kind;
		slot.name = kind == CW_FRAME_MONITOR ? "locked" : "operand";
		if (kind == CW_FRAME_LOCAL) {
			struct cw_frame_slot local = cw_local_slot(reader.hs->runtime, stack, tables, i);
			slot.name = local.name;
			slot.signature = local.signature;

			bool is_wide = slot.signature && strchr("JD", slot.signature[0]);
			if (is_wide && reader.hs->word == SLOT_SIZE && slot.holds == CW_VALUE_PRIMITIVE)
				join_halves(&reader, &before, &slot);
		}
		cw_stack_add_slot(reader.hs->runtime, stack, slot);
	}
	cw_damage_note(&stack->damage, "stack", &reader.stream.fault);
}
