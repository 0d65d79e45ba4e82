/* The map pane from top to bottom: scale and overlays, the picture, words on the cursor's cell, and the legend. */
#include <limits.h>

#include "browser/explainer.h"
#include "browser/map_parts.h"
#include "browser/paragraph.h"
#include "heapfile/heap_file.h"

struct rows {
	int margin; /* above and below the picture */
	int picture, words, legend;
};

static struct rows share_rows(const struct browser *browser, struct area area)
{
	enum { ONE_ROW_OF_WORDS = 110, TWO_ROWS_OF_WORDS = 50, HEIGHT_FOR_MARGINS = 44 };
	struct rows rows = {.words = 1 + (area.width < ONE_ROW_OF_WORDS) + (area.width < TWO_ROWS_OF_WORDS)};
	rows.margin = area.height >= HEIGHT_FOR_MARGINS;
	rows.words = CW_MIN(rows.words, area.height / 8);
	rows.legend = CW_MIN(map_legend_height(browser, area.width), area.height / 3);
	rows.picture = CW_MAX(area.height - 1 - 2 * rows.margin - rows.words - rows.legend, 1);
	return rows;
}

static void update_shape(struct browser *browser, int width, int height)
{
	enum { WORD_WIDTH = 4 };
	struct cw_map_view *wanted = &browser->map.wanted;
	int label_width = width < LEAST_LABELLED_WIDTH ? 0 : map_label_width(browser, wanted) + 1;
	wanted->columns = CW_MAX(width - label_width, WORD_WIDTH);

	/* Ages are told by their digits. */
	wanted->pairs_lines = browser_can_paint(browser) && wanted->overlay != CW_OVERLAY_AGE;
	wanted->rows = wanted->pairs_lines ? 2 * height : height;

	/* An even number, so that lines start at fairly round addresses. */
	wanted->word_columns = CW_MAX(wanted->columns / WORD_WIDTH / 2 * 2, 2);
}

/* A selection made in the map itself must not change what it is showing. */
static void update_subject(struct browser *browser)
{
	struct cw_map_view *wanted = &browser->map.wanted;
	const struct cw_selection *selection = &browser->selection;
	if (!pane_follows_selection(browser, PANE_MAP))
		return;

	if (selection->class)
		wanted->class = cw_class_at(cw_classes(browser->runtime->model), selection->class);
	if (selection->target)
		wanted->holder = selection->target;
	else if (selection->object)
		wanted->holder = selection->object;
}

static unsigned describe_scale(const struct browser *browser, bool has_room, struct cw_text *text)
{
	const struct map_pane *pane = &browser->map;
	const struct cw_map *map = pane->drawn;
	if (pane->drawn_for != pane->wanted.overlay) {
		cw_text_printf(text, "%s; this is still %s", map_is_coming(browser) ? "working" : "not drawn",
			       cw_overlay_name(map->view.overlay));
		return CW_ROLE_GUESS;
	}
	if (map->remark) {
		cw_text_add(text, map->remark);
		return CW_ROLE_GUESS;
	}

	cw_text_add(text, map->is_partial ? "partial; " : "");
	if (map->is_grid)
		cw_text_printf(text, "%s region%s", cw_figure_count(map->cells.count).text,
			       map->cells.count == 1 ? "" : "s");
	else if (!map->cell_size)
		cw_text_add(text, "not to scale");
	else
		cw_text_printf(text, "1 cell = %s", cw_figure_bytes(map->cell_size).text);
	if (map->left_out && has_room)
		cw_text_printf(text, "; %s unused is left out", cw_figure_bytes(map->left_out).text);
	if (map->groups && map->groups->growth && !map->groups->list[0].name)
		cw_text_add(text, "; nothing grew");
	return map->is_partial ? CW_ROLE_WARNING : CW_ROLE_DIM;
}

/* At the right, and as many as fit, from the one before the current. */
static void draw_overlays(struct browser *browser, struct area area)
{
	enum { PADDING = 2, LEAST_ROOM = 32 };
	enum cw_overlay overlays[CW_OVERLAY_COUNT];
	size_t count = map_list_overlays(browser, overlays), first = 0, end = 0;
	if (area.width < LEAST_ROOM)
		return;

	int width = 0;
	for (bool has_passed_current = false; end < count; end++) {
		int next = (int)strlen(cw_overlay_name(overlays[end])) + PADDING;
		if (has_passed_current && width + next > area.width)
			break;
		for (width += next; width > area.width; first++)
			width -= (int)strlen(cw_overlay_name(overlays[first])) + PADDING;
		has_passed_current |= end && overlays[end - 1] == browser->map.wanted.overlay;
	}

	int x = area.x + area.width - width;
	for (size_t i = first; i < end; i++) {
		bool is_current = overlays[i] == browser->map.wanted.overlay;
		int used = canvas_raw(&browser->canvas, x, area.y, area.width, is_current ? ROLE_TITLE : CW_ROLE_DIM,
				      " %s ", cw_overlay_name(overlays[i]));
		CW_PUSH(&browser->map.spots, (struct map_spot){{x, area.y, used, 1}, MAP_SPOT_OVERLAY, overlays[i]});
		x += used;
	}
}

static void draw_heading(struct browser *browser, struct area area)
{
	CW_SCOPED(cw_text_deinit) struct cw_text scale = {0};
	unsigned role = describe_scale(browser, area.width >= LEAST_LABELLED_WIDTH, &scale);
	int used = canvas_raw(&browser->canvas, area.x, area.y, area.width, role, "%s", scale.bytes) + 2;
	draw_overlays(browser, (struct area){area.x + used, area.y, area.width - used, 1});
}

static bool fits(struct canvas *canvas, struct area area, struct cw_text *text)
{
	struct paragraph trial = {canvas, 0, area.width, .tallest = INT_MAX};
	paragraph_add(&trial, CW_ROLE_PLAIN, text);
	return trial.row < area.height;
}

/* What does not fit is dropped by whole clauses. */
static void draw_cell_words(struct browser *browser, struct area area)
{
	const struct cw_map *map = browser->map.drawn;
	const struct cw_map_cell *cell = cw_map_cell_at(map, browser->map.cursor);
	CW_SCOPED(cw_text_deinit) struct cw_text raw = {0}, safe = {0};
	if (cell)
		cw_map_describe_cell(map, cell, &raw);
	else if (map->cells.count)
		cw_text_add(&raw, "The selection is elsewhere.");

	cw_text_escape(&safe, cw_text_string(&raw), browser->canvas.ascii ? CW_ESCAPE_ASCII : CW_ESCAPE_SCREEN);
	for (size_t end = safe.length; end > 1 && !fits(&browser->canvas, area, &safe);) {
		while (--end && !(strchr(",;:", safe.bytes[end]) && safe.bytes[end + 1] == ' '))
			continue;
		cw_text_truncate(&safe, end);
	}

	struct paragraph words = {&browser->canvas, area.x, area.x + area.width, area.y, area.height,
				  area.height,	    area.x};
	paragraph_add(&words, cell ? CW_ROLE_NAME : CW_ROLE_DIM, &safe);
}

static void draw(struct browser *browser, struct area area)
{
	struct map_pane *pane = &browser->map;
	struct area inner = {area.x + 1, area.y, area.width - 2, area.height};
	struct rows rows = share_rows(browser, inner);
	update_shape(browser, inner.width, rows.picture);
	update_subject(browser);
	map_ask(browser);

	pane->spots.count = 0;
	if (!pane->drawn) {
		canvas_text(&browser->canvas, inner.x, inner.y, inner.width, CW_ROLE_DIM, "Not drawn yet.");
		return;
	}
	if (!pane->cursor && pane->drawn->cells.count)
		pane->cursor = pane->drawn->cells.items->low;

	/* The grid is fitted to its room only now, when the legend is known. */
	if (pane->drawn->is_grid) {
		int columns = CW_MAX(inner.width / 46, 1);
		rows.picture += CW_MAX(rows.legend - ((int)pane->drawn->legend.count + columns - 1) / columns, 0);
	}

	struct shades shades;
	map_mix_shades(browser, &shades);
	draw_heading(browser, inner);
	int y = inner.y + 1 + rows.margin, bottom = inner.y + inner.height;
	y += (pane->drawn->is_grid ? map_draw_grid : map_draw_cells)(
		browser, &shades, (struct area){inner.x, y, inner.width, rows.picture});

	y += rows.margin;
	draw_cell_words(browser, (struct area){inner.x, y, inner.width, rows.words});
	y += rows.words;
	y += y + rows.legend < bottom;
	map_draw_legend(browser, &shades, (struct area){inner.x, y, inner.width, bottom - y});
}

static void add_title(const struct browser *browser, bool is_shown, struct cw_text *text)
{
	const struct map_pane *pane = &browser->map;
	const struct cw_map *map = pane->drawn;
	cw_text_add(text, "Map");
	if (!is_shown)
		return;

	bool is_space = map && map->cells.count && cw_map_is_address_space(map);
	if (is_space)
		cw_text_add(text, " of the address space");
	else if (map && map->view.region)
		cw_text_add(text, " of a region");
	if (!(is_space && map->shows_only_uses))
		cw_text_printf(text, ": %s", cw_overlay_name(pane->wanted.overlay));
}

static void show_selection(struct browser *browser, const struct cw_selection *before)
{
	(void)before;
	/* Of a heap file, the map shows the objects and not the file's bytes. */
	struct map_pane *pane = &browser->map;
	const struct cw_selection *selection = &browser->selection;
	uint64_t place = cw_is_file_place(selection->addr) ? selection->object : selection->addr;
	if (!place)
		return;

	pane->cursor = place;
	pane->is_on_legend = false;
	const struct cw_region *region = cw_heap_region_at(cw_heap(browser->runtime), place);
	if (pane->wanted.region && region)
		pane->wanted.region = region;
}

static void describe_cursor(struct browser *browser, struct cw_text *text)
{
	const struct cw_map_key *key = browser->map.is_on_legend ? map_picked_key(&browser->map) : NULL;
	if (key && key->group && (key->group->class || key->group->object)) {
		cw_text_printf(text, "Enter opens %s, %s object%s",
			       key->group->class ? key->group->class->name : key->meaning,
			       cw_figure_count(key->group->tally.count).text, key->group->tally.count == 1 ? "" : "s");
		return;
	}

	cw_text_printf(text, "0x%" PRIx64 ": ", browser->map.cursor);
	explainer_describe(browser, browser->map.cursor, text);
}

const struct pane_ops map_pane_ops = {
	.add_title = add_title,
	.draw = draw,
	.show_selection = show_selection,
	.take_action = map_take_action,
	.move = map_move,
	.click = map_click,
	.follow = map_follow,
	.follow_number = map_pick,
	.describe_cursor = describe_cursor,
};
