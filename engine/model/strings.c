/* Java strings, in each of the forms that the class libraries have had. */
#include "base/bytes.h"
#include "base/limits.h"
#include "model/inspector.h"
#include "model/source.h"
#include "model/string_storage.h"

enum { LATIN1_WIDTH = 1, UTF16_WIDTH = 2, LATIN1_CODER = 0, PIECE = 512 };

struct characters {
	struct cw_object array;
	unsigned element_size;
	unsigned width; /* of each, in bytes, whatever the array's element type */
	uint64_t first, length;
};

/* What a class's fields say of how it keeps characters. */
enum trait {
	OF_OPENJ9 = 1 << 0,
	OF_ANDROID = 1 << 1,
	IS_COUNTED = 1 << 2,
	IS_SHARED = 1 << 3,
	HAS_WIDTH_IN_COUNT = 1 << 4,
};

/* The match's class is java.lang.String, whatever was asked about. */
static struct cw_match match_traits(struct cw_model *model, const struct cw_class *class)
{
	struct cw_match match = {.class = cw_class_named(model, "java.lang.String")};
	bool is_string = cw_class_extends(class, "java.lang.String");
	bool has_count = cw_class_field(model, class, "count");

	/* Only OpenJ9's java.lang.String has this static, in every release. */
	if (cw_class_static(model, match.class, "compressionFlag"))
		match.traits |= OF_OPENJ9;

	/* Android keeps the characters inside the String, and its heap dump makes up a byte[] or char[] of just those.
	 */
	if (cw_class_field(model, class, "shadow$_klass_"))
		match.traits |= OF_ANDROID;

	/* Until Java 7, a substring shared its array. */
	if (is_string && cw_class_field(model, class, "offset"))
		match.traits |= IS_SHARED;

	/* A builder never fills its array; a String does unless it has a count. */
	bool has_made_up_array = match.traits & OF_ANDROID && is_string && !(match.traits & IS_SHARED);
	if ((has_count || cw_class_extends(class, "java.lang.AbstractStringBuilder")) && !has_made_up_array)
		match.traits |= IS_COUNTED;

	/* OpenJ9's Java 9 had the byte[] already, but still the count of Java 8. */
	bool has_only_count = has_count && !cw_class_field(model, class, "coder");
	if (has_only_count && (is_string || cw_class_field(model, class, "shared")))
		match.traits |= HAS_WIDTH_IN_COUNT;
	return match;
}

/* OpenJ9's String asks this before its own fields, and it can be off (jcl's String.java, isCompressed). */
static bool openj9_compresses(struct cw_inspector *inspector, const struct cw_match *form)
{
	static const char name[] = "COMPACT_STRINGS|enableCompression";
	if (cw_inspect_static(inspector, form->class, name))
		return true;

	/* To take a missing switch for one that is off would garble the text in silence. */
	if (!cw_class_static(inspector->model, form->class, name))
		cw_fail(&inspector->fault, CW_FAULT_NO_FIELD, 0, name);
	return false;
}

/*
 * OpenJ9's Java 8 packs Latin-1 into a char[], and sets the sign bit of `count` where it has not. So do its
 * StringBuilder and StringBuffer (lengthInternal in each, under jcl/src/java.base/share/classes/java/lang).
 */
static unsigned width_by_count(struct cw_inspector *inspector, uint64_t addr, const struct cw_match *form)
{
	bool is_marked_wide = (int64_t)cw_inspect(inspector, addr, "count") < 0;
	return openj9_compresses(inspector, form) && !is_marked_wide ? LATIN1_WIDTH : UTF16_WIDTH;
}

/* From Java 9, `value` is a byte[] and `coder` says what is in it. */
static unsigned width_by_coder(struct cw_inspector *inspector, uint64_t addr, const struct cw_match *form)
{
	bool is_latin1 = cw_inspect(inspector, addr, "coder") == LATIN1_CODER;
	if (is_latin1 && form->traits & OF_OPENJ9)
		is_latin1 = openj9_compresses(inspector, form);
	return is_latin1 ? LATIN1_WIDTH : UTF16_WIDTH;
}

static unsigned width_of(struct cw_inspector *inspector, uint64_t addr, const struct cw_match *form,
			 unsigned element_size)
{
	if (form->traits & OF_ANDROID)
		return element_size;
	if (element_size == UTF16_WIDTH)
		return form->traits & OF_OPENJ9 ? width_by_count(inspector, addr, form) : UTF16_WIDTH;
	if (form->traits & HAS_WIDTH_IN_COUNT)
		return width_by_count(inspector, addr, form);
	return width_by_coder(inspector, addr, form);
}

static bool find_characters(struct cw_model *model, const struct cw_object *string, struct characters *characters,
			    struct cw_fault *fault)
{
	uint64_t addr = string->addr;
	struct cw_inspector inspector = cw_inspector_for(model);
	inspector.subject = *string;
	inspector.subject_as = inspector.subject.class;
	struct cw_match form = cw_inspect_match(&inspector, inspector.subject.class, match_traits);

	characters->array = cw_inspect_object(&inspector, cw_inspect(&inspector, addr, "value"));
	uint64_t elements = cw_inspect_length(&inspector, &characters->array);
	if (!characters->array.class || cw_failed(&inspector.fault))
		return cw_fail_like(fault, &inspector.fault);

	characters->element_size = cw_element_size(characters->array.class->element);
	characters->width = width_of(&inspector, addr, &form, characters->element_size);
	uint64_t capacity = elements * characters->element_size / characters->width;
	characters->length = form.traits & IS_COUNTED ? cw_inspect(&inspector, addr, "count") & INT32_MAX : capacity;
	characters->first = form.traits & IS_SHARED ? cw_inspect(&inspector, addr, "offset") & INT32_MAX : 0;

	if (characters->first + characters->length > capacity || characters->element_size > UTF16_WIDTH)
		cw_fail(&inspector.fault, CW_FAULT_CORRUPT, addr, "a string that does not fit its array");
	return !cw_failed(&inspector.fault) || cw_fail_like(fault, &inspector.fault);
}

bool cw_string_storage(struct cw_model *model, uint64_t addr, struct cw_string_storage *storage, struct cw_fault *fault)
{
	struct cw_object string;
	struct characters characters;
	if (!cw_object_at(model, addr, &string, fault) || !find_characters(model, &string, &characters, fault))
		return false;

	bool has_other_order = model->is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	*storage = (struct cw_string_storage){.array = characters.array.addr,
					      .first = characters.first * characters.width,
					      .size = characters.length * characters.width,
					      .is_swapped = has_other_order && characters.element_size == UTF16_WIDTH};
	return true;
}

/* Appends a piece of the characters. False if not all of them could be read. */
static bool add_piece(struct cw_model *model, const struct characters *characters, uint64_t first, size_t count,
		      struct cw_text *text, struct cw_fault *fault)
{
	uint16_t storage[PIECE];
	uint8_t *bytes = (uint8_t *)storage;
	unsigned width = characters->width, size = characters->element_size;
	size_t wanted = (count * width + size - 1) / size;
	size_t read = cw_read_elements(model, &(struct cw_read_hint){0}, &characters->array, first * width / size,
				       wanted, bytes, fault);

	/* Where a character is no whole element, the VM packed them in its own byte order. */
	bool is_swapped = width != size && model->is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	if (is_swapped)
		cw_swap_each(bytes, read, size);

	/* Most text is ASCII, which is its own raw form. */
	size_t available = CW_MIN(count, read * size / width), plain = 0;
	while (width == LATIN1_WIDTH && plain < available && (int8_t)bytes[plain] > 0)
		plain++;
	cw_text_add_bytes(text, bytes, plain);

	for (size_t i = plain; i < available; i++)
		cw_text_add_character(text, cw_load(bytes + i * width, width, is_swapped));
	return read == wanted;
}

uint64_t cw_string_read_object(struct cw_model *model, const struct cw_object *string, uint64_t most,
			       struct cw_text *text, struct cw_fault *fault)
{
	struct characters characters;
	struct cw_fault own = {0};
	if (!find_characters(model, string, &characters, &own))
		return cw_fail_like(fault, &own);

	uint64_t end = CW_MIN(most, characters.length);
	for (uint64_t first = 0; first < end; first += PIECE)
		if (!add_piece(model, &characters, characters.first + first, CW_MIN(end - first, PIECE), text, fault))
			return 0;
	return characters.length;
}

uint64_t cw_string_read(struct cw_model *model, uint64_t addr, uint64_t most, struct cw_text *text,
			struct cw_fault *fault)
{
	struct cw_object string;
	return cw_object_at(model, addr, &string, fault) ? cw_string_read_object(model, &string, most, text, fault) : 0;
}

char *cw_string_copy(struct cw_model *model, uint64_t addr, struct cw_arena *arena, struct cw_fault *fault)
{
	struct cw_text text = {0};
	struct cw_fault own = {0};
	cw_string_read(model, addr, CW_LIMIT_NAME_BYTES, &text, &own);
	char *copy = cw_failed(&own) ? NULL : cw_arena_copy(arena, cw_text_string(&text));
	cw_text_deinit(&text);
	cw_fail_like(fault, &own);
	return copy;
}
