/* The tables of a class file that is being built: attributes, fields and methods. */
#include "base/limits.h"
#include "vm/classfile/builder.h"

void cw_rows_deinit(struct cw_rows *rows)
{
	cw_text_deinit(&rows->bytes);
}

void cw_put(struct cw_text *out, uint64_t value, unsigned size)
{
	while (size--)
		cw_text_add_repeated(out, (char)(value >> 8 * size), 1);
}

void cw_put_memory(struct cw_text *out, const struct cw_dump *dump, uint64_t addr, uint64_t size,
		   struct cw_fault *fault)
{
	size = cw_checked_count(size, CW_LIMIT_CLASS_TEXT_BYTES, addr, fault);
	if (!size || !cw_readable(dump, addr, size, fault))
		return;

	cw_text_add_repeated(out, 0, size);
	cw_read(dump, addr, out->bytes + out->length - size, size, fault);
}

static void put_text(struct cw_text *out, const struct cw_text *text)
{
	cw_text_add_bytes(out, cw_text_string(text), text->length);
}

void cw_put_rows(struct cw_text *out, const struct cw_rows *rows)
{
	cw_put(out, rows->count, 2);
	put_text(out, &rows->bytes);
}

void cw_rows_add(struct cw_rows *rows, const uint16_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		cw_put(&rows->bytes, numbers[i], 2);
	rows->count++;
}

void cw_attribute_add(struct cw_class_builder *builder, struct cw_rows *attributes, const char *name,
		      const struct cw_text *contents)
{
	if (!contents->length || !cw_builder_spend(builder, contents->length))
		return;

	CW_ADD_ROW(attributes, cw_pool_utf8(builder, name));
	cw_put(&attributes->bytes, contents->length, 4);
	put_text(&attributes->bytes, contents);
}

void cw_attribute_add_index(struct cw_class_builder *builder, struct cw_rows *attributes, const char *name,
			    uint16_t index)
{
	CW_SCOPED(cw_text_deinit) struct cw_text contents = {0};

	if (index)
		cw_put(&contents, index, 2);
	cw_attribute_add(builder, attributes, name, &contents);
}

static void add_counted(struct cw_class_builder *builder, struct cw_rows *attributes, const char *name,
			const struct cw_rows *rows, unsigned count_size)
{
	CW_SCOPED(cw_text_deinit) struct cw_text contents = {0};

	uint64_t most = count_size == 1 ? UINT8_MAX : UINT16_MAX;
	cw_put(&contents, cw_checked_count(rows->count, most, builder->class->description, &builder->fault),
	       count_size);
	put_text(&contents, &rows->bytes);
	cw_attribute_add(builder, attributes, name, &contents);
}

void cw_attribute_add_rows(struct cw_class_builder *builder, struct cw_rows *attributes, const char *name,
			   const struct cw_rows *rows)
{
	if (rows->count)
		add_counted(builder, attributes, name, rows, 2);
}

const char *cw_annotations_name(enum cw_annotations kind)
{
	static const char *const names[] = {
		[CW_ON_DECLARATION] = "RuntimeVisibleAnnotations",
		[CW_ON_TYPES] = "RuntimeVisibleTypeAnnotations",
		[CW_ON_PARAMETERS] = "RuntimeVisibleParameterAnnotations",
		[CW_DEFAULT_VALUE] = "AnnotationDefault",
	};
	return names[kind];
}

void cw_attribute_add_record(struct cw_class_builder *builder, const struct cw_rows *components)
{
	add_counted(builder, &builder->attributes, "Record", components, 2);
}

void cw_attribute_add_enclosing_method(struct cw_class_builder *builder, uint16_t class, uint16_t name_and_type)
{
	CW_SCOPED_ROWS row = {0};

	if (class)
		CW_ADD_ROW(&row, class, name_and_type);
	cw_attribute_add(builder, &builder->attributes, "EnclosingMethod", &row.bytes);
}

void cw_attribute_add_parameters(struct cw_class_builder *builder, struct cw_rows *attributes,
				 const struct cw_rows *parameters)
{
	if (parameters->count)
		add_counted(builder, attributes, "MethodParameters", parameters, 1);
}

static void add_member(struct cw_class_builder *builder, struct cw_rows *members, uint16_t modifiers, const char *name,
		       const char *descriptor, const struct cw_rows *attributes)
{
	uint16_t name_index = cw_pool_utf8(builder, name);

	CW_ADD_ROW(members, modifiers, name_index, cw_pool_utf8(builder, descriptor));
	cw_put_rows(&members->bytes, attributes);
}

void cw_builder_add_field(struct cw_class_builder *builder, uint32_t modifiers, const char *name,
			  const char *descriptor, const struct cw_rows *attributes)
{
	enum { FIELD_MODIFIERS = 0x50df };
	add_member(builder, &builder->fields, modifiers & FIELD_MODIFIERS, name, descriptor, attributes);
}

void cw_builder_add_method(struct cw_class_builder *builder, const struct cw_method *method,
			   const struct cw_rows *attributes)
{
	enum { METHOD_MODIFIERS = 0x1dff };
	add_member(builder, &builder->methods, method->modifiers & METHOD_MODIFIERS, method->name, method->signature,
		   attributes);
}

bool cw_builder_spend(struct cw_class_builder *builder, uint64_t size)
{
	builder->size += size;
	return builder->size <= CW_LIMIT_CLASS_TEXT_BYTES ||
	       cw_fail(&builder->fault, CW_FAULT_CORRUPT, builder->class->description, "tables too large for a class");
}

bool cw_builder_lacks(struct cw_class_builder *builder, const char *part, const struct cw_fault *fault)
{
	return cw_damage_note(&builder->result->damage, part, fault);
}
