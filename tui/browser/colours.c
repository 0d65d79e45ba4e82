#include "browser/colours.h"

#include "base/alloc.h"

/* After 16 colours that each terminal chooses for itself come a cube of 6 x 6 x 6, and then 24 greys. */
enum { CUBE = 16, SIDE = 6, GREYS = 232, WHITE = 231, LAST = 255 };
enum { RED, GREEN, BLUE, CHANNELS };

struct corner {
	int steps[CHANNELS];
};

static struct corner corner_of(int colour)
{
	/* The first 16 have a bit for each channel, and then one for brightness. */
	if (colour < CUBE) {
		int on = colour < 8 ? 4 : 5, off = colour == 8 ? 1 : 0;
		return (struct corner){{colour & 1 ? on : off, colour & 2 ? on : off, colour & 4 ? on : off}};
	}

	int at = colour - CUBE;
	return (struct corner){{at / (SIDE * SIDE), at / SIDE % SIDE, at % SIDE}};
}

static int colour_at(struct corner corner)
{
	return CUBE + (corner.steps[RED] * SIDE + corner.steps[GREEN]) * SIDE + corner.steps[BLUE];
}

int colour_faded(int colour, unsigned fade, bool is_on_light)
{
	static const int hundredths_kept[FAINTEST + 1] = {100, 75, 49, 25};
	int kept = hundredths_kept[CW_MIN(fade, FAINTEST)];
	if (colour < 0 || !fade)
		return colour;

	if (colour >= GREYS) {
		int ground = is_on_light ? LAST + 2 : GREYS + 2;
		return CW_MIN(ground + (colour - ground) * kept / 100, LAST);
	}

	struct corner corner = corner_of(colour);
	int ground = is_on_light ? SIDE - 1 : 0;
	for (int i = 0; i < CHANNELS; i++) {
		int distance = (abs(corner.steps[i] - ground) * kept + 50) / 100;
		corner.steps[i] = is_on_light ? ground - distance : distance;
	}

	bool has_vanished = colour_at(corner) == (is_on_light ? WHITE : CUBE);
	return has_vanished ? colour_faded(colour, fade - 1, is_on_light) : colour_at(corner);
}

int colour_brightness(int colour)
{
	static const int levels[SIDE] = {0, 95, 135, 175, 215, 255};
	if (colour >= GREYS)
		return 8 + 10 * (colour - GREYS);

	const struct corner corner = corner_of(colour);
	return (30 * levels[corner.steps[RED]] + 59 * levels[corner.steps[GREEN]] + 11 * levels[corner.steps[BLUE]]) /
	       100;
}

bool colour_is_green(int colour)
{
	if (colour < 0 || colour >= GREYS)
		return false;

	struct corner corner = corner_of(colour);
	return corner.steps[GREEN] > corner.steps[RED] && corner.steps[GREEN] > corner.steps[BLUE];
}

int colour_for_text_on(int colour)
{
	return colour_brightness(colour) > 128 ? CUBE : WHITE;
}
