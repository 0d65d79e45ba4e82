/* Which addresses each cell stands for. */
#include "analyses/map/map.h"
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

static bands heap_bands(const struct cw_heap *heap, unsigned rows)
{
	bands all = {0};
	CW_EACH (region, &heap->regions)
		CW_PUSH(&all, (struct band){region->low, region->high, cw_space_name(region->space)});
	join(&all, CW_MAX(rows / 4, 1));
	return all;
}

static uint64_t lines_needed(const bands *all, uint64_t cell_size, unsigned columns)
{
	uint64_t lines = 0;
	CW_EACH (band, all) {
		uint64_t full_lines = (cells_in(*band, cell_size) - 1) / columns;
		lines += full_lines + 2; /* its title, and its last line */
	}
	return lines;
}

/* The smallest power of two with which all the bands fit the view. */
static uint64_t size_to_fit(const bands *all, const struct cw_map_view *view)
{
	const uint64_t largest = UINT64_C(1) << 62;
	uint64_t rows = CW_MAX(view->rows, 2 * all->count);

	uint64_t size = WORD;
	while (size < largest && lines_needed(all, size, view->columns) > rows)
		size *= 2;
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

void cw_map_lay_out(struct cw_runtime *runtime, struct cw_map *map)
{
	struct cw_map_view *view = &map->view;
	const struct cw_heap *heap = cw_map_heap(runtime);

	/* A heap file has no address space around its objects. */
	if (!cw_model_is_memory(runtime->model)) {
		view->zoom = CW_MAX(view->zoom, CW_ZOOM_HEAP);
		if (!heap->regions.count)
			return;
	}

	if (view->zoom == CW_ZOOM_SPACE || (view->zoom == CW_ZOOM_HEAP && !heap->regions.count)) {
		lay_out_space(runtime, map);
		return;
	}

	CW_SCOPED_MEMORY bands all = heap_bands(heap, view->rows);
	uint64_t size = all.count ? size_to_fit(&all, view) : 16 * PAGE;
	for (unsigned step = CW_ZOOM_HEAP; step < view->zoom && size > WORD; step++)
		size = CW_MAX(size / 4, WORD);
	map->cell_size = size;
	map->is_closest = size == WORD;

	if (view->zoom == CW_ZOOM_HEAP) {
		CW_EACH (band, &all)
			add_band(map, *band, size);
	} else {
		lay_out_around_focus(map);
	}
}
