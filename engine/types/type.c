/* One type: deriving others from it, and finding its members. */
#include <inttypes.h>
#include <stdio.h>

#include "base/limits.h"
#include "base/scope.h"
#include "types/private.h"

/* Called under the lock. */
static struct cw_type *derive(const struct cw_type *target, enum cw_type_kind kind, const char *name, uint64_t size)
{
	struct cw_type *type = cw_type_create(target->types, kind, name, size);

	type->target = target;
	target->types->private->derived_count++;
	return type;
}

const struct cw_type *cw_type_pointer_to(const struct cw_type *target)
{
	if (target->pointer)
		return target->pointer;

	cw_types_lock(target->types);
	if (!target->pointer) {
		CW_SCOPED_MEMORY char *name = cw_new_string("%s*", target->name);

		((struct cw_type *)target)->pointer =
			derive(target, CW_TYPE_POINTER, name, target->types->dump->word_size);
	}
	cw_types_unlock(target->types);

	return target->pointer;
}

/* C puts the outer bound first: two of "int[3]" are "int[2][3]". */
static char *new_array_name(const struct cw_type *element, uint64_t length)
{
	const struct cw_type *innermost = element;

	while (innermost->kind == CW_TYPE_ARRAY)
		innermost = innermost->target;

	const char *inner_bounds = element->name + strnlen(element->name, strlen(innermost->name));
	if (!length)
		return cw_new_string("%s[]%s", innermost->name, inner_bounds);
	return cw_new_string("%s[%" PRIu64 "]%s", innermost->name, length, inner_bounds);
}

static struct cw_type *derive_array(const struct cw_type *element, uint64_t length)
{
	const uint64_t largest_size = UINT64_MAX >> 8;
	bool is_possible = !element->size || length <= largest_size / element->size;
	uint64_t known_length = is_possible ? length : 0;

	CW_SCOPED_MEMORY char *name = new_array_name(element, known_length);
	struct cw_type *type = derive(element, CW_TYPE_ARRAY, name, known_length * element->size);
	type->length = known_length;
	return type;
}

/* The names are those of OMR's include_core/omrsrp.h, for a distance of 32 bits and for one of a word. */
static struct cw_type *derive_relative(const struct cw_type *target, uint64_t size)
{
	CW_SCOPED_MEMORY char *name = cw_new_string("%s(%s)", size == 4 ? "SRP" : "WSRP", target->name);
	struct cw_type *type = derive(target, CW_TYPE_RELATIVE, name, size);

	type->is_signed = true;
	return type;
}

/* `measure` is the length of an array, or the size of a relative pointer. */
static const struct cw_type *derive_once(const struct cw_type *target, enum cw_type_kind kind, uint64_t measure)
{
	struct cw_types_private *private = target->types->private;
	char key[64];

	snprintf(key, sizeof key, "%p %d %" PRIu64, (const void *)target, kind, measure);

	cw_types_lock(target->types);
	struct cw_type *type = cw_name_table_get(&private->derived, key);
	if (!type) {
		type = kind == CW_TYPE_ARRAY ? derive_array(target, measure) : derive_relative(target, measure);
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

	/* Cleared first, so that a type that claims to hold itself ends the recursion. */
	void (*complete)(struct cw_type *) = lazy->complete;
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
	const char *end = names + length;

	if (!type)
		return NULL;

	for (const char *name = names; name < end && !field;) {
		const char *bar = memchr(name, '|', end - name);

		field = field_named(type, name, (bar ? bar : end) - name);
		name = bar ? bar + 1 : end;
	}

	cw_count_lookup(&type->types->private->field_lookups, field);
	return field;
}

const struct cw_field *cw_type_field(const struct cw_type *type, const char *name)
{
	return cw_type_field_bytes(type, name, strlen(name));
}

/* Members of one owner that share a place stay in the order of their declaration. */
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

	for (unsigned depth = 0; type && depth < CW_LIMIT_TYPE_DEPTH; depth++, type = type->super) {
		cw_type_complete(type);
		for (size_t i = 0; i < type->field_count; i++)
			CW_PUSH(&members, &type->fields[i]);
	}

	cw_sort(members.items, members.count, sizeof *members.items, by_place);
	*count = members.count;
	return members.items;
}

const char *cw_type_constant_name(const struct cw_type *type, int64_t value)
{
	if (!type)
		return NULL;

	cw_type_complete(type);
	for (size_t i = 0; i < type->constant_count; i++)
		if (type->constants[i].value == value)
			return type->constants[i].name;
	return NULL;
}

bool cw_type_is_only_named(const struct cw_type *type)
{
	return type->kind == CW_TYPE_VOID && strcmp(type->name, "void") != 0;
}

bool cw_type_is_scalar(const struct cw_type *type)
{
	bool is_one_value = type->kind != CW_TYPE_VOID && type->kind != CW_TYPE_STRUCT && type->kind != CW_TYPE_ARRAY;
	bool has_readable_size = type->size == 1 || type->size == 2 || type->size == 4 || type->size == 8;

	return is_one_value && has_readable_size;
}
