/*
 * Up to JDK 18, the VM closes a buffer with an int[] that covers its unused end (CollectedHeap::fill_with_array). No
 * bit tells that from one of the program's, so only its place can. Where that leaves any doubt, it stays an int[].
 */
#include "hotspot/heap/heap.h"

/* The suspects of one region, by address. */
struct lineup {
	const struct cw_heap *heap;
	const struct cw_hs_heap *walker;
	const struct cw_region *region;
	struct cw_lookalike *suspects;
	size_t count;
};

/* A filler is never locked, hashed or copied, and its elements reach its end. */
static bool is_untouched(const struct lineup *lineup, const struct cw_lookalike *suspect)
{
	const struct cw_hs *hs = lineup->walker->hs;
	uint64_t mark = cw_read_word(hs->dump, suspect->low, CW_IGNORE_FAULT);
	uint64_t length = cw_read_uint(hs->dump, suspect->low + hs->header_size, 4, CW_IGNORE_FAULT);
	uint64_t elements = suspect->low + CW_ALIGN_UP((uint64_t)hs->header_size + 4, hs->word);
	return mark == CW_HS_UNLOCKED && elements + length * 4 == suspect->high;
}

static struct cw_lookalike *suspect_ending_at(const struct lineup *lineup, uint64_t end)
{
	size_t at = CW_FIRST_ABOVE(lineup->suspects, lineup->count, high, end - 1);
	bool is_found = at < lineup->count && lineup->suspects[at].high == end;
	return is_found && is_untouched(lineup, &lineup->suspects[at]) ? &lineup->suspects[at] : NULL;
}

static uint64_t size_of_object_at(const struct lineup *lineup, uint64_t addr)
{
	struct cw_object object;
	return cw_hs_object_at(lineup->heap, addr, &object, CW_IGNORE_FAULT) ? object.span : 0;
}

/* Nothing refers to a filler, while an array's holder was most often made just before it or just after. */
static bool has_holder_nearby(const struct lineup *lineup, const struct cw_lookalike *suspect)
{
	enum { NEARBY = 256 };
	const struct cw_runtime *runtime = lineup->heap->runtime;
	unsigned size = runtime->encoding.reference_size;
	uint64_t low = CW_MAX(suspect->low, lineup->region->low + NEARBY) - NEARBY;
	uint64_t high = CW_MIN(suspect->high + NEARBY, lineup->region->walkable_high);

	for (uint64_t slot = low; slot < high; slot += size) {
		if (slot == suspect->low)
			slot = suspect->high;
		uint64_t raw = cw_read_uint(runtime->dump, slot, size, CW_IGNORE_FAULT);
		if (cw_decode_reference(&runtime->encoding, raw, size) == suspect->low)
			return true;
	}
	return false;
}

/* The end of eden's closed buffers: its top, or a buffer that is still in use. */
static bool ends_the_chain(const struct lineup *lineup, uint64_t addr)
{
	return addr >= lineup->region->walkable_high || cw_hs_holds_value(&lineup->walker->buffers.starts, addr);
}

/* A buffer has one of the sizes that threads ask for, or the largest or the least allowed. */
static size_t choice_count(const struct lineup *lineup)
{
	return lineup->walker->buffers.sizes.count + 2;
}

/*
 * The suspect that would close a buffer at `start`, if that were of the `choice`th size; or NULL. The size of its first
 * object is added to what a thread asks for, and it ends with its region at the latest:
 * ThreadLocalAllocBuffer::compute_size.
 */
static struct cw_lookalike *closer_of(const struct lineup *lineup, uint64_t start, uint64_t first_size, size_t choice)
{
	const struct cw_hs_buffers *buffers = &lineup->walker->buffers;
	size_t asked = buffers->sizes.count;
	uint64_t size = buffers->least_size;
	if (choice < asked)
		size = first_size + buffers->sizes.items[choice];
	else if (choice == asked)
		size = buffers->sizes.items[asked - 1];

	struct cw_lookalike *closer = suspect_ending_at(lineup, CW_MIN(start + size, lineup->region->high));
	return closer && !has_holder_nearby(lineup, closer) ? closer : NULL;
}

/* Between buffers lie the objects that were too large for them: larger than the 64th that a buffer may waste. */
static bool may_lie_outside_buffers(const struct lineup *lineup, uint64_t size, unsigned in_a_row)
{
	enum { WASTE_FRACTION = 64, LONGEST_ROW = 64 };
	return size > lineup->walker->buffers.sizes.items[0] / WASTE_FRACTION && in_a_row < LONGEST_ROW;
}

static bool chain_goes_on(const struct lineup *lineup, uint64_t start)
{
	for (unsigned outside = 0; !ends_the_chain(lineup, start); outside++) {
		uint64_t size = size_of_object_at(lineup, start);
		for (size_t choice = 0; choice < choice_count(lineup); choice++)
			if (closer_of(lineup, start, size, choice))
				return true;
		if (!may_lie_outside_buffers(lineup, size, outside))
			return false;
		start += size;
	}
	return true;
}

/*
 * How many suspects could close a buffer at `start`, with the chain going on after them; `closer` is then one of them.
 * Nearly any buffer could be the region's last, so that counts only if nothing else does.
 */
static unsigned count_closers(const struct lineup *lineup, uint64_t start, uint64_t first_size,
			      struct cw_lookalike **closer)
{
	struct cw_lookalike *inner = NULL, *last = NULL;
	unsigned inner_count = 0;

	for (size_t choice = 0; choice < choice_count(lineup); choice++) {
		struct cw_lookalike *fitting = closer_of(lineup, start, first_size, choice);
		if (!fitting || fitting == inner || !chain_goes_on(lineup, fitting->high))
			continue;
		if (fitting->high == lineup->region->high) {
			last = fitting;
		} else {
			inner = fitting;
			inner_count++;
		}
	}

	*closer = inner ? inner : last;
	return inner ? inner_count : last != NULL;
}

/* The suspect that closes the next buffer from `start` on, or NULL if there is none or more than one. */
static struct cw_lookalike *next_closer(const struct lineup *lineup, uint64_t start)
{
	for (unsigned outside = 0; !ends_the_chain(lineup, start); outside++) {
		uint64_t size = size_of_object_at(lineup, start);
		struct cw_lookalike *closer;
		unsigned count = count_closers(lineup, start, size, &closer);

		if (count) {
			/* A row of the program's equal arrays would fit again and again, if it fitted once. */
			bool is_in_row = closer->high - closer->low == size && suspect_ending_at(lineup, start + size);
			return count == 1 && !is_in_row ? closer : NULL;
		}
		if (!may_lie_outside_buffers(lineup, size, outside))
			return NULL;
		start += size;
	}
	return NULL;
}

static void follow_chain(const struct lineup *lineup, uint64_t start)
{
	struct cw_lookalike *closer = next_closer(lineup, start);
	while (closer && closer->high > start && closer->high < lineup->region->high) {
		closer->is_filler = true;
		start = closer->high;
		closer = next_closer(lineup, start);
	}
}

/*
 * G1 fills what it cannot use of a region: G1AllocRegion::fill_up_remaining_space. An array of the program's may end
 * there by chance, but only one that was too large for a buffer.
 */
static void pick_at_end_of_region(const struct lineup *lineup)
{
	const struct cw_hs_buffers *buffers = &lineup->walker->buffers;
	struct cw_lookalike *last = suspect_ending_at(lineup, lineup->region->high);
	if (last && last->high - last->low <= buffers->least_size + buffers->reserve &&
	    !has_holder_nearby(lineup, last))
		last->is_filler = true;
}

/* Eden is a chain of buffers, which can be followed from its bottom and from each buffer that is in use. */
static void pick_in_eden(const struct lineup *lineup)
{
	const struct cw_heap *heap = lineup->heap;
	const struct cw_region *region = lineup->region;
	if (!lineup->walker->buffers.sizes.count)
		return;

	follow_chain(lineup, region->low);
	for (const struct cw_heap_gap *gap = cw_heap_gap_from(heap, region->low); gap && gap->low < region->high;
	     gap = cw_heap_gap_from(heap, gap->high))
		follow_chain(lineup, gap->high);

	if (lineup->walker->hs->collector == CW_HS_G1)
		pick_at_end_of_region(lineup);
}

/*
 * Whatever was copied to a survivor space has an age. The full collections of Serial and CMS clear the ages of objects
 * that stay there, and so may those of Parallel in JDK 8 without UseParallelOldGC.
 */
static void pick_among_survivors(const struct lineup *lineup)
{
	const struct cw_hs *hs = lineup->walker->hs;
	bool has_old_flag = cw_name_table_get(&hs->flags_by_name, "UseParallelOldGC");
	bool parallel_keeps_ages = !has_old_flag || cw_hs_flag(hs, "UseParallelOldGC", 1, CW_IGNORE_FAULT);
	bool keeps_ages = hs->collector == CW_HS_G1 || (hs->collector == CW_HS_PARALLEL && parallel_keeps_ages);
	for (size_t i = 0; keeps_ages && i < lineup->count; i++)
		lineup->suspects[i].is_filler = is_untouched(lineup, &lineup->suspects[i]);
}

/* An archived range is padded to a whole page: G1ArchiveAllocator::complete_archive, in gc/g1/g1Allocator.cpp. */
static void pick_in_archive(const struct lineup *lineup)
{
	enum { LEAST_PAGE = 4096 };
	struct cw_lookalike *last = suspect_ending_at(lineup, lineup->region->walkable_high);
	if (last && last->high % LEAST_PAGE == 0)
		last->is_filler = true;
}

void cw_hs_pick_fillers(const struct cw_heap *heap, struct cw_lookalike *suspects, size_t count)
{
	const struct cw_hs_heap *walker = heap->walker;
	/* A pause resizes the buffers, and a full one may leave objects of any age in eden. */
	if (walker->hs->pause)
		return;

	for (size_t first = 0; first < count;) {
		struct lineup lineup = {.heap = heap,
					.walker = walker,
					.region = cw_heap_region_at(heap, suspects[first].low),
					.suspects = suspects + first};
		lineup.count = CW_FIRST_ABOVE(lineup.suspects, count - first, low, lineup.region->high - 1);
		if (lineup.region->space == CW_SPACE_EDEN)
			pick_in_eden(&lineup);
		else if (lineup.region->space == CW_SPACE_SURVIVOR)
			pick_among_survivors(&lineup);
		else
			pick_in_archive(&lineup);
		first += lineup.count;
	}
}
