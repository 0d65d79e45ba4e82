#include "analyses/graph/sieve.h"

#include "base/flat.h"
#include "model/traits.h"

/* With these, about one question in a thousand passes a filter by chance. */
enum { BITS_FOR_TARGET = 24, BITS_SET = 6 };
enum { MOST_TARGETS = 1 << 16, LEAST_SLAB_WORDS = 1 << 15 };

struct cw_sieve_worker {
	struct cw_edge_reader reader;
	uint64_t *targets; /* of the part in hand */
	size_t target_count;

	CW_VECTOR(uint64_t *) slabs;
	uint64_t *spare;
	size_t spare_words, slab_words; /* in the last slab, and in all */
	bool is_out_of_room;
	char padding[64]; /* so that neighbours share no cache line */
};

/* The work on one chunk. */
struct sifter {
	struct cw_sieve_worker *worker;
	const struct cw_chunk *chunk;
	cw_sieve_parts *parts;
	struct cw_job *job;
};

/* All the bits of a target lie in one word. */
struct mark {
	uint32_t place; /* as a share of the filter's length */
	uint64_t bits;
};

CW_HOT struct mark mark_of(uint64_t target)
{
	uint64_t hash = target * UINT64_C(0x9e3779b97f4a7c15);
	struct mark mark = {.place = hash >> 32};

	hash = (hash ^ hash >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
#pragma GCC unroll 6
	for (unsigned i = 1; i <= BITS_SET; i++)
		mark.bits |= UINT64_C(1) << (hash >> (64 - 6 * i) & 63);
	return mark;
}

CW_HOT size_t word_of(struct mark mark, uint32_t word_count)
{
	return (uint64_t)mark.place * word_count >> 32;
}

CW_HOT bool passes(const struct cw_sieve_part *part, struct mark mark)
{
	return !part->words || (part->words[word_of(mark, part->word_count)] & mark.bits) == mark.bits;
}

bool cw_part_may_hold(const struct cw_sieve_part *part, uint64_t target)
{
	return passes(part, mark_of(target));
}

/* Most references stay near their holders, so those within a chunk are left out of its filters. */
CW_HOT bool is_within(const struct cw_chunk *chunk, uint64_t target)
{
	return target - chunk->low < chunk->high - chunk->low;
}

bool cw_chunk_may_hold(const struct cw_sieve *sieve, size_t chunk, uint64_t target)
{
	struct mark mark = mark_of(target);
	CW_EACH (part, &sieve->by_chunk[chunk])
		if (passes(part, mark))
			return true;
	return is_within(&sieve->inventory->chunks.items[chunk], target);
}

/* Slabs grow by an eighth of all so far. NULL if neither memory nor the disk has room. */
static uint64_t *take_words(struct cw_sieve_worker *worker, size_t count)
{
	if (count > worker->spare_words && !worker->is_out_of_room) {
		size_t words = CW_MAX(worker->slab_words / 8, LEAST_SLAB_WORDS), size = words * sizeof(uint64_t);
		worker->spare = cw_flat_alloc(size, 8 * size, NULL);
		worker->is_out_of_room = !worker->spare;
		worker->spare_words = words;
		worker->slab_words += words;
		CW_PUSH(&worker->slabs, worker->spare);
	}
	if (worker->is_out_of_room)
		return NULL;

	worker->spare_words -= count;
	worker->spare += count;
	return worker->spare - count;
}

static void end_part(struct sifter *sifter, uint64_t array, uint32_t first_element)
{
	struct cw_sieve_worker *worker = sifter->worker;
	const uint64_t *targets = worker->targets;
	size_t count = worker->target_count;
	if (!count)
		return;

	uint32_t word_count = count * BITS_FOR_TARGET / 64 + 1;
	uint64_t *words = take_words(worker, word_count);
	for (size_t i = 0; words && i < count; i++) {
		struct mark mark = mark_of(targets[i]);
		words[word_of(mark, word_count)] |= mark.bits;
	}

	CW_PUSH(sifter->parts, (struct cw_sieve_part){words, word_count, first_element, array});
	worker->target_count = 0;
}

static void note_targets(void *context, const struct cw_target *targets, size_t count)
{
	struct sifter *sifter = context;
	struct cw_sieve_worker *worker = sifter->worker;
	const struct cw_chunk chunk = *sifter->chunk;

	while (count) {
		size_t run = CW_MIN(count, MOST_TARGETS - worker->target_count);
		uint64_t *next = worker->targets + worker->target_count;
		for (size_t i = 0; i < run; i++) {
			*next = targets[i].addr;
			next += !is_within(&chunk, targets[i].addr);
		}

		worker->target_count = next - worker->targets;
		if (worker->target_count == MOST_TARGETS)
			end_part(sifter, 0, 0);
		targets += run;
		count -= run;
	}
}

/* The edge to its class is in the first part. */
static void note_long_array(struct sifter *sifter, const struct cw_object *array)
{
	struct cw_sieve_worker *worker = sifter->worker;
	struct cw_edge_reader *reader = &worker->reader;
	struct cw_holder holder = {.addr = array->addr, .class_index = array->class->index};
	end_part(sifter, 0, 0);

	for (bool is_finished = false; !is_finished && !cw_job_cancelled(sifter->job);) {
		uint32_t first = reader->next_element;
		reader->targets.count = 0;
		while (!is_finished && reader->next_element - first < CW_ELEMENTS_IN_PART)
			is_finished = cw_read_targets(reader, &holder, 1);

		CW_EACH (target, &reader->targets)
			worker->targets[worker->target_count++] = target->addr;
		end_part(sifter, array->addr, first);
	}
	reader->next_element = 0;
}

static void note_objects(void *context, const struct cw_object *objects, size_t count)
{
	struct sifter *sifter = context;
	struct cw_edge_reader *reader = &sifter->worker->reader;
	bool has_values = cw_model_has_values(reader->edges->model);

	for (size_t start = 0, end; start < count; start = end + 1) {
		for (end = start; end < count && !cw_is_long_array(reader->edges, &objects[end], has_values);)
			end++;
		cw_visit_targets_of(reader, objects + start, end - start, note_targets, sifter);
		if (end < count)
			note_long_array(sifter, &objects[end]);
	}
}

struct build {
	struct cw_sieve *sieve;
	struct cw_job *job;
};

static void sift_chunk(void *context, unsigned worker, size_t index)
{
	const struct build *build = context;
	struct cw_sieve *sieve = build->sieve;
	struct sifter sifter = {.worker = &sieve->workers[worker],
				.chunk = &sieve->inventory->chunks.items[index],
				.parts = &sieve->by_chunk[index],
				.job = build->job};

	cw_inventory_walk(sieve->inventory, index, note_objects, &sifter);
	end_part(&sifter, 0, 0);
	cw_job_advance(build->job, 1);
}

void cw_keep_lowest_fault(struct cw_fault *lowest, const struct cw_fault *fault)
{
	if (cw_failed(fault) && (!cw_failed(lowest) || fault->addr < lowest->addr))
		*lowest = *fault;
}

static void destroy_sieve(void *result)
{
	struct cw_sieve *sieve = result;
	for (unsigned i = 0; i < cw_model_workers(sieve->inventory->model); i++) {
		CW_EACH (slab, &sieve->workers[i].slabs)
			cw_flat_free(*slab);
		CW_VECTOR_DEINIT(&sieve->workers[i].slabs);
	}
	for (size_t i = 0; i < sieve->inventory->chunks.count; i++)
		CW_VECTOR_DEINIT(&sieve->by_chunk[i]);
	free(sieve->by_chunk);
	free(sieve->workers);
	free(sieve);
}

static void *build_sieve(void *owner, struct cw_job *job, struct cw_error *error)
{
	const struct cw_inventory *inventory = cw_inventory(owner, job, error);
	const struct cw_edges *edges = inventory ? cw_edges(owner, job, error) : NULL;
	if (!edges)
		return NULL;

	unsigned count = cw_model_workers(owner);
	struct cw_sieve *sieve = cw_alloc(1, sizeof *sieve);
	sieve->inventory = inventory;
	sieve->by_chunk = cw_alloc(inventory->chunks.count, sizeof *sieve->by_chunk);
	sieve->workers = cw_alloc(count, sizeof *sieve->workers);
	for (struct cw_sieve_worker *worker = sieve->workers; worker < sieve->workers + count; worker++) {
		worker->reader.edges = edges;
		worker->targets = cw_alloc(MOST_TARGETS, sizeof *worker->targets);
	}

	cw_job_stage(job, "finding referrers", inventory->chunks.count);
	cw_parallel(count, inventory->chunks.count, sift_chunk, &(struct build){sieve, job}, job);
	for (struct cw_sieve_worker *worker = sieve->workers; worker < sieve->workers + count; worker++) {
		cw_keep_lowest_fault(&sieve->fault, &worker->reader.fault);
		cw_edge_reader_deinit(&worker->reader);
		free(worker->targets);
	}

	if (cw_job_goes_on(job, error))
		return sieve;
	destroy_sieve(sieve);
	return NULL;
}

static const struct cw_recipe recipe = {build_sieve, destroy_sieve};

const struct cw_sieve *cw_sieve(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	return cw_store_get(cw_model_store(model), &recipe, job, error);
}

const struct cw_sieve *cw_sieve_peek(struct cw_model *model)
{
	return cw_store_peek(cw_model_store(model), &recipe);
}
