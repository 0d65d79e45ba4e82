/* Roles, and the looks that a theme gives them. */
#ifndef TUI_BROWSER_THEME_H
#define TUI_BROWSER_THEME_H

#include "pages/page.h"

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
	ROLE_COUNT = ROLE_MAP_CURSOR + 10,
};
/* ROLE_COUNT if there is none. */
unsigned role_named(const char *name);

enum { BOLD = 1, DIM = 2, ITALIC = 4, UNDERLINE = 8, REVERSE = 16, DEFAULT_COLOUR = -1 };

struct look {
	int foreground, background;
	unsigned attributes;
};

enum palette { PALETTE_256, PALETTE_8, PALETTE_COUNT };

struct theme {
	struct look looks[ROLE_COUNT][PALETTE_COUNT];
};

/* `name` is a theme of the user's, a built-in one, or a file. Bad lines are appended to `warnings`, one to a line. */
bool theme_load(struct theme *theme, const char *name, struct cw_text *warnings, struct cw_error *error);

#endif
