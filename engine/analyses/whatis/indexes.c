/* The two indexes of places: a quick one of large areas, and a slow one of everything. */
#include "analyses/memory/layout.h"
#include "analyses/whatis/places.h"
#include "native/modules.h"
#include "vm/anatomy.h"
#include "vm/extent_ops.h"

enum { CLASSES_AT_ONCE = 64 };

static void add_extent(void *context, const struct cw_extent *extent)
{
	struct cw_places *places = context;
	struct cw_place place = {
		.low = extent->low,
		.high = extent->high,
		.kind = extent->kind,
		.what = cw_arena_copy(&places->arena, extent->what),
		.owner = extent->type ? CW_OWNER_STRUCTURE : CW_OWNER_NONE,
		.subject = extent->low,
		.type = extent->type,
		.use = extent->use,
	};
	cw_places_add(places, place);
}

static void add_module(struct cw_places *places, const struct cw_module *module)
{
	struct cw_place place = {module->low, module->high, CW_PLACE_MODULE, module->name, .use = CW_MEMORY_LIBRARIES};

	if (module->hole_low && module->hole_high < module->high) {
		struct cw_place before_hole = place;
		before_hole.high = module->hole_low;
		cw_places_add(places, before_hole);
		place.low = module->hole_high;
	}
	cw_places_add(places, place);
}

static void add_stacks(struct cw_places *places, const struct cw_thread *thread)
{
	bool is_named_by_id = cw_starts_with(thread->name, "thread ");
	struct cw_place place = {
		.low = thread->stack_low,
		.high = thread->stack_high,
		.kind = CW_PLACE_STACK,
		.what = cw_arena_format(&places->arena, "stack of %s%s", is_named_by_id ? "" : "thread ", thread->name),
		.owner = CW_OWNER_STACK,
		.subject = thread->addr,
		.use = CW_MEMORY_STACKS,
	};
	cw_places_add(places, place);
	if (thread->native_stack_low == thread->stack_low)
		return;

	place.low = thread->native_stack_low;
	place.high = thread->native_stack_high;
	place.what = cw_arena_format(&places->arena, "native %s", place.what);
	cw_places_add(places, place);
}

static void *build_areas(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	struct cw_runtime *runtime = owner;
	const struct cw_modules *modules = cw_modules(runtime);
	struct cw_places *places = cw_alloc(1, sizeof *places);

	CW_EACH (module, &modules->list)
		add_module(places, *module);
	if (runtime->ops->memory)
		runtime->ops->memory->areas(runtime, &(struct cw_extent_visitor){add_extent, places}, &places->damage);
	CW_EACH (thread, &cw_threads(runtime->model)->list)
		add_stacks(places, thread);

	cw_places_sort(places);
	return places;
}

const struct cw_places *cw_areas(struct cw_runtime *runtime)
{
	static const struct cw_recipe recipe = {build_areas, cw_places_destroy};
	return cw_store_get(runtime->store, &recipe, NULL, NULL);
}

/* A class lies in pieces, and each run of neighbouring slots becomes one place. */
struct class_runs {
	struct cw_places *places;
	struct cw_place open;
};

static void extend_run(void *context, const struct cw_slot *slot)
{
	struct class_runs *runs = context;
	if (slot->depth)
		return;

	if (slot->low != runs->open.high) {
		cw_places_add(runs->places, runs->open);
		runs->open.low = slot->low;
	}
	runs->open.high = slot->high;
}

static void add_class_part(struct cw_runtime *runtime, struct cw_places *places, const struct cw_class *class,
			   enum cw_class_part part)
{
	struct cw_place pattern = {
		.kind = part == CW_CLASS_RAM ? CW_PLACE_RAM_CLASS : CW_PLACE_ROM_CLASS,
		.what = class->name,
		.owner = part == CW_CLASS_RAM ? CW_OWNER_RAM_CLASS : CW_OWNER_ROM_CLASS,
		.subject = class->addr,
		.use = CW_MEMORY_CLASSES,
	};
	struct class_runs runs = {places, pattern};
	struct cw_slot_visitor visitor = {extend_run, &runs, .wants_outline = true};

	cw_class_walk(runtime, class, part, &visitor, &places->damage, NULL);
	cw_places_add(places, runs.open);
}

/* The text stays where it is, so it must outlive `places`. */
static void add_all(struct cw_places *places, const struct cw_places *others)
{
	CW_EACH (place, &others->list)
		cw_places_add(places, *place);
	cw_damage_merge(&places->damage, &others->damage);
}

struct class_index {
	struct cw_runtime *runtime;
	struct cw_places **batches; /* apart in memory, so that threads share no cache line */
	struct cw_job *job;
};

static void index_batch(void *context, unsigned worker, size_t batch)
{
	(void)worker;
	struct class_index *index = context;
	const struct cw_classes *classes = cw_classes(index->runtime->model);
	struct cw_places *places = cw_alloc(1, sizeof *places);

	size_t end = CW_MIN(classes->count, (batch + 1) * CLASSES_AT_ONCE);
	for (size_t i = batch * CLASSES_AT_ONCE; i < end; i++) {
		add_class_part(index->runtime, places, classes->list[i], CW_CLASS_RAM);
		add_class_part(index->runtime, places, classes->list[i], CW_CLASS_ROM);
	}
	index->batches[batch] = places;
	cw_job_advance(index->job, 1);
}

static void add_classes(struct cw_runtime *runtime, struct cw_places *places, struct cw_job *job)
{
	size_t count = (cw_classes(runtime->model)->count + CLASSES_AT_ONCE - 1) / CLASSES_AT_ONCE;
	struct class_index index = {runtime, cw_alloc(count, sizeof *index.batches), job};
	cw_job_stage(job, "indexing classes", count);
	cw_parallel(runtime->workers, count, index_batch, &index, job);

	for (size_t i = 0; i < count; i++) {
		if (index.batches[i])
			add_all(places, index.batches[i]);
		cw_places_destroy(index.batches[i]);
	}
	free(index.batches);
}

static void add_vm_memory(struct cw_runtime *runtime, struct cw_places *places, struct cw_job *job)
{
	const struct cw_memory_ops *memory = runtime->ops->memory;
	struct cw_extent_visitor visitor = {add_extent, places};

	cw_job_stage(job, "indexing the VM's memory", 0);
	if (memory && memory->allocations)
		memory->allocations(runtime, &visitor, job);
	if (memory)
		memory->details(runtime, &visitor, &places->damage, job);
}

/* The areas know more of a Java thread's stack, and the rest of a last page is no part of its module. */
static void add_further_areas(struct cw_runtime *runtime, struct cw_places *places)
{
	CW_EACH (area, &cw_further_areas(runtime)->list) {
		bool is_new_stack =
			area->use == CW_MEMORY_STACKS && !cw_place_at(cw_areas(runtime), area->high - 1, NULL);
		if (is_new_stack || area->use == CW_MEMORY_COLLECTOR)
			cw_places_add(places, *area);
	}
}

static void *build_all(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct cw_runtime *runtime = owner;
	struct cw_places *places = cw_alloc(1, sizeof *places);
	add_all(places, cw_areas(runtime));
	add_further_areas(runtime, places);

	const struct cw_places *buffers = cw_buffers(runtime, job, NULL);
	if (buffers)
		add_all(places, buffers);
	add_classes(runtime, places, job);
	add_vm_memory(runtime, places, job);
	if (!cw_job_goes_on(job, error)) {
		cw_places_destroy(places);
		return NULL;
	}

	cw_places_sort(places);
	return places;
}

static const struct cw_recipe all_recipe = {build_all, cw_places_destroy};

const struct cw_places *cw_all_places(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error)
{
	return cw_store_get(runtime->store, &all_recipe, job, error);
}

const struct cw_places *cw_places_so_far(struct cw_runtime *runtime)
{
	const struct cw_places *all = cw_store_peek(runtime->store, &all_recipe);
	return all ? all : cw_areas(runtime);
}
