/* Whether two dumps are an earlier and a later one of the same program. */
#include "analyses/growth/stable_names.h"
#include "analyses/growth/views.h"
#include "analyses/holders/authors.h"
#include "base/scope.h"
#include "heapfile/heap_file.h"

struct pairing {
	const char *different_programs, *swapped; /* each a sentence, or NULL */
	bool is_order_known;
	struct cw_arena arena;
};

bool cw_are_both_cores(const struct cw_comparison *comparison)
{
	return cw_model_is_memory(comparison->models[CW_BEFORE]) && cw_model_is_memory(comparison->models[CW_AFTER]);
}

static void gather_own_classes(struct cw_model *model, struct cw_name_table *names, struct cw_arena *arena)
{
	const struct cw_classes *classes = cw_classes(model);
	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		bool is_plain =
			!(class->flags & (CW_CLASS_ARRAY | CW_CLASS_PRIMITIVE | CW_CLASS_FILLER | CW_CLASS_HIDDEN));
		if (is_plain && !cw_failed(&class->fault) && cw_author_of(class->name, NULL) != CW_BY_JDK)
			cw_name_table_put(names, cw_stable_class_name(class->name, arena), class);
	}
}

/* A program loads more classes as it runs, so it is the smaller set that must be found in the larger. */
static const char *doubt_classes(struct cw_comparison *comparison, struct cw_arena *arena)
{
	CW_SCOPED(cw_arena_deinit) struct cw_arena spellings = {0};
	struct cw_name_table names[CW_SIDES] = {0};
	CW_EACH_SIDE (side)
		gather_own_classes(comparison->models[side], &names[side], &spellings);

	size_t shared = 0, fewer = CW_MIN(names[CW_BEFORE].count, names[CW_AFTER].count);
	for (size_t i = 0; i < names[CW_BEFORE].capacity; i++) {
		const char *name = names[CW_BEFORE].entries[i].name;
		shared += name && cw_name_table_get(&names[CW_AFTER], name);
	}

	const char *doubt = NULL;
	if (2 * shared < fewer || (!fewer && names[CW_BEFORE].count != names[CW_AFTER].count))
		doubt = cw_arena_format(arena,
					"the dumps look like different programs: outside the JDK, the baseline has %s "
					"classes and this dump %s, with %s in common",
					cw_figure_count(names[CW_BEFORE].count).text,
					cw_figure_count(names[CW_AFTER].count).text, cw_figure_count(shared).text);
	CW_EACH_SIDE (side)
		cw_name_table_deinit(&names[side]);
	return doubt;
}

static const char *doubt_program(struct cw_comparison *comparison, struct cw_arena *arena)
{
	const char *before = cw_main_class_name(comparison->models[CW_BEFORE]);
	const char *after = cw_main_class_name(comparison->models[CW_AFTER]);
	if (before && after && strcmp(before, after) != 0)
		return cw_arena_format(arena,
				       "the dumps look like different programs: the baseline ran %s, and this one %s",
				       before, after);
	return doubt_classes(comparison, arena);
}

/* The second at which a heap file says that it was written, as text that sorts; or NULL. */
static const char *time_written(struct cw_runtime *runtime, struct cw_arena *arena)
{
	if (cw_model_is_memory(runtime->model))
		return NULL;

	CW_SCOPED(cw_facts_deinit) struct cw_facts facts = {0};
	cw_heap_file_describe(cw_heap_file_of(runtime), &facts);
	const char *time = cw_facts_value(&facts, "time");
	return time ? cw_arena_copy(arena, time) : NULL;
}

/*
 * HotSpot sets this when it starts and after each collection, to the milliseconds of the machine's monotonic clock
 * (ReferenceProcessor::update_soft_ref_master_clock in gc/shared/referenceProcessor.cpp). 0 where there is none.
 */
static uint64_t collection_clock(struct cw_model *model)
{
	return cw_static_get(model, "java.lang.ref.SoftReference", "clock", CW_IGNORE_FAULT);
}

static void judge_order(struct cw_comparison *comparison, struct pairing *pairing)
{
	const char *times[CW_SIDES];
	uint64_t clocks[CW_SIDES];
	CW_EACH_SIDE (side) {
		times[side] = time_written(comparison->runtimes[side], &pairing->arena);
		clocks[side] = collection_clock(comparison->models[side]);
	}

	int by_time = times[CW_BEFORE] && times[CW_AFTER] ? strcmp(times[CW_BEFORE], times[CW_AFTER]) : 0;
	bool has_clocks = clocks[CW_BEFORE] && clocks[CW_AFTER] && cw_change(clocks);
	pairing->is_order_known = by_time || has_clocks;
	if (by_time > 0)
		pairing->swapped = cw_arena_format(
			&pairing->arena, "the dumps look swapped: the baseline was written at %s, and this one at %s",
			times[CW_BEFORE], times[CW_AFTER]);
	else if (!by_time && has_clocks && cw_change(clocks) < 0)
		pairing->swapped = cw_arena_format(
			&pairing->arena,
			"the dumps look swapped: if both are from one machine, the baseline's last collection came "
			"%.1f s after this one's",
			(double)cw_size_of_change(clocks) / 1000);
}

static void *build_pairing(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	struct pairing *pairing = cw_alloc(1, sizeof *pairing);
	pairing->different_programs = doubt_program(owner, &pairing->arena);
	if (!pairing->different_programs)
		judge_order(owner, pairing);
	return pairing;
}

static void destroy_pairing(void *result)
{
	struct pairing *pairing = result;
	cw_arena_deinit(&pairing->arena);
	free(pairing);
}

/* For dumps with no clock to go by. */
static const char *doubt_by_shrinking(struct cw_comparison *comparison)
{
	enum { LEAST_SHRINKING = 1 << 20, LEAST_SHARE = 10 };
	const struct cw_dominators *before = cw_dominators_peek(comparison->models[CW_BEFORE]);
	const struct cw_dominators *after = cw_dominators_peek(comparison->models[CW_AFTER]);
	if (!before || !after)
		return NULL;

	uint64_t margin = CW_MAX(LEAST_SHRINKING, before->total_live.bytes / LEAST_SHARE);
	bool has_shrunk = after->total_live.bytes + margin <= before->total_live.bytes;
	return has_shrunk ? "the dumps may be swapped: the live heap has shrunk, and neither says which came first"
			  : NULL;
}

const char *cw_doubt_about_pair(struct cw_comparison *comparison)
{
	static const struct cw_recipe recipe = {build_pairing, destroy_pairing};
	const struct pairing *pairing = cw_store_get(comparison->store, &recipe, NULL, NULL);
	if (pairing->different_programs)
		return pairing->different_programs;
	return pairing->is_order_known ? pairing->swapped : doubt_by_shrinking(comparison);
}
