#include "analyses/graph/leaks.h"

#include <string.h>

#include "analyses/graph/referrers.h"
#include "analyses/holders/contents.h"
#include "analyses/holders/subscripts.h"
#include "base/scope.h"

enum {
	LEAST_SHARE = 10, /* a suspect holds more than a tenth of the live heap */
	REFERRERS_LOOKED_AT = 64,
};

struct finder {
	struct cw_model *model;
	struct cw_namer *namer;
	struct cw_leaks *leaks;
	struct cw_job *job;
	struct cw_error *error;
	CW_VECTOR(struct sampled {
		const struct cw_hoard *hoard;
		uint64_t sample;
	}) sampled; /* by suspect */
};

static bool lies_under(const struct cw_paths *paths, uint64_t addr, uint64_t top)
{
	uint32_t number = cw_number_of(paths->numbering, addr), wanted = cw_number_of(paths->numbering, top);
	while (number != wanted && number != CW_FROM_ROOT)
		number = paths->before[number];
	return number == wanted;
}

static bool dominates(const struct cw_dominators *tree, uint64_t top, uint64_t addr)
{
	uint32_t node = cw_node_at(tree, addr), wanted = cw_node_at(tree, top);
	while (node > wanted)
		node = tree->idom[node];
	return node == wanted;
}

/* Judged by one of the objects in it. That takes a walk of the heap, which the dominators mostly spare. */
static const char *other_holder(struct finder *finder, const struct cw_hoard *hoard, uint64_t sample)
{
	const struct cw_paths *paths = cw_namer_paths(finder->namer);
	uint64_t top = hoard->hoarders.items[0].addr;
	bool is_its_own =
		cw_is_reached(paths, cw_number_of(paths->numbering, sample)) && lies_under(paths, sample, top);
	if (!is_its_own || sample == top || dominates(finder->leaks->tree, top, sample))
		return NULL;

	CW_SCOPED_MEMORY cw_referrers referrers = {0};
	CW_SCOPED(cw_wholeness_deinit) struct cw_wholeness wholeness = {0};
	cw_find_referrers(finder->model, sample, sample + 1, &referrers, &wholeness, finder->job, NULL);

	for (size_t i = 0; i < CW_MIN(referrers.count, REFERRERS_LOOKED_AT); i++) {
		const struct cw_referrer *referrer = &referrers.items[i];
		const struct cw_holder_name *name = cw_holder_of(finder->namer, referrer->from);
		bool is_another = name->kind != CW_HELD_BY_NOTHING && name->on_any_thread != hoard->name->on_any_thread;
		if (is_another && referrer->edge.strength == CW_STRONG && !lies_under(paths, referrer->from, top))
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
	if (suspect.class) {
		CW_PUSH(&finder->leaks->list, suspect);
		CW_PUSH(&finder->sampled, (struct sampled){hoard, contents.sample});
	}
	return true;
}

/* The dominators come last, when the room that the search for hoards takes is free again. */
static bool find_suspects(struct finder *finder)
{
	struct cw_leaks *leaks = finder->leaks;
	CW_SCOPED(cw_hoards_deinit) struct cw_hoards hoards = {0};
	if (!cw_find_hoards(finder->namer, LEAST_SHARE, &hoards, finder->job, finder->error))
		return false;

	leaks->total = hoards.total;
	CW_EACH (hoard, &hoards.list)
		if (!add_suspect(finder, &hoards, hoard))
			return false;

	leaks->tree = cw_dominators(finder->model, finder->job, finder->error);
	for (size_t i = 0; leaks->tree && i < finder->sampled.count; i++) {
		const struct sampled *sampled = &finder->sampled.items[i];
		leaks->list.items[i].also_held_by = other_holder(finder, sampled->hoard, sampled->sample);
	}
	return leaks->tree && cw_job_goes_on(finder->job, finder->error);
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
	struct cw_leaks *leaks = cw_alloc(1, sizeof *leaks);
	CW_SCOPED(cw_scoped_namer) struct cw_namer *namer = cw_namer_create(owner, job, error);
	struct finder finder = {.model = owner, .namer = namer, .leaks = leaks, .job = job, .error = error};
	bool are_found = namer && find_suspects(&finder);
	CW_VECTOR_DEINIT(&finder.sampled);
	if (are_found)
		return leaks;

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
