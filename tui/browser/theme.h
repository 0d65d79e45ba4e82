/* Roles, and the looks that a theme gives them. */
#ifndef TUI_BROWSER_THEME_H
#define TUI_BROWSER_THEME_H

#include "pages/page.h"

enum { HUE_COUNT = 9 };

/* They follow enum cw_role. From ROLE_SLOT on they follow enum cw_slot_role. */
enum role {
	ROLE_TITLE = CW_ROLE_COUNT,
	ROLE_BORDER,
	ROLE_FOCUS,
	ROLE_SELECTION,
	ROLE_OTHER_SELECTION,
	ROLE_MATCH,
	ROLE_LINK,
	ROLE_KEY,
	ROLE_SLOT,
	ROLE_MAP_CURSOR = ROLE_SLOT + 9,
	ROLE_HUE = ROLE_MAP_CURSOR + 10, /* the first of those that tell apart classes, holders or branches */
	ROLE_OTHER_HUE = ROLE_HUE + HUE_COUNT,
	ROLE_COUNT,
};
/* ROLE_COUNT if there is none. */
unsigned role_named(const char *name);
const char *role_name(unsigned role);

enum { BOLD = 1, DIM = 2, ITALIC = 4, UNDERLINE = 8, REVERSE = 16, DEFAULT_COLOUR = -1 };

struct look {
	int foreground, background;
	unsigned attributes;
};

enum palette { PALETTE_256, PALETTE_8, PALETTE_COUNT };

struct theme {
	struct look looks[ROLE_COUNT][PALETTE_COUNT];
	/* Both are judged by its colours. */
	bool has_colours, is_for_light_background;
};

/* A colour that is dark enough for text on white is too loud for a whole area. */
static inline unsigned theme_fade_for_areas(const struct theme *theme)
{
	return theme->is_for_light_background;
}

/* `name` is a theme of the user's, a built-in one, or a file. Bad lines are appended to `warnings`, one to a line. */
bool theme_load(struct theme *theme, const char *name, struct cw_text *warnings, struct cw_error *error);

#endif
