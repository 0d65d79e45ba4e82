/* SQL as words, for the little that SQLite does not say of a statement: where a name stands, and what is being typed.
 */
#ifndef CW_ANALYSES_QUERY_TOKENS_H
#define CW_ANALYSES_QUERY_TOKENS_H

#include "base/alloc.h"

enum cw_token_kind { CW_TOKEN_WORD, CW_TOKEN_QUOTED_NAME, CW_TOKEN_STRING, CW_TOKEN_SIGN };

struct cw_token {
	enum cw_token_kind kind;
	const char *text;  /* without its quotes */
	size_t start, end; /* in the statement, with them */
	bool is_open;	   /* the statement ends before the closing quote */
};

struct cw_tokens {
	const struct cw_token *items;
	size_t count;
};

/* In the arena. Comments are left out. */
struct cw_tokens cw_tokens_of(const char *statement, struct cw_arena *arena);
/* Whether it is that keyword or sign, in any letter case. */
bool cw_token_is(const struct cw_token *token, const char *text);
static inline bool cw_token_is_name(const struct cw_token *token)
{
	return token->kind == CW_TOKEN_WORD || token->kind == CW_TOKEN_QUOTED_NAME;
}
/* Whether the token at `index`, which may be one past the last, stands where a table is named. */
bool cw_is_place_of_table(struct cw_tokens tokens, size_t index);

/* Whether a name holds only what a word may. It may still be a keyword. */
bool cw_is_plain_word(const char *name);
/* The name in double quotes, in the arena. */
const char *cw_quoted_name(struct cw_arena *arena, const char *name);

#endif
