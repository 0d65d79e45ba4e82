/* A heap file names no regions, so its map shows the stretches of addresses in which it has objects. */
#include "heapfile/heap_file.h"

#include "analyses/map/map.h"

static uint64_t end_of(struct cw_model *model, uint64_t addr)
{
	struct cw_object object;
	return addr + (cw_object_at(model, addr, &object, CW_IGNORE_FAULT) ? object.span : 0);
}

static void add_stretch(struct cw_heap *heap, uint64_t low, uint64_t high)
{
	enum { WIDEST_HOLE = 1 << CW_GRANULE_SHIFT };
	struct cw_region *last = heap->regions.count ? &heap->regions.items[heap->regions.count - 1] : NULL;
	if (last && (low < last->high || low - last->high < WIDEST_HOLE))
		last->high = CW_MAX(last->high, high);
	else if (low < high)
		CW_PUSH(&heap->regions,
			(struct cw_region){.low = low, .high = high, .space = CW_SPACE_FLAT, .age = -1});
}

static void *build_stretches(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct cw_runtime *runtime = owner;
	const struct cw_numbering *numbering = cw_numbering(runtime->model, job, error);
	if (!numbering)
		return NULL;

	struct cw_heap *heap = cw_alloc(1, sizeof *heap);
	if (!cw_heap_file_has_addresses(cw_heap_file_of(runtime)))
		return heap;

	/* Each step takes the objects that start in one granule. */
	for (uint32_t first = 0, end; first < numbering->count; first = end) {
		uint64_t low = cw_address_of(numbering, first);
		end = cw_numbers_up_to(numbering, low | ((1 << CW_GRANULE_SHIFT) - 1));
		add_stretch(heap, low, end_of(runtime->model, cw_address_of(numbering, end - 1)));
	}
	return heap;
}

static void destroy_stretches(void *result)
{
	struct cw_heap *heap = result;
	CW_VECTOR_DEINIT(&heap->regions);
	free(heap);
}

const struct cw_heap *cw_map_heap(struct cw_runtime *runtime)
{
	static const struct cw_recipe recipe = {build_stretches, destroy_stretches};
	bool has_stretches = cw_heap_file_of(runtime) && cw_model_is_ready(runtime->model, CW_READY_INDEXED);
	const struct cw_heap *stretches = has_stretches ? cw_store_get(runtime->store, &recipe, NULL, NULL) : NULL;
	return stretches ? stretches : cw_heap(runtime);
}
