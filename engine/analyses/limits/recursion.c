#include "analyses/limits/recursion.h"

#include "analyses/holders/authors.h"
#include "base/scope.h"

void cw_trace_frame_name(const struct cw_trace_frame *frame, struct cw_text *text)
{
	if (frame->method_name)
		cw_text_printf(text, "%s.%s", frame->class_name, frame->method_name);
	else
		cw_text_printf(text, "a method of %s", frame->class_name);
}

static enum cw_author author_of(const struct cw_trace_frame *frame)
{
	return cw_author_of(frame->class_name, NULL);
}

const struct cw_trace_frame *cw_most_telling_frame(const struct cw_trace_frame *frames, size_t count)
{
	const struct cw_trace_frame *best = NULL;
	for (size_t i = 0; i < count; i++)
		if (frames[i].class_name && (!best || author_of(&frames[i]) > author_of(best)))
			best = &frames[i];
	return best;
}

struct method_count {
	size_t frames;
	bool is_listed;
};

/* For each frame, the count that all those of its method share; NULL for one that is unreadable. */
static struct method_count **count_methods(const struct cw_trace_frame *frames, size_t count, struct cw_arena *arena)
{
	struct method_count **counts = cw_arena_alloc(arena, count, sizeof(struct method_count *));
	CW_SCOPED(cw_name_table_deinit) struct cw_name_table by_name = {0};
	CW_SCOPED(cw_text_deinit) struct cw_text name = {0};

	for (size_t i = 0; i < count; i++) {
		if (!frames[i].class_name)
			continue;

		cw_text_truncate(&name, 0);
		cw_trace_frame_name(&frames[i], &name);
		counts[i] = cw_name_table_get(&by_name, name.bytes);
		if (!counts[i]) {
			counts[i] = cw_arena_alloc(arena, 1, sizeof(struct method_count));
			cw_name_table_put(&by_name, cw_arena_copy(arena, name.bytes), counts[i]);
		}
		counts[i]->frames++;
	}
	return counts;
}

void cw_find_recursion(const struct cw_trace_frame *frames, size_t count, struct cw_recursion *recursion)
{
	/* A method of the cycle comes once in each round, and no round is longer than this. */
	enum { LONGEST_ROUND = 200, FEWEST_ROUNDS = 5 };
	CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
	struct method_count **counts = count_methods(frames, count, &arena);
	size_t least = CW_MAX(count / LONGEST_ROUND, FEWEST_ROUNDS);

	for (size_t i = count; i-- > 0;) {
		bool repeats = counts[i] && counts[i]->frames >= least;
		if (!repeats || counts[i]->is_listed)
			continue;

		if (!recursion->methods.count)
			recursion->entered = cw_most_telling_frame(frames + i + 1, count - i - 1);
		counts[i]->is_listed = true;
		recursion->frames += counts[i]->frames;
		CW_PUSH(&recursion->methods, &frames[i]);
	}

	if (recursion->frames < count / 2)
		recursion->methods.count = 0;
}

/* Of the methods by that author, or of all the others: "a", "a and b", "a, b, c and 4 more". Returns how many. */
static size_t list_methods(const struct cw_recursion *recursion, enum cw_author author, bool wants_others,
			   size_t most_named, struct cw_text *text)
{
	size_t count = 0, named = 0;
	CW_EACH (method, &recursion->methods)
		count += (author_of(*method) == author) != wants_others;

	CW_EACH (method, &recursion->methods) {
		if ((author_of(*method) == author) == wants_others || named == most_named)
			continue;
		if (named++)
			cw_text_add(text, named == count ? " and " : ", ");
		cw_trace_frame_name(*method, text);
	}
	if (named < count)
		cw_text_printf(text, " and %zu more", count - named);
	return count;
}

static void describe_cycle(const struct cw_recursion *recursion, enum cw_author author, struct cw_text *text)
{
	enum { MOST_NAMED = 3 };
	size_t own = list_methods(recursion, author, false, MOST_NAMED, text);
	cw_text_add(text, own == 1 ? " calls itself" : " call each other");
	if (own < recursion->methods.count) {
		cw_text_add(text, ", through ");
		list_methods(recursion, author, true, 1, text);
	}
}

/* The nodes of a Pattern call one another to match, and their names would tell the reader nothing. */
static bool is_regular_expression(const struct cw_recursion *recursion)
{
	CW_EACH (method, &recursion->methods)
		if (!cw_starts_with((*method)->class_name, "java.util.regex.Pattern$"))
			return false;
	return true;
}

void cw_recursion_describe(const struct cw_recursion *recursion, struct cw_text *text)
{
	enum cw_author most_telling = CW_BY_JDK;
	CW_EACH (method, &recursion->methods)
		most_telling = CW_MAX(most_telling, author_of(*method));

	if (is_regular_expression(recursion))
		cw_text_add(text, "a regular expression recurses for each repetition of a group that it matches");
	else
		describe_cycle(recursion, most_telling, text);
	if (recursion->entered && most_telling < author_of(recursion->entered)) {
		cw_text_add(text, ", under ");
		cw_trace_frame_name(recursion->entered, text);
	}
}
