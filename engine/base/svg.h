/* The few elements that the pictures are made of. Places and sizes are in pixels, and text is raw (base/text.h). */
#ifndef CW_BASE_SVG_H
#define CW_BASE_SVG_H

#include <stdio.h>

/* The room that a letter is given. */
enum { CW_SVG_LETTER = 7 };
#define CW_SVG_GREY "#8a949c"

void cw_svg_begin(FILE *stream, unsigned width, unsigned height);
void cw_svg_end(FILE *stream);

/* `strength` runs from 0, the white of the page, to 1. */
void cw_svg_box(FILE *stream, unsigned x, unsigned y, unsigned width, unsigned height, const char *colour,
		double strength);
/* `y` is the top of the line. Text that is wider than `room` is cut. */
void cw_svg_text(FILE *stream, unsigned x, unsigned y, unsigned room, const char *text);
/* What a viewer shows under the pointer, for the group that this begins. */
void cw_svg_title(FILE *stream, const char *text);

/* Colours that are easy to tell apart. They repeat after a while. */
const char *cw_svg_hue(unsigned index);

#endif
