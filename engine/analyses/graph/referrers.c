#include "analyses/graph/edges.h"

struct seeker {
	struct cw_edge_reader reader;
	uint64_t low, size, from;
	cw_referrers *found;
};

struct search {
	const struct cw_census *census;
	const struct cw_edges *edges;
	uint64_t low, high;
	cw_referrers *by_chunk;
	struct cw_fault *faults; /* by worker */
	struct cw_job *job;
};

static inline void look_at_edge(void *context, const struct cw_edge *edge)
{
	struct seeker *seeker = context;
	if (CW_RARELY(edge->target - seeker->low < seeker->size))
		CW_PUSH(seeker->found, (struct cw_referrer){seeker->from, *edge});
}

static void look_at_objects(void *context, const struct cw_object *objects, size_t count)
{
	struct seeker *seeker = context;
	for (const struct cw_object *object = objects; object < objects + count; object++) {
		seeker->from = object->addr;
		cw_edges_of(&seeker->reader, object->addr, &seeker->reader.edges->plans[object->class->index],
			    look_at_edge, seeker);
	}
}

static void search_chunk(void *context, unsigned worker, size_t index)
{
	struct search *search = context;
	struct seeker seeker = {
		{search->edges}, search->low, search->high - search->low, .found = &search->by_chunk[index]};
	cw_census_walk(search->census, &search->census->chunks[index], look_at_objects, &seeker);
	cw_fail_like(&search->faults[worker], &seeker.reader.fault);
	cw_job_advance(search->job, 1);
}

bool cw_find_referrers(struct cw_runtime *runtime, uint64_t low, uint64_t high, cw_referrers *found,
		       struct cw_damage_log *damage, struct cw_job *job, struct cw_error *error)
{
	struct search search = {.census = cw_census(runtime, job, error), .low = low, .high = high, .job = job};
	if (!search.census || !(search.edges = cw_edges(runtime, job, error)))
		return false;
	search.by_chunk = cw_alloc(search.census->chunk_count, sizeof *search.by_chunk);
	search.faults = cw_alloc(runtime->workers, sizeof *search.faults);
	cw_job_stage(job, "finding referrers", search.census->chunk_count);
	cw_parallel(runtime->workers, search.census->chunk_count, search_chunk, &search, job);
	for (size_t i = 0; i < search.census->chunk_count; i++) {
		CW_EACH (referrer, &search.by_chunk[i])
			CW_PUSH(found, *referrer);
		free(search.by_chunk[i].items);
	}
	struct cw_fault first = {0};
	for (unsigned i = 0; i < runtime->workers; i++)
		if (cw_failed(&search.faults[i]) && (!cw_failed(&first) || search.faults[i].addr < first.addr))
			first = search.faults[i];
	cw_damage_note(damage, "references", &first);
	cw_damage_merge(damage, &search.census->damage);
	cw_damage_merge(damage, &search.edges->damage);
	free(search.by_chunk);
	free(search.faults);
	return cw_job_goes_on(job, error);
}
