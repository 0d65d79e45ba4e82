#include "analyses/graph/leaks.h"

#include <string.h>

#include "analyses/graph/inputs.h"
#include "analyses/graph/kept_leaks.h"
#include "analyses/graph/sharers.h"
#include "analyses/holders/contents.h"
#include "analyses/holders/subscripts.h"
#include "base/scope.h"
#include "model/traits.h"

enum {
	LEAST_SHARE = 10, /* a suspect holds more than a tenth of the live heap */
	BYTES_PER_OBJECT = 14,
};

struct finder {
	struct cw_model *model;
	struct cw_namer *namer;
	struct cw_leaks *leaks;
	struct cw_job *job;
	struct cw_error *error;

	/* By suspect. No byte counts for two, so there are never so many. */
	const struct cw_hoard *hoards[LEAST_SHARE];
	struct cw_sharers samples[LEAST_SHARE];
};

static bool lies_under(const struct finder *finder, uint32_t number, const struct cw_hoard *hoard)
{
	const struct cw_paths *paths = cw_namer_paths(finder->namer);
	uint32_t top = cw_number_of(paths->numbering, hoard->hoarders.items[0].addr);
	if (!cw_is_reached(paths, number))
		return false;

	while (number != top && number != CW_FROM_ROOT && !cw_job_cancelled(finder->job))
		number = paths->before[number];
	return number == top;
}

/* Judged by one of the objects in it. */
static const char *other_holder(struct finder *finder, const struct cw_hoard *hoard, const struct cw_sharers *sample)
{
	const struct cw_numbering *numbering = cw_namer_paths(finder->namer)->numbering;
	for (size_t i = 0; i < sample->count; i++) {
		if (lies_under(finder, sample->numbers[i], hoard))
			continue;

		const struct cw_holder_name *name =
			cw_holder_of(finder->namer, cw_address_of(numbering, sample->numbers[i]));
		if (name->kind != CW_HELD_BY_NOTHING && name->on_any_thread != hoard->name->on_any_thread)
			return cw_arena_copy(&finder->leaks->arena, name->words);
	}
	return NULL;
}

static const char *qualified(struct cw_arena *arena, const struct cw_holder_name *name, const char *words)
{
	if (name->kind != CW_HELD_BY_STATIC || !cw_starts_with(words, cw_short_class_name(name->class->name)))
		return words;
	int package_length = (int)(cw_short_class_name(name->class->name) - name->class->name);
	return cw_arena_format(arena, "static %.*s%s", package_length, name->class->name, words);
}

static bool add_suspect(struct finder *finder, const struct cw_hoards *hoards, const struct cw_hoard *hoard)
{
	struct cw_arena *arena = &finder->leaks->arena;
	CW_SCOPED(cw_text_deinit) struct cw_text made_of = {0}, name = {0};
	struct cw_contents contents;
	if (!cw_hoard_contents(finder->namer, hoards, hoard, &contents, &made_of, finder->error))
		return false;

	if (hoard->hoarders.count == 1)
		cw_holder_spell(finder->namer, contents.focus, &name);
	else
		cw_text_add(&name, hoard->words);

	struct cw_suspect suspect = {
		.retained = hoard->bytes,
		.addr = contents.focus,
		.instances = hoard->hoarders.count,
		.class = cw_object_class(finder->model, contents.focus),
		.name = cw_arena_copy(arena, name.bytes),
		.contents = cw_arena_copy(arena, cw_text_string(&made_of)),
		.entries = contents.entries,
	};
	suspect.held_by = qualified(arena, hoard->name, suspect.name);
	size_t place = finder->leaks->list.count;
	if (!suspect.class || place == LEAST_SHARE)
		return true;

	uint32_t sample = cw_number_of(cw_namer_paths(finder->namer)->numbering, contents.sample);
	if (contents.sample != hoard->hoarders.items[0].addr && lies_under(finder, sample, hoard))
		finder->samples[place].addr = contents.sample;
	finder->hoards[place] = hoard;
	CW_PUSH(&finder->leaks->list, suspect);
	return true;
}

static bool find_suspects(struct cw_model *model, struct cw_leaks *leaks, struct cw_job *job, struct cw_error *error)
{
	CW_SCOPED(cw_scoped_namer) struct cw_namer *namer = cw_namer_create(model, job, error);
	CW_SCOPED(cw_hoards_deinit) struct cw_hoards hoards = {0};
	if (!namer || !cw_find_hoards(namer, LEAST_SHARE, &hoards, job, error))
		return false;

	const struct cw_paths *paths = cw_namer_paths(namer);
	leaks->wholeness = &paths->wholeness;
	leaks->total = hoards.total;

	struct finder finder = {.model = model, .namer = namer, .leaks = leaks, .job = job, .error = error};
	CW_EACH (hoard, &hoards.list)
		if (!add_suspect(&finder, &hoards, hoard))
			return false;
	if (!cw_find_sharers(paths, finder.samples, leaks->list.count, job, error))
		return false;

	for (size_t i = 0; i < leaks->list.count; i++)
		leaks->list.items[i].also_held_by = other_holder(&finder, finder.hoards[i], &finder.samples[i]);
	if (!cw_job_goes_on(job, error))
		return false;

	cw_keep_leaks(paths->edges, leaks, job);
	return true;
}

static void destroy_leaks(void *result)
{
	struct cw_leaks *leaks = result;
	CW_VECTOR_DEINIT(&leaks->list);
	cw_arena_deinit(&leaks->arena);
	free(leaks);
}

static void *build_leaks(void *owner, struct cw_job *job, struct cw_error *error)
{
	if (!cw_model_prepare(owner, CW_READY_INDEXED, job, error))
		return NULL;

	struct cw_leaks *leaks = cw_alloc(1, sizeof *leaks);
	if (cw_load_leaks(owner, leaks, job) || find_suspects(owner, leaks, job, error))
		return leaks;

	cw_restate_need(owner, BYTES_PER_OBJECT, 0, error);
	destroy_leaks(leaks);
	return NULL;
}

const struct cw_leaks *cw_leaks(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_leaks, destroy_leaks};
	return cw_store_get(cw_model_store(model), &recipe, job, error);
}

static void add_sentence(const struct cw_leaks *leaks, const struct cw_suspect *suspect, const char *subject,
			 struct cw_text *text)
{
	/* Rounded down, since 100% would say that nothing else is there. */
	unsigned percent = (unsigned)(100.0 * (double)suspect->retained / (double)leaks->total);
	bool is_plural = *subject >= '0' && *subject <= '9'; /* "500 threads such as ..." */
	cw_text_printf(text, "%s %s %u%% (%s)%s%s", subject, is_plural ? "hold" : "holds", percent,
		       cw_figure_bytes(suspect->retained).text, *suspect->contents ? ": " : "", suspect->contents);
	if (suspect->also_held_by)
		cw_text_printf(text, "; %s holds some of them too", suspect->also_held_by);
}

void cw_suspect_describe(const struct cw_leaks *leaks, const struct cw_suspect *suspect, struct cw_text *text)
{
	add_sentence(leaks, suspect, suspect->held_by, text);
}

void cw_suspect_blame(const struct cw_leaks *leaks, const struct cw_suspect *suspect, struct cw_text *text)
{
	add_sentence(leaks, suspect, suspect->name, text);
}
