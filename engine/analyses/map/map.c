/* What each cell shows. */
#include "analyses/map/map.h"

#include "analyses/graph/dominators.h"
#include "analyses/whatis/places.h"

struct sums {
	_Atomic uint64_t objects, chosen; /* in bytes */
	_Atomic uint32_t holes;
	atomic_bool starts;
};

struct painter {
	struct cw_map *map;
	struct cw_runtime *runtime;
	const struct cw_census *census;
	const struct cw_dominators *tree;
	uint8_t *retained;
	struct sums *sums;
	size_t first_chunk;
	struct cw_job *job;
};

const struct cw_map_cell *cw_map_cell_at(const struct cw_map *map, uint64_t addr)
{
	size_t at = CW_FIRST_ABOVE(map->cells.items, map->cells.count, high, addr);
	return at < map->cells.count && map->cells.items[at].low <= addr ? &map->cells.items[at] : NULL;
}

/* Shares out `bytes`, which lie evenly over [low, high). */
static void spread(struct painter *painter, uint64_t low, uint64_t high, uint64_t bytes, bool is_chosen)
{
	const struct cw_map *map = painter->map;
	for (size_t i = CW_FIRST_ABOVE(map->cells.items, map->cells.count, high, low);
	     low < high && i < map->cells.count && map->cells.items[i].low < high; i++) {
		uint64_t part = CW_MIN(high, map->cells.items[i].high) - CW_MAX(low, map->cells.items[i].low);
		part = bytes == high - low ? part : (uint64_t)((double)part / (double)(high - low) * (double)bytes);
		painter->sums[i].objects += part;
		painter->sums[i].chosen += is_chosen ? part : 0;
	}
}

static bool is_chosen(const struct painter *painter, const struct cw_object *object)
{
	if (!painter->tree)
		return object->class == painter->map->view.class;
	uint32_t node = cw_node_at(painter->tree, object->addr);
	return painter->retained ? painter->retained[node / 8] >> node % 8 & 1 : cw_node_is_live(painter->tree, node);
}

static void paint_objects(void *context, const struct cw_object *objects, size_t count)
{
	struct painter *painter = context;
	const struct cw_map *map = painter->map;
	for (size_t i = 0; i < count;) {
		uint64_t low = objects[i].addr, high = low;
		bool chosen = is_chosen(painter, &objects[i]), is_close = map->cell_size == 8;
		const struct cw_map_cell *cell = cw_map_cell_at(map, low);
		if (cell && is_close)
			painter->sums[cell - map->cells.items].starts = true;
		if (cell && i && objects[i - 1].addr + objects[i - 1].span < low)
			painter->sums[cell - map->cells.items].holes++;
		do
			high += objects[i++].span;
		while (!is_close && i < count && objects[i].addr == high && is_chosen(painter, &objects[i]) == chosen);
		spread(painter, low, high, high - low, chosen);
	}
}

static void paint_chunk(void *context, unsigned worker, size_t index)
{
	(void)worker;
	struct painter *painter = context;
	const struct cw_census_chunk *chunk = &painter->census->chunks[painter->first_chunk + index];
	const struct cw_map *map = painter->map;
	bool is_coarse = map->view.overlay == CW_OVERLAY_OCCUPANCY && map->view.zoom <= CW_ZOOM_HEAP &&
			 (!map->cell_size || map->cell_size >= chunk->region->high - chunk->region->low ||
			  map->cell_size >= painter->census->chunks->high - painter->census->chunks->low);
	if (is_coarse)
		spread(painter, chunk->low, chunk->high, chunk->occupied, false);
	else
		cw_census_walk(painter->census, chunk, paint_objects, painter);
	cw_job_advance(painter->job, 1);
}

static void sum_objects(struct painter *painter)
{
	const struct cw_census *census = painter->census;
	const struct cw_map *map = painter->map;
	uint64_t low = map->cells.items->low;
	size_t end =
		CW_FIRST_ABOVE(census->chunks, census->chunk_count, low, map->cells.items[map->cells.count - 1].high);
	struct cw_object first;
	/* A large object reaches in from far before. */
	painter->first_chunk = CW_FIRST_ABOVE(census->chunks, census->chunk_count, high,
					      cw_census_object_holding(census, low, &first) ? first.addr : low);
	end = CW_MAX(end, painter->first_chunk);
	cw_job_stage(painter->job, "drawing the map", end - painter->first_chunk);
	cw_parallel(painter->runtime->workers, end - painter->first_chunk, paint_chunk, painter, painter->job);
}

static enum cw_mark level(uint64_t part, uint64_t whole)
{
	double share = (double)part / (double)CW_MAX(whole, 1);
	return !part ? CW_MARK_EMPTY : CW_MARK_LEVEL + (share > 0.9 ? 3 : share > 0.6 ? 2 : share > 0.3);
}

static uint64_t saved_bytes(const struct cw_dump *dump, const struct cw_map_cell *cell, uint64_t *mapped)
{
	uint64_t saved = 0;
	for (const struct cw_segment *segment = cw_dump_segment_from(dump, cell->low);
	     segment && segment < dump->segments + dump->segment_count && segment->low < cell->high; segment++) {
		uint64_t low = CW_MAX(segment->low, cell->low);
		*mapped += CW_MIN(segment->high, cell->high) - low;
		saved += CW_MAX(CW_MIN(segment->low + segment->saved, cell->high), low) - low;
	}
	return saved;
}

static enum cw_mark heap_mark(const struct painter *painter, const struct cw_map_cell *cell,
			      const struct cw_region *region)
{
	const struct sums *sums = &painter->sums[cell - painter->map->cells.items];
	bool is_elements = region->space == CW_SPACE_LARGE && !region->contains_objects;
	switch (painter->map->view.overlay) {
	case CW_OVERLAY_KIND:
		return CW_MARK_SPACE + region->space;
	case CW_OVERLAY_AGE:
		return region->age < 0 || !region->space ? CW_MARK_SPACE + region->space
							 : CW_MARK_AGE + CW_MIN((unsigned)region->age, 9);
	case CW_OVERLAY_OCCUPANCY:
		return sums->starts		       ? CW_MARK_START
		       : is_elements && !sums->objects ? CW_MARK_LEVEL + 3
						       : level(sums->objects, cell->high - cell->low);
	case CW_OVERLAY_FRAGMENTATION:
		return sums->holes     ? CW_MARK_LEVEL + (sums->holes > 3) + (sums->holes > 15) + (sums->holes > 63)
		       : sums->objects ? CW_MARK_UNMATCHED
				       : CW_MARK_EMPTY;
	default:
		return sums->chosen    ? level(sums->chosen, sums->objects)
		       : sums->objects ? CW_MARK_UNMATCHED
				       : CW_MARK_EMPTY;
	}
}

static enum cw_mark mark_of(const struct painter *painter, const struct cw_map_cell *cell)
{
	struct cw_runtime *runtime = painter->runtime;
	const struct cw_heap *heap = cw_heap(runtime);
	size_t next = CW_FIRST_ABOVE(heap->regions.items, heap->regions.count, high, cell->low);
	const struct cw_region *region = next < heap->regions.count && heap->regions.items[next].low < cell->high
						 ? &heap->regions.items[next]
						 : NULL;
	uint64_t mapped = 0, saved = saved_bytes(runtime->dump, cell, &mapped);
	if (!mapped && !region)
		return CW_MARK_NOTHING;
	if (painter->map->view.overlay == CW_OVERLAY_SAVED)
		return saved ? level(saved, mapped) : CW_MARK_MISSING;
	if (region && !saved && region->walkable_high > cell->low && region->contains_objects)
		return CW_MARK_MISSING;
	if (region && (painter->map->cell_size || painter->map->view.overlay != CW_OVERLAY_OCCUPANCY))
		return heap_mark(painter, cell, region);
	uint64_t middle = cell->low + (cell->high - cell->low) / 2;
	return CW_MARK_USE + (region ? CW_MEMORY_HEAP : cw_use_at(runtime, cw_areas(runtime), middle, &(uint64_t){0}));
}

static void mark_damage(struct cw_map *map, const struct cw_damage_log *damage)
{
	CW_EACH (report, &damage->reports) {
		uint64_t low = report->skipped ? report->low : report->fault.addr,
			 high = low + CW_MAX(report->skipped, 1);
		for (size_t i = CW_FIRST_ABOVE(map->cells.items, map->cells.count, high, low);
		     i < map->cells.count && map->cells.items[i].low < high; i++)
			map->cells.items[i].mark =
				report->fault.kind == CW_FAULT_CORRUPT ? CW_MARK_DAMAGED : CW_MARK_MISSING;
	}
}

static void gather(struct painter *painter, struct cw_error *why)
{
	struct cw_map_view *view = &painter->map->view;
	bool needs_objects = view->overlay != CW_OVERLAY_KIND && view->overlay != CW_OVERLAY_AGE &&
			     view->overlay != CW_OVERLAY_SAVED;
	const struct cw_heap *heap = cw_heap(painter->runtime);
	if (!heap->regions.count || !painter->map->cells.count)
		return;
	painter->census = cw_census(painter->runtime, painter->job, why);
	if (painter->census && (view->overlay == CW_OVERLAY_LIVE || view->overlay == CW_OVERLAY_RETAINED))
		painter->tree = cw_dominators(painter->runtime->model, painter->job, why);
	if (painter->tree && view->overlay == CW_OVERLAY_RETAINED)
		painter->retained = cw_retained_set(painter->tree, cw_node_at(painter->tree, view->holder));
	if (why->status && needs_objects)
		view->overlay = CW_OVERLAY_OCCUPANCY;
	if (!painter->census) {
		CW_EACH (region, &heap->regions)
			spread(painter, region->low, region->walkable_high, region->walkable_high - region->low, false);
	} else if (needs_objects) {
		sum_objects(painter);
	}
}

struct cw_map *cw_map_draw(struct cw_runtime *runtime, struct cw_map_view view, struct cw_job *job,
			   struct cw_error *error)
{
	struct cw_map *map = cw_alloc(1, sizeof *map);
	struct cw_error why = {0};
	map->view = view;
	cw_map_lay_out(runtime, map);
	struct painter painter = {map, runtime, .sums = cw_alloc(map->cells.count, sizeof *painter.sums), .job = job};
	gather(&painter, &why);
	map->remark = why.status					    ? cw_arena_copy(&map->arena, why.message)
		      : view.overlay == CW_OVERLAY_CLASS && !view.class	    ? "no class is selected"
		      : view.overlay == CW_OVERLAY_RETAINED && !view.holder ? "no object is selected"
									    : NULL;
	CW_EACH (cell, &map->cells)
		cell->mark = mark_of(&painter, cell);
	if (painter.census) {
		mark_damage(map, &painter.census->damage);
		map->inventory = cw_inventory(runtime->model, NULL, NULL);
		map->wholeness = painter.tree ? &painter.tree->wholeness : NULL;
		map->is_partial = map->wholeness ? !cw_graph_is_whole(map->wholeness)
						 : map->inventory->damage.count || map->inventory->unreliable;
	}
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
