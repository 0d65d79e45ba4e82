/* What keys and clicks do in the map. */
#include "browser/map_parts.h"
#include "pages/links.h"

static void select_address(struct browser *browser, uint64_t addr)
{
	struct map_pane *pane = &browser->map;
	pane->cursor = addr;
	pane->is_on_legend = false;

	struct cw_object object;
	const struct cw_inventory *inventory = pane->drawn->inventory;
	if (pane->wanted.zoom == CW_ZOOM_WORDS && inventory && cw_inventory_object_holding(inventory, addr, &object))
		browser_select(browser, object.addr == addr
						? cw_object_selection(&object)
						: (struct cw_selection){addr, 1, object.addr, object.class->addr});
	else
		browser_select(browser, (struct cw_selection){.addr = addr, .length = 1});
}

/* A close map is a window on the address space, which scrolls when the cursor leaves it. */
static void move_window(struct browser *browser, enum action move)
{
	const struct cw_map *map = browser->map.drawn;
	uint64_t cursor = browser->map.cursor / map->cell_size * map->cell_size;
	uint64_t cells = move == DO_UP || move == DO_DOWN ? map->view.columns : 1;
	if (move == DO_PAGE_UP || move == DO_PAGE_DOWN)
		cells = map->cells.count;

	bool is_backward = move_is_backward(move);
	uint64_t beyond = is_backward ? cursor - cells * map->cell_size : cursor + cells * map->cell_size;
	if ((beyond < cursor) != is_backward)
		return;

	/* Sideways it goes by objects. */
	const struct cw_map_object *here = cw_map_object_at(map, cursor), *there = cw_map_object_at(map, beyond);
	if (move == DO_RIGHT && here)
		beyond = here->high;
	else if (move == DO_LEFT && there)
		beyond = there->low;
	select_address(browser, beyond);
}

/* Lines differ in length, and some are titles. */
static size_t cell_on_next_line(const struct cw_map *map, size_t at, int step)
{
	const struct cw_map_line *line = map->lines.items, *end = line + map->lines.count;
	while (line + 1 < end && at >= line->first + line->count)
		line++;

	size_t column = at - line->first;
	for (ptrdiff_t next = line - map->lines.items + step; next >= 0 && (size_t)next < map->lines.count;
	     next += step)
		if (map->lines.items[next].count)
			return map->lines.items[next].first + CW_MIN(column, map->lines.items[next].count - 1);
	return at;
}

static size_t cell_after(const struct map_pane *pane, enum action move)
{
	const struct cw_map *map = pane->drawn;
	size_t last = map->cells.count - 1;
	size_t at = CW_MIN(CW_FIRST_ABOVE(map->cells.items, map->cells.count, high, pane->cursor), last);
	bool is_vertical = move == DO_UP || move == DO_DOWN, is_backward = move_is_backward(move);
	if (is_vertical && !map->is_grid)
		return cell_on_next_line(map, at, is_backward ? -1 : 1);

	size_t step = is_vertical ? pane->grid_columns : move == DO_LEFT || move == DO_RIGHT ? 1 : last;
	if (is_vertical && is_backward && at < step)
		return at;
	return is_backward ? at - CW_MIN(step, at) : CW_MIN(at + step, last);
}

void map_move(struct browser *browser, enum action move)
{
	const struct cw_map *map = browser->map.drawn;
	if (!map || !map->cells.count)
		return;

	if (map->view.zoom > CW_ZOOM_HEAP && move != DO_FIRST && move != DO_LAST)
		move_window(browser, move);
	else
		select_address(browser, map->cells.items[cell_after(&browser->map, move)].low);
}

/* The cursor goes to where it has the most, and the selection to what it is named for. */
static void pick_key(struct browser *browser, const struct cw_map_key *key)
{
	struct map_pane *pane = &browser->map;
	pane->picked = key ? key->first : CW_MARK_NOTHING;
	if (!key) {
		select_address(browser, pane->cursor);
		return;
	}

	double most = 0;
	uint64_t cursor = pane->cursor;
	CW_EACH (cell, &pane->drawn->cells) {
		double amount = cw_map_share_of(cell, key) * (key->group ? (double)cell->object_bytes : 1);
		if (amount > most) {
			most = amount;
			cursor = cell->low;
		}
	}
	select_address(browser, cursor);
	pane->is_on_legend = true;

	struct cw_object object;
	const struct cw_group *group = key->group;
	if (group && group->class)
		browser_select(browser, (struct cw_selection){group->class->addr, 1, .class = group->class->addr,
							      .target = group->class->class_object});
	else if (group && group->object &&
		 cw_object_at(browser->runtime->model, group->object, &object, CW_IGNORE_FAULT))
		browser_select(browser, cw_object_selection(&object));
}

bool map_pick(struct browser *browser, size_t index)
{
	struct map_pane *pane = &browser->map;
	if (!pane->drawn || index >= pane->drawn->legend.count)
		return false;

	const struct cw_map_key *key = &pane->drawn->legend.items[index];
	pick_key(browser, key == map_picked_key(pane) ? NULL : key);
	return true;
}

static void pick_next(struct browser *browser)
{
	const struct cw_map *map = browser->map.drawn;
	const struct cw_map_key *picked = map_picked_key(&browser->map);
	size_t next = picked ? picked - map->legend.items + 1 : 0;
	pick_key(browser, next < map->legend.count ? &map->legend.items[next] : NULL);
}

void map_click(struct browser *browser, int x, int y)
{
	struct map_pane *pane = &browser->map;
	CW_EACH (spot, &pane->spots) {
		if (!area_holds(spot->area, x, y))
			continue;

		size_t cell = spot->target + (x - spot->area.x) / CW_MAX(spot->cell_width, 1);
		if (spot->kind == MAP_SPOT_OVERLAY)
			map_set_overlay(pane, spot->target);
		else if (spot->kind == MAP_SPOT_KEY && spot->target < pane->drawn->legend.count)
			pick_key(browser, &pane->drawn->legend.items[spot->target]);
		else if (spot->kind == MAP_SPOT_CELLS && cell < pane->drawn->cells.count)
			select_address(browser, pane->drawn->cells.items[cell].low);
	}
}

/* Keys go by the wanted map, since the drawn one may lag behind them. */
static bool wants_words(const struct map_pane *pane)
{
	return pane->wanted.zoom == CW_ZOOM_WORDS;
}

void map_pane_zoom_in(struct browser *browser)
{
	struct map_pane *pane = &browser->map;
	if (wants_words(pane)) {
		status_say(&browser->status, "A cell is one word already.");
		return;
	}

	bool leaves_region = pane->wanted.region && pane->drawn->view.region;
	pane->wanted.zoom = leaves_region ? pane->drawn->closer_zoom : pane->wanted.zoom + 1;
	pane->wanted.region = NULL;
}

static bool go_back_up(struct browser *browser)
{
	struct map_pane *pane = &browser->map;
	if (!pane->way_down.count)
		return false;

	const struct cw_map_view *above = &pane->way_down.items[--pane->way_down.count];
	pane->wanted.zoom = above->zoom;
	pane->wanted.region = above->region;
	if (above->overlay == CW_OVERLAY_REGIONS)
		map_set_overlay(pane, above->overlay);
	select_address(browser, above->focus);
	return true;
}

void map_pane_zoom_out(struct browser *browser)
{
	struct map_pane *pane = &browser->map;
	bool has_space = cw_model_is_memory(browser->runtime->model) && cw_heap(browser->runtime)->regions.count;
	pane->way_down.count = 0;
	if (wants_words(pane) && pane->drawn)
		pane->wanted.zoom = pane->drawn->view.zoom + !pane->drawn->is_closest;

	if (pane->wanted.region)
		pane->wanted.region = NULL;
	else if (pane->wanted.zoom > (has_space ? CW_ZOOM_SPACE : CW_ZOOM_HEAP))
		pane->wanted.zoom--;
	else
		status_say(&browser->status, "The map shows all that there is.");
}

static void descend(struct browser *browser, unsigned zoom, const struct cw_region *region, uint64_t cursor)
{
	struct map_pane *pane = &browser->map;
	bool leaves_grid = pane->wanted.overlay == CW_OVERLAY_REGIONS && pane->wanted.zoom == CW_ZOOM_HEAP;
	pane->wanted.focus = pane->cursor;
	CW_PUSH(&pane->way_down, pane->wanted);
	pane->wanted.zoom = zoom;
	pane->wanted.region = region;
	if (leaves_grid)
		map_set_overlay(pane, CW_OVERLAY_CLASSES);
	select_address(browser, cursor);
}

static void open_page_of_cell(struct browser *browser)
{
	enum { CLOSE_CELL_BYTES = 4096 };
	const struct cw_map *map = browser->map.drawn;
	uint64_t cursor = browser->map.cursor;
	const struct cw_map_cell *cell = cw_map_cell_at(map, cursor);
	bool is_close = map->view.zoom > CW_ZOOM_HEAP && map->cell_size <= CLOSE_CELL_BYTES;

	if (is_close || wants_words(&browser->map))
		trail_open(browser, "go 0x%" PRIx64, cursor);
	else if (cell && !cw_model_is_memory(browser->session->model))
		trail_open(browser, "objects --from 0x%" PRIx64 " --to 0x%" PRIx64, cell->low, cell->high);
	else if (cw_heap_region_at(cw_heap(browser->runtime), cursor))
		trail_open(browser, "region 0x%" PRIx64, cursor);
	else
		trail_open(browser, "whatis 0x%" PRIx64, cursor);
}

static bool open_picked(struct browser *browser)
{
	const struct cw_map_key *key = browser->map.is_on_legend ? map_picked_key(&browser->map) : NULL;
	const struct cw_group *group = key ? key->group : NULL;
	if (group && group->class)
		trail_open(browser, "class 0x%" PRIx64, group->class->addr);
	else if (group && group->object)
		trail_open(browser, "object 0x%" PRIx64, group->object);
	return group && (group->class || group->object);
}

/* From the address space to the heap, to a region, to its objects, and then to one of them with its bytes. */
void map_follow(struct browser *browser)
{
	struct map_pane *pane = &browser->map;
	if (!pane->drawn || open_picked(browser))
		return;

	const struct cw_heap *heap = cw_map_heap(browser->runtime);
	const struct cw_map_cell *cell = cw_map_cell_at(pane->drawn, pane->cursor);
	const struct cw_region *region = cw_heap_region_at(heap, pane->cursor);
	if (!region && cell)
		region = cell->region;
	uint64_t inside = region ? CW_MAX(pane->cursor, region->low) : 0;

	if (wants_words(pane)) {
		open_page_of_cell(browser);
		browser_focus(browser, PANE_HEX);
	} else if (region && pane->wanted.zoom == CW_ZOOM_SPACE) {
		descend(browser, CW_ZOOM_HEAP, NULL, inside);
	} else if (!region || region->space == CW_SPACE_FREE) {
		open_page_of_cell(browser);
	} else if (pane->wanted.zoom == CW_ZOOM_HEAP && !pane->wanted.region && region->space != CW_SPACE_FLAT) {
		descend(browser, CW_ZOOM_HEAP, region, inside);
	} else {
		/* A cursor that stands for the whole cell goes to an object of the class that the cell is known by. */
		bool has_example = cell && cell->example && pane->cursor == cell->low;
		descend(browser, CW_ZOOM_WORDS, NULL, has_example ? cell->example : inside);
	}
}

static void offer_picture(struct browser *browser)
{
	const struct cw_map_view *view = &browser->map.drawn->view;
	CW_SCOPED(cw_text_deinit) struct cw_text command = {0};
	cw_text_add(&command, "map");
	if (view->zoom > CW_ZOOM_HEAP || view->region)
		cw_text_printf(&command, " 0x%" PRIx64, browser->map.cursor);
	if (view->zoom != CW_ZOOM_HEAP || view->region)
		cw_text_printf(&command, " --zoom %u", view->region ? browser->map.drawn->closer_zoom - 1 : view->zoom);

	if (view->overlay == CW_OVERLAY_CLASS && view->class)
		cw_text_printf(&command, " --class 0x%" PRIx64, view->class->addr);
	else if (view->overlay == CW_OVERLAY_RETAINED && view->holder)
		cw_text_printf(&command, " --retained-by 0x%" PRIx64, view->holder);
	else
		cw_text_printf(&command, " --overlay %s", cw_overlay_name(view->overlay));
	cw_text_add(&command, " --svg map.svg");

	prompt_open(browser, PROMPT_COMMAND);
	line_editor_set(&browser->prompt.editor, command.bytes);
}

bool map_take_action(struct browser *browser, enum action action)
{
	const struct cw_map *map = browser->map.drawn;
	if (!map)
		return action == DO_FOLD || action == DO_FULL_ROW;
	if (action == DO_BACK)
		return go_back_up(browser);

	if (action == DO_FOLD)
		pick_next(browser);
	else if (action == DO_FULL_ROW)
		open_page_of_cell(browser);
	else if (action == DO_CLOSE && browser->map.picked)
		pick_key(browser, NULL);
	else if (action == DO_EXPORT && !map->is_closest)
		offer_picture(browser);
	else
		return false;
	return true;
}
