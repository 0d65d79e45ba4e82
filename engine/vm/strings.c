/* Java strings, in each of the forms that the class libraries have had. */
#include "base/limits.h"
#include "vm/objects.h"

enum { LATIN1_WIDTH = 1, UTF16_WIDTH = 2, LATIN1_CODER = 0 };

struct characters {
	struct cw_array array;
	unsigned width; /* of each, in bytes, whatever the array's element type */
	uint64_t length;
};

/* Only OpenJ9's java.lang.String has this static, in every release. */
static bool is_openj9_library(struct cw_runtime *runtime)
{
	return cw_class_static(runtime, cw_class_named(runtime, "java.lang.String"), "compressionFlag");
}

/* OpenJ9's String asks this before its own fields, and it can be off (jcl's String.java, isCompressed). */
static bool openj9_compresses(struct cw_runtime *runtime, struct cw_fault *fault)
{
	return cw_static_get(runtime, "java.lang.String", "COMPACT_STRINGS|enableCompression", fault);
}

/*
 * OpenJ9's Java 8 packs Latin-1 into a char[], and sets the sign bit of `count` where it has not. So do its
 * StringBuilder and StringBuffer (lengthInternal in each, under jcl/src/java.base/share/classes/java/lang).
 */
static unsigned width_by_count(struct cw_runtime *runtime, uint64_t addr, struct cw_fault *fault)
{
	bool is_marked_wide = (int64_t)cw_object_get(runtime, addr, "count", fault) < 0;
	return openj9_compresses(runtime, fault) && !is_marked_wide ? LATIN1_WIDTH : UTF16_WIDTH;
}

/* From Java 9, `value` is a byte[] and `coder` says what is in it. */
static unsigned width_by_coder(struct cw_runtime *runtime, uint64_t addr, struct cw_fault *fault)
{
	bool is_latin1 = cw_object_get(runtime, addr, "coder", fault) == LATIN1_CODER;
	if (is_latin1 && is_openj9_library(runtime))
		is_latin1 = openj9_compresses(runtime, fault);
	return is_latin1 ? LATIN1_WIDTH : UTF16_WIDTH;
}

static unsigned width_of(struct cw_runtime *runtime, uint64_t addr, const struct cw_array *value,
			 struct cw_fault *fault)
{
	if (value->element_size == UTF16_WIDTH)
		return is_openj9_library(runtime) ? width_by_count(runtime, addr, fault) : UTF16_WIDTH;

	/* OpenJ9's Java 9 had the byte[] already, but still the count of Java 8. */
	bool has_only_count = cw_object_has(runtime, addr, "count") && !cw_object_has(runtime, addr, "coder");
	bool is_own_class = has_only_count &&
			    (cw_object_has(runtime, addr, "shared") || cw_object_is(runtime, addr, "java.lang.String"));
	return is_own_class ? width_by_count(runtime, addr, fault) : width_by_coder(runtime, addr, fault);
}

static bool find_characters(struct cw_runtime *runtime, uint64_t addr, struct characters *characters,
			    struct cw_fault *fault)
{
	struct cw_object value;
	if (!cw_array_at(runtime, cw_object_get(runtime, addr, "value", fault), &value, &characters->array, fault))
		return false;

	characters->width = width_of(runtime, addr, &characters->array, fault);
	uint64_t capacity = characters->array.length * characters->array.element_size / characters->width;

	/* A builder never fills its array; a String does unless it has a count. */
	bool is_counted =
		cw_object_has(runtime, addr, "count") || cw_object_is(runtime, addr, "java.lang.AbstractStringBuilder");
	characters->length = is_counted ? cw_object_get(runtime, addr, "count", fault) & INT32_MAX : capacity;

	if (characters->length > capacity || characters->array.element_size > UTF16_WIDTH)
		cw_fail(fault, CW_FAULT_CORRUPT, addr, "a string that does not fit its array");
	return !cw_failed(fault);
}

uint64_t cw_string_read(struct cw_runtime *runtime, uint64_t addr, uint64_t most, struct cw_text *text,
			struct cw_fault *fault)
{
	struct characters characters;
	struct cw_fault own = {0};
	struct cw_window window = {0};
	if (!find_characters(runtime, addr, &characters, &own))
		return cw_fail_like(fault, &own);

	for (uint64_t i = 0; i < CW_MIN(most, characters.length); i++) {
		uint64_t offset = i * characters.width, size = characters.array.element_size;
		uint64_t at =
			cw_array_element_address(runtime, &characters.array, offset / size, NULL, &own) + offset % size;
		uint64_t character = cw_window_uint(runtime->dump, &window, at, characters.width, &own);
		if (cw_failed(&own))
			return cw_fail_like(fault, &own);
		cw_text_add_character(text, character);
	}
	return characters.length;
}

char *cw_string_copy(struct cw_runtime *runtime, uint64_t addr, struct cw_arena *arena, struct cw_fault *fault)
{
	struct cw_text text = {0};
	struct cw_fault own = {0};
	cw_string_read(runtime, addr, CW_LIMIT_NAME_BYTES, &text, &own);
	char *copy = cw_failed(&own) ? NULL : cw_arena_copy(arena, cw_text_string(&text));
	cw_text_deinit(&text);
	cw_fail_like(fault, &own);
	return copy;
}
