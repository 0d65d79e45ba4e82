/* The map as a picture. */
#include <inttypes.h>

#include "analyses/map/map.h"
#include "base/scope.h"

/* In pixels, and then in cells. */
enum { CELL = 14, LABEL_WIDTH = 120, MARGIN = 10, BELOW_BASELINE = 3 };
enum { TITLE_ROWS = 2, LEGEND_ROWS = 12, LEGEND_COLUMNS = 5, LEAST_COLUMNS = 32 };

struct picture {
	FILE *stream;
	unsigned y;
};

static void draw_text(struct picture *picture, unsigned x, const char *raw)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_text_escape(&text, raw, CW_ESCAPE_ASCII);

	fprintf(picture->stream, "<text x=\"%u\" y=\"%u\">", x, picture->y + CELL - BELOW_BASELINE);
	for (const char *at = cw_text_string(&text); *at; at++)
		fprintf(picture->stream, strchr("<>&", *at) ? "&#%d;" : "%c", *at);
	fputs("</text>\n", picture->stream);
}

static void draw_cell(struct picture *picture, unsigned x, enum cw_mark mark)
{
	fprintf(picture->stream, "<rect x=\"%u\" y=\"%u\" width=\"%d\" height=\"%d\" fill=\"%s\"/>\n", x, picture->y,
		CELL - 1, CELL - 1, cw_mark_look(mark).colour);
}

static void draw_line(struct picture *picture, const struct cw_map *map, const struct cw_map_line *line)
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
		draw_cell(picture, MARGIN + LABEL_WIDTH + i * CELL, cells[i].mark);
}

static void draw_legend(void *context, enum cw_mark first, unsigned count, const char *meaning)
{
	struct picture *picture = context;
	picture->y += CELL;
	for (unsigned i = 0; i < count; i++)
		draw_cell(picture, MARGIN + i * CELL, first + i);
	draw_text(picture, MARGIN + LEGEND_COLUMNS * CELL, meaning);
}

void cw_map_write_svg(const struct cw_map *map, const char *title, FILE *stream)
{
	unsigned width = 2 * MARGIN + LABEL_WIDTH + CW_MAX(map->view.columns, LEAST_COLUMNS) * CELL;
	size_t height = 2 * MARGIN + (TITLE_ROWS + map->lines.count + LEGEND_ROWS) * CELL;
	fprintf(stream,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%zu\" font-family=\"monospace\" "
		"font-size=\"12\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
		width, height);

	struct picture picture = {.stream = stream, .y = MARGIN};
	draw_text(&picture, MARGIN, title);
	picture.y += TITLE_ROWS * CELL;

	CW_EACH (line, &map->lines) {
		draw_line(&picture, map, line);
		picture.y += CELL;
	}
	cw_map_legend(map, draw_legend, &picture);
	fputs("</svg>\n", stream);
}
