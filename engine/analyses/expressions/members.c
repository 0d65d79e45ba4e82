/* What members and indexes mean, of Java's objects and of C's structures. */
#include <inttypes.h>

#include "analyses/expressions/evaluator.h"
#include "analyses/expressions/lookup.h"
#include "analyses/values/keys.h"
#include "base/scope.h"
#include "vm/heap.h"

static struct cw_value java_value(struct cw_evaluator *evaluator, char descriptor, uint64_t bits, uint64_t slot,
				  const struct cw_fault *fault)
{
	struct cw_value value = {.kind = CW_VALUE_IS_JAVA, .bits = bits, .place.addr = slot, .descriptor = descriptor};
	return cw_evaluator_check(evaluator, value, fault);
}

/* `object` is 0 for a static. */
static struct cw_value field_value(struct cw_evaluator *evaluator, uint64_t object, const struct cw_java_field *field)
{
	struct cw_model *model = evaluator->runtime->model;
	struct cw_fault fault = {0};
	uint64_t bits = cw_field_value(model, object, field, &fault);
	return java_value(evaluator, field->signature[0], bits, cw_field_slot(model, object, field), &fault);
}

static struct cw_value refuse_field(struct cw_evaluator *evaluator, const struct cw_class *class, bool is_static,
				    const char *name)
{
	if (!cw_model_has_values(evaluator->runtime->model))
		return cw_evaluator_fail(evaluator, CW_FAILED,
					 "the field %s needs a core: this dump has no field names or values", name);

	const struct cw_layout *layout = cw_class_layout(evaluator->runtime->model, class);
	const struct cw_java_field *fields = is_static ? layout->statics : layout->fields;
	size_t count = is_static ? layout->static_count : layout->field_count;

	struct cw_near_names near = {.wanted = name};
	for (size_t i = 0; i < count; i++)
		cw_near_names_offer(&near, fields[i].name);
	return cw_evaluator_fail(evaluator, CW_FAILED, "%s has no %sfield named %s%s", class->name,
				 is_static ? "static " : "", name, cw_near_names_words(&near).text);
}

static struct cw_value class_member(struct cw_evaluator *evaluator, const struct cw_class *class, const char *name)
{
	const struct cw_java_field *field = cw_class_static(evaluator->runtime->model, class, name);
	return field ? field_value(evaluator, 0, field) : refuse_field(evaluator, class, true, name);
}

static struct cw_value object_member(struct cw_evaluator *evaluator, const struct cw_object *object, const char *name)
{
	struct cw_model *model = evaluator->runtime->model;
	if (object->class->flags & CW_CLASS_ARRAY && strcmp(name, "length") == 0) {
		struct cw_fault fault = {0};
		uint64_t length = cw_length_of(model, object, &fault);
		return java_value(evaluator, 'I', length, 0, &fault);
	}

	const struct cw_java_field *field = cw_class_field(model, object->class, name);
	if (field)
		return field_value(evaluator, object->addr, field);

	/* As in Java, an instance leads to its class's statics too. */
	field = cw_class_static(model, object->class, name);
	return field ? field_value(evaluator, 0, field) : refuse_field(evaluator, object->class, false, name);
}

/* A Java value must be an object. Any other is taken for one only if one lies there, and `c_has_meaning` is false. */
static bool as_object(struct cw_evaluator *evaluator, struct cw_value value, bool c_has_meaning,
		      struct cw_object *object)
{
	struct cw_runtime *runtime = evaluator->runtime;
	uint64_t addr = cw_value_number(evaluator, value);
	struct cw_fault fault = {0};
	if (value.kind == CW_VALUE_IS_JAVA) {
		bool is_object = cw_object_at(runtime->model, addr, object, &fault);
		cw_evaluator_check(evaluator, value, &fault);
		return is_object;
	}

	/* In a VM's memory, bytes outside the heap may pass for an object's header. */
	bool is_outside_heap = cw_runtime_has_heap(runtime) && !cw_heap_region_at(cw_heap(runtime), addr);
	return !c_has_meaning && !is_outside_heap && cw_object_at(runtime->model, addr, object, &fault);
}

static struct cw_value native_member(struct cw_evaluator *evaluator, struct cw_value value, struct cw_ptr ptr,
				     const char *name)
{
	if (!ptr.type || ptr.type->kind != CW_TYPE_STRUCT)
		return cw_evaluator_fail(evaluator, CW_FAILED,
					 "%s has no members: cast it, as in ((TYPE *)0x%" PRIx64 ")->%s",
					 value.type ? value.type->name : "this", ptr.addr, name);
	if (evaluator->error.status)
		return value;

	const struct cw_field *field = cw_lookup_field(ptr.type, name, evaluator->job, &evaluator->error);
	return field ? cw_value_place(evaluator, cw_ptr_field(ptr, field), field) : value;
}

struct cw_value cw_value_member(struct cw_evaluator *evaluator, struct cw_value value, const char *name)
{
	if (evaluator->is_skipping)
		return value;
	if (value.kind == CW_VALUE_IS_CLASS)
		return class_member(evaluator, value.class, name);

	struct cw_ptr ptr = cw_value_pointer(evaluator, value);
	struct cw_object object;
	if (as_object(evaluator, value, cw_type_field(ptr.type, name), &object))
		return object_member(evaluator, &object, name);
	return native_member(evaluator, value, ptr, name);
}

static struct cw_value native_element(struct cw_evaluator *evaluator, struct cw_value value, int64_t index)
{
	if (!cw_value_is_pointer(value))
		return cw_evaluator_fail(evaluator, CW_USAGE, "only arrays, lists and pointers take an index");

	/* An array has become a pointer to its first element, which may itself be an array. */
	struct cw_ptr first = cw_value_pointer(evaluator, value);
	bool has_rows = first.type && first.type->kind == CW_TYPE_ARRAY && !cw_ptr_is_null(first);
	return cw_value_place(evaluator, has_rows ? cw_ptr_add(first, index) : cw_ptr_index(first, index), NULL);
}

static struct cw_value collection_item(struct cw_evaluator *evaluator, struct cw_collection *collection, uint64_t index)
{
	struct cw_fault fault = collection->fault;
	if (!cw_failed(&fault) && index >= collection->size)
		return cw_evaluator_fail(evaluator, CW_FAILED, "index %" PRId64 " is outside a collection of %" PRIu64,
					 index, collection->size);

	struct cw_item item = {0};
	cw_collection_pass(collection, index, &item, &fault);
	return java_value(evaluator, 'L', item.value, item.slot, &fault);
}

static struct cw_wanted_key key_for(struct cw_evaluator *evaluator, struct cw_value index)
{
	if (index.kind == CW_VALUE_IS_TEXT)
		return (struct cw_wanted_key){.text = index.text};

	uint64_t number = cw_value_number(evaluator, index);
	bool is_reference = index.kind == CW_VALUE_IS_JAVA && cw_is_reference(index.descriptor);
	if (is_reference || cw_value_is_pointer(index))
		return (struct cw_wanted_key){.is_object = true, .object = number};
	if (index.kind == CW_VALUE_IS_CLASS)
		return (struct cw_wanted_key){.is_object = true, .object = index.class->class_object};
	return (struct cw_wanted_key){.is_number = true, .number = (int64_t)number};
}

static const char *key_in_words(struct cw_evaluator *evaluator, const struct cw_wanted_key *key)
{
	if (key->text)
		return cw_arena_format(evaluator->arena, "\"%s\"", key->text);
	if (key->is_number)
		return cw_arena_format(evaluator->arena, "%" PRId64, key->number);
	return key->object ? cw_arena_format(evaluator->arena, "0x%" PRIx64, key->object) : "null";
}

static struct cw_value map_value(struct cw_evaluator *evaluator, struct cw_collection *map, struct cw_value index)
{
	struct cw_wanted_key key = key_for(evaluator, index);
	if (evaluator->error.status)
		return index;

	struct cw_fault fault = {0};
	struct cw_item found[2] = {0};
	uint64_t count = cw_map_find(map, &key, found, evaluator->job, &fault);
	if (!cw_job_goes_on(evaluator->job, &evaluator->error))
		return index;

	if (count > 1)
		return cw_evaluator_fail(evaluator, CW_FAILED,
					 "%" PRIu64 " keys read as %s: give one's address, such as 0x%" PRIx64
					 " or 0x%" PRIx64,
					 count, key_in_words(evaluator, &key), found[0].key, found[1].key);
	if (!count && !cw_failed(&fault))
		return cw_evaluator_fail(evaluator, CW_FAILED, "the map has no key %s among its %s",
					 key_in_words(evaluator, &key), cw_figure_count(map->size).text);
	return java_value(evaluator, 'L', found[0].value, found[0].slot, count ? CW_IGNORE_FAULT : &fault);
}

static struct cw_value array_element(struct cw_evaluator *evaluator, const struct cw_object *array, uint64_t index)
{
	struct cw_model *model = evaluator->runtime->model;
	struct cw_fault fault = {0};
	uint64_t length = cw_length_of(model, array, &fault);
	if (!cw_failed(&fault) && index >= length)
		return cw_evaluator_fail(evaluator, CW_FAILED, "index %" PRId64 " is outside an array of %" PRIu64,
					 index, length);

	uint64_t bits = cw_array_get(model, array->addr, index, &fault);
	uint64_t slot = cw_failed(&fault) ? 0 : cw_element_slot(model, array, index, &fault);
	return java_value(evaluator, array->class->element, bits, slot, &fault);
}

struct cw_value cw_value_index(struct cw_evaluator *evaluator, struct cw_value value, struct cw_value index)
{
	if (evaluator->is_skipping)
		return value;

	bool is_reference = value.type && value.type->kind == CW_TYPE_REFERENCE;
	struct cw_object object;
	if (!as_object(evaluator, value, cw_value_is_pointer(value) && !is_reference, &object))
		return native_element(evaluator, value, (int64_t)cw_value_number(evaluator, index));

	CW_SCOPED(cw_collection_close) struct cw_collection collection;
	bool is_collection = cw_collection_open(evaluator->runtime->model, object.addr, &collection);
	if (is_collection && collection.is_map)
		return map_value(evaluator, &collection, index);

	if (!is_collection && !(object.class->flags & CW_CLASS_ARRAY))
		return cw_evaluator_fail(evaluator, CW_FAILED, "a %s is no array, list or map that corewalk can read",
					 object.class->name);
	if (index.kind == CW_VALUE_IS_TEXT)
		return cw_evaluator_fail(evaluator, CW_FAILED, "a %s has no keys: its index is a position",
					 object.class->name);

	uint64_t position = cw_value_number(evaluator, index);
	if (is_collection)
		return collection_item(evaluator, &collection, position);
	return array_element(evaluator, &object, position);
}
