#include "browser/ini_file.h"

#include <ini.h>

#include "base/alloc.h"
#include "base/scope.h"
#include "browser/lines.h"

struct reading {
	FILE *stream;
	ini_file_take *take;
	void *context;
	int line;
	struct ini_flaw flaw; /* of a line that inih never sees */
	struct ini_flaw refusal;
};

static void use_plain_spaces(char *text)
{
	static const char *const no_break_spaces[] = {"\u00a0", "\u2007", "\u202f"};
	for (size_t i = 0; i < CW_COUNT(no_break_spaces); i++) {
		size_t length = strlen(no_break_spaces[i]);
		for (char *at = text; (at = strstr(at, no_break_spaces[i]));) {
			*at = ' ';
			memmove(at + 1, at + length, strlen(at + length) + 1);
		}
	}
}

static void note_flaw(struct reading *reading, const char *cause)
{
	if (!reading->flaw.line)
		reading->flaw = (struct ini_flaw){reading->line, cause};
}

/* Stands in for fgets. */
static char *next_line(char *room, int size, void *context)
{
	struct reading *reading = context;
	CW_SCOPED(cw_text_deinit) struct cw_text line = {0};
	enum line_outcome outcome = line_read(reading->stream, &line);
	reading->line++;
	if (outcome == LINE_NOT_TEXT)
		note_flaw(reading, "it holds a NUL byte; save the file as UTF-8, not UTF-16");
	if (outcome == LINE_TOO_LONG)
		note_flaw(reading, "it is too long");
	if (outcome != LINE_READ)
		return NULL;

	/* To inih, an indented line goes on with the value before it. */
	cw_text_add(&line, "");
	use_plain_spaces(line.bytes);
	const char *unindented = line.bytes + strspn(line.bytes, " \t");
	const char *text = strpbrk(unindented, "=[") ? unindented : line.bytes;

	bool is_comment = *unindented == '#' || *unindented == ';';
	bool fits = strlen(text) < (size_t)size;
	if (!fits && !is_comment)
		note_flaw(reading, "it is too long");
	snprintf(room, size, "%s", fits ? text : "");
	return room;
}

/* What the quotes hold, if they are all that the value has but for a comment; else NULL. */
static char *copy_quoted(const char *value)
{
	static const struct {
		const char *open, *close;
	} quotes[] = {{"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};

	for (size_t i = 0; i < CW_COUNT(quotes); i++) {
		if (!cw_starts_with(value, quotes[i].open))
			continue;

		const char *start = value + strlen(quotes[i].open), *end = strstr(start, quotes[i].close);
		const char *rest = end ? end + strlen(quotes[i].close) : NULL;
		if (rest && strchr("#", rest[strspn(rest, " \t")]))
			return cw_new_string("%.*s", (int)(end - start), start);
	}
	return NULL;
}

/* A # that starts the value is no comment: it may be the key that is meant. */
static char *copy_uncommented(const char *value)
{
	size_t length = strlen(value);
	for (size_t i = 1; i < length; i++)
		if (value[i] == '#' && strchr(" \t", value[i - 1]))
			length = i;

	while (length && strchr(" \t", value[length - 1]))
		length--;
	return cw_new_string("%.*s", (int)length, value);
}

static int take_line(void *context, const char *section, const char *name, const char *value)
{
	struct reading *reading = context;

	/* Quotes and # are keys too, and may be part of a file's name. */
	bool may_be_literal = strcasecmp(section, "keys") == 0 || access(value, F_OK) == 0;
	if (may_be_literal && reading->take(reading->context, section, name, value))
		return true;

	CW_SCOPED_MEMORY char *plain = copy_quoted(value);
	if (!plain)
		plain = copy_uncommented(value);
	bool is_taken = reading->take(reading->context, section, name, plain);
	if (!is_taken && !reading->refusal.line) {
		reading->refusal.line = reading->line;
		snprintf(reading->refusal.refused, sizeof reading->refusal.refused, "%s = %s", name, plain);
	}
	return is_taken;
}

struct ini_flaw ini_file_read(FILE *stream, ini_file_take *take, void *context)
{
	struct reading reading = {stream, take, context};
	int refused = ini_parse_stream(next_line, &reading, take_line, &reading);

	bool is_first = refused > 0 && (!reading.flaw.line || refused < reading.flaw.line);
	if (!is_first)
		return reading.flaw;
	if (refused == reading.refusal.line)
		return reading.refusal;
	return (struct ini_flaw){refused, "it is neither a [section] nor a name = value"};
}
