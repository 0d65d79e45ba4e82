#include "cli/options.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "cli/cache.h"
#include "pages/command.h"

enum option_id {
	SETTING,
	BASELINE,
	PID,
	ALL_FILES,
	FORMAT,
	LIMIT,
	THEME,
	ASCII,
	NO_MOUSE,
	COMMAND_FILE,
	OUTPUT_FILE,
	OVERWRITE,
	APPEND,
	CORE,
	ZIP,
	HELP,
	VERSION
};

/* One dash serves as well as two, which is how jdmpview spells the options that came from it. */
static const struct option {
	enum option_id id;
	const char *name, *value, *help;
} known[] = {
	{FORMAT, "format", "text|json|tsv", "How to print; text by default"},
	{LIMIT, "limit", "N", "Print at most N rows of each command"},
	{BASELINE, "baseline", "DUMP", "An earlier dump of the same program, to say what has grown since"},
	{PID, "pid", "PID", "Capture that running process into the cache, and open it in place of a DUMP"},
	{ALL_FILES, "all-files", NULL, "In a capture, save mapped data files however large"},
	{THEME, "theme", "NAME|FILE", "dark, light, colour-blind, mono or your own"},
	{ASCII, "ascii", NULL, "Draw and print with ASCII alone"},
	{NO_MOUSE, "no-mouse", NULL, "Leave the mouse to the terminal"},
	{SETTING, "jobs", "N", "Use N threads; all processors by default"},
	{SETTING, "sysroot", "DIR", "Where the dumped machine's libraries and debug files are"},
	{SETTING, "types", "FILE", "Take the type data from another core of the same build"},
	{SETTING, "libjvm", "FILE", "The libjvm.so that lays out a CDS archive"},
	{SETTING, "member", "NAME", "Which core, in an archive that holds several"},
	{SETTING, "layout", "H,R", "A heap dump's header and reference sizes, in place of those inferred"},
	{SETTING, "debuginfod", NULL, "Download debug files from $DEBUGINFOD_URLS"},
	{COMMAND_FILE, "cmdfile", "FILE", "Run the commands in FILE"},
	{OUTPUT_FILE, "outfile", "FILE", "Print to FILE, which must be new unless one of the next two is given"},
	{OVERWRITE, "overwrite", NULL, "Replace the file"},
	{APPEND, "append", NULL, "Add to the file"},
	{CORE, "core", "FILE", "The dump, as jdmpview takes it; with -zip, the core in that archive"},
	{ZIP, "zip", "FILE", "The archive, as jdmpview takes it"},
	{HELP, "help", NULL, "Print this"},
	{HELP, "h", NULL, NULL},
	{VERSION, "version", NULL, "Print the version"},
};

struct parser {
	struct options *options;
	char **rest; /* of the arguments */
	const char *core, *zip;
	CW_VECTOR(const char *) words;
	bool command_overwrites;
	struct cw_error *error;
};

static const struct option *option_spelled(const char *argument)
{
	if (argument[0] != '-')
		return NULL;

	const char *name = argument + (argument[1] == '-' ? 2 : 1);
	size_t length = strcspn(name, "=");
	for (size_t i = 0; i < CW_COUNT(known); i++)
		if (strlen(known[i].name) == length && strncasecmp(known[i].name, name, length) == 0)
			return &known[i];
	return NULL;
}

static bool set_format(struct options *options, const char *value, struct cw_error *error)
{
	static const char *const names[] = {
		[CW_FORMAT_TEXT] = "text", [CW_FORMAT_JSON] = "json", [CW_FORMAT_TSV] = "tsv"};
	for (size_t i = 0; i < CW_COUNT(names); i++) {
		if (strcasecmp(names[i], value) == 0) {
			options->print.format = (enum cw_format)i;
			options->has_format = true;
			return true;
		}
	}
	return cw_error_set(error, CW_USAGE, "--format takes text, json or tsv, not %s", value);
}

static bool is_number(const char *word)
{
	return *word && !word[strspn(word, "0123456789")];
}

static bool set_pid(struct options *options, const char *value, struct cw_error *error)
{
	uint64_t pid = is_number(value) ? strtoull(value, NULL, 10) : 0;
	if (!pid || pid > INT_MAX)
		return cw_error_set(error, CW_USAGE, "a process is named by its number, not by \"%s\"", value);

	options->pid = (int)pid;
	return true;
}

static bool apply(struct parser *parser, const struct option *option, const char *value)
{
	struct options *options = parser->options;
	switch (option->id) {
	case SETTING:
		return cw_settings_set(&options->settings, option->name, value, parser->error);
	case BASELINE:
		options->baseline = value;
		break;
	case PID:
		return set_pid(options, value, parser->error);
	case ALL_FILES:
		options->saves_all_files = true;
		break;
	case FORMAT:
		return set_format(options, value, parser->error);
	case LIMIT:
		if (!cw_parse_count(value, &options->print.limit) || !options->print.limit)
			return cw_error_set(parser->error, CW_USAGE, "--limit takes a number above 0, not %s", value);
		break;
	case THEME:
		options->browser.theme = value;
		break;
	case ASCII:
		options->browser.ascii = options->print.ascii = true;
		break;
	case NO_MOUSE:
		options->browser.no_mouse = true;
		break;
	case COMMAND_FILE:
		options->command_file = value;
		break;
	case OUTPUT_FILE:
		options->output_file = value;
		break;
	case OVERWRITE:
		options->overwrite = true;
		break;
	case APPEND:
		options->append = true;
		break;
	case CORE:
		parser->core = value;
		break;
	case ZIP:
		parser->zip = value;
		break;
	case HELP:
		options->wants_help = true;
		break;
	case VERSION:
		options->wants_version = true;
		break;
	}
	return true;
}

static bool refuse_option(const char *argument, struct cw_error *error)
{
	struct cw_near_names near = {.wanted = argument + strspn(argument, "-")};
	for (size_t i = 0; i < CW_COUNT(known); i++)
		if (known[i].help)
			cw_near_names_offer(&near, known[i].name);
	return cw_error_set(error, CW_USAGE, "no option %s%s", argument,
			    near.count ? cw_near_names_words(&near).text : "; --help lists them");
}

/* A dump may have that name, but no command is a number. */
static bool capture_is_meant(const struct parser *parser)
{
	const char *const *words = parser->words.items;
	if (!parser->words.count || strcmp(words[0], "capture") != 0 || parser->core || parser->zip)
		return false;

	struct stat status;
	bool is_file = stat(words[0], &status) == 0 && S_ISREG(status.st_mode);
	return !is_file || (parser->words.count == 3 && is_number(words[1]));
}

/* NULL until the command's name has come. It follows the dump, unless an option has named that. */
static const char *command_name(const struct parser *parser)
{
	size_t index = parser->core || parser->zip || parser->options->pid ? 0 : 1;
	return index < parser->words.count && !capture_is_meant(parser) ? parser->words.items[index] : NULL;
}

static bool take_own_option(struct parser *parser, const struct option *option, const char *argument)
{
	const char *equals = strchr(argument, '=');
	if (equals && !option->value)
		return cw_error_set(parser->error, CW_USAGE, "--%s takes no value", option->name);
	if (equals || !option->value)
		return apply(parser, option, equals ? equals + 1 : "");

	if (!*parser->rest)
		return cw_error_set(parser->error, CW_USAGE, "%s must be followed by %s", argument, option->value);
	return apply(parser, option, *parser->rest++);
}

static bool take_argument(struct parser *parser, const char *argument)
{
	const struct option *option = option_spelled(argument);
	const char *command = command_name(parser);
	bool looks_like_option = argument[0] == '-' && argument[1];
	if (looks_like_option && !option && !command)
		return refuse_option(argument, parser->error);

	bool is_short_help = option && option->id == HELP && argument[1] != '-';
	if (!option || (command && is_short_help)) {
		CW_PUSH(&parser->words, argument);
		return true;
	}
	if (!command || !cw_command_takes(command, option->name))
		return take_own_option(parser, option, argument);

	/* Commands know only the spelling with two dashes. */
	CW_PUSH(&parser->words, cw_arena_format(&parser->options->arena, "--%s", argument + strspn(argument, "-")));
	if (option->id == OVERWRITE)
		parser->command_overwrites = true;
	return true;
}

static bool take_arguments(struct parser *parser)
{
	bool options_have_ended = false;
	while (*parser->rest) {
		const char *argument = *parser->rest++;
		if (options_have_ended)
			CW_PUSH(&parser->words, argument);
		else if (strcmp(argument, "--") == 0)
			options_have_ended = true;
		else if (!take_argument(parser, argument))
			return false;
	}
	return true;
}

/* A command given as one argument is a whole line; in several, each is one word. */
static const char *join_command(const char *const *words, size_t count, struct cw_arena *arena)
{
	CW_SCOPED(cw_text_deinit) struct cw_text line = {0};
	cw_text_add(&line, words[0]);

	/* The quotes in a statement are its own. */
	const struct cw_command *named = cw_command_named(words[0]);
	for (size_t i = 1; i < count; i++) {
		const char *word = words[i];
		if (named && named->subject == CW_SUBJECT_SQL) {
			cw_text_printf(&line, " %s", word);
			continue;
		}

		size_t name_length = cw_starts_with(word, "--") ? strcspn(word, "=") : 0;
		cw_text_printf(&line, " %.*s", (int)name_length, word);
		if (!name_length)
			cw_text_add(&line, cw_quoted(arena, word));
		else if (word[name_length])
			cw_text_printf(&line, " %s", cw_quoted(arena, word + name_length + 1));
	}
	return cw_arena_copy(arena, cw_text_string(&line));
}

/* Options that the program took, and that the command needs too: a search can stop at the limit. */
static const char *with_earlier_options(struct options *options, const char *line)
{
	struct cw_arena *arena = &options->arena;
	/* They follow the name, since `mark` keeps whatever ends its line; but an alias may have several words. */
	bool is_alias = !cw_command_takes(line, "limit");
	int length = (int)(is_alias ? strlen(line) : strcspn(line, " \t"));

	bool limits = options->print.limit && !cache_is_meant(options);
	bool writes_file = is_alias ? cw_command_effect(line) == CW_EFFECT_FILE : cw_command_takes(line, "overwrite");
	bool overwrites = options->overwrite && !options->output_file && writes_file;
	return cw_arena_format(arena, "%.*s%s%s%s", length, line,
			       limits ? cw_arena_format(arena, " --limit %" PRIu64, options->print.limit) : "",
			       overwrites ? " --overwrite" : "", line + length);
}

/* Better said before a process is paused for nothing. */
static bool names_dump(const struct parser *parser)
{
	const char *first = parser->words.count ? parser->words.items[0] : NULL;
	return parser->options->dump || (first && !cw_command_named(first) && access(first, F_OK) == 0);
}

static bool interpret_capture(struct parser *parser)
{
	struct options *options = parser->options;
	if (options->wants_help || options->wants_version)
		return true;
	if (parser->words.count != 3 || options->pid || options->command_file || options->output_file)
		return cw_error_set(parser->error, CW_USAGE,
				    "usage: corewalk capture PID FILE [--overwrite] [--all-files]");

	options->capture_file = parser->words.items[2];
	if (strcmp(options->capture_file, "-") == 0)
		return cw_error_set(parser->error, CW_USAGE,
				    "a capture is a sparse file, and cannot go to standard output");
	return set_pid(options, parser->words.items[1], parser->error);
}

static bool interpret_words(struct parser *parser)
{
	if (capture_is_meant(parser))
		return interpret_capture(parser);

	struct options *options = parser->options;
	size_t next = 0;
	options->dump = parser->zip ? parser->zip : parser->core;
	if (parser->zip && parser->core)
		options->settings.member = parser->core;
	if (!options->dump && !options->pid && parser->words.count)
		options->dump = parser->words.items[next++];

	if (next < parser->words.count)
		options->command = with_earlier_options(
			options, join_command(parser->words.items + next, parser->words.count - next, &options->arena));
	options->overwrite = options->overwrite || (parser->command_overwrites && !options->append);

	/* A dump may have that name. */
	if (options->dump && strcmp(options->dump, "help") == 0 && access(options->dump, F_OK) != 0)
		options->wants_help = true;
	if (options->wants_help || options->wants_version)
		return true;
	if (options->pid && names_dump(parser))
		return cw_error_set(parser->error, CW_USAGE, "give a dump or --pid, not both");
	if (!options->dump && !options->pid)
		return cw_error_set(parser->error, CW_USAGE, "name a core dump to open; --help says more");
	if (options->command && options->command_file)
		return cw_error_set(parser->error, CW_USAGE, "give a command or -cmdfile, not both");
	if (options->overwrite && options->append)
		return cw_error_set(parser->error, CW_USAGE, "give -overwrite or -append, not both");
	return true;
}

bool options_parse(struct options *options, char **arguments, struct cw_error *error)
{
	struct parser parser = {.options = options, .rest = arguments, .error = error};
	bool is_sound = take_arguments(&parser) && interpret_words(&parser);
	CW_VECTOR_DEINIT(&parser.words);
	return is_sound;
}

void options_deinit(struct options *options)
{
	cw_arena_deinit(&options->arena);
}

bool options_dump_is_piped(const struct options *options)
{
	return options->dump && strcmp(options->dump, "-") == 0;
}

static void print_entry(FILE *stream, const char *dashes, const char *name, const char *rest, const char *help)
{
	enum { HELP_COLUMN = 26 };
	int width = fprintf(stream, "  %s%s%s%s", dashes, name, *rest ? " " : "", rest);
	if (width > HELP_COLUMN - 2) {
		fputc('\n', stream);
		width = 0;
	}
	fprintf(stream, "%*s%s\n", HELP_COLUMN - width, "", help);
}

void options_print_help(FILE *stream)
{
	fputs("corewalk browses OpenJ9, HotSpot and native core dumps, with no JVM.\n"
	      "\n"
	      "Usage:\n"
	      "  corewalk [OPTIONS] DUMP                   browse; press ? for the keys\n"
	      "  corewalk [OPTIONS] DUMP COMMAND [ARG...]  run one command\n"
	      "  corewalk [OPTIONS] DUMP < FILE            run one command a line\n"
	      "  corewalk [OPTIONS] --pid PID [COMMAND]    the same, on a running process\n"
	      "  corewalk capture PID FILE                 write a core of a running process\n"
	      "  corewalk cache [list|clear]               show or empty the cache\n"
	      "DUMP may be compressed, in a zip or tar, or - for standard input.\n"
	      "\n"
	      "Options:\n",
	      stream);

	for (size_t i = 0; i < CW_COUNT(known); i++)
		if (known[i].help)
			print_entry(stream, "--", known[i].name, known[i].value ? known[i].value : "", known[i].help);

	fputs("\nCommands:\n", stream);
	const struct cw_command *command;
	for (size_t i = 0; (command = cw_command_at(i)); i++)
		print_entry(stream, "", command->name, command->usage, command->help);

	fputs("\nExit status: 0 complete, 1 failed, 2 wrong usage, 3 partial or faults found.\n", stream);
}
