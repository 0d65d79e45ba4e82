/*
 * A dump has tens of thousands of classes, so a table is added only once SQLite has missed it; the statement is then
 * read again. Each query has a database to itself, which holds nothing and can open nothing.
 */
#include "analyses/graph/together.h"
#include "analyses/query/tables.h"

enum { MOST_REMARKS = 20, STEPS_BETWEEN_CHECKS = 10000 };

void cw_query_remark(struct cw_query *query, bool is_gap, const char *format, ...)
{
	struct cw_answer *answer = query->answer;
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	va_list arguments;
	va_start(arguments, format);
	cw_text_vprintf(&text, format, arguments);
	va_end(arguments);

	bool is_known_partial = false;
	CW_EACH (remark, &answer->remarks) {
		if (strcmp(remark->text, text.bytes) == 0)
			return;
		is_known_partial = is_known_partial || remark->is_gap;
	}
	if (answer->remarks.count < MOST_REMARKS || (is_gap && !is_known_partial))
		CW_PUSH(&answer->remarks,
			(struct cw_remark){.text = cw_arena_copy(&answer->arena, text.bytes), .is_gap = is_gap});
}

bool cw_query_needs_values(struct cw_query *query, const char *function)
{
	if (cw_model_has_values(query->model))
		return true;
	cw_query_fail_at(query, cw_query_token_of(query, function), CW_FAILED,
			 "%s() needs fields and elements, and this dump has only sizes and references", function);
	return false;
}

const struct cw_dominators *cw_query_tree(struct cw_query *query)
{
	if (!query->tree)
		query->tree = cw_dominators(query->model, query->job, &query->error);
	if (query->tree)
		query->answer->wholeness = &query->tree->wholeness;
	return query->tree;
}

static int authorize(void *context, int action, const char *table, const char *function, const char *database,
		     const char *trigger)
{
	(void)context, (void)database, (void)trigger;
	if (action == SQLITE_FUNCTION) {
		bool runs_code = strcmp(function, "load_extension") == 0 || strcmp(function, "fts3_tokenizer") == 0;
		return runs_code ? SQLITE_DENY : SQLITE_OK;
	}

	/* SQLite asks this as it learns a virtual table's columns, and then writes nothing. */
	bool is_declaration = action == SQLITE_UPDATE && strcmp(table, "sqlite_master") == 0;
	bool only_reads = action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE;
	return only_reads || is_declaration ? SQLITE_OK : SQLITE_DENY;
}

static int is_cancelled(void *job)
{
	return cw_job_cancelled(job);
}

static bool open_database(struct cw_query *query)
{
	static const char *kept_modules[] = {"json_each", "json_tree", NULL};
	sqlite3 *database = query->database = cw_sqlite_open(&query->error);
	if (!database)
		return false;

	/* Or a misspelt "name" would pass for text. */
	cw_sqlite.db_config(database, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
	cw_sqlite.db_config(database, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
	cw_sqlite.limit(database, SQLITE_LIMIT_ATTACHED, 0);
	cw_sqlite.drop_modules(database, kept_modules);
	cw_sqlite.set_authorizer(database, authorize, NULL);
	cw_sqlite.progress_handler(database, STEPS_BETWEEN_CHECKS, is_cancelled, query->job);

	cw_add_function_tables(query);
	if (!cw_query_add_functions(query))
		cw_query_explain_failure(query);
	return !cw_query_has_failed(query);
}

/* Some statements act as they are read, so these never reach SQLite. */
static bool check_words(struct cw_query *query)
{
	static const char *const openings[] = {"SELECT", "WITH", "VALUES", "EXPLAIN"};
	struct cw_tokens tokens = query->tokens;
	if (!tokens.count)
		return cw_error_set(&query->error, CW_USAGE, "the statement is empty");

	struct cw_near_names near = {.wanted = tokens.items[0].text};
	bool opens_well = false;
	for (size_t i = 0; i < CW_COUNT(openings); i++) {
		opens_well = opens_well || cw_token_is(tokens.items, openings[i]);
		if (!cw_sqlite.keyword_check(near.wanted, (int)strlen(near.wanted)))
			cw_near_names_offer(&near, openings[i]);
	}
	if (!opens_well)
		cw_query_fail_at(query, tokens.items, CW_USAGE, CW_ONLY_READS ", not %s%s", near.wanted,
				 cw_near_names_words(&near).text);

	for (const struct cw_token *token = tokens.items; token < tokens.items + tokens.count; token++) {
		if (token->is_open)
			cw_query_fail_at(query, token, CW_USAGE, "this quote is never closed");
		if (token > tokens.items && cw_token_is(token - 1, ";") && !cw_token_is(token, ";"))
			cw_query_fail_at(query, token, CW_USAGE, "a query is one statement, and a second starts here");
	}
	return !cw_query_has_failed(query);
}

/* What the name of a table stands for. */
struct meaning {
	const char *listed;
	const struct cw_class **classes;
	size_t class_count;
	bool with_subtypes;
};

/* A listed table's own spelling wins; then a class, such as Stack; then a listed table in any letter case. */
static struct meaning meaning_of(struct cw_query *query, const char *name, struct cw_error *error)
{
	const struct cw_catalogue *catalogue = query->catalogue;
	struct meaning meaning = {.with_subtypes = cw_ends_with(name, "+")};
	struct cw_near_names near = {.wanted = name};
	const char *listed;
	for (size_t i = 0; (listed = catalogue->listed_name(catalogue->context, i)); i++) {
		cw_near_names_offer(&near, listed);
		if (strcmp(listed, name) == 0)
			return (struct meaning){.listed = listed};
		if (strcasecmp(listed, name) == 0)
			meaning.listed = listed;
	}

	const char *class_name = cw_arena_copy_bytes(&query->arena, name, strlen(name) - meaning.with_subtypes);
	meaning.classes = catalogue->classes(catalogue->context, class_name, &meaning.class_count, error);
	bool is_spelt_as_class = meaning.classes && cw_ends_with(meaning.classes[0]->name, class_name);
	if (meaning.listed && !is_spelt_as_class)
		return (struct meaning){.listed = meaning.listed};
	meaning.listed = NULL;

	bool is_near_listed = near.count && near.distances[0] <= 2 && name[0] >= 'a';
	if (!meaning.classes && is_near_listed)
		cw_error_set(error, CW_FAILED, "no table or class named %s%s", name, cw_near_names_words(&near).text);
	return meaning;
}

/* To SQL, names that differ only in letter case are one table. */
static void check_for_twins(struct cw_query *query, const char *name, const struct meaning *meaning)
{
	CW_EACH (token, &query->tokens) {
		bool is_twin = strcasecmp(token->text, name) == 0 && strcmp(token->text, name) != 0;
		if (!is_twin || !cw_is_place_of_table(query->tokens, token - query->tokens.items))
			continue;

		struct meaning other = meaning_of(query, token->text, &(struct cw_error){0});
		if ((other.classes ? other.classes[0] : NULL) != (meaning->classes ? meaning->classes[0] : NULL))
			cw_query_fail_at(query, token, CW_USAGE,
					 "SQL cannot tell %s from %s; give a class's full name or its address",
					 token->text, name);
	}
}

static const struct cw_token *token_of_table(const struct cw_query *query, const char *name)
{
	CW_EACH (token, &query->tokens)
		if (cw_is_place_of_table(query->tokens, token - query->tokens.items) &&
		    cw_starts_with(name, token->text) && strchr(".", name[strlen(token->text)]))
			return token;
	return cw_query_token_of(query, name);
}

static void add_table(struct cw_query *query, const char *name)
{
	/* SQLite takes what comes before a dot for the name of a database. */
	const struct cw_token *token = token_of_table(query, name);
	bool is_added = false;
	CW_EACH (table, &query->tables)
		is_added = is_added || strcasecmp((*table)->name, name) == 0;
	if (is_added) {
		cw_query_fail_at(query, token, CW_USAGE, "put the name in double quotes: \"%s\"", name);
		return;
	}

	struct cw_error why = {.status = CW_FAILED};
	struct meaning meaning = meaning_of(query, name, &why);
	struct cw_listed_table listed;
	check_for_twins(query, name, &meaning);

	bool is_of_objects = meaning.listed && strcmp(meaning.listed, "objects") == 0;
	if (meaning.classes)
		cw_add_class_table(query, name, meaning.classes, meaning.class_count, meaning.with_subtypes);
	else if (is_of_objects && cw_model_needs_java(query->model, "objects", &why))
		cw_add_object_table(query, name);
	else if (meaning.listed &&
		 query->catalogue->open_listed(query->catalogue->context, meaning.listed, &listed, &why))
		cw_add_listed_table(query, name, &listed);
	else
		cw_query_fail_at(query, token, why.status, "%s", why.message);
}

static sqlite3_stmt *prepare(struct cw_query *query)
{
	static const char missing[] = "no such table: ";
	sqlite3_stmt *statement = NULL;
	while (!cw_query_has_failed(query) &&
	       cw_sqlite.prepare_v2(query->database, query->statement, -1, &statement, NULL) != SQLITE_OK) {
		const char *message = cw_arena_copy(&query->arena, cw_sqlite.errmsg(query->database));
		if (cw_starts_with(message, missing))
			add_table(query, message + strlen(missing));
		else
			cw_query_explain_failure(query);
	}

	if (statement && !cw_sqlite.stmt_readonly(statement))
		cw_query_fail_at(query, NULL, CW_USAGE, CW_ONLY_READS);
	if (statement && cw_sqlite.bind_parameter_count(statement))
		cw_query_fail_at(
			query, NULL, CW_USAGE,
			"a query takes no parameters; a name that starts with $, : or @ goes in double quotes");
	return statement;
}

static void sum_up(struct cw_query *query)
{
	struct cw_answer *answer = query->answer;
	cw_query_check_paths(query);
	if (query->stale_count)
		cw_query_remark(query, false,
				"some dead objects refer to what has since gone, as garbage may; is_live(this) leaves "
				"them out");

	if (query->needs_inventory && !answer->inventory)
		answer->inventory = cw_inventory(query->model, query->job, &query->error);
	cw_job_goes_on(query->job, &query->error);
}

static void query_deinit(struct cw_query *query)
{
	if (query->database)
		cw_sqlite.close_v2(query->database);
	CW_EACH (table, &query->tables)
		cw_sql_table_destroy(*table);
	CW_VECTOR_DEINIT(&query->tables);

	cw_term_reader_deinit(&query->reader);
	cw_text_deinit(&query->text);
	cw_address_set_deinit(&query->addresses);
	cw_scales_destroy(query->scales);
	cw_name_table_deinit(&query->paths);
	cw_arena_deinit(&query->arena);
}

struct cw_answer *cw_query_run(struct cw_model *model, const char *statement, uint64_t most_rows,
			       const struct cw_catalogue *catalogue, struct cw_job *job, struct cw_error *error)
{
	CW_SCOPED(query_deinit)
	struct cw_query query = {
		.model = model,
		.catalogue = catalogue,
		.job = job,
		.answer = cw_alloc(1, sizeof *query.answer),
		.statement = statement,
		.reader = {.model = model},
	};
	query.tokens = cw_tokens_of(statement, &query.arena);

	if (open_database(&query) && check_words(&query)) {
		sqlite3_stmt *prepared = prepare(&query);
		cw_job_stage(job, "running the query", 0);
		if (!cw_query_has_failed(&query))
			cw_query_store_rows(&query, prepared, most_rows);
		cw_sqlite.finalize(prepared);
	}
	if (!cw_query_has_failed(&query))
		sum_up(&query);
	if (!cw_query_has_failed(&query))
		return query.answer;

	cw_error_set(error, query.error.status, "%s", query.error.message);
	cw_answer_destroy(query.answer);
	return NULL;
}

void cw_answer_destroy(struct cw_answer *answer)
{
	cw_stored_rows_destroy(answer->rows);
	CW_VECTOR_DEINIT(&answer->column_names);
	CW_VECTOR_DEINIT(&answer->remarks);
	cw_damage_deinit(&answer->damage);
	cw_arena_deinit(&answer->arena);
	free(answer);
}
