#include "browser/theme.h"

#include <errno.h>

#include "base/files.h"
#include "base/scope.h"
#include "browser/ini_file.h"
#include "built_in_themes.h"

static const char *const role_names[ROLE_COUNT] = {
	"plain",	   "dim",	   "heading",	     "name",	    "type",	    "address",
	"number",	   "string",	   "null",	     "good",	    "guess",	    "warning",
	"fault",	   "bar",	   "title",	     "border",	    "focus",	    "selection",
	"selection.other", "match",	   "link",	     "key",	    "slot.unknown", "slot.header",
	"slot.reference",  "slot.pointer", "slot.primitive", "slot.text",   "slot.code",    "slot.padding",
	"slot.free",	   "map.cursor",   "map.empty",	     "map.level",   "map.young",    "map.survivor",
	"map.old",	   "map.large",	   "map.classes",    "map.missing", "map.damaged",
};

static size_t place_among(const char *name, const char *const *names, size_t count)
{
	size_t place = 0;
	while (place < count && strcasecmp(names[place], name) != 0)
		place++;
	return place;
}

unsigned role_named(const char *name)
{
	return place_among(name, role_names, ROLE_COUNT);
}

static bool parse_look(char *text, struct look *look)
{
	static const char *const colours[] = {"default", "black",   "red",  "green", "yellow",
					      "blue",	 "magenta", "cyan", "white"};
	static const char *const attributes[] = {"bold", "dim", "italic", "underline", "reverse"};

	*look = (struct look){DEFAULT_COLOUR, DEFAULT_COLOUR};
	int *next = &look->foreground;
	for (char *rest, *word = strtok_r(text, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest)) {
		size_t attribute = place_among(word, attributes, CW_COUNT(attributes));
		size_t colour = place_among(word, colours, CW_COUNT(colours));
		uint64_t number;
		if (strcasecmp(word, "on") == 0)
			next = &look->background;
		else if (attribute < CW_COUNT(attributes))
			look->attributes |= 1U << attribute;
		else if (colour < CW_COUNT(colours))
			*next = (int)colour - 1;
		else if (cw_parse_count(word, &number) && number <= UINT8_MAX)
			*next = (int)number;
		else
			return false;
	}
	return true;
}

/* "LOOK | LOOK" gives one for each palette, and a single look serves both. */
static bool parse_looks(const char *value, struct look looks[PALETTE_COUNT])
{
	CW_SCOPED_MEMORY char *copy = cw_copy(value);
	char *second = copy;
	char *first = strsep(&second, "|");
	if (!parse_look(first, &looks[PALETTE_256]))
		return false;

	looks[PALETTE_8] = looks[PALETTE_256];
	return !second || parse_look(second, &looks[PALETTE_8]);
}

struct loading {
	struct theme *theme;
	struct cw_text *warnings;
	unsigned depth;
	const char *name;
	bool is_inheriting; /* the first pass, since `inherits` may stand anywhere */
};

static bool load(struct loading loading, const char *name, struct cw_error *error);

static bool take_line(void *context, const char *section, const char *name, const char *value)
{
	struct loading *loading = context;
	struct cw_error error;
	if (strcasecmp(section, "theme") == 0 && strcasecmp(name, "inherits") == 0) {
		if (loading->is_inheriting && !load(*loading, value, &error))
			cw_text_printf(loading->warnings, "%s\n", error.message);
		return true;
	}

	unsigned role = role_named(name);
	struct look looks[PALETTE_COUNT];
	bool is_sound = strcasecmp(section, "roles") == 0 && role < ROLE_COUNT && parse_looks(value, looks);
	if (is_sound && !loading->is_inheriting)
		memcpy(loading->theme->looks[role], looks, sizeof looks);
	return is_sound;
}

static FILE *open_theme(const char *name, bool only_built_in)
{
	static const struct {
		const char *name, *text;
	} built_in[] = {BUILT_IN_THEMES};

	CW_SCOPED_MEMORY char *folder = cw_folder_path(CW_FOLDER_CONFIG, "themes");
	CW_SCOPED_MEMORY char *path = cw_new_string("%s/%s.ini", cw_or_empty(folder), name);
	FILE *stream = folder && !only_built_in ? fopen(path, "re") : NULL;

	for (size_t i = 0; !stream && i < CW_COUNT(built_in); i++)
		if (strcasecmp(built_in[i].name, name) == 0)
			stream = fmemopen((void *)built_in[i].text, strlen(built_in[i].text), "r");
	return stream ? stream : fopen(name, "re");
}

static bool load(struct loading loading, const char *name, struct cw_error *error)
{
	enum { DEEPEST = 8 };
	if (loading.depth == DEEPEST)
		return cw_error_set(error, CW_FAILED, "the theme %s inherits from itself", name);

	/* A user's "dark" may build on the built-in one. */
	FILE *stream = open_theme(name, loading.name && strcasecmp(loading.name, name) == 0);
	if (!stream)
		return cw_error_set(error, CW_USAGE,
				    "no theme named %s (%s); there are dark, light, colour-blind and mono", name,
				    strerror(errno));

	loading.depth++;
	loading.name = name;
	loading.is_inheriting = true;
	ini_file_read(stream, take_line, &loading);
	rewind(stream);
	loading.is_inheriting = false;
	struct ini_flaw flaw = ini_file_read(stream, take_line, &loading);

	bool is_read = !ferror(stream);
	if (!is_read)
		cw_error_set(error, CW_USAGE, "cannot read the theme %s: %s", name, strerror(errno));
	if (flaw.line)
		cw_text_printf(loading.warnings, "%s, line %d: %s\n", name, flaw.line,
			       flaw.cause ? flaw.cause : "no role and look that corewalk knows");
	fclose(stream);
	return is_read;
}

bool theme_load(struct theme *theme, const char *name, struct cw_text *warnings, struct cw_error *error)
{
	struct theme fresh;
	for (enum palette palette = 0; palette < PALETTE_COUNT; palette++) {
		for (size_t role = 0; role < ROLE_COUNT; role++)
			fresh.looks[role][palette] = (struct look){DEFAULT_COLOUR, DEFAULT_COLOUR};
		/* Whatever a theme leaves out, the cursor must show. */
		fresh.looks[ROLE_SELECTION][palette].attributes = REVERSE;
	}

	if (!load((struct loading){.theme = &fresh, .warnings = warnings}, name, error))
		return false;
	*theme = fresh;
	return true;
}
