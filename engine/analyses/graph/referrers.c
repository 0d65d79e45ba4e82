#include "analyses/graph/referrers.h"

#include "analyses/graph/sieve.h"
#include "base/scope.h"
#include "model/traits.h"

struct search {
	const struct cw_inventory *inventory;
	const struct cw_edges *edges;
	uint64_t low, high;
	struct cw_job *job;

	const struct cw_sieve *sieve; /* NULL if all must be read */
	CW_VECTOR(size_t) chunks;     /* to be read */

	atomic_bool lacks_memory;
	cw_referrers *by_chunk;
	struct cw_edge_reader *readers; /* by worker */
};

/* The search of one chunk. */
struct seeker {
	struct search *search;
	struct cw_edge_reader reader;
	size_t chunk;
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

static void look_at_part(struct seeker *seeker, const struct cw_object *array, uint64_t first)
{
	struct cw_edge_reader *reader = &seeker->reader;
	struct cw_model *model = reader->edges->model;
	uint64_t targets[CW_ELEMENTS_AT_ONCE];

	size_t count = CW_COUNT(targets);
	for (uint64_t at = first; count == CW_COUNT(targets) && at < first + CW_ELEMENTS_IN_PART; at += count) {
		count = cw_read_elements(model, &reader->hint, array, at, count, targets, &reader->fault);
		for (size_t i = 0; i < count; i++) {
			if (targets[i] != seeker->search->low)
				continue;
			uint64_t slot = cw_element_slot(model, array, at + i, &reader->fault);
			add_referrer(seeker, &(struct cw_edge){.target = targets[i], .slot = slot, .index = at + i});
		}
	}
}

static void look_at_long_array(struct seeker *seeker, const struct cw_object *array)
{
	const struct search *search = seeker->search;
	seeker->holder = array;

	/* The one edge that is no element. */
	if (cw_class_mirrored_by(search->edges->model, search->low) == array->class) {
		cw_edges_into(&seeker->reader, array, search->low, search->high, add_referrer, seeker);
		return;
	}

	CW_EACH (part, &search->sieve->by_chunk[seeker->chunk])
		if (part->array == array->addr && cw_part_may_hold(part, search->low) && !cw_job_cancelled(search->job))
			look_at_part(seeker, array, part->first_element);
}

static void look_at_objects(void *context, const struct cw_object *objects, size_t count)
{
	struct seeker *seeker = context;
	const struct cw_edges *edges = seeker->search->edges;
	bool has_parts = seeker->search->sieve && cw_model_has_values(edges->model);

	for (size_t start = 0, end; start < count; start = end + 1) {
		for (end = start; end < count && !cw_is_long_array(edges, &objects[end], has_parts);)
			end++;
		seeker->batch = objects + start;
		seeker->holder = NULL;
		cw_visit_targets_of(&seeker->reader, seeker->batch, end - start, look_at_targets, seeker);
		if (end < count)
			look_at_long_array(seeker, &objects[end]);
	}
}

static void search_chunk(void *context, unsigned worker, size_t index)
{
	struct search *search = context;

	/* The reader is worked on in a copy, as neighbours in the array would share a cache line. */
	struct seeker seeker = {.search = search,
				.reader = search->readers[worker],
				.chunk = search->chunks.items[index],
				.found = &search->by_chunk[index]};
	seeker.reader.edges = search->edges;
	cw_inventory_walk(search->inventory, seeker.chunk, look_at_objects, &seeker);
	search->readers[worker] = seeker.reader;

	cw_job_advance(search->job, 1);
}

static void search_chunks(struct search *search, struct cw_fault *fault)
{
	enum { CHUNKS_WORTH_A_THREAD = 32 };
	for (size_t i = 0; i < search->inventory->chunks.count; i++)
		if (!search->sieve || cw_chunk_may_hold(search->sieve, i, search->low))
			CW_PUSH(&search->chunks, i);

	size_t count = search->chunks.count;
	unsigned workers = CW_MIN(cw_model_workers(search->edges->model), count / CHUNKS_WORTH_A_THREAD + 1);
	CW_SCOPED_MEMORY struct cw_edge_reader *readers = cw_alloc(workers, sizeof *readers);
	search->readers = readers;
	search->by_chunk = cw_alloc(count, sizeof *search->by_chunk);
	cw_job_stage(search->job, "finding referrers", count);
	cw_parallel(workers, count, search_chunk, search, search->job);

	for (unsigned i = 0; i < workers; i++) {
		cw_keep_lowest_fault(fault, &readers[i].fault);
		cw_edge_reader_deinit(&readers[i]);
	}
}

bool cw_find_referrers(struct cw_model *model, uint64_t low, uint64_t high, cw_referrers *found,
		       struct cw_wholeness *wholeness, struct cw_job *job, struct cw_error *error)
{
	const struct cw_inventory *inventory = cw_inventory(model, job, error);
	const struct cw_edges *edges = inventory ? cw_edges(model, job, error) : NULL;
	if (!edges)
		return false;

	struct search search = {.inventory = inventory, .edges = edges, .low = low, .high = high, .job = job};
	search.sieve = low && high == low + 1 ? cw_sieve_peek(model) : NULL;
	struct cw_fault fault = search.sieve ? search.sieve->fault : (struct cw_fault){0};
	search_chunks(&search, &fault);
	cw_wholeness_init(wholeness, inventory, edges);
	cw_wholeness_note_fault(wholeness, &fault);

	for (size_t i = 0; i < search.chunks.count; i++) {
		cw_referrers *own = &search.by_chunk[i];
		if (!CW_TRY_RESERVE(found, own->count))
			search.lacks_memory = true;
		else if (!cw_job_cancelled(job))
			CW_EACH (referrer, own)
				found->items[found->count++] = *referrer;
		CW_VECTOR_DEINIT(own);
	}
	free(search.by_chunk);
	CW_VECTOR_DEINIT(&search.chunks);
	return search.lacks_memory ? cw_error_no_memory(error, "so many referrers") : cw_job_goes_on(job, error);
}

bool cw_prepare_referrers(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	return cw_sieve(model, job, error);
}
