/* The user's settings.ini: theme, glyphs, mouse and keys. */
#include <ini.h>

#include "base/files.h"
#include "browser/state.h"

struct settings {
	struct browser *browser;
	char *theme;
};

static bool parse_switch(const char *value, bool *is_on)
{
	static const char *const words[] = {"no", "yes", "off", "on", "false", "true", "0", "1"};
	for (size_t i = 0; i < CW_COUNT(words); i++) {
		if (strcasecmp(value, words[i]) == 0) {
			*is_on = i % 2;
			return true;
		}
	}
	return false;
}

static int take_line(void *context, const char *section, const char *name, const char *value)
{
	struct settings *settings = context;
	if (strcasecmp(section, "keys") == 0)
		return bindings_set(&settings->browser->bindings, name, value);
	if (strcasecmp(name, "theme") == 0) {
		free(settings->theme);
		settings->theme = cw_copy(value);
		return true;
	}
	return (strcasecmp(name, "ascii") == 0 && parse_switch(value, &settings->browser->canvas.ascii)) ||
	       (strcasecmp(name, "mouse") == 0 && parse_switch(value, &settings->browser->uses_mouse));
}

bool browser_set_theme(struct browser *browser, const char *name, struct cw_error *error)
{
	struct cw_text warnings = {0};
	bool is_loaded = theme_load(&browser->theme, name, &warnings, error);
	if (warnings.length)
		browser_say(browser, true, "%.*s", (int)strcspn(warnings.bytes, "\n"), warnings.bytes);
	cw_text_deinit(&warnings);
	return is_loaded;
}

/* Some terminals say "foreground;background" in COLORFGBG. */
static const char *usual_theme(void)
{
	const char *colours = cw_or_empty(getenv("COLORFGBG"));
	return *cw_or_empty(getenv("NO_COLOR"))				     ? "mono"
	       : cw_ends_with(colours, ";15") || cw_ends_with(colours, ";7") ? "light"
									     : "dark";
}

bool browser_load_settings(struct browser *browser, const struct browser_options *options, struct cw_error *error)
{
	struct settings settings = {browser};
	char *path = cw_folder_path(CW_FOLDER_CONFIG, "settings.ini");
	browser->uses_mouse = true;
	bindings_reset(&browser->bindings);
	int bad_line = path ? ini_parse(path, take_line, &settings) : 0;
	if (bad_line > 0)
		browser_say(browser, true, "%s, line %d: no setting that corewalk knows", path, bad_line);
	browser->canvas.ascii = browser->canvas.ascii || options->ascii;
	browser->uses_mouse = browser->uses_mouse && !options->no_mouse;
	bool is_loaded = browser_set_theme(browser,
					   options->theme   ? options->theme
					   : settings.theme ? settings.theme
							    : usual_theme(),
					   error);
	if (!is_loaded && !options->theme) {
		browser_say(browser, true, "%s", error->message);
		is_loaded = browser_set_theme(browser, usual_theme(), error);
	}
	free(settings.theme);
	free(path);
	return is_loaded;
}
