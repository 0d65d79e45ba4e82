#include "model/objects.h"

#include <string.h>

#include "base/bytes.h"
#include "model/source.h"

bool cw_object_at(struct cw_model *model, uint64_t addr, struct cw_object *object, struct cw_fault *fault)
{
	if (!addr)
		return cw_fail(fault, CW_FAULT_NULL, 0, NULL);
	return model->source->objects.object_at(model, addr, object, fault);
}

const struct cw_class *cw_object_class(struct cw_model *model, uint64_t addr)
{
	struct cw_object object;
	return cw_object_at(model, addr, &object, CW_IGNORE_FAULT) ? object.class : NULL;
}

bool cw_object_has(struct cw_model *model, uint64_t addr, const char *field)
{
	return cw_class_field(model, cw_object_class(model, addr), field);
}

bool cw_object_is(struct cw_model *model, uint64_t addr, const char *class_name)
{
	return cw_class_extends(cw_object_class(model, addr), class_name);
}

void cw_read_fields(struct cw_model *model, struct cw_read_hint *hint, uint64_t object,
		    const struct cw_java_field *const *fields, size_t count, uint64_t *values, struct cw_fault *fault)
{
	model->source->objects.read_fields(model, hint, object, fields, count, values, fault);
}

uint64_t cw_field_value(struct cw_model *model, uint64_t object, const struct cw_java_field *field,
			struct cw_fault *fault)
{
	if (!object && !field->offset)
		return cw_fail(fault, CW_FAULT_NULL, 0, "the class has no storage for its statics yet");

	uint64_t value;
	cw_read_fields(model, &(struct cw_read_hint){0}, object, &field, 1, &value, fault);
	return value;
}

/* The field that the first step of the path names. */
static uint64_t take_step(struct cw_model *model, uint64_t addr, const char *step, struct cw_fault *fault)
{
	struct cw_object object;
	if (!cw_object_at(model, addr, &object, fault))
		return 0;

	const struct cw_java_field *field = cw_class_field(model, object.class, step);
	if (field)
		return cw_field_value(model, object.addr, field, fault);

	/* If the class could not all be read, that is the cause. */
	cw_fail_like(fault, &cw_class_layout(model, object.class)->fault);
	return cw_fail(fault, CW_FAULT_NO_FIELD, addr, step);
}

uint64_t cw_object_get(struct cw_model *model, uint64_t addr, const char *path, struct cw_fault *fault)
{
	static const char arrow[] = "->";

	uint64_t value = take_step(model, addr, path, fault);
	for (const char *next = strstr(path, arrow); next; next = strstr(next + 1, arrow))
		value = take_step(model, value, next + strlen(arrow), fault);
	return value;
}

uint64_t cw_static_get(struct cw_model *model, const char *class_name, const char *field, struct cw_fault *fault)
{
	const struct cw_java_field *found = cw_class_static(model, cw_class_named(model, class_name), field);
	return found ? cw_field_value(model, 0, found, fault) : cw_fail(fault, CW_FAULT_NO_FIELD, 0, field);
}

static bool check_array(const struct cw_object *object, struct cw_fault *fault)
{
	return object->class->flags & CW_CLASS_ARRAY || cw_fail(fault, CW_FAULT_CORRUPT, object->addr, "not an array");
}

uint64_t cw_length_of(struct cw_model *model, const struct cw_object *array, struct cw_fault *fault)
{
	return check_array(array, fault) ? model->source->objects.length_of(model, array, fault) : 0;
}

uint64_t cw_array_length(struct cw_model *model, uint64_t addr, struct cw_fault *fault)
{
	struct cw_object array;
	return cw_object_at(model, addr, &array, fault) ? cw_length_of(model, &array, fault) : 0;
}

size_t cw_read_elements(struct cw_model *model, struct cw_read_hint *hint, const struct cw_object *array,
			uint64_t first, size_t most, void *out, struct cw_fault *fault)
{
	if (!check_array(array, fault))
		return 0;
	return model->source->objects.read_elements(model, hint, array, first, most, out, fault);
}

uint64_t cw_array_get(struct cw_model *model, uint64_t addr, uint64_t index, struct cw_fault *fault)
{
	struct cw_object array;
	if (!cw_object_at(model, addr, &array, fault))
		return 0;

	/* A fault of the read itself comes first, and stays. */
	uint64_t element;
	if (!cw_read_elements(model, &(struct cw_read_hint){0}, &array, index, 1, &element, fault))
		return cw_fail(fault, CW_FAULT_CORRUPT, addr, "an index past the end of the array");
	return cw_element_value(array.class->element, &element, 0);
}

uint64_t cw_primitive_value(char descriptor, uint64_t raw)
{
	switch (descriptor) {
	case 'B':
		return (uint64_t)(int8_t)raw;
	case 'S':
		return (uint64_t)(int16_t)raw;
	case 'I':
		return (uint64_t)(int32_t)raw;
	case 'Z':
		return (uint8_t)raw;
	case 'C':
		return (uint16_t)raw;
	case 'F':
		return (uint32_t)raw;
	default:
		return raw;
	}
}

uint64_t cw_element_value(char descriptor, const void *elements, size_t index)
{
	unsigned size = cw_element_size(descriptor);
	const uint8_t *bytes = (const uint8_t *)elements + index * size;
	return cw_primitive_value(descriptor, cw_load(bytes, size, false));
}

uint64_t cw_field_slot(struct cw_model *model, uint64_t object, const struct cw_java_field *field)
{
	return model->source->objects.field_slot(model, object, field);
}

uint64_t cw_element_slot(struct cw_model *model, const struct cw_object *array, uint64_t index, struct cw_fault *fault)
{
	return check_array(array, fault) ? model->source->objects.element_slot(model, array, index, fault) : 0;
}
