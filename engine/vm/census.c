/*
 * A region can only be walked from its start, but threads must share it. So the census goes in steps:
 *
 *   1. The VM surveys the heap, for gaps that only a walk can find.
 *   2. The regions are cut into chunks, and runs of chunks into pieces.
 *   3. Each thread takes a piece, guesses where an object starts in it, and counts on from there.
 *   4. One pass in order checks every guess against where the walk before it really ended, and counts again the few
 *      chunks for which the guess was wrong.
 *   5. The VM picks out the fillers that were counted as objects, and they become gaps.
 *   6. The chunks get their ordinals, and the threads' tallies are summed.
 */
#include "vm/heap_ops.h"

#include "base/scope.h"

/*
 * A chunk is what must be walked to find one object, so it is small, unless the heap would then have too many. A piece
 * costs a guess, so it is large. LEAST_CHUNK and LEAST_PIECE are in bytes.
 */
enum { LEAST_CHUNK = 64 << 10, MOST_CHUNKS = 1 << 18, LEAST_PIECE = 4 << 20, LEAST_CHUNKS_IN_PIECE = 16 };

typedef CW_VECTOR(struct cw_lookalike) suspect_list;

/* What is known of a chunk only while the census is taken. */
struct chunk_notes {
	struct cw_chunk_outcome outcome;
	suspect_list suspects;
};

struct count {
	struct cw_census *census;
	struct cw_heap *heap; /* the census's */
	struct cw_job *job;
	size_t class_count;
	struct cw_tally **tallies; /* for each worker, by class */
	struct chunk_notes *notes; /* for each chunk */
	cw_addresses piece_starts; /* indexes of chunks, and their count after the last */
};

static void lay_out_chunks(struct count *count)
{
	const struct cw_heap *heap = count->heap;
	uint64_t extent = cw_heap_extent(heap), chunk_size = LEAST_CHUNK;
	while (extent / chunk_size > MOST_CHUNKS)
		chunk_size *= 2;
	uint64_t piece_size = CW_MAX(LEAST_PIECE, LEAST_CHUNKS_IN_PIECE * chunk_size), in_piece = piece_size;

	CW_VECTOR(struct cw_census_chunk) chunks = {0};
	CW_EACH (region, &heap->regions) {
		for (uint64_t low = region->low; region->contains_objects && low < region->walkable_high;
		     low += chunk_size) {
			/* A piece that starts with a region needs no guess, so the one before may end early. */
			if (in_piece >= (low == region->low ? piece_size / 2 : piece_size)) {
				CW_PUSH(&count->piece_starts, chunks.count);
				in_piece = 0;
			}

			uint64_t size = CW_MIN(chunk_size, region->walkable_high - low);
			CW_PUSH(&chunks, (struct cw_census_chunk){.region = region, .low = low, .high = low + size});
			in_piece += size;
		}
	}
	CW_PUSH(&count->piece_starts, chunks.count);

	count->census->chunks = chunks.items;
	count->census->chunk_count = chunks.count;
	cw_job_stage(count->job, "counting objects", extent);
}

/* The count of one chunk. */
struct counter {
	const struct cw_heap *heap;
	struct cw_tally *tallies;
	struct cw_census_chunk *chunk;
	const struct cw_tally *lookalikes; /* the tally of the class that fillers have, if they can be told here */
	suspect_list *suspects;
};

static void gather_suspects(struct counter *counter, const struct cw_object *objects, size_t count)
{
	enum { MOST_SUSPECTS = 64 };
	const struct cw_heap *heap = counter->heap;
	uint64_t least = counter->chunk->region->space == CW_SPACE_EDEN ? heap->least_eden_filler : 0;
	for (const struct cw_object *object = objects; object < objects + count; object++)
		if (object->class == heap->filler_lookalike && object->span >= least)
			CW_PUSH(counter->suspects,
				(struct cw_lookalike){.low = object->addr, .high = object->addr + object->span});

	/* Among so many, one would stand in a filler's place by chance. */
	if (counter->suspects->count > MOST_SUSPECTS) {
		CW_VECTOR_DEINIT(counter->suspects);
		counter->lookalikes = NULL;
	}
}

static void count_objects(void *context, const struct cw_object *objects, size_t count)
{
	struct counter *counter = context;
	uint64_t lookalikes_before = counter->lookalikes ? counter->lookalikes->count : 0, occupied = 0;
	for (const struct cw_object *object = objects; object < objects + count; object++) {
		struct cw_tally *tally = &counter->tallies[object->class->index];
		tally->count++;
		tally->bytes += object->size;
		occupied += object->span;
	}

	counter->chunk->count += count;
	counter->chunk->occupied += occupied;
	counter->chunk->last_end = objects[count - 1].addr + objects[count - 1].span;
	if (counter->lookalikes && counter->lookalikes->count != lookalikes_before)
		gather_suspects(counter, objects, count);
}

/* One worker's tallies may wrap below zero: only the sum over all of them counts. */
static void uncount_objects(void *context, const struct cw_object *objects, size_t count)
{
	struct cw_tally *tallies = context;
	for (const struct cw_object *object = objects; object < objects + count; object++) {
		tallies[object->class->index].count--;
		tallies[object->class->index].bytes -= object->size;
	}
}

/* Returns where the next chunk's walk starts. */
static struct cw_walk_position count_chunk(struct count *count, unsigned worker, size_t index,
					   struct cw_walk_position from)
{
	struct cw_census_chunk *chunk = &count->census->chunks[index];
	struct chunk_notes *notes = &count->notes[index];
	*chunk = (struct cw_census_chunk){.region = chunk->region,
					  .low = chunk->low,
					  .high = chunk->high,
					  .start = from.at,
					  .starts_lost = from.is_lost};
	notes->suspects.count = 0;

	struct counter counter = {
		.heap = count->heap, .tallies = count->tallies[worker], .chunk = chunk, .suspects = &notes->suspects};
	enum cw_space space = chunk->region->space;
	bool can_tell_fillers = space == CW_SPACE_EDEN || space == CW_SPACE_SURVIVOR || space == CW_SPACE_ARCHIVE;
	if (can_tell_fillers && count->heap->filler_lookalike)
		counter.lookalikes = &counter.tallies[count->heap->filler_lookalike->index];

	notes->outcome = cw_walk_chunk(count->heap, chunk, count_objects, &counter, NULL);
	chunk->is_damaged = notes->outcome.is_damaged;
	return notes->outcome.end;
}

/* Where an object seems to start in the chunk, or 0. */
static uint64_t guess_start(const struct cw_heap *heap, const struct cw_census_chunk *chunk)
{
	struct cw_heap_cursor guess = {.region = chunk->region, .at = chunk->low, .limit = chunk->high};
	heap->ops->resume(heap, &guess);
	return guess.at < guess.limit ? guess.at : 0;
}

static void count_piece(void *context, unsigned worker, size_t piece)
{
	enum { MOST_GUESSES = 2, MANY_OBJECTS = 128 };
	struct count *count = context;
	const struct cw_census_chunk *chunks = count->census->chunks;
	size_t first = count->piece_starts.items[piece], end = count->piece_starts.items[piece + 1];
	struct cw_walk_position position = {0};
	unsigned guesses = 0;
	uint64_t read_ahead_to = 0;

	for (size_t index = first; index < end; index++) {
		const struct cw_census_chunk *chunk = &chunks[index];
		cw_job_advance(count->job, chunk->high - chunk->low);

		if (chunk->low == chunk->region->low) {
			position = (struct cw_walk_position){.at = chunk->low};
		} else if (!position.at || position.is_lost) {
			/* Amid a huge array or hole there is nothing to find; the pass in order leaps over it. */
			if (guesses++ >= MOST_GUESSES)
				continue;
			position = (struct cw_walk_position){.at = guess_start(count->heap, chunk)};
			if (!position.at)
				continue;
		}

		/* Small objects touch every page, so the rest is worth asking for at once. Large arrays touch few. */
		bool is_dense = index > first && chunks[index - 1].count > MANY_OBJECTS;
		if (is_dense && chunk->low >= read_ahead_to) {
			read_ahead_to = CW_MIN(chunk->region->walkable_high, chunks[end - 1].high);
			cw_dump_will_read(count->heap->runtime->dump, chunk->low, read_ahead_to);
		}
		position = count_chunk(count, worker, index, position);
	}
}

/* It also logs the damage, so that the reports are in order, and the same for any number of threads. */
static void check_guesses(struct count *count)
{
	struct cw_census *census = count->census;
	struct cw_walk_position position = {0};

	for (size_t index = 0; index < census->chunk_count && !cw_job_cancelled(count->job); index++) {
		const struct cw_census_chunk *chunk = &census->chunks[index];
		if (chunk->low == chunk->region->low)
			position = (struct cw_walk_position){.at = chunk->low};

		bool was_guessed_right = chunk->start == position.at && chunk->starts_lost == position.is_lost;
		if (!was_guessed_right) {
			cw_census_walk(census, chunk, uncount_objects, count->tallies[0]);
			count_chunk(count, 0, index, position);
		}

		if (chunk->is_damaged)
			cw_walk_chunk(count->heap, chunk, NULL, NULL, &census->damage);
		position = count->notes[index].outcome.end;
	}
}

static void turn_into_gap(struct count *count, const struct cw_lookalike *filler)
{
	struct cw_census *census = count->census;
	struct cw_census_chunk *chunk = &census->chunks[cw_census_chunk_at(census, filler->low) - census->chunks];
	uint64_t size = filler->high - filler->low;
	struct cw_object counted = {.class = count->heap->filler_lookalike, .size = size};
	uncount_objects(count->tallies[0], &counted, 1);

	chunk->count--;
	chunk->occupied -= size;
	if (chunk->last_end == filler->high)
		chunk->last_end = filler->low;
	CW_PUSH(&count->heap->gaps,
		(struct cw_heap_gap){.low = filler->low, .high = filler->high, .what = "a collector's filler"});
}

static void take_out_fillers(struct count *count)
{
	CW_SCOPED_MEMORY suspect_list suspects = {0};
	for (size_t index = 0; index < count->census->chunk_count; index++)
		CW_EACH (suspect, &count->notes[index].suspects)
			CW_PUSH(&suspects, *suspect);
	if (!suspects.count)
		return;

	count->heap->ops->pick_fillers(count->heap, suspects.items, suspects.count);
	/* From the last, so that of two in a row at a chunk's end, each is the last in its turn. */
	for (size_t i = suspects.count; i > 0; i--)
		if (suspects.items[i - 1].is_filler)
			turn_into_gap(count, &suspects.items[i - 1]);
	cw_heap_order_gaps(count->heap);
}

static void number_chunks(struct cw_census *census)
{
	uint64_t reached = 0; /* the end of the objects so far */
	for (struct cw_census_chunk *chunk = census->chunks; chunk < census->chunks + census->chunk_count; chunk++) {
		chunk->ordinal = census->total.count;
		census->total.count += chunk->count;

		/* An object that reaches past its chunk occupies the next ones. */
		if (chunk->last_end > chunk->high)
			chunk->occupied -= CW_MIN(chunk->occupied, chunk->last_end - chunk->high);
		if (reached > chunk->low)
			chunk->occupied += CW_MIN(reached, chunk->high) - chunk->low;
		reached = CW_MAX(reached, chunk->last_end);
	}
}

static void sum_tallies(const struct count *count)
{
	struct cw_census *census = count->census;
	census->by_class = cw_alloc(count->class_count, sizeof *census->by_class);
	for (size_t i = 0; i < count->class_count; i++) {
		for (unsigned worker = 0; worker < census->runtime->workers; worker++)
			cw_tally_add(&census->by_class[i], count->tallies[worker][i]);
		census->total.bytes += census->by_class[i].bytes;
	}
}

static void account_for_the_rest(const struct count *count)
{
	struct cw_census *census = count->census;
	uint64_t orphaned = 0, free_bytes = 0;
	for (size_t index = 0; index < census->chunk_count; index++) {
		orphaned += count->notes[index].outcome.orphaned;
		free_bytes += count->notes[index].outcome.free_bytes;
	}
	if (orphaned)
		census->remark = cw_new_string(
			"%s of objects with no known class were passed over, as dead objects of unloaded classes",
			cw_figure_bytes(orphaned).text);

	uint64_t explained = census->total.bytes + orphaned + census->damage.skipped;
	if (!count->heap->has_fillers) {
		/* All that lies between objects is then free, but for what threads have set aside. */
		CW_EACH (gap, &count->heap->gaps)
			census->filler_bytes += gap->high - gap->low;
		census->in_use = explained + census->filler_bytes;
		return;
	}

	uint64_t extent = cw_heap_extent(count->heap);
	census->in_use = extent - CW_MIN(extent, free_bytes);
	census->filler_bytes = census->in_use - CW_MIN(census->in_use, explained);

	const struct cw_classes *classes = cw_classes(census->runtime->model);
	for (size_t i = 0; i < classes->count; i++)
		if (classes->list[i]->flags & CW_CLASS_FILLER)
			census->filler_bytes += census->by_class[i].bytes;
}

static void count_deinit(struct count *count)
{
	for (unsigned worker = 0; worker < count->census->runtime->workers; worker++)
		free(count->tallies[worker]);
	for (size_t index = 0; index < count->census->chunk_count; index++)
		CW_VECTOR_DEINIT(&count->notes[index].suspects);
	free(count->tallies);
	free(count->notes);
	CW_VECTOR_DEINIT(&count->piece_starts);
}

/* The steps at the top of this file. What it leaves is of no use if the job was cancelled. */
static void take_census(struct cw_census *census, struct cw_heap *heap, struct cw_job *job)
{
	struct cw_runtime *runtime = census->runtime;
	const struct cw_classes *classes = cw_classes(runtime->model);
	if (heap->ops->survey) {
		heap->ops->survey(heap, job);
		cw_heap_order_gaps(heap);
	}
	cw_damage_merge(&census->damage, &classes->damage);
	cw_damage_merge(&census->damage, &heap->damage);

	CW_SCOPED(count_deinit)
	struct count count = {.census = census, .heap = heap, .job = job, .class_count = classes->count};
	lay_out_chunks(&count);
	count.notes = cw_alloc(census->chunk_count, sizeof *count.notes);
	count.tallies = cw_alloc(runtime->workers, sizeof *count.tallies);
	for (unsigned worker = 0; worker < runtime->workers; worker++)
		count.tallies[worker] = cw_alloc(count.class_count, sizeof **count.tallies);

	cw_parallel(runtime->workers, count.piece_starts.count - 1, count_piece, &count, job);
	check_guesses(&count);
	if (cw_job_cancelled(job))
		return;

	take_out_fillers(&count);
	number_chunks(census);
	sum_tallies(&count);
	account_for_the_rest(&count);
}

/* A census with the heap that it points to. */
struct result {
	struct cw_census census;
	struct cw_heap heap;
};

static void destroy_result(void *own)
{
	struct result *result = own;
	free(result->census.remark);
	free(result->census.by_class);
	free(result->census.chunks);
	cw_damage_deinit(&result->census.damage);
	cw_heap_give_back(&result->heap);
	free(result);
}

static bool can_be_walked(const struct cw_heap *heap, struct cw_error *error)
{
	if (!heap->ops)
		return cw_runtime_lacks(heap->runtime, "Java heap", error);
	if (!heap->unwalkable)
		return true;
	if (!heap->damage.count)
		return cw_error_set(error, CW_FAILED, "the heap cannot be walked: %s", heap->unwalkable);
	return cw_error_set(error, CW_FAILED, "the heap cannot be walked: %s: %s", heap->unwalkable,
			    cw_fault_words(&heap->damage.reports.items->fault).text);
}

static void *build_result(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct cw_runtime *runtime = owner;
	const struct cw_heap *heap = cw_heap(runtime);
	if (!can_be_walked(heap, error))
		return NULL;

	struct result *result = cw_alloc(1, sizeof *result);
	result->heap = cw_heap_borrow(heap);
	result->census = (struct cw_census){.runtime = runtime, .heap = &result->heap};
	take_census(&result->census, &result->heap, job);
	if (!cw_job_goes_on(job, error)) {
		destroy_result(result);
		return NULL;
	}
	return result;
}

static const struct cw_recipe recipe = {build_result, destroy_result};

const struct cw_census *cw_census(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error)
{
	return cw_store_get(runtime->store, &recipe, job, error);
}

const struct cw_census *cw_census_peek(struct cw_runtime *runtime)
{
	return cw_store_peek(runtime->store, &recipe);
}
