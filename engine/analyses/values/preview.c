#include "analyses/values/preview.h"

#include <inttypes.h>
#include <string.h>

#include "base/bytes.h"
#include "model/collections.h"

enum { MOST_CHARACTERS = 200, MOST_ELEMENTS = 6 };

void cw_java_value_text(char descriptor, uint64_t value, struct cw_text *text)
{
	if (descriptor == 'Z')
		cw_text_add(text, value ? "true" : "false");
	else if (descriptor == 'F' || descriptor == 'D')
		cw_text_add(text,
			    cw_figure_real(cw_real_from_bits(value, cw_primitive_size(descriptor)), descriptor == 'F')
				    .text);
	else
		cw_text_printf(text, cw_is_reference(descriptor) ? "0x%" PRIx64 : "%" PRId64, value);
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

static void add_array(struct cw_model *model, const struct cw_object *object, struct cw_text *text,
		      struct cw_fault *fault)
{
	const char *name = cw_short_class_name(object->class->name);
	int stem = (int)strcspn(name, "[");
	uint64_t length = cw_array_length(model, object->addr, fault);
	cw_text_printf(text, "%.*s[%" PRIu64 "]%s", stem, name, length, strlen(name + stem) > 2 ? name + stem + 2 : "");
	if (object->class->element == 'L' || !length)
		return;
	for (uint64_t i = 0; i < CW_MIN(length, MOST_ELEMENTS); i++) {
		cw_text_add(text, i ? ", " : " {");
		cw_java_value_words(object->class->element, cw_array_get(model, object->addr, i, fault), text);
	}
	cw_text_add(text, length > MOST_ELEMENTS ? ", ...}" : "}");
}

/* The field that is all there is to a box or an atomic number. */
static const struct cw_java_field *boxed_field(struct cw_model *model, const struct cw_class *class)
{
	bool is_box = cw_starts_with(class->name, "java.") &&
		      (cw_class_extends(class, "java.lang.Number") || strcmp(class->name, "java.lang.Boolean") == 0 ||
		       strcmp(class->name, "java.lang.Character") == 0);
	const struct cw_java_field *field = is_box ? cw_class_field(model, class, "value") : NULL;
	return field && !cw_is_reference(field->signature[0]) ? field : NULL;
}

static void add_detail(struct cw_model *model, const struct cw_object *object, struct cw_text *text,
		       struct cw_fault *fault)
{
	static const char *const titles[][2] = {
		{"java.lang.Thread", "name"},
		{"java.lang.ThreadGroup", "name"},
		{"java.lang.Module", "name"},
		{"java.lang.Throwable", "detailMessage"},
		{"java.lang.ClassLoader", "name|classLoaderName"},
		{"java.io.File", "path"},
	};
	struct cw_collection collection;
	if (cw_collection_open(model, object->addr, &collection)) {
		const char *const words[2][2] = {{"items", "item"}, {"entries", "entry"}};
		cw_text_printf(text, ", %s %s", cw_figure_count(collection.size).text,
			       words[collection.is_map][collection.size == 1]);
		cw_fail_like(fault, &collection.fault);
		cw_collection_close(&collection);
	}
	for (size_t i = 0; i < CW_COUNT(titles); i++) {
		uint64_t title = cw_class_extends(object->class, titles[i][0])
					 ? cw_object_get(model, object->addr, titles[i][1], CW_IGNORE_FAULT)
					 : 0;
		if (cw_object_is(model, title, "java.lang.String")) {
			cw_text_add(text, " ");
			add_string(model, title, text, fault);
		}
	}
}

static enum cw_preview add_object(struct cw_model *model, const struct cw_object *object, struct cw_text *text,
				  struct cw_fault *fault)
{
	const struct cw_class *class = object->class, *mirrored;
	const struct cw_java_field *boxed = boxed_field(model, class);
	if (strcmp(class->name, "java.lang.String") == 0 ||
	    cw_class_extends(class, "java.lang.AbstractStringBuilder")) {
		add_string(model, object->addr, text, fault);
		return CW_PREVIEW_STRING;
	}
	if (boxed) {
		cw_java_value_words(boxed->signature[0], cw_field_value(model, object->addr, boxed, fault), text);
		return CW_PREVIEW_NUMBER;
	}
	if (class->flags & CW_CLASS_ARRAY) {
		add_array(model, object, text, fault);
	} else if ((mirrored = cw_class_mirrored_by(model, object->addr))) {
		cw_text_printf(text, "class %s", mirrored->name);
	} else if (class->super && cw_class_extends(class->super, "java.lang.Enum")) {
		const struct cw_class *declared = strcmp(class->super->name, "java.lang.Enum") ? class->super : class;
		cw_text_printf(text, "%s.", cw_short_class_name(declared->name));
		cw_string_read(model, cw_object_get(model, object->addr, "name", fault), MOST_CHARACTERS, text, fault);
	} else {
		cw_text_add(text, cw_short_class_name(class->name));
		add_detail(model, object, text, fault);
	}
	return CW_PREVIEW_OBJECT;
}

enum cw_preview cw_object_preview(struct cw_model *model, uint64_t addr, struct cw_text *text, struct cw_fault *why)
{
	struct cw_fault fault = {0};
	struct cw_object object = {0};
	size_t start = text->length;
	if (!addr) {
		cw_text_add(text, "null");
		return CW_PREVIEW_NULL;
	}
	bool is_object = cw_object_at(model, addr, &object, &fault);
	enum cw_preview kind = is_object ? add_object(model, &object, text, &fault) : CW_PREVIEW_UNREADABLE;
	if (!cw_failed(&fault))
		return kind;
	cw_fail_like(why, &fault);
	cw_text_truncate(text, start);
	cw_text_printf(text, "%s%sunreadable: %s", is_object ? cw_short_class_name(object.class->name) : "",
		       is_object ? ", " : "", cw_fault_words(&fault).text);
	return CW_PREVIEW_UNREADABLE;
}
