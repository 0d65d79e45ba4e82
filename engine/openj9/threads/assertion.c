/*
 * The words of a failed assertion. The VM only prints them (traceAssertion, in rastrace/trclog.c), but they are the
 * arguments of a variadic function that is still running: a file, a line and the condition. That function has stored
 * the first two side by side, and the third lies with them or a little further up, among its caller's.
 */
#include <inttypes.h>

#include "native/modules.h"
#include "openj9/threads/threads.h"

enum { LONGEST_TEXT = 1024, LONGEST_SOURCE_FILE = 100000, DEEPEST_CALLS = 1 << 16, FARTHEST_CONDITION = 512 };

/* Empty unless the word at `at` points to text in a library. */
static const char *constant_at(const struct cw_j9 *j9, uint64_t at, struct cw_arena *arena)
{
	uint64_t addr = cw_read_word(j9->dump, at, CW_IGNORE_FAULT);
	if (!cw_module_at(j9->runtime, addr))
		return "";
	return cw_or_empty(cw_read_string(j9->dump, addr, LONGEST_TEXT, arena, CW_IGNORE_FAULT));
}

static bool is_source_file(const char *name)
{
	return cw_ends_with(name, ".c") || cw_ends_with(name, ".cpp") || cw_ends_with(name, ".h") ||
	       cw_ends_with(name, ".hpp");
}

/* The macros put the condition in brackets. NULL if there is none. */
static const char *condition_above(const struct cw_j9 *j9, uint64_t low, struct cw_arena *arena)
{
	for (uint64_t at = low; at - low < FARTHEST_CONDITION; at += j9->word) {
		const char *text = constant_at(j9, at, arena);
		if (cw_starts_with(text, "(") && cw_ends_with(text, ")"))
			return text;
	}
	return NULL;
}

void cw_j9_read_assertion(const struct cw_j9 *j9, uint64_t low, uint64_t high, struct cw_cause *cause)
{
	struct cw_arena *arena = &cause->evidence.arena;

	for (uint64_t at = low; at < high && at - low < DEEPEST_CALLS; at += j9->word) {
		uint32_t line = cw_read_word(j9->dump, at + j9->word, CW_IGNORE_FAULT);
		const char *file = line && line < LONGEST_SOURCE_FILE ? constant_at(j9, at, arena) : "";
		const char *condition = is_source_file(file) ? condition_above(j9, at, arena) : NULL;
		if (!condition)
			continue;

		cause->message = cw_arena_format(arena, "assertion failed: %s", condition);
		cause->source = cw_arena_format(arena, "%s:%" PRIu32, cw_base_name(file), line);
		cw_facts_add(&cause->evidence, "assertion", NULL,
			     "the assertion's words are a guess, from what looks like its arguments on the stack")
			->addr = at;
		return;
	}
}
