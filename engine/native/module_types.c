/* What each tag and attribute means is in DWARF 5, chapter 5, "Type Entries". */
#include "native/module_types.h"

#include <dwarf.h>

#include "base/limits.h"
#include "base/scope.h"
#include "native/dwarf_calls.h"
#include "types/builder.h"

void cw_module_types_deinit(struct cw_module_types *known)
{
	cw_dwarf_index_deinit(&known->index);
	cw_table_deinit(&known->by_offset);
	cw_name_table_deinit(&known->variables);
}

/* Locks are always taken in this order. NULL if the DWARF cannot be opened, though its index was cached. */
static struct cw_dwarf *lock(struct cw_module_types *known)
{
	cw_types_lock(known->types);
	pthread_mutex_lock(&known->module->lock);
	return cw_module_debug_info(known->module, NULL);
}

static void unlock(struct cw_module_types *known)
{
	pthread_mutex_unlock(&known->module->lock);
	cw_types_unlock(known->types);
}

static bool read_entry(const struct cw_module_types *known, uint64_t offset, struct cw_die *die)
{
	return cw_dwarf_entry(known->module->debug_info, offset, die);
}

/* `alias` names the type if it has no name of its own. It is void where there is no entry, or the nesting has no end.
 */
static const struct cw_type *type_at(struct cw_module_types *known, uint64_t offset, const char *alias, unsigned depth);

static const struct cw_field *variable_named(struct cw_module_types *known, const char *name)
{
	struct cw_arena *arena = cw_types_arena(known->types);
	struct cw_field *variable = cw_name_table_get(&known->variables, name);
	struct cw_die die, declared = {0};

	if (variable || !read_entry(known, cw_dwarf_index_find(&known->index, CW_DWARF_VARIABLE, name), &die))
		return variable;
	read_entry(known, die.origin, &declared);

	variable = cw_arena_alloc(arena, 1, sizeof *variable);
	*variable = (struct cw_field){
		.name = cw_arena_copy(arena, name),
		.type = type_at(known, die.type ? die.type : declared.type, NULL, 0),
		.offset = known->module->bias + die.address,
		.is_static = true,
	};
	cw_name_table_put(&known->variables, variable->name, variable);
	return variable;
}

/* Those of one type, while they are gathered. */
struct members {
	struct cw_module_types *known;
	struct cw_type *type;
	CW_VECTOR(struct cw_field) fields;
	CW_VECTOR(struct cw_constant) constants;
};

static void members_deinit(struct members *members)
{
	CW_VECTOR_DEINIT(&members->fields);
	CW_VECTOR_DEINIT(&members->constants);
}

/*
 * DW_AT_data_bit_offset counts from the start of the structure. The older DW_AT_bit_offset counts from the high end of
 * the word that holds the field (DWARF 4, 5.5.6).
 */
static void place_bits(const struct cw_die *die, bool big_endian, struct cw_field *field)
{
	uint64_t word_size = CW_MIN(CW_MAX(field->type->size, 1), 8), word_bits = 8 * word_size;
	uint64_t first_bit = die->bit_offset;

	if (die->has_old_bit_offset) {
		uint64_t from_low_end = word_bits - die->old_bit_offset - die->bit_size;

		first_bit = 8 * die->member_offset + (big_endian ? die->old_bit_offset : from_low_end);
	}

	/* As it may in a packed structure. */
	bool straddles_words = first_bit % word_bits + die->bit_size > word_bits;
	field->offset = straddles_words ? first_bit / 8 : first_bit / word_bits * word_size;

	uint64_t bit_in_word = first_bit - 8 * field->offset;
	field->bit_width = CW_MIN(die->bit_size, 64);
	field->bit_shift = big_endian ? word_bits - bit_in_word - die->bit_size : bit_in_word;
}

/* The members of an anonymous structure or of a second base class count as the type's own. */
static void adopt_members(struct members *members, const struct cw_type *inner, uint64_t offset)
{
	enum { MOST_MEMBERS = UINT16_MAX };
	size_t count;
	CW_SCOPED_MEMORY const struct cw_field **fields = cw_type_members(inner, &count);

	for (size_t i = 0; i < count && !fields[i]->is_static && members->fields.count < MOST_MEMBERS; i++) {
		struct cw_field field = *fields[i];

		field.offset += offset;
		field.owner = members->type;
		CW_PUSH(&members->fields, field);
	}
}

/* The class only declares it. One that is defined nowhere has no address, and is left out. */
static void add_static_member(struct members *members, const char *name)
{
	CW_SCOPED_MEMORY char *qualified = cw_new_string("%s::%s", members->type->name, name);
	const struct cw_field *variable = variable_named(members->known, qualified);

	if (!variable)
		return;

	struct cw_field field = *variable;
	field.name = name;
	field.owner = members->type;
	CW_PUSH(&members->fields, field);
}

static void add_instance_member(struct members *members, const struct cw_die *die, const char *name)
{
	struct cw_field field = {
		.name = name,
		.type = type_at(members->known, die->type, NULL, 0),
		.owner = members->type,
		.offset = die->member_offset,
	};

	if (die->bit_size)
		place_bits(die, members->known->types->dump->big_endian, &field);

	bool is_first_base = die->tag == DW_TAG_inheritance && !field.offset && !members->type->super;
	if (name)
		CW_PUSH(&members->fields, field);
	else if (is_first_base)
		members->type->super = field.type;
	else
		adopt_members(members, field.type, field.offset);
}

static bool add_member(void *context, const struct cw_die *die, unsigned depth)
{
	(void)depth;
	struct members *members = context;
	const char *name = die->name ? cw_arena_copy(cw_types_arena(members->known->types), die->name) : NULL;
	bool is_data = die->tag == DW_TAG_member || die->tag == DW_TAG_variable || die->tag == DW_TAG_inheritance;

	if (die->tag == DW_TAG_enumerator && name)
		CW_PUSH(&members->constants, (struct cw_constant){name, die->value});
	if (!is_data || die->is_computed)
		return false;

	if (!die->is_declaration)
		add_instance_member(members, die, name);
	else if (name)
		add_static_member(members, name);
	return false;
}

static void complete_type(struct cw_type *type)
{
	CW_SCOPED(members_deinit) struct members members = {.known = type->source_data, .type = type};
	struct cw_arena *arena = cw_types_arena(type->types);

	cw_dwarf_children(lock(members.known), type->source_key, add_member, &members);

	type->field_count = members.fields.count;
	type->fields = cw_arena_clone(arena, members.fields.items, type->field_count, sizeof *type->fields);
	type->constant_count = members.constants.count;
	type->constants = cw_arena_clone(arena, members.constants.items, type->constant_count, sizeof *type->constants);
	unlock(members.known);
}

static bool add_dimension(void *context, const struct cw_die *die, unsigned depth)
{
	cw_addresses *lengths = context;

	if (die->tag == DW_TAG_subrange_type && depth + lengths->count < CW_LIMIT_TYPE_DEPTH)
		CW_PUSH(lengths, die->count);
	return false;
}

static const struct cw_type *array_type(struct cw_module_types *known, const struct cw_die *die, unsigned depth)
{
	CW_SCOPED_MEMORY cw_addresses lengths = {0};
	const struct cw_type *type = type_at(known, die->type, NULL, depth + 1);

	/* The outermost dimension is listed first. */
	cw_dwarf_children(known->module->debug_info, die->offset, add_dimension, &lengths);
	for (size_t i = lengths.count; i > 0; i--)
		type = cw_type_array_of(type, lengths.items[i - 1]);
	return type;
}

static enum cw_type_kind kind_of_base_type(const struct cw_die *die)
{
	if (die->encoding == DW_ATE_boolean)
		return CW_TYPE_BOOL;
	if (die->encoding == DW_ATE_float)
		return CW_TYPE_FLOAT;

	bool is_plain_char = die->size == 1 && die->name && strcmp(die->name, "char") == 0;
	return is_plain_char ? CW_TYPE_CHARACTER : CW_TYPE_INTEGER;
}

static const struct cw_type *base_type(struct cw_module_types *known, const struct cw_die *die)
{
	/* Its real part, and then its imaginary one. */
	if (die->encoding == DW_ATE_complex_float) {
		const char *part = die->size == 2 * sizeof(float) ? "float" : "double";

		if (die->size > 2 * sizeof(double))
			part = "long double";
		return cw_type_array_of(cw_type_create(known->types, CW_TYPE_FLOAT, part, die->size / 2), 2);
	}

	struct cw_type *type =
		cw_type_create(known->types, kind_of_base_type(die), die->name ? die->name : "int", die->size);

	type->is_signed = die->encoding == DW_ATE_signed || die->encoding == DW_ATE_signed_char;
	return type;
}

/* Each unit has its own copy of a type, or a bare declaration; the indexed one stands for all. 0 if there is no other.
 */
static uint64_t definition_elsewhere(struct cw_module_types *known, const struct cw_die *die, const char *name)
{
	uint64_t indexed = name ? cw_dwarf_index_find(&known->index, CW_DWARF_TYPE, name) : 0;
	struct cw_die other;

	if (indexed == die->offset || !read_entry(known, indexed, &other))
		return 0;

	bool is_its_own_typedef = other.type == die->offset;
	bool looks_the_same = other.tag == die->tag && other.size == die->size;
	if (die->is_declaration)
		return is_its_own_typedef ? 0 : indexed;
	return looks_the_same ? indexed : 0;
}

/* A structure, class, union or enum. */
static const struct cw_type *compound_type(struct cw_module_types *known, const struct cw_die *die, const char *alias,
					   unsigned depth)
{
	const char *scoped_key = cw_table_get(&known->index.names, die->offset);
	const char *name = scoped_key ? scoped_key + 1 : die->name;
	uint64_t definition = definition_elsewhere(known, die, name);

	if (definition)
		return type_at(known, definition, NULL, depth + 1);
	if (!name)
		name = alias ? alias : "(anonymous)";

	bool is_enum = die->tag == DW_TAG_enumeration_type;
	enum cw_type_kind kind = is_enum ? CW_TYPE_ENUM : CW_TYPE_STRUCT;
	struct cw_type *type = cw_type_create(known->types, die->is_declaration ? CW_TYPE_VOID : kind, name, die->size);

	type->is_union = die->tag == DW_TAG_union_type;
	type->is_signed = is_enum && type_at(known, die->type, NULL, depth + 1)->is_signed;
	type->origin = CW_ORIGIN_DWARF;
	type->source_data = known;
	type->source_key = die->offset;
	type->complete = die->is_declaration ? NULL : complete_type;
	return type;
}

/* A number keeps the name that the program gave it, such as uint32_t. */
static const struct cw_type *aliased_type(struct cw_module_types *known, const struct cw_die *die, unsigned depth)
{
	const struct cw_type *real = type_at(known, die->type, die->name, depth + 1);
	bool is_number = real->kind == CW_TYPE_INTEGER || real->kind == CW_TYPE_FLOAT;

	if (!die->name || !is_number)
		return real;

	struct cw_type *type = cw_type_create(known->types, real->kind, die->name, real->size);
	type->is_signed = real->is_signed;
	return type;
}

static const struct cw_type *type_of_entry(struct cw_module_types *known, const struct cw_die *die, const char *alias,
					   unsigned depth)
{
	switch (die->tag) {
	case DW_TAG_base_type:
		return base_type(known, die);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return cw_type_pointer_to(type_at(known, die->type, NULL, depth + 1));
	case DW_TAG_array_type:
		return array_type(known, die, depth);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return compound_type(known, die, alias, depth);
	case DW_TAG_typedef:
		return aliased_type(known, die, depth);
	case DW_TAG_subroutine_type:
		return cw_type_create(known->types, CW_TYPE_VOID, "function", 0);
	case DW_TAG_ptr_to_member_type:
		return cw_type_create(known->types, CW_TYPE_VOID, "pointer to member", 0);
	default:
		/* Qualifiers such as const change nothing in memory. */
		return type_at(known, die->type, alias, depth + 1);
	}
}

static const struct cw_type *type_at(struct cw_module_types *known, uint64_t offset, const char *alias, unsigned depth)
{
	const struct cw_type *type = offset ? cw_table_get(&known->by_offset, offset) : NULL;
	struct cw_die die;

	if (type)
		return type;
	if (depth == CW_LIMIT_TYPE_DEPTH || !read_entry(known, offset, &die))
		return cw_types_find(known->types, "void");

	type = type_of_entry(known, &die, alias, depth);
	cw_table_put(&known->by_offset, offset, type);
	return type;
}

const struct cw_type *cw_module_types_find(struct cw_module_types *known, const char *name)
{
	uint64_t offset = cw_dwarf_index_find(&known->index, CW_DWARF_TYPE, name);

	if (!offset)
		return NULL;

	const struct cw_type *type = lock(known) ? type_at(known, offset, NULL, 0) : NULL;
	unlock(known);
	return type;
}

const struct cw_type *cw_module_types_at(struct cw_module_types *known, uint64_t offset)
{
	const struct cw_type *type =
		lock(known) ? type_at(known, offset, NULL, 0) : cw_types_find(known->types, "void");

	unlock(known);
	return type;
}

bool cw_dwarf_type_has_name(const struct cw_type *type)
{
	while (type->target)
		type = type->target;

	if (type->origin == CW_ORIGIN_DWARF)
		return cw_module_types_find(type->source_data, type->name) == type;

	const struct cw_type *plain = cw_types_find(type->types, type->name);
	return plain && plain->size == type->size;
}

const struct cw_field *cw_module_types_find_variable(struct cw_module_types *known, const char *name)
{
	if (!cw_dwarf_index_find(&known->index, CW_DWARF_VARIABLE, name))
		return NULL;

	const struct cw_field *variable = lock(known) ? variable_named(known, name) : NULL;
	unlock(known);
	return variable;
}

bool cw_module_types_find_constant(struct cw_module_types *known, const char *name, int64_t *value)
{
	uint64_t offset = cw_dwarf_index_find(&known->index, CW_DWARF_CONSTANT, name);
	struct cw_die die = {0};

	if (!offset)
		return false;

	if (lock(known))
		read_entry(known, offset, &die);
	unlock(known);

	*value = die.value;
	return die.has_value;
}
