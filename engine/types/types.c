/* Look-ups in the table of types, constants and variables. */
#include "types/types.h"

#include <string.h>

#include "base/text.h"
#include "types/private.h"

/* `names` are alternatives, as in "a|b". */
static const void *first_of(const struct cw_name_table *table, const char *names)
{
	for (const char *name = names;; name++) {
		size_t length = strcspn(name, "|");
		const void *found = cw_name_table_get_bytes(table, name, length);

		name += length;
		if (found || !*name)
			return found;
	}
}

const struct cw_type *cw_types_find(const struct cw_types *types, const char *name)
{
	const struct cw_type *type = first_of(&types->private->by_name, name);

	if (!type)
		type = first_of(&types->private->builtins, name);
	cw_count_lookup(&types->private->type_lookups, type);
	return type;
}

bool cw_types_find_constant(const struct cw_types *types, const char *name, int64_t *value)
{
	const struct cw_constant *constant = first_of(&types->private->constants, name);

	if (constant)
		*value = constant->value;
	return constant;
}

uint64_t cw_types_constant(const struct cw_types *types, const char *name, struct cw_fault *fault)
{
	int64_t value;

	if (!cw_types_find_constant(types, name, &value))
		return cw_fail(fault, CW_FAULT_NO_CONSTANT, 0, name);
	return (uint64_t)value;
}

uint64_t cw_types_constant_or(const struct cw_types *types, const char *name, uint64_t otherwise)
{
	int64_t value;

	return cw_types_find_constant(types, name, &value) ? (uint64_t)value : otherwise;
}

uint64_t cw_types_size_of(const struct cw_types *types, const char *name, struct cw_fault *fault)
{
	const struct cw_type *type = cw_types_find(types, name);

	if (!type || cw_type_is_only_named(type))
		return cw_fail(fault, CW_FAULT_NO_TYPE, 0, name);
	return type->size;
}

const struct cw_type *const *cw_types_list(const struct cw_types *types, size_t *count)
{
	*count = types->private->list.count;
	return types->private->list.items;
}

static const struct cw_type *find_in_any_case(const struct cw_types *types, const char *name)
{
	const struct cw_type *exact = cw_types_find(types, name);

	if (exact)
		return exact;

	CW_EACH (type, &types->private->list)
		if (strcasecmp((*type)->name, name) == 0)
			return *type;
	return NULL;
}

static const struct cw_type *find_debug_type(const struct cw_types *types, const char *name, struct cw_job *job)
{
	const struct cw_type_source *debug = &types->private->debug;

	return debug->find_type ? debug->find_type(debug->data, name, job) : NULL;
}

const struct cw_type *cw_types_search(const struct cw_types *types, const char *name, struct cw_job *job)
{
	static const char debug_only[] = "dwarf:";

	if (cw_starts_with(name, debug_only))
		return find_debug_type(types, name + strlen(debug_only), job);

	const struct cw_type *type = find_in_any_case(types, name);
	return type ? type : find_debug_type(types, name, job);
}

/* "Type::member", in the VM's own table. */
static const struct cw_field *find_static_member(const struct cw_types *types, const char *name)
{
	const char *last_colon = strrchr(name, ':');

	if (!last_colon || last_colon <= name + 1)
		return NULL;

	const struct cw_type *owner = cw_name_table_get_bytes(&types->private->by_name, name, last_colon - 1 - name);
	const struct cw_field *member = cw_type_field(owner, last_colon + 1);
	return member && member->is_static ? member : NULL;
}

const struct cw_field *cw_types_search_variable(const struct cw_types *types, const char *name, struct cw_job *job)
{
	const struct cw_type_source *debug = &types->private->debug;
	const struct cw_field *variable = cw_name_table_get(&types->private->variables, name);

	if (!variable)
		variable = find_static_member(types, name);
	if (!variable && debug->find_variable)
		variable = debug->find_variable(debug->data, name, job);
	return variable;
}

bool cw_types_search_constant(const struct cw_types *types, const char *name, int64_t *value, struct cw_job *job)
{
	const struct cw_type_source *debug = &types->private->debug;

	if (cw_types_find_constant(types, name, value))
		return true;
	return debug->find_constant && debug->find_constant(debug->data, name, value, job);
}

const struct cw_field *cw_type_search_field(const struct cw_type *type, const char *name, struct cw_job *job)
{
	const struct cw_field *field = cw_type_field(type, name);
	bool is_from_vm = type->origin == CW_ORIGIN_DDR || type->origin == CW_ORIGIN_VM_STRUCTS;

	if (field || !is_from_vm)
		return field;

	const struct cw_type *twin = find_debug_type(type->types, type->name, job);
	return twin && twin->size == type->size ? cw_type_field(twin, name) : NULL;
}

void cw_types_each_debug_name(const struct cw_types *types, void (*visit)(void *context, const char *name),
			      void *context, struct cw_job *job)
{
	const struct cw_type_source *debug = &types->private->debug;

	if (debug->each_type_name)
		debug->each_type_name(debug->data, visit, context, job);
}

struct cw_type_statistics cw_types_statistics(const struct cw_types *types)
{
	struct cw_types_private *private = types->private;

	pthread_mutex_lock(&private->lock);
	struct cw_type_statistics statistics = {
		.types = private->list.count,
		.derived_types = private->derived_count,
		.constants = private->constants.count,
		.lookups = private->type_lookups.all,
		.misses = private->type_lookups.missed,
		.field_lookups = private->field_lookups.all,
		.field_misses = private->field_lookups.missed,
	};
	CW_EACH (type, &private->list)
		statistics.fields += cw_type_complete(*type)->field_count;
	pthread_mutex_unlock(&private->lock);

	return statistics;
}
