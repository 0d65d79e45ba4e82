/* Which addresses each cell stands for. */
#include "analyses/map/drawing.h"
#include "analyses/whatis/places.h"
#include "base/scope.h"

enum { WORD = 8, PAGE = 4096 };

/* A stretch of memory that is drawn as a run of equal cells. */
struct band {
	uint64_t low, high;
	const char *title;
};
typedef CW_VECTOR(struct band) bands;

static void add_cell(struct cw_map *map, uint64_t low, uint64_t high)
{
	struct cw_map_line *line = map->lines.count ? &map->lines.items[map->lines.count - 1] : NULL;
	bool has_room = line && !line->title && line->count < map->view.columns;
	if (has_room)
		line->count++;
	else
		CW_PUSH(&map->lines, (struct cw_map_line){.first = map->cells.count, .count = 1});
	CW_PUSH(&map->cells, (struct cw_map_cell){low, high});
}

static uint64_t cells_in(struct band band, uint64_t size)
{
	return (band.high - band.low - 1) / size + 1;
}

static void add_band(struct cw_map *map, struct band band, uint64_t size)
{
	if (band.title) {
		const char *title =
			cw_arena_format(&map->arena, "%s %s", band.title, cw_figure_bytes(band.high - band.low).text);
		CW_PUSH(&map->lines, (struct cw_map_line){.title = title});
	}

	for (uint64_t left = cells_in(band, size), at = band.low; left; left--, at += size)
		add_cell(map, at, left > 1 ? at + size : band.high);
}

static void join_closer_than(bands *all, uint64_t gap)
{
	size_t kept = 0;
	CW_EACH (band, all) {
		struct band *last = kept ? &all->items[kept - 1] : NULL;
		if (last && band->low - last->high < gap) {
			last->high = band->high;
			last->title = last->title ? "heap" : NULL;
		} else {
			all->items[kept++] = *band;
		}
	}
	all->count = kept;
}

/* Joins neighbours, across ever wider gaps, until at most `most` are left. */
static void join(bands *all, size_t most)
{
	for (uint64_t gap = 1; all->count > most; gap = gap > UINT64_MAX / 4 ? UINT64_MAX : gap * 4)
		join_closer_than(all, gap);
}

enum { FEW_REGIONS = 5 };

/* Whether the overlay tells objects apart, so that space without any says nothing. */
static bool leaves_out_unused(const struct cw_map_view *view)
{
	bool is_about_space = cw_overlay_needs_core(view->overlay) || view->overlay == CW_OVERLAY_OCCUPANCY ||
			      view->overlay == CW_OVERLAY_FRAGMENTATION;
	return view->fills_room && !view->region && !is_about_space;
}

/* One of many regions is shown whole or not at all. */
static uint64_t end_of_use(const struct cw_heap *heap, const struct cw_region *region)
{
	if (region->space == CW_SPACE_FREE)
		return region->low;

	bool has_top =
		heap->regions.count <= FEW_REGIONS && region->contains_objects && region->space != CW_SPACE_LARGE;
	return has_top ? CW_MIN(region->walkable_high, region->high) : region->high;
}

static bands region_bands(const struct cw_heap *heap, const struct cw_region *only, bool is_trimmed)
{
	bands all = {0};
	CW_EACH (region, &heap->regions) {
		uint64_t high = is_trimmed ? end_of_use(heap, region) : region->high;
		if ((!only || region == only) && high > region->low)
			CW_PUSH(&all, (struct band){region->low, high, cw_space_name(region->space)});
	}
	return all;
}

/* A few regions each get a title. Past that, a map that fills its room has none, and leaves out the gaps. */
static bands heap_bands(const struct cw_heap *heap, const struct cw_map_view *view)
{
	bands all = region_bands(heap, view->region, leaves_out_unused(view));
	if (!all.count)
		all = region_bands(heap, view->region, false);

	size_t most_titles = CW_MAX(view->rows / (view->pairs_lines ? 8 : 4), 1);
	if (view->fills_room)
		most_titles = CW_MIN(most_titles, FEW_REGIONS);
	if (!view->fills_room || all.count <= most_titles) {
		join(&all, most_titles);
		return all;
	}

	join_closer_than(&all, 1);
	join(&all, CW_MAX(view->columns * view->rows / 8, 1));
	CW_EACH (band, &all)
		band->title = NULL;
	return all;
}

static uint64_t lines_needed(const bands *all, uint64_t cell_size, const struct cw_map_view *view)
{
	uint64_t columns = view->columns, title_lines = view->pairs_lines ? 2 : 1;
	uint64_t lines = 0, untitled_cells = 0;
	CW_EACH (band, all) {
		uint64_t own_lines = (cells_in(*band, cell_size) - 1) / columns + 1;
		if (band->title)
			lines += title_lines + CW_ALIGN_UP(own_lines, title_lines);
		else
			untitled_cells += cells_in(*band, cell_size);
	}
	return lines + (untitled_cells + columns - 1) / columns;
}

static uint64_t power_of_two_in(uint64_t size)
{
	return UINT64_C(1) << (63 - __builtin_clzll(size));
}

/* The smallest with which all the bands fit the view: a power of two, or to fill the room, some 16ths more. */
static uint64_t size_to_fit(const bands *all, const struct cw_map_view *view)
{
	const uint64_t largest = UINT64_C(1) << 62;
	uint64_t rows = all->items[0].title ? CW_MAX(view->rows, (view->pairs_lines ? 4 : 2) * all->count) : view->rows;

	uint64_t size = view->fills_room ? 2 * WORD : WORD;
	while (size < largest && lines_needed(all, size, view) > rows)
		size += view->fills_room ? CW_MAX(power_of_two_in(size) / 16, WORD) : size;
	return size;
}

/* Mappings range from a page to terabytes, so a stretch gets cells by the logarithm of its size. */
static uint64_t cells_for(struct band band, unsigned scale)
{
	uint64_t pages = cells_in(band, PAGE), magnitude = 64 - __builtin_clzll(pages);
	return CW_MIN(CW_MAX(magnitude * magnitude * scale / 256, 1), pages);
}

static uint64_t cells_needed(const bands *all, unsigned scale)
{
	uint64_t cells = 0;
	CW_EACH (band, all)
		cells += cells_for(*band, scale);
	return cells;
}

/* Mappings that touch and have one use make one band. */
static bands mapping_bands(struct cw_runtime *runtime)
{
	bands all = {0};
	enum cw_memory_use last_use = CW_MEMORY_OTHER;

	for (size_t i = 0; i < runtime->dump->segment_count; i++) {
		const struct cw_segment *segment = &runtime->dump->segments[i];
		enum cw_memory_use use = cw_segment_use(runtime, segment);
		struct band *last = all.count ? &all.items[all.count - 1] : NULL;
		if (last && use == last_use && last->high == segment->low)
			last->high = segment->high;
		else
			CW_PUSH(&all, (struct band){segment->low, segment->high});
		last_use = use;
	}
	return all;
}

static void lay_out_space(struct cw_runtime *runtime, struct cw_map *map)
{
	uint64_t room = (uint64_t)map->view.columns * map->view.rows;
	CW_SCOPED_MEMORY bands all = mapping_bands(runtime);
	join(&all, room);

	unsigned scale = 1024;
	while (scale && cells_needed(&all, scale) > room)
		scale = scale * 7 / 8;

	CW_EACH (band, &all) {
		uint64_t cell_size = cells_in(*band, cells_for(*band, scale));
		add_band(map, *band, CW_ALIGN_UP(cell_size, PAGE));
	}
}

/* One screenful, with the focus on its middle line. */
static void lay_out_around_focus(struct cw_map *map)
{
	const struct cw_map_view *view = &map->view;
	uint64_t line_bytes = map->cell_size * view->columns;
	uint64_t focus_line = view->focus / line_bytes;

	uint64_t low = (focus_line - CW_MIN(focus_line, view->rows / 2)) * line_bytes;
	uint64_t length = CW_MIN(line_bytes * view->rows, UINT64_MAX - low);
	add_band(map, (struct band){low, low + length}, map->cell_size);
}

static void lay_out_grid(const struct cw_heap *heap, struct cw_map *map)
{
	map->is_grid = true;
	CW_EACH (region, &heap->regions)
		add_cell(map, region->low, region->high);
}

static uint64_t fitting_size(const struct cw_heap *heap, struct cw_map_view view, const struct cw_region *region)
{
	view.region = region;
	CW_SCOPED_MEMORY bands all = heap_bands(heap, &view);
	return all.count ? size_to_fit(&all, &view) : 16 * PAGE;
}

static uint64_t closer_size(uint64_t size)
{
	return CW_MAX(power_of_two_in(size) / 4, WORD);
}

static void count_left_out(const struct cw_heap *heap, const bands *shown, struct cw_map *map)
{
	CW_EACH (region, &heap->regions) {
		size_t at = CW_FIRST_ABOVE(shown->items, shown->count, high, region->low);
		bool is_shown = at < shown->count && shown->items[at].low <= region->low;
		map->left_out += region->high - (is_shown ? CW_MIN(shown->items[at].high, region->high) : region->low);
	}
}

static void lay_out_whole(const struct cw_heap *heap, struct cw_map *map)
{
	map->cell_size = fitting_size(heap, map->view, map->view.region);
	for (uint64_t size = closer_size(fitting_size(heap, map->view, NULL)); size > WORD && size >= map->cell_size;
	     size = closer_size(size))
		map->closer_zoom++;

	CW_SCOPED_MEMORY bands all = heap_bands(heap, &map->view);
	CW_EACH (band, &all)
		add_band(map, *band, map->cell_size);

	if (leaves_out_unused(&map->view))
		count_left_out(heap, &all, map);
}

static void lay_out_closer(const struct cw_heap *heap, struct cw_map *map)
{
	struct cw_map_view *view = &map->view;
	unsigned step = CW_ZOOM_HEAP;
	for (map->cell_size = fitting_size(heap, *view, NULL); step < view->zoom && map->cell_size > WORD; step++)
		map->cell_size = closer_size(map->cell_size);

	view->zoom = CW_MAX(step, CW_ZOOM_HEAP + 1);
	if (map->cell_size == WORD && view->word_columns)
		view->columns = view->word_columns;
	if (map->cell_size == WORD && view->pairs_lines)
		view->rows = CW_MAX(view->rows / 2, 1);
	lay_out_around_focus(map);
}

void cw_map_lay_out(struct cw_runtime *runtime, struct cw_map *map)
{
	struct cw_map_view *view = &map->view;
	const struct cw_heap *heap = cw_map_heap(runtime);
	bool is_memory = cw_model_is_memory(runtime->model);

	/* A heap file has no address space around its objects. */
	if (!is_memory) {
		view->zoom = CW_MAX(view->zoom, CW_ZOOM_HEAP);
		if (!heap->regions.count)
			return;
	}

	map->closer_zoom = view->zoom + 1;
	if (view->zoom == CW_ZOOM_SPACE || (view->zoom == CW_ZOOM_HEAP && !heap->regions.count))
		lay_out_space(runtime, map);
	else if (view->zoom > CW_ZOOM_HEAP)
		lay_out_closer(heap, map);
	else if (view->overlay == CW_OVERLAY_REGIONS && is_memory && !view->region)
		lay_out_grid(heap, map);
	else
		lay_out_whole(heap, map);
	map->is_closest = map->cell_size == WORD;
}
