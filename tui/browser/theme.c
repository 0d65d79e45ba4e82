#include "browser/theme.h"

#include <errno.h>

#include "base/files.h"
#include "base/scope.h"
#include "browser/colours.h"
#include "browser/ini_file.h"
#include "built_in_themes.h"

static const char *const role_names[ROLE_COUNT] = {
	"plain",	   "dim",	   "heading",	     "name",	    "type",	    "address",
	"number",	   "string",	   "null",	     "good",	    "guess",	    "warning",
	"fault",	   "bar",	   "title",	     "border",	    "focus",	    "selection",
	"selection.other", "match",	   "link",	     "key",	    "slot.unknown", "slot.header",
	"slot.reference",  "slot.pointer", "slot.primitive", "slot.text",   "slot.code",    "slot.padding",
	"slot.free",	   "map.cursor",   "map.empty",	     "map.level",   "map.young",    "map.survivor",
	"map.old",	   "map.large",	   "map.classes",    "map.missing", "map.damaged",  "map.hue1",
	"map.hue2",	   "map.hue3",	   "map.hue4",	     "map.hue5",    "map.hue6",	    "map.hue7",
	"map.hue8",	   "map.hue9",	   "map.other",
};

static size_t place_among(const char *name, const char *const *names, size_t count)
{
	size_t place = 0;
	while (place < count && strcasecmp(names[place], name) != 0)
		place++;
	return place;
}

const char *role_name(unsigned role)
{
	return role_names[role];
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
	bool only_built_in, is_users_file;
	bool *is_users_choice; /* by role */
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
	if (is_sound && !loading->is_inheriting) {
		memcpy(loading->theme->looks[role], looks, sizeof looks);
		loading->is_users_choice[role] = loading->is_users_file;
	}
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
	FILE *stream = open_theme(name, loading.only_built_in || (loading.name && strcasecmp(loading.name, name) == 0));
	if (!stream)
		return cw_error_set(error, CW_USAGE,
				    "no theme named %s (%s); there are dark, light, colour-blind and mono", name,
				    strerror(errno));

	loading.depth++;
	loading.name = name;
	loading.is_users_file = fileno(stream) >= 0;
	loading.is_inheriting = true;
	ini_file_read(stream, take_line, &loading);
	rewind(stream);
	loading.is_inheriting = false;
	struct ini_flaw flaw = ini_file_read(stream, take_line, &loading);

	bool is_read = !ferror(stream);
	if (!is_read)
		cw_error_set(error, CW_USAGE, "cannot read the theme %s: %s", name, strerror(errno));
	if (flaw.cause)
		cw_text_printf(loading.warnings, "%s, line %d: %s\n", name, flaw.line, flaw.cause);
	else if (flaw.line)
		cw_text_printf(loading.warnings, "%s, line %d: \"%s\" is no role and look that corewalk knows\n", name,
			       flaw.line, flaw.refused);
	else if (is_read && !ftell(stream))
		cw_text_printf(loading.warnings, "the theme %s is an empty file\n", name);
	fclose(stream);
	return is_read;
}

static void clear(struct theme *theme)
{
	*theme = (struct theme){0};
	for (enum palette palette = 0; palette < PALETTE_COUNT; palette++) {
		for (size_t role = 0; role < ROLE_COUNT; role++)
			theme->looks[role][palette] = (struct look){DEFAULT_COLOUR, DEFAULT_COLOUR};
		/* Whatever a theme leaves out, the cursor must show. */
		theme->looks[ROLE_SELECTION][palette].attributes = REVERSE;
	}
}

/* A theme does not name its background, but its text is dark if that is light, and its selection is near to it. */
static void judge_colours(struct theme *theme)
{
	enum { MIDDLE = 128 };
	int lightness = 0;
	for (unsigned role = 0; role < ROLE_COUNT; role++) {
		struct look look = theme->looks[role][PALETTE_256];
		theme->has_colours |= look.foreground != DEFAULT_COLOUR;

		/* How bright the first 16 are is up to the terminal. */
		if (role < ROLE_HUE && look.foreground >= 16 && look.background == DEFAULT_COLOUR)
			lightness += MIDDLE - colour_brightness(look.foreground);
	}

	int ground = theme->looks[CW_ROLE_PLAIN][PALETTE_256].background;
	if (ground == DEFAULT_COLOUR && theme->looks[ROLE_SELECTION][PALETTE_256].foreground == DEFAULT_COLOUR)
		ground = theme->looks[ROLE_SELECTION][PALETTE_256].background;
	theme->is_for_light_background = ground == DEFAULT_COLOUR ? lightness > 0 : colour_brightness(ground) > MIDDLE;
}

/* Whether it has chosen another colour for each of the roles that are otherwise green. */
static bool shuns_green(const struct theme *theme)
{
	const unsigned roles[] = {CW_ROLE_GOOD, CW_ROLE_STRING};
	for (size_t i = 0; i < CW_COUNT(roles); i++) {
		int colour = theme->looks[roles[i]][PALETTE_256].foreground;
		if (colour == DEFAULT_COLOUR || colour_is_green(colour))
			return false;
	}
	return true;
}

static void borrow(struct theme *theme, const char *name, unsigned first, unsigned end, const bool *is_users_choice)
{
	struct theme lender;
	clear(&lender);
	CW_SCOPED(cw_text_deinit) struct cw_text warnings = {0};
	bool ignored[ROLE_COUNT];
	load((struct loading){&lender, &warnings, .only_built_in = true, .is_users_choice = ignored}, name, NULL);

	for (unsigned role = first; role < end; role++)
		if (!is_users_choice[role])
			memcpy(theme->looks[role], lender.looks[role], sizeof lender.looks[role]);
}

/* What the user has not chosen for the pictures comes from the built-in theme that is most like theirs. */
static void fit_picture_roles(struct theme *theme, const bool *is_users_choice)
{
	const char *like = theme->is_for_light_background ? "light" : "dark";
	borrow(theme, like, ROLE_OTHER_HUE, ROLE_COUNT, is_users_choice);
	if (shuns_green(theme))
		like = "colour-blind";
	borrow(theme, like, ROLE_HUE, ROLE_OTHER_HUE, is_users_choice);

	/* Half blocks have no shape to go by, so each of the map's roles needs a colour. */
	for (unsigned role = ROLE_MAP_CURSOR + 1; role < ROLE_HUE; role++)
		if (theme->looks[role][PALETTE_256].foreground == DEFAULT_COLOUR)
			borrow(theme, like, role, role + 1, is_users_choice);
}

bool theme_load(struct theme *theme, const char *name, struct cw_text *warnings, struct cw_error *error)
{
	struct theme fresh;
	clear(&fresh);
	bool is_users_choice[ROLE_COUNT] = {0};
	if (!load((struct loading){&fresh, warnings, .is_users_choice = is_users_choice}, name, error))
		return false;

	judge_colours(&fresh);
	if (fresh.has_colours)
		fit_picture_roles(&fresh, is_users_choice);
	*theme = fresh;
	return true;
}
