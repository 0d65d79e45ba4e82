/* What is wrong with a statement, where, and what was perhaps meant. */
#include "analyses/query/tables.h"

void cw_query_fail_at(struct cw_query *query, const struct cw_token *token, enum cw_status status, const char *format,
		      ...)
{
	if (cw_query_has_failed(query))
		return;

	va_list arguments;
	va_start(arguments, format);
	const char *problem = cw_arena_vformat(&query->arena, format, arguments);
	va_end(arguments);
	if (!token) {
		cw_error_set(&query->error, status, "%s", problem);
		return;
	}

	unsigned line = 1, character = 1;
	for (const char *at = query->statement; at < query->statement + token->start; at++) {
		bool is_continuation = (*at & 0xc0) == 0x80;
		line += *at == '\n';
		character = *at == '\n' ? 1 : character + !is_continuation;
	}
	if (line > 1)
		cw_error_set(&query->error, status, "at line %u, character %u: %s", line, character, problem);
	else
		cw_error_set(&query->error, status, "at character %u: %s", character, problem);
}

const struct cw_token *cw_query_token_of(const struct cw_query *query, const char *text)
{
	CW_EACH (token, &query->tokens)
		if (strcasecmp(token->text, text) == 0)
			return token;
	return NULL;
}

/* The one that SQLite blames, or else the first that spells `name`, which may be NULL. */
static const struct cw_token *blamed_token(const struct cw_query *query, const char *name)
{
	int offset = cw_sqlite.error_offset ? cw_sqlite.error_offset(query->database) : -1;
	CW_EACH (token, &query->tokens)
		if (offset >= 0 && token->end > (size_t)offset)
			return token;
	return name ? cw_query_token_of(query, name) : NULL;
}

static bool is_used(const struct cw_query *query, const struct cw_sql_table *table)
{
	return cw_query_token_of(query, table->name);
}

static void explain_column(struct cw_query *query, const char *written)
{
	enum { MOST_LISTED = 24 };
	const char *dot = strrchr(written, '.'), *name = dot ? dot + 1 : written;
	const struct cw_token *token = blamed_token(query, name);

	struct cw_near_names near = {.wanted = name};
	CW_SCOPED(cw_text_deinit) struct cw_text all = {0};
	size_t count = 0;
	CW_EACH (table, &query->tables) {
		CW_EACH (column, &(*table)->columns) {
			if (!is_used(query, *table) || column->is_hidden)
				continue;
			cw_near_names_offer(&near, column->name);
			if (count++ < MOST_LISTED)
				cw_text_printf(&all, "%s%s", all.length ? ", " : "; the columns are ", column->name);
		}
	}
	cw_text_add(&all, count > MOST_LISTED ? ", ..." : "");

	if (!cw_model_has_values(query->model))
		cw_text_add(&all, "; this dump has no fields");

	bool may_be_text = token && token->kind == CW_TOKEN_QUOTED_NAME && !dot;
	cw_query_fail_at(query, token, CW_FAILED, "no column named %s%s%s", written,
			 may_be_text ? " (text goes in single quotes)" : "",
			 near.count ? cw_near_names_words(&near).text : all.bytes);
}

static void explain_function(struct cw_query *query, const char *name)
{
	const struct cw_token *token = blamed_token(query, name);
	CW_EACH (table, &query->tables)
		if (strcasecmp((*table)->name, name) == 0)
			cw_query_fail_at(query, token, CW_USAGE, "%s is a table, so it goes after FROM or JOIN", name);

	struct cw_near_names near = {.wanted = name};
	for (size_t i = 0; cw_function_name(i); i++)
		cw_near_names_offer(&near, cw_function_name(i));
	cw_query_fail_at(query, token, CW_FAILED, "no function named %s%s", name, cw_near_names_words(&near).text);
}

static bool is_keyword(const struct cw_token *token)
{
	return token->kind == CW_TOKEN_WORD && cw_sqlite.keyword_check(token->text, (int)strlen(token->text));
}

/* The keyword that a word is a slip for, in words; or "". */
static struct cw_near_words near_keywords(const struct cw_token *token)
{
	static const char *const commonest[] = {"SELECT", "FROM", "WHERE", "GROUP", "ORDER", "HAVING", "LIMIT", "JOIN"};
	struct cw_near_names near = {.wanted = token->text};
	for (size_t i = 0; i < CW_COUNT(commonest); i++)
		if (token->kind == CW_TOKEN_WORD && !is_keyword(token) && strlen(token->text) > 2)
			cw_near_names_offer(&near, commonest[i]);
	near.count = CW_MIN(near.count, 1);
	return cw_near_names_words(&near);
}

/* Whether the token is in what was meant as one name of a table, such as java.util.Map+ or Order. */
static bool is_in_table_name(struct cw_tokens tokens, const struct cw_token *token)
{
	while (token > tokens.items && token[-1].end == token->start && !cw_token_is(&token[-1], ","))
		token--;
	return token->kind == CW_TOKEN_WORD && cw_is_place_of_table(tokens, token - tokens.items);
}

static void explain_syntax(struct cw_query *query, const char *message)
{
	const struct cw_token *token = blamed_token(query, NULL);
	if (!token) {
		cw_query_fail_at(query, NULL, CW_USAGE, "%s", message);
		return;
	}

	/* A misspelt keyword passes for an alias, and the word after it gets the blame. */
	struct cw_near_words near = near_keywords(token);
	if (!*near.text && token > query->tokens.items && *near_keywords(token - 1).text) {
		token--;
		near = near_keywords(token);
	}

	const char *advice = near.text;
	if (is_in_table_name(query->tokens, token))
		advice = "; put a class's name in double quotes, as in \"java.util.Map+\"";
	cw_query_fail_at(query, token, CW_USAGE, "a syntax error near %.*s%s", (int)(token->end - token->start),
			 query->statement + token->start, advice);
}

/* What follows the prefix, without any quotes; or NULL. */
static const char *name_after(struct cw_query *query, const char *message, const char *prefix)
{
	if (!cw_starts_with(message, prefix))
		return NULL;
	const char *name = message + strlen(prefix);
	return *name == '"' ? cw_tokens_of(name, &query->arena).items[0].text : name;
}

void cw_query_explain_failure(struct cw_query *query)
{
	if (cw_query_has_failed(query) || !cw_job_goes_on(query->job, &query->error))
		return;

	int code = cw_sqlite.errcode(query->database);
	const char *message = cw_sqlite.errmsg(query->database);
	const char *column = name_after(query, message, "no such column: ");
	const char *function = name_after(query, message, "no such function: ");

	if (code == SQLITE_NOMEM)
		cw_error_no_memory(&query->error, "the query");
	else if (code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN)
		cw_query_fail_at(query, NULL, CW_FAILED, "the cache folder cannot take what the query sorts: %s",
				 message);
	else if (code == SQLITE_AUTH || cw_starts_with(message, "not authorized") ||
		 strstr(message, "may not be modified"))
		cw_query_fail_at(query, blamed_token(query, NULL), CW_USAGE, CW_ONLY_READS);
	else if (column)
		explain_column(query, column);
	else if (function)
		explain_function(query, function);
	else if (cw_ends_with(message, "syntax error"))
		explain_syntax(query, message);
	else if (strcmp(message, "incomplete input") == 0)
		cw_query_fail_at(query, &query->tokens.items[query->tokens.count - 1], CW_USAGE,
				 "the statement ends too soon");
	else
		cw_query_fail_at(query, blamed_token(query, NULL), CW_USAGE, "%s", message);
}
