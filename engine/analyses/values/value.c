#include "analyses/values/value.h"

#include <string.h>

#include "base/bytes.h"

static bool is_string(const struct cw_class *class)
{
	return strcmp(class->name, "java.lang.String") == 0 ||
	       cw_class_extends(class, "java.lang.AbstractStringBuilder");
}

static const struct cw_java_field *number_field(struct cw_model *model, const struct cw_class *class)
{
	bool is_box = cw_starts_with(class->name, "java.") && cw_class_extends(class, "java.lang.Number");
	const struct cw_java_field *field = is_box ? cw_class_field(model, class, "value") : NULL;
	return field && !cw_is_reference(field->signature[0]) ? field : NULL;
}

bool cw_class_has_value(struct cw_model *model, const struct cw_class *class)
{
	return is_string(class) || cw_class_extends(class, "java.lang.Enum") || number_field(model, class);
}

struct cw_datum cw_object_value(struct cw_model *model, const struct cw_object *object, struct cw_text *text,
				struct cw_fault *fault)
{
	if (!cw_class_has_value(model, object->class))
		return (struct cw_datum){0};

	struct cw_datum value = {.kind = CW_DATUM_TEXT};
	const struct cw_java_field *number = number_field(model, object->class);
	if (number) {
		char type = number->signature[0];
		value.integer = (int64_t)cw_field_value(model, object->addr, number, fault);
		value.kind = type == 'F' || type == 'D' ? CW_DATUM_REAL : CW_DATUM_INTEGER;
		if (value.kind == CW_DATUM_REAL)
			value.real = cw_real_from_bits(value.integer, cw_primitive_size(type));
	} else {
		uint64_t string =
			is_string(object->class) ? object->addr : cw_object_get(model, object->addr, "name", fault);
		cw_string_read(model, string, UINT64_MAX, text, fault);
	}
	return cw_failed(fault) ? (struct cw_datum){0} : value;
}

enum cw_spelling cw_object_to_string(struct cw_model *model, const struct cw_object *object, uint64_t most,
				     struct cw_text *text, struct cw_fault *fault)
{
	if (!is_string(object->class))
		return CW_SPELLING_NONE;

	uint64_t length = cw_string_read(model, object->addr, most, text, fault);
	return length > most || cw_failed(fault) ? CW_SPELLING_CUT : CW_SPELLING_WHOLE;
}
