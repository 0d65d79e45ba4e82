/* Reading Java objects by field name, on any VM. Faults are sticky (base/fault.h). */
#ifndef CW_VM_OBJECTS_H
#define CW_VM_OBJECTS_H

#include "vm/heap.h"

/* Needs no index, so it trusts that `addr` is the start of an object if the header there is sound. */
bool cw_object_at(struct cw_runtime *runtime, uint64_t addr, struct cw_object *object, struct cw_fault *fault);

/*
 * A Java value is one number: an integer, sign-extended unless it is a char; a float's bits; or the address that a
 * reference stands for. `descriptor` is the first letter of its signature and `size` that of its storage.
 */
uint64_t cw_java_value_at(struct cw_runtime *runtime, uint64_t addr, char descriptor, unsigned size,
			  struct cw_fault *fault);
uint64_t cw_java_value_of(const struct cw_runtime *runtime, uint64_t raw, char descriptor, unsigned size);
/* `object` is 0 for a static field. */
uint64_t cw_field_value(struct cw_runtime *runtime, uint64_t object, const struct cw_java_field *field,
			struct cw_fault *fault);
/* A field of the object at `addr`, by a path as in pointers/pointer.h: "holder->threadStatus", "eetop|threadRef". */
uint64_t cw_object_get(struct cw_runtime *runtime, uint64_t addr, const char *path, struct cw_fault *fault);
/* NULL if the object is null or unreadable. */
const struct cw_class *cw_object_class(struct cw_runtime *runtime, uint64_t addr);
bool cw_object_has(struct cw_runtime *runtime, uint64_t addr, const char *field);
/* False too if the object is null or unreadable. */
bool cw_object_is(struct cw_runtime *runtime, uint64_t addr, const char *class_name);
uint64_t cw_static_get(struct cw_runtime *runtime, const char *class_name, const char *field, struct cw_fault *fault);

bool cw_array_of(struct cw_runtime *runtime, const struct cw_object *object, struct cw_array *array,
		 struct cw_fault *fault);
bool cw_array_at(struct cw_runtime *runtime, uint64_t addr, struct cw_object *object, struct cw_array *array,
		 struct cw_fault *fault);
/* The address of an element. `run`, unless NULL, gets how many lie together from there. */
uint64_t cw_array_element_address(struct cw_runtime *runtime, const struct cw_array *array, uint64_t index,
				  uint64_t *run, struct cw_fault *fault);
/* An element, or the length, of the array object at `addr`. An index out of bounds is corrupt. */
uint64_t cw_array_get(struct cw_runtime *runtime, uint64_t addr, uint64_t index, struct cw_fault *fault);
uint64_t cw_array_length(struct cw_runtime *runtime, uint64_t addr, struct cw_fault *fault);

/* Appends up to `most` characters of a String, StringBuilder or StringBuffer as raw text. Returns its whole length. */
uint64_t cw_string_read(struct cw_runtime *runtime, uint64_t addr, uint64_t most, struct cw_text *text,
			struct cw_fault *fault);
/* Up to CW_LIMIT_NAME_BYTES characters, in the arena; NULL on a fault. */
char *cw_string_copy(struct cw_runtime *runtime, uint64_t addr, struct cw_arena *arena, struct cw_fault *fault);

#endif
