/*
 * The vmStructs tables, as types, members and constants. HotSpot's runtime/vmStructs.hpp defines their entries. For
 * each table, runtime/vmStructs.cpp exports its address, the size of an entry and the offset of each column.
 */
#include "base/scope.h"
#include "hotspot/hotspot.h"
#include "types/builder.h"

enum { MOST_COLUMNS = 6 };

/* In each table the first column is a name, and a null one ends it. */
enum { TYPE_NAME, TYPE_SUPER, TYPE_IS_OOP, TYPE_IS_INTEGER, TYPE_IS_UNSIGNED, TYPE_SIZE };
enum { FIELD_OWNER, FIELD_NAME, FIELD_TYPE, FIELD_IS_STATIC, FIELD_OFFSET, FIELD_ADDRESS };
enum { CONSTANT_NAME, CONSTANT_VALUE };

struct layout {
	uint64_t entry_size, offsets[MOST_COLUMNS];
};

struct table_kind {
	const char *name, *columns[MOST_COLUMNS]; /* as the exported names spell them */
	struct layout usual;			  /* with 64-bit words, since JDK 8 */
};

static const struct table_kind type_table = {
	.name = "Type",
	.columns = {"TypeName", "SuperclassName", "IsOopType", "IsIntegerType", "IsUnsigned", "Size"},
	.usual = {40, {0, 8, 16, 20, 24, 32}},
};
static const struct table_kind field_table = {
	.name = "Struct",
	.columns = {"TypeName", "FieldName", "TypeString", "IsStatic", "Offset", "Address"},
	.usual = {48, {0, 8, 16, 24, 32, 40}},
};
static const struct table_kind int_table = {.name = "IntConstant", .columns = {"Name", "Value"}, .usual = {16, {0, 8}}};
static const struct table_kind long_table = {
	.name = "LongConstant", .columns = {"Name", "Value"}, .usual = {16, {0, 8}}};

/* A type whose base class may come later in the table. */
struct subtype {
	struct cw_type *type;
	const char *super;
};

struct loader {
	struct cw_types *types;
	struct cw_arena *arena;
	const struct cw_dump *source;
	uint64_t shift; /* from the source's statics to those of the dump that the types are for */
	struct cw_symbols exports;
	CW_VECTOR(struct cw_field) fields;
	CW_VECTOR(struct subtype) subtypes;
	struct cw_damage_log *damage; /* for entries that are passed over */
	struct cw_fault *fault;	      /* for a table that cannot be read at all */
};

static void loader_deinit(struct loader *loader)
{
	CW_VECTOR_DEINIT(&loader->exports.list);
	CW_VECTOR_DEINIT(&loader->fields);
	CW_VECTOR_DEINIT(&loader->subtypes);
}

/* A table that is being read. */
struct table {
	struct loader *loader;
	struct layout layout;
	uint64_t first, entries_read;
	uint64_t entry;	       /* the one in hand */
	const char *name;      /* from its first column */
	struct cw_fault fault; /* in it */
};

static uint64_t read_export(struct loader *loader, const struct table_kind *kind, const char *suffix, unsigned size)
{
	const char *name = cw_arena_format(loader->arena, "gHotSpotVM%s%s", kind->name, suffix);

	CW_EACH (symbol, &loader->exports.list)
		if (strcmp(symbol->name, name) == 0)
			return cw_read_uint(loader->source, symbol->low, size, loader->fault);
	return cw_fail(loader->fault, CW_FAULT_NO_CONSTANT, 0, name);
}

static struct table open_table(struct loader *loader, const struct table_kind *kind)
{
	struct table table = {.loader = loader, .first = read_export(loader, kind, "s", loader->source->word_size)};

	table.layout.entry_size = read_export(loader, kind, "EntryArrayStride", 8);
	for (size_t i = 0; i < MOST_COLUMNS && kind->columns[i]; i++) {
		CW_SCOPED_MEMORY char *suffix = cw_new_string("Entry%sOffset", kind->columns[i]);

		table.layout.offsets[i] = read_export(loader, kind, suffix, 8);
	}

	/* A library has zeroes here until its constructors run, which in a mere file they never have. */
	if (!table.layout.entry_size && !loader->source->is_core)
		table.layout = kind->usual;
	if (!table.layout.entry_size)
		cw_fail(loader->fault, CW_FAULT_CORRUPT, table.first, "tables that the VM had not yet filled in");
	return table;
}

static uint64_t number_in(struct table *table, unsigned column, unsigned size)
{
	return cw_read_uint(table->loader->source, table->entry + table->layout.offsets[column], size, &table->fault);
}

static uint64_t word_in(struct table *table, unsigned column)
{
	return number_in(table, column, table->loader->source->word_size);
}

static bool flag_in(struct table *table, unsigned column)
{
	return number_in(table, column, 4);
}

static const char *text_in(struct table *table, unsigned column)
{
	enum { LONGEST = 512 };
	uint64_t addr = word_in(table, column);

	return addr ? cw_read_string(table->loader->source, addr, LONGEST, table->loader->arena, &table->fault) : NULL;
}

/* Steps to the next entry whose first column can be read. False at the end. */
static bool next_entry(struct table *table)
{
	enum { MOST_ENTRIES = 20000, MOST_DAMAGE = 200 };
	struct loader *loader = table->loader;

	while (!cw_failed(loader->fault) && table->entries_read < MOST_ENTRIES && loader->damage->count < MOST_DAMAGE) {
		table->entry = table->first + table->entries_read * table->layout.entry_size;
		table->entries_read++;

		table->fault = (struct cw_fault){0};
		table->name = text_in(table, 0);
		if (!cw_damage_note(loader->damage, "type data", &table->fault))
			return table->name;
	}
	return false;
}

static bool is_named(const struct table *table, const char *name)
{
	return strcmp(table->name, name) == 0;
}

/* The table lists two as oops that are none: up to JDK 11 an object's mark word, and an OopHandle, which points at one.
 */
static enum cw_type_kind kind_of_type(struct table *table)
{
	if (is_named(table, "markOop") || flag_in(table, TYPE_IS_INTEGER))
		return CW_TYPE_INTEGER;
	if (flag_in(table, TYPE_IS_OOP) && !is_named(table, "OopHandle"))
		return CW_TYPE_REFERENCE;
	if (is_named(table, "jfloat") || is_named(table, "jdouble"))
		return CW_TYPE_FLOAT;
	return is_named(table, "address") ? CW_TYPE_POINTER : CW_TYPE_STRUCT;
}

/* The table has some of the types whose names start with a u as signed. */
static bool is_signed_integer(struct table *table)
{
	return !is_named(table, "markOop") && !flag_in(table, TYPE_IS_UNSIGNED) && !strchr("uU", table->name[0]);
}

static void add_type(struct loader *loader, struct table *table)
{
	enum cw_type_kind kind = kind_of_type(table);
	const char *super = text_in(table, TYPE_SUPER);
	uint64_t size = number_in(table, TYPE_SIZE, 8);

	/* Pointer types are derived when a member names one. */
	if (cw_ends_with(table->name, "*") || cw_types_find(loader->types, table->name) || size > UINT32_MAX)
		return;

	struct cw_type *type = cw_type_create(loader->types, kind, table->name, size);
	type->origin = CW_ORIGIN_VM_STRUCTS;
	type->is_signed = kind == CW_TYPE_INTEGER && is_signed_integer(table);
	if (kind == CW_TYPE_POINTER || kind == CW_TYPE_REFERENCE)
		type->target = cw_types_find(loader->types, "void");

	cw_types_add(loader->types, type->name, type);
	if (super)
		CW_PUSH(&loader->subtypes, (struct subtype){.type = type, .super = super});
}

static const struct cw_type *parse_type(struct loader *loader, const char *spelling);

static const struct cw_type *parse_start_of(struct loader *loader, const char *spelling, size_t dropped)
{
	return parse_type(loader, cw_arena_copy_bytes(loader->arena, spelling, strlen(spelling) - dropped));
}

/* A member's type is given as C++ spells it. A name that the table of types lacks becomes a type of no size. */
static const struct cw_type *parse_type(struct loader *loader, const char *spelling)
{
	static const char *const qualifiers[] = {"const", "volatile"};
	const struct cw_type *known = cw_types_find(loader->types, spelling);

	if (known)
		return known;
	if (!*spelling)
		return cw_types_find(loader->types, "void");
	if (cw_ends_with(spelling, "*"))
		return cw_type_pointer_to(parse_start_of(loader, spelling, 1));
	if (cw_ends_with(spelling, " "))
		return parse_start_of(loader, spelling, 1);

	for (size_t i = 0; i < CW_COUNT(qualifiers); i++) {
		size_t length = strlen(qualifiers[i]);

		if (cw_starts_with(spelling, qualifiers[i]) && spelling[length] == ' ')
			return parse_type(loader, spelling + length + 1);
		if (cw_ends_with(spelling, qualifiers[i]))
			return parse_start_of(loader, spelling, length);
	}

	struct cw_type *only_named = cw_type_create(loader->types, CW_TYPE_VOID, spelling, 0);
	cw_types_add(loader->types, only_named->name, only_named);
	return only_named;
}

/* An "unchecked" member (GENERATE_UNCHECKED_NONSTATIC_VM_STRUCT_ENTRY) is where a row of data starts, or else a word.
 */
static const struct cw_type *type_of_unchecked(struct loader *loader, const char *name)
{
	bool is_row = strcmp(name, "_data") == 0 || strcmp(name, "_body") == 0;

	if (is_row)
		return cw_type_array_of(cw_types_find(loader->types, "uint8_t"), 0);
	return cw_types_find(loader->types, "uintptr_t");
}

static void add_field(struct loader *loader, struct table *table)
{
	struct cw_field field = {
		.name = text_in(table, FIELD_NAME),
		.owner = cw_types_find(loader->types, table->name),
		.is_static = flag_in(table, FIELD_IS_STATIC),
	};
	const char *spelling = text_in(table, FIELD_TYPE);

	field.offset =
		field.is_static ? word_in(table, FIELD_ADDRESS) + loader->shift : number_in(table, FIELD_OFFSET, 8);

	bool has_listed_owner = field.owner && field.owner->origin == CW_ORIGIN_VM_STRUCTS;
	if (!field.name || !has_listed_owner || cw_failed(&table->fault))
		return;

	field.type = spelling ? parse_type(loader, spelling) : type_of_unchecked(loader, field.name);
	CW_PUSH(&loader->fields, field);
}

/* A type's members are spread over the table, so they are counted before they are gathered. */
static void give_fields_to_owners(struct loader *loader)
{
	CW_EACH (field, &loader->fields)
		((struct cw_type *)field->owner)->field_count++;

	CW_EACH (field, &loader->fields) {
		struct cw_type *owner = (struct cw_type *)field->owner;

		if (!owner->fields) {
			owner->fields = cw_arena_alloc(loader->arena, owner->field_count, sizeof *owner->fields);
			owner->field_count = 0;
		}
		owner->fields[owner->field_count++] = *field;
	}
}

/* What is used as a member, fits a word, and has no members or relatives of its own is a typedef or an enum. */
static void recognise_integers(struct loader *loader)
{
	CW_SCOPED(cw_table_deinit) struct cw_table has_relatives = {0};

	CW_EACH (subtype, &loader->subtypes) {
		cw_table_visit(&has_relatives, (uintptr_t)subtype->type);
		if (subtype->type->super)
			cw_table_visit(&has_relatives, (uintptr_t)subtype->type->super);
	}

	CW_EACH (field, &loader->fields) {
		struct cw_type *type = (struct cw_type *)field->type;
		bool is_class = type->field_count || cw_table_get(&has_relatives, (uintptr_t)type);

		if (type->kind == CW_TYPE_STRUCT && type->size <= 8 && !is_class)
			type->kind = CW_TYPE_INTEGER;
	}
}

static void add_types_and_fields(struct loader *loader)
{
	struct table types = open_table(loader, &type_table);

	while (next_entry(&types))
		add_type(loader, &types);

	struct table fields = open_table(loader, &field_table);
	while (next_entry(&fields))
		add_field(loader, &fields);

	give_fields_to_owners(loader);
	CW_EACH (subtype, &loader->subtypes)
		subtype->type->super = cw_types_find(loader->types, subtype->super);
	recognise_integers(loader);
}

static void add_constants(struct loader *loader, const struct table_kind *kind, unsigned size)
{
	struct table table = open_table(loader, kind);

	while (next_entry(&table)) {
		struct cw_constant constant = {
			.name = table.name,
			.value = cw_sign_extend(number_in(&table, CONSTANT_VALUE, size), 8 * size),
		};

		cw_types_add_constant(loader->types, cw_arena_clone(loader->arena, &constant, 1, sizeof constant));
	}
}

bool cw_hs_load_structs(struct cw_types *types, struct cw_module *library, uint64_t shift, struct cw_damage_log *damage,
			struct cw_fault *fault)
{
	CW_SCOPED(loader_deinit)
	struct loader loader = {
		.types = types,
		.arena = cw_types_arena(types),
		.source = library->dump,
		.shift = shift,
		.damage = damage,
		.fault = fault,
	};

	cw_module_exports(library, "gHotSpotVM", &loader.exports, fault);
	add_types_and_fields(&loader);
	add_constants(&loader, &int_table, 4);
	add_constants(&loader, &long_table, 8);

	if (!loader.fields.count && damage->reports.count)
		cw_fail_like(fault, &damage->reports.items->fault);
	if (!loader.fields.count)
		cw_fail(fault, CW_FAULT_CORRUPT, open_table(&loader, &field_table).first, "empty tables");
	return !cw_failed(fault);
}
