#include "native/dwarf_types.h"

#include <dwarf.h>

#include "base/limits.h"
#include "native/dwarf_calls.h"
#include "native/dwarf_index.h"

/* One module's share. Locks are taken in this order: the types', then the module's. */
struct unit {
	struct cw_types *types;
	struct cw_module *module;
	struct cw_dwarf_index index;
	bool is_indexed;
	struct cw_table by_offset;
	struct cw_name_table variables;
};

struct units {
	pthread_mutex_t lock;
	struct cw_table by_module;
};

static void *build_units(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)owner, (void)job, (void)error;
	struct units *units = cw_alloc(1, sizeof *units);
	pthread_mutex_init(&units->lock, NULL);
	return units;
}

static void destroy_units(void *result)
{
	struct units *units = result;
	for (size_t i = 0; i < units->by_module.capacity; i++) {
		struct unit *unit = units->by_module.entries[i].value;
		if (!unit)
			continue;
		cw_dwarf_index_deinit(&unit->index);
		cw_table_deinit(&unit->by_offset);
		cw_name_table_deinit(&unit->variables);
		free(unit);
	}
	cw_table_deinit(&units->by_module);
	pthread_mutex_destroy(&units->lock);
	free(units);
}

/* NULL if cancelled. */
static struct unit *unit_of(struct cw_runtime *runtime, struct cw_module *module, struct cw_job *job)
{
	static const struct cw_recipe recipe = {build_units, destroy_units};
	struct units *units = cw_store_get(runtime->store, &recipe, NULL, NULL);
	pthread_mutex_lock(&units->lock);
	struct unit *unit = cw_table_get(&units->by_module, (uintptr_t)module);
	if (!unit) {
		unit = cw_alloc(1, sizeof *unit);
		*unit = (struct unit){.types = runtime->types, .module = module};
		cw_table_put(&units->by_module, (uintptr_t)module, unit);
	}
	pthread_mutex_unlock(&units->lock);
	/* First, so that nobody has to wait for the index to name an address. */
	cw_module_symbols(module);
	pthread_mutex_lock(&module->lock);
	if (!unit->is_indexed)
		unit->is_indexed = cw_dwarf_index_load(&unit->index, module, job);
	bool is_indexed = unit->is_indexed;
	pthread_mutex_unlock(&module->lock);
	return is_indexed ? unit : NULL;
}

static struct cw_dwarf *enter(struct unit *unit)
{
	cw_types_lock(unit->types);
	pthread_mutex_lock(&unit->module->lock);
	return cw_module_debug_info(unit->module, NULL);
}

static void leave(struct unit *unit)
{
	pthread_mutex_unlock(&unit->module->lock);
	cw_types_unlock(unit->types);
}

static const struct cw_type *type_at(struct unit *unit, uint64_t offset, const char *alias, unsigned depth);

static const struct cw_field *variable_named(struct unit *unit, const char *name)
{
	struct cw_field *variable = cw_name_table_get(&unit->variables, name);
	struct cw_die die, declared = {0};
	if (variable ||
	    !cw_dwarf_entry(unit->module->debug_info, cw_dwarf_index_find(&unit->index, CW_DWARF_VARIABLE, name), &die))
		return variable;
	cw_dwarf_entry(unit->module->debug_info, die.origin, &declared);
	variable = cw_arena_alloc(cw_types_arena(unit->types), 1, sizeof *variable);
	*variable = (struct cw_field){.name = cw_arena_copy(cw_types_arena(unit->types), name),
				      .type = type_at(unit, die.type ? die.type : declared.type, NULL, 0),
				      .offset = unit->module->bias + die.address,
				      .is_static = true};
	cw_name_table_put(&unit->variables, variable->name, variable);
	return variable;
}

struct members {
	struct unit *unit;
	struct cw_type *type;
	CW_VECTOR(struct cw_field) fields;
	CW_VECTOR(struct cw_constant) constants;
};

static void place_bits(const struct cw_die *die, bool big_endian, struct cw_field *field)
{
	uint64_t size = CW_MIN(CW_MAX(field->type->size, 1), 8), bits = 8 * size, start = die->bit_offset;
	if (die->has_old_bit_offset)
		start = 8 * die->member_offset +
			(big_endian ? die->old_bit_offset : bits - die->old_bit_offset - die->bit_size);
	/* In a packed structure it may straddle its type's alignment. */
	field->offset = start % bits + die->bit_size > bits ? start / 8 : start / bits * size;
	start -= 8 * field->offset;
	field->bit_width = CW_MIN(die->bit_size, 64);
	field->bit_shift = big_endian ? bits - start - die->bit_size : start;
}

/* The members of an anonymous structure or of a second base class count as the type's own. */
static void adopt(struct members *members, const struct cw_type *inner, uint64_t offset)
{
	size_t count;
	const struct cw_field **fields = cw_type_members(inner, &count);
	for (size_t i = 0; i < count && !fields[i]->is_static && members->fields.count < UINT16_MAX; i++) {
		struct cw_field field = *fields[i];
		field.offset += offset;
		field.owner = members->type;
		CW_PUSH(&members->fields, field);
	}
	free(fields);
}

static bool add_member(void *context, const struct cw_die *die, unsigned depth)
{
	(void)depth;
	struct members *members = context;
	struct unit *unit = members->unit;
	struct cw_arena *arena = cw_types_arena(unit->types);
	const char *name = die->name ? cw_arena_copy(arena, die->name) : NULL;
	if (die->tag == DW_TAG_enumerator && name)
		CW_PUSH(&members->constants, (struct cw_constant){name, die->value});
	if (die->is_computed ||
	    (die->tag != DW_TAG_member && die->tag != DW_TAG_variable && die->tag != DW_TAG_inheritance))
		return false;
	struct cw_field field = {.name = name, .owner = members->type, .offset = die->member_offset};
	if (die->is_declaration) {
		const struct cw_field *variable =
			variable_named(unit, cw_arena_format(arena, "%s::%s", members->type->name, cw_or_empty(name)));
		if (variable && name)
			CW_PUSH(&members->fields,
				(struct cw_field){name, variable->type, members->type, variable->offset, true});
		return false;
	}
	field.type = type_at(unit, die->type, NULL, 0);
	if (die->bit_size)
		place_bits(die, unit->types->dump->big_endian, &field);
	if (name)
		CW_PUSH(&members->fields, field);
	else if (die->tag == DW_TAG_inheritance && !field.offset && !members->type->super)
		members->type->super = field.type;
	else
		adopt(members, field.type, field.offset);
	return false;
}

static void complete(struct cw_type *type)
{
	struct members members = {.unit = type->source_data, .type = type};
	struct cw_arena *arena = cw_types_arena(type->types);
	cw_dwarf_children(enter(members.unit), type->source_key, add_member, &members);
	type->fields = cw_arena_clone(arena, members.fields.items, members.fields.count, sizeof *type->fields);
	type->field_count = members.fields.count;
	type->constants =
		cw_arena_clone(arena, members.constants.items, members.constants.count, sizeof *type->constants);
	type->constant_count = members.constants.count;
	leave(members.unit);
	CW_VECTOR_DEINIT(&members.fields);
	CW_VECTOR_DEINIT(&members.constants);
}

static bool add_bound(void *bounds, const struct cw_die *die, unsigned depth)
{
	if (die->tag == DW_TAG_subrange_type && depth + ((cw_addresses *)bounds)->count < CW_LIMIT_TYPE_DEPTH)
		CW_PUSH((cw_addresses *)bounds, die->count);
	return false;
}

static const struct cw_type *array_type(struct unit *unit, const struct cw_die *die, unsigned depth)
{
	cw_addresses bounds = {0};
	const struct cw_type *type = type_at(unit, die->type, NULL, depth + 1);
	cw_dwarf_children(unit->module->debug_info, die->offset, add_bound, &bounds);
	while (bounds.count)
		type = cw_type_array_of(type, bounds.items[--bounds.count]);
	CW_VECTOR_DEINIT(&bounds);
	return type;
}

static const struct cw_type *base_type(struct unit *unit, const struct cw_die *die)
{
	bool is_character = die->size == 1 && die->name && strcmp(die->name, "char") == 0;
	struct cw_type *type = cw_type_create(unit->types,
					      die->encoding == DW_ATE_boolean ? CW_TYPE_BOOL
					      : die->encoding == DW_ATE_float ? CW_TYPE_FLOAT
					      : is_character		      ? CW_TYPE_CHARACTER
									      : CW_TYPE_INTEGER,
					      die->name ? die->name : "int", die->size);
	type->is_signed = die->encoding == DW_ATE_signed || die->encoding == DW_ATE_signed_char;
	return type;
}

static const struct cw_type *named_type(struct unit *unit, const struct cw_die *die, const char *alias, unsigned depth)
{
	const char *key = cw_table_get(&unit->index.names, die->offset), *name = key ? key + 1 : die->name;
	/* Each unit has its own copy or a bare declaration; the indexed one stands for all. */
	uint64_t first = name ? cw_dwarf_index_find(&unit->index, CW_DWARF_TYPE, name) : 0;
	struct cw_die other;
	if (first != die->offset && cw_dwarf_entry(unit->module->debug_info, first, &other) &&
	    (die->is_declaration ? other.type != die->offset : other.tag == die->tag && other.size == die->size))
		return type_at(unit, first, NULL, depth + 1);
	bool is_enum = die->tag == DW_TAG_enumeration_type;
	struct cw_type *type = cw_type_create(unit->types,
					      die->is_declaration ? CW_TYPE_VOID
					      : is_enum		  ? CW_TYPE_ENUM
								  : CW_TYPE_STRUCT,
					      name    ? name
					      : alias ? alias
						      : "(anonymous)",
					      die->size);
	type->is_union = die->tag == DW_TAG_union_type;
	type->is_signed = is_enum && type_at(unit, die->type, NULL, depth + 1)->is_signed;
	type->origin = CW_ORIGIN_DWARF;
	type->source_data = unit;
	type->source_key = die->offset;
	type->complete = die->is_declaration ? NULL : complete;
	return type;
}

/* A number keeps the name that the program gave it, such as uint32_t. */
static const struct cw_type *aliased_type(struct unit *unit, const struct cw_die *die, unsigned depth)
{
	const struct cw_type *real = type_at(unit, die->type, die->name, depth + 1);
	if (!die->name || (real->kind != CW_TYPE_INTEGER && real->kind != CW_TYPE_FLOAT))
		return real;
	struct cw_type *type = cw_type_create(unit->types, real->kind, die->name, real->size);
	type->is_signed = real->is_signed;
	return type;
}

static const struct cw_type *type_at(struct unit *unit, uint64_t offset, const char *alias, unsigned depth)
{
	const struct cw_type *type = offset ? cw_table_get(&unit->by_offset, offset) : NULL;
	struct cw_die die;
	if (type || depth == CW_LIMIT_TYPE_DEPTH || !cw_dwarf_entry(unit->module->debug_info, offset, &die))
		return type ? type : cw_types_find(unit->types, "void");
	switch (die.tag) {
	case DW_TAG_base_type:
		type = base_type(unit, &die);
		break;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		type = cw_type_pointer_to(type_at(unit, die.type, NULL, depth + 1));
		break;
	case DW_TAG_array_type:
		type = array_type(unit, &die, depth);
		break;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		type = named_type(unit, &die, alias, depth);
		break;
	case DW_TAG_typedef:
		type = aliased_type(unit, &die, depth);
		break;
	case DW_TAG_subroutine_type:
		type = cw_type_create(unit->types, CW_TYPE_VOID, "function", 0);
		break;
	default:
		type = type_at(unit, die.type, alias, depth + 1);
	}
	cw_table_put(&unit->by_offset, offset, type);
	return type;
}

const struct cw_type *cw_dwarf_module_type(struct cw_runtime *runtime, struct cw_module *module, const char *name,
					   struct cw_job *job)
{
	struct unit *unit = unit_of(runtime, module, job);
	uint64_t offset = unit ? cw_dwarf_index_find(&unit->index, CW_DWARF_TYPE, name) : 0;
	if (!offset)
		return NULL;
	const struct cw_type *type = enter(unit) ? type_at(unit, offset, NULL, 0) : NULL;
	leave(unit);
	return type;
}

static const struct cw_field *module_variable(struct cw_runtime *runtime, struct cw_module *module, const char *name,
					      struct cw_job *job)
{
	struct unit *unit = unit_of(runtime, module, job);
	if (!unit || !cw_dwarf_index_find(&unit->index, CW_DWARF_VARIABLE, name))
		return NULL;
	const struct cw_field *variable = enter(unit) ? variable_named(unit, name) : NULL;
	leave(unit);
	return variable;
}

/* The modules in the order in which names are looked for: the JVM, or else the program, first. NULL past the last. */
static struct cw_module *module_to_ask(struct cw_runtime *runtime, size_t turn)
{
	const struct cw_modules *modules = cw_modules(runtime);
	struct cw_module *jvm = cw_module_named(runtime, "libjvm.so");
	if (jvm && !turn--)
		return jvm;
	return turn < modules->list.count ? modules->list.items[turn] : NULL;
}

static const struct cw_type *find_type(void *runtime, const char *name, struct cw_job *job)
{
	const struct cw_type *type = NULL;
	struct cw_module *module;
	for (size_t i = 0; !type && (module = module_to_ask(runtime, i)); i++)
		type = cw_dwarf_module_type(runtime, module, name, job);
	return type;
}

static const struct cw_field *find_variable(void *data, const char *name, struct cw_job *job)
{
	struct cw_runtime *runtime = data;
	const struct cw_field *variable = NULL;
	struct cw_module *module;
	for (size_t i = 0; !variable && (module = module_to_ask(runtime, i)); i++) {
		const struct cw_symbol *symbol = cw_module_symbol_named(module, name);
		variable = symbol && !symbol->is_function ? module_variable(runtime, module, name, job) : NULL;
		if (!symbol || variable)
			continue;
		struct cw_field bare = {symbol->name, cw_types_find(runtime->types, "void"), NULL, symbol->low, true};
		cw_types_lock(runtime->types);
		variable = cw_arena_clone(cw_types_arena(runtime->types), &bare, 1, sizeof bare);
		cw_types_unlock(runtime->types);
	}
	return variable;
}

static bool find_constant(void *runtime, const char *name, int64_t *value, struct cw_job *job)
{
	struct cw_die die = {0};
	struct cw_module *module;
	for (size_t i = 0; !die.has_value && (module = module_to_ask(runtime, i)); i++) {
		struct unit *unit = unit_of(runtime, module, job);
		uint64_t offset = unit ? cw_dwarf_index_find(&unit->index, CW_DWARF_CONSTANT, name) : 0;
		if (!offset)
			continue;
		if (enter(unit))
			cw_dwarf_entry(module->debug_info, offset, &die);
		leave(unit);
	}
	*value = die.value;
	return die.has_value;
}

static void each_type_name(void *runtime, void (*visit)(void *context, const char *name), void *context,
			   struct cw_job *job)
{
	struct cw_table seen = {0};
	struct cw_module *module;
	for (size_t i = 0; (module = module_to_ask(runtime, i)); i++) {
		struct unit *unit = cw_table_visit(&seen, (uintptr_t)module) ? unit_of(runtime, module, job) : NULL;
		for (size_t k = 0; unit && k < unit->index.offsets.capacity; k++) {
			const char *key = unit->index.offsets.entries[k].name;
			if (key && key[0] == CW_DWARF_TYPE)
				visit(context, key + 1);
		}
	}
	cw_table_deinit(&seen);
}

struct cw_type_source cw_dwarf_type_source(struct cw_runtime *runtime)
{
	return (struct cw_type_source){find_type, find_variable, find_constant, each_type_name, runtime};
}
