/* The map as a picture. */
#include "base/svg.h"

#include <inttypes.h>

#include "analyses/map/map.h"
#include "base/scope.h"

/* In pixels, and then in cells. */
enum { CELL = 14, LABEL_WIDTH = 120, MARGIN = 10 };
enum { TITLE_ROWS = 2, LEAST_COLUMNS = 32 };

struct picture {
	FILE *stream;
	unsigned width, y;
};

static void draw_text(const struct picture *picture, unsigned x, const char *raw)
{
	cw_svg_text(picture->stream, x, picture->y, picture->width - x, raw);
}

static void draw_mark(const struct picture *picture, unsigned x, enum cw_mark mark)
{
	cw_svg_box(picture->stream, x, picture->y, CELL - 1, CELL - 1, cw_mark_look(mark).colour, 1);
}

static void draw_cell(const struct picture *picture, unsigned x, const struct cw_map *map,
		      const struct cw_map_cell *cell)
{
	CW_SCOPED(cw_text_deinit) struct cw_text words = {0};
	cw_map_describe_cell(map, cell, &words);
	fputs("<g>", picture->stream);
	cw_svg_title(picture->stream, words.bytes);

	/* A region is filled from the bottom, as far as it is live. */
	if (map->is_grid && map->wholeness) {
		const char *colour = cw_mark_look(cell->mark).colour;
		unsigned live = (unsigned)((CELL - 1) * (double)cell->chosen_bytes / (double)(cell->high - cell->low));
		cw_svg_box(picture->stream, x, picture->y, CELL - 1, CELL - 1, colour,
			   cw_map_holds_only_elements(cell) ? 0.7 : 0.35);
		cw_svg_box(picture->stream, x, picture->y + CELL - 1 - live, CELL - 1, live, colour, 1);
	} else {
		draw_mark(picture, x, cell->mark);
	}
	fputs("</g>", picture->stream);
}

static void draw_line(const struct picture *picture, const struct cw_map *map, const struct cw_map_line *line)
{
	if (line->title) {
		draw_text(picture, MARGIN, line->title);
		return;
	}

	const struct cw_map_cell *cells = &map->cells.items[line->first];
	char address[32];
	snprintf(address, sizeof address, "%" PRIx64, cells->low);
	draw_text(picture, MARGIN, address);
	for (unsigned i = 0; i < line->count; i++)
		draw_cell(picture, MARGIN + LABEL_WIDTH + i * CELL, map, &cells[i]);
}

static void draw_key(const struct picture *picture, const struct cw_map_key *key)
{
	CW_SCOPED_MEMORY char *words = cw_new_string("%s%s%s", key->meaning, *key->figures ? ": " : "", key->figures);
	for (unsigned i = 0; i < key->count; i++)
		draw_mark(picture, MARGIN + i * CELL, key->first + i);
	draw_text(picture, MARGIN + (key->count + 1) * CELL, words);
}

void cw_map_write_svg(const struct cw_map *map, const char *title, FILE *stream)
{
	unsigned width = 2 * MARGIN + LABEL_WIDTH + CW_MAX(map->view.columns, LEAST_COLUMNS) * CELL;
	cw_svg_begin(stream, width, 2 * MARGIN + (TITLE_ROWS + map->lines.count + 1 + map->legend.count) * CELL);

	struct picture picture = {stream, width, MARGIN};
	CW_SCOPED_MEMORY char *heading = cw_new_string("%s%s", title, map->is_partial ? "; partial" : "");
	draw_text(&picture, MARGIN, heading);
	picture.y += TITLE_ROWS * CELL;

	CW_EACH (line, &map->lines) {
		draw_line(&picture, map, line);
		picture.y += CELL;
	}
	CW_EACH (key, &map->legend) {
		picture.y += CELL;
		draw_key(&picture, key);
	}
	cw_svg_end(stream);
}
