#include "analyses/whatis/places.h"

#include <inttypes.h>

#include "native/modules.h"
#include "vm/census.h"
#include "vm/objects.h"
#include "vm/threads.h"

static void add(struct cw_places *places, struct cw_place place)
{
	place.outer = places->list.count;
	if (place.low && place.low < place.high)
		CW_PUSH(&places->list, place);
}

static void add_extent(void *context, const struct cw_extent *extent)
{
	struct cw_places *places = context;
	add(places, (struct cw_place){
			    extent->low, extent->high, extent->kind, cw_arena_copy(&places->arena, extent->what),
			    extent->type ? CW_OWNER_STRUCTURE : CW_OWNER_NONE, extent->low, extent->type, extent->use});
}

static int by_place(const void *left, const void *right)
{
	const struct cw_place *a = left, *b = right;
	if (a->low != b->low)
		return CW_ORDER(a->low, b->low);
	if (a->high != b->high)
		return CW_ORDER(b->high, a->high);
	return !a->owner != !b->owner ? CW_ORDER(a->owner, b->owner) : CW_ORDER(a->outer, b->outer);
}

static struct cw_places *finish(struct cw_places *places)
{
	struct cw_place *list = places->list.items;
	size_t kept = 0;
	cw_sort(list, places->list.count, sizeof *list, by_place);
	CW_EACH (place, &places->list) {
		const struct cw_place *last = kept ? &list[kept - 1] : NULL;
		if (last && last->low == place->low && last->high == place->high && last->type == place->type &&
		    strcmp(last->kind, place->kind) == 0)
			continue;
		for (place->outer = kept; place->outer && list[place->outer - 1].high <= place->low;)
			place->outer = list[place->outer - 1].outer;
		list[kept++] = *place;
	}
	places->list.count = kept;
	return places;
}

static void destroy_places(void *result)
{
	struct cw_places *places = result;
	CW_VECTOR_DEINIT(&places->list);
	cw_damage_deinit(&places->damage);
	cw_arena_deinit(&places->arena);
	free(places);
}

static void add_stacks(struct cw_places *places, const struct cw_threads *threads)
{
	CW_EACH (thread, &threads->list) {
		bool is_shared = thread->stack_low == thread->native_stack_low;
		add(places, (struct cw_place){thread->stack_low, thread->stack_high, "stack",
					      cw_arena_format(&places->arena, "stack of thread %s", thread->name),
					      CW_OWNER_STACK, thread->addr, .use = CW_MEMORY_STACKS});
		if (!is_shared)
			add(places, (struct cw_place){
					    thread->native_stack_low, thread->native_stack_high, "stack",
					    cw_arena_format(&places->arena, "native stack of thread %s", thread->name),
					    CW_OWNER_STACK, thread->addr, .use = CW_MEMORY_STACKS});
	}
}

static void *build_areas(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	struct cw_runtime *runtime = owner;
	struct cw_places *places = cw_alloc(1, sizeof *places);
	const struct cw_modules *modules = cw_modules(runtime);
	CW_EACH (module, &modules->list)
		add(places, (struct cw_place){(*module)->low, (*module)->high, "module", (*module)->name,
					      .use = CW_MEMORY_LIBRARIES, .nature = CW_NATURE_MODULE});
	if (runtime->ops->memory)
		runtime->ops->memory->areas(runtime, &(struct cw_extent_visitor){add_extent, places}, &places->damage);
	add_stacks(places, cw_threads(runtime->model));
	return finish(places);
}

const struct cw_places *cw_areas(struct cw_runtime *runtime)
{
	static const struct cw_recipe recipe = {build_areas, destroy_places};
	return cw_store_get(runtime->store, &recipe, NULL, NULL);
}

/* Shared anonymous memory is listed as a deleted file. */
static bool is_in_file(const struct cw_dump *dump, uint64_t addr)
{
	const struct cw_segment *segment = cw_dump_segment_at(dump, addr);
	return segment && segment->path && segment->path[0] == '/' && !cw_ends_with(segment->path, " (deleted)");
}

struct outliers {
	struct cw_runtime *runtime;
	struct cw_places *places;
	const struct cw_class *buffer;
};

/* A buffer keeps its address when its memory is freed; but its cleaner then leaves the list, and links to itself. */
static bool is_freed(struct cw_runtime *runtime, uint64_t buffer)
{
	struct cw_fault fault = {0};
	uint64_t cleaner = cw_object_get(runtime->model, buffer, "cleaner", CW_IGNORE_FAULT);
	/* One that is yet to run is held strongly, so one that the collector has taken has run. */
	return cleaner &&
	       (cw_object_get(runtime->model, cleaner, "next", &fault) == cleaner || fault.kind == CW_FAULT_CORRUPT);
}

static void add_buffer(struct outliers *search, uint64_t addr)
{
	struct cw_fault fault = {0};
	uint64_t low = cw_object_get(search->runtime->model, addr, "address", &fault);
	uint64_t size = cw_object_get(search->runtime->model, addr, "capacity", &fault);
	/* A slice shares the memory of the buffer that it is attached to. */
	if (!cw_object_get(search->runtime->model, addr, "att", &fault) && !cw_failed(&fault) &&
	    !is_freed(search->runtime, addr))
		add(search->places,
		    (struct cw_place){
			    low, low + size, "buffer",
			    cw_arena_format(&search->places->arena, "memory of the direct buffer at 0x%" PRIx64, addr),
			    .subject = addr,
			    .use = is_in_file(search->runtime->dump, low) ? CW_MEMORY_FILES : CW_MEMORY_DIRECT_BUFFERS,
			    .nature = CW_NATURE_BUFFER});
}

static void add_elements(struct outliers *search, const struct cw_object *object)
{
	struct cw_fault fault = {0};
	struct cw_array array;
	cw_array_of(search->runtime, object, &array, &fault);
	const char *what = cw_arena_format(&search->places->arena, "elements of the %s at 0x%" PRIx64,
					   object->class->name, object->addr);
	for (uint64_t i = 0, run = 0; i < array.length && !cw_failed(&fault); i += CW_MAX(run, 1)) {
		uint64_t low = cw_array_element_address(search->runtime, &array, i, &run, &fault);
		if (low - object->addr >= object->span)
			add(search->places, (struct cw_place){low, low + run * array.element_size, "elements", what,
							      CW_OWNER_OBJECT, object->addr, .use = CW_MEMORY_HEAP});
	}
}

static void find_outliers(void *context, const struct cw_object *objects, size_t count)
{
	struct outliers *search = context;
	for (const struct cw_object *object = objects; object < objects + count; object++)
		if (object->class == search->buffer)
			add_buffer(search, object->addr);
		else if (object->size > object->span)
			add_elements(search, object);
}

static void *build_buffers(void *owner, struct cw_job *job, struct cw_error *error)
{
	const struct cw_census *census = cw_census(owner, job, error);
	if (!census)
		return NULL;
	struct outliers search = {owner, cw_alloc(1, sizeof *search.places),
				  cw_class_named(((struct cw_runtime *)owner)->model, "java.nio.DirectByteBuffer")};
	cw_job_stage(job, "finding buffers", census->chunk_count);
	for (size_t i = 0; i < census->chunk_count && !cw_job_cancelled(job); i++, cw_job_advance(job, 1))
		cw_census_walk(census, &census->chunks[i], find_outliers, &search);
	cw_damage_merge(&search.places->damage, &census->damage);
	if (cw_job_goes_on(job, error))
		return finish(search.places);
	destroy_places(search.places);
	return NULL;
}

const struct cw_places *cw_buffers(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_buffers, destroy_places};
	return cw_store_get(runtime->store, &recipe, job, error);
}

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
		add(runs->places, runs->open);
		runs->open.low = slot->low;
	}
	runs->open.high = slot->high;
}

static void add_class(struct cw_runtime *runtime, struct cw_places *places, const struct cw_class *class)
{
	for (enum cw_class_part part = CW_CLASS_RAM; part <= CW_CLASS_ROM; part++) {
		bool is_ram = part == CW_CLASS_RAM;
		struct class_runs runs = {places,
					  {.kind = is_ram ? "ram-class" : "rom-class",
					   .what = class->name,
					   .owner = is_ram ? CW_OWNER_RAM_CLASS : CW_OWNER_ROM_CLASS,
					   .subject = class->addr,
					   .use = CW_MEMORY_CLASSES}};
		cw_class_walk(runtime, class, part, &(struct cw_slot_visitor){extend_run, &runs, .wants_outline = true},
			      &places->damage, NULL);
		add(places, runs.open);
	}
}

static void add_all(struct cw_places *places, const struct cw_places *others)
{
	for (size_t i = 0; others && i < others->list.count; i++)
		add(places, others->list.items[i]);
	if (others)
		cw_damage_merge(&places->damage, &others->damage);
}

enum { CLASSES_AT_ONCE = 64 };

struct class_index {
	struct cw_runtime *runtime;
	struct cw_places **batches;
	struct cw_job *job;
};

static void index_batch(void *context, unsigned worker, size_t batch)
{
	(void)worker;
	struct class_index *index = context;
	const struct cw_classes *classes = cw_classes(index->runtime->model);
	index->batches[batch] = cw_alloc(1, sizeof **index->batches);
	for (size_t i = batch * CLASSES_AT_ONCE; i < CW_MIN(classes->count, (batch + 1) * CLASSES_AT_ONCE); i++)
		add_class(index->runtime, index->batches[batch], classes->list[i]);
	cw_job_advance(index->job, 1);
}

static void add_classes(struct cw_runtime *runtime, struct cw_places *places, struct cw_job *job)
{
	size_t count = (cw_classes(runtime->model)->count + CLASSES_AT_ONCE - 1) / CLASSES_AT_ONCE;
	struct class_index index = {runtime, cw_alloc(count, sizeof *index.batches), job};
	cw_job_stage(job, "indexing classes", count);
	cw_parallel(runtime->workers, count, index_batch, &index, job);
	for (size_t i = 0; i < count; i++) {
		add_all(places, index.batches[i]);
		if (index.batches[i])
			destroy_places(index.batches[i]);
	}
	free(index.batches);
}

static void *build_all(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct cw_runtime *runtime = owner;
	struct cw_places *places = cw_alloc(1, sizeof *places);
	const struct cw_memory_ops *memory = runtime->ops->memory;
	struct cw_extent_visitor visitor = {add_extent, places};
	add_all(places, cw_areas(runtime));
	add_all(places, cw_buffers(runtime, job, NULL));
	add_classes(runtime, places, job);
	cw_job_stage(job, "indexing the VM's memory", 0);
	if (memory && memory->allocations)
		memory->allocations(runtime, &visitor, job);
	if (memory)
		memory->details(runtime, &visitor, &places->damage, job);
	if (cw_job_goes_on(job, error))
		return finish(places);
	destroy_places(places);
	return NULL;
}

static const struct cw_recipe all_recipe = {build_all, destroy_places};

const struct cw_places *cw_all_places(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error)
{
	return cw_store_get(runtime->store, &all_recipe, job, error);
}

const struct cw_places *cw_places_so_far(struct cw_runtime *runtime)
{
	const struct cw_places *all = cw_store_peek(runtime->store, &all_recipe);
	return all ? all : cw_areas(runtime);
}

static const struct cw_place *first_holding(const struct cw_places *places, size_t after, uint64_t addr)
{
	while (after && places->list.items[after - 1].high <= addr)
		after = places->list.items[after - 1].outer;
	return after ? &places->list.items[after - 1] : NULL;
}

const struct cw_place *cw_place_at(const struct cw_places *places, uint64_t addr, uint64_t *until)
{
	size_t next = CW_FIRST_ABOVE(places->list.items, places->list.count, low, addr);
	const struct cw_place *place = first_holding(places, next, addr);
	if (until && next < places->list.count)
		*until = CW_MIN(*until, places->list.items[next].low);
	if (until && place)
		*until = CW_MIN(*until, place->high);
	return place;
}

const struct cw_place *cw_place_around(const struct cw_places *places, const struct cw_place *place, uint64_t addr)
{
	return first_holding(places, place->outer, addr);
}

enum cw_memory_use cw_use_at(struct cw_runtime *runtime, const struct cw_places *places, uint64_t addr, uint64_t *until)
{
	const struct cw_heap *heap = cw_heap(runtime);
	size_t next = CW_FIRST_ABOVE(heap->regions.items, heap->regions.count, high, addr);
	const struct cw_region *region = next < heap->regions.count ? &heap->regions.items[next] : NULL;
	if (region)
		*until = CW_MIN(*until, region->low <= addr ? region->high : region->low);
	if (region && region->low <= addr)
		return CW_MEMORY_HEAP;
	const struct cw_place *place = cw_place_at(places, addr, until);
	while (place && !place->use)
		place = cw_place_around(places, place, addr);
	return place ? place->use : is_in_file(runtime->dump, addr) ? CW_MEMORY_FILES : CW_MEMORY_OTHER;
}

const char *cw_use_name(enum cw_memory_use use)
{
	static const char *const names[] = {"other",	      "heap",	   "classes",	"code",	       "stacks",
					    "direct buffers", "libraries", "collector", "mapped files"};
	return names[use];
}
