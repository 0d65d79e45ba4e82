/* The attributes of a class itself, from the header of its ROM class and the optional information. */
#include <ctype.h>

#include "openj9/anatomy/rebuild.h"

/* The SRP to an optional part; 0 if the class, or the release, has none. */
static uint64_t optional_slot(const struct cw_j9_rebuild *rebuild, struct cw_ptr rom, const char *flag)
{
	return cw_j9_optional_slot(rom, cw_j9_flag(rebuild->j9, flag), rebuild->fault);
}

static uint64_t optional_part(const struct cw_j9_rebuild *rebuild, const char *flag)
{
	uint64_t slot = optional_slot(rebuild, rebuild->rom, flag);
	return slot ? cw_j9_srp(rebuild->j9, slot, rebuild->fault) : 0;
}

static void add_text(const struct cw_j9_rebuild *rebuild, const char *name, const char *flag)
{
	uint16_t index = cw_j9_file_utf8(rebuild, optional_slot(rebuild, rebuild->rom, flag));
	cw_attribute_add_index(rebuild->builder, &rebuild->builder->attributes, name, index);
}

static void add_debug_extension(const struct cw_j9_rebuild *rebuild)
{
	const struct cw_dump *dump = rebuild->j9->dump;
	CW_SCOPED(cw_text_deinit) struct cw_text contents = {0};

	uint64_t block = optional_part(rebuild, "J9_ROMCLASS_OPTINFO_SOURCE_DEBUG_EXTENSION");
	if (block)
		cw_put_memory(&contents, dump, block + 4, cw_read_uint(dump, block, 4, rebuild->fault), rebuild->fault);
	cw_attribute_add(rebuild->builder, &rebuild->builder->attributes, "SourceDebugExtension", &contents);
}

/* A J9EnclosingObject: the index of a class, and an SRP to a name and signature. */
static void add_enclosing_method(const struct cw_j9_rebuild *rebuild)
{
	uint64_t addr = optional_part(rebuild, "J9_ROMCLASS_OPTINFO_ENCLOSING_METHOD");
	if (!addr)
		return;

	uint16_t class =
		cw_j9_file_index(rebuild, cw_read_uint(rebuild->j9->dump, addr, 4, rebuild->fault), rebuild->fault);
	cw_attribute_add_enclosing_method(rebuild->builder, class, cw_j9_file_name_and_type(rebuild, addr + 4));
}

static void add_nest(const struct cw_j9_rebuild *rebuild)
{
	struct cw_class_builder *builder = rebuild->builder;
	if (!cw_ptr_has(rebuild->rom, "nestHost")) /* from Java 11 */
		return;

	CW_SCOPED_ROWS members = {0};
	uint64_t count = cw_j9_count(rebuild->rom, "nestMemberCount", rebuild->fault);
	cw_j9_file_classes(rebuild, cw_ptr_get(rebuild->rom, "nestMembers", rebuild->fault), count, &members);
	cw_attribute_add_rows(builder, &builder->attributes, "NestMembers", &members);

	uint64_t host = cw_ptr_address(cw_ptr_member(rebuild->rom, "nestHost"), rebuild->fault);
	if (!count)
		cw_attribute_add_index(builder, &builder->attributes, "NestHost", cw_j9_file_class(rebuild, host));
}

/* The four bytes that a list of the optional information starts with. */
static uint64_t count_at(const struct cw_j9_rebuild *rebuild, uint64_t addr)
{
	return cw_checked_count(cw_read_uint(rebuild->j9->dump, addr, 4, rebuild->fault), UINT16_MAX, addr,
				rebuild->fault);
}

static void add_permitted_subclasses(const struct cw_j9_rebuild *rebuild)
{
	CW_SCOPED_ROWS rows = {0};

	uint64_t addr = optional_part(rebuild, "J9_ROMCLASS_OPTINFO_PERMITTEDSUBCLASSES_ATTRIBUTE");
	if (addr)
		cw_j9_file_classes(rebuild, addr + 4, count_at(rebuild, addr), &rows);
	cw_attribute_add_rows(rebuild->builder, &rebuild->builder->attributes, "PermittedSubclasses", &rows);
}

/* A J9ROMRecordComponentShape is a name, a signature and flags, which tell what follows. Returns its end. */
static uint64_t add_component(const struct cw_j9_rebuild *rebuild, uint64_t addr, struct cw_rows *rows)
{
	const struct cw_types *types = rebuild->j9->types;
	struct cw_fault *fault = rebuild->fault;
	uint16_t name = cw_j9_file_utf8(rebuild, addr);
	CW_ADD_ROW(rows, name, cw_j9_file_utf8(rebuild, addr + CW_J9_SRP_SIZE));

	CW_SCOPED_ROWS attributes = {0};
	uint64_t flags = cw_read_uint(rebuild->j9->dump, addr + 8, 4, fault);
	uint64_t at = addr + 12;
	if (flags & cw_types_constant(types, "J9RecordComponentFlagHasGenericSignature", fault)) {
		cw_attribute_add_index(rebuild->builder, &attributes, "Signature", cw_j9_file_utf8(rebuild, at));
		at += CW_J9_SRP_SIZE;
	}
	if (flags & cw_types_constant(types, "J9RecordComponentFlagHasAnnotations", fault))
		at = cw_j9_rebuild_annotations(rebuild, &attributes, CW_ON_DECLARATION, at);
	if (flags & cw_types_constant(types, "J9RecordComponentFlagHasTypeAnnotations", fault))
		at = cw_j9_rebuild_annotations(rebuild, &attributes, CW_ON_TYPES, at);

	cw_put_rows(&rows->bytes, &attributes);
	return at;
}

static void add_record(const struct cw_j9_rebuild *rebuild)
{
	uint64_t addr = optional_part(rebuild, "J9_ROMCLASS_OPTINFO_RECORD_ATTRIBUTE");
	if (!addr)
		return;

	CW_SCOPED_ROWS rows = {0};
	uint64_t count = count_at(rebuild, addr);
	for (uint64_t at = addr + 4; rows.count < count && !cw_failed(rebuild->fault);)
		at = add_component(rebuild, at, &rows);
	cw_attribute_add_record(rebuild->builder, &rows);
}

/* They follow the call sites, each of which has an SRP and two bytes. */
static void add_bootstrap_methods(const struct cw_j9_rebuild *rebuild)
{
	struct cw_fault *fault = rebuild->fault;
	uint64_t count = cw_ptr_count(rebuild->rom, "bsmCount", UINT16_MAX, fault);
	uint64_t sites_size = cw_ptr_get(rebuild->rom, "callSiteCount", fault) * (CW_J9_SRP_SIZE + 2);
	struct cw_cursor numbers =
		cw_cursor_at(rebuild->j9->dump, cw_ptr_get(rebuild->rom, "callSiteData", fault) + sites_size,
			     cw_ptr_get(rebuild->rom, "romSize", fault));

	CW_SCOPED_ROWS rows = {0};
	while (rows.count < count && !cw_failed(fault)) {
		uint16_t handle = cw_j9_file_index(rebuild, cw_cursor_uint(&numbers, 2), fault);
		uint16_t argument_count = cw_cursor_uint(&numbers, 2);
		CW_ADD_ROW(&rows, handle, argument_count);
		for (unsigned i = 0; i < argument_count; i++)
			cw_put(&rows.bytes, cw_j9_file_index(rebuild, cw_cursor_uint(&numbers, 2), fault), 2);

		cw_fail_like(fault, &numbers.fault);
		cw_builder_spend(rebuild->builder, argument_count);
	}
	cw_attribute_add_rows(rebuild->builder, &rebuild->builder->attributes, "BootstrapMethods", &rows);
}

/* Of all the rows of its InnerClasses, a ROM class keeps only that about itself whole. */
static void add_own_row(const struct cw_j9_rebuild *rebuild, struct cw_ptr rom, struct cw_rows *rows)
{
	struct cw_fault *fault = rebuild->fault;
	uint16_t inner = cw_j9_file_class(rebuild, cw_ptr_address(cw_ptr_member(rom, "className"), fault));
	uint16_t outer = cw_j9_file_class(rebuild, cw_ptr_address(cw_ptr_member(rom, "outerClassName"), fault));
	uint16_t name = cw_j9_file_utf8(rebuild, optional_slot(rebuild, rom, "J9_ROMCLASS_OPTINFO_SIMPLE_NAME"));

	CW_ADD_ROW(rows, inner, outer, name, cw_ptr_get(rom, "memberAccessFlags", fault));
}

static bool is_inner(const struct cw_j9_rebuild *rebuild, struct cw_ptr rom, struct cw_fault *fault)
{
	return cw_ptr_get(rom, "extraModifiers", fault) &
	       cw_types_constant(rebuild->j9->types, "J9AccClassInnerClass", fault);
}

/* The class that a name stands for here, as far as that can be told: of the same loader, else the usual one. */
static const struct cw_class *loaded_class(const struct cw_class_builder *builder, const char *internal_name)
{
	CW_SCOPED(cw_text_deinit) struct cw_text name = {0};
	cw_type_name_from_internal(&name, internal_name);

	struct cw_model *model = builder->runtime->model;
	const struct cw_class *usual = cw_class_named(model, cw_text_string(&name));
	const struct cw_classes *classes = cw_classes(model);
	if (!usual || usual->loader == builder->class->loader || usual->loader->role == CW_LOADER_BOOTSTRAP)
		return usual;

	for (size_t i = 0; i < classes->count; i++)
		if (classes->list[i]->loader == builder->class->loader &&
		    strcmp(classes->list[i]->name, usual->name) == 0)
			return classes->list[i];
	return usual;
}

/* By javac's habit: Outer$Member, Outer$1Local and Outer$1. `outer` is NULL unless it is known. */
static void add_guessed_row(struct cw_class_builder *builder, const char *name, const char *outer, struct cw_rows *rows)
{
	enum { PUBLIC = 0x1 };
	const char *dollar = strrchr(name, '$');
	if (outer && cw_starts_with(name, outer) && name[strlen(outer)] == '$')
		dollar = name + strlen(outer);

	const char *simple_name = dollar ? dollar + 1 : name;
	bool is_member = outer || (dollar && !isdigit((unsigned char)*simple_name));
	if (is_member && !outer)
		outer = cw_arena_copy_bytes(&builder->arena, name, dollar - name);
	simple_name += strspn(simple_name, "0123456789");

	uint16_t inner_index = cw_pool_class(builder, name);
	uint16_t outer_index = cw_pool_class(builder, outer);
	CW_ADD_ROW(rows, inner_index, outer_index, *simple_name ? cw_pool_utf8(builder, simple_name) : 0,
		   is_member ? PUBLIC | CW_STATIC : 0);
	builder->result->losses.inner_classes++;
}

/* Of the other rows it keeps the name, so the rest comes from that class itself, if it is loaded. */
static void add_other_rows(const struct cw_j9_rebuild *rebuild, const char *count_member, const char *first_member,
			   const char *outer, struct cw_rows *rows)
{
	uint64_t count = cw_j9_count(rebuild->rom, count_member, rebuild->fault);
	uint64_t first = count ? cw_ptr_get(rebuild->rom, first_member, rebuild->fault) : 0;

	for (uint64_t i = 0; i < count; i++) {
		const char *name = cw_j9_file_text(rebuild, first + i * CW_J9_SRP_SIZE);
		if (!name)
			continue;

		const struct cw_class *class = loaded_class(rebuild->builder, name);
		struct cw_ptr rom = cw_j9_ptr(rebuild->j9, "J9ROMClass", class ? class->description : 0);
		if (class && is_inner(rebuild, rom, CW_IGNORE_FAULT))
			add_own_row(rebuild, rom, rows);
		else
			add_guessed_row(rebuild->builder, name, outer, rows);
	}
}

/* ClassFileOracle::walkAttributes, in runtime/bcutil/ClassFileOracle.cpp, parts the rows into these three kinds. */
static void add_inner_classes(const struct cw_j9_rebuild *rebuild)
{
	CW_SCOPED_ROWS rows = {0};

	if (is_inner(rebuild, rebuild->rom, rebuild->fault))
		add_own_row(rebuild, rebuild->rom, &rows);
	add_other_rows(rebuild, "innerClassCount", "innerClasses", rebuild->builder->result->name, &rows);
	add_other_rows(rebuild, "enclosedInnerClassCount", "enclosedInnerClasses", NULL, &rows);
	cw_attribute_add_rows(rebuild->builder, &rebuild->builder->attributes, "InnerClasses", &rows);
}

void cw_j9_rebuild_attributes(const struct cw_j9_rebuild *rebuild)
{
	struct cw_rows *attributes = &rebuild->builder->attributes;

	add_text(rebuild, "Signature", "J9_ROMCLASS_OPTINFO_GENERIC_SIGNATURE");
	add_text(rebuild, "SourceFile", "J9_ROMCLASS_OPTINFO_SOURCE_FILE_NAME");
	add_debug_extension(rebuild);
	cw_j9_rebuild_annotations(rebuild, attributes, CW_ON_DECLARATION,
				  optional_part(rebuild, "J9_ROMCLASS_OPTINFO_CLASS_ANNOTATION_INFO"));
	cw_j9_rebuild_annotations(rebuild, attributes, CW_ON_TYPES,
				  optional_part(rebuild, "J9_ROMCLASS_OPTINFO_TYPE_ANNOTATION_INFO"));

	add_nest(rebuild);
	add_permitted_subclasses(rebuild);
	add_record(rebuild);
	add_bootstrap_methods(rebuild);
	add_inner_classes(rebuild);
	add_enclosing_method(rebuild);
}
