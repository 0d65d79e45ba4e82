/* The fields and methods of a class file, with their annotations. */
#include "hotspot/anatomy/rebuild.h"

static void put_array(const struct cw_hs *hs, struct cw_text *out, uint64_t array, struct cw_fault *fault)
{
	struct cw_cursor bytes = cw_hs_array(hs, array, 1, fault);
	cw_put_memory(out, hs->dump, bytes.at, bytes.end - bytes.at, fault);
}

void cw_hs_rebuild_annotations(struct cw_class_builder *builder, struct cw_rows *attributes, enum cw_annotations kind,
			       uint64_t array)
{
	CW_SCOPED(cw_text_deinit) struct cw_text contents = {0};
	struct cw_fault fault = {0};

	put_array(builder->runtime->vm, &contents, array, &fault);
	if (!cw_builder_lacks(builder, "annotations", &fault))
		cw_attribute_add(builder, attributes, cw_annotations_name(kind), &contents);
}

/* Only later releases export the members, which have always been in this order. */
uint64_t cw_hs_annotations_of(struct cw_class_builder *builder, enum cw_hs_annotated part)
{
	static const char *const names[] = {
		[CW_HS_OF_CLASS] = "_class_annotations",
		[CW_HS_OF_FIELDS] = "_fields_annotations",
		[CW_HS_OF_CLASS_TYPES] = "_class_type_annotations",
		[CW_HS_OF_FIELD_TYPES] = "_fields_type_annotations",
	};
	const struct cw_hs *hs = builder->runtime->vm;
	struct cw_fault fault = {0};

	struct cw_member member = cw_member_find(hs->types, "Annotations", names[part]);
	uint64_t offset = member.field ? cw_member_offset(member, &fault) : (uint64_t)part * hs->word;
	uint64_t all = cw_ptr_get(cw_hs_ptr(hs, "InstanceKlass", builder->class->addr), "_annotations", &fault);
	uint64_t array = all ? cw_read_word(hs->dump, all + offset, &fault) : 0;
	return cw_builder_lacks(builder, "annotations", &fault) ? 0 : array;
}

struct field_reader {
	struct cw_class_builder *builder;
	uint64_t annotations, type_annotations; /* each has an array for each field; or 0 */
};

static void add_field_annotations(struct cw_class_builder *builder, struct cw_rows *attributes,
				  enum cw_annotations kind, uint64_t arrays)
{
	const struct cw_hs *hs = builder->runtime->vm;
	struct cw_fault fault = {0};
	if (!arrays)
		return;

	struct cw_cursor cursor = cw_hs_array(hs, arrays, hs->word, &fault);
	cw_cursor_skip(&cursor, builder->fields.count * hs->word);
	cw_hs_rebuild_annotations(builder, attributes, kind, cw_cursor_uint(&cursor, hs->word));
	cw_fail_like(&fault, &cursor.fault);
	cw_builder_lacks(builder, "annotations", &fault);
}

static void add_field(void *context, const struct cw_hs_field *found)
{
	const struct field_reader *reader = context;
	struct cw_class_builder *builder = reader->builder;
	CW_SCOPED_ROWS attributes = {0};
	if (found->field.flags & CW_FIELD_HIDDEN || cw_failed(&builder->fault))
		return;

	cw_attribute_add_index(builder, &attributes, "ConstantValue", found->value_index);
	cw_attribute_add_index(builder, &attributes, "Signature", found->generic_index);
	add_field_annotations(builder, &attributes, CW_ON_DECLARATION, reader->annotations);
	add_field_annotations(builder, &attributes, CW_ON_TYPES, reader->type_annotations);
	cw_builder_add_field(builder, found->field.modifiers, found->field.name, found->field.signature, &attributes);
}

void cw_hs_rebuild_fields(struct cw_class_builder *builder)
{
	struct field_reader reader = {.builder = builder,
				      .annotations = cw_hs_annotations_of(builder, CW_HS_OF_FIELDS)};
	reader.type_annotations = cw_hs_annotations_of(builder, CW_HS_OF_FIELD_TYPES);

	cw_hs_each_field(builder->runtime->vm, builder->class, &builder->arena, add_field, &reader, &builder->fault);
}

/* Adds a row for each element of one of a ConstMethod's tables: those of its members that `names` lists, up to NULL. */
static void copy_table(const struct cw_hs *hs, struct cw_hs_span table, const char *type, const char *const *names,
		       struct cw_rows *rows, struct cw_fault *fault)
{
	struct cw_ptr element = cw_hs_ptr(hs, type, table.low);

	for (; element.addr < table.high && !cw_failed(fault); element = cw_ptr_add(element, 1)) {
		for (const char *const *name = names; *name; name++)
			cw_put(&rows->bytes, cw_ptr_get(element, *name, fault), 2);
		rows->count++;
	}
}

/* The VM merges the file's two tables: a variable of a generic type has a signature too. */
static void copy_locals(const struct cw_hs *hs, struct cw_hs_span table, struct cw_code_attribute *code)
{
	struct cw_fault *fault = &code->fault;
	struct cw_ptr element = cw_hs_ptr(hs, "LocalVariableTableElement", table.low);

	for (; element.addr < table.high && !cw_failed(fault); element = cw_ptr_add(element, 1)) {
		uint16_t start = cw_ptr_get(element, "start_bci", fault);
		uint16_t length = cw_ptr_get(element, "length", fault);
		uint16_t name = cw_ptr_get(element, "name_cp_index", fault);
		uint16_t slot = cw_ptr_get(element, "slot", fault);
		CW_ADD_ROW(&code->locals, start, length, name, cw_ptr_get(element, "descriptor_cp_index", fault), slot);

		uint16_t signature = cw_ptr_get(element, "signature_cp_index", fault);
		if (signature)
			CW_ADD_ROW(&code->local_types, start, length, name, signature, slot);
	}
}

static void add_code(struct cw_class_builder *builder, const struct cw_method *method,
		     const struct cw_hs_method_parts *parts, struct cw_rows *attributes)
{
	static const char *const handler[] = {"start_pc", "end_pc", "handler_pc", "catch_type_index", NULL};
	const struct cw_hs *hs = builder->runtime->vm;
	CW_SCOPED(cw_code_attribute_deinit) struct cw_code_attribute code;
	cw_code_attribute_init(builder, method, &code);

	copy_table(hs, parts->handlers, "ExceptionTableElement", handler, &code.handlers, &code.fault);
	copy_locals(hs, parts->locals, &code);
	put_array(hs, &code.stack_map, cw_ptr_get(parts->header, "_stackmap_data", &code.fault), &code.fault);
	cw_attribute_add_code(builder, attributes, method, &code);
}

static void add_declaration(struct cw_class_builder *builder, const struct cw_hs_method_parts *parts,
			    struct cw_rows *attributes)
{
	static const char *const exception[] = {"class_cp_index", NULL};
	const struct cw_hs *hs = builder->runtime->vm;
	struct cw_fault *fault = &builder->fault;

	CW_SCOPED_ROWS thrown = {0};
	copy_table(hs, parts->exceptions, "CheckedExceptionElement", exception, &thrown, fault);
	cw_attribute_add_rows(builder, attributes, "Exceptions", &thrown);

	/* The members of a MethodParametersElement are not exported: a name's index, and flags. */
	CW_SCOPED_ROWS parameters = {0};
	for (uint64_t at = parts->parameters.low; at < parts->parameters.high; at += 4)
		CW_ADD_ROW(&parameters, cw_read_uint(hs->dump, at, 2, fault), cw_read_uint(hs->dump, at + 2, 2, fault));
	cw_attribute_add_parameters(builder, attributes, &parameters);

	if (parts->signature.low < parts->signature.high)
		cw_attribute_add_index(builder, attributes, "Signature",
				       cw_read_uint(hs->dump, parts->signature.low, 2, fault));

	static const enum cw_annotations kinds[CW_HS_ANNOTATION_KINDS] = {CW_ON_DECLARATION, CW_ON_PARAMETERS,
									  CW_ON_TYPES, CW_DEFAULT_VALUE};
	for (size_t i = 0; i < CW_COUNT(kinds); i++)
		if (parts->annotation_slots[i])
			cw_hs_rebuild_annotations(builder, attributes, kinds[i],
						  cw_read_word(hs->dump, parts->annotation_slots[i], fault));
}

static void add_method(struct cw_class_builder *builder, uint64_t addr)
{
	struct cw_method method;
	struct cw_fault fault = {0};
	struct cw_hs_method_parts parts = cw_hs_method_parts(builder->runtime->vm, addr, &fault);
	cw_method_at(builder->runtime, addr, &builder->arena, &method, &fault);
	if (parts.pool != builder->class->description)
		cw_fail(&fault, CW_FAULT_CORRUPT, addr, "a method with the constants of another class");
	if (cw_builder_lacks(builder, "a method", &fault) || parts.is_overpass)
		return;

	CW_SCOPED_ROWS attributes = {0};
	if (!(method.modifiers & (CW_NATIVE | CW_ABSTRACT)))
		add_code(builder, &method, &parts, &attributes);
	add_declaration(builder, &parts, &attributes);
	cw_builder_add_method(builder, &method, &attributes);
}

struct placed_method {
	uint64_t place, addr;
};

/*
 * The VM sorts methods by the address of their names. It remembers their first places only for agents and archives
 * (sort_methods, in classfile/classFileParser.cpp). Otherwise, they were mostly allocated in that order.
 */
void cw_hs_rebuild_methods(struct cw_class_builder *builder)
{
	const struct cw_hs *hs = builder->runtime->vm;
	CW_SCOPED_MEMORY cw_addresses methods = {0};
	cw_hs_list_methods(builder->runtime, builder->class, &methods, &builder->fault);

	uint64_t array =
		cw_ptr_get(cw_hs_ptr(hs, "InstanceKlass", builder->class->addr), "_method_ordering", &builder->fault);
	struct cw_cursor places = cw_hs_array(hs, array, 4, CW_IGNORE_FAULT);
	bool has_places = places.end - places.at == 4 * methods.count;

	CW_SCOPED_MEMORY CW_VECTOR(struct placed_method) order = {0};
	CW_EACH (addr, &methods) {
		uint64_t place = has_places ? cw_cursor_uint(&places, 4) : *addr;
		CW_PUSH(&order, (struct placed_method){.place = place, .addr = *addr});
	}
	CW_SORT_BY_FIRST(&order);

	CW_EACH (method, &order)
		if (!cw_failed(&builder->fault))
			add_method(builder, method->addr);
}
