/* A class's own fields, from the rows of JDK 8 to 20 or the stream of later ones. */
#include "hotspot/hotspot.h"
#include "vm/anatomy.h"

/* A field as either form has it. */
struct record {
	uint64_t addr;
	uint64_t name_index, signature_index, offset, access_flags;
	uint16_t value_index, generic_index;
	bool is_injected; /* added by the VM, with indexes into its own symbols and not into the constant pool */
};

struct reader {
	const struct cw_hs *hs;
	const struct cw_class *class;
	struct cw_arena *arena;
	void (*visit)(void *context, const struct cw_hs_field *field);
	void *context;
	struct cw_cursor cursor;
};

/* FieldInfo::name and lookup_symbol, in oops/fieldInfo.hpp. */
static const char *text_of(struct reader *reader, uint64_t index, bool is_injected)
{
	const struct cw_hs *hs = reader->hs;
	struct cw_fault *fault = &reader->cursor.fault;
	if (!is_injected)
		return cw_hs_pool_text(hs, reader->class->description, index, reader->arena, fault);

	struct cw_ptr symbols = cw_ptr_static(hs->types, "Symbol|vmSymbols", "_vm_symbols[0]|_symbols[0]");
	return cw_hs_symbol(hs, cw_ptr_value(cw_ptr_add(symbols, (int64_t)index), fault), reader->arena, fault);
}

/* Statics lie in the mirror, which a class may not have yet (oops/instanceMirrorKlass.hpp). */
static uint64_t place_of(const struct cw_class *class, const struct record *record)
{
	if (!(record->access_flags & CW_STATIC))
		return record->offset;
	return class->class_object ? class->class_object + record->offset : 0;
}

static void report(struct reader *reader, const struct record *record)
{
	const struct cw_class *class = reader->class;
	struct cw_java_field field = {
		.name = text_of(reader, record->name_index, record->is_injected),
		.signature = text_of(reader, record->signature_index, record->is_injected),
		.declared_in = class,
		.offset = place_of(class, record),
		.flags = record->is_injected ? CW_FIELD_HIDDEN : 0,
		.modifiers = record->access_flags,
	};
	if (cw_failed(&reader->cursor.fault))
		return;

	char kind = field.signature[0];
	field.size = cw_is_reference(kind) ? reader->hs->runtime->encoding.reference_size : cw_primitive_size(kind);

	/* The collector chains the references that it meets through this field (oops/instanceRefKlass.hpp). */
	if (strcmp(field.name, "discovered") == 0 && strcmp(class->name, "java.lang.ref.Reference") == 0)
		field.flags |= CW_FIELD_UNTRACED;

	struct cw_hs_field found = {
		.field = field,
		.low = record->addr,
		.high = reader->cursor.at,
		.value_index = record->value_index,
		.generic_index = record->generic_index,
	};
	reader->visit(reader->context, &found);
}

/* Six numbers of 16 bits for each field (FieldInfo, in oops/fieldInfo.hpp). */
static void read_rows(struct reader *reader)
{
	enum { NUMBER = 2, ROW = 6 * NUMBER, OFFSET_TAG_BITS = 2 };
	/* JDK 8 does not export these (utilities/accessFlags.hpp). */
	const struct cw_types *types = reader->hs->types;
	uint64_t injected_flag = cw_types_constant_or(types, "JVM_ACC_FIELD_INTERNAL", 0x400);
	uint64_t generic_flag = cw_types_constant_or(types, "JVM_ACC_FIELD_HAS_GENERIC_SIGNATURE", 0x800);
	struct cw_cursor *cursor = &reader->cursor;

	uint64_t fewest_fields = (cursor->end - cursor->at) / (ROW + NUMBER);
	cw_checked_count(fewest_fields, UINT16_MAX, reader->class->addr, &cursor->fault);

	/* Each generic signature takes one more number, after all the rows (oops/fieldStreams.hpp). */
	struct cw_cursor generics = *cursor;
	for (uint64_t row = cursor->at; row + ROW <= cursor->end && !cw_failed(&cursor->fault); row += ROW)
		if (cw_read_uint(cursor->dump, row, NUMBER, CW_IGNORE_FAULT) & generic_flag)
			cursor->end -= NUMBER;
	generics.at = cursor->end;

	while (cursor->at + ROW <= cursor->end && !cw_failed(&cursor->fault)) {
		struct record record = {.addr = cursor->at};
		record.access_flags = cw_cursor_uint(cursor, NUMBER);
		record.name_index = cw_cursor_uint(cursor, NUMBER);
		record.signature_index = cw_cursor_uint(cursor, NUMBER);
		record.value_index = cw_cursor_uint(cursor, NUMBER);
		uint64_t low_half = cw_cursor_uint(cursor, NUMBER);
		uint64_t high_half = cw_cursor_uint(cursor, NUMBER);
		record.offset = (high_half << 16 | low_half) >> OFFSET_TAG_BITS;
		record.is_injected = record.access_flags & injected_flag;
		if (record.access_flags & generic_flag)
			record.generic_index = cw_cursor_uint(&generics, NUMBER);
		report(reader, &record);
	}
}

/* The VM exports the number of each flag's bit. */
static uint64_t field_flag(struct reader *reader, const char *name)
{
	return UINT64_C(1) << (cw_types_constant(reader->hs->types, name, &reader->cursor.fault) & 31);
}

/* FieldInfoReader::read_field_info, in oops/fieldInfo.inline.hpp. */
static void read_stream(struct reader *reader)
{
	const struct cw_hs *hs = reader->hs;
	struct cw_cursor *cursor = &reader->cursor;
	uint64_t injected_flag = field_flag(reader, "FieldInfo::FieldFlags::_ff_injected");
	uint64_t value_flag = field_flag(reader, "FieldInfo::FieldFlags::_ff_initialized");
	uint64_t generic_flag = field_flag(reader, "FieldInfo::FieldFlags::_ff_generic");
	uint64_t contended_flag = field_flag(reader, "FieldInfo::FieldFlags::_ff_contended");

	/* Only the value classes of JDK 28's preview have these. */
	int64_t flat_bit;
	bool may_be_flat = cw_types_find_constant(hs->types, "FieldInfo::FieldFlags::_ff_flat", &flat_bit);

	uint64_t klass = reader->class->addr;
	uint64_t declared = cw_checked_count(cw_hs_stream_number(hs, cursor), UINT16_MAX, klass, &cursor->fault);
	uint64_t injected = cw_checked_count(cw_hs_stream_number(hs, cursor), UINT8_MAX, klass, &cursor->fault);

	for (uint64_t i = 0; i < declared + injected && !cw_failed(&cursor->fault); i++) {
		struct record record = {.addr = cursor->at};
		record.name_index = cw_hs_stream_number(hs, cursor);
		record.signature_index = cw_hs_stream_number(hs, cursor);
		record.offset = cw_hs_stream_number(hs, cursor);
		record.access_flags = cw_hs_stream_number(hs, cursor);

		uint64_t flags = cw_hs_stream_number(hs, cursor);
		if (may_be_flat && flags >> (flat_bit & 31) & 1)
			cw_fail(&cursor->fault, CW_FAULT_UNSUPPORTED, record.addr,
				"a flattened field of a value class");
		record.is_injected = flags & injected_flag;
		if (flags & value_flag)
			record.value_index = cw_hs_stream_number(hs, cursor);
		if (flags & generic_flag)
			record.generic_index = cw_hs_stream_number(hs, cursor);
		if (flags & contended_flag)
			cw_hs_stream_number(hs, cursor);
		report(reader, &record);
	}
}

bool cw_hs_has_field_streams(const struct cw_hs *hs)
{
	return cw_member_find(hs->types, "InstanceKlass", "_fieldinfo_stream").field;
}

void cw_hs_each_field(const struct cw_hs *hs, const struct cw_class *class, struct cw_arena *arena,
		      void (*visit)(void *context, const struct cw_hs_field *field), void *context,
		      struct cw_fault *fault)
{
	if (class->element)
		return;

	bool is_stream = cw_hs_has_field_streams(hs);
	uint64_t array = cw_ptr_get(cw_hs_ptr(hs, "InstanceKlass", class->addr), "_fieldinfo_stream|_fields", fault);
	struct reader reader = {
		.hs = hs,
		.class = class,
		.arena = arena,
		.visit = visit,
		.context = context,
		.cursor = cw_hs_array(hs, array, is_stream ? 1 : 2, fault),
	};

	if (is_stream)
		read_stream(&reader);
	else
		read_rows(&reader);
	cw_fail_like(fault, &reader.cursor.fault);
}

static void add_field(void *context, const struct cw_hs_field *found)
{
	struct cw_layout_builder *builder = context;

	if (found->field.modifiers & CW_STATIC)
		CW_PUSH(&builder->statics, found->field);
	else
		CW_PUSH(&builder->fields, found->field);
}

/* The mark word, then the class, unless compact headers have put that into the mark (oops/oop.hpp). */
static void add_header(const struct cw_hs *hs, const struct cw_class *class, struct cw_layout_builder *builder)
{
	unsigned klass_size = hs->header_size - hs->word;
	struct cw_java_field field = {
		.name = klass_size ? "<mark>" : "<mark, class>",
		.signature = "J",
		.declared_in = class,
		.size = hs->word,
		.flags = CW_FIELD_HEADER | CW_FIELD_HIDDEN | (klass_size ? 0 : CW_FIELD_CLASS),
	};
	CW_PUSH(&builder->fields, field);
	if (!klass_size)
		return;

	field.name = "<class>";
	field.signature = klass_size == 4 ? "I" : "J";
	field.offset = hs->word;
	field.size = klass_size;
	field.flags |= CW_FIELD_CLASS;
	CW_PUSH(&builder->fields, field);
}

void cw_hs_class_fields(struct cw_runtime *runtime, const struct cw_class *class, struct cw_layout_builder *builder)
{
	/* It may have lost its superclass, and those fields with it. */
	cw_fail_like(&builder->fault, &class->fault);

	if (!class->super)
		add_header(runtime->vm, class, builder);
	cw_hs_each_field(runtime->vm, class, builder->arena, add_field, builder, &builder->fault);
}
