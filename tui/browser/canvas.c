#include "browser/canvas.h"

#include <wctype.h>

#include "base/scope.h"

void canvas_reset(struct canvas *canvas, int width, int height)
{
	canvas->width = width;
	canvas->height = height;
	canvas->cursor_x = canvas->cursor_y = -1;

	canvas->glyphs = cw_resize(canvas->glyphs, (size_t)width * height + 1, sizeof *canvas->glyphs);
	for (int i = 0; i < width * height; i++)
		canvas->glyphs[i] = (struct glyph){.character = L' '};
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
		room -= width;
		if (room < 0)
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
			put(canvas, x + used++, y, (struct glyph){.character = i ? 0 : character, .role = role});
	}

	if (is_cut)
		put(canvas, x + used++, y, (struct glyph){.character = canvas->ascii ? L'~' : L'…', .role = role});
	return used;
}

int canvas_raw(struct canvas *canvas, int x, int y, int room, unsigned role, const char *format, ...)
{
	CW_SCOPED(cw_text_deinit) struct cw_text raw = {0};
	va_list arguments;
	va_start(arguments, format);
	cw_text_vprintf(&raw, format, arguments);
	va_end(arguments);

	CW_SCOPED(cw_text_deinit) struct cw_text safe = {0};
	cw_text_escape(&safe, cw_text_string(&raw), canvas->ascii ? CW_ESCAPE_ASCII : CW_ESCAPE_SCREEN);
	return canvas_text(canvas, x, y, room, role, cw_text_string(&safe));
}

void canvas_fill(struct canvas *canvas, struct area area, unsigned role, const char *glyph)
{
	int width;
	wchar_t character = cw_next_character(&glyph, &width);
	for (int y = area.y; y < area.y + area.height; y++)
		for (int x = area.x; x < area.x + area.width; x++)
			put(canvas, x, y, (struct glyph){.character = character, .role = role});
}

void canvas_highlight(struct canvas *canvas, int x, int y, int width, unsigned role)
{
	if (y < 0 || y >= canvas->height)
		return;
	for (int at = CW_MAX(x, 0); at < CW_MIN(x + width, canvas->width); at++)
		canvas->glyphs[y * canvas->width + at].highlight = role;
}

void canvas_paint(struct canvas *canvas, int x, int y, wchar_t character, struct paint ink, struct paint paper)
{
	put(canvas, x, y,
	    (struct glyph){
		    .character = character, .role = ink.role, .is_painted = true, .fade = ink.fade, .paper = paper});
}

void canvas_halves(struct canvas *canvas, int x, int y, struct paint upper, struct paint lower)
{
	bool are_alike = upper.role == lower.role && upper.fade == lower.fade;
	if (upper.role)
		canvas_paint(canvas, x, y, are_alike ? L'█' : L'▀', upper, lower);
	else if (lower.role)
		canvas_paint(canvas, x, y, L'▄', lower, upper);
}

void canvas_paper(struct canvas *canvas, struct area area, struct paint paper)
{
	for (int y = CW_MAX(area.y, 0); y < CW_MIN(area.y + area.height, canvas->height); y++) {
		for (int x = CW_MAX(area.x, 0); x < CW_MIN(area.x + area.width, canvas->width); x++) {
			canvas->glyphs[y * canvas->width + x].is_painted = true;
			canvas->glyphs[y * canvas->width + x].paper = paper;
		}
	}
}

/* How many of the glyphs spell the text; 0 if they do not start with it. */
static int match_width(const struct glyph *glyphs, int count, const char *text)
{
	int at = 0;
	while (*text) {
		int width;
		wchar_t wanted = cw_next_character(&text, &width);
		if (at >= count || towlower(wanted) != towlower(glyphs[at].character))
			return 0;
		at += width;
	}
	return at;
}

void canvas_mark_matches(struct canvas *canvas, int x, int y, int width, const char *text)
{
	if (!*text || y >= canvas->height)
		return;

	const struct glyph *line = &canvas->glyphs[y * canvas->width];
	int end = CW_MIN(x + width, canvas->width);
	for (int start = x; start < end; start++)
		canvas_highlight(canvas, start, y, match_width(line + start, end - start, text), ROLE_MATCH);
}
