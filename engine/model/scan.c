#include "model/scan.h"

#include "model/source.h"

static void keep_wanted(void *context, const struct cw_object *objects, size_t count)
{
	struct cw_scan *scan = context;
	CW_RESERVE(&scan->batch, count);

	for (const struct cw_object *object = objects; object < objects + count; object++) {
		if (scan->is_wanted && !scan->is_wanted[object->class->index])
			continue;
		if (object->addr >= scan->low && object->addr < scan->high)
			scan->batch.items[scan->batch.count++] = *object;
	}
}

static bool walk_ahead(struct cw_scan *scan)
{
	const struct cw_inventory_source *source = &scan->model->source->inventory;
	bool is_at_known_place = scan->is_ahead || !scan->low;
	bool may_walk = source->walk_ahead && is_at_known_place && !cw_inventory_peek(scan->model);

	scan->is_ahead = may_walk && source->walk_ahead(scan, keep_wanted, scan);
	return scan->is_ahead;
}

/* The first chunk that may have an object at or above `addr`. */
static size_t chunk_from(const struct cw_inventory *inventory, uint64_t addr)
{
	if (cw_model_is_memory(inventory->model))
		return CW_FIRST_ABOVE(inventory->chunks.items, inventory->chunks.count, high, addr);
	if (!addr || !inventory->chunks.count)
		return 0;

	uint32_t number = cw_numbers_up_to(cw_numbering(inventory->model, NULL, NULL), addr - 1);
	return CW_FIRST_ABOVE(inventory->chunks.items, inventory->chunks.count, first, number) - 1;
}

static bool turn_to_inventory(struct cw_scan *scan, struct cw_job *job, struct cw_error *error)
{
	if (!cw_model_prepare(scan->model, CW_READY_INDEXED, job, error))
		return false;
	const struct cw_inventory *inventory = cw_inventory(scan->model, job, error);
	if (!inventory)
		return false;

	scan->inventory = inventory;
	scan->next_chunk = chunk_from(inventory, scan->low);
	scan->total = CW_MIN(chunk_from(inventory, scan->high) + 1, inventory->chunks.count);

	size_t class_count = cw_classes(scan->model)->count;
	for (size_t i = 0; i < class_count; i++)
		if (!scan->is_wanted || scan->is_wanted[i])
			scan->most_left += inventory->by_class[i].count;
	return true;
}

enum cw_scan_step cw_scan_next(struct cw_scan *scan, struct cw_job *job, struct cw_error *error)
{
	for (scan->batch.count = 0; !scan->batch.count;) {
		if (!cw_job_goes_on(job, error))
			return CW_SCAN_FAILED;
		if (scan->low >= scan->high)
			return CW_SCAN_END;

		if (!scan->inventory && walk_ahead(scan))
			continue;
		if (!scan->inventory && !turn_to_inventory(scan, job, error))
			return CW_SCAN_FAILED;
		if (scan->next_chunk >= scan->total || !scan->most_left)
			return CW_SCAN_END;

		cw_inventory_walk(scan->inventory, scan->next_chunk++, keep_wanted, scan);
		scan->done = scan->next_chunk;
		scan->most_left -= CW_MIN(scan->most_left, scan->batch.count);
	}
	return CW_SCAN_BATCH;
}

void cw_scan_deinit(struct cw_scan *scan)
{
	CW_VECTOR_DEINIT(&scan->batch);
}
