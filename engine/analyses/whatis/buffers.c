/* What objects own outside themselves: the memory of direct buffers, and elements that lie apart from their array. */
#include <inttypes.h>

#include "analyses/limits/buffers.h"
#include "analyses/whatis/places.h"
#include "vm/census.h"
#include "vm/objects.h"

struct search {
	struct cw_runtime *runtime;
	struct cw_places *places;
	const struct cw_class *buffer_class;
};

static void add_buffer(struct search *search, uint64_t addr)
{
	struct cw_model *model = search->runtime->model;
	struct cw_fault fault = {0};
	uint64_t low = cw_object_get(model, addr, "address", &fault);
	uint64_t size = cw_object_get(model, addr, "capacity", &fault);

	/* A slice shares the memory of the buffer that it is attached to. */
	bool is_slice = cw_object_get(model, addr, "att", &fault);
	if (cw_damage_note(&search->places->damage, "direct buffer", &fault) || is_slice ||
	    cw_is_buffer_freed(model, addr))
		return;

	struct cw_place place = {
		.low = low,
		.high = low + size,
		.kind = CW_PLACE_BUFFER,
		.what = cw_arena_format(&search->places->arena, "memory of the direct buffer at 0x%" PRIx64, addr),
		.subject = addr,
		.use = cw_is_in_mapped_file(search->runtime->dump, low) ? CW_MEMORY_FILES : CW_MEMORY_DIRECT_BUFFERS,
	};
	cw_places_add(search->places, place);
}

static void add_outlying_elements(struct search *search, const struct cw_object *object)
{
	struct cw_fault fault = {0};
	struct cw_array array;
	cw_array_of(search->runtime, object, &array, &fault);

	struct cw_place place = {
		.kind = CW_PLACE_ARRAY_ELEMENTS,
		.what = cw_arena_format(&search->places->arena, "elements of the %s at 0x%" PRIx64, object->class->name,
					object->addr),
		.owner = CW_OWNER_OBJECT,
		.subject = object->addr,
		.use = CW_MEMORY_HEAP,
	};
	for (uint64_t i = 0, run = 0; i < array.length && !cw_failed(&fault); i += CW_MAX(run, 1)) {
		place.low = cw_array_element_address(search->runtime, &array, i, &run, &fault);
		place.high = place.low + run * array.element_size;

		bool is_in_array = place.low - object->addr < object->span;
		if (!is_in_array)
			cw_places_add(search->places, place);
	}
}

static void see_objects(void *context, const struct cw_object *objects, size_t count)
{
	struct search *search = context;
	for (const struct cw_object *object = objects; object < objects + count; object++) {
		if (object->class == search->buffer_class)
			add_buffer(search, object->addr);
		else if (object->size > object->span)
			add_outlying_elements(search, object);
	}
}

static void *build_buffers(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct cw_runtime *runtime = owner;
	const struct cw_census *census = cw_census(runtime, job, error);
	if (!census)
		return NULL;

	struct cw_places *places = cw_alloc(1, sizeof *places);
	struct search search = {runtime, places, cw_class_named(runtime->model, "java.nio.DirectByteBuffer")};
	cw_job_stage(job, "finding buffers", census->chunk_count);
	for (size_t i = 0; i < census->chunk_count && !cw_job_cancelled(job); i++) {
		cw_census_walk(census, &census->chunks[i], see_objects, &search);
		cw_job_advance(job, 1);
	}
	if (!cw_job_goes_on(job, error)) {
		cw_places_destroy(places);
		return NULL;
	}

	cw_damage_merge(&places->damage, &census->damage);
	cw_places_sort(places);
	return places;
}

const struct cw_places *cw_buffers(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_buffers, cw_places_destroy};
	return cw_store_get(runtime->store, &recipe, job, error);
}
