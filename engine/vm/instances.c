/* A list of instances costs a count for each chunk, and the objects of the one chunk that was last looked at. */
#include "vm/census.h"

struct cw_instances {
	const struct cw_census *census;
	bool *is_wanted; /* by class index; NULL for all */
	struct span {
		uint64_t end; /* how many instances there are up to the end of this chunk */
	} * spans;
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
	const struct cw_census_chunk *chunk = &instances->census->chunks[index];
	struct counter counter = {instances->is_wanted, instances->is_wanted ? 0 : chunk->count};
	if (instances->is_wanted)
		cw_census_walk(instances->census, chunk, count_wanted, &counter);
	instances->spans[index].end = counter.count;
	cw_job_advance(counting->job, 1);
}

struct cw_instances *cw_instances_create(const struct cw_census *census, const struct cw_class *const *classes,
					 size_t class_count, struct cw_job *job, struct cw_error *error)
{
	struct cw_instances *instances = cw_alloc(1, sizeof *instances);
	*instances = (struct cw_instances){
		.census = census, .spans = cw_alloc(census->chunk_count, sizeof(struct span)), .held_chunk = SIZE_MAX};
	if (class_count)
		instances->is_wanted = cw_alloc(cw_classes(census->runtime)->count, sizeof(bool));
	for (size_t i = 0; i < class_count; i++)
		instances->is_wanted[classes[i]->index] = true;
	cw_job_stage(job, "finding instances", census->chunk_count);
	cw_parallel(census->runtime->workers, census->chunk_count, count_chunk, &(struct counting){instances, job},
		    job);
	for (size_t i = 1; i < census->chunk_count; i++)
		instances->spans[i].end += instances->spans[i - 1].end;
	if (cw_job_goes_on(job, error))
		return instances;
	cw_instances_destroy(instances);
	return NULL;
}

void cw_instances_destroy(struct cw_instances *instances)
{
	if (!instances)
		return;
	free(instances->is_wanted);
	free(instances->spans);
	free(instances->held.items);
	free(instances);
}

static uint64_t count_before(const struct cw_instances *instances, size_t chunk)
{
	return chunk ? instances->spans[chunk - 1].end : 0;
}

uint64_t cw_instances_count(const struct cw_instances *instances)
{
	return count_before(instances, instances->census->chunk_count);
}

static void hold_wanted(void *context, const struct cw_object *objects, size_t count)
{
	struct cw_instances *instances = context;
	for (size_t i = 0; i < count; i++)
		if (!instances->is_wanted || instances->is_wanted[objects[i].class->index])
			CW_PUSH(&instances->held, objects[i]);
}

struct cw_object cw_instances_get(struct cw_instances *instances, uint64_t index)
{
	size_t chunk = CW_FIRST_ABOVE(instances->spans, instances->census->chunk_count, end, index);
	if (chunk != instances->held_chunk) {
		instances->held.count = 0;
		instances->held_chunk = chunk;
		cw_census_walk(instances->census, &instances->census->chunks[chunk], hold_wanted, instances);
	}
	index -= count_before(instances, chunk);
	return index < instances->held.count ? instances->held.items[index] : (struct cw_object){0};
}
