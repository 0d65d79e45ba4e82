#include "analyses/query/tokens.h"

#include <ctype.h>

#include "base/scope.h"
#include "base/text.h"

static bool is_word_letter(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_' || letter == '$' || (unsigned char)letter >= 0x80;
}

static const char *skip_blanks(const char *at)
{
	for (;;) {
		at += strspn(at, " \t\r\n\f");
		if (cw_starts_with(at, "--")) {
			at += strcspn(at, "\n");
		} else if (cw_starts_with(at, "/*")) {
			const char *end = strstr(at + strlen("/*"), "*/");
			at = end ? end + strlen("*/") : at + strlen(at);
		} else {
			return at;
		}
	}
}

/* Returns what follows the closing quote, or NULL if there is none. A doubled quote stands for itself. */
static const char *read_quoted(const char *at, struct cw_text *text)
{
	char quote = *at == '[' ? ']' : *at;
	for (at++; *at; at++) {
		if (*at == quote && (at[1] != quote || quote == ']'))
			return at + 1;
		at += *at == quote;
		cw_text_add_bytes(text, at, 1);
	}
	return NULL;
}

struct cw_tokens cw_tokens_of(const char *statement, struct cw_arena *arena)
{
	CW_SCOPED_MEMORY CW_VECTOR(struct cw_token) tokens = {0};
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};

	for (const char *at = skip_blanks(statement), *end; *at; at = skip_blanks(end)) {
		struct cw_token token = {.start = at - statement};
		cw_text_truncate(&text, 0);
		if (strchr("'\"`[", *at)) {
			token.kind = *at == '\'' ? CW_TOKEN_STRING : CW_TOKEN_QUOTED_NAME;
			end = read_quoted(at, &text);
			token.is_open = !end;
			end = end ? end : at + strlen(at);
		} else {
			token.kind = is_word_letter(*at) ? CW_TOKEN_WORD : CW_TOKEN_SIGN;
			for (end = at + 1; token.kind == CW_TOKEN_WORD && is_word_letter(*end);)
				end++;
			cw_text_add_bytes(&text, at, end - at);
		}

		token.end = end - statement;
		token.text = cw_arena_copy(arena, cw_text_string(&text));
		CW_PUSH(&tokens, token);
	}

	if (!tokens.count)
		return (struct cw_tokens){0};
	return (struct cw_tokens){cw_arena_clone(arena, tokens.items, tokens.count, sizeof *tokens.items),
				  tokens.count};
}

bool cw_token_is(const struct cw_token *token, const char *text)
{
	return (token->kind == CW_TOKEN_WORD || token->kind == CW_TOKEN_SIGN) && strcasecmp(token->text, text) == 0;
}

bool cw_is_place_of_table(struct cw_tokens tokens, size_t index)
{
	if (!index)
		return false;
	const struct cw_token *before = &tokens.items[index - 1];
	if (!cw_token_is(before, ","))
		return cw_token_is(before, "FROM") || cw_token_is(before, "JOIN");

	/* After a comma, it depends on the clause. */
	int depth = 0;
	for (size_t i = index; i-- > 0 && depth >= 0;) {
		const struct cw_token *token = &tokens.items[i];
		depth += cw_token_is(token, ")") - cw_token_is(token, "(");
		if (!depth && (cw_token_is(token, "FROM") || cw_token_is(token, "SELECT") || cw_token_is(token, "BY")))
			return cw_token_is(token, "FROM");
	}
	return false;
}

bool cw_is_plain_word(const char *name)
{
	const char *end = name;
	while (is_word_letter(*end))
		end++;
	return !*end && end > name && !isdigit((unsigned char)*name) && *name != '$';
}

const char *cw_quoted_name(struct cw_arena *arena, const char *name)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	for (const char *at = name; *at; at++)
		cw_text_add_repeated(&text, *at, *at == '"' ? 2 : 1);
	return cw_arena_format(arena, "\"%s\"", cw_text_string(&text));
}
