#include "analyses/values/preview.h"

#include <inttypes.h>
#include <string.h>

#include "analyses/values/bytes.h"
#include "analyses/values/speller.h"
#include "base/bytes.h"
#include "model/collections.h"
#include "model/string_storage.h"
#include "model/traits.h"

enum { MOST_CHARACTERS = 200, MOST_ELEMENTS = 6, MOST_HEX_CHARACTERS = 23 };

/* Not through printf, which would take a fifth of the time of searching ten million previews. */
static void add_integer(struct cw_text *text, int64_t value)
{
	char digits[24], *end = digits + sizeof digits, *at = end;
	uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
	do {
		*--at = (char)('0' + magnitude % 10);
		magnitude /= 10;
	} while (magnitude);

	if (value < 0)
		*--at = '-';
	cw_text_add_bytes(text, at, end - at);
}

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
		add_integer(text, (int64_t)value);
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

static void add_string(struct cw_model *model, const struct cw_object *string, struct cw_text *text,
		       struct cw_fault *fault)
{
	cw_text_add(text, "\"");
	uint64_t length = cw_string_read_object(model, string, MOST_CHARACTERS, text, fault);
	cw_text_add(text, "\"");

	if (length > MOST_CHARACTERS)
		cw_text_printf(text, "... (%s characters)", cw_figure_count(length).text);
}

bool cw_preview_spelled(struct cw_model *model, const struct cw_object *object, uint64_t most, struct cw_text *text,
			struct cw_fault *fault)
{
	struct cw_speller speller = cw_speller_for(model, CW_FOR_PREVIEW, most, text);
	if (!cw_spell_known(&speller, object))
		return false;

	/* A reader may overshoot by a whole number or piece. */
	size_t end = speller.end;
	while (end < text->length && (text->bytes[end] & 0xc0) == 0x80)
		end++;
	if (end < text->length || speller.is_cut) {
		cw_text_truncate(text, CW_MIN(end, text->length));
		cw_text_add(text, "...");
	}
	cw_fail_like(fault, &speller.inspector.fault);
	return true;
}

/* Text in quotes, and any other bytes or numbers in brackets. */
static void add_contents(struct cw_model *model, const struct cw_object *object, struct cw_bytes *bytes,
			 struct cw_text *text, struct cw_fault *fault)
{
	enum { SAMPLE = 256 };
	bool is_text = bytes->element == 'C' || (bytes->element == 'B' && cw_bytes_text_length(bytes, SAMPLE, fault));
	bool is_hexadecimal = bytes->element == 'B' && !is_text;
	const char *brackets = is_text ? "\"\"" : "{}";

	cw_text_printf(text, " %.*s", is_text || is_hexadecimal, brackets);
	cw_preview_spelled(model, object, is_text ? MOST_CHARACTERS : MOST_HEX_CHARACTERS, text, fault);
	cw_text_printf(text, "%.*s", is_text || is_hexadecimal, brackets + 1);
}

/* The commonest kind of byte[], in one read. False, with nothing appended, for any other. */
static bool add_short_ascii(struct cw_model *model, const struct cw_object *array, uint64_t length,
			    struct cw_text *text)
{
	char bytes[MOST_CHARACTERS];
	if (length > sizeof bytes ||
	    cw_read_elements(model, &(struct cw_read_hint){0}, array, 0, length, bytes, CW_IGNORE_FAULT) != length)
		return false;
	for (size_t i = 0; i < length; i++)
		if (bytes[i] < ' ' || bytes[i] > '~')
			return false;

	cw_text_add(text, " \"");
	cw_text_add_bytes(text, bytes, length);
	cw_text_add(text, "\"");
	return true;
}

static void add_first_elements(struct cw_model *model, const struct cw_object *array, uint64_t length,
			       struct cw_text *text, struct cw_fault *fault)
{
	char element = array->class->element;
	uint64_t packed[MOST_ELEMENTS];
	size_t count = cw_read_elements(model, &(struct cw_read_hint){0}, array, 0, MOST_ELEMENTS, packed, fault);

	cw_text_add(text, " {");
	for (size_t i = 0; i < count; i++) {
		if (i)
			cw_text_add(text, ", ");
		cw_java_value_words(element, cw_element_value(element, packed, i), text);
	}
	cw_text_add(text, length > count ? ", ...}" : "}");
}

static void add_array(struct cw_model *model, const struct cw_object *array, struct cw_text *text,
		      struct cw_fault *fault)
{
	/* The length goes in the first brackets, as when Java makes one: int[3][]. */
	const char *name = cw_short_class_name(array->class->name);
	size_t stem = strchrnul(name, '[') - name;
	const char *other_brackets = name + stem + strnlen(name + stem, strlen("[]"));
	uint64_t length = cw_length_of(model, array, fault);
	cw_text_add_bytes(text, name, stem);
	cw_text_add(text, "[");
	add_integer(text, (int64_t)length);
	cw_text_add(text, "]");
	cw_text_add(text, other_brackets);

	char element = array->class->element;
	if (element == 'L' || !length || !cw_model_has_values(model))
		return;

	if (element == 'B' && add_short_ascii(model, array, length, text))
		return;

	struct cw_bytes bytes;
	if ((element == 'B' || element == 'C') && cw_bytes_open(model, array, &bytes, fault))
		add_contents(model, array, &bytes, text, fault);
	else
		add_first_elements(model, array, length, text, fault);
}

/* Its contents may rightly be out of reach: freed, in a mapped file, or outside a heap dump. */
static void add_buffer(struct cw_model *model, const struct cw_object *object, struct cw_bytes *bytes,
		       struct cw_text *text)
{
	cw_text_add(text, cw_short_class_name(object->class->name));
	if (bytes->is_buffer)
		cw_text_printf(text, "[pos=%" PRIu64 " lim=%" PRIu64 " cap=%" PRIu64 "]", bytes->position, bytes->limit,
			       bytes->capacity);
	else
		cw_text_printf(text, ", %s bytes", cw_figure_count(bytes->length).text);

	size_t start = text->length;
	struct cw_fault fault = {0};
	add_contents(model, object, bytes, text, &fault);
	if (cw_failed(&fault) || !bytes->length)
		cw_text_truncate(text, start);
}

static void add_enum_constant(struct cw_model *model, const struct cw_object *object, struct cw_text *text,
			      struct cw_fault *fault)
{
	/* A constant with a body has a class of its own, which extends the enum's. */
	const struct cw_class *class = object->class;
	bool has_body = class->super && strcmp(class->super->name, "java.lang.Enum") != 0;
	cw_text_printf(text, "%s.", cw_short_class_name(has_body ? class->super->name : class->name));
	cw_preview_spelled(model, object, MOST_CHARACTERS, text, fault);
}

static void add_collection_size(struct cw_model *model, uint64_t addr, struct cw_text *text, struct cw_fault *fault)
{
	struct cw_collection collection;
	if (!cw_collection_peek(model, addr, &collection))
		return;

	const char *one = collection.is_map ? "entry" : "item";
	const char *many = collection.is_map ? "entries" : "items";
	cw_text_printf(text, ", %s%s %s", collection.has_more ? "over " : "", cw_figure_count(collection.size).text,
		       collection.size == 1 ? one : many);
	cw_fail_like(fault, &collection.fault);
	cw_collection_close(&collection);
}

/* The field with the string that people know such an object by. */
struct title {
	const char *class_name, *field;
};

static struct cw_match match_title(struct cw_model *model, const struct cw_class *class)
{
	(void)model;
	static const struct title titles[] = {
		{"java.lang.Thread", "name"},
		{"java.lang.ThreadGroup", "name"},
		{"java.lang.Module", "name"},
		{"java.lang.Throwable", "detailMessage"},
		{"java.lang.ClassLoader", "name|classLoaderName"},
	};
	for (size_t i = 0; i < CW_COUNT(titles); i++)
		if (cw_class_extends(class, titles[i].class_name))
			return (struct cw_match){&titles[i]};
	return (struct cw_match){0};
}

static void add_title(struct cw_inspector *inspector, const struct cw_object *object, struct cw_text *text,
		      struct cw_fault *fault)
{
	struct cw_model *model = inspector->model;
	const struct title *title = cw_inspect_match(inspector, object->class, match_title).row;
	if (!title)
		return;

	struct cw_object string = cw_inspect_object(
		inspector, cw_inherited_get(model, object->addr, title->class_name, title->field, CW_IGNORE_FAULT));
	if (cw_class_extends(string.class, "java.lang.String")) {
		cw_text_add(text, " ");
		add_string(model, &string, text, fault);
	}
}

/* By its reader. Returns CW_PREVIEW_NULL, and appends nothing, if its layout is unknown. */
static enum cw_preview add_value(struct cw_model *model, const struct cw_object *object,
				 const struct cw_value_reader *reader, struct cw_text *text, struct cw_fault *fault)
{
	if (reader->nature == CW_NATURE_STRING) {
		add_string(model, object, text, fault);
		return CW_PREVIEW_STRING;
	}
	if (reader->nature == CW_NATURE_ENUM) {
		add_enum_constant(model, object, text, fault);
		return CW_PREVIEW_OBJECT;
	}
	if (strcmp(reader->class_name, "java.lang.Character") == 0) {
		cw_java_value_words('C', cw_object_get(model, object->addr, "value", fault), text);
		return CW_PREVIEW_NUMBER;
	}

	/* An AtomicReference would pass for what it holds. */
	size_t start = text->length;
	bool needs_name = reader->spell == cw_spell_held;
	if (needs_name)
		cw_text_printf(text, "%s[", cw_short_class_name(object->class->name));
	if (!cw_preview_spelled(model, object, MOST_CHARACTERS, text, fault)) {
		cw_text_truncate(text, start);
		return CW_PREVIEW_NULL;
	}
	cw_text_add(text, needs_name ? "]" : "");

	if (reader->nature == CW_NATURE_NUMBER)
		return CW_PREVIEW_NUMBER;
	return reader->nature == CW_NATURE_TEXT ? CW_PREVIEW_STRING : CW_PREVIEW_OBJECT;
}

static enum cw_preview add_object(struct cw_model *model, const struct cw_object *object, struct cw_text *text,
				  struct cw_fault *fault)
{
	const struct cw_class *class = object->class;
	if (class->flags & CW_CLASS_ARRAY) {
		add_array(model, object, text, fault);
		return CW_PREVIEW_OBJECT;
	}

	struct cw_inspector inspector = cw_inspector_for(model);
	const struct cw_value_reader *reader = cw_inspect_match(&inspector, class, cw_match_value_reader).row;
	bool is_string = reader && reader->nature == CW_NATURE_STRING;
	const struct cw_class *mirrored = is_string ? NULL : cw_class_mirrored_by(model, object->addr);
	if (mirrored) {
		cw_text_printf(text, "class %s", mirrored->name);
		return CW_PREVIEW_OBJECT;
	}

	struct cw_bytes bytes;
	if (reader && reader->spell == cw_spell_contents && cw_bytes_open(model, object, &bytes, CW_IGNORE_FAULT)) {
		add_buffer(model, object, &bytes, text);
		return CW_PREVIEW_OBJECT;
	}

	/* What may hold a great deal goes by its class, by which people look for it. */
	bool goes_by_class = !reader || reader->spell == cw_spell_collection || reader->spell == cw_spell_array_field ||
			     reader->spell == cw_spell_contents;
	enum cw_preview kind = goes_by_class ? CW_PREVIEW_NULL : add_value(model, object, reader, text, fault);
	if (kind != CW_PREVIEW_NULL)
		return kind;

	cw_text_add(text, cw_short_class_name(class->name));
	if (reader || !cw_model_has_values(model))
		add_collection_size(model, object->addr, text, fault);
	if (cw_model_has_values(model))
		add_title(&inspector, object, text, fault);
	return CW_PREVIEW_OBJECT;
}

static enum cw_preview add_fault(const struct cw_fault *fault, struct cw_text *text, struct cw_fault *why)
{
	cw_text_printf(text, "unreadable: %s", cw_fault_words(fault).text);
	cw_fail_like(why, fault);
	return CW_PREVIEW_UNREADABLE;
}

enum cw_preview cw_preview_of(struct cw_model *model, const struct cw_object *object, struct cw_text *text,
			      struct cw_fault *why)
{
	struct cw_fault fault = {0};
	size_t start = text->length;
	enum cw_preview kind = add_object(model, object, text, &fault);
	if (!cw_failed(&fault))
		return kind;

	/* What was written may rest on the zeroes that a failed read gives. */
	cw_text_truncate(text, start);
	cw_text_printf(text, "%s, ", cw_short_class_name(object->class->name));
	return add_fault(&fault, text, why);
}

enum cw_preview cw_object_preview(struct cw_model *model, uint64_t addr, struct cw_text *text, struct cw_fault *why)
{
	if (!addr) {
		cw_text_add(text, "null");
		return CW_PREVIEW_NULL;
	}

	struct cw_fault fault = {0};
	struct cw_object object;
	return cw_object_at(model, addr, &object, &fault) ? cw_preview_of(model, &object, text, why)
							  : add_fault(&fault, text, why);
}
