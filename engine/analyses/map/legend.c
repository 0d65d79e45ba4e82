/* How marks look and what they mean, and the map as a picture. */
#include <inttypes.h>

#include "analyses/map/map.h"
#include "analyses/whatis/places.h"
#include "vm/heap.h"

const char *cw_overlay_name(enum cw_overlay overlay)
{
	static const char *const names[] = {"occupancy", "kind", "age",	     "fragmentation",
					    "class",	 "live", "retained", "saved"};
	return names[overlay];
}

struct cw_mark_look cw_mark_look(enum cw_mark mark)
{
	static const char *const digits[] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"};
	static const struct cw_mark_look looks[CW_MARK_COUNT] = {
		[CW_MARK_NOTHING] = {" ", " ", "map.empty", "#ffffff"},
		{"·", ".", "map.empty", "#eceff1"},
		{"░", ":", "map.level", "#c6dbef"},
		{"▒", "=", "map.level", "#85b8dc"},
		{"▓", "*", "map.level", "#3f8cc4"},
		{"█", "#", "map.level", "#0b559f"},
		{"▐", "[", "map.level", "#04264a"},
		[CW_MARK_SPACE] = {"·", ".", "map.empty", "#eceff1"},
		{"e", "e", "map.young", "#009e73"},
		{"s", "s", "map.survivor", "#e69f00"},
		{"T", "T", "map.old", "#0072b2"},
		{"L", "L", "map.large", "#cc79a7"},
		{"A", "A", "map.classes", "#8c6d31"},
		{"H", "H", "map.old", "#0072b2"},
		[CW_MARK_USE] = {"-", "-", "map.empty", "#cfd8dc"},
		{"H", "H", "map.old", "#0072b2"},
		{"C", "C", "map.classes", "#8c6d31"},
		{"J", "J", "map.large", "#cc79a7"},
		{"S", "S", "map.young", "#009e73"},
		{"B", "B", "map.level", "#56b4e9"},
		{"m", "m", "map.survivor", "#e69f00"},
		{"g", "g", "map.level", "#f0e442"},
		{"f", "f", "map.classes", "#999999"},
		[CW_MARK_UNMATCHED] = {"-", "-", "map.empty", "#b0bec5"},
		{"?", "?", "map.missing", "#555555"},
		{"X", "X", "map.damaged", "#d55e00"},
	};
	if (mark < CW_MARK_AGE || mark >= CW_MARK_UNMATCHED)
		return looks[mark];
	const char *digit = digits[mark - CW_MARK_AGE];
	return (struct cw_mark_look){digit, digit, mark == CW_MARK_AGE ? "map.young" : "map.survivor",
				     mark == CW_MARK_AGE ? "#009e73" : "#e69f00"};
}

static const char *meaning_of(enum cw_mark mark, const struct cw_map *map)
{
	enum cw_overlay overlay = map->view.overlay;
	static const char *const words[CW_OVERLAY_COUNT][2] = {
		[CW_OVERLAY_OCCUPANCY] = {"fuller"},
		[CW_OVERLAY_FRAGMENTATION] = {"more holes", "no holes"},
		[CW_OVERLAY_CLASS] = {"this class", "others"},
		[CW_OVERLAY_LIVE] = {"more live", "dead"},
		[CW_OVERLAY_RETAINED] = {"retained", "others"},
		[CW_OVERLAY_SAVED] = {"saved"},
	};
	if (mark == CW_MARK_UNMATCHED && overlay == CW_OVERLAY_LIVE && map->is_partial)
		return "not reached";
	if (mark >= CW_MARK_UNMATCHED)
		return mark == CW_MARK_UNMATCHED ? words[overlay][1]
		       : mark == CW_MARK_MISSING ? "not in the dump"
						 : "damaged";
	if (mark >= CW_MARK_SPACE)
		return mark >= CW_MARK_AGE   ? "age"
		       : mark >= CW_MARK_USE ? cw_use_name(mark - CW_MARK_USE)
					     : cw_space_name(mark - CW_MARK_SPACE);
	return mark == CW_MARK_START   ? "object start"
	       : mark >= CW_MARK_LEVEL ? words[overlay][0]
	       : mark		       ? "empty"
				       : NULL;
}

void cw_map_legend(const struct cw_map *map,
		   void (*visit)(void *context, enum cw_mark first, unsigned count, const char *meaning), void *context)
{
	bool is_used[CW_MARK_COUNT] = {0};
	CW_EACH (cell, &map->cells)
		is_used[cell->mark >= CW_MARK_LEVEL && cell->mark < CW_MARK_START     ? CW_MARK_LEVEL
			: cell->mark >= CW_MARK_AGE && cell->mark < CW_MARK_UNMATCHED ? CW_MARK_AGE
										      : cell->mark] = true;
	for (enum cw_mark mark = CW_MARK_EMPTY; mark < CW_MARK_COUNT; mark++)
		if (is_used[mark])
			visit(context, mark,
			      mark == CW_MARK_LEVEL ? 4
			      : mark == CW_MARK_AGE ? 3
						    : 1,
			      meaning_of(mark, map));
}

enum { CELL = 14, LABELS = 120, MARGIN = 10, LEGEND_ROWS = 12 };

struct picture {
	FILE *stream;
	unsigned y;
};

static void draw_text(struct picture *picture, unsigned x, const char *raw)
{
	struct cw_text text = {0};
	cw_text_escape(&text, raw, CW_ESCAPE_ASCII);
	fprintf(picture->stream, "<text x=\"%u\" y=\"%u\">", x, picture->y + CELL - 3);
	for (const char *at = cw_text_string(&text); *at; at++)
		fprintf(picture->stream, strchr("<>&", *at) ? "&#%d;" : "%c", *at);
	fputs("</text>\n", picture->stream);
	cw_text_deinit(&text);
}

static void draw_cell(struct picture *picture, unsigned x, enum cw_mark mark)
{
	fprintf(picture->stream, "<rect x=\"%u\" y=\"%u\" width=\"%d\" height=\"%d\" fill=\"%s\"/>\n", x, picture->y,
		CELL - 1, CELL - 1, cw_mark_look(mark).colour);
}

static void draw_legend(void *context, enum cw_mark first, unsigned count, const char *meaning)
{
	struct picture *picture = context;
	picture->y += CELL;
	for (unsigned i = 0; i < count; i++)
		draw_cell(picture, MARGIN + i * CELL, first + i);
	draw_text(picture, MARGIN + 5 * CELL, meaning);
}

void cw_map_write_svg(const struct cw_map *map, const char *title, FILE *stream)
{
	struct picture picture = {stream, MARGIN};
	fprintf(stream,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%zu\" font-family=\"monospace\" "
		"font-size=\"12\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
		LABELS + 2 * MARGIN + CW_MAX(map->view.columns, 32) * CELL,
		2 * MARGIN + (map->lines.count + 2 + LEGEND_ROWS) * CELL);
	draw_text(&picture, MARGIN, title);
	picture.y += 2 * CELL;
	CW_EACH (line, &map->lines) {
		char label[32];
		if (!line->title)
			snprintf(label, sizeof label, "%" PRIx64, map->cells.items[line->first].low);
		draw_text(&picture, MARGIN, line->title ? line->title : label);
		for (unsigned i = 0; i < line->count; i++)
			draw_cell(&picture, MARGIN + LABELS + i * CELL, map->cells.items[line->first + i].mark);
		picture.y += CELL;
	}
	cw_map_legend(map, draw_legend, &picture);
	fputs("</svg>\n", stream);
}
