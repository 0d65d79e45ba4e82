/* Walks that start from what the census has noted of each chunk, and so need no walk from the region's start. */
#include "vm/heap_ops.h"

enum { BATCH = 128 };

/* With no fault, the skip goes on from the chunk before, and its report grows. */
static void note_skip(struct cw_damage_log *log, const struct cw_fault *fault, uint64_t low, uint64_t high)
{
	if (cw_failed(fault)) {
		cw_damage_add(log,
			      (struct cw_damage){.where = "heap", .fault = *fault, .low = low, .skipped = high - low});
		return;
	}

	log->skipped += high - low;
	bool has_last_report = log->count && log->count == log->reports.count;
	if (has_last_report)
		log->reports.items[log->count - 1].skipped += high - low;
}

/* For a cursor that has a fault, or that starts amid damage. */
static void skip_damage(const struct cw_heap *heap, struct cw_heap_cursor *cursor, struct cw_damage_log *log)
{
	struct cw_fault fault = cursor->fault;
	uint64_t from = cursor->at;
	if (cw_failed(&fault))
		cursor->at += heap->alignment;
	cursor->fault = (struct cw_fault){0};

	heap->ops->resume(heap, cursor);
	if (log)
		note_skip(log, &fault, from, cursor->at);
}

struct cw_chunk_outcome cw_walk_chunk(const struct cw_heap *heap, const struct cw_census_chunk *chunk,
				      cw_object_batch *visit, void *context, struct cw_damage_log *log)
{
	struct cw_heap_cursor cursor = {.region = chunk->region, .at = chunk->start, .limit = chunk->high};
	struct cw_object objects[BATCH];
	bool is_lost = chunk->starts_lost && cursor.at < cursor.limit, is_damaged = false;

	while (cursor.at < cursor.limit) {
		if (!is_lost) {
			size_t count = heap->ops->walk(heap, &cursor, objects, BATCH);
			if (count && visit)
				visit(context, objects, count);
		}
		if (is_lost || cw_failed(&cursor.fault)) {
			skip_damage(heap, &cursor, log);
			is_lost = cursor.at >= cursor.limit;
			is_damaged = true;
		}
	}

	return (struct cw_chunk_outcome){.end = {.at = cursor.at, .is_lost = is_lost},
					 .orphaned = cursor.orphaned,
					 .free_bytes = cursor.free_bytes,
					 .is_damaged = is_damaged};
}

void cw_census_walk(const struct cw_census *census, const struct cw_census_chunk *chunk, cw_object_batch *visit,
		    void *context)
{
	if (chunk->count)
		cw_walk_chunk(census->heap, chunk, visit, context, NULL);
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

/* The last chunk before the `index`th, which is not the first, in which any object starts, or NULL. */
static const struct cw_census_chunk *last_with_objects(const struct cw_census *census, size_t index)
{
	uint64_t objects_before = census->chunks[index - 1].ordinal + census->chunks[index - 1].count;
	if (!objects_before)
		return NULL;
	return &census->chunks[CW_FIRST_ABOVE(census->chunks, index, ordinal, objects_before - 1) - 1];
}

void cw_census_walk_range(const struct cw_census *census, uint64_t low, uint64_t high, cw_object_batch *visit,
			  void *context)
{
	struct range_walk walk = {.low = low, .high = high, .visit = visit, .context = context};
	size_t index = CW_FIRST_ABOVE(census->chunks, census->chunk_count, high, low);

	/* An object from an earlier chunk may reach over `low`, even from another region. */
	const struct cw_census_chunk *before = index ? last_with_objects(census, index) : NULL;
	if (before && before->last_end > low)
		cw_census_walk(census, before, visit_overlapping, &walk);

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
