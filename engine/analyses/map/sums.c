/* Sums the objects into the cells. Each thread takes a run of cells, so that none is written by two. */
#include "analyses/map/drawing.h"
#include "base/scope.h"

enum { RUNS_FOR_EACH_WORKER = 8 };

void cw_map_spread(struct cw_map *map, uint64_t low, uint64_t high, uint64_t bytes)
{
	struct cw_map_cell *end = map->cells.items + map->cells.count;
	for (struct cw_map_cell *cell = map->cells.items + cw_map_first_cell_from(map, low);
	     low < high && cell < end && cell->low < high; cell++) {
		uint64_t part = CW_MIN(high, cell->high) - CW_MAX(low, cell->low);
		if (bytes != high - low)
			part = (uint64_t)((double)part / (double)(high - low) * (double)bytes);
		cell->object_bytes += part;
	}
}

/* What one class has in the cell at hand. */
struct presence {
	uint64_t bytes, first;
};

struct run {
	const struct cw_map_drawing *drawing;
	struct cw_map_cell *cell, *end;
	uint64_t last_end; /* of the object before */

	struct presence *by_class;
	CW_VECTOR(const struct cw_class *) present;
};

static void close_cell(struct run *run)
{
	struct cw_map_cell *cell = run->cell++;
	CW_EACH (class, &run->present) {
		struct presence *presence = &run->by_class[(*class)->index];
		if (presence->bytes > cell->main_bytes) {
			cell->main_class = *class;
			cell->main_bytes = presence->bytes;
			cell->example = presence->first;
		}
		presence->bytes = 0;
	}
	run->present.count = 0;
}

static bool is_chosen(const struct cw_map_drawing *drawing, const struct cw_object *object)
{
	if (!drawing->tree)
		return object->class == drawing->map->view.class;

	uint32_t node = cw_node_at(drawing->tree, object->addr);
	return drawing->retained ? cw_set_has_node(drawing->retained, node) : cw_node_is_live(drawing->tree, node);
}

CW_HOT void add_part(struct run *run, const struct cw_object *object, uint64_t bytes)
{
	struct cw_map_cell *cell = run->cell;
	const struct cw_groups *groups = run->drawing->map->groups;
	cell->object_bytes += bytes;
	if (groups)
		cell->group_bytes[cw_group_of(groups, object)] += bytes;
	else if (is_chosen(run->drawing, object))
		cell->chosen_bytes += bytes;

	struct presence *presence = &run->by_class[object->class->index];
	if (CW_RARELY(!presence->bytes)) {
		presence->first = object->addr;
		CW_PUSH(&run->present, object->class);
	}
	presence->bytes += bytes;

	if (object->addr >= cell->low) {
		cell->objects++;
		cell->holes += run->last_end && run->last_end < object->addr;
	}
}

static void list_object(const struct cw_map_drawing *drawing, const struct cw_object *object)
{
	struct cw_map *map = drawing->map;
	struct cw_map_object listed = {object->addr, object->addr + object->span, object->class, CW_MARK_UNMATCHED};
	if (map->groups)
		listed.mark = CW_MARK_GROUP + cw_group_of(map->groups, object);
	else if (is_chosen(drawing, object))
		listed.mark = CW_MARK_LEVEL + CW_MAP_LEVELS - 1;
	CW_PUSH(&map->objects, listed);
}

static void sum_batch(void *context, const struct cw_object *objects, size_t count)
{
	struct run *run = context;
	for (const struct cw_object *object = objects; object < objects + count; object++) {
		uint64_t high = object->addr + object->span;
		if (CW_RARELY(run->drawing->map->is_closest) && run->cell < run->end && high > run->cell->low &&
		    object->addr < run->end[-1].high)
			list_object(run->drawing, object);

		while (run->cell < run->end && run->cell->low < high) {
			uint64_t low = CW_MAX(object->addr, run->cell->low), part_high = CW_MIN(high, run->cell->high);
			if (low < part_high)
				add_part(run, object, part_high - low);
			if (high < run->cell->high)
				break;
			close_cell(run);
		}
		run->last_end = high;
	}
}

struct summing {
	const struct cw_map_drawing *drawing;
	size_t run_count;
};

static size_t first_chunk_from(const struct cw_inventory *inventory, uint64_t addr)
{
	return CW_FIRST_ABOVE(inventory->chunks.items, inventory->chunks.count, high, addr);
}

static void sum_run(void *context, unsigned worker, size_t index)
{
	(void)worker;
	const struct summing *work = context;
	const struct cw_map_drawing *drawing = work->drawing;
	const struct cw_inventory *inventory = drawing->inventory;
	struct cw_map_cell *cells = drawing->map->cells.items;
	size_t count = drawing->map->cells.count;

	struct run run = {drawing, cells + count * index / work->run_count,
			  cells + count * (index + 1) / work->run_count,
			  .by_class = cw_alloc(cw_classes(inventory->model)->count, sizeof *run.by_class)};
	uint64_t low = run.cell->low, high = run.end[-1].high;

	/* A large object reaches in from far before. */
	struct cw_object first;
	if (cw_inventory_object_holding(inventory, low, &first))
		low = CW_MIN(low, first.addr);

	for (size_t chunk = first_chunk_from(inventory, low); chunk < inventory->chunks.count; chunk++) {
		if (inventory->chunks.items[chunk].low >= high || cw_job_cancelled(drawing->job))
			break;
		cw_inventory_walk(inventory, chunk, sum_batch, &run);
		cw_job_advance(drawing->job, 1);
	}
	if (run.cell < run.end)
		close_cell(&run);

	free(run.by_class);
	CW_VECTOR_DEINIT(&run.present);
}

void cw_map_sum_objects(const struct cw_map_drawing *drawing)
{
	struct cw_map *map = drawing->map;
	if (map->groups)
		CW_EACH (cell, &map->cells)
			cell->group_bytes = cw_arena_alloc(&map->arena, CW_GROUP_COUNT, sizeof *cell->group_bytes);

	/* Neighbouring runs both walk the chunk between them, so few chunks get few runs. */
	size_t chunks = first_chunk_from(drawing->inventory, map->cells.items[map->cells.count - 1].high) -
			first_chunk_from(drawing->inventory, map->cells.items[0].low) + 1;
	size_t most_runs = CW_MIN((size_t)RUNS_FOR_EACH_WORKER * drawing->runtime->workers, map->cells.count);
	struct summing work = {drawing, map->is_closest ? 1 : CW_MIN(most_runs, chunks / 4 + 1)};

	cw_job_stage(drawing->job, "drawing the map", chunks + work.run_count);
	cw_parallel(drawing->runtime->workers, work.run_count, sum_run, &work, drawing->job);
}
