/* The screen as characters with roles. Everything draws here; only terminal.c puts it on a terminal. */
#ifndef TUI_BROWSER_CANVAS_H
#define TUI_BROWSER_CANVAS_H

#include "browser/theme.h"
#include "pages/width.h"

struct area {
	int x, y, width, height;
};

/* The colour of a role's text, more or less faded (browser/colours.h). CW_ROLE_PLAIN is none. */
struct paint {
	uint8_t role, fade;
};

struct glyph {
	wchar_t character, accent; /* `character` is 0 for the right half of a wide one */
	uint8_t role;
	uint8_t highlight; /* a role laid over the other, or 0 */
	bool is_painted;   /* only its role's colour counts, and these two */
	uint8_t fade;
	struct paint paper; /* behind it; plain text on paper is black or white, whichever shows */
};

struct canvas {
	int width, height;
	bool ascii;
	bool has_few_colours; /* the terminal has too few to paint with */
	struct glyph *glyphs;
	int cursor_x, cursor_y; /* -1 hides it */
};

/* Makes it blank, at that size. */
void canvas_reset(struct canvas *canvas, int width, int height);
void canvas_deinit(struct canvas *canvas);

/* Text must be escaped already. Draws up to `room` columns, ending in an ellipsis if it is cut; returns how many. */
int canvas_text(struct canvas *canvas, int x, int y, int room, unsigned role, const char *text);
/* The same for raw text. */
int canvas_raw(struct canvas *canvas, int x, int y, int room, unsigned role, const char *format, ...)
	__attribute__((format(printf, 6, 7)));
void canvas_fill(struct canvas *canvas, struct area area, unsigned role, const char *glyph);
void canvas_highlight(struct canvas *canvas, int x, int y, int width, unsigned role);
/* For pictures: one character in two colours, and paper behind what is drawn already. */
void canvas_paint(struct canvas *canvas, int x, int y, wchar_t character, struct paint ink, struct paint paper);
/* The upper and lower half of one character's room. Either may have no paint. */
void canvas_halves(struct canvas *canvas, int x, int y, struct paint upper, struct paint lower);
void canvas_paper(struct canvas *canvas, struct area area, struct paint paper);
/* Highlights the places where a line holds the text, in any letter case. */
void canvas_mark_matches(struct canvas *canvas, int x, int y, int width, const char *text);

/* How many bytes of the text fit in `room` columns. */
size_t text_fitting(const char *text, int room);

static inline const char *canvas_pick(const struct canvas *canvas, const char *unicode, const char *ascii)
{
	return canvas->ascii ? ascii : unicode;
}

static inline bool area_holds(struct area area, int x, int y)
{
	return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

#endif
