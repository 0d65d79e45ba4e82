#include "pages/words.h"

#include <ctype.h>

#include "pages/page.h"

static const char blanks[] = " \t\r\n";

/* Appends what an escape between double quotes stands for, and returns its length; 0 if none starts here. */
static size_t read_escape(const char *at, struct cw_text *word)
{
	if (at[0] != '\\')
		return 0;
	if (at[1] == '\\' || at[1] == '"') {
		cw_text_add_bytes(word, &at[1], 1);
		return 2;
	}

	bool is_hexadecimal = at[1] == 'x' && isxdigit((unsigned char)at[2]) && isxdigit((unsigned char)at[3]);
	if (!is_hexadecimal)
		return 0;

	/* A plain NUL would end the text, so it takes Java's form. */
	char byte = (char)strtol((char[]){at[2], at[3], '\0'}, NULL, 16);
	if (byte)
		cw_text_add_bytes(word, &byte, 1);
	else
		cw_text_add_character(word, 0);
	return 4;
}

/* Returns what follows the closing quote, or NULL if there is none. */
static const char *read_quoted(const char *at, struct cw_text *word)
{
	char quote = *at++;
	while (*at && *at != quote) {
		size_t escape_length = quote == '"' ? read_escape(at, word) : 0;
		if (escape_length)
			at += escape_length;
		else
			cw_text_add_bytes(word, at++, 1);
	}
	return *at ? at + 1 : NULL;
}

/* Whether the words end with `query` as a command, by itself or to be marked, and perhaps its options. */
static bool awaits_statement(const struct cw_words *words)
{
	const struct cw_word *first = words->list.items, *word = first, *end = first + words->list.count;
	if (word < end && strcasecmp(word->text, "mark") == 0) {
		unsigned names = 0;
		for (word++; word < end && (!names || cw_starts_with(word->text, "--")); word++)
			names += word->is_quoted || !cw_starts_with(word->text, "--");
	}
	if (word == end || word->is_quoted || strcasecmp(word->text, "query") != 0)
		return false;

	for (word++; word < end; word += strchr(word->text, '=') ? 1 : 2)
		if (word->is_quoted || !cw_starts_with(word->text, "--"))
			return false;
	return word == end;
}

/* The length of `--limit N` or `--at ADDR` if one starts here, else 0. To SQL, any other dashes start a comment. */
static size_t option_length(const char *at)
{
	int length = 0;
	sscanf(at, "--limit%*[= ]%*[-0-9a-zA-Z]%n", &length);
	if (!length)
		sscanf(at, "--at%*[= ]%*[0-9a-zA-Z]%n", &length);
	return (size_t)length;
}

/* Where a statement ends: before the options that end the line, and any blanks. */
static const char *end_of_statement(const char *start)
{
	const char *end = start + strlen(start);
	for (const char *at = end; at > start; at--) {
		bool is_last_option = at + option_length(at) == end && strchr(blanks, at[-1]);
		if (is_last_option)
			end = at - 1;
	}
	return end;
}

bool cw_words_split(const char *line, struct cw_arena *arena, struct cw_words *words, struct cw_error *error)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	for (const char *at = line + strspn(line, blanks); *at; at += strspn(at, blanks)) {
		struct cw_word word = {.source = at, .is_quoted = *at == '"' || *at == '\''};
		if (!word.is_quoted && !option_length(at) && awaits_statement(words)) {
			at = end_of_statement(at);
			word.text = cw_arena_copy_bytes(arena, word.source, at - word.source);
			word.is_quoted = true;
			CW_PUSH(&words->list, word);
			continue;
		}

		cw_text_truncate(&text, 0);
		if (word.is_quoted)
			at = read_quoted(at, &text);
		if (!at)
			return cw_error_set(error, CW_USAGE, "a quote is never closed");

		size_t length = strcspn(at, blanks);
		cw_text_add_bytes(&text, at, length);
		at += length;

		word.text = cw_arena_copy(arena, cw_text_string(&text));
		CW_PUSH(&words->list, word);
	}
	return true;
}

void cw_words_deinit(struct cw_words *words)
{
	CW_VECTOR_DEINIT(&words->list);
}

const char *cw_quoted(struct cw_arena *arena, const char *argument)
{
	CW_SCOPED_MEMORY char *printable = cw_printable(argument);
	bool is_printable = strcmp(printable, argument) == 0;
	bool would_be_misread = !*argument || strpbrk(argument, " \"'\\") || cw_starts_with(argument, "--");
	if (is_printable && !would_be_misread)
		return cw_arena_copy(arena, argument);

	/* Commands are saved in files and copied to terminals, so odd bytes are spelled out. */
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	for (const unsigned char *at = (const unsigned char *)argument; *at; at++) {
		bool is_odd = *at < ' ' || (*at > '~' && !is_printable);
		if (is_odd)
			cw_text_printf(&text, "\\x%02x", *at);
		else
			cw_text_printf(&text, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
	}
	return cw_arena_format(arena, "\"%s\"", cw_text_string(&text));
}
