/*
 * An uncaught C++ exception. Its type and text are printed straight to the terminal, so they are read from the
 * exception itself, which the Itanium C++ ABI lays out ("Exception Handling", 1.2 and 2.2.1):
 *
 *	__cxa_exception		its std::type_info first, and five words on, how many handlers have it
 *	_Unwind_Exception	starts with eight letters that name the vendor and the language
 *	the thrown object
 */
#include "analyses/crash/last_words.h"
#include "base/scope.h"
#include "dump/reader.h"
#include "native/modules.h"

enum { WORDS_BEFORE_HANDLER_COUNT = 5, UNWIND_HEADER_SIZE = 32, LONGEST_TEXT = 2048 };

/* Nine pointers and two ints, padded for the _Unwind_Exception that follows. */
static uint64_t header_size(const struct cw_dump *dump)
{
	return CW_ALIGN_UP(9U * dump->word_size + 2U * 4, 16U);
}

/* A std::type_info has a vtable and a mangled name; that of a class with one base has the base's next. */
static const char *type_name(const struct cw_dump *dump, uint64_t type, struct cw_arena *arena)
{
	uint64_t name_at = cw_read_word(dump, type + dump->word_size, CW_IGNORE_FAULT);
	const char *mangled = cw_read_string(dump, name_at, LONGEST_TEXT, arena, CW_IGNORE_FAULT);
	if (!mangled)
		return NULL;

	/* A star marks a type that is local to its file. */
	static const char prefix[] = "typeinfo name for ";
	CW_SCOPED(cw_text_deinit) struct cw_text plain = {0};
	cw_demangle(cw_arena_format(arena, "_ZTS%s", mangled + (*mangled == '*')), &plain);
	return cw_starts_with(cw_text_string(&plain), prefix) ? cw_arena_copy(arena, plain.bytes + strlen(prefix))
							      : NULL;
}

/* Where the pointer to its text lies in an object of that type; 0 if it has none. */
static uint64_t text_pointer_of(const struct cw_dump *dump, uint64_t type, uint64_t object, struct cw_arena *arena)
{
	enum { DEEPEST_HIERARCHY = 16 };

	for (unsigned depth = 0; depth < DEEPEST_HIERARCHY; depth++) {
		const char *name = type_name(dump, type, arena);
		if (!name)
			break;
		if (strcmp(name, "std::runtime_error") == 0 || strcmp(name, "std::logic_error") == 0)
			return object + dump->word_size;
		if (!depth && strcmp(name, "char const*") == 0)
			return object;
		type = cw_read_word(dump, type + 2 * dump->word_size, CW_IGNORE_FAULT);
	}
	return 0;
}

/* The thrown object, if `unwind_header` is that of an exception that is being handled. Else 0. */
static uint64_t handled_object(const struct cw_dump *dump, uint64_t unwind_header)
{
	/* "GNUCC++\0" and "CLNGC++\0". One that is thrown again from an exception_ptr ends in 1. */
	static const uint64_t gcc = 0x474e5543432b2b00, clang = 0x434c4e47432b2b00, again = 1;
	uint64_t word = dump->word_size, header = unwind_header - header_size(dump);
	uint64_t kind = cw_read_uint(dump, unwind_header, 8, CW_IGNORE_FAULT);
	if ((kind & ~again) != gcc && (kind & ~again) != clang)
		return 0;
	if (!cw_read_uint(dump, header + WORDS_BEFORE_HANDLER_COUNT * word, 4, CW_IGNORE_FAULT))
		return 0;

	if (kind == (gcc | again))
		return cw_read_word(dump, header, CW_IGNORE_FAULT);
	return kind & again ? 0 : unwind_header + UNWIND_HEADER_SIZE;
}

/* The functions that threw and reported it have left pointers to its headers, or to itself, on the stack. */
static uint64_t find_object(const struct cw_dump *dump, uint64_t low, uint64_t high)
{
	uint64_t word = dump->word_size;

	for (uint64_t at = low; at < high; at += word) {
		uint64_t value = cw_read_word(dump, at, CW_IGNORE_FAULT);
		uint64_t candidates[] = {value, value + header_size(dump), value - UNWIND_HEADER_SIZE};
		for (size_t i = 0; i < CW_COUNT(candidates); i++) {
			uint64_t object = handled_object(dump, candidates[i]);
			if (object)
				return object;
		}
	}
	return 0;
}

struct cw_cpp_exception cw_uncaught_exception(struct cw_runtime *runtime, const struct cw_verdict *verdict,
					      const struct cw_crash_site *site, struct cw_arena *arena)
{
	enum { DEPTH_OF_RETURNED_CALLS = 2048 };
	const struct cw_dump *dump = runtime->dump;
	uint64_t low, high;
	cw_stack_above(verdict, site->own, &low, &high);

	struct cw_cpp_exception exception = {.addr = find_object(dump, low, high)};
	if (!exception.addr && low > DEPTH_OF_RETURNED_CALLS)
		exception.addr = find_object(dump, low - DEPTH_OF_RETURNED_CALLS, low);
	if (!exception.addr)
		return exception;

	uint64_t header = exception.addr - UNWIND_HEADER_SIZE - header_size(dump);
	uint64_t type = cw_read_word(dump, header, CW_IGNORE_FAULT);
	uint64_t pointer = text_pointer_of(dump, type, exception.addr, arena);
	exception.type = type_name(dump, type, arena);
	if (pointer)
		exception.what = cw_read_string(dump, cw_read_word(dump, pointer, CW_IGNORE_FAULT), LONGEST_TEXT, arena,
						CW_IGNORE_FAULT);
	return exception;
}
