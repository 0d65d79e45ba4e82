/* Java strings, in each of the forms that the class libraries have had. */
#include "base/limits.h"
#include "vm/objects.h"

struct characters {
	struct cw_array array;
	unsigned width;
	uint64_t length;
};

static bool find_characters(struct cw_runtime *runtime, uint64_t addr, struct characters *characters,
			    struct cw_fault *fault)
{
	struct cw_object value;
	if (!cw_array_at(runtime, cw_object_get(runtime, addr, "value", fault), &value, &characters->array, fault))
		return false;
	uint64_t bytes = characters->array.length * characters->array.element_size;
	bool has_coder = cw_object_has(runtime, addr, "coder"), has_count = cw_object_has(runtime, addr, "count");
	int64_t count = has_count ? (int64_t)cw_object_get(runtime, addr, "count", fault) : 0;
	characters->width = has_coder && !cw_object_get(runtime, addr, "coder", fault) ? 1 : 2;
	/* OpenJ9's Java 8 packs Latin-1 into a char array, and sets the count's sign bit where it has not. */
	if (!has_coder && has_count && count >= 0 &&
	    cw_static_get(runtime, "java.lang.String", "COMPACT_STRINGS|enableCompression", CW_IGNORE_FAULT))
		characters->width = 1;
	characters->length = has_count ? (uint64_t)(count & INT32_MAX) : bytes / characters->width;
	if (characters->length > bytes / characters->width || characters->array.element_size > 2)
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
