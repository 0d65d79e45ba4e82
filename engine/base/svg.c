#include "base/svg.h"

#include <limits.h>

#include "base/alloc.h"
#include "base/scope.h"
#include "base/text.h"

void cw_svg_begin(FILE *stream, unsigned width, unsigned height)
{
	fprintf(stream,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" font-size=\"11.6\" "
		"font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
		width, height);
}

void cw_svg_end(FILE *stream)
{
	fputs("</svg>\n", stream);
}

void cw_svg_box(FILE *stream, unsigned x, unsigned y, unsigned width, unsigned height, const char *colour,
		double strength)
{
	fprintf(stream, "<rect x=\"%u\" y=\"%u\" width=\"%u\" height=\"%u\" fill=\"%s\"", x, y, width, height, colour);
	/* In whole numbers, since the locale may write a comma in a fraction. */
	if (strength < 1)
		fprintf(stream, " fill-opacity=\"0.%02u\"", (unsigned)(100 * strength));
	fputs("/>\n", stream);
}

static bool starts_character(char byte)
{
	return (byte & 0xc0) != 0x80;
}

/* XML allows neither of the last two code points of the basic plane, even as a reference. */
static bool is_barred(const char *at)
{
	return cw_starts_with(at, "\xef\xbf\xbe") || cw_starts_with(at, "\xef\xbf\xbf");
}

static void write_escaped(FILE *stream, const char *raw, unsigned most_letters)
{
	CW_SCOPED(cw_text_deinit) struct cw_text safe = {0};
	cw_text_escape(&safe, raw, CW_ESCAPE_SCREEN);

	size_t letters = 0;
	for (const char *at = cw_text_string(&safe); *at; at++)
		letters += starts_character(*at);
	bool is_cut = letters > most_letters;
	size_t left = is_cut ? CW_MAX(most_letters, 1) - 1 : letters;

	for (const char *at = cw_text_string(&safe); *at; at++) {
		if (starts_character(*at) && !left--)
			break;

		if (is_barred(at)) {
			fputc('?', stream);
			at += 2;
		} else {
			fprintf(stream, strchr("<>&", *at) ? "&#%d;" : "%c", *at);
		}
	}
	fputs(is_cut ? "…" : "", stream);
}

void cw_svg_text(FILE *stream, unsigned x, unsigned y, unsigned room, const char *text)
{
	enum { BASELINE = 12 };
	fprintf(stream, "<text x=\"%u\" y=\"%u\">", x, y + BASELINE);
	write_escaped(stream, text, room / CW_SVG_LETTER);
	fputs("</text>\n", stream);
}

void cw_svg_title(FILE *stream, const char *text)
{
	fputs("<title>", stream);
	write_escaped(stream, text, UINT_MAX);
	fputs("</title>\n", stream);
}

const char *cw_svg_hue(unsigned index)
{
	static const char *const hues[] = {"#3d8fd9", "#f08c22", "#3fae5a", "#d9568f", "#d4bb1c",
					   "#8b6bd9", "#25b5b0", "#de4b3f", "#a3784f"};
	return hues[index % CW_COUNT(hues)];
}
