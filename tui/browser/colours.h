/* Sums on the 256 colours of a terminal. */
#ifndef TUI_BROWSER_COLOURS_H
#define TUI_BROWSER_COLOURS_H

#include <stdbool.h>

enum { FAINTEST = 3 };

/* `fade` runs from 0, the colour itself, to FAINTEST, which is nearest to the background. The hue stays. */
int colour_faded(int colour, unsigned fade, bool is_on_light);
/* From 0 for black to 255 for white. */
int colour_brightness(int colour);
bool colour_is_green(int colour);
/* Black or white, whichever is easier to read on it. */
int colour_for_text_on(int colour);

#endif
