#include "browser/canvas.h"

#include <wctype.h>

void canvas_reset(struct canvas *canvas, int width, int height)
{
	*canvas = (struct canvas){width,
				  height,
				  canvas->ascii,
				  cw_resize(canvas->glyphs, (size_t)width * height + 1, sizeof *canvas->glyphs),
				  -1,
				  -1};
	for (int i = 0; i < width * height; i++)
		canvas->glyphs[i] = (struct glyph){L' '};
}

void canvas_deinit(struct canvas *canvas)
{
	free(canvas->glyphs);
}

size_t text_fitting(const char *text, int room)
{
	const char *end = text;
	for (const char *at = text; *at; end = at) {
		int width;
		cw_next_character(&at, &width);
		if ((room -= width) < 0)
			break;
	}
	return end - text;
}

static void put(struct canvas *canvas, int x, int y, struct glyph glyph)
{
	if (x < 0 || y < 0 || x >= canvas->width || y >= canvas->height)
		return;
	struct glyph *place = &canvas->glyphs[y * canvas->width + x];
	/* Half of a wide character cannot stay. */
	if (glyph.character && !place->character && x)
		place[-1].character = L' ';
	if (x + 1 < canvas->width && !place[1].character)
		place[1].character = L' ';
	*place = glyph;
}

int canvas_text(struct canvas *canvas, int x, int y, int room, unsigned role, const char *text)
{
	room = CW_MIN(room, canvas->width - x);
	if (room <= 0 || x < 0 || y < 0 || y >= canvas->height)
		return 0;
	bool is_cut = text[text_fitting(text, room)];
	int used = 0;
	for (const char *end = text + text_fitting(text, room - is_cut); text < end;) {
		int width;
		wchar_t character = cw_next_character(&text, &width);
		if (!width && used)
			canvas->glyphs[y * canvas->width + x + used - 1].accent = character;
		for (int i = 0; i < width; i++)
			put(canvas, x + used++, y, (struct glyph){i ? 0 : character, 0, role});
	}
	if (is_cut)
		put(canvas, x + used++, y, (struct glyph){canvas->ascii ? L'~' : L'…', 0, role});
	return used;
}

int canvas_raw(struct canvas *canvas, int x, int y, int room, unsigned role, const char *format, ...)
{
	struct cw_text raw = {0}, safe = {0};
	va_list arguments;
	va_start(arguments, format);
	cw_text_vprintf(&raw, format, arguments);
	va_end(arguments);
	cw_text_escape(&safe, cw_text_string(&raw), canvas->ascii ? CW_ESCAPE_ASCII : CW_ESCAPE_SCREEN);
	int used = canvas_text(canvas, x, y, room, role, cw_text_string(&safe));
	cw_text_deinit(&raw);
	cw_text_deinit(&safe);
	return used;
}

void canvas_fill(struct canvas *canvas, struct area area, unsigned role, const char *glyph)
{
	int width;
	wchar_t character = cw_next_character(&glyph, &width);
	for (int y = area.y; y < area.y + area.height; y++)
		for (int x = area.x; x < area.x + area.width; x++)
			put(canvas, x, y, (struct glyph){character, 0, role});
}

void canvas_highlight(struct canvas *canvas, int x, int y, int width, unsigned role)
{
	for (int at = CW_MAX(x, 0); y >= 0 && y < canvas->height && at < CW_MIN(x + width, canvas->width); at++)
		canvas->glyphs[y * canvas->width + at].highlight = role;
}

void canvas_mark_matches(struct canvas *canvas, int x, int y, int width, const char *text)
{
	for (int start = x; *text && y < canvas->height && start < x + width; start++) {
		int at = start, step = 0;
		const char *rest = text;
		bool is_match = true;
		for (; *rest && is_match; at += step)
			is_match = at < CW_MIN(x + width, canvas->width) &&
				   towlower(cw_next_character(&rest, &step)) ==
					   towlower(canvas->glyphs[y * canvas->width + at].character);
		if (is_match)
			canvas_highlight(canvas, start, y, at - start, ROLE_MATCH);
	}
}

void canvas_line_text(const struct canvas *canvas, int y, struct cw_text *text)
{
	for (const struct glyph *glyph = &canvas->glyphs[y * canvas->width];
	     glyph < &canvas->glyphs[(y + 1) * canvas->width]; glyph++) {
		if (glyph->character)
			cw_text_add_character(text, glyph->character);
		if (glyph->accent)
			cw_text_add_character(text, glyph->accent);
	}
}
