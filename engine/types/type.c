/* One type: making it, deriving others from it, and finding its members. */
#include <inttypes.h>
#include <string.h>

#include "base/limits.h"
#include "types/private.h"

struct cw_type *cw_type_create(struct cw_types *types, enum cw_type_kind kind, const char *name, uint64_t size)
{
	cw_types_lock(types);
	struct cw_type *type = cw_arena_alloc(cw_types_arena(types), 1, sizeof *type);
	type->name = cw_arena_copy(cw_types_arena(types), name);
	cw_types_unlock(types);
	type->types = types;
	type->kind = kind;
	type->size = size;
	return type;
}

/* Takes over `name`. Called under the lock. */
static struct cw_type *derive(const struct cw_type *target, enum cw_type_kind kind, char *name, uint64_t size)
{
	struct cw_type *type = cw_type_create(target->types, kind, name, size);
	free(name);
	type->target = target;
	target->types->private->derived_count++;
	return type;
}

const struct cw_type *cw_type_pointer_to(const struct cw_type *target)
{
	if (!target->pointer) {
		cw_types_lock(target->types);
		if (!target->pointer)
			((struct cw_type *)target)->pointer =
				derive(target, CW_TYPE_POINTER, cw_new_string("%s*", target->name),
				       target->types->dump->word_size);
		cw_types_unlock(target->types);
	}
	return target->pointer;
}

static char *array_name(const struct cw_type *element, uint64_t length)
{
	const struct cw_type *innermost = element;
	while (innermost->kind == CW_TYPE_ARRAY)
		innermost = innermost->target;
	const char *inner_bounds = element->name + strnlen(element->name, strlen(innermost->name));
	return length ? cw_new_string("%s[%" PRIu64 "]%s", innermost->name, length, inner_bounds)
		      : cw_new_string("%s[]%s", innermost->name, inner_bounds);
}

static const struct cw_type *derive_once(const struct cw_type *target, enum cw_type_kind kind, uint64_t number)
{
	struct cw_types_private *private = target->types->private;
	char key[64];
	snprintf(key, sizeof key, "%p %d %" PRIu64, (const void *)target, kind, number);
	cw_types_lock(target->types);
	struct cw_type *type = cw_name_table_get(&private->derived, key);
	if (!type && kind == CW_TYPE_ARRAY) {
		number = target->size && number > (UINT64_MAX >> 8) / target->size ? 0 : number;
		type = derive(target, kind, array_name(target, number), number * target->size);
		type->length = number;
		cw_name_table_put(&private->derived, cw_arena_copy(&private->arena, key), type);
	} else if (!type) {
		type = derive(target, kind, cw_new_string("%s(%s)", number == 4 ? "SRP" : "WSRP", target->name),
			      number);
		type->is_signed = true;
		cw_name_table_put(&private->derived, cw_arena_copy(&private->arena, key), type);
	}
	cw_types_unlock(target->types);
	return type;
}

const struct cw_type *cw_type_array_of(const struct cw_type *element, uint64_t length)
{
	return derive_once(element, CW_TYPE_ARRAY, length);
}

const struct cw_type *cw_type_relative_to(const struct cw_type *target, unsigned size)
{
	return derive_once(target, CW_TYPE_RELATIVE, size);
}

const struct cw_type *cw_type_complete(const struct cw_type *type)
{
	if (atomic_load_explicit(&type->is_complete, memory_order_acquire))
		return type;
	struct cw_type *lazy = (struct cw_type *)type;
	cw_types_lock(type->types);
	void (*complete)(struct cw_type *) = lazy->complete;
	/* Cleared first, so that a type that claims to hold itself ends the recursion. */
	lazy->complete = NULL;
	if (complete)
		complete(lazy);
	lazy->is_complete = true;
	cw_types_unlock(type->types);
	return type;
}

static const struct cw_field *field_named(const struct cw_type *type, const char *name, size_t length)
{
	for (unsigned depth = 0; type && depth < CW_LIMIT_TYPE_DEPTH; depth++, type = type->super) {
		cw_type_complete(type);
		for (size_t i = 0; i < type->field_count; i++) {
			const char *own = type->fields[i].name;
			if (own[0] == name[0] && strncmp(own, name, length) == 0 && !own[length])
				return &type->fields[i];
		}
	}
	return NULL;
}

const struct cw_field *cw_type_field_bytes(const struct cw_type *type, const char *names, size_t length)
{
	const struct cw_field *field = NULL;
	for (const char *end = names + length; type && !field && names < end;) {
		const char *bar = memchr(names, '|', end - names);
		field = field_named(type, names, (bar ? bar : end) - names);
		names = bar ? bar + 1 : end;
	}
	if (type)
		cw_count_lookup(&type->types->private->field_lookups, field);
	return field;
}

const struct cw_field *cw_type_field(const struct cw_type *type, const char *name)
{
	return cw_type_field_bytes(type, name, strlen(name));
}

const struct cw_field *cw_type_search_field(const struct cw_type *type, const char *name, struct cw_job *job)
{
	const struct cw_field *field = cw_type_field(type, name);
	const struct cw_type_source *debug = &type->types->debug;
	if (field || !debug->find_type || type->origin == CW_ORIGIN_NONE || type->origin == CW_ORIGIN_DWARF)
		return field;
	const struct cw_type *twin = debug->find_type(debug->data, type->name, job);
	return twin && twin->size == type->size ? cw_type_field(twin, name) : NULL;
}

static int by_place(const void *left, const void *right)
{
	const struct cw_field *a = *(const struct cw_field *const *)left, *b = *(const struct cw_field *const *)right;
	if (a->is_static != b->is_static)
		return a->is_static ? 1 : -1;
	if (!a->is_static && a->offset != b->offset)
		return CW_ORDER(a->offset, b->offset);
	return a->owner == b->owner ? CW_ORDER(a, b) : strcmp(a->name, b->name);
}

const struct cw_field **cw_type_members(const struct cw_type *type, size_t *count)
{
	CW_VECTOR(const struct cw_field *) members = {0};
	for (unsigned depth = 0; type && depth < CW_LIMIT_TYPE_DEPTH; depth++, type = type->super)
		for (size_t i = 0; i < cw_type_complete(type)->field_count; i++)
			CW_PUSH(&members, &type->fields[i]);
	cw_sort(members.items, members.count, sizeof *members.items, by_place);
	*count = members.count;
	return members.items;
}

const char *cw_type_constant_name(const struct cw_type *type, int64_t value)
{
	for (size_t i = 0; type && i < cw_type_complete(type)->constant_count; i++)
		if (type->constants[i].value == value)
			return type->constants[i].name;
	return NULL;
}

bool cw_type_is_scalar(const struct cw_type *type)
{
	return type->kind != CW_TYPE_VOID && type->kind != CW_TYPE_STRUCT && type->kind != CW_TYPE_ARRAY &&
	       (type->size == 1 || type->size == 2 || type->size == 4 || type->size == 8);
}
