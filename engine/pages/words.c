#include "pages/words.h"

#include <ctype.h>

#include "pages/page.h"

static const char blanks[] = " \t\r\n";

/* Returns what follows the closing quote, or NULL if there is none. */
static const char *read_quoted(const char *at, struct cw_text *word)
{
	char quote = *at++;
	for (; *at != quote; at++) {
		char byte = *at;
		if (!byte)
			return NULL;
		if (quote == '"' && byte == '\\' && (at[1] == '\\' || at[1] == '"')) {
			byte = *++at;
		} else if (quote == '"' && byte == '\\' && at[1] == 'x' && isxdigit((unsigned char)at[2]) &&
			   isxdigit((unsigned char)at[3])) {
			byte = (char)strtol((char[]){at[2], at[3], '\0'}, NULL, 16);
			at += 3;
		}
		if (byte)
			cw_text_add_bytes(word, &byte, 1);
		else
			cw_text_add_character(word, 0);
	}
	return at + 1;
}

bool cw_words_split(const char *line, struct cw_arena *arena, struct cw_words *words, struct cw_error *error)
{
	struct cw_text word = {0};
	const char *at = line;
	while (*(at += strspn(at, blanks))) {
		const char *source = at;
		bool is_quoted = *at == '"' || *at == '\'';
		cw_text_truncate(&word, 0);
		if (is_quoted && !(at = read_quoted(at, &word)))
			break;
		size_t length = strcspn(at, blanks);
		cw_text_add_bytes(&word, at, length);
		at += length;
		CW_PUSH(&words->list, (struct cw_word){cw_arena_copy(arena, cw_text_string(&word)), is_quoted, source});
	}
	cw_text_deinit(&word);
	return at || cw_error_set(error, CW_USAGE, "a quote is never closed");
}

const char *cw_quoted(struct cw_arena *arena, const char *argument)
{
	char *printable = cw_printable(argument);
	bool is_printable = strcmp(printable, argument) == 0;
	free(printable);
	if (is_printable && *argument && !strpbrk(argument, " \"'\\") && !cw_starts_with(argument, "--"))
		return cw_arena_copy(arena, argument);

	/* Commands are saved in files and copied to terminals, so odd bytes are spelled out. */
	struct cw_text text = {0};
	for (const unsigned char *at = (const unsigned char *)argument; *at; at++) {
		if (*at < 0x20 || (*at >= 0x7f && !is_printable))
			cw_text_printf(&text, "\\x%02x", *at);
		else
			cw_text_printf(&text, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
	}
	const char *quoted = cw_arena_format(arena, "\"%s\"", cw_text_string(&text));
	cw_text_deinit(&text);
	return quoted;
}
