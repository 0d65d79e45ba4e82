#include "analyses/values/preview.h"

#include <inttypes.h>
#include <string.h>

#include "base/bytes.h"
#include "model/collections.h"
#include "model/traits.h"

enum { MOST_CHARACTERS = 200, MOST_ELEMENTS = 6, MOST_FIELDS = 4 };

void cw_java_value_text(char descriptor, uint64_t value, struct cw_text *text)
{
	if (descriptor == 'Z') {
		cw_text_add(text, value ? "true" : "false");
	} else if (descriptor == 'F' || descriptor == 'D') {
		double real = cw_real_from_bits(value, cw_primitive_size(descriptor));
		cw_text_add(text, cw_figure_real(real, descriptor == 'F').text);
	} else if (cw_is_reference(descriptor)) {
		cw_text_printf(text, "0x%" PRIx64, value);
	} else {
		cw_text_printf(text, "%" PRId64, (int64_t)value);
	}
}

void cw_java_value_words(char descriptor, uint64_t value, struct cw_text *text)
{
	if (descriptor != 'C') {
		cw_java_value_text(descriptor, value, text);
		return;
	}

	cw_text_add(text, "'");
	cw_text_add_character(text, value);
	cw_text_add(text, "'");
}

static void add_string(struct cw_model *model, uint64_t addr, struct cw_text *text, struct cw_fault *fault)
{
	cw_text_add(text, "\"");
	uint64_t length = cw_string_read(model, addr, MOST_CHARACTERS, text, fault);
	cw_text_add(text, "\"");

	if (length > MOST_CHARACTERS)
		cw_text_printf(text, "... (%s characters)", cw_figure_count(length).text);
}

static void add_array(struct cw_model *model, const struct cw_object *array, struct cw_text *text,
		      struct cw_fault *fault)
{
	/* The length goes in the first brackets, as when Java makes one: int[3][]. */
	const char *name = cw_short_class_name(array->class->name);
	int stem = (int)strcspn(name, "[");
	const char *other_brackets = name + stem + strnlen(name + stem, strlen("[]"));
	uint64_t length = cw_array_length(model, array->addr, fault);
	cw_text_printf(text, "%.*s[%" PRIu64 "]%s", stem, name, length, other_brackets);
	if (array->class->element == 'L' || !length || !cw_model_has_values(model))
		return;

	for (uint64_t i = 0; i < CW_MIN(length, MOST_ELEMENTS); i++) {
		cw_text_add(text, i ? ", " : " {");
		cw_java_value_words(array->class->element, cw_array_get(model, array->addr, i, fault), text);
	}
	cw_text_add(text, length > MOST_ELEMENTS ? ", ...}" : "}");
}

/* The field that is all there is to a box or an atomic number, or NULL. */
static const struct cw_java_field *boxed_field(struct cw_model *model, const struct cw_class *class)
{
	if (!cw_starts_with(class->name, "java."))
		return NULL;

	bool is_box = cw_class_extends(class, "java.lang.Number") || strcmp(class->name, "java.lang.Boolean") == 0 ||
		      strcmp(class->name, "java.lang.Character") == 0;
	const struct cw_java_field *field = is_box ? cw_class_field(model, class, "value") : NULL;
	return field && !cw_is_reference(field->signature[0]) ? field : NULL;
}

static void add_enum_constant(struct cw_model *model, const struct cw_object *object, struct cw_text *text,
			      struct cw_fault *fault)
{
	/* A constant with a body has a class of its own, which extends the enum's. */
	const struct cw_class *class = object->class;
	bool has_body = strcmp(class->super->name, "java.lang.Enum") != 0;
	cw_text_printf(text, "%s.", cw_short_class_name(has_body ? class->super->name : class->name));

	uint64_t name = cw_object_get(model, object->addr, "name", fault);
	cw_string_read(model, name, MOST_CHARACTERS, text, fault);
}

static void add_collection_size(struct cw_model *model, uint64_t addr, struct cw_text *text, struct cw_fault *fault)
{
	struct cw_collection collection;
	if (!cw_collection_open(model, addr, &collection))
		return;

	const char *one = collection.is_map ? "entry" : "item";
	const char *many = collection.is_map ? "entries" : "items";
	cw_text_printf(text, ", %s %s", cw_figure_count(collection.size).text, collection.size == 1 ? one : many);
	cw_fail_like(fault, &collection.fault);
	cw_collection_close(&collection);
}

/* The string that people know such an object by. */
static void add_title(struct cw_model *model, const struct cw_object *object, struct cw_text *text,
		      struct cw_fault *fault)
{
	static const struct {
		const char *class_name, *field;
	} titles[] = {
		{"java.lang.Thread", "name"},
		{"java.lang.ThreadGroup", "name"},
		{"java.lang.Module", "name"},
		{"java.lang.Throwable", "detailMessage"},
		{"java.lang.ClassLoader", "name|classLoaderName"},
		{"java.io.File", "path"},
	};
	for (size_t i = 0; i < CW_COUNT(titles); i++) {
		if (!cw_class_extends(object->class, titles[i].class_name))
			continue;

		uint64_t title = cw_object_get(model, object->addr, titles[i].field, CW_IGNORE_FAULT);
		if (cw_object_is(model, title, "java.lang.String")) {
			cw_text_add(text, " ");
			add_string(model, title, text, fault);
		}
	}
}

static enum cw_preview add_object(struct cw_model *model, const struct cw_object *object, struct cw_text *text,
				  struct cw_fault *fault)
{
	const struct cw_class *class = object->class;
	if (!cw_model_has_values(model) && !class->element && !cw_class_mirrored_by(model, object->addr)) {
		cw_text_add(text, cw_short_class_name(class->name));
		return CW_PREVIEW_OBJECT;
	}

	if (strcmp(class->name, "java.lang.String") == 0 ||
	    cw_class_extends(class, "java.lang.AbstractStringBuilder")) {
		add_string(model, object->addr, text, fault);
		return CW_PREVIEW_STRING;
	}

	const struct cw_java_field *boxed = boxed_field(model, class);
	if (boxed) {
		cw_java_value_words(boxed->signature[0], cw_field_value(model, object->addr, boxed, fault), text);
		return CW_PREVIEW_NUMBER;
	}
	if (class->flags & CW_CLASS_ARRAY) {
		add_array(model, object, text, fault);
		return CW_PREVIEW_OBJECT;
	}

	const struct cw_class *mirrored = cw_class_mirrored_by(model, object->addr);
	if (mirrored) {
		cw_text_printf(text, "class %s", mirrored->name);
	} else if (class->super && cw_class_extends(class->super, "java.lang.Enum")) {
		add_enum_constant(model, object, text, fault);
	} else {
		cw_text_add(text, cw_short_class_name(class->name));
		add_collection_size(model, object->addr, text, fault);
		add_title(model, object, text, fault);
	}
	return CW_PREVIEW_OBJECT;
}

enum cw_preview cw_object_preview(struct cw_model *model, uint64_t addr, struct cw_text *text, struct cw_fault *why)
{
	if (!addr) {
		cw_text_add(text, "null");
		return CW_PREVIEW_NULL;
	}

	struct cw_fault fault = {0};
	struct cw_object object = {0};
	size_t start = text->length;
	bool is_object = cw_object_at(model, addr, &object, &fault);
	enum cw_preview kind = is_object ? add_object(model, &object, text, &fault) : CW_PREVIEW_UNREADABLE;
	if (!cw_failed(&fault))
		return kind;

	/* What was written may rest on the zeroes that a failed read gives. */
	cw_text_truncate(text, start);
	if (is_object)
		cw_text_printf(text, "%s, ", cw_short_class_name(object.class->name));
	cw_text_printf(text, "unreadable: %s", cw_fault_words(&fault).text);
	cw_fail_like(why, &fault);
	return CW_PREVIEW_UNREADABLE;
}

/* Those that are short to say: numbers and strings. */
static void add_first_fields(struct cw_model *model, const struct cw_object *object, struct cw_text *text)
{
	const struct cw_layout *layout = cw_class_layout(model, object->class);
	size_t shown = 0;
	for (size_t i = 0; i < layout->field_count && shown < MOST_FIELDS; i++) {
		const struct cw_java_field *field = &layout->fields[i];
		if (field->flags & CW_FIELD_HIDDEN)
			continue;

		struct cw_fault fault = {0};
		uint64_t value = cw_field_value(model, object->addr, field, &fault);
		bool is_reference = cw_is_reference(field->signature[0]);
		if (cw_failed(&fault) || (is_reference && !cw_object_is(model, value, "java.lang.String")))
			continue;

		cw_text_printf(text, "%s%s=", shown ? ", " : "  ", field->name);
		if (is_reference)
			cw_object_preview(model, value, text, CW_IGNORE_FAULT);
		else
			cw_java_value_words(field->signature[0], value, text);
		shown++;
	}
}

enum cw_preview cw_object_glance(struct cw_model *model, const struct cw_object *object, struct cw_text *text,
				 struct cw_fault *why)
{
	size_t start = text->length;
	enum cw_preview kind = cw_object_preview(model, object->addr, text, why);

	bool is_only_class_name = strcmp(text->bytes + start, cw_short_class_name(object->class->name)) == 0;
	if (is_only_class_name)
		add_first_fields(model, object, text);
	return kind;
}
