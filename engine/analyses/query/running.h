/* A query while it runs: what the files of this folder share. */
#ifndef CW_ANALYSES_QUERY_RUNNING_H
#define CW_ANALYSES_QUERY_RUNNING_H

#include "analyses/graph/dominators.h"
#include "analyses/query/query.h"
#include "analyses/query/sqlite.h"
#include "analyses/query/tokens.h"
#include "base/scope.h"
#include "model/traits.h"

/*
 * To SQL an address is an integer like any other. So those that a query was given are remembered, and a result that is
 * one of them is shown as an address. Starts as `{0}`.
 */
struct cw_address_set {
	struct cw_table blocks;
	uint64_t last_key, *last_block;
};
void cw_address_set_add(struct cw_address_set *set, uint64_t addr);
bool cw_address_set_has(const struct cw_address_set *set, uint64_t addr);
void cw_address_set_deinit(struct cw_address_set *set);

enum { CW_TICKETS = 64 };

struct cw_query {
	struct cw_model *model;
	const struct cw_catalogue *catalogue;
	struct cw_job *job;
	struct cw_error error; /* its status is set once the query has failed */
	struct cw_answer *answer;

	const char *statement;
	struct cw_tokens tokens;
	sqlite3 *database;
	CW_VECTOR(struct cw_sql_table *) tables;
	const struct cw_sql_cursor *leader; /* the one whose progress is shown */

	struct cw_term_reader reader;
	struct cw_text text; /* room for a result */
	struct cw_address_set addresses;
	uint64_t ticketed[CW_TICKETS]; /* the objects whose values were given last */
	unsigned next_ticket;
	uint64_t stale_count;
	bool needs_inventory; /* to tell whether something that was not found was lost to damage */

	const struct cw_dominators *tree;
	struct cw_scales *scales;
	struct cw_name_table paths;
	struct cw_arena arena;
};

static inline bool cw_query_has_failed(const struct cw_query *query)
{
	return query->error.status != CW_OK;
}

/* query.c. A repeated remark is dropped. */
void cw_query_remark(struct cw_query *query, bool is_gap, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* False, with the query failed, if the dump has no fields or elements for that function. */
bool cw_query_needs_values(struct cw_query *query, const char *function);
/* NULL, with the query failed, if it cannot be had. */
const struct cw_dominators *cw_query_tree(struct cw_query *query);

/* passing.c: values on their way to and from SQLite. */

/* Makes the answer partial, if the fault is set; unless it is a stale reference in `holder`, a dead object or 0. */
void cw_query_note_fault(struct cw_query *query, uint64_t holder, const struct cw_fault *fault);
/* What SQL has for a term: one that is NULL, an integer, a real or text. Text is good until the query's next. */
struct cw_term cw_plain_term(struct cw_query *query, const struct cw_term *term);
struct cw_term cw_term_of_sql(sqlite3_value *value);
/* Orders plain terms as SQL does. */
int cw_term_order(const struct cw_term *a, const struct cw_term *b);
/* Sets the result of a column or function; or its error, if the query has failed. */
void cw_query_give(struct cw_query *query, sqlite3_context *context, const struct cw_term *term);
/* The object that an argument stands for. False for NULL, where none can be read, and if the query has failed. */
bool cw_query_take_object(struct cw_query *query, sqlite3_value *value, const char *function, struct cw_object *object);

/* functions.c */
bool cw_query_add_functions(struct cw_query *query);
/* Ours and the commonest of SQLite's; NULL past the last. */
const char *cw_function_name(size_t index);
/* Whether it never gives an address. */
bool cw_function_gives_number(const char *name);

/* paths.c. Each is what the function of that name gives. */
struct cw_term cw_query_field(struct cw_query *query, const struct cw_object *object, const char *path);
struct cw_term cw_query_ref(struct cw_query *query, const struct cw_object *object, const char *path);
/* Remarks on the fields that no object had. */
void cw_query_check_paths(struct cw_query *query);

/* mistakes.c. Each fails the query, unless it has failed already. */

#define CW_ONLY_READS "a query can only read the dump, with SELECT"
/* For what SQLite has just refused or failed to do. */
void cw_query_explain_failure(struct cw_query *query);
/* `token` may be NULL. */
void cw_query_fail_at(struct cw_query *query, const struct cw_token *token, enum cw_status status, const char *format,
		      ...) __attribute__((format(printf, 4, 5)));
/* The first that spells a name or a string, in any letter case; or NULL. */
const struct cw_token *cw_query_token_of(const struct cw_query *query, const char *text);

/* rows.c. Steps the statement, and keeps its rows in the answer. */
void cw_query_store_rows(struct cw_query *query, sqlite3_stmt *statement, uint64_t most_rows);
void cw_stored_rows_destroy(struct cw_stored_rows *rows);

#endif
