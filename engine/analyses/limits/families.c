#include "analyses/limits/families.h"

#include "analyses/holders/authors.h"
#include "base/scope.h"

static const char digits[] = "0123456789";

/* Starts as `{.arena = ...}`; release `counts`. */
struct poll {
	struct cw_arena *arena;
	struct cw_name_table counts;
	const char *winner;
	size_t winning_count;
};

/* True if that leads now. */
static bool vote_for(struct poll *poll, const char *text)
{
	size_t *count = cw_name_table_get(&poll->counts, text);
	if (!count) {
		count = cw_arena_alloc(poll->arena, 1, sizeof *count);
		cw_name_table_put(&poll->counts, cw_arena_copy(poll->arena, text), count);
	}
	if (++*count <= poll->winning_count)
		return false;

	if (!poll->winner || strcmp(poll->winner, text) != 0)
		poll->winner = cw_arena_copy(poll->arena, text);
	poll->winning_count = *count;
	return true;
}

static const char *pattern_of(const char *name, struct cw_text *pattern)
{
	cw_text_truncate(pattern, 0);
	while (*name) {
		size_t letters = strcspn(name, digits), number = strspn(name + letters, digits);
		cw_text_add_bytes(pattern, name, letters);
		cw_text_add(pattern, number ? "*" : "");
		name += letters + number;
	}
	return cw_text_string(pattern);
}

/* In these names, the first number is the pool's. */
static size_t count_pools(const struct cw_thread_family *family)
{
	static const char *const patterns[] = {"pool-*-thread-*", "ForkJoinPool-*-worker-*", "Timer-*"};
	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};
	size_t pools = 0;

	for (size_t i = 0; i < CW_COUNT(patterns); i++) {
		if (strcmp(family->pattern, patterns[i]) != 0)
			continue;
		CW_EACH (member, &family->members) {
			const char *number = (*member)->name + strcspn((*member)->name, digits);
			pools += cw_table_visit(&seen, (uint32_t)strtoull(number, NULL, 10) + UINT64_C(1));
		}
	}
	return pools;
}

void cw_find_largest_family(struct cw_model *model, struct cw_thread_family *family)
{
	const struct cw_threads *threads = cw_threads(model);
	CW_SCOPED(cw_text_deinit) struct cw_text pattern = {0};
	struct poll poll = {.arena = &family->arena};
	CW_EACH (thread, &threads->list) {
		if (!thread->is_virtual)
			vote_for(&poll, pattern_of(thread->name, &pattern));
		family->all_count += !thread->is_virtual;
	}
	cw_name_table_deinit(&poll.counts);
	if (!poll.winner)
		return;

	family->pattern = poll.winner;
	CW_EACH (thread, &threads->list)
		if (!thread->is_virtual && strcmp(pattern_of(thread->name, &pattern), poll.winner) == 0)
			CW_PUSH(&family->members, thread);
	family->example = family->members.items[0];
	family->pools = count_pools(family);
}

/* No method has such a name. */
static const char idle[] = " idle";

/* In the stack's arena, or static. Empty for a thread that is busy inside the JDK. */
static const char *place_of(struct cw_stack *stack)
{
	static const char *const waits_for_work[] = {
		"java.util.concurrent.ThreadPoolExecutor.getTask",
		"java.util.concurrent.ForkJoinPool.awaitWork",
		"java.util.TimerThread.mainLoop",
	};
	CW_EACH (frame, &stack->frames) {
		if (!cw_frame_is_java(frame) || frame->is_hidden || !frame->method.class)
			continue;

		const char *title = cw_method_title(&frame->method, &stack->arena);
		if (cw_author_of(frame->method.class->name, NULL) != CW_BY_JDK)
			return title;
		for (size_t i = 0; i < CW_COUNT(waits_for_work); i++)
			if (strcmp(title, waits_for_work[i]) == 0)
				return idle;
	}
	return "";
}

void cw_family_find_place(struct cw_model *model, struct cw_thread_family *family, struct cw_job *job)
{
	struct poll poll = {.arena = &family->arena};
	for (size_t i = 0; i < family->members.count && !cw_job_cancelled(job); i++) {
		CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
		cw_thread_stack(model, family->members.items[i], false, &stack);
		if (vote_for(&poll, place_of(&stack)))
			family->example = family->members.items[i];
	}
	cw_name_table_deinit(&poll.counts);

	family->alike = poll.winning_count;
	family->is_idle = poll.winner && strcmp(poll.winner, idle) == 0;
	family->place = poll.winner && *poll.winner && !family->is_idle ? poll.winner : NULL;
}

void cw_family_describe(const struct cw_thread_family *family, struct cw_text *text)
{
	cw_text_printf(text, "%s threads are named \"%s\"", cw_figure_count(family->members.count).text,
		       family->pattern);
	if (family->pools > 1)
		cw_text_printf(text, ", in %s pools", cw_figure_count(family->pools).text);
	if (!family->place && !family->is_idle)
		return;

	cw_text_add(text, ", and ");
	if (family->alike < family->members.count)
		cw_text_printf(text, "%s of them ", cw_figure_count(family->alike).text);
	if (family->is_idle)
		cw_text_add(text, "have no work");
	else
		cw_text_printf(text, "stand in %s", family->place);
}

void cw_family_deinit(struct cw_thread_family *family)
{
	CW_VECTOR_DEINIT(&family->members);
	cw_arena_deinit(&family->arena);
}
