/* The start of a heap walk, with no census. It stops at the first thing that a census might see otherwise. */
#include "model/scan.h"
#include "vm/heap_ops.h"
#include "vm/source.h"

enum { BATCH = 512 };

static void *survey_heap(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	const struct cw_model *model = owner;
	struct cw_heap *heap = cw_alloc(1, sizeof *heap);
	*heap = cw_heap_borrow(cw_heap(model->state));

	if (heap->ops->survey) {
		heap->ops->survey(heap, NULL);
		cw_heap_order_gaps(heap);
	}
	return heap;
}

static void destroy_heap(void *heap)
{
	cw_heap_give_back(heap);
	free(heap);
}

static bool is_at_rest(const struct cw_heap *heap)
{
	return heap->ops && !heap->unwalkable && !heap->collection && !heap->unreliable && !heap->damage.count;
}

/* The heap as the census will walk it; NULL if the census would have anything to say of it. */
static const struct cw_heap *heap_at_rest(struct cw_model *model)
{
	static const struct cw_recipe recipe = {survey_heap, destroy_heap};
	if (!is_at_rest(cw_heap(model->state)) || cw_classes(model)->damage.count)
		return NULL;

	const struct cw_heap *surveyed = cw_store_get(cw_model_store(model), &recipe, NULL, NULL);
	return is_at_rest(surveyed) ? surveyed : NULL;
}

/* The first region with anything to walk at or above `addr`, or NULL. */
static const struct cw_region *region_from(const struct cw_heap *heap, uint64_t addr)
{
	size_t above = CW_FIRST_ABOVE(heap->regions.items, heap->regions.count, low, addr);
	for (size_t i = above ? above - 1 : 0; i < heap->regions.count; i++) {
		const struct cw_region *region = &heap->regions.items[i];
		if (region->contains_objects && region->walkable_high > CW_MAX(addr, region->low))
			return region;
	}
	return NULL;
}

/* How many of the objects come before the first that is wanted, and that the census may find to be a filler. */
static size_t count_sure(const struct cw_scan *scan, const struct cw_heap *heap, const struct cw_object *objects,
			 size_t count)
{
	const struct cw_class *lookalike = heap->filler_lookalike;
	if (!lookalike || (scan->is_wanted && !scan->is_wanted[lookalike->index]))
		return count;

	size_t sure = 0;
	while (sure < count && objects[sure].class != lookalike)
		sure++;
	return sure;
}

bool cw_vm_walk_ahead(struct cw_scan *scan, cw_object_batch *visit, void *context)
{
	const struct cw_heap *heap = heap_at_rest(scan->model);
	const struct cw_region *region = heap ? region_from(heap, scan->low) : NULL;
	if (!region)
		return false;

	uint64_t start = CW_MAX(scan->low, region->low);
	struct cw_heap_cursor cursor = {.region = region, .at = start, .limit = region->walkable_high};
	struct cw_object objects[BATCH];
	size_t count = heap->ops->walk(heap, &cursor, objects, BATCH);

	bool may_hold_fillers = region->space != CW_SPACE_TENURED && region->space != CW_SPACE_LARGE;
	size_t sure = may_hold_fillers ? count_sure(scan, heap, objects, count) : count;
	uint64_t end = sure < count ? objects[sure].addr : cursor.at;
	if (cursor.orphaned || end <= start)
		return false;

	visit(context, objects, sure);
	scan->low = end;
	scan->done += end - start;
	if (!scan->total)
		scan->total = cw_heap_extent(heap);
	return true;
}
