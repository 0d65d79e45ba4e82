#include "vm/heap_ops.h"

#include "base/limits.h"

const char *cw_space_name(enum cw_space space)
{
	static const char *const names[] = {"free", "eden", "survivor", "tenured", "large", "archive", "heap"};
	return names[space];
}

static int by_low(const void *a, const void *b)
{
	return CW_ORDER(((const struct cw_region *)a)->low, ((const struct cw_region *)b)->low);
}

static bool has_sound_bounds(const struct cw_dump *dump, const struct cw_region *region)
{
	bool is_ordered = region->low < region->high && region->low <= region->walkable_high &&
			  region->walkable_high <= region->high;
	if (!is_ordered || region->low % 8 || region->high - region->low > CW_LIMIT_UNPACKED_BYTES)
		return false;

	bool is_walked = region->contains_objects && region->walkable_high > region->low;
	return !is_walked ||
	       (cw_dump_segment_at(dump, region->low) && cw_dump_segment_at(dump, region->walkable_high - 1));
}

/* What is left is safe to walk: in order, apart, aligned, and within what the process had mapped. */
static void order_regions(struct cw_heap *heap)
{
	size_t kept = 0;
	cw_sort(heap->regions.items, heap->regions.count, sizeof *heap->regions.items, by_low);

	CW_EACH (region, &heap->regions) {
		bool overlaps = kept && region->low < heap->regions.items[kept - 1].high;
		if (!overlaps && has_sound_bounds(heap->runtime->dump, region))
			heap->regions.items[kept++] = *region;
		else
			cw_damage_note(
				&heap->damage, "region list",
				&(struct cw_fault){CW_FAULT_CORRUPT, region->descriptor,
						   "a region with impossible bounds, or that the core does not map"});
	}
	heap->regions.count = kept;
}

void cw_heap_order_gaps(struct cw_heap *heap)
{
	size_t kept = 0;
	CW_SORT_BY_FIRST(&heap->gaps);

	CW_EACH (gap, &heap->gaps) {
		bool is_covered = kept && gap->high <= heap->gaps.items[kept - 1].high;
		if (gap->low >= gap->high || is_covered)
			continue;

		const struct cw_region *region = cw_heap_region_at(heap, gap->low);
		bool lies_in_region = region && gap->high <= region->high && gap->high % 8 == 0;
		if (lies_in_region)
			heap->gaps.items[kept++] = *gap;
		else if (heap->regions.count)
			cw_damage_note(
				&heap->damage, "thread-local heaps",
				&(struct cw_fault){CW_FAULT_CORRUPT, gap->thread, "a buffer that lies in no region"});
	}
	heap->gaps.count = kept;
}

static void *build_heap(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	struct cw_runtime *runtime = owner;
	struct cw_heap *heap = cw_alloc(1, sizeof *heap);
	*heap = (struct cw_heap){.runtime = runtime, .ops = runtime->ops->heap, .alignment = 8};
	if (heap->ops)
		heap->ops->load(runtime, heap);
	else
		heap->unwalkable = "there is no Java heap";

	order_regions(heap);
	cw_heap_order_gaps(heap);
	return heap;
}

static void destroy_heap(void *result)
{
	struct cw_heap *heap = result;
	if (heap->walker)
		heap->ops->release(heap->walker);
	CW_VECTOR_DEINIT(&heap->regions);
	CW_VECTOR_DEINIT(&heap->gaps);
	cw_damage_deinit(&heap->damage);
	free(heap);
}

const struct cw_heap *cw_heap(struct cw_runtime *runtime)
{
	static const struct cw_recipe recipe = {build_heap, destroy_heap};
	return cw_store_get(runtime->store, &recipe, NULL, NULL);
}

struct cw_heap cw_heap_borrow(const struct cw_heap *heap)
{
	struct cw_heap borrowed = *heap;
	memset(&borrowed.gaps, 0, sizeof borrowed.gaps);
	CW_EACH (gap, &heap->gaps)
		CW_PUSH(&borrowed.gaps, *gap);

	borrowed.damage = (struct cw_damage_log){0};
	cw_damage_merge(&borrowed.damage, &heap->damage);
	return borrowed;
}

void cw_heap_give_back(struct cw_heap *borrowed)
{
	CW_VECTOR_DEINIT(&borrowed->gaps);
	cw_damage_deinit(&borrowed->damage);
}

/* G1 and Shenandoah keep a region in their tables when they give its memory back, which makes that inaccessible. */
static bool is_given_back(const struct cw_heap *heap, const struct cw_region *region)
{
	const struct cw_segment *segment =
		region->space == CW_SPACE_FREE ? cw_dump_segment_at(heap->runtime->dump, region->low) : NULL;
	return segment && !(segment->permissions & CW_WRITE);
}

uint64_t cw_heap_committed(const struct cw_heap *heap)
{
	uint64_t bytes = 0;
	CW_EACH (region, &heap->regions)
		bytes += is_given_back(heap, region) ? 0 : region->high - region->low;
	return bytes;
}

uint64_t cw_heap_extent(const struct cw_heap *heap)
{
	uint64_t bytes = 0;
	CW_EACH (region, &heap->regions)
		bytes += region->contains_objects ? region->walkable_high - region->low : 0;
	return bytes;
}

const struct cw_region *cw_heap_region_at(const struct cw_heap *heap, uint64_t addr)
{
	/* Objects are mostly read near one another. The hint is checked before use, so it may be left from any heap. */
	static _Thread_local size_t hint;
	const struct cw_region *regions = heap->regions.items;
	size_t at = hint, count = heap->regions.count;
	if (at >= count || regions[at].high <= addr || (at && regions[at - 1].high > addr))
		hint = at = CW_FIRST_ABOVE(regions, count, high, addr);
	return at < count && regions[at].low <= addr ? &regions[at] : NULL;
}

const struct cw_heap_gap *cw_heap_gap_from(const struct cw_heap *heap, uint64_t addr)
{
	size_t at = CW_FIRST_ABOVE(heap->gaps.items, heap->gaps.count, high, addr);
	return at < heap->gaps.count ? &heap->gaps.items[at] : NULL;
}
