/* The region map, with its cursor and legend. */
#include "browser/state.h"
#include "vm/objects.h"

enum { LEGEND_ROWS = 3, CLOSE_CELL = 4096 };

static int label_width(const struct browser *browser)
{
	const struct cw_heap *heap = cw_map_heap(browser->runtime);
	bool is_low = browser->map.wanted.zoom && heap->regions.count &&
		      heap->regions.items[heap->regions.count - 1].low <= UINT32_MAX &&
		      (browser->map.wanted.zoom == CW_ZOOM_HEAP || browser->map.cursor <= UINT32_MAX);
	return is_low ? 8 : 12;
}

static void ask_for_map(struct browser *browser, struct area area)
{
	struct cw_map_view *wanted = &browser->map.wanted, *asked = &browser->map.asked;
	const struct cw_selection *selection = &browser->selection;
	wanted->columns = 1U << (31 - __builtin_clz(CW_MAX(area.width - label_width(browser) - 3, 1)));
	wanted->rows = CW_MAX(area.height - LEGEND_ROWS - 1, 2);
	/* A selection made in the map itself must not change what it is showing. */
	if (browser->focus != PANE_MAP && !browser->is_pinned[PANE_MAP]) {
		wanted->class = selection->class ? cw_class_at(cw_classes(browser->runtime->model), selection->class)
						 : wanted->class;
		wanted->holder = selection->target   ? selection->target
				 : selection->object ? selection->object
						     : wanted->holder;
	}
	bool is_outside = wanted->zoom > CW_ZOOM_HEAP && browser->map.drawn && browser->map.cursor != asked->focus &&
			  !cw_map_cell_at(browser->map.drawn, browser->map.cursor);
	if (!is_outside && wanted->zoom == asked->zoom && wanted->overlay == asked->overlay &&
	    wanted->columns == asked->columns && wanted->rows == asked->rows &&
	    (wanted->overlay != CW_OVERLAY_CLASS || wanted->class == asked->class) &&
	    (wanted->overlay != CW_OVERLAY_RETAINED || wanted->holder == asked->holder))
		return;
	CW_EACH (task, &browser->tasks)
		if ((*task)->kind == TASK_MAP)
			return;
	wanted->focus = browser->map.cursor;
	*asked = *wanted;
	tasks_start(browser, (struct task){TASK_MAP, .map_view = *wanted}, "");
}

static void draw_mark(struct canvas *canvas, int x, int y, enum cw_mark mark)
{
	struct cw_mark_look look = cw_mark_look(mark);
	canvas_text(canvas, x, y, 1, role_named(look.role), canvas_pick(canvas, look.glyph, look.ascii));
}

struct legend {
	struct canvas *canvas;
	struct area area;
	int x, y;
};

static void draw_legend(void *context, enum cw_mark first, unsigned count, const char *meaning)
{
	struct legend *legend = context;
	int right = legend->area.x + legend->area.width;
	if (legend->x + (int)(count + 1 + strlen(meaning)) > right && legend->x > legend->area.x) {
		legend->x = legend->area.x;
		legend->y++;
	}
	if (legend->y >= legend->area.y + legend->area.height)
		return;
	for (unsigned i = 0; i < count; i++)
		draw_mark(legend->canvas, legend->x++, legend->y, first + i);
	legend->x +=
		3 + canvas_text(legend->canvas, legend->x + 1, legend->y, right - legend->x - 1, CW_ROLE_DIM, meaning);
}

static void draw_cells(struct browser *browser, const struct cw_map_line *line, struct area area, int y)
{
	const struct cw_map *map = browser->map.drawn;
	struct canvas *canvas = &browser->canvas;
	const struct cw_map_cell *cells = &map->cells.items[line->first];
	canvas_raw(canvas, area.x + 1, y, label_width(browser), CW_ROLE_DIM, "%*" PRIx64, label_width(browser),
		   cells->low);
	for (int i = 0; i < (int)line->count && browser->map.cells_x + i < area.x + area.width; i++) {
		if (browser->map.cursor - cells[i].low < cells[i].high - cells[i].low)
			canvas_text(canvas, browser->map.cells_x + i, y, 1, ROLE_MAP_CURSOR, "@");
		else
			draw_mark(canvas, browser->map.cells_x + i, y, cells[i].mark);
	}
}

void map_draw(struct browser *browser, struct area area)
{
	struct canvas *canvas = &browser->canvas;
	ask_for_map(browser, area);
	const struct cw_map *map = browser->map.drawn;
	if (!map) {
		canvas_text(canvas, area.x + 1, area.y, area.width - 2, CW_ROLE_DIM, "Not drawn yet.");
		return;
	}
	if (!browser->map.cursor && map->cells.count)
		browser->map.cursor = map->cells.items->low;
	if (map->remark)
		canvas_raw(canvas, area.x + 1, area.y, area.width - 2, CW_ROLE_GUESS, "%s", map->remark);
	else if (map->cell_size)
		canvas_raw(canvas, area.x + 1, area.y, area.width - 2, map->is_partial ? CW_ROLE_WARNING : CW_ROLE_DIM,
			   "%s1 cell = %s%s", map->is_partial ? "partial; " : "", cw_figure_bytes(map->cell_size).text,
			   cw_map_cell_at(map, browser->map.cursor) ? "" : "; @ is elsewhere");
	else
		canvas_text(canvas, area.x + 1, area.y, area.width - 2, CW_ROLE_DIM, "address space, not to scale");
	browser->map.cells_x = area.x + 2 + label_width(browser);
	int y = browser->map.cells_y = area.y + 1;
	for (size_t i = 0; i < map->lines.count && y < area.y + area.height; i++, y++)
		if (map->lines.items[i].title)
			canvas_text(canvas, area.x + 1, y, area.width - 2, CW_ROLE_HEADING, map->lines.items[i].title);
		else
			draw_cells(browser, &map->lines.items[i], area, y);
	y += y + LEGEND_ROWS < area.y + area.height;
	cw_map_legend(map, draw_legend,
		      &(struct legend){canvas, {area.x + 1, area.y, area.width - 2, area.height}, area.x + 1, y});
}

static void select_address(struct browser *browser, uint64_t addr)
{
	browser->map.cursor = addr;
	browser_select(browser, (struct cw_selection){addr, 1});
}

void map_move(struct browser *browser, enum action move)
{
	const struct cw_map *map = browser->map.drawn;
	if (!map || !map->cells.count)
		return;
	int64_t last = (int64_t)map->cells.count - 1, columns = map->view.columns;
	int64_t at = (int64_t)CW_FIRST_ABOVE(map->cells.items, map->cells.count, high, browser->map.cursor);
	int64_t step = move == DO_LEFT || move == DO_RIGHT ? 1 : move == DO_UP || move == DO_DOWN ? columns : last + 1;
	step = move == DO_LEFT || move == DO_UP || move == DO_PAGE_UP || move == DO_FIRST ? -step : step;
	uint64_t beyond = browser->map.cursor + step * map->cell_size;
	if (map->view.zoom > CW_ZOOM_HEAP && move != DO_FIRST && move != DO_LAST &&
	    (beyond < browser->map.cursor) == (step < 0))
		select_address(browser, beyond / map->cell_size * map->cell_size);
	else
		select_address(browser, map->cells.items[CW_MAX(CW_MIN(at + step, last), 0)].low);
}

void map_click(struct browser *browser, int x, int y)
{
	const struct cw_map *map = browser->map.drawn;
	size_t row = y - browser->map.cells_y, column = x - browser->map.cells_x;
	if (map && row < map->lines.count && column < map->lines.items[row].count)
		select_address(browser, map->cells.items[map->lines.items[row].first + column].low);
}

void map_follow(struct browser *browser)
{
	const struct cw_map *map = browser->map.drawn;
	bool is_close = map && map->cell_size && map->cell_size <= CLOSE_CELL;
	const struct cw_map_cell *cell = map ? cw_map_cell_at(map, browser->map.cursor) : NULL;
	if (cell && !is_close && !cw_model_is_memory(browser->session->model)) {
		trail_open(browser, "objects --from 0x%" PRIx64 " --to 0x%" PRIx64, cell->low, cell->high);
		return;
	}
	trail_open(browser, "%s 0x%" PRIx64,
		   is_close							       ? "go"
		   : cw_heap_region_at(cw_heap(browser->runtime), browser->map.cursor) ? "region"
										       : "whatis",
		   browser->map.cursor);
}

void map_zoom(struct browser *browser, int steps)
{
	unsigned *zoom = &browser->map.wanted.zoom,
		 widest = cw_heap(browser->runtime)->regions.count ? CW_ZOOM_SPACE : CW_ZOOM_HEAP;
	const struct cw_map *map = browser->map.drawn;
	if (steps < 0 ? *zoom <= widest : map && map->is_closest && *zoom >= map->view.zoom)
		browser_say(browser, false,
			    steps < 0 ? "The map shows the whole address space." : "A cell is one word already.");
	else
		*zoom += steps;
}
