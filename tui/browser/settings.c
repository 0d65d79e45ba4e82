#include "browser/settings.h"

#include <errno.h>

#include "base/files.h"
#include "base/scope.h"
#include "browser/ini_file.h"

struct reading {
	struct settings *settings;
	struct cw_text *theme; /* its name */
	bool has_theme;
};

static bool parse_switch(const char *value, bool *is_on)
{
	static const char *const pairs[] = {"no", "yes", "off", "on", "false", "true", "0", "1"};
	for (size_t i = 0; i < CW_COUNT(pairs); i++) {
		if (strcasecmp(value, pairs[i]) == 0) {
			*is_on = i % 2;
			return true;
		}
	}
	return false;
}

static bool take_line(void *context, const char *section, const char *name, const char *value)
{
	struct reading *reading = context;
	if (strcasecmp(section, "keys") == 0)
		return bindings_set(&reading->settings->bindings, name, value);
	if (strcasecmp(name, "ascii") == 0)
		return parse_switch(value, &reading->settings->ascii);
	if (strcasecmp(name, "mouse") == 0)
		return parse_switch(value, &reading->settings->uses_mouse);
	if (strcasecmp(name, "theme") != 0)
		return false;

	cw_text_truncate(reading->theme, 0);
	cw_text_add(reading->theme, value);
	reading->has_theme = true;
	return true;
}

static void read_file(struct reading *reading, struct status *status)
{
	CW_SCOPED_MEMORY char *path = cw_folder_path(CW_FOLDER_CONFIG, "settings.ini");
	FILE *stream = path ? fopen(path, "re") : NULL;
	if (!stream) {
		if (path && errno != ENOENT && errno != ENOTDIR)
			status_complain(status, "cannot read %s: %s", path, strerror(errno));
		return;
	}

	struct ini_flaw flaw = ini_file_read(stream, take_line, reading);
	if (ferror(stream))
		status_complain(status, "cannot read %s: %s", path, strerror(errno));
	else if (flaw.cause)
		status_complain(status, "%s, line %d: %s", path, flaw.line, flaw.cause);
	else if (flaw.line)
		status_complain(status, "%s, line %d: \"%s\" is no setting and value that corewalk knows", path,
				flaw.line, flaw.refused);
	fclose(stream);
}

bool settings_set_theme(struct settings *settings, const char *name, struct status *status, struct cw_error *error)
{
	CW_SCOPED(cw_text_deinit) struct cw_text warnings = {0};
	bool is_loaded = theme_load(&settings->theme, name, &warnings, error);
	if (warnings.length)
		status_complain(status, "%.*s", (int)strcspn(warnings.bytes, "\n"), warnings.bytes);
	return is_loaded;
}

static const char *default_theme(void)
{
	if (*cw_or_empty(getenv("NO_COLOR")))
		return "mono";

	/* Some terminals say "foreground;background" here. */
	const char *colours = cw_or_empty(getenv("COLORFGBG"));
	bool is_on_white = cw_ends_with(colours, ";15") || cw_ends_with(colours, ";7");
	return is_on_white ? "light" : "dark";
}

bool settings_load(struct settings *settings, const struct browser_options *options, struct status *status,
		   struct cw_error *error)
{
	*settings = (struct settings){.uses_mouse = true};
	bindings_reset(&settings->bindings);

	CW_SCOPED(cw_text_deinit) struct cw_text theme = {0};
	struct reading reading = {.settings = settings, .theme = &theme};
	read_file(&reading, status);

	if (options->ascii)
		settings->ascii = true;
	if (options->no_mouse)
		settings->uses_mouse = false;
	if (options->theme)
		return settings_set_theme(settings, options->theme, status, error);

	if (settings_set_theme(settings, reading.has_theme ? cw_text_string(&theme) : default_theme(), status, error))
		return true;
	status_complain(status, "%s", error->message);
	return settings_set_theme(settings, default_theme(), status, error);
}
