/* Which addresses each cell stands for. */
#include "analyses/map/map.h"
#include "analyses/whatis/places.h"
#include "vm/heap.h"

enum { WORD = 8, PAGE = 4096 };

struct band {
	uint64_t low, high;
	const char *title;
};
typedef CW_VECTOR(struct band) bands;

static void add_cell(struct cw_map *map, uint64_t low, uint64_t high)
{
	struct cw_map_line *line = map->lines.count ? &map->lines.items[map->lines.count - 1] : NULL;
	if (line && !line->title && line->count < map->view.columns)
		line->count++;
	else
		CW_PUSH(&map->lines, (struct cw_map_line){NULL, map->cells.count, 1});
	CW_PUSH(&map->cells, (struct cw_map_cell){low, high});
}

static uint64_t cells_in(struct band band, uint64_t size)
{
	return (band.high - band.low - 1) / size + 1;
}

static void add_band(struct cw_map *map, struct band band, uint64_t size)
{
	if (band.title)
		CW_PUSH(&map->lines, (struct cw_map_line){cw_arena_format(&map->arena, "%s %s", band.title,
									  cw_figure_bytes(band.high - band.low).text)});
	for (uint64_t left = cells_in(band, size), at = band.low; left; left--, at += size)
		add_cell(map, at, left > 1 ? at + size : band.high);
}

/* Joins neighbours, across ever wider gaps, until at most `most` are left. */
static void join(bands *all, size_t most)
{
	for (uint64_t gap = 1; all->count > most; gap = gap > UINT64_MAX / 4 ? UINT64_MAX : gap * 4) {
		size_t kept = 0;
		CW_EACH (band, all) {
			struct band *last = kept ? &all->items[kept - 1] : NULL;
			if (last && band->low - last->high < gap)
				*last = (struct band){last->low, band->high, last->title ? "heap" : NULL};
			else
				all->items[kept++] = *band;
		}
		all->count = kept;
	}
}

static bands heap_bands(const struct cw_heap *heap, unsigned rows)
{
	bands all = {0};
	CW_EACH (region, &heap->regions)
		CW_PUSH(&all, (struct band){region->low, region->high, cw_space_name(region->space)});
	join(&all, CW_MAX(rows / 4, 1));
	return all;
}

static uint64_t size_to_fit(const bands *all, const struct cw_map_view *view)
{
	uint64_t size = WORD;
	for (;; size *= 2) {
		uint64_t lines = 0;
		CW_EACH (band, all)
			lines += 1 + (cells_in(*band, size) - 1) / view->columns + 1;
		if (lines <= CW_MAX(view->rows, 2 * all->count) || size >> 62)
			return size;
	}
}

/* Mappings range from a page to terabytes, so a stretch gets cells by the logarithm of its size. */
static uint64_t cells_for(struct band band, unsigned scale)
{
	uint64_t pages = cells_in(band, PAGE), magnitude = 64 - __builtin_clzll(pages);
	return CW_MIN(CW_MAX(magnitude * magnitude * scale / 256, 1), pages);
}

static void lay_out_space(struct cw_runtime *runtime, struct cw_map *map)
{
	const struct cw_dump *dump = runtime->dump;
	uint64_t room = (uint64_t)map->view.columns * map->view.rows;
	enum cw_memory_use last_use = CW_MEMORY_OTHER;
	bands all = {0};
	for (const struct cw_segment *segment = dump->segments; segment < dump->segments + dump->segment_count;
	     segment++) {
		enum cw_memory_use use = cw_use_at(runtime, cw_areas(runtime), segment->high - 1, &(uint64_t){0});
		if (all.count && use == last_use && all.items[all.count - 1].high == segment->low)
			all.items[all.count - 1].high = segment->high;
		else
			CW_PUSH(&all, (struct band){segment->low, segment->high});
		last_use = use;
	}
	join(&all, room);
	unsigned scale = 1024;
	for (;; scale = scale * 7 / 8) {
		uint64_t cells = 0;
		CW_EACH (band, &all)
			cells += cells_for(*band, scale);
		if (cells <= room || !scale)
			break;
	}
	CW_EACH (band, &all)
		add_band(map, *band, CW_ALIGN_UP(cells_in(*band, cells_for(*band, scale)), PAGE));
	CW_VECTOR_DEINIT(&all);
}

void cw_map_lay_out(struct cw_runtime *runtime, struct cw_map *map)
{
	struct cw_map_view *view = &map->view;
	const struct cw_heap *heap = cw_heap(runtime);
	if (view->zoom == CW_ZOOM_SPACE || (view->zoom == CW_ZOOM_HEAP && !heap->regions.count)) {
		lay_out_space(runtime, map);
		return;
	}
	bands all = heap_bands(heap, view->rows);
	uint64_t size = all.count ? size_to_fit(&all, view) : 16 * PAGE;
	for (unsigned step = CW_ZOOM_HEAP; step < view->zoom && size > WORD; step++)
		size = CW_MAX(size / 4, WORD);
	map->cell_size = size;
	map->is_closest = size == WORD;
	if (view->zoom == CW_ZOOM_HEAP) {
		CW_EACH (band, &all)
			add_band(map, *band, size);
	} else {
		uint64_t line = size * view->columns, low = view->focus / line * line;
		low -= CW_MIN(low / line, view->rows / 2) * line;
		add_band(map, (struct band){low, low + CW_MIN(line * view->rows, UINT64_MAX - low)}, size);
	}
	CW_VECTOR_DEINIT(&all);
}
