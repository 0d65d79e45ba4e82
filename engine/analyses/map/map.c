/* What each cell shows: the objects are summed into the cells, and then each cell gets its mark. */
#include "analyses/map/map.h"

#include "analyses/graph/dominators.h"
#include "analyses/memory/layout.h"
#include "analyses/whatis/places.h"

/* Several threads may add to one cell. */
struct sums {
	_Atomic uint64_t object_bytes, chosen_bytes; /* those that the overlay picks out */
	_Atomic uint32_t holes;
	atomic_bool has_start; /* of an object; only in the closest view */
};

struct painter {
	struct cw_map *map;
	struct cw_runtime *runtime;
	struct cw_job *job;
	struct sums *sums; /* by cell */

	/* Each is NULL if the overlay does without, or it cannot be had. */
	const struct cw_census *census;
	const struct cw_dominators *tree;
	uint8_t *retained;

	size_t first_chunk;
	uint32_t first_number, end_number; /* in a heap file, of the objects in view */
};

static size_t first_cell_from(const struct cw_map *map, uint64_t addr)
{
	return CW_FIRST_ABOVE(map->cells.items, map->cells.count, high, addr);
}

const struct cw_map_cell *cw_map_cell_at(const struct cw_map *map, uint64_t addr)
{
	size_t at = first_cell_from(map, addr);
	return at < map->cells.count && map->cells.items[at].low <= addr ? &map->cells.items[at] : NULL;
}

/* Shares out `bytes`, which lie evenly over [low, high). */
static void spread(struct painter *painter, uint64_t low, uint64_t high, uint64_t bytes, bool is_chosen)
{
	const struct cw_map *map = painter->map;
	if (low >= high)
		return;

	for (size_t i = first_cell_from(map, low); i < map->cells.count && map->cells.items[i].low < high; i++) {
		uint64_t part = CW_MIN(high, map->cells.items[i].high) - CW_MAX(low, map->cells.items[i].low);
		if (bytes != high - low)
			part = (uint64_t)((double)part / (double)(high - low) * (double)bytes);

		painter->sums[i].object_bytes += part;
		if (is_chosen)
			painter->sums[i].chosen_bytes += part;
	}
}

static bool is_chosen(const struct painter *painter, const struct cw_object *object)
{
	if (!painter->tree)
		return object->class == painter->map->view.class;

	uint32_t node = cw_node_at(painter->tree, object->addr);
	return painter->retained ? cw_set_has_node(painter->retained, node) : cw_node_is_live(painter->tree, node);
}

/* Neighbours that are alike go as one run, since atomic sums are slow. */
static void sum_batch(void *context, const struct cw_object *objects, size_t count)
{
	struct painter *painter = context;
	const struct cw_map *map = painter->map;

	for (size_t i = 0; i < count;) {
		uint64_t low = objects[i].addr;
		const struct cw_map_cell *cell = cw_map_cell_at(map, low);
		bool follows_hole = i && objects[i - 1].addr + objects[i - 1].span < low;
		if (cell && map->is_closest)
			painter->sums[cell - map->cells.items].has_start = true;
		if (cell && follows_hole)
			painter->sums[cell - map->cells.items].holes++;

		bool chosen = is_chosen(painter, &objects[i]);
		uint64_t high = low + objects[i++].span;
		while (!map->is_closest && i < count && objects[i].addr == high &&
		       is_chosen(painter, &objects[i]) == chosen)
			high += objects[i++].span;
		spread(painter, low, high, high - low, chosen);
	}
}

/* Whether the census's total for the chunk is as exact as the cells can show, so that it needs no walk. */
static bool total_will_do(const struct painter *painter, const struct cw_census_chunk *chunk)
{
	const struct cw_map *map = painter->map;
	if (map->view.overlay != CW_OVERLAY_OCCUPANCY || map->view.zoom > CW_ZOOM_HEAP)
		return false;

	const struct cw_census_chunk *typical = &painter->census->chunks[0];
	uint64_t grain = CW_MIN(chunk->region->high - chunk->region->low, typical->high - typical->low);
	return !map->cell_size || map->cell_size >= grain;
}

static void sum_chunk(void *context, unsigned worker, size_t index)
{
	(void)worker;
	struct painter *painter = context;
	const struct cw_census_chunk *chunk = &painter->census->chunks[painter->first_chunk + index];

	if (total_will_do(painter, chunk))
		spread(painter, chunk->low, chunk->high, chunk->occupied, false);
	else
		cw_census_walk(painter->census, chunk, sum_batch, painter);
	cw_job_advance(painter->job, 1);
}

static void sum_objects(struct painter *painter)
{
	const struct cw_census *census = painter->census;
	const struct cw_map *map = painter->map;
	uint64_t low = map->cells.items[0].low, high = map->cells.items[map->cells.count - 1].high;

	/* A large object reaches in from far before. */
	struct cw_object first;
	if (cw_census_object_holding(census, low, &first))
		low = first.addr;

	painter->first_chunk = CW_FIRST_ABOVE(census->chunks, census->chunk_count, high, low);
	size_t end = CW_FIRST_ABOVE(census->chunks, census->chunk_count, low, high);
	size_t count = end - CW_MIN(end, painter->first_chunk);
	cw_job_stage(painter->job, "drawing the map", count);
	cw_parallel(painter->runtime->workers, count, sum_chunk, painter, painter->job);
}

static void sum_file_chunk(void *context, unsigned worker, size_t index)
{
	(void)worker;
	struct painter *painter = context;
	const struct cw_inventory *inventory = cw_inventory_peek(painter->runtime->model);
	const struct cw_chunk *chunk = &inventory->chunks.items[index];

	if (chunk->first < painter->end_number && chunk->first + chunk->count > painter->first_number)
		cw_inventory_walk(inventory, index, sum_batch, painter);
	cw_job_advance(painter->job, 1);
}

/* The same for a heap file, which has no census. */
static void sum_file_objects(struct painter *painter)
{
	const struct cw_map *map = painter->map;
	const struct cw_numbering *numbering = cw_numbering(painter->runtime->model, NULL, NULL);
	uint32_t before = cw_numbers_up_to(numbering, map->cells.items[0].low);
	painter->first_number = before ? before - 1 : 0;
	painter->end_number = cw_numbers_up_to(numbering, map->cells.items[map->cells.count - 1].high);

	size_t count = numbering->inventory->chunks.count;
	cw_job_stage(painter->job, "drawing the map", count);
	cw_parallel(painter->runtime->workers, count, sum_file_chunk, painter, painter->job);
}

static bool shows_objects(enum cw_overlay overlay)
{
	return overlay != CW_OVERLAY_KIND && overlay != CW_OVERLAY_AGE && overlay != CW_OVERLAY_SAVED;
}

static void gather_graph(struct painter *painter, struct cw_error *why)
{
	const struct cw_map_view *view = &painter->map->view;
	if (view->overlay == CW_OVERLAY_LIVE || view->overlay == CW_OVERLAY_RETAINED)
		painter->tree = cw_dominators(painter->runtime->model, painter->job, why);
	if (painter->tree && view->overlay == CW_OVERLAY_RETAINED)
		painter->retained = cw_retained_set(painter->tree, cw_node_at(painter->tree, view->holder));
}

/* Where the overlay's needs cannot be met, these two fall back on occupancy, and say `why`. */
static void gather_from_core(struct painter *painter, struct cw_error *why)
{
	struct cw_map_view *view = &painter->map->view;
	const struct cw_heap *heap = cw_heap(painter->runtime);
	if (!heap->regions.count || !painter->map->cells.count)
		return;

	bool needs_objects = shows_objects(view->overlay);
	painter->census = cw_census(painter->runtime, painter->job, why);
	if (painter->census)
		gather_graph(painter, why);
	if (why->status && needs_objects)
		view->overlay = CW_OVERLAY_OCCUPANCY;

	if (!painter->census) {
		CW_EACH (region, &heap->regions)
			spread(painter, region->low, region->walkable_high, region->walkable_high - region->low, false);
	} else if (needs_objects) {
		sum_objects(painter);
	}
}

static void gather_from_file(struct painter *painter, struct cw_error *why)
{
	struct cw_map_view *view = &painter->map->view;
	if (!painter->map->cells.count) {
		cw_error_set(why, CW_FAILED, "no map: the file does not give its objects' addresses");
		return;
	}

	if (shows_objects(view->overlay))
		gather_graph(painter, why);
	else
		cw_error_set(why, CW_FAILED, "the %s overlay needs a core", cw_overlay_name(view->overlay));
	if (why->status)
		view->overlay = CW_OVERLAY_OCCUPANCY;
	sum_file_objects(painter);
}

static enum cw_mark share_mark(uint64_t part, uint64_t whole)
{
	double share = (double)part / (double)CW_MAX(whole, 1);
	return part ? CW_MARK_LEVEL + (share > 0.3) + (share > 0.6) + (share > 0.9) : CW_MARK_EMPTY;
}

static enum cw_mark holes_mark(uint32_t holes)
{
	return CW_MARK_LEVEL + (holes >= 4) + (holes >= 16) + (holes >= 64);
}

static enum cw_mark occupancy_mark(const struct sums *sums, const struct cw_map_cell *cell,
				   const struct cw_region *region)
{
	if (sums->has_start)
		return CW_MARK_START;

	/* No object lies in such a region, but an array's elements fill it. */
	bool holds_elements = region->space == CW_SPACE_LARGE && !region->contains_objects;
	if (holds_elements && !sums->object_bytes)
		return CW_MARK_LEVEL + CW_MAP_LEVELS - 1;
	return share_mark(sums->object_bytes, cell->high - cell->low);
}

static enum cw_mark heap_mark(const struct painter *painter, const struct cw_map_cell *cell,
			      const struct cw_region *region)
{
	const struct sums *sums = &painter->sums[cell - painter->map->cells.items];
	enum cw_mark unmatched = sums->object_bytes ? CW_MARK_UNMATCHED : CW_MARK_EMPTY;
	enum cw_mark space = CW_MARK_SPACE + region->space;
	bool has_age = region->age >= 0 && region->space != CW_SPACE_FREE;

	switch (painter->map->view.overlay) {
	case CW_OVERLAY_KIND:
		return space;
	case CW_OVERLAY_AGE:
		return has_age ? CW_MARK_AGE + CW_MIN((unsigned)region->age, CW_MAP_AGES - 1) : space;
	case CW_OVERLAY_OCCUPANCY:
		return occupancy_mark(sums, cell, region);
	case CW_OVERLAY_FRAGMENTATION:
		return sums->holes ? holes_mark(sums->holes) : unmatched;
	default:
		return sums->chosen_bytes ? share_mark(sums->chosen_bytes, sums->object_bytes) : unmatched;
	}
}

/* How many of a cell's bytes the process had, and how many of those the dump has. */
struct presence {
	uint64_t mapped, saved;
};

static struct presence presence_of(const struct cw_dump *dump, const struct cw_map_cell *cell)
{
	struct presence presence = {0};
	const struct cw_segment *segment = cw_dump_segment_from(dump, cell->low);
	for (; segment && segment < dump->segments + dump->segment_count && segment->low < cell->high; segment++) {
		uint64_t low = CW_MAX(segment->low, cell->low);
		uint64_t saved_high = CW_MIN(segment->low + segment->saved, cell->high);
		presence.mapped += CW_MIN(segment->high, cell->high) - low;
		presence.saved += CW_MAX(saved_high, low) - low;
	}
	return presence;
}

static const struct cw_region *first_region_in(const struct cw_heap *heap, const struct cw_map_cell *cell)
{
	size_t at = CW_FIRST_ABOVE(heap->regions.items, heap->regions.count, high, cell->low);
	return at < heap->regions.count && heap->regions.items[at].low < cell->high ? &heap->regions.items[at] : NULL;
}

static enum cw_mark mark_of(const struct painter *painter, const struct cw_map_cell *cell)
{
	struct cw_runtime *runtime = painter->runtime;
	enum cw_overlay overlay = painter->map->view.overlay;
	const struct cw_region *region = first_region_in(cw_map_heap(runtime), cell);
	if (!cw_model_is_memory(runtime->model))
		return region ? heap_mark(painter, cell, region) : CW_MARK_NOTHING;

	struct presence presence = presence_of(runtime->dump, cell);
	if (!presence.mapped && !region)
		return CW_MARK_NOTHING;
	if (overlay == CW_OVERLAY_SAVED)
		return presence.saved ? share_mark(presence.saved, presence.mapped) : CW_MARK_MISSING;

	if (!region) {
		uint64_t middle = cell->low + (cell->high - cell->low) / 2;
		return CW_MARK_USE + cw_layout_use_at(runtime, middle);
	}

	bool should_hold_objects = region->contains_objects && region->walkable_high > cell->low;
	if (should_hold_objects && !presence.saved)
		return CW_MARK_MISSING;

	/* Among the whole address space, the heap is one use like any other, unless an overlay asks for more. */
	bool is_whole_space = !painter->map->cell_size;
	if (is_whole_space && overlay == CW_OVERLAY_OCCUPANCY)
		return CW_MARK_USE + CW_MEMORY_HEAP;
	return heap_mark(painter, cell, region);
}

static void mark_damage(struct cw_map *map, const struct cw_damage *report)
{
	uint64_t low = report->skipped ? report->low : report->fault.addr;
	uint64_t high = low + CW_MAX(report->skipped, 1);
	enum cw_mark mark = report->fault.kind == CW_FAULT_CORRUPT ? CW_MARK_DAMAGED : CW_MARK_MISSING;

	for (size_t i = first_cell_from(map, low); i < map->cells.count && map->cells.items[i].low < high; i++)
		map->cells.items[i].mark = mark;
}

static void note_sources(const struct painter *painter)
{
	struct cw_map *map = painter->map;
	map->inventory = cw_inventory(painter->runtime->model, NULL, NULL);
	CW_EACH (report, &map->inventory->damage.reports)
		mark_damage(map, report);

	if (painter->tree) {
		map->wholeness = &painter->tree->wholeness;
		map->is_partial = !cw_graph_is_whole(map->wholeness);
	} else {
		map->is_partial = map->inventory->damage.count || map->inventory->unreliable;
	}
}

static const char *missing_subject(const struct cw_map_view *view)
{
	if (view->overlay == CW_OVERLAY_CLASS && !view->class)
		return "no class is selected";
	if (view->overlay == CW_OVERLAY_RETAINED && !view->holder)
		return "no object is selected";
	return NULL;
}

struct cw_map *cw_map_draw(struct cw_runtime *runtime, struct cw_map_view view, struct cw_job *job,
			   struct cw_error *error)
{
	if (!cw_model_prepare(runtime->model, CW_READY_INDEXED, job, error))
		return NULL;

	struct cw_map *map = cw_alloc(1, sizeof *map);
	map->view = view;
	cw_map_lay_out(runtime, map);

	struct painter painter = {map, runtime, job, .sums = cw_alloc(map->cells.count, sizeof *painter.sums)};
	struct cw_error why = {0};
	bool is_memory = cw_model_is_memory(runtime->model);
	(is_memory ? gather_from_core : gather_from_file)(&painter, &why);
	map->remark = why.status ? cw_arena_copy(&map->arena, why.message) : missing_subject(&view);

	CW_EACH (cell, &map->cells)
		cell->mark = mark_of(&painter, cell);
	if (painter.census || !is_memory)
		note_sources(&painter);
	free(painter.sums);
	free(painter.retained);

	if (cw_job_goes_on(job, error))
		return map;
	cw_map_destroy(map);
	return NULL;
}

void cw_map_destroy(struct cw_map *map)
{
	if (!map)
		return;

	CW_VECTOR_DEINIT(&map->cells);
	CW_VECTOR_DEINIT(&map->lines);
	cw_arena_deinit(&map->arena);
	free(map);
}
