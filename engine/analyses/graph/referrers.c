#include "analyses/graph/referrers.h"

struct search {
	const struct cw_inventory *inventory;
	const struct cw_edges *edges;
	uint64_t low, high;
	struct cw_job *job;

	atomic_bool lacks_memory;
	cw_referrers *by_chunk;
	struct cw_edge_reader *readers; /* by worker */
};

/* The search of one chunk. */
struct seeker {
	struct search *search;
	struct cw_edge_reader reader;
	cw_referrers *found;

	const struct cw_object *batch;
	const struct cw_object *holder; /* the last whose edges were named */
};

static void add_referrer(void *context, const struct cw_edge *edge)
{
	struct seeker *seeker = context;
	if (!CW_TRY_PUSH(seeker->found, (struct cw_referrer){seeker->holder->addr, *edge}))
		seeker->search->lacks_memory = true;
}

/* Bare targets are quick to read, so only a holder that has a match is read again, for the names of its edges. */
static void look_at_targets(void *context, const struct cw_target *targets, size_t count)
{
	struct seeker *seeker = context;
	uint64_t low = seeker->search->low, high = seeker->search->high;

	for (const struct cw_target *target = targets; target < targets + count; target++) {
		if (!CW_RARELY(target->addr - low < high - low) || seeker->holder == &seeker->batch[target->tag])
			continue;
		seeker->holder = &seeker->batch[target->tag];
		cw_edges_into(&seeker->reader, seeker->holder, low, high, add_referrer, seeker);
	}
}

static void look_at_objects(void *context, const struct cw_object *objects, size_t count)
{
	struct seeker *seeker = context;
	seeker->batch = objects;
	seeker->holder = NULL;
	cw_visit_targets_of(&seeker->reader, objects, count, look_at_targets, seeker);
}

static void search_chunk(void *context, unsigned worker, size_t index)
{
	struct search *search = context;

	/* The reader is worked on in a copy, as neighbours in the array would share a cache line. */
	struct seeker seeker = {.search = search, .reader = search->readers[worker], .found = &search->by_chunk[index]};
	seeker.reader.edges = search->edges;
	cw_inventory_walk(search->inventory, index, look_at_objects, &seeker);
	search->readers[worker] = seeker.reader;

	cw_job_advance(search->job, 1);
}

/* The lowest, so that the answer does not depend on how the threads shared the work. */
static struct cw_fault first_fault(const struct cw_edge_reader *readers, unsigned count)
{
	struct cw_fault first = {0};
	for (unsigned i = 0; i < count; i++)
		if (cw_failed(&readers[i].fault) && (!cw_failed(&first) || readers[i].fault.addr < first.addr))
			first = readers[i].fault;
	return first;
}

bool cw_find_referrers(struct cw_model *model, uint64_t low, uint64_t high, cw_referrers *found,
		       struct cw_wholeness *wholeness, struct cw_job *job, struct cw_error *error)
{
	const struct cw_inventory *inventory = cw_inventory(model, job, error);
	const struct cw_edges *edges = inventory ? cw_edges(model, job, error) : NULL;
	if (!edges)
		return false;

	unsigned workers = cw_model_workers(model);
	size_t chunk_count = inventory->chunks.count;
	struct search search = {.inventory = inventory, .edges = edges, .low = low, .high = high, .job = job};
	search.by_chunk = cw_alloc(chunk_count, sizeof *search.by_chunk);
	search.readers = cw_alloc(workers, sizeof *search.readers);
	cw_job_stage(job, "finding referrers", chunk_count);
	cw_parallel(workers, chunk_count, search_chunk, &search, job);

	for (size_t i = 0; i < chunk_count; i++) {
		CW_EACH (referrer, &search.by_chunk[i])
			if (!CW_TRY_PUSH(found, *referrer))
				search.lacks_memory = true;
		CW_VECTOR_DEINIT(&search.by_chunk[i]);
	}
	struct cw_fault fault = first_fault(search.readers, workers);
	cw_wholeness_init(wholeness, inventory, edges);
	cw_wholeness_note_fault(wholeness, &fault);

	for (unsigned i = 0; i < workers; i++)
		cw_edge_reader_deinit(&search.readers[i]);
	free(search.readers);
	free(search.by_chunk);
	return search.lacks_memory ? cw_error_no_memory(error, "so many referrers") : cw_job_goes_on(job, error);
}
