/* The vmStructs tables, as types, members and constants. */
#include "base/limits.h"
#include "hotspot/hotspot.h"

struct loader {
	struct cw_types *types;
	const struct cw_dump *source;
	struct cw_symbols exports;
	struct cw_arena *arena;
	struct cw_fault *fault;
	uint64_t shift;
	CW_VECTOR(struct cw_field) fields;
	CW_VECTOR(struct heir {
		struct cw_type *type;
		const char *super;
	}) heirs;
};

/* A table being read, with the offsets of its entries' members. */
struct table {
	uint64_t entry, stride, count;
	uint64_t at[6];
	struct cw_fault fault;
};

static uint64_t exported(struct loader *loader, const char *kind, const char *suffix, unsigned size)
{
	const char *name = cw_arena_format(loader->arena, "gHotSpotVM%s%s", kind, suffix);
	CW_EACH (symbol, &loader->exports.list)
		if (strcmp(symbol->name, name) == 0)
			return cw_read_uint(loader->source, symbol->low, size, loader->fault);
	return cw_fail(loader->fault, CW_FAULT_NO_CONSTANT, 0, name);
}

static struct table open_table(struct loader *loader, const char *kind, const char *const *members)
{
	struct table table = {exported(loader, kind, "s", loader->source->word_size),
			      exported(loader, kind, "EntryArrayStride", 8)};
	for (size_t i = 0; members[i]; i++)
		table.at[i] = exported(loader, kind, cw_arena_format(loader->arena, "Entry%sOffset", members[i]), 8);
	/* A library's file has zeroes here until its constructors run. The layout has been the same since JDK 8. */
	static const struct table usual[] = {
		{0, 48, 0, {0, 8, 16, 24, 32, 40}}, {0, 40, 0, {0, 8, 16, 20, 24, 32}}, {0, 16, 0, {0, 8}}};
	if (!table.stride && !loader->source->is_core) {
		uint64_t first = table.entry;
		table = usual[kind[0] == 'S' ? 0 : kind[0] == 'T' ? 1 : 2];
		table.entry = first;
	}
	if (!table.stride)
		cw_fail(loader->fault, CW_FAULT_CORRUPT, table.entry, "tables that the VM had not yet filled in");
	table.entry -= table.stride;
	return table;
}

static uint64_t number(struct loader *loader, struct table *table, unsigned member, unsigned size)
{
	return cw_read_uint(loader->source, table->entry + table->at[member], size, &table->fault);
}

static const char *text(struct loader *loader, struct table *table, unsigned member)
{
	enum { LONGEST = 512 };
	uint64_t addr = number(loader, table, member, loader->source->word_size);
	return addr ? cw_read_string(loader->source, addr, LONGEST, loader->arena, &table->fault) : NULL;
}

/* Steps to the next entry whose first name can be read. NULL at the end. */
static const char *next_entry(struct loader *loader, struct table *table, struct cw_damage_log *damage)
{
	enum { MOST_ENTRIES = 20000, MOST_BAD = 200 };
	while (!cw_failed(loader->fault) && table->count++ < MOST_ENTRIES && damage->count < MOST_BAD) {
		table->entry += table->stride;
		table->fault = (struct cw_fault){0};
		const char *name = text(loader, table, 0);
		if (!cw_damage_note(damage, "type data", &table->fault))
			return name;
	}
	return NULL;
}

static void add_type(struct loader *loader, struct table *table, const char *name)
{
	enum { SUPER = 1, IS_OOP, IS_INTEGER, IS_UNSIGNED, SIZE };
	bool is_mark = strcmp(name, "markOop") == 0,
	     is_real = strcmp(name, "jfloat") == 0 || strcmp(name, "jdouble") == 0;
	enum cw_type_kind kind = is_mark || number(loader, table, IS_INTEGER, 4) ? CW_TYPE_INTEGER
				 : number(loader, table, IS_OOP, 4) && strcmp(name, "OopHandle") != 0
					 ? CW_TYPE_REFERENCE
				 : is_real			? CW_TYPE_FLOAT
				 : strcmp(name, "address") == 0 ? CW_TYPE_POINTER
								: CW_TYPE_STRUCT;
	const char *super = text(loader, table, SUPER);
	uint64_t size = number(loader, table, SIZE, 8);
	if (cw_ends_with(name, "*") || cw_types_find(loader->types, name) || size > UINT32_MAX)
		return;
	struct cw_type *type = cw_type_create(loader->types, kind, name, size);
	type->is_signed =
		kind == CW_TYPE_INTEGER && !is_mark && !number(loader, table, IS_UNSIGNED, 4) && !strchr("uU", name[0]);
	type->target =
		kind == CW_TYPE_POINTER || kind == CW_TYPE_REFERENCE ? cw_types_find(loader->types, "void") : NULL;
	type->origin = CW_ORIGIN_VM_STRUCTS;
	cw_types_add(loader->types, type->name, type);
	if (super)
		CW_PUSH(&loader->heirs, (struct heir){type, super});
}

static const struct cw_type *parse_type(struct loader *loader, const char *spelling)
{
	static const char *const qualifiers[] = {"const", "volatile"};
	const struct cw_type *type = cw_types_find(loader->types, spelling);
	size_t length = strlen(spelling);
	if (type || !length)
		return type ? type : cw_types_find(loader->types, "void");
	if (strchr("* ", spelling[length - 1])) {
		type = parse_type(loader, cw_arena_copy_bytes(loader->arena, spelling, length - 1));
		return spelling[length - 1] == '*' ? cw_type_pointer_to(type) : type;
	}
	for (size_t i = 0; i < CW_COUNT(qualifiers); i++) {
		if (cw_starts_with(spelling, qualifiers[i]) && spelling[strlen(qualifiers[i])] == ' ')
			return parse_type(loader, spelling + strlen(qualifiers[i]) + 1);
		if (cw_ends_with(spelling, qualifiers[i]))
			return parse_type(loader,
					  cw_arena_copy_bytes(loader->arena, spelling, length - strlen(qualifiers[i])));
	}
	type = cw_type_create(loader->types, CW_TYPE_VOID, spelling, 0);
	cw_types_add(loader->types, type->name, type);
	return type;
}

static void add_field(struct loader *loader, struct table *table, const char *owner)
{
	enum { NAME = 1, TYPE, IS_STATIC, OFFSET, ADDRESS };
	struct cw_field field = {text(loader, table, NAME), .owner = cw_types_find(loader->types, owner),
				 .is_static = number(loader, table, IS_STATIC, 4)};
	const char *spelling = text(loader, table, TYPE);
	field.offset = field.is_static ? number(loader, table, ADDRESS, loader->source->word_size) + loader->shift
				       : number(loader, table, OFFSET, 8);
	if (!field.name || !field.owner || !field.owner->origin || cw_failed(&table->fault))
		return;
	/* A member whose type the VM does not state is either where a row of data starts, or a word. */
	bool is_row = strcmp(field.name, "_data") == 0 || strcmp(field.name, "_body") == 0;
	field.type = spelling ? parse_type(loader, spelling)
		     : is_row ? cw_type_array_of(cw_types_find(loader->types, "uint8_t"), 0)
			      : cw_types_find(loader->types, "uintptr_t");
	CW_PUSH(&loader->fields, field);
}

static void link_types(struct loader *loader)
{
	struct cw_table has_parts = {0};
	CW_EACH (field, &loader->fields)
		((struct cw_type *)field->owner)->field_count++;
	CW_EACH (field, &loader->fields) {
		struct cw_type *owner = (struct cw_type *)field->owner;
		if (cw_table_visit(&has_parts, (uintptr_t)owner)) {
			owner->fields = cw_arena_alloc(loader->arena, owner->field_count, sizeof *owner->fields);
			owner->field_count = 0;
		}
		owner->fields[owner->field_count++] = *field;
	}
	CW_EACH (heir, &loader->heirs) {
		heir->type->super = cw_types_find(loader->types, heir->super);
		cw_table_visit(&has_parts, (uintptr_t)heir->type);
		cw_table_visit(&has_parts, (uintptr_t)heir->type->super | !heir->type->super);
	}
	/* What is used as a member, has none of its own and fits a word is a typedef or an enum. */
	CW_EACH (field, &loader->fields)
		if (field->type->kind == CW_TYPE_STRUCT && field->type->size <= 8 &&
		    !cw_table_get(&has_parts, (uintptr_t)field->type))
			((struct cw_type *)field->type)->kind = CW_TYPE_INTEGER;
	cw_table_deinit(&has_parts);
}

static void add_constants(struct loader *loader, const char *kind, unsigned size, struct cw_damage_log *damage)
{
	struct table table = open_table(loader, kind, (const char *[]){"Name", "Value", NULL});
	for (const char *name; (name = next_entry(loader, &table, damage));) {
		struct cw_constant constant = {name, cw_sign_extend(number(loader, &table, 1, size), 8 * size)};
		cw_types_add_constant(loader->types, cw_arena_clone(loader->arena, &constant, 1, sizeof constant));
	}
}

bool cw_hs_load_structs(struct cw_types *types, struct cw_module *library, uint64_t shift, struct cw_damage_log *damage,
			struct cw_fault *fault)
{
	struct loader loader = {types, library->dump, .arena = cw_types_arena(types), .fault = fault, .shift = shift};
	cw_module_exports(library, "gHotSpotVM", &loader.exports, fault);
	struct table table = open_table(&loader, "Type",
					(const char *[]){"TypeName", "SuperclassName", "IsOopType", "IsIntegerType",
							 "IsUnsigned", "Size", NULL});
	for (const char *name; (name = next_entry(&loader, &table, damage));)
		add_type(&loader, &table, name);
	table = open_table(
		&loader, "Struct",
		(const char *[]){"TypeName", "FieldName", "TypeString", "IsStatic", "Offset", "Address", NULL});
	for (const char *name; (name = next_entry(&loader, &table, damage));)
		add_field(&loader, &table, name);
	link_types(&loader);
	add_constants(&loader, "IntConstant", 4, damage);
	add_constants(&loader, "LongConstant", 8, damage);
	if (!loader.fields.count && damage->reports.count)
		cw_fail_like(fault, &damage->reports.items->fault);
	if (!loader.fields.count)
		cw_fail(fault, CW_FAULT_CORRUPT, table.entry, "empty tables");
	CW_VECTOR_DEINIT(&loader.exports.list);
	CW_VECTOR_DEINIT(&loader.fields);
	CW_VECTOR_DEINIT(&loader.heirs);
	return !cw_failed(fault);
}
