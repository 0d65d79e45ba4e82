/* What each cell shows: the objects are summed into the cells, and then each cell gets its mark. */
#include "analyses/growth/growth.h"
#include "analyses/map/drawing.h"
#include "analyses/memory/layout.h"
#include "analyses/whatis/places.h"

const struct cw_map_cell *cw_map_cell_at(const struct cw_map *map, uint64_t addr)
{
	size_t at = cw_map_first_cell_from(map, addr);
	return at < map->cells.count && map->cells.items[at].low <= addr ? &map->cells.items[at] : NULL;
}

const struct cw_map_object *cw_map_object_at(const struct cw_map *map, uint64_t addr)
{
	size_t at = CW_FIRST_ABOVE(map->objects.items, map->objects.count, high, addr);
	return at < map->objects.count && map->objects.items[at].low <= addr ? &map->objects.items[at] : NULL;
}

/* Among the whole address space, the heap is one use like any other, unless an overlay asks for more. */
static bool shows_only_uses(const struct cw_map *map)
{
	enum cw_overlay overlay = map->view.overlay;
	return cw_map_is_address_space(map) && (overlay == CW_OVERLAY_OCCUPANCY || overlay >= CW_OVERLAY_CLASSES);
}

bool cw_overlay_needs_core(enum cw_overlay overlay)
{
	return overlay == CW_OVERLAY_KIND || overlay == CW_OVERLAY_AGE || overlay == CW_OVERLAY_SAVED ||
	       overlay == CW_OVERLAY_REGIONS;
}

static bool shows_objects(const struct cw_map *map)
{
	enum cw_overlay overlay = map->view.overlay;
	return (overlay == CW_OVERLAY_REGIONS || !cw_overlay_needs_core(overlay)) && !map->shows_only_uses;
}

/* If the census's totals are as exact as the cells can show, they spare a walk. */
static bool sum_census(const struct cw_map_drawing *drawing)
{
	struct cw_map *map = drawing->map;
	const struct cw_census *census = cw_census_peek(drawing->runtime);
	if (map->view.overlay != CW_OVERLAY_OCCUPANCY || map->view.zoom > CW_ZOOM_HEAP || map->is_grid ||
	    !cw_model_is_memory(drawing->runtime->model))
		return false;

	for (size_t i = 0; i < census->chunk_count; i++)
		if (census->chunks[i].high - census->chunks[i].low > map->cell_size)
			return false;

	for (size_t i = 0; i < census->chunk_count; i++)
		cw_map_spread(map, census->chunks[i].low, census->chunks[i].high, census->chunks[i].occupied);
	return true;
}

static void gather_subject(struct cw_map_drawing *drawing, struct cw_error *why)
{
	struct cw_map *map = drawing->map;
	struct cw_model *model = drawing->runtime->model;

	switch (map->view.overlay) {
	case CW_OVERLAY_CLASSES:
		map->groups = cw_groups_by_class(model, drawing->job, why);
		break;
	case CW_OVERLAY_HOLDERS:
		map->groups = cw_groups_by_holder(model, drawing->job, why);
		break;
	case CW_OVERLAY_GROWTH:
		map->groups = cw_groups_by_growth(map->view.comparison, drawing->job, why);
		break;
	case CW_OVERLAY_LIVE:
	case CW_OVERLAY_REGIONS:
	case CW_OVERLAY_RETAINED:
		drawing->tree = cw_dominators(model, drawing->job, why);
		break;
	default:
		break;
	}

	if (drawing->tree && map->view.overlay == CW_OVERLAY_RETAINED)
		drawing->retained = cw_retained_set(drawing->tree, cw_node_at(drawing->tree, map->view.holder));
}

/* Where the overlay's needs cannot be met, these two fall back on occupancy, and say `why`. */
static void gather_from_core(struct cw_map_drawing *drawing, struct cw_error *why)
{
	struct cw_map *map = drawing->map;
	const struct cw_heap *heap = cw_heap(drawing->runtime);
	if (!heap->regions.count || !map->cells.count)
		return;

	bool needs_objects = shows_objects(map);
	drawing->inventory = cw_inventory(drawing->runtime->model, drawing->job, why);
	if (drawing->inventory && needs_objects)
		gather_subject(drawing, why);
	if (why->status && needs_objects && !map->is_grid)
		map->view.overlay = CW_OVERLAY_OCCUPANCY;

	if (!drawing->inventory) {
		CW_EACH (region, &heap->regions)
			cw_map_spread(map, region->low, region->walkable_high, region->walkable_high - region->low);
	} else if ((needs_objects || map->is_closest) && !sum_census(drawing)) {
		cw_map_sum_objects(drawing);
	}
}

static void gather_from_file(struct cw_map_drawing *drawing, struct cw_error *why)
{
	struct cw_map_view *view = &drawing->map->view;
	drawing->inventory = cw_inventory(drawing->runtime->model, drawing->job, why);
	if (!drawing->inventory)
		return;
	if (!drawing->map->cells.count) {
		cw_error_set(why, CW_FAILED, "no map: the file does not give its objects' addresses");
		return;
	}

	if (!cw_overlay_needs_core(view->overlay))
		gather_subject(drawing, why);
	else
		cw_error_set(why, CW_FAILED, "the %s overlay needs a core", cw_overlay_name(view->overlay));
	if (why->status)
		view->overlay = CW_OVERLAY_OCCUPANCY;
	cw_map_sum_objects(drawing);
}

static enum cw_mark share_mark(uint64_t part, uint64_t whole)
{
	double share = (double)part / (double)CW_MAX(whole, 1);
	return part ? CW_MARK_LEVEL + (share > 0.3) + (share > 0.6) + (share > 0.9) : CW_MARK_EMPTY;
}

static enum cw_mark holes_mark(uint64_t holes)
{
	return CW_MARK_LEVEL + (holes >= 4) + (holes >= 16) + (holes >= 64);
}

static enum cw_mark occupancy_mark(const struct cw_map *map, const struct cw_map_cell *cell)
{
	if (map->is_closest && cell->objects)
		return CW_MARK_START;
	if (cw_map_holds_only_elements(cell))
		return CW_MARK_LEVEL + CW_MAP_LEVELS - 1;
	return share_mark(cell->object_bytes, cell->high - cell->low);
}

static enum cw_mark group_mark(const struct cw_map *map, const struct cw_map_cell *cell)
{
	if (!cell->main_class)
		return cw_map_holds_only_elements(cell) ? CW_MARK_SPACE + CW_SPACE_LARGE : CW_MARK_EMPTY;
	if (map->view.overlay == CW_OVERLAY_CLASSES)
		return CW_MARK_GROUP + map->groups->places[cell->main_class->index];

	unsigned largest = 0;
	for (unsigned group = 1; group < CW_GROUP_COUNT; group++)
		if (cell->group_bytes[group] > cell->group_bytes[largest])
			largest = group;
	return CW_MARK_GROUP + largest;
}

static enum cw_mark heap_mark(const struct cw_map *map, const struct cw_map_cell *cell)
{
	const struct cw_region *region = cell->region;
	enum cw_mark unmatched = cell->object_bytes ? CW_MARK_UNMATCHED : CW_MARK_EMPTY;
	enum cw_mark space = CW_MARK_SPACE + region->space;
	bool has_age = region->age >= 0 && region->space != CW_SPACE_FREE;
	if (map->is_grid)
		return space;
	if (cw_map_holds_only_elements(cell))
		unmatched = space;
	if (map->groups)
		return group_mark(map, cell);

	switch (map->view.overlay) {
	case CW_OVERLAY_KIND:
		return space;
	case CW_OVERLAY_AGE:
		return has_age ? CW_MARK_AGE + CW_MIN((unsigned)region->age, CW_MAP_AGES - 1) : space;
	case CW_OVERLAY_OCCUPANCY:
		return occupancy_mark(map, cell);
	case CW_OVERLAY_FRAGMENTATION:
		return cell->holes ? holes_mark(cell->holes) : unmatched;
	default:
		return cell->chosen_bytes ? share_mark(cell->chosen_bytes, cell->object_bytes) : unmatched;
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

static const struct cw_region *region_of(const struct cw_heap *heap, const struct cw_map_cell *cell)
{
	const struct cw_region *middle = cw_heap_region_at(heap, cell->low + (cell->high - cell->low) / 2);
	if (middle)
		return middle;

	size_t at = CW_FIRST_ABOVE(heap->regions.items, heap->regions.count, high, cell->low);
	return at < heap->regions.count && heap->regions.items[at].low < cell->high ? &heap->regions.items[at] : NULL;
}

static enum cw_mark mark_of(const struct cw_map_drawing *drawing, const struct cw_map_cell *cell)
{
	struct cw_runtime *runtime = drawing->runtime;
	enum cw_overlay overlay = drawing->map->view.overlay;
	const struct cw_region *region = cell->region;
	if (!cw_model_is_memory(runtime->model))
		return region ? heap_mark(drawing->map, cell) : CW_MARK_NOTHING;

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

	return drawing->map->shows_only_uses ? CW_MARK_USE + CW_MEMORY_HEAP : heap_mark(drawing->map, cell);
}

static void mark_damage(struct cw_map *map, const struct cw_damage *report)
{
	uint64_t low = report->skipped ? report->low : report->fault.addr;
	uint64_t high = low + CW_MAX(report->skipped, 1);
	enum cw_mark mark = report->fault.kind == CW_FAULT_CORRUPT ? CW_MARK_DAMAGED : CW_MARK_MISSING;

	for (size_t i = cw_map_first_cell_from(map, low); i < map->cells.count && map->cells.items[i].low < high; i++)
		map->cells.items[i].mark = mark;
}

static bool growth_is_partial(const struct cw_map *map)
{
	const struct cw_growth *growth = map->groups ? map->groups->growth : NULL;
	if (!growth)
		return false;

	const struct cw_dominators *before = cw_dominators_peek(map->view.comparison->models[CW_BEFORE]);
	return growth->gap || growth->damage[CW_BEFORE].count || growth->damage[CW_AFTER].count ||
	       !cw_graph_is_whole(&before->wholeness);
}

static void note_sources(const struct cw_map_drawing *drawing)
{
	struct cw_map *map = drawing->map;
	map->inventory = drawing->inventory;
	CW_EACH (report, &map->inventory->damage.reports)
		mark_damage(map, report);

	if (drawing->tree)
		map->wholeness = &drawing->tree->wholeness;
	else if (map->groups)
		map->wholeness = map->groups->wholeness;

	if (map->wholeness)
		map->is_partial = !cw_graph_is_whole(map->wholeness) || growth_is_partial(map);
	else
		map->is_partial = map->inventory->damage.count || map->inventory->unreliable;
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
	map->shows_only_uses = shows_only_uses(map);

	struct cw_map_drawing drawing = {map, runtime, job};
	struct cw_error why = {0};
	(cw_model_is_memory(runtime->model) ? gather_from_core : gather_from_file)(&drawing, &why);
	map->remark = why.status ? cw_arena_copy(&map->arena, why.message) : missing_subject(&view);

	CW_EACH (cell, &map->cells) {
		cell->region = region_of(cw_map_heap(runtime), cell);
		cell->mark = mark_of(&drawing, cell);
	}
	if (drawing.inventory)
		note_sources(&drawing);
	cw_map_make_legend(map);
	free(drawing.retained);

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
	CW_VECTOR_DEINIT(&map->objects);
	CW_VECTOR_DEINIT(&map->legend);
	cw_arena_deinit(&map->arena);
	free(map);
}
