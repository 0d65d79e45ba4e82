/* Java strings, in each of the forms that the class libraries have had. */
#include "base/bytes.h"
#include "base/limits.h"
#include "model/source.h"
#include "model/string_storage.h"

enum { LATIN1_WIDTH = 1, UTF16_WIDTH = 2, LATIN1_CODER = 0, PIECE = 512 };

struct characters {
	struct cw_object array;
	unsigned element_size;
	unsigned width; /* of each, in bytes, whatever the array's element type */
	uint64_t first, length;
};

/* Only OpenJ9's java.lang.String has this static, in every release. */
static bool is_openj9_library(struct cw_model *model)
{
	return cw_class_static(model, cw_class_named(model, "java.lang.String"), "compressionFlag");
}

/* OpenJ9's String asks this before its own fields, and it can be off (jcl's String.java, isCompressed). */
static bool openj9_compresses(struct cw_model *model, struct cw_fault *fault)
{
	return cw_static_get(model, "java.lang.String", "COMPACT_STRINGS|enableCompression", fault);
}

/*
 * OpenJ9's Java 8 packs Latin-1 into a char[], and sets the sign bit of `count` where it has not. So do its
 * StringBuilder and StringBuffer (lengthInternal in each, under jcl/src/java.base/share/classes/java/lang).
 */
static unsigned width_by_count(struct cw_model *model, uint64_t addr, struct cw_fault *fault)
{
	bool is_marked_wide = (int64_t)cw_object_get(model, addr, "count", fault) < 0;
	return openj9_compresses(model, fault) && !is_marked_wide ? LATIN1_WIDTH : UTF16_WIDTH;
}

/* From Java 9, `value` is a byte[] and `coder` says what is in it. */
static unsigned width_by_coder(struct cw_model *model, uint64_t addr, struct cw_fault *fault)
{
	bool is_latin1 = cw_object_get(model, addr, "coder", fault) == LATIN1_CODER;
	if (is_latin1 && is_openj9_library(model))
		is_latin1 = openj9_compresses(model, fault);
	return is_latin1 ? LATIN1_WIDTH : UTF16_WIDTH;
}

/* Android keeps the characters inside the String, and its heap dump makes up a byte[] or char[] of just those. */
static bool is_android_object(struct cw_model *model, uint64_t addr)
{
	return cw_object_has(model, addr, "shadow$_klass_");
}

static unsigned width_of(struct cw_model *model, uint64_t addr, unsigned element_size, struct cw_fault *fault)
{
	if (is_android_object(model, addr))
		return element_size;
	if (element_size == UTF16_WIDTH)
		return is_openj9_library(model) ? width_by_count(model, addr, fault) : UTF16_WIDTH;

	/* OpenJ9's Java 9 had the byte[] already, but still the count of Java 8. */
	bool has_only_count = cw_object_has(model, addr, "count") && !cw_object_has(model, addr, "coder");
	bool is_own_class = has_only_count &&
			    (cw_object_has(model, addr, "shared") || cw_object_is(model, addr, "java.lang.String"));
	return is_own_class ? width_by_count(model, addr, fault) : width_by_coder(model, addr, fault);
}

static bool find_characters(struct cw_model *model, uint64_t addr, struct characters *characters,
			    struct cw_fault *fault)
{
	if (!cw_object_at(model, cw_object_get(model, addr, "value", fault), &characters->array, fault))
		return false;
	uint64_t elements = cw_length_of(model, &characters->array, fault);
	characters->element_size = cw_element_size(characters->array.class->element);
	if (cw_failed(fault))
		return false;

	characters->width = width_of(model, addr, characters->element_size, fault);
	uint64_t capacity = elements * characters->element_size / characters->width;

	/* A builder never fills its array; a String does unless it has a count. */
	bool is_counted =
		cw_object_has(model, addr, "count") || cw_object_is(model, addr, "java.lang.AbstractStringBuilder");
	if (is_android_object(model, addr) && cw_object_is(model, addr, "java.lang.String"))
		is_counted = cw_object_has(model, addr, "offset");
	characters->length = is_counted ? cw_object_get(model, addr, "count", fault) & INT32_MAX : capacity;

	/* Until Java 7, a substring shared its array. */
	bool is_shared = cw_object_has(model, addr, "offset") && cw_object_is(model, addr, "java.lang.String");
	characters->first = is_shared ? cw_object_get(model, addr, "offset", fault) & INT32_MAX : 0;

	if (characters->first + characters->length > capacity || characters->element_size > UTF16_WIDTH)
		cw_fail(fault, CW_FAULT_CORRUPT, addr, "a string that does not fit its array");
	return !cw_failed(fault);
}

bool cw_string_storage(struct cw_model *model, uint64_t addr, struct cw_string_storage *storage, struct cw_fault *fault)
{
	struct characters characters;
	if (!find_characters(model, addr, &characters, fault))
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

	for (size_t i = 0; i < CW_MIN(count, read * size / width); i++)
		cw_text_add_character(text, cw_load(bytes + i * width, width, is_swapped));
	return read == wanted;
}

uint64_t cw_string_read(struct cw_model *model, uint64_t addr, uint64_t most, struct cw_text *text,
			struct cw_fault *fault)
{
	struct characters characters;
	struct cw_fault own = {0};
	if (!find_characters(model, addr, &characters, &own))
		return cw_fail_like(fault, &own);

	uint64_t end = CW_MIN(most, characters.length);
	for (uint64_t first = 0; first < end; first += PIECE)
		if (!add_piece(model, &characters, characters.first + first, CW_MIN(end - first, PIECE), text, fault))
			return 0;
	return characters.length;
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
