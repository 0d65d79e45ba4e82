/* The regions as tiles, as large as their number allows. Each is a bar: live, then garbage, then unused. */
#include "base/shares.h"
#include "browser/colours.h"
#include "browser/map_parts.h"

/* With the gaps at its right and foot, if it is large enough to have any. */
struct tile_size {
	int width, height;
};

static struct tile_size size_for(size_t count, struct area area)
{
	static const struct tile_size sizes[] = {{36, 7}, {26, 5}, {18, 4}, {15, 4}, {13, 3}, {11, 3}, {9, 3}, {9, 2},
						 {7, 2},  {5, 2},  {4, 2},  {4, 1},  {3, 1},  {2, 1},  {1, 1}};
	const struct tile_size *size = sizes;
	while (size->width > 1 && (size_t)((area.width + 1) / size->width) * (area.height / size->height) < count)
		size++;

	/* The columns that are needed share what is left of the width. */
	size_t rows = CW_MAX(area.height / size->height, 1), columns = CW_MAX((area.width + 1) / size->width, 1);
	rows = CW_MIN(rows, (count + columns - 1) / columns);
	columns = CW_MIN(columns, (count + rows - 1) / CW_MAX(rows, 1));
	int width = size->width > 2 ? CW_MIN((area.width + 1) / (int)CW_MAX(columns, 1), sizes->width) : size->width;
	return (struct tile_size){width, size->height};
}

/* Rounded, but a little shows, and so does a little that is lacking. */
static int columns_of(uint64_t bytes, const struct cw_map_cell *cell, int width)
{
	double exact = (double)bytes / (double)(cell->high - cell->low) * width;
	return bytes ? CW_MAX((int)(exact + 0.5), width > 2) : 0;
}

static unsigned fade_at(const struct cw_map_cell *cell, int column, int width)
{
	/* How much of such a region is live is not known. */
	if (cw_map_holds_only_elements(cell))
		return 1;
	if (!cell->object_bytes)
		return FAINTEST;

	if (width <= 2) {
		double live = (double)cell->chosen_bytes / (double)(cell->high - cell->low);
		return (live < 0.7) + (live < 0.3);
	}
	if (column < columns_of(cell->chosen_bytes, cell, width))
		return 0;
	return column < columns_of(cell->object_bytes, cell, width) ? 2 : FAINTEST;
}

static void draw_words(struct canvas *canvas, const struct cw_map *map, const struct cw_map_cell *cell,
		       struct area face, unsigned role)
{
	const struct cw_region *region = cell->region;
	const char *letter = cw_mark_look(cell->mark).ascii;
	struct cw_figure live = cw_figure_share(cell->chosen_bytes, cell->high - cell->low);
	bool has_share = map->wholeness && cell->mark != CW_MARK_MISSING && region->space != CW_SPACE_FREE &&
			 !cw_map_holds_only_elements(cell);
	CW_SCOPED(cw_text_deinit) struct cw_text kind = {0}, age = {0};
	if (region->age >= 0 && region->space != CW_SPACE_FREE)
		cw_text_printf(&age, face.width >= 14 ? ", age %d" : face.height > 1 ? " %d" : "%d", region->age);

	const char *word = cw_space_name(region->space);
	bool spells_kind = face.height > 1 && (int)(strlen(word) + age.length) <= face.width;
	cw_text_printf(&kind, "%s%s", spells_kind ? word : letter, cw_text_string(&age));
	int used = canvas_text(canvas, face.x, face.y, face.width, role,
			       (int)kind.length <= face.width ? kind.bytes : letter);
	if (!has_share)
		return;

	/* "100%" and "0.4%" are the widest, and would leave a narrow tile with no figure at all. */
	if (face.height == 1 && used + (int)strlen(live.text) > face.width && strcmp(live.text, "100%") == 0)
		live = (struct cw_figure){"100"};
	else if (face.height == 1 && used + (int)strlen(live.text) > face.width && strchr(live.text, '.'))
		live = (struct cw_figure){"<1%"};

	int share_width = (int)strlen(live.text);
	if (face.height == 1 && used + share_width <= face.width)
		canvas_text(canvas, face.x + face.width - share_width, face.y, share_width, role, live.text);
	if (face.height > 1)
		canvas_raw(canvas, face.x, face.y + 1, face.width, role, "%s%s", live.text,
			   face.width < (map->is_partial ? 12 : 9) ? ""
			   : map->is_partial			   ? " reached"
								   : " live");
	if (face.height > 2 && cell->main_class)
		canvas_raw(canvas, face.x, face.y + 2, face.width, role, "%s",
			   cw_short_class_name(cell->main_class->name));
}

static void paint_tile(struct canvas *canvas, const struct cw_map_cell *cell, struct shade shade, struct area face,
		       bool has_foot, bool is_bare)
{
	for (int i = 0; i < face.width; i++) {
		struct paint paint = shade.paint;
		paint.fade = CW_MAX(paint.fade, fade_at(cell, i, face.width));
		if (paint.fade == FAINTEST)
			paint.role = ROLE_OTHER_HUE;
		if (is_bare)
			canvas_paint(canvas, face.x + i, face.y, L'▇', paint, (struct paint){0});
		else
			canvas_paper(canvas, (struct area){face.x + i, face.y, 1, face.height}, paint);
		if (has_foot)
			canvas_halves(canvas, face.x + i, face.y + face.height, paint, (struct paint){0});
	}
}

/* Without colour, the bar goes beneath the words. */
static void rule_tile(struct canvas *canvas, const struct cw_map_cell *cell, unsigned role, struct area face)
{
	for (int i = 0; i < face.width; i++) {
		unsigned fade = fade_at(cell, i, face.width);
		const char *glyph = fade == FAINTEST ? canvas_pick(canvas, "·", ".")
				    : fade	     ? canvas_pick(canvas, "─", "-")
						     : canvas_pick(canvas, "▀", "#");
		canvas_text(canvas, face.x + i, face.y + face.height, 1, role, glyph);
	}
}

static void draw_tile(struct browser *browser, const struct shades *shades, const struct cw_map_cell *cell,
		      struct area tile)
{
	struct canvas *canvas = &browser->canvas;
	struct shade shade = map_cell_shade(shades, cell);
	struct area face = {tile.x, tile.y, CW_MAX(tile.width - 1, 1), CW_MAX(tile.height - 1, 1)};
	bool is_painted = shades->has_colour && !shade.keeps_glyph, has_foot = tile.height > 1;
	bool is_free = cell->mark == CW_MARK_SPACE + CW_SPACE_FREE;

	/* Tiles of one row would run together, so they do without letters unless those tell an age. */
	bool has_cursor = browser->map.cursor >= cell->low && browser->map.cursor < cell->high;
	bool has_age = cell->region && cell->region->age >= 0 && !is_free && face.width > 1;
	bool is_bare = !has_foot && !has_age && !has_cursor;

	int margin = face.width > 14;
	struct area words = {face.x + margin, face.y, face.width - margin, face.height};
	if (cell->region && !(is_free && (is_painted || has_foot)))
		draw_words(canvas, browser->map.drawn, cell, words, is_painted ? CW_ROLE_PLAIN : shade.role);
	if (is_painted)
		paint_tile(canvas, cell, shade, face, has_foot, is_bare);
	else if (has_foot)
		rule_tile(canvas, cell, shade.role, face);

	if (has_cursor)
		canvas_highlight(canvas, face.x, face.y, face.width, ROLE_MAP_CURSOR);
}

/* Even the smallest tiles may be too many. */
static void scroll_to_cursor(struct map_pane *pane, unsigned rows, unsigned shown_rows)
{
	const struct cw_map_cell *cursor = cw_map_cell_at(pane->drawn, pane->cursor);
	unsigned row = cursor ? (cursor - pane->drawn->cells.items) / pane->grid_columns : pane->grid_top;
	pane->grid_top = CW_MIN(CW_MIN(pane->grid_top, row), rows - shown_rows);
	if (row >= pane->grid_top + shown_rows)
		pane->grid_top = CW_MIN(row + 1, rows) - shown_rows;
}

int map_draw_grid(struct browser *browser, const struct shades *shades, struct area area)
{
	struct map_pane *pane = &browser->map;
	size_t count = pane->drawn->cells.count;
	struct tile_size size = size_for(count, area);
	unsigned columns = pane->grid_columns = CW_MAX((area.width + (size.width > 1)) / size.width, 1);
	unsigned rows = (count + columns - 1) / columns,
		 shown_rows = CW_MIN(rows, (unsigned)(area.height / size.height));
	scroll_to_cursor(pane, rows, shown_rows);

	for (unsigned row = 0; row < shown_rows; row++) {
		size_t first = (size_t)(pane->grid_top + row) * columns;
		int tiles = (int)CW_MIN(count - first, columns), y = area.y + (int)row * size.height;
		for (int i = 0; i < tiles; i++)
			draw_tile(browser, shades, &pane->drawn->cells.items[first + i],
				  (struct area){area.x + i * size.width, y, size.width, size.height});
		CW_PUSH(&pane->spots,
			(struct map_spot){
				{area.x, y, tiles * size.width, size.height}, MAP_SPOT_CELLS, first, size.width});
	}
	return (int)shown_rows * size.height;
}
