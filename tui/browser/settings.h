/* The user's settings.ini: theme, glyphs, mouse and keys. */
#ifndef TUI_BROWSER_SETTINGS_H
#define TUI_BROWSER_SETTINGS_H

#include "browser/browser.h"
#include "browser/keys.h"
#include "browser/status.h"
#include "browser/theme.h"

struct settings {
	struct theme theme;
	struct bindings bindings;
	bool ascii, uses_mouse;
};

/* The options overrule the file. A mistake in the file is only a complaint; a bad theme in the options fails. */
bool settings_load(struct settings *settings, const struct browser_options *options, struct status *status,
		   struct cw_error *error);
bool settings_set_theme(struct settings *settings, const char *name, struct status *status, struct cw_error *error);

#endif
