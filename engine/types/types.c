/* The table of types, constants and variables, and look-ups in it. */
#include "types/types.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "base/text.h"
#include "types/private.h"

static void add_builtin(struct cw_types *types, enum cw_type_kind kind, const char *name, uint64_t size, bool is_signed)
{
	struct cw_type *type = cw_type_create(types, kind, name, size);
	type->is_signed = is_signed;
	cw_name_table_put(&types->private->builtins, type->name, type);
}

struct cw_types *cw_types_create(const struct cw_dump *dump)
{
	enum { WORD = 0 };
	static const struct {
		const char *signed_name, *unsigned_name;
		unsigned size;
	} integers[] = {
		{"signed char", "unsigned char", 1},
		{"short", "unsigned short", 2},
		{"int", "unsigned int", 4},
		{"signed", "unsigned", 4},
		{"long", "unsigned long", WORD},
		{"long long", "unsigned long long", 8},
		{"int8_t", "uint8_t", 1},
		{"int16_t", "uint16_t", 2},
		{"int32_t", "uint32_t", 4},
		{"int64_t", "uint64_t", 8},
		{"intptr_t", "uintptr_t", WORD},
		{"ssize_t", "size_t", WORD},
	};
	struct cw_types *types = cw_alloc(1, sizeof *types);
	types->dump = dump;
	types->private = cw_alloc(1, sizeof *types->private);
	pthread_mutexattr_t recursive;
	pthread_mutexattr_init(&recursive);
	pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(&types->private->lock, &recursive);

	add_builtin(types, CW_TYPE_VOID, "void", 0, false);
	add_builtin(types, CW_TYPE_BOOL, "bool", 1, false);
	add_builtin(types, CW_TYPE_CHARACTER, "char", 1, true);
	add_builtin(types, CW_TYPE_FLOAT, "float", 4, true);
	add_builtin(types, CW_TYPE_FLOAT, "double", 8, true);
	for (size_t i = 0; i < CW_COUNT(integers); i++) {
		unsigned size = integers[i].size == WORD ? dump->word_size : integers[i].size;
		add_builtin(types, CW_TYPE_INTEGER, integers[i].signed_name, size, true);
		add_builtin(types, CW_TYPE_INTEGER, integers[i].unsigned_name, size, false);
	}
	return types;
}

void cw_types_destroy(struct cw_types *types)
{
	if (!types)
		return;
	struct cw_types_private *private = types->private;
	struct cw_name_table *tables[] = {&private->builtins, &private->by_name, &private->constants,
					  &private->variables, &private->derived};
	for (size_t i = 0; i < CW_COUNT(tables); i++)
		cw_name_table_deinit(tables[i]);
	CW_VECTOR_DEINIT(&private->list);
	cw_arena_deinit(&private->arena);
	pthread_mutex_destroy(&private->lock);
	free(private);
	free(types);
}

void cw_types_lock(struct cw_types *types)
{
	pthread_mutex_lock(&types->private->lock);
}

void cw_types_unlock(struct cw_types *types)
{
	pthread_mutex_unlock(&types->private->lock);
}

struct cw_arena *cw_types_arena(struct cw_types *types)
{
	return &types->private->arena;
}

void cw_types_add(struct cw_types *types, const char *name, const struct cw_type *type)
{
	if (cw_name_table_put(&types->private->by_name, name, type) && strcmp(name, type->name) == 0)
		CW_PUSH(&types->private->list, type);
}

void cw_types_add_constant(struct cw_types *types, const struct cw_constant *constant)
{
	cw_name_table_put(&types->private->constants, constant->name, constant);
}

void cw_types_add_variable(struct cw_types *types, const struct cw_field *variable)
{
	cw_name_table_put(&types->private->variables, variable->name, variable);
}

static const void *first_of(const struct cw_name_table *table, const char *names)
{
	for (;; names++) {
		size_t length = strcspn(names, "|");
		const void *found = cw_name_table_get_bytes(table, names, length);
		names += length;
		if (found || !*names)
			return found;
	}
}

const struct cw_type *cw_types_find(const struct cw_types *types, const char *name)
{
	const struct cw_type *type = first_of(&types->private->by_name, name);
	type = type ? type : first_of(&types->private->builtins, name);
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
	return cw_types_find_constant(types, name, &value) ? (uint64_t)value
							   : cw_fail(fault, CW_FAULT_NO_CONSTANT, 0, name);
}

uint64_t cw_types_constant_or(const struct cw_types *types, const char *name, uint64_t otherwise)
{
	int64_t value;
	return cw_types_find_constant(types, name, &value) ? (uint64_t)value : otherwise;
}

bool cw_type_is_only_named(const struct cw_type *type)
{
	return type->kind == CW_TYPE_VOID && strcmp(type->name, "void") != 0;
}

uint64_t cw_types_size_of(const struct cw_types *types, const char *name, struct cw_fault *fault)
{
	const struct cw_type *type = cw_types_find(types, name);
	return type && !cw_type_is_only_named(type) ? type->size : cw_fail(fault, CW_FAULT_NO_TYPE, 0, name);
}

const struct cw_type *const *cw_types_list(const struct cw_types *types, size_t *count)
{
	*count = types->private->list.count;
	return types->private->list.items;
}

const struct cw_type *cw_types_search(const struct cw_types *types, const char *name, struct cw_job *job)
{
	static const char debug_only[] = "dwarf:";
	if (cw_starts_with(name, debug_only)) {
		name += strlen(debug_only);
	} else {
		const struct cw_type *found = cw_types_find(types, name);
		CW_EACH (type, &types->private->list)
			if (!found && strcasecmp((*type)->name, name) == 0)
				found = *type;
		if (found)
			return found;
	}
	return types->debug.find_type ? types->debug.find_type(types->debug.data, name, job) : NULL;
}

const struct cw_field *cw_types_search_variable(const struct cw_types *types, const char *name, struct cw_job *job)
{
	const struct cw_field *variable = cw_name_table_get(&types->private->variables, name);
	const char *colons = strrchr(name, ':');
	if (!variable && colons && colons > name + 1) {
		variable = cw_type_field(cw_name_table_get_bytes(&types->private->by_name, name, colons - 1 - name),
					 colons + 1);
		variable = variable && variable->is_static ? variable : NULL;
	}
	return variable || !types->debug.find_variable ? variable
						       : types->debug.find_variable(types->debug.data, name, job);
}

bool cw_types_search_constant(const struct cw_types *types, const char *name, int64_t *value, struct cw_job *job)
{
	return cw_types_find_constant(types, name, value) ||
	       (types->debug.find_constant && types->debug.find_constant(types->debug.data, name, value, job));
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
