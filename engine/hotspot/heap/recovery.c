/*
 * Where a healthy heap has no header for the walk to read, and how the walk gets past that. Each case needs its own
 * evidence, so that real damage is still reported.
 */
#include "hotspot/heap/heap.h"

/* Like cw_hs_sound_up_to. `last` is the start of the last object before that place. */
static uint64_t walk_while_sound(const struct cw_heap *heap, const struct cw_region *region, uint64_t low,
				 uint64_t high, uint64_t *last)
{
	const struct cw_hs_heap *walker = heap->walker;
	struct cw_heap_cursor cursor = {
		.region = region, .at = low, .limit = high, .is_trial = true, .wants_old_copies = true};
	struct cw_object objects[32];
	struct cw_window window = {0};
	*last = low;

	while (cursor.at < high && !cw_failed(&cursor.fault)) {
		size_t count = cw_hs_walk_heap(heap, &cursor, objects, CW_COUNT(objects));
		for (const struct cw_object *object = objects; object < objects + count; object++) {
			uint64_t mark =
				cw_window_uint(walker->dump, &window, object->addr, walker->hs->word, CW_IGNORE_FAULT);
			if (cw_hs_is_forwarded(walker->hs, object->addr, mark) || object->span > high - object->addr)
				return object->addr;
			*last = object->addr;
		}
	}
	return CW_MIN(cursor.at, high);
}

uint64_t cw_hs_sound_up_to(const struct cw_heap *heap, const struct cw_region *region, uint64_t low, uint64_t high)
{
	uint64_t last;
	return walk_while_sound(heap, region, low, high, &last);
}

/* Stale bytes are often rows of objects too, but such a row seldom ends just where it must. */
uint64_t cw_hs_sound_from(const struct cw_heap *heap, const struct cw_region *region, uint64_t low, uint64_t high)
{
	struct cw_heap_cursor search = {.region = region, .at = low, .limit = high};
	for (cw_hs_resume_walk(heap, &search); search.at < high; cw_hs_resume_walk(heap, &search)) {
		uint64_t last;
		if (walk_while_sound(heap, region, search.at, high, &last) == high)
			return search.at;
		/* The last stale object may reach over the first real one. */
		search.at = last + heap->alignment;
	}
	return high;
}

/* The next place above the cursor that no object can reach over. */
struct boundary {
	uint64_t addr;
	bool is_top_of_buffer; /* so that the cursor is in a buffer that is in use */
};

static struct boundary boundary_above(const struct cw_heap *heap, const struct cw_heap_cursor *cursor)
{
	const cw_addresses *starts = &((const struct cw_hs_heap *)heap->walker)->buffers.starts;
	struct boundary boundary = {.addr = cursor->region->walkable_high};
	size_t next = cw_first_above(starts->items, starts->count, sizeof *starts->items, 0, cursor->at);
	if (next < starts->count)
		boundary.addr = CW_MIN(boundary.addr, starts->items[next]);

	const struct cw_heap_gap *gap = cw_heap_gap_from(heap, cursor->at);
	if (gap && gap->low > cursor->at && gap->low < boundary.addr)
		boundary = (struct boundary){.addr = gap->low, .is_top_of_buffer = gap->thread};
	return boundary;
}

/*
 * A thread takes memory first, then clears it, and writes the header last (MemAllocator::finish). Returns the end of
 * the object that one is making at the cursor, or 0.
 */
static uint64_t end_of_allocation(const struct cw_heap *heap, const struct cw_heap_cursor *cursor)
{
	const struct cw_hs_heap *walker = heap->walker;
	if (!cw_hs_has_hand_near(walker, cursor->at))
		return 0;

	/* It is the last in its buffer. One that is too large for a buffer may be followed by others. */
	struct boundary boundary = boundary_above(heap, cursor);
	bool has_size_in_hand = cw_hs_is_in_hand(walker, (boundary.addr - cursor->at) / walker->hs->word);
	if (boundary.is_top_of_buffer || has_size_in_hand)
		return boundary.addr;
	return cw_hs_sound_from(heap, cursor->region, cursor->at + heap->alignment, boundary.addr);
}

/* The next place from which a walk makes sense, or the end of the region. */
static uint64_t next_good_start(const struct cw_heap *heap, const struct cw_heap_cursor *cursor)
{
	struct cw_heap_cursor search = {
		.region = cursor->region, .at = cursor->at + heap->alignment, .limit = cursor->region->walkable_high};
	cw_hs_resume_walk(heap, &search);
	return search.at;
}

/*
 * Likewise for an object that is being copied by a collector with no buffers. CMS takes a free chunk, whose class is
 * null until the copy is whole: ConcurrentMarkSweepGeneration::par_promote.
 */
static uint64_t end_of_promotion(const struct cw_heap *heap, const struct cw_heap_cursor *cursor)
{
	const struct cw_hs_heap *walker = heap->walker;
	bool has_class = cw_hs_klass_of(walker->hs, cursor->at, CW_IGNORE_FAULT);
	return walker->is_evacuating && !has_class ? next_good_start(heap, cursor) : 0;
}

/* ZGC takes the top of a page, of which an object may have an eighth: ZRelocateWork::try_relocate_object_inner. */
static uint64_t end_of_relocation(const struct cw_heap *heap, const struct cw_heap_cursor *cursor)
{
	const struct cw_hs_heap *walker = heap->walker;
	const struct cw_region *region = cursor->region;
	uint64_t top = region->walkable_high;
	bool fits_one_object = top - cursor->at <= (region->high - region->low) / 8;
	if (!walker->is_relocating || region->walk_kind != CW_HS_LINEAR || !fits_one_object)
		return 0;
	return cw_hs_sound_from(heap, region, cursor->at + heap->alignment, top) == top ? top : 0;
}

/* The end of the unfinished object at the cursor, whoever is making it; or 0. */
static uint64_t end_of_unfinished(const struct cw_heap *heap, const struct cw_heap_cursor *cursor)
{
	uint64_t end = end_of_allocation(heap, cursor);
	if (end)
		return end;
	return cursor->region->walk_kind == CW_HS_FREE_LISTS ? end_of_promotion(heap, cursor)
							     : end_of_relocation(heap, cursor);
}

static void go_on_at(struct cw_heap_cursor *cursor, uint64_t addr)
{
	cursor->at = addr;
	cursor->fault = (struct cw_fault){0};
}

static void pass_orphans(const struct cw_heap *heap, struct cw_heap_cursor *cursor)
{
	const struct cw_hs_heap *walker = heap->walker;
	if (walker->unloading == CW_HS_PERHAPS_UNLOADED) {
		cursor->fault.what =
			"no known class in the object's header: it may be a dead object of an unloaded class";
		return;
	}

	uint64_t end = next_good_start(heap, cursor);
	cursor->orphaned += end - cursor->at;
	go_on_at(cursor, end);
}

void cw_hs_recover(const struct cw_heap *heap, struct cw_heap_cursor *cursor)
{
	if (cursor->fault.kind != CW_FAULT_CORRUPT)
		return;
	bool is_in_hand = cw_hs_is_in_hand(heap->walker, cursor->at);
	/* A running thread may well hold a live neighbour of an orphan, but not the orphan itself. */
	bool is_orphan = !is_in_hand && cw_hs_stands_at_orphan(heap->walker, cursor);

	if (cursor->is_trial) {
		/* To arrive at such a place is as much proof as there can be. */
		if (is_orphan || is_in_hand)
			go_on_at(cursor, cursor->limit);
	} else if (is_orphan) {
		pass_orphans(heap, cursor);
	} else {
		uint64_t end = end_of_unfinished(heap, cursor);
		if (end)
			go_on_at(cursor, end);
	}
}
