#include "vm/objects.h"

#include "vm/heap_ops.h"

uint64_t cw_java_value_at(struct cw_runtime *runtime, uint64_t addr, char descriptor, unsigned size,
			  struct cw_fault *fault)
{
	return cw_decode_value(runtime, cw_read_uint(runtime->dump, addr, size, fault), descriptor, size);
}

bool cw_array_of(struct cw_runtime *runtime, const struct cw_object *object, struct cw_array *array,
		 struct cw_fault *fault)
{
	*array = (struct cw_array){0};
	if (!(object->class->flags & CW_CLASS_ARRAY))
		return cw_fail(fault, CW_FAULT_CORRUPT, object->addr, "not an array");
	return runtime->ops->heap->array(cw_heap(runtime), object, array, fault);
}

bool cw_array_at(struct cw_runtime *runtime, uint64_t addr, struct cw_object *object, struct cw_array *array,
		 struct cw_fault *fault)
{
	return cw_object_at(runtime->model, addr, object, fault) && cw_array_of(runtime, object, array, fault);
}

uint64_t cw_array_element_address(struct cw_runtime *runtime, const struct cw_array *array, uint64_t index,
				  uint64_t *run, struct cw_fault *fault)
{
	uint64_t base = array->data, offset = index * array->element_size, together = array->length - index;

	bool is_in_leaves = !array->data && array->leaf_size;
	if (is_in_leaves) {
		unsigned size = runtime->encoding.reference_size;
		base = cw_java_value_at(runtime, array->leaves + offset / array->leaf_size * size, 'L', size, fault);
		offset %= array->leaf_size;
		together = CW_MIN(together, (array->leaf_size - offset) / array->element_size);
	}

	if (run)
		*run = together;
	return base ? base + offset : cw_fail(fault, CW_FAULT_NULL, 0, "the array's elements are not allocated yet");
}
