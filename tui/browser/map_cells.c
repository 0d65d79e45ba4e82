/* The map's lines: two to a row as half blocks, one as letters, or at the closest as objects with their names. */
#include "browser/colours.h"
#include "browser/map_parts.h"

struct sheet {
	struct canvas *canvas;
	struct map_pane *pane;
	const struct shades *shades;
	const struct cw_map_cell *cursor; /* or NULL */
	struct area area;
	int label_width, cells_x, room;
};

int map_label_width(const struct browser *browser, const struct cw_map_view *view)
{
	const struct cw_heap *heap = cw_map_heap(browser->runtime);
	bool heap_is_low = heap->regions.count && heap->regions.items[heap->regions.count - 1].low <= UINT32_MAX;
	bool is_close_and_low = view->zoom > CW_ZOOM_HEAP && browser->map.cursor <= UINT32_MAX;
	return heap_is_low && (view->zoom == CW_ZOOM_HEAP || is_close_and_low) ? 8 : 12;
}

static const struct cw_map_cell *cell_in(const struct sheet *sheet, const struct cw_map_line *line, int column)
{
	return line && (size_t)column < line->count ? &sheet->pane->drawn->cells.items[line->first + column] : NULL;
}

/* Negative if the cursor is on another line. */
static int cursor_column(const struct sheet *sheet, const struct cw_map_line *line)
{
	if (!line || !sheet->cursor)
		return -1;
	ptrdiff_t column = sheet->cursor - cell_in(sheet, line, 0);
	return column >= 0 && (size_t)column < line->count ? (int)column : -1;
}

static void start_row(const struct sheet *sheet, const struct cw_map_line *line, int y, int cell_width)
{
	unsigned role = cursor_column(sheet, line) < 0 ? CW_ROLE_DIM : ROLE_KEY;
	if (sheet->label_width)
		canvas_raw(sheet->canvas, sheet->area.x, y, sheet->label_width, role, "%*" PRIx64, sheet->label_width,
			   cell_in(sheet, line, 0)->low);

	struct area area = {sheet->cells_x, y, (int)line->count * cell_width, 1};
	CW_PUSH(&sheet->pane->spots, (struct map_spot){area, MAP_SPOT_CELLS, line->first, cell_width});
}

static void draw_letters(const struct sheet *sheet, const struct cw_map_line *line, int y)
{
	start_row(sheet, line, y, 1);
	for (int i = 0; i < CW_MIN((int)line->count, sheet->room); i++) {
		const struct cw_map_cell *cell = cell_in(sheet, line, i);
		struct shade shade = map_cell_shade(sheet->shades, cell);
		if (cell == sheet->cursor)
			canvas_text(sheet->canvas, sheet->cells_x + i, y, 1, ROLE_MAP_CURSOR, "@");
		else
			canvas_text(sheet->canvas, sheet->cells_x + i, y, 1, shade.role, shade.glyph);
	}
}

static struct shade shade_in(const struct sheet *sheet, const struct cw_map_line *line, int column)
{
	const struct cw_map_cell *cell = cell_in(sheet, line, column);
	return cell ? map_cell_shade(sheet->shades, cell) : (struct shade){0};
}

/* Half a letter is hard to find, so it gets brackets, and the other half their colour. */
static void draw_half_cursor(const struct sheet *sheet, const struct cw_map_line *line, bool is_upper, int y)
{
	int column = cursor_column(sheet, line), x = sheet->cells_x + column;
	if (column < 0 || column >= sheet->room)
		return;

	struct paint own = shade_in(sheet, line, column).paint, frame = {ROLE_MAP_CURSOR};
	canvas_halves(sheet->canvas, x, y, is_upper ? own : frame, is_upper ? frame : own);
	if (x > sheet->area.x)
		canvas_text(sheet->canvas, x - 1, y, 1, ROLE_MAP_CURSOR, "[");
	if (column + 1 < sheet->room)
		canvas_text(sheet->canvas, x + 1, y, 1, ROLE_MAP_CURSOR, "]");
}

/* `lower` may be NULL. */
static void draw_halves(const struct sheet *sheet, const struct cw_map_line *upper, const struct cw_map_line *lower,
			int y)
{
	start_row(sheet, cursor_column(sheet, lower) < 0 ? upper : lower, y, 1);
	for (int i = 0; i < CW_MIN((int)upper->count, sheet->room); i++) {
		struct shade above = shade_in(sheet, upper, i), below = shade_in(sheet, lower, i);
		const struct shade *fault = below.keeps_glyph ? &below : &above;
		if (fault->keeps_glyph)
			canvas_text(sheet->canvas, sheet->cells_x + i, y, 1, fault->role, fault->glyph);
		else
			canvas_halves(sheet->canvas, sheet->cells_x + i, y, above.paint, below.paint);
	}
	draw_half_cursor(sheet, upper, true, y);
	draw_half_cursor(sheet, lower, false, y);
}

/* The part of an object that lies on one line. */
struct piece {
	const struct cw_map_object *object;
	struct area bar;
	uint64_t columns_before, columns_after; /* that the object takes on other lines */
	bool has_cursor;
};

/* The name goes on the first piece, or on the second if that has more room for it; and on any that starts the map. */
static bool bears_name(const struct sheet *sheet, const struct piece *piece, const char *name)
{
	uint64_t needed = cw_text_width(name) + 1, own = piece->bar.width;
	if (!piece->columns_before)
		return own >= needed || own >= piece->columns_after;
	bool was_put_off = piece->columns_before < needed && piece->columns_before < own + piece->columns_after;
	return was_put_off || piece->bar.y == sheet->area.y;
}

static void draw_piece(const struct sheet *sheet, const struct piece *piece)
{
	struct canvas *canvas = sheet->canvas;
	struct area bar = piece->bar;
	struct shade shade = map_object_shade(sheet->shades, piece->object->mark);
	bool has_colour = sheet->shades->has_colour;
	unsigned role = has_colour ? CW_ROLE_PLAIN : shade.role;

	canvas_fill(canvas, bar, role, has_colour ? " " : "_");
	if (piece->has_cursor)
		canvas_text(canvas, bar.x, bar.y, 1, role, has_colour ? "▸" : "@");
	else if (!piece->columns_before)
		canvas_text(canvas, bar.x, bar.y, 1, role, has_colour ? "▏" : "|");

	const char *name = cw_short_class_name(piece->object->class->name);
	if (bears_name(sheet, piece, name))
		canvas_raw(canvas, bar.x + 1, bar.y, bar.width - 1, role, "%s", name);

	/* Neighbours differ in shade, since they are often of one class. */
	unsigned fade = shade.paint.fade + (piece->object - sheet->pane->drawn->objects.items) % 2;
	if (has_colour)
		canvas_paper(canvas, bar, (struct paint){shade.paint.role, CW_MIN(fade, FAINTEST)});
	if (piece->has_cursor)
		canvas_highlight(canvas, bar.x, bar.y, bar.width, ROLE_MAP_CURSOR);
}

static void draw_words(const struct sheet *sheet, const struct cw_map_line *line, int y)
{
	const struct cw_map *map = sheet->pane->drawn;
	int width = CW_MAX(sheet->room / (int)map->view.columns, 1), count = CW_MIN((int)line->count, sheet->room);
	start_row(sheet, line, y, width);
	for (int i = 0; i < count; i++) {
		const struct cw_map_cell *cell = cell_in(sheet, line, i);
		struct shade shade = sheet->shades->marks[cell->mark];
		canvas_text(sheet->canvas, sheet->cells_x + i * width, y, 1,
			    cell == sheet->cursor ? ROLE_MAP_CURSOR : shade.role,
			    cell == sheet->cursor ? "@" : shade.glyph);
	}

	uint64_t low = cell_in(sheet, line, 0)->low, high = cell_in(sheet, line, count - 1)->high;
	for (size_t at = CW_FIRST_ABOVE(map->objects.items, map->objects.count, high, low);
	     at < map->objects.count && map->objects.items[at].low < high; at++) {
		const struct cw_map_object *object = &map->objects.items[at];
		int first = (int)((CW_MAX(object->low, low) - low) / map->cell_size);
		int end = (int)((CW_MIN(object->high, high) - low - 1) / map->cell_size) + 1;
		struct piece piece = {
			.object = object,
			.bar = {sheet->cells_x + first * width, y, (end - first) * width, 1},
			.columns_before = (low - CW_MIN(object->low, low)) / map->cell_size * width,
			.columns_after = (CW_MAX(object->high, high) - high) / map->cell_size * width,
			.has_cursor = cursor_column(sheet, line) >= first && cursor_column(sheet, line) < end,
		};
		draw_piece(sheet, &piece);
	}
}

int map_draw_cells(struct browser *browser, const struct shades *shades, struct area area)
{
	const struct cw_map *map = browser->map.drawn;
	struct sheet sheet = {&browser->canvas, &browser->map, shades, cw_map_cell_at(map, browser->map.cursor), area};
	sheet.label_width = area.width < LEAST_LABELLED_WIDTH ? 0 : map_label_width(browser, &map->view);
	sheet.cells_x = area.x + sheet.label_width + (sheet.label_width > 0);
	sheet.room = area.x + area.width - sheet.cells_x;

	int y = area.y;
	const struct cw_map_line *end = map->lines.items + map->lines.count;
	for (const struct cw_map_line *line = map->lines.items; line < end && y < area.y + area.height; line++, y++) {
		if (line->title) {
			canvas_text(sheet.canvas, sheet.cells_x, y, sheet.room, CW_ROLE_HEADING, line->title);
		} else if (map->is_closest) {
			draw_words(&sheet, line, y);
		} else if (map->view.pairs_lines) {
			bool has_lower = line + 1 < end && !line[1].title;
			draw_halves(&sheet, line, has_lower ? line + 1 : NULL, y);
			line += has_lower;
		} else {
			draw_letters(&sheet, line, y);
		}
	}
	return y - area.y;
}
