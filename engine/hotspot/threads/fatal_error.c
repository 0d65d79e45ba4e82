/*
 * The words of a check that failed in the VM, as by guarantee or fatal (utilities/debug.cpp). They are members of
 * VMError (utilities/vmError.hpp), which vmStructs leaves out, so whatever is read here must look the part.
 */
#include <inttypes.h>

#include "hotspot/threads/stack.h"

enum { LONGEST_TEXT = 1024 }; /* the size of _detail_msg */

/* Where each is kept. `detail` is the text itself. */
struct places {
	uint64_t id, message, detail, file, line;
};

static const char *text_at(const struct cw_hs *hs, uint64_t pointer, struct cw_arena *arena)
{
	uint64_t addr = cw_read_word(hs->dump, pointer, CW_IGNORE_FAULT);
	return cw_or_empty(cw_read_string(hs->dump, addr, LONGEST_TEXT, arena, CW_IGNORE_FAULT));
}

static bool is_internal_error(const struct cw_hs *hs, uint64_t id)
{
	return cw_read_uint(hs->dump, id, 4, CW_IGNORE_FAULT) == 0xe0000000;
}

static bool points_into_library(const struct cw_hs *hs, uint64_t pointer)
{
	uint64_t addr = cw_read_word(hs->dump, pointer, CW_IGNORE_FAULT);
	return addr >= hs->library->low && addr < hs->library->high;
}

static bool read_from(const struct cw_hs *hs, struct places places, struct cw_cause *cause)
{
	enum { LONGEST_SOURCE_FILE = 100000 };
	uint64_t line = cw_read_uint(hs->dump, places.line, 4, CW_IGNORE_FAULT);
	if (!is_internal_error(hs, places.id) || !points_into_library(hs, places.file) || !line ||
	    line > LONGEST_SOURCE_FILE)
		return false;

	/* Without the library's constants, only the detail is left, which the VM has formatted. */
	struct cw_arena *arena = &cause->evidence.arena;
	const char *file = text_at(hs, places.file, arena), *message = text_at(hs, places.message, arena);
	const char *detail = cw_or_empty(cw_read_string(hs->dump, places.detail, LONGEST_TEXT, arena, CW_IGNORE_FAULT));
	if (*message || *detail)
		cause->message = cw_arena_format(arena, "%s%s%s", message, *message && *detail ? ": " : "", detail);
	if (*file)
		cause->source = cw_arena_format(arena, "%s:%" PRIu64, cw_base_name(file), line);
	return true;
}

static uint64_t symbol_address(const struct cw_hs *hs, const char *name)
{
	const struct cw_symbol *symbol = cw_module_symbol_named(hs->library, name);
	return symbol ? symbol->low : 0;
}

static struct places places_by_symbols(const struct cw_hs *hs)
{
	return (struct places){.id = symbol_address(hs, "_ZN7VMError3_idE"),
			       .message = symbol_address(hs, "_ZN7VMError8_messageE"),
			       .detail = symbol_address(hs, "_ZN7VMError11_detail_msgE"),
			       .file = symbol_address(hs, "_ZN7VMError9_filenameE"),
			       .line = symbol_address(hs, "_ZN7VMError7_linenoE")};
}

/*
 * They need no symbols where GCC has laid them out backwards around the exported _thread: _lineno, _filename, a few
 * others, _thread, _detail_msg, _message and _id.
 */
static bool read_around(const struct cw_hs *hs, uint64_t thread, struct cw_cause *cause)
{
	enum { DETAIL_ALIGNMENT = 32, NEAREST_FILE = 4, FARTHEST_FILE = 6 };
	struct places places = {.detail = CW_ALIGN_UP(thread + hs->word, DETAIL_ALIGNMENT)};
	places.message = places.detail + LONGEST_TEXT;
	places.id = places.message + hs->word;

	for (uint64_t words = NEAREST_FILE; words <= FARTHEST_FILE; words++) {
		places.file = thread - words * hs->word;
		places.line = places.file - hs->word;
		if (read_from(hs, places, cause))
			return true;
	}
	return false;
}

/* JDK 8 has a VMError on the stack, with a word for each member. */
static bool read_on_stack(const struct cw_hs *hs, const struct cw_thread *thread, struct cw_cause *cause)
{
	enum { MESSAGE = 1, DETAIL = 2, FILE_NAME = 7, LINE = 8, DEEPEST_HANDLER = 1 << 16 };
	struct cw_registers registers;
	if (!cw_thread_registers(hs->dump, thread, false, &registers))
		return false;

	uint64_t word = hs->word, sp = registers.values[cw_processor_of(hs->dump)->sp] & ~(word - 1);
	for (uint64_t at = sp; at < thread->stack_high && at - sp < DEEPEST_HANDLER; at += word) {
		if (!is_internal_error(hs, at))
			continue;

		struct places places = {.id = at,
					.message = at + MESSAGE * word,
					.detail = cw_read_word(hs->dump, at + DETAIL * word, CW_IGNORE_FAULT),
					.file = at + FILE_NAME * word,
					.line = at + LINE * word};
		if (read_from(hs, places, cause))
			return true;
	}
	return false;
}

bool cw_hs_read_fatal_error(const struct cw_hs *hs, const struct cw_thread *thread, struct cw_cause *cause)
{
	uint64_t exported = cw_ptr_address(cw_ptr_static(hs->types, "VMError", "_thread"), CW_IGNORE_FAULT);
	if (!exported)
		return read_on_stack(hs, thread, cause);
	return read_around(hs, exported, cause) || read_from(hs, places_by_symbols(hs), cause);
}
