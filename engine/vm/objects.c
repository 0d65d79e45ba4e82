#include "vm/objects.h"

bool cw_object_at(struct cw_runtime *runtime, uint64_t addr, struct cw_object *object, struct cw_fault *fault)
{
	const struct cw_heap *heap = cw_heap(runtime);
	if (!addr)
		return cw_fail(fault, CW_FAULT_NULL, 0, NULL);
	if (!heap->walker)
		return cw_fail(fault, CW_FAULT_UNSUPPORTED, addr, heap->unwalkable);
	if (addr % 8)
		return cw_fail(fault, CW_FAULT_CORRUPT, addr, "not aligned as an object is");
	return heap->ops->object(heap, addr, object, fault);
}

uint64_t cw_java_value_of(const struct cw_runtime *runtime, uint64_t raw, char descriptor, unsigned size)
{
	switch (descriptor) {
	case 'L':
	case '[':
		return cw_decode_reference(&runtime->types->encoding, raw, size);
	case 'B':
	case 'S':
	case 'I':
		return (uint64_t)cw_sign_extend(raw, 8 * cw_primitive_size(descriptor));
	case 'Z':
	case 'C':
	case 'F':
		return raw & ((UINT64_C(1) << 8 * cw_primitive_size(descriptor)) - 1);
	default:
		return raw;
	}
}

uint64_t cw_java_value_at(struct cw_runtime *runtime, uint64_t addr, char descriptor, unsigned size,
			  struct cw_fault *fault)
{
	return cw_java_value_of(runtime, cw_read_uint(runtime->dump, addr, size, fault), descriptor, size);
}

uint64_t cw_field_value(struct cw_runtime *runtime, uint64_t object, const struct cw_java_field *field,
			struct cw_fault *fault)
{
	if (!object && !field->offset)
		return cw_fail(fault, CW_FAULT_NULL, 0, "the class has no storage for its statics yet");
	return cw_java_value_at(runtime, object + field->offset, field->signature[0], field->size, fault);
}

uint64_t cw_object_get(struct cw_runtime *runtime, uint64_t addr, const char *path, struct cw_fault *fault)
{
	for (const char *step = path;; step += 2) {
		struct cw_object object;
		if (!cw_object_at(runtime, addr, &object, fault))
			return 0;
		const struct cw_java_field *field = cw_class_field(runtime, object.class, step);
		if (!field) {
			cw_fail_like(fault, &object.class->layout->fault);
			return cw_fail(fault, CW_FAULT_NO_FIELD, addr, step);
		}
		addr = cw_field_value(runtime, object.addr, field, fault);
		if (!(step = strstr(step, "->")))
			return addr;
	}
}

const struct cw_class *cw_object_class(struct cw_runtime *runtime, uint64_t addr)
{
	struct cw_object object;
	return cw_object_at(runtime, addr, &object, CW_IGNORE_FAULT) ? object.class : NULL;
}

bool cw_object_has(struct cw_runtime *runtime, uint64_t addr, const char *field)
{
	return cw_class_field(runtime, cw_object_class(runtime, addr), field);
}

bool cw_object_is(struct cw_runtime *runtime, uint64_t addr, const char *class_name)
{
	return cw_class_extends(cw_object_class(runtime, addr), class_name);
}

uint64_t cw_static_get(struct cw_runtime *runtime, const char *class_name, const char *field, struct cw_fault *fault)
{
	const struct cw_java_field *found = cw_class_static(runtime, cw_class_named(runtime, class_name), field);
	return found ? cw_field_value(runtime, 0, found, fault) : cw_fail(fault, CW_FAULT_NO_FIELD, 0, field);
}

bool cw_array_of(struct cw_runtime *runtime, const struct cw_object *object, struct cw_array *array,
		 struct cw_fault *fault)
{
	*array = (struct cw_array){0};
	if (!(object->class->flags & CW_CLASS_ARRAY))
		return cw_fail(fault, CW_FAULT_CORRUPT, object->addr, "not an array");
	return runtime->ops->heap->array(cw_heap(runtime), object, array, fault);
}

uint64_t cw_array_element_address(struct cw_runtime *runtime, const struct cw_array *array, uint64_t index,
				  uint64_t *run, struct cw_fault *fault)
{
	uint64_t offset = index * array->element_size, together = array->length - index, base = array->data;
	if (!base && array->leaf_size) {
		unsigned size = runtime->types->encoding.reference_size;
		uint64_t slot = array->leaves + offset / array->leaf_size * size;
		base = cw_java_value_at(runtime, slot, 'L', size, fault);
		offset %= array->leaf_size;
		together = CW_MIN(together, (array->leaf_size - offset) / array->element_size);
	}
	if (run)
		*run = together;
	return base ? base + offset : cw_fail(fault, CW_FAULT_NULL, 0, "the array's elements are not allocated yet");
}

bool cw_array_at(struct cw_runtime *runtime, uint64_t addr, struct cw_object *object, struct cw_array *array,
		 struct cw_fault *fault)
{
	return cw_object_at(runtime, addr, object, fault) && cw_array_of(runtime, object, array, fault);
}

uint64_t cw_array_get(struct cw_runtime *runtime, uint64_t addr, uint64_t index, struct cw_fault *fault)
{
	struct cw_object object;
	struct cw_array array;
	if (!cw_array_at(runtime, addr, &object, &array, fault))
		return 0;
	if (index >= array.length)
		return cw_fail(fault, CW_FAULT_CORRUPT, addr, "an index past the end of the array");
	uint64_t element = cw_array_element_address(runtime, &array, index, NULL, fault);
	return element ? cw_java_value_at(runtime, element, object.class->element, array.element_size, fault) : 0;
}

uint64_t cw_array_length(struct cw_runtime *runtime, uint64_t addr, struct cw_fault *fault)
{
	struct cw_object object;
	struct cw_array array;
	return cw_array_at(runtime, addr, &object, &array, fault) ? array.length : 0;
}
