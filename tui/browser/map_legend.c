/* The legend, in as many columns as fit. */
#include "browser/map_parts.h"
#include "browser/paragraph.h"

enum { GAP = 2, NUMBER_WIDTH = 2, SWATCH_WIDTH = 2, NARROWEST_KEY = 20 };

const struct cw_map_key *map_picked_key(const struct map_pane *pane)
{
	if (pane->drawn && pane->picked && pane->drawn_for == pane->wanted.overlay)
		CW_EACH (key, &pane->drawn->legend)
			if (key->first == pane->picked)
				return key;
	return NULL;
}

/* It is the same for every overlay of the heap, so that cells keep their places from one to the next. */
int map_legend_height(const struct browser *browser, int width)
{
	bool is_space = browser->map.wanted.zoom == CW_ZOOM_SPACE || !cw_map_heap(browser->runtime)->regions.count;
	int entries = CW_GROUP_COUNT + 1, least_width = is_space || (width > 70 && width < 100) ? 22 : 37;
	int columns = CW_MAX((width + GAP) / (least_width + GAP), 1);
	return (entries + columns - 1) / columns;
}

/* Returns its width. */
static int draw_swatch(struct browser *browser, const struct shades *shades, const struct cw_map_key *key, int x, int y)
{
	const struct cw_map *map = browser->map.drawn;
	bool is_painted = shades->has_colour && (map->view.pairs_lines || map->is_grid);
	int width = CW_MAX((int)key->count, SWATCH_WIDTH);
	for (int i = 0; i < width; i++) {
		struct shade shade = shades->marks[key->first + CW_MIN((unsigned)i, key->count - 1)];
		if (is_painted && !shade.keeps_glyph)
			canvas_paint(&browser->canvas, x + i, y, L'▇', shade.paint, (struct paint){0});
		else
			canvas_text(&browser->canvas, x + i, y, 1, shade.role, shade.glyph);
	}
	return width;
}

/* A name that is too long goes on beneath, if the area has the rows for all of it. Returns how many it took. */
static int draw_meaning(struct canvas *canvas, struct area area, unsigned role, const char *meaning)
{
	CW_SCOPED(cw_text_deinit) struct cw_text safe = {0};
	cw_text_escape(&safe, meaning, canvas->ascii ? CW_ESCAPE_ASCII : CW_ESCAPE_SCREEN);
	struct paragraph words = {canvas, area.x, area.x + area.width, area.y, area.height, area.height, area.x};
	paragraph_add(&words, role, &safe);
	return words.row + 1;
}

/* Returns how many rows it took. */
static int draw_key(struct browser *browser, const struct shades *shades, size_t index, struct area area)
{
	struct canvas *canvas = &browser->canvas;
	const struct cw_map_key *key = &browser->map.drawn->legend.items[index];
	int x = area.x, right = area.x + area.width;
	if (index < MOST_LINKS && browser->focus == PANE_MAP)
		canvas_raw(canvas, x, area.y, 1, ROLE_LINK, "%zu", index + 1);
	x += browser->focus == PANE_MAP ? NUMBER_WIDTH : 0;
	x += draw_swatch(browser, shades, key, x, area.y) + 1;

	/* The name matters more than the figures, and the first of those more than the rest. */
	unsigned role = key->group && key->first >= CW_MARK_GROUP + CW_NAMED_GROUPS ? CW_ROLE_DIM : CW_ROLE_PLAIN;
	area.height = draw_meaning(canvas, (struct area){x, area.y, right - x, area.height}, role, key->meaning);
	int spare = right - x - cw_text_width(key->meaning) - 1;
	int figures_width = (int)strlen(key->figures);
	if (figures_width > spare)
		figures_width = (int)strcspn(key->figures, " ,");
	if (figures_width <= spare)
		canvas_raw(canvas, right - figures_width, area.y, figures_width, CW_ROLE_NUMBER, "%.*s", figures_width,
			   key->figures);

	if (key == shades->picked)
		canvas_highlight(canvas, x, area.y, right - x, ROLE_SELECTION);
	CW_PUSH(&browser->map.spots, (struct map_spot){area, MAP_SPOT_KEY, index});
	return area.height;
}

/* What a run of entries needs. */
struct widths {
	int without_figures, whole;
};

static struct widths widths_for(const struct cw_map *map, int first, int count)
{
	struct widths widths = {0};
	for (int i = first; i < CW_MIN(first + count, (int)map->legend.count); i++) {
		const struct cw_map_key *key = &map->legend.items[i];
		int width = NUMBER_WIDTH + CW_MAX((int)key->count, SWATCH_WIDTH) + 1 + cw_text_width(key->meaning);
		widths.without_figures = CW_MAX(widths.without_figures, width);
		widths.whole = CW_MAX(widths.whole, width + (*key->figures ? 2 + (int)strlen(key->figures) : 0));
	}
	return widths;
}

/* Columns that are too wide together give way in proportion: first with their figures, and then with their names. */
static int share_of_room(struct widths own, struct widths all, int room)
{
	if (room >= all.whole)
		return own.whole;
	if (room < all.without_figures)
		return own.without_figures * room / all.without_figures;
	return own.without_figures +
	       (own.whole - own.without_figures) * (room - all.without_figures) / (all.whole - all.without_figures);
}

/* A column that stands alone may give an entry the rows of later ones, and leaves out one that it would cut. */
static void draw_column(struct browser *browser, const struct shades *shades, int first, int end, struct area area,
			bool is_alone)
{
	for (int i = first, y = 0; i < end && y < area.height; i++) {
		int height = area.height - y - (is_alone ? 0 : end - i - 1);
		bool is_too_wide = widths_for(browser->map.drawn, i, 1).without_figures > area.width;
		if (is_alone && y && height == 1 && is_too_wide)
			return;
		y += draw_key(browser, shades, i, (struct area){area.x, area.y + y, area.width, height});
	}
}

void map_draw_legend(struct browser *browser, const struct shades *shades, struct area area)
{
	const struct cw_map *map = browser->map.drawn;
	int count = (int)map->legend.count, rows = CW_MIN(count, area.height);
	if (rows <= 0)
		return;

	int columns = CW_MIN((count - 1) / rows + 1, CW_MAX((area.width + GAP) / (NARROWEST_KEY + GAP), 1));
	rows = CW_MIN(rows, (count - 1) / columns + 1);

	/* If some are left out, the picked one is not. */
	int picked = shades->picked ? (int)(shades->picked - map->legend.items) : 0;
	int first = CW_MAX(picked + 1 - rows * columns, 0);

	struct widths all = {0};
	for (int column = 0; column < columns; column++) {
		struct widths own = widths_for(map, first + column * rows, rows);
		all.without_figures += own.without_figures;
		all.whole += own.whole;
	}

	int gap = all.without_figures + GAP * (columns - 1) > area.width ? 1 : GAP;
	int room = area.width - gap * (columns - 1);
	gap += CW_MIN(CW_MAX(room - all.whole, 0) / columns, 2 * GAP);
	for (int column = 0; column < columns && first < count; column++, first += rows) {
		area.width = share_of_room(widths_for(map, first, rows), all, room);
		draw_column(browser, shades, first, CW_MIN(first + rows, count), area, columns == 1);
		area.x += area.width + gap;
	}
}
