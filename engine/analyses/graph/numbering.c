#include "analyses/graph/numbering.h"

#include "base/flat.h"
#include "base/limits.h"

struct walk {
	const struct cw_census *census;
	cw_numbered_batch *visit;
	void *context;
	struct cw_job *job;
	unsigned worker;
	uint64_t next, end;
};

static void pass_on(void *context, const struct cw_object *objects, size_t count)
{
	struct walk *walk = context;
	/* More than were counted means that the file has changed. */
	count = CW_MIN(count, walk->end - walk->next);
	walk->visit(walk->context, walk->worker, walk->next, objects, count);
	walk->next += count;
}

static void walk_chunk(void *context, unsigned worker, size_t index)
{
	struct walk walk = *(struct walk *)context;
	const struct cw_census_chunk *chunk = &walk.census->chunks[index];
	walk.worker = worker;
	walk.next = chunk->ordinal;
	walk.end = chunk->ordinal + chunk->count;
	cw_census_walk(walk.census, chunk, pass_on, &walk);
	cw_job_advance(walk.job, 1);
}

bool cw_walk_numbered(const struct cw_census *census, cw_numbered_batch *visit, void *context, const char *stage,
		      struct cw_job *job, struct cw_error *error)
{
	cw_job_stage(job, stage, census->chunk_count);
	cw_parallel(census->runtime->workers, census->chunk_count, walk_chunk,
		    &(struct walk){census, visit, context, job}, job);
	return cw_job_goes_on(job, error);
}

static void mark_starts(void *context, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	(void)worker, (void)first;
	struct cw_numbering *numbering = context;
	for (size_t i = 0; i < count;) {
		uint64_t block = (objects[i].addr - numbering->base) >> CW_BLOCK_SHIFT, bits = 0;
		for (; i < count && (objects[i].addr - numbering->base) >> CW_BLOCK_SHIFT == block; i++)
			bits |= UINT64_C(1) << objects[i].addr / 8 % 64;
		size_t place = numbering->granules[block / CW_GRANULE_BLOCKS];
		/* Two chunks may meet within a word. */
		__atomic_fetch_or(&numbering->starts[place * CW_GRANULE_BLOCKS + block % CW_GRANULE_BLOCKS], bits,
				  __ATOMIC_RELAXED);
	}
}

static void place_granules(struct cw_numbering *numbering)
{
	const struct cw_census *census = numbering->census;
	cw_addresses places = {0};
	CW_PUSH(&places, 0);
	numbering->granules = cw_alloc((numbering->span >> CW_GRANULE_SHIFT) + 1, sizeof *numbering->granules);
	for (const struct cw_census_chunk *chunk = census->chunks; chunk < census->chunks + census->chunk_count;
	     chunk++) {
		uint64_t last = (chunk->high - 1 - numbering->base) >> CW_GRANULE_SHIFT;
		for (uint64_t at = (chunk->low - numbering->base) >> CW_GRANULE_SHIFT; chunk->count && at <= last;
		     at++) {
			if (numbering->granules[at])
				continue;
			numbering->granules[at] = places.count;
			CW_PUSH(&places, numbering->base + (at << CW_GRANULE_SHIFT));
		}
	}
	numbering->places = places.items;
	numbering->block_count = places.count * CW_GRANULE_BLOCKS;
}

static void destroy_numbering(void *result)
{
	struct cw_numbering *numbering = result;
	free(numbering->granules);
	free(numbering->places);
	cw_flat_free(numbering->starts);
	free(numbering);
}

static void *build_numbering(void *owner, struct cw_job *job, struct cw_error *error)
{
	const struct cw_census *census = cw_census(owner, job, error);
	if (!census)
		return NULL;
	if (census->total.count > CW_LIMIT_GRAPH_OBJECTS) {
		cw_error_set(error, CW_FAILED, "the heap's %s objects are past the limit of %s for a graph",
			     cw_figure_count(census->total.count).text, cw_figure_count(CW_LIMIT_GRAPH_OBJECTS).text);
		return NULL;
	}
	struct cw_numbering *numbering = cw_alloc(1, sizeof *numbering);
	*numbering = (struct cw_numbering){.census = census, .count = census->total.count};
	if (census->chunk_count) {
		numbering->base = census->chunks->low >> CW_GRANULE_SHIFT << CW_GRANULE_SHIFT;
		numbering->span = census->chunks[census->chunk_count - 1].high - numbering->base;
	}
	place_granules(numbering);
	size_t size = numbering->block_count * (sizeof *numbering->starts + sizeof *numbering->ranks);
	if (!(numbering->starts = cw_flat_alloc(size, size, error)) ||
	    !cw_walk_numbered(census, mark_starts, numbering, "numbering objects", job, error)) {
		destroy_numbering(numbering);
		return NULL;
	}
	numbering->ranks = (uint32_t *)(numbering->starts + numbering->block_count);
	for (size_t i = 1; i < numbering->block_count; i++)
		numbering->ranks[i] = numbering->ranks[i - 1] + __builtin_popcountll(numbering->starts[i - 1]);
	return numbering;
}

const struct cw_numbering *cw_numbering(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_numbering, destroy_numbering};
	return cw_store_get(runtime->store, &recipe, job, error);
}

uint64_t cw_address_of(const struct cw_numbering *numbering, uint32_t number)
{
	size_t block = 0;
	for (size_t above = numbering->block_count; above - block > 1;) {
		size_t middle = block + (above - block) / 2;
		*(numbering->ranks[middle] <= number ? &block : &above) = middle;
	}
	uint64_t bits = numbering->starts[block];
	for (uint32_t skipped = numbering->ranks[block]; skipped < number && bits; skipped++)
		bits &= bits - 1;
	return bits ? numbering->places[block / CW_GRANULE_BLOCKS] + (block % CW_GRANULE_BLOCKS << CW_BLOCK_SHIFT) +
			       UINT64_C(8) * __builtin_ctzll(bits)
		    : 0;
}

static void note_classes(void *states, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	(void)worker;
	for (size_t i = 0; i < count; i++)
		((uint32_t *)states)[first + i] = CW_UNSEEN | objects[i].class->index;
}

uint32_t *cw_unseen_objects(const struct cw_numbering *numbering, uint64_t whole_job, struct cw_job *job,
			    struct cw_error *error)
{
	uint32_t *states = cw_flat_alloc(numbering->count * sizeof *states, whole_job, error);
	if (states && cw_walk_numbered(numbering->census, note_classes, states, "reading classes", job, error))
		return states;
	cw_flat_free(states);
	return NULL;
}
