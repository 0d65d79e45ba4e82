/*
 * Java objects, their fields and their elements.
 *
 * A Java value is one number: an integer, sign-extended unless it is a char; a float's bits; or the `addr` of the
 * object that a reference stands for. A function that fails records why in `fault`, and gives 0, NULL or false.
 */
#ifndef CW_MODEL_OBJECTS_H
#define CW_MODEL_OBJECTS_H

#include "model/classes.h"

struct cw_object {
	uint64_t addr;
	const struct cw_class *class;
	uint64_t span; /* the bytes that it covered at `addr` */
	uint64_t size; /* all that it takes: more than `span` if its elements lie elsewhere */
};

/* In a core this needs no index, so it trusts that an object starts at `addr` if the header there is sound. */
bool cw_object_at(struct cw_model *model, uint64_t addr, struct cw_object *object, struct cw_fault *fault);
/* NULL if the object is null or unreadable. */
const struct cw_class *cw_object_class(struct cw_model *model, uint64_t addr);
/* Whether it has a field of that name, or is of that class or a subclass. False too if it is null or unreadable. */
bool cw_object_has(struct cw_model *model, uint64_t addr, const char *field);
bool cw_object_is(struct cw_model *model, uint64_t addr, const char *class_name);

/*
 * The value at the end of a path of field names, such as "holder->threadStatus". A step may list alternatives, as in
 * "eetop|threadRef". A fault quotes the path, so use a literal.
 */
uint64_t cw_object_get(struct cw_model *model, uint64_t addr, const char *path, struct cw_fault *fault);
uint64_t cw_static_get(struct cw_model *model, const char *class_name, const char *field, struct cw_fault *fault);
/* `field` is of the object's own layout. `object` is 0 for a static. */
uint64_t cw_field_value(struct cw_model *model, uint64_t object, const struct cw_java_field *field,
			struct cw_fault *fault);
/* The same for several fields of one instance, in a loop over many. */
void cw_read_fields(struct cw_model *model, struct cw_read_hint *hint, uint64_t object,
		    const struct cw_java_field *const *fields, size_t count, uint64_t *values, struct cw_fault *fault);

/* An object that is no array, and an index out of bounds, are corrupt. */
uint64_t cw_array_length(struct cw_model *model, uint64_t addr, struct cw_fault *fault);
uint64_t cw_array_get(struct cw_model *model, uint64_t addr, uint64_t index, struct cw_fault *fault);
uint64_t cw_length_of(struct cw_model *model, const struct cw_object *array, struct cw_fault *fault);
/*
 * Copies up to `most` elements from `first` on, and returns how many: fewer at the array's end or at a fault. They are
 * packed as in a C array of this machine, cw_element_size() bytes each, so that references are uint64_t.
 */
size_t cw_read_elements(struct cw_model *model, struct cw_read_hint *hint, const struct cw_object *array,
			uint64_t first, size_t most, void *out, struct cw_fault *fault);
static inline unsigned cw_element_size(char descriptor)
{
	return cw_is_reference(descriptor) ? sizeof(uint64_t) : cw_primitive_size(descriptor);
}
/* One of those as a Java value. */
uint64_t cw_element_value(char descriptor, const void *elements, size_t index);
/* The Java value of a primitive whose bits are the low ones of `raw`. */
uint64_t cw_primitive_value(char descriptor, uint64_t raw);

/* Where the dump stores a value (model/model.h). */
uint64_t cw_field_slot(struct cw_model *model, uint64_t object, const struct cw_java_field *field);
uint64_t cw_element_slot(struct cw_model *model, const struct cw_object *array, uint64_t index, struct cw_fault *fault);

/* Appends up to `most` characters of a String, StringBuilder or StringBuffer. Returns its whole length. */
uint64_t cw_string_read(struct cw_model *model, uint64_t addr, uint64_t most, struct cw_text *text,
			struct cw_fault *fault);
/* Up to CW_LIMIT_NAME_BYTES characters, in the arena. */
char *cw_string_copy(struct cw_model *model, uint64_t addr, struct cw_arena *arena, struct cw_fault *fault);

#endif
