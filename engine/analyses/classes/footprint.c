#include "analyses/classes/footprint.h"

#include "base/job.h"

struct counter {
	struct cw_totals *sections;
	struct cw_table seen; /* classes share ROM classes and strings */
};

static void count_slot(void *context, const struct cw_slot *slot)
{
	struct counter *counter = context;
	if (slot->depth)
		return;

	bool is_new = cw_table_visit(&counter->seen, slot->low);
	if (is_new)
		cw_totals_add(counter->sections, slot->kind == CW_SLOT_VALUE ? "other" : slot->name,
			      slot->high - slot->low);
}

void cw_footprint_measure(struct cw_footprint *footprint, struct cw_runtime *runtime,
			  const struct cw_class *const *classes, size_t count, enum cw_class_part part,
			  struct cw_job *job)
{
	struct counter counter = {.sections = &footprint->sections};
	struct cw_slot_visitor visitor = {.visit = count_slot, .context = &counter};

	cw_job_stage(job, "measuring classes", count);
	for (size_t i = 0; i < count && !cw_job_cancelled(job); i++) {
		cw_class_walk(runtime, classes[i], part, &visitor, &footprint->damage, NULL);
		cw_job_advance(job, 1);
	}

	cw_totals_sort(&footprint->sections);
	cw_table_deinit(&counter.seen);
}

void cw_footprint_deinit(struct cw_footprint *footprint)
{
	cw_totals_deinit(&footprint->sections);
	cw_damage_deinit(&footprint->damage);
}

const struct cw_class **cw_classes_of_loader(const struct cw_classes *classes, uint64_t loader, struct cw_arena *arena,
					     size_t *count)
{
	const struct cw_class **found = cw_arena_alloc(arena, classes->count, sizeof *found);
	*count = 0;
	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		if (class->loader->addr == loader || class->loader->object == loader)
			found[(*count)++] = class;
	}
	return found;
}
