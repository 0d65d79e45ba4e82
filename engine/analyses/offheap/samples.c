#include "analyses/offheap/samples.h"

#include <ctype.h>

#include "base/scope.h"
#include "native/modules.h"

enum { SAMPLE_BYTES = 256, SHORTEST_TEXT = 7, SHORTEST_LATER_TEXT = 14, MOST_SHOWN = 40 };

/* The word before a vtable's functions points to a type_info, whose second is the name (Itanium C++ ABI, 2.9). */
static bool name_by_type_info(struct cw_runtime *runtime, uint64_t addr, struct cw_text *text)
{
	enum { LONGEST_NAME = 1000 };
	struct cw_fault fault = {0};
	uint64_t info = cw_read_word(runtime->dump, addr - runtime->dump->word_size, &fault);
	uint64_t name_at = cw_read_word(runtime->dump, info + runtime->dump->word_size, &fault);
	if (cw_failed(&fault) || !cw_module_at(runtime, info) || !cw_module_at(runtime, name_at))
		return false;

	CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
	const char *name = cw_or_empty(cw_read_string(runtime->dump, name_at, LONGEST_NAME, &arena, &fault));
	name += *name == '*';
	if (!isdigit((uint8_t)*name) && *name != 'N' && *name != 'S' && *name != 'Z')
		return false;

	static const char prefix[] = "vtable for ";
	CW_SCOPED(cw_text_deinit) struct cw_text demangled = {0};
	cw_demangle(cw_arena_format(&arena, "_ZTV%s", name), &demangled);
	if (!cw_starts_with(demangled.bytes, prefix))
		return false;
	cw_text_add(text, demangled.bytes + strlen(prefix));
	return true;
}

/* HotSpot, for one, is built with no type_info. */
static bool name_by_symbol(struct cw_module *module, uint64_t addr, struct cw_text *text)
{
	const struct cw_symbol *symbol = cw_module_symbol_at(module, addr);
	if (!symbol || !cw_starts_with(symbol->name, "_ZTV"))
		return false;

	CW_SCOPED(cw_text_deinit) struct cw_text demangled = {0};
	cw_demangle(symbol->name, &demangled);
	const char *name = strstr(demangled.bytes, " for ");
	cw_text_add(text, name ? name + strlen(" for ") : demangled.bytes);
	return true;
}

bool cw_name_vtable(struct cw_runtime *runtime, uint64_t addr, struct cw_text *text)
{
	struct cw_module *module = addr % runtime->dump->word_size ? NULL : cw_module_at(runtime, addr);
	return module && (name_by_type_info(runtime, addr, text) || name_by_symbol(module, addr, text));
}

static void add_text(const uint8_t *bytes, size_t size, struct cw_text *text)
{
	for (size_t start = 0, end = 0; start < size; start = ++end) {
		while (end < size && bytes[end] >= ' ' && bytes[end] <= '~')
			end++;

		/* The six bytes of a pointer are often letters, and random data has longer runs by chance. */
		size_t length = end - start;
		if (length >= (start ? SHORTEST_LATER_TEXT : SHORTEST_TEXT)) {
			cw_text_printf(text, "%s\"%.*s\"%s", start ? "with " : "", (int)CW_MIN(length, MOST_SHOWN),
				       (const char *)bytes + start, length > MOST_SHOWN ? "..." : "");
			return;
		}
	}
}

static void add_pointer(struct cw_runtime *runtime, const uint8_t *bytes, size_t size, struct cw_text *text)
{
	for (size_t at = 0; at + runtime->dump->word_size <= size; at += runtime->dump->word_size) {
		/* What points into libc is mostly left from when the block was free. */
		uint64_t word = cw_load(bytes + at, runtime->dump->word_size, runtime->dump->swapped);
		const struct cw_module *module = cw_module_at(runtime, word);
		if (module && !cw_starts_with(module->name, "libc.so") && !cw_starts_with(module->name, "libc-")) {
			cw_text_printf(text, "%spoints into %s", text->length ? ", " : "", module->name);
			return;
		}
	}
}

static void add_bytes(const uint8_t *bytes, size_t size, struct cw_text *text)
{
	enum { SHOWN = 12 };
	size_t zeroes = 0;
	while (zeroes < size && !bytes[zeroes])
		zeroes++;
	if (zeroes == size) {
		cw_text_add(text, "starts with zeroes");
		return;
	}

	for (size_t at = 0; at < CW_MIN(size, SHOWN); at++)
		cw_text_printf(text, "%s%02x", at ? " " : "", bytes[at]);
	cw_text_add(text, " ...");
}

void cw_sample_block(struct cw_runtime *runtime, const struct cw_block *block, struct cw_text *text)
{
	uint8_t bytes[SAMPLE_BYTES];
	size_t size = CW_MIN(block->size, sizeof bytes);
	struct cw_fault fault = {0};
	if (!cw_read(runtime->dump, block->addr, bytes, size, &fault)) {
		cw_text_printf(text, "unreadable: %s", cw_fault_words(&fault).text);
		return;
	}
	if (cw_name_vtable(runtime, cw_load(bytes, runtime->dump->word_size, runtime->dump->swapped), text))
		return;

	CW_SCOPED(cw_text_deinit) struct cw_text sample = {0};
	add_text(bytes, size, &sample);
	add_pointer(runtime, bytes, size, &sample);
	if (!sample.length)
		add_bytes(bytes, size, &sample);
	cw_text_add(text, sample.bytes);
}
