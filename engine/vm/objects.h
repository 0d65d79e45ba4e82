/*
 * Java's values as memory: where they lie, and what their bits stand for. model/objects.h reads them by name. Results
 * are plain values. A function that fails records why in `fault`, and gives 0 or false.
 */
#ifndef CW_VM_OBJECTS_H
#define CW_VM_OBJECTS_H

#include "vm/heap.h"

/* The Java value in `size` bytes of storage. `descriptor` is the first letter of its signature. */
uint64_t cw_java_value_at(struct cw_runtime *runtime, uint64_t addr, char descriptor, unsigned size,
			  struct cw_fault *fault);
/* The same for storage that has been read already. */
static inline uint64_t cw_decode_value(const struct cw_runtime *runtime, uint64_t raw, char descriptor, unsigned size)
{
	if (cw_is_reference(descriptor))
		return cw_decode_reference(&runtime->encoding, raw, size);
	return cw_primitive_value(descriptor, raw);
}

/* Where an array keeps its elements. An object that is no array is corrupt. */
bool cw_array_of(struct cw_runtime *runtime, const struct cw_object *object, struct cw_array *array,
		 struct cw_fault *fault);
/* The same from an address, which also fills in `object`. */
bool cw_array_at(struct cw_runtime *runtime, uint64_t addr, struct cw_object *object, struct cw_array *array,
		 struct cw_fault *fault);
/* The address of an element. `run`, unless NULL, gets how many lie together from there. */
uint64_t cw_array_element_address(struct cw_runtime *runtime, const struct cw_array *array, uint64_t index,
				  uint64_t *run, struct cw_fault *fault);

#endif
