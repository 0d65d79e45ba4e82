/*
 * A region can only be walked from its start, but threads must share it. So each guesses where an object starts in its
 * piece and walks on from there. One pass in order then checks every guess against where the walk before it really
 * ended, and walks again the few chunks for which the guess was wrong.
 */
#include "vm/census.h"

enum { BATCH = 128, LEAST_CHUNK = 64 << 10, MOST_CHUNKS = 1 << 18, PIECE = 4 << 20 };

/* Where a walk stands. */
struct position {
	uint64_t at;
	bool is_lost;
	uint64_t orphaned; /* in the chunk that it has just left */
};

static void note_skip(struct cw_damage_log *log, const struct cw_fault *fault, uint64_t low, uint64_t high)
{
	if (log && cw_failed(fault)) {
		cw_damage_add(log, (struct cw_damage){"heap", *fault, low, high - low});
	} else if (log) {
		log->skipped += high - low;
		if (log->count && log->count == log->reports.count)
			log->reports.items[log->count - 1].skipped += high - low;
	}
}

/* Returns where the next chunk starts. */
static struct position walk_chunk(const struct cw_heap *heap, const struct cw_census_chunk *chunk,
				  cw_object_batch *visit, void *context, struct cw_damage_log *log, bool *is_damaged)
{
	struct cw_heap_cursor cursor = {.region = chunk->region, .at = chunk->start, .limit = chunk->high};
	struct cw_object objects[BATCH];
	bool is_lost = chunk->starts_lost;
	while (cursor.at < cursor.limit) {
		if (!is_lost) {
			size_t count = heap->ops->walk(heap, &cursor, objects, BATCH);
			if (count && visit)
				visit(context, objects, count);
			if (!cw_failed(&cursor.fault))
				continue;
		}
		struct cw_fault fault = cursor.fault;
		uint64_t from = cursor.at;
		cursor.at += is_lost ? 0 : heap->alignment;
		cursor.fault = (struct cw_fault){0};
		heap->ops->resume(heap, &cursor);
		note_skip(log, &fault, from, cursor.at);
		*is_damaged = true;
		if (cursor.at >= cursor.limit)
			return (struct position){cursor.at, true, cursor.orphaned};
		is_lost = false;
	}
	return (struct position){cursor.at, false, cursor.orphaned};
}

void cw_census_walk(const struct cw_census *census, const struct cw_census_chunk *chunk, cw_object_batch *visit,
		    void *context)
{
	if (chunk->count)
		walk_chunk(census->heap, chunk, visit, context, NULL, &(bool){false});
}

struct counter {
	struct cw_tally *tallies;
	struct cw_census_chunk *chunk;
};

static void count_objects(void *context, const struct cw_object *objects, size_t count)
{
	struct counter *counter = context;
	uint64_t occupied = 0;
	for (const struct cw_object *object = objects; object < objects + count; object++) {
		struct cw_tally *tally = &counter->tallies[object->class->index];
		tally->count++;
		tally->bytes += object->size;
		occupied += object->span;
	}
	counter->chunk->count += count;
	counter->chunk->occupied += occupied;
	counter->chunk->last_end = objects[count - 1].addr + objects[count - 1].span;
}

static void uncount_objects(void *tallies, const struct cw_object *objects, size_t count)
{
	for (const struct cw_object *object = objects; object < objects + count; object++) {
		((struct cw_tally *)tallies)[object->class->index].count--;
		((struct cw_tally *)tallies)[object->class->index].bytes -= object->size;
	}
}

struct taker {
	struct cw_census *census;
	size_t class_count;
	struct cw_tally **tallies; /* for each worker */
	struct position *ends;	   /* for each chunk */
	cw_addresses piece_starts; /* chunk indexes, and the count after the last */
	uint64_t orphaned;
	struct cw_job *job;
};

static struct position count_chunk(struct taker *taker, unsigned worker, size_t index, struct position from)
{
	struct cw_census_chunk *chunk = &taker->census->chunks[index];
	*chunk = (struct cw_census_chunk){.region = chunk->region,
					  .low = chunk->low,
					  .high = chunk->high,
					  .start = from.at,
					  .starts_lost = from.is_lost};
	struct counter counter = {taker->tallies[worker], chunk};
	return taker->ends[index] =
		       walk_chunk(taker->census->heap, chunk, count_objects, &counter, NULL, &chunk->is_damaged);
}

static void count_piece(void *context, unsigned worker, size_t piece)
{
	enum { TRIES = 2 };
	struct taker *taker = context;
	const struct cw_heap *heap = taker->census->heap;
	size_t first = taker->piece_starts.items[piece], end = taker->piece_starts.items[piece + 1];
	struct position position = {0};
	uint64_t asked_for = 0;
	for (size_t index = first, misses = 0; index < end; index++) {
		const struct cw_census_chunk *chunk = &taker->census->chunks[index];
		cw_job_advance(taker->job, chunk->high - chunk->low);
		if (chunk->low == chunk->region->low) {
			position = (struct position){chunk->low, false};
		} else if (!position.at || position.is_lost) {
			/* Amid a huge array or hole there is nothing to find, and the pass in order will leap over it.
			 */
			struct cw_heap_cursor guess = {.region = chunk->region, .at = chunk->low, .limit = chunk->high};
			if (misses++ >= TRIES)
				continue;
			heap->ops->resume(heap, &guess);
			position = (struct position){guess.at < guess.limit ? guess.at : 0, false};
			if (!position.at)
				continue;
		}
		if (chunk->low >= asked_for && index > first && chunk[-1].count > BATCH)
			cw_dump_will_read(
				heap->runtime->dump, chunk->low,
				asked_for = CW_MIN(chunk->region->walkable_high, taker->census->chunks[end - 1].high));
		position = count_chunk(taker, worker, index, position);
	}
}

static void check_guesses(struct taker *taker)
{
	struct cw_census *census = taker->census;
	struct position position = {0};
	uint64_t reached = 0;
	for (size_t index = 0; index < census->chunk_count && !cw_job_cancelled(taker->job); index++) {
		struct cw_census_chunk *chunk = &census->chunks[index];
		if (chunk->low == chunk->region->low)
			position = (struct position){chunk->low, false};
		if (chunk->start != position.at || chunk->starts_lost != position.is_lost) {
			cw_census_walk(census, chunk, uncount_objects, taker->tallies[0]);
			count_chunk(taker, 0, index, position);
		}
		position = taker->ends[index];
		taker->orphaned += position.orphaned;
		if (chunk->is_damaged)
			walk_chunk(census->heap, chunk, NULL, NULL, &census->damage, &chunk->is_damaged);
		chunk->ordinal = census->total.count;
		census->total.count += chunk->count;
		/* An object that reaches past its chunk occupies the next ones. */
		chunk->occupied -=
			chunk->last_end > chunk->high ? CW_MIN(chunk->occupied, chunk->last_end - chunk->high) : 0;
		chunk->occupied += reached > chunk->low ? CW_MIN(reached, chunk->high) - chunk->low : 0;
		reached = CW_MAX(reached, chunk->last_end);
	}
}

static void lay_out_chunks(struct taker *taker)
{
	const struct cw_heap *heap = taker->census->heap;
	CW_VECTOR(struct cw_census_chunk) chunks = {0};
	uint64_t total = cw_heap_extent(heap), size = LEAST_CHUNK, in_piece = PIECE;
	while (total / size > MOST_CHUNKS)
		size *= 2;
	CW_EACH (region, &heap->regions) {
		for (uint64_t low = region->low; region->contains_objects && low < region->walkable_high; low += size) {
			if (in_piece >= CW_MAX(PIECE, 16 * size) >> (low == region->low)) {
				CW_PUSH(&taker->piece_starts, chunks.count);
				in_piece = 0;
			}
			CW_PUSH(&chunks,
				(struct cw_census_chunk){.region = region,
							 .low = low,
							 .high = low + CW_MIN(size, region->walkable_high - low)});
			in_piece += chunks.items[chunks.count - 1].high - low;
		}
	}
	CW_PUSH(&taker->piece_starts, chunks.count);
	taker->census->chunks = chunks.items;
	taker->census->chunk_count = chunks.count;
	cw_job_stage(taker->job, "counting objects", total);
}

static void destroy_census(void *result)
{
	struct cw_census *census = result;
	free(census->remark);
	free(census->by_class);
	free(census->chunks);
	cw_damage_deinit(&census->damage);
	free(census);
}

static void *build_census(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct cw_runtime *runtime = owner;
	const struct cw_heap *heap = cw_heap(runtime);
	if (!heap->ops)
		return cw_runtime_lacks(runtime, "Java heap", error), NULL;
	if (heap->unwalkable)
		return cw_error_set(error, CW_FAILED, "the heap cannot be walked: %s%s%s", heap->unwalkable,
				    heap->damage.count ? ": " : "",
				    heap->damage.count ? cw_fault_words(&heap->damage.reports.items->fault).text : ""),
		       NULL;
	struct cw_census *census = cw_alloc(1, sizeof *census);
	*census = (struct cw_census){.runtime = runtime, .heap = heap};
	struct taker taker = {.census = census, .class_count = cw_classes(runtime->model)->count, .job = job};
	lay_out_chunks(&taker);
	taker.ends = cw_alloc(census->chunk_count, sizeof *taker.ends);
	taker.tallies = cw_alloc(runtime->workers, sizeof *taker.tallies);
	for (unsigned i = 0; i < runtime->workers; i++)
		taker.tallies[i] = cw_alloc(taker.class_count, sizeof **taker.tallies);
	cw_damage_merge(&census->damage, &cw_classes(runtime->model)->damage);
	cw_damage_merge(&census->damage, &heap->damage);
	cw_parallel(runtime->workers, taker.piece_starts.count - 1, count_piece, &taker, job);
	check_guesses(&taker);

	census->by_class = cw_alloc(taker.class_count, sizeof *census->by_class);
	for (unsigned worker = 0; worker < runtime->workers; free(taker.tallies[worker++])) {
		for (size_t i = 0; i < taker.class_count; i++) {
			census->by_class[i].count += taker.tallies[worker][i].count;
			census->by_class[i].bytes += taker.tallies[worker][i].bytes;
			census->total.bytes += taker.tallies[worker][i].bytes;
		}
	}
	free(taker.tallies);
	free(taker.ends);
	CW_VECTOR_DEINIT(&taker.piece_starts);
	if (!cw_job_goes_on(job, error)) {
		destroy_census(census);
		return NULL;
	}
	if (taker.orphaned)
		census->remark = cw_new_string(
			"%s of objects with no known class were passed over, as dead objects of unloaded classes",
			cw_figure_bytes(taker.orphaned).text);
	return census;
}

static const struct cw_recipe recipe = {build_census, destroy_census};

const struct cw_census *cw_census(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error)
{
	return cw_store_get(runtime->store, &recipe, job, error);
}

const struct cw_census *cw_census_peek(struct cw_runtime *runtime)
{
	return cw_store_peek(runtime->store, &recipe);
}

const struct cw_census_chunk *cw_census_chunk_at(const struct cw_census *census, uint64_t addr)
{
	size_t at = CW_FIRST_ABOVE(census->chunks, census->chunk_count, high, addr);
	return at < census->chunk_count && census->chunks[at].low <= addr ? &census->chunks[at] : NULL;
}

struct range_walk {
	uint64_t low, high;
	cw_object_batch *visit;
	void *context;
};

static void visit_overlapping(void *context, const struct cw_object *objects, size_t count)
{
	const struct range_walk *walk = context;
	while (count && objects[count - 1].addr >= walk->high)
		count--;
	for (; count && objects->addr + objects->span <= walk->low; count--)
		objects++;
	if (count)
		walk->visit(walk->context, objects, count);
}

void cw_census_walk_range(const struct cw_census *census, uint64_t low, uint64_t high, cw_object_batch *visit,
			  void *context)
{
	struct range_walk walk = {low, high, visit, context};
	size_t index = CW_FIRST_ABOVE(census->chunks, census->chunk_count, high, low);
	if (index < census->chunk_count && low < census->chunks[index].start) {
		/* The chunk where the object that covers `low` starts is the last whose ordinal is lower. */
		uint64_t ordinal = census->chunks[index].ordinal;
		const struct cw_census_chunk *before =
			ordinal ? &census->chunks[CW_FIRST_ABOVE(census->chunks, index, ordinal, ordinal - 1) - 1]
				: NULL;
		if (before && before->last_end > low)
			cw_census_walk(census, before, visit_overlapping, &walk);
	}
	for (; index < census->chunk_count && census->chunks[index].low < high; index++)
		cw_census_walk(census, &census->chunks[index], visit_overlapping, &walk);
}

static void keep_first(void *object, const struct cw_object *objects, size_t count)
{
	(void)count;
	*(struct cw_object *)object = *objects;
}

bool cw_census_object_holding(const struct cw_census *census, uint64_t addr, struct cw_object *object)
{
	object->class = NULL;
	cw_census_walk_range(census, addr, addr + 1, keep_first, object);
	return object->class;
}
