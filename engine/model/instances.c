/* A list of instances costs a count for each chunk, and the objects of the one chunk that was last looked at. */
#include <string.h>

#include "model/source.h"

struct cw_instances {
	const struct cw_inventory *inventory;
	bool *is_wanted; /* by class index; NULL for all */
	struct running_total {
		uint64_t count; /* of instances up to the end of this chunk */
	} * totals;

	size_t held_chunk;
	CW_VECTOR(struct cw_object) held;
};

struct counter {
	const bool *is_wanted;
	uint64_t count;
};

static void count_wanted(void *context, const struct cw_object *objects, size_t count)
{
	struct counter *counter = context;
	for (size_t i = 0; i < count; i++)
		counter->count += counter->is_wanted[objects[i].class->index];
}

struct counting {
	struct cw_instances *instances;
	struct cw_job *job;
};

static void count_chunk(void *context, unsigned worker, size_t index)
{
	(void)worker;
	struct counting *counting = context;
	struct cw_instances *instances = counting->instances;

	struct counter counter = {.is_wanted = instances->is_wanted};
	if (instances->is_wanted)
		cw_inventory_walk(instances->inventory, index, count_wanted, &counter);
	else
		counter.count = instances->inventory->chunks.items[index].count;

	instances->totals[index].count = counter.count;
	cw_job_advance(counting->job, 1);
}

struct cw_instances *cw_instances_create(const struct cw_inventory *inventory, const struct cw_class *const *classes,
					 size_t class_count, struct cw_job *job, struct cw_error *error)
{
	if (!cw_model_prepare(inventory->model, CW_READY_INDEXED, job, error))
		return NULL;

	size_t chunk_count = inventory->chunks.count;
	struct cw_instances *instances = cw_alloc(1, sizeof *instances);
	instances->inventory = inventory;
	instances->totals = cw_alloc(chunk_count, sizeof *instances->totals);
	instances->held_chunk = SIZE_MAX;

	if (class_count)
		instances->is_wanted = cw_alloc(cw_classes(inventory->model)->count, sizeof(bool));
	for (size_t i = 0; i < class_count; i++)
		instances->is_wanted[classes[i]->index] = true;

	cw_job_stage(job, "finding instances", chunk_count);
	cw_parallel(inventory->model->workers, chunk_count, count_chunk, &(struct counting){instances, job}, job);
	for (size_t i = 1; i < chunk_count; i++)
		instances->totals[i].count += instances->totals[i - 1].count;

	if (cw_job_goes_on(job, error))
		return instances;
	cw_instances_destroy(instances);
	return NULL;
}

static void *copy_of(const void *items, size_t count, size_t size)
{
	return items ? memcpy(cw_alloc(count, size), items, count * size) : NULL;
}

struct cw_instances *cw_instances_copy(const struct cw_instances *instances)
{
	const struct cw_inventory *inventory = instances->inventory;
	struct cw_instances *copy = cw_alloc(1, sizeof *copy);
	copy->inventory = inventory;
	copy->is_wanted = copy_of(instances->is_wanted, cw_classes(inventory->model)->count, sizeof(bool));
	copy->totals = copy_of(instances->totals, inventory->chunks.count, sizeof *instances->totals);
	copy->held_chunk = SIZE_MAX;
	return copy;
}

void cw_instances_destroy(struct cw_instances *instances)
{
	if (!instances)
		return;
	free(instances->is_wanted);
	free(instances->totals);
	CW_VECTOR_DEINIT(&instances->held);
	free(instances);
}

static uint64_t count_before(const struct cw_instances *instances, size_t chunk)
{
	return chunk ? instances->totals[chunk - 1].count : 0;
}

uint64_t cw_instances_count(const struct cw_instances *instances)
{
	return count_before(instances, instances->inventory->chunks.count);
}

static void hold_wanted(void *context, const struct cw_object *objects, size_t count)
{
	struct cw_instances *instances = context;
	CW_RESERVE(&instances->held, count);
	for (size_t i = 0; i < count; i++)
		if (!instances->is_wanted || instances->is_wanted[objects[i].class->index])
			instances->held.items[instances->held.count++] = objects[i];
}

struct cw_object cw_instances_get(struct cw_instances *instances, uint64_t index)
{
	size_t chunk = instances->held_chunk;
	bool is_held =
		chunk != SIZE_MAX && index >= count_before(instances, chunk) && index < instances->totals[chunk].count;
	if (!is_held) {
		chunk = CW_FIRST_ABOVE(instances->totals, instances->inventory->chunks.count, count, index);
		instances->held.count = 0;
		instances->held_chunk = chunk;
		cw_inventory_walk(instances->inventory, chunk, hold_wanted, instances);
	}

	index -= count_before(instances, chunk);
	return index < instances->held.count ? instances->held.items[index] : (struct cw_object){0};
}

uint64_t cw_instances_below(struct cw_instances *instances, uint64_t addr)
{
	uint64_t low = 0, high = addr ? cw_instances_count(instances) : 0;
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		if (cw_instances_get(instances, middle).addr < addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
