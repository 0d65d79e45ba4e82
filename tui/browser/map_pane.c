#include "browser/map_pane.h"

#include "browser/explainer.h"
#include "browser/state.h"
#include "heapfile/heap_file.h"
#include "vm/objects.h"

enum { LEGEND_ROWS = 3, CLOSE_CELL_BYTES = 4096 };

void map_pane_init(struct map_pane *pane)
{
	*pane = (struct map_pane){.wanted.zoom = CW_ZOOM_HEAP};
}

void map_pane_deinit(struct map_pane *pane)
{
	cw_map_destroy(pane->drawn);
}

void map_pane_ask_again(struct map_pane *pane)
{
	pane->asked = (struct cw_map_view){0};
}

void map_pane_next_overlay(struct map_pane *pane)
{
	pane->wanted.overlay = (pane->wanted.overlay + 1) % CW_OVERLAY_COUNT;
}

void map_pane_zoom_in(struct browser *browser)
{
	struct map_pane *pane = &browser->map;
	bool is_closest = pane->drawn && pane->drawn->is_closest && pane->wanted.zoom >= pane->drawn->view.zoom;
	if (is_closest)
		status_say(&browser->status, "A cell is one word already.");
	else
		pane->wanted.zoom++;
}

void map_pane_zoom_out(struct browser *browser)
{
	unsigned widest = cw_heap(browser->runtime)->regions.count ? CW_ZOOM_SPACE : CW_ZOOM_HEAP;
	if (browser->map.wanted.zoom <= widest)
		status_say(&browser->status, "The map shows the whole address space.");
	else
		browser->map.wanted.zoom--;
}

struct map_task {
	struct task task;
	struct cw_map_view view;
	struct cw_map *map;
};

static void compute_map(struct task *task)
{
	struct map_task *self = (struct map_task *)task;
	self->map = cw_map_draw(task->browser->runtime, self->view, &task->job, &task->error);
}

static void deliver_map(struct browser *browser, struct task *task)
{
	struct map_task *self = (struct map_task *)task;
	if (!self->map) {
		status_tell_error(&browser->status, &task->error);
		return;
	}

	cw_map_destroy(browser->map.drawn);
	browser->map.drawn = self->map;
	self->map = NULL;
}

static void deinit_map_task(struct task *task)
{
	cw_map_destroy(((struct map_task *)task)->map);
}

static int label_width(const struct browser *browser)
{
	const struct map_pane *pane = &browser->map;
	const struct cw_heap *heap = cw_map_heap(browser->runtime);
	bool heap_is_low = heap->regions.count && heap->regions.items[heap->regions.count - 1].low <= UINT32_MAX;
	bool is_close_and_low = pane->wanted.zoom > CW_ZOOM_HEAP && pane->cursor <= UINT32_MAX;
	return heap_is_low && (pane->wanted.zoom == CW_ZOOM_HEAP || is_close_and_low) ? 8 : 12;
}

static void update_wanted(struct browser *browser, struct area area)
{
	struct cw_map_view *wanted = &browser->map.wanted;
	unsigned room = CW_MAX(area.width - label_width(browser) - 3, 1);
	wanted->columns = 1U << (31 - __builtin_clz(room)); /* a power of two, so that lines start at round addresses */
	wanted->rows = CW_MAX(area.height - LEGEND_ROWS - 1, 2);

	/* A selection made in the map itself must not change what it is showing. */
	if (!pane_follows_selection(browser, PANE_MAP))
		return;

	const struct cw_selection *selection = &browser->selection;
	if (selection->class)
		wanted->class = cw_class_at(cw_classes(browser->runtime->model), selection->class);
	if (selection->target)
		wanted->holder = selection->target;
	else if (selection->object)
		wanted->holder = selection->object;
}

static bool needs_new_map(const struct map_pane *pane)
{
	const struct cw_map_view *wanted = &pane->wanted, *asked = &pane->asked;
	bool cursor_has_left = wanted->zoom > CW_ZOOM_HEAP && pane->drawn && pane->cursor != asked->focus &&
			       !cw_map_cell_at(pane->drawn, pane->cursor);
	bool has_new_shape =
		wanted->zoom != asked->zoom || wanted->columns != asked->columns || wanted->rows != asked->rows;
	bool has_new_subject = (wanted->overlay == CW_OVERLAY_CLASS && wanted->class != asked->class) ||
			       (wanted->overlay == CW_OVERLAY_RETAINED && wanted->holder != asked->holder);
	return cursor_has_left || has_new_shape || has_new_subject || wanted->overlay != asked->overlay;
}

static void ask_for_map(struct browser *browser)
{
	static const struct task_kind computing = {
		.run = compute_map, .deliver = deliver_map, .deinit = deinit_map_task};

	struct map_pane *pane = &browser->map;
	if (!needs_new_map(pane) || tasks_include(&browser->tasks, &computing))
		return;
	pane->wanted.focus = pane->cursor;
	pane->asked = pane->wanted;

	struct map_task *task = cw_alloc(1, sizeof *task);
	task->view = pane->wanted;
	tasks_start(&browser->tasks, &computing, &task->task);
}

static void draw_mark(struct canvas *canvas, int x, int y, enum cw_mark mark)
{
	struct cw_mark_look look = cw_mark_look(mark);
	canvas_text(canvas, x, y, 1, role_named(look.role), canvas_pick(canvas, look.glyph, look.ascii));
}

struct legend {
	struct canvas *canvas;
	struct area area;
	int x, y; /* of the next entry */
};

static void draw_legend_entry(void *context, enum cw_mark first, unsigned count, const char *meaning)
{
	struct legend *legend = context;
	int right = legend->area.x + legend->area.width;
	int width = (int)(count + 1 + strlen(meaning));
	if (legend->x + width > right && legend->x > legend->area.x) {
		legend->x = legend->area.x;
		legend->y++;
	}
	if (legend->y >= legend->area.y + legend->area.height)
		return;

	for (unsigned i = 0; i < count; i++)
		draw_mark(legend->canvas, legend->x++, legend->y, first + i);
	legend->x++;
	legend->x += canvas_text(legend->canvas, legend->x, legend->y, right - legend->x, CW_ROLE_DIM, meaning) + 2;
}

static void draw_cells(struct browser *browser, const struct cw_map_line *line, struct area area, int y)
{
	const struct map_pane *pane = &browser->map;
	struct canvas *canvas = &browser->canvas;
	const struct cw_map_cell *cells = &pane->drawn->cells.items[line->first];
	int width = label_width(browser);
	canvas_raw(canvas, area.x + 1, y, width, CW_ROLE_DIM, "%*" PRIx64, width, cells->low);

	for (int i = 0; i < (int)line->count && pane->cells_x + i < area.x + area.width; i++) {
		if (pane->cursor >= cells[i].low && pane->cursor < cells[i].high)
			canvas_text(canvas, pane->cells_x + i, y, 1, ROLE_MAP_CURSOR, "@");
		else
			draw_mark(canvas, pane->cells_x + i, y, cells[i].mark);
	}
}

static void draw_scale(struct canvas *canvas, const struct map_pane *pane, struct area area)
{
	const struct cw_map *map = pane->drawn;
	if (map->remark)
		canvas_raw(canvas, area.x, area.y, area.width, CW_ROLE_GUESS, "%s", map->remark);
	else if (map->cell_size)
		canvas_raw(canvas, area.x, area.y, area.width, map->is_partial ? CW_ROLE_WARNING : CW_ROLE_DIM,
			   "%s1 cell = %s%s", map->is_partial ? "partial; " : "", cw_figure_bytes(map->cell_size).text,
			   cw_map_cell_at(map, pane->cursor) ? "" : "; @ is elsewhere");
	else
		canvas_text(canvas, area.x, area.y, area.width, CW_ROLE_DIM, "address space, not to scale");
}

static void draw(struct browser *browser, struct area area)
{
	struct map_pane *pane = &browser->map;
	struct canvas *canvas = &browser->canvas;
	struct area inner = {area.x + 1, area.y, area.width - 2, area.height};
	update_wanted(browser, area);
	ask_for_map(browser);

	const struct cw_map *map = pane->drawn;
	if (!map) {
		canvas_text(canvas, inner.x, inner.y, inner.width, CW_ROLE_DIM, "Not drawn yet.");
		return;
	}
	if (!pane->cursor && map->cells.count)
		pane->cursor = map->cells.items->low;
	draw_scale(canvas, pane, inner);

	pane->cells_x = inner.x + label_width(browser) + 1;
	pane->cells_y = inner.y + 1;
	int y = pane->cells_y;
	int bottom = area.y + area.height;
	for (size_t i = 0; i < map->lines.count && y < bottom; i++, y++) {
		const struct cw_map_line *line = &map->lines.items[i];
		if (line->title)
			canvas_text(canvas, inner.x, y, inner.width, CW_ROLE_HEADING, line->title);
		else
			draw_cells(browser, line, area, y);
	}

	bool has_spare_row = y + LEGEND_ROWS < bottom;
	struct legend legend = {.canvas = canvas, .area = inner, .x = inner.x, .y = y + has_spare_row};
	cw_map_legend(map, draw_legend_entry, &legend);
}

static void add_title(const struct browser *browser, bool is_shown, struct cw_text *text)
{
	cw_text_add(text, "Map");
	if (is_shown)
		cw_text_printf(text, ": %s", cw_overlay_name(browser->map.wanted.overlay));
}

static void show_selection(struct browser *browser, const struct cw_selection *before)
{
	(void)before;
	/* Of a heap file, the map shows the objects and not the file's bytes. */
	const struct cw_selection *selection = &browser->selection;
	uint64_t place = cw_is_file_place(selection->addr) ? selection->object : selection->addr;
	if (place)
		browser->map.cursor = place;
}

static void select_address(struct browser *browser, uint64_t addr)
{
	browser->map.cursor = addr;
	browser_select(browser, (struct cw_selection){.addr = addr, .length = 1});
}

static int64_t cells_of(const struct cw_map *map, enum action move)
{
	if (move == DO_LEFT || move == DO_RIGHT)
		return 1;
	if (move == DO_UP || move == DO_DOWN)
		return map->view.columns;
	return (int64_t)map->cells.count;
}

static void move_cursor(struct browser *browser, enum action move)
{
	const struct cw_map *map = browser->map.drawn;
	uint64_t cursor = browser->map.cursor;
	if (!map || !map->cells.count)
		return;
	int64_t step = move_is_backward(move) ? -cells_of(map, move) : cells_of(map, move);

	/* A close map is a window on the address space, which scrolls when the cursor leaves it. */
	uint64_t beyond = cursor + step * map->cell_size;
	bool wraps = (beyond < cursor) != (step < 0);
	bool may_leave = map->view.zoom > CW_ZOOM_HEAP && move != DO_FIRST && move != DO_LAST;
	if (may_leave && !wraps) {
		select_address(browser, beyond / map->cell_size * map->cell_size);
		return;
	}

	int64_t at = (int64_t)CW_FIRST_ABOVE(map->cells.items, map->cells.count, high, cursor);
	int64_t last = (int64_t)map->cells.count - 1;
	select_address(browser, map->cells.items[CW_MAX(CW_MIN(at + step, last), 0)].low);
}

static void click(struct browser *browser, int x, int y)
{
	const struct cw_map *map = browser->map.drawn;
	size_t row = y - browser->map.cells_y;
	size_t column = x - browser->map.cells_x;
	if (map && row < map->lines.count && column < map->lines.items[row].count)
		select_address(browser, map->cells.items[map->lines.items[row].first + column].low);
}

static void follow(struct browser *browser)
{
	const struct cw_map *map = browser->map.drawn;
	uint64_t cursor = browser->map.cursor;
	bool is_close = map && map->cell_size && map->cell_size <= CLOSE_CELL_BYTES;
	const struct cw_map_cell *cell = map ? cw_map_cell_at(map, cursor) : NULL;

	if (is_close)
		trail_open(browser, "go 0x%" PRIx64, cursor);
	else if (cell && !cw_model_is_memory(browser->session->model))
		trail_open(browser, "objects --from 0x%" PRIx64 " --to 0x%" PRIx64, cell->low, cell->high);
	else if (cw_heap_region_at(cw_heap(browser->runtime), cursor))
		trail_open(browser, "region 0x%" PRIx64, cursor);
	else
		trail_open(browser, "whatis 0x%" PRIx64, cursor);
}

static void describe_cursor(struct browser *browser, struct cw_text *text)
{
	cw_text_printf(text, "0x%" PRIx64 ": ", browser->map.cursor);
	explainer_describe(browser, browser->map.cursor, text);
}

const struct pane_ops map_pane_ops = {
	.add_title = add_title,
	.draw = draw,
	.show_selection = show_selection,
	.move = move_cursor,
	.click = click,
	.follow = follow,
	.describe_cursor = describe_cursor,
};
