/* A class's own fields, from the rows of JDK 8 to 17 or the stream of later ones. */
#include "hotspot/hotspot.h"
#include "vm/anatomy.h"

struct record {
	uint64_t low, name, signature, offset, access;
	bool is_injected;
};

struct reader {
	const struct cw_hs *hs;
	const struct cw_class *class;
	struct cw_arena *arena;
	void (*visit)(void *context, const struct cw_hs_field *field);
	void *context;
	struct cw_cursor cursor;
};

static const char *text_of(struct reader *reader, uint64_t index, bool is_injected)
{
	const struct cw_hs *hs = reader->hs;
	struct cw_fault *fault = &reader->cursor.fault;
	if (!is_injected)
		return cw_hs_pool_text(hs, reader->class->description, index, reader->arena, fault);
	struct cw_ptr symbols = cw_ptr_static(hs->types, "Symbol|vmSymbols", "_vm_symbols[0]|_symbols[0]");
	return cw_hs_symbol(hs, cw_ptr_value(cw_ptr_add(symbols, (int64_t)index), fault), reader->arena, fault);
}

static void report(struct reader *reader, struct record record)
{
	const struct cw_class *class = reader->class;
	struct cw_java_field field = {
		.name = text_of(reader, record.name, record.is_injected),
		.signature = text_of(reader, record.signature, record.is_injected),
		.declared_in = class,
		.offset = !(record.access & CW_STATIC) ? record.offset
			  : class->class_object	       ? class->class_object + record.offset
						       : 0,
		.flags = record.is_injected ? CW_FIELD_HIDDEN : 0,
		.modifiers = record.access,
	};
	if (cw_failed(&reader->cursor.fault))
		return;
	field.size = cw_is_reference(field.signature[0]) ? reader->hs->runtime->encoding.reference_size
							 : cw_primitive_size(field.signature[0]);
	if (strcmp(field.name, "discovered") == 0 && strcmp(class->name, "java.lang.ref.Reference") == 0)
		field.flags |= CW_FIELD_UNTRACED;
	reader->visit(reader->context, &(struct cw_hs_field){field, record.low, reader->cursor.at});
}

static void read_rows(struct reader *reader)
{
	enum { ROW = 12, TAG_BITS = 2 };
	const struct cw_types *types = reader->hs->types;
	uint64_t injected = cw_types_constant_or(types, "JVM_ACC_FIELD_INTERNAL", 0x400);
	uint64_t generic = cw_types_constant_or(types, "JVM_ACC_FIELD_HAS_GENERIC_SIGNATURE", 0x800);
	struct cw_cursor *cursor = &reader->cursor;
	cw_checked_count((cursor->end - cursor->at) / (ROW + 2), UINT16_MAX, reader->class->addr, &cursor->fault);
	while (cursor->at + ROW <= cursor->end && !cw_failed(&cursor->fault)) {
		struct record record = {cursor->at};
		record.access = cw_cursor_uint(cursor, 2);
		record.name = cw_cursor_uint(cursor, 2);
		record.signature = cw_cursor_uint(cursor, 2);
		cw_cursor_skip(cursor, 2);
		record.offset = cw_cursor_uint(cursor, 2);
		record.offset = (record.offset | cw_cursor_uint(cursor, 2) << 16) >> TAG_BITS;
		record.is_injected = record.access & injected;
		/* Each generic signature takes one more number, at the far end. */
		cursor->end -= record.access & generic ? 2 : 0;
		report(reader, record);
	}
}

static void read_stream(struct reader *reader)
{
	static const char *const with_number[] = {"FieldInfo::FieldFlags::_ff_initialized",
						  "FieldInfo::FieldFlags::_ff_generic",
						  "FieldInfo::FieldFlags::_ff_contended"};
	const struct cw_hs *hs = reader->hs;
	struct cw_cursor *cursor = &reader->cursor;
	uint64_t extras = 0, injected = UINT64_C(1)
					<< (cw_types_constant(hs->types, "FieldInfo::FieldFlags::_ff_injected",
							      &cursor->fault) &
					    31);
	for (size_t i = 0; i < CW_COUNT(with_number); i++)
		extras |= UINT64_C(1) << (cw_types_constant(hs->types, with_number[i], &cursor->fault) & 31);
	uint64_t declared =
		cw_checked_count(cw_hs_stream_number(hs, cursor), UINT16_MAX, reader->class->addr, &cursor->fault);
	uint64_t added =
		cw_checked_count(cw_hs_stream_number(hs, cursor), UINT8_MAX, reader->class->addr, &cursor->fault);
	for (uint64_t count = declared + added; count && !cw_failed(&cursor->fault); count--) {
		struct record record = {cursor->at};
		record.name = cw_hs_stream_number(hs, cursor);
		record.signature = cw_hs_stream_number(hs, cursor);
		record.offset = cw_hs_stream_number(hs, cursor);
		record.access = cw_hs_stream_number(hs, cursor);
		uint64_t flags = cw_hs_stream_number(hs, cursor);
		record.is_injected = flags & injected;
		for (int left = __builtin_popcountll(flags & extras); left; left--)
			cw_hs_stream_number(hs, cursor);
		report(reader, record);
	}
}

void cw_hs_each_field(const struct cw_hs *hs, const struct cw_class *class, struct cw_arena *arena,
		      void (*visit)(void *context, const struct cw_hs_field *field), void *context,
		      struct cw_fault *fault)
{
	struct cw_ptr klass = cw_hs_ptr(hs, "InstanceKlass", class->addr);
	bool is_stream = cw_ptr_has(klass, "_fieldinfo_stream");
	if (class->element)
		return;
	struct reader reader = {
		hs,
		class,
		arena,
		visit,
		context,
		cw_hs_array(hs, cw_ptr_get(klass, "_fieldinfo_stream|_fields", fault), is_stream ? 1 : 2, fault)};
	(is_stream ? read_stream : read_rows)(&reader);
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

void cw_hs_class_fields(struct cw_runtime *runtime, const struct cw_class *class, struct cw_layout_builder *builder)
{
	const struct cw_hs *hs = runtime->vm;
	unsigned flags = CW_FIELD_HEADER | CW_FIELD_HIDDEN, klass_size = hs->header_size - hs->word;
	if (!class->super)
		CW_PUSH(&builder->fields,
			(struct cw_java_field){klass_size ? "<mark>" : "<mark, class>", "J", class, 0, hs->word,
					       klass_size ? flags : flags | CW_FIELD_CLASS});
	if (!class->super && klass_size)
		CW_PUSH(&builder->fields, (struct cw_java_field){"<class>", klass_size == 4 ? "I" : "J", class,
								 hs->word, klass_size, flags | CW_FIELD_CLASS});
	cw_hs_each_field(hs, class, builder->arena, add_field, builder, &builder->fault);
}
