#include "analyses/classes/footprint.h"

#include "base/job.h"
#include "base/scope.h"
#include "vm/accounts.h"

const char *cw_class_part_name(const struct cw_runtime *runtime, enum cw_class_part part)
{
	if (strcmp(cw_runtime_names(runtime).name, "openj9") == 0)
		return part == CW_CLASS_RAM ? "RAM class" : "ROM class";
	return part == CW_CLASS_RAM ? "Metadata" : "Constants";
}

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

bool cw_loader_metadata(struct cw_runtime *runtime, const struct cw_loader *loader, uint64_t *bytes)
{
	const struct cw_metadata *metadata = cw_metadata(runtime);
	*bytes = metadata ? metadata->by_loader[loader->index].committed : 0;
	return metadata && !metadata->damage.count;
}

struct sized_loader {
	uint64_t bytes;
	const struct cw_loader *loader;
};

static int largest_first(const void *left, const void *right)
{
	const struct sized_loader *a = left, *b = right;
	return a->bytes != b->bytes ? CW_ORDER(b->bytes, a->bytes) : CW_ORDER(a->loader->index, b->loader->index);
}

const struct cw_loader **cw_loaders_by_metadata(struct cw_runtime *runtime, struct cw_arena *arena, size_t *count)
{
	const struct cw_classes *classes = cw_classes(runtime->model);
	CW_SCOPED_MEMORY CW_VECTOR(struct sized_loader) sized = {0};
	for (size_t i = 0; i < classes->loader_count; i++) {
		struct sized_loader entry = {.loader = classes->loaders[i]};
		cw_loader_metadata(runtime, entry.loader, &entry.bytes);
		if (entry.bytes)
			CW_PUSH(&sized, entry);
	}
	cw_sort(sized.items, sized.count, sizeof *sized.items, largest_first);

	const struct cw_loader **loaders = cw_arena_alloc(arena, sized.count, sizeof *loaders);
	for (size_t i = 0; i < sized.count; i++)
		loaders[i] = sized.items[i].loader;
	*count = sized.count;
	return loaders;
}
