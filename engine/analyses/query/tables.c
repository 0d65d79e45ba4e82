/* The module. Its tables are eponymous: each exists by its name alone, so that nothing is ever created or written. */
#include "analyses/query/tables.h"

struct connection {
	sqlite3_vtab base;
	struct cw_sql_table *table;
};

static struct cw_sql_table *table_of(sqlite3_vtab *connection)
{
	return ((struct connection *)connection)->table;
}

static int status_of(const struct cw_query *query)
{
	return cw_query_has_failed(query) ? SQLITE_ERROR : SQLITE_OK;
}

static int connect_table(sqlite3 *database, void *own, int count, const char *const *arguments, sqlite3_vtab **result,
			 char **message)
{
	(void)count, (void)arguments, (void)message;
	struct cw_sql_table *table = own;
	CW_SCOPED(cw_text_deinit) struct cw_text declaration = {0};
	CW_EACH (column, &table->columns)
		cw_text_printf(&declaration, "%s%s %s%s", declaration.length ? ", " : "CREATE TABLE x(",
			       cw_quoted_name(&table->query->arena, column->name), column->type,
			       column->is_hidden ? " HIDDEN" : "");
	cw_text_add(&declaration, ")");

	if (cw_sqlite.declare_vtab(database, declaration.bytes) != SQLITE_OK) {
		cw_query_fail_at(table->query, cw_query_token_of(table->query, table->name), CW_FAILED,
				 "%s cannot be a table: %s", table->name, cw_sqlite.errmsg(database));
		return SQLITE_ERROR;
	}

	struct connection *connection = cw_alloc(1, sizeof *connection);
	connection->table = table;
	*result = &connection->base;
	return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *connection)
{
	free(connection);
	return SQLITE_OK;
}

static int plan_search(sqlite3_vtab *connection, sqlite3_index_info *info)
{
	struct cw_sql_table *table = table_of(connection);
	int status = table->kind->plan(table, info);
	return status == SQLITE_OK ? status_of(table->query) : status;
}

static int open_cursor(sqlite3_vtab *connection, sqlite3_vtab_cursor **result)
{
	struct cw_sql_table *table = table_of(connection);
	struct cw_sql_cursor *cursor = cw_alloc(1, table->kind->cursor_size);
	cursor->table = table;
	*result = &cursor->base;
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	struct cw_sql_cursor *cursor = (struct cw_sql_cursor *)base;
	if (cursor->table->query->leader == cursor)
		cursor->table->query->leader = NULL;
	if (cursor->table->kind->close)
		cursor->table->kind->close(cursor);
	free(cursor);
	return SQLITE_OK;
}

bool cw_cursor_next(struct cw_sql_cursor *cursor)
{
	struct cw_query *query = cursor->table->query;
	if (cw_query_has_failed(query) || !cw_job_goes_on(query->job, &query->error))
		return false;
	if (!cursor->match)
		return cursor->table->kind->next(cursor);

	while (cursor->match < cursor->matches_end) {
		const struct cw_indexed_row *match = cursor->match++;
		if (cursor->table->kind->seek(cursor, match->key))
			return true;
	}
	return false;
}

static int next_row(sqlite3_vtab_cursor *base)
{
	struct cw_sql_cursor *cursor = (struct cw_sql_cursor *)base;
	struct cw_query *query = cursor->table->query;
	cursor->is_at_end = !cw_cursor_next(cursor);
	if (cursor->is_at_end && query->leader == cursor)
		query->leader = NULL;
	return status_of(query);
}

static int start_search(sqlite3_vtab_cursor *base, int number, const char *letters, int count,
			sqlite3_value **arguments)
{
	(void)count;
	struct cw_sql_cursor *cursor = (struct cw_sql_cursor *)base;
	cursor->match = NULL;
	if (number < 0)
		cw_start_match(cursor, number, arguments);
	else
		cursor->table->kind->start(
			cursor, &(struct cw_sql_search){.number = number, .letters = letters, .arguments = arguments});
	return next_row(base);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
	return ((struct cw_sql_cursor *)base)->is_at_end;
}

struct cw_term cw_cursor_read(struct cw_sql_cursor *cursor, size_t column)
{
	struct cw_term term = cursor->table->kind->read(cursor, column);
	if (CW_RARELY(cw_failed(&term.fault)))
		cw_query_note_fault(cursor->table->query, cursor->holder, &term.fault);
	return term;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
	struct cw_sql_cursor *cursor = (struct cw_sql_cursor *)base;
	struct cw_term term = cw_cursor_read(cursor, column);
	cw_query_give(cursor->table->query, context, &term);
	return SQLITE_OK;
}

static int give_key(sqlite3_vtab_cursor *base, sqlite3_int64 *key)
{
	*key = (sqlite3_int64)((struct cw_sql_cursor *)base)->key;
	return SQLITE_OK;
}

static const sqlite3_module module = {
	.xConnect = connect_table,
	.xDisconnect = disconnect_table,
	.xBestIndex = plan_search,
	.xOpen = open_cursor,
	.xClose = close_cursor,
	.xFilter = start_search,
	.xNext = next_row,
	.xEof = is_at_end,
	.xColumn = give_column,
	.xRowid = give_key,
};

struct cw_sql_table *cw_sql_table_create(struct cw_query *query, const char *name, const struct cw_sql_kind *kind)
{
	struct cw_sql_table *table = cw_alloc(1, sizeof *table);
	*table = (struct cw_sql_table){.query = query, .name = cw_arena_copy(&query->arena, name), .kind = kind};
	CW_PUSH(&query->tables, table);

	if (cw_sqlite.create_module(query->database, name, &module, table) != SQLITE_OK)
		cw_query_explain_failure(query);
	return table;
}

void cw_sql_table_destroy(struct cw_sql_table *table)
{
	if (table->kind->release)
		table->kind->release(table);
	CW_EACH (column, &table->columns)
		cw_match_index_destroy(column->index);
	CW_VECTOR_DEINIT(&table->columns);
	free(table);
}

void cw_sql_table_add_column(struct cw_sql_table *table, const char *name, const char *type)
{
	CW_PUSH(&table->columns, (struct cw_sql_column){.name = name, .type = type});
}

void cw_cursor_show_progress(const struct cw_sql_cursor *cursor, uint64_t done, uint64_t total)
{
	struct cw_query *query = cursor->table->query;
	if (!query->leader)
		query->leader = cursor;
	if (query->leader != cursor)
		return;

	cw_job_stage(query->job, "running the query", total);
	cw_job_advance(query->job, done);
}

int cw_usable_constraint(const sqlite3_index_info *info, int column, int operation)
{
	for (int i = 0; i < info->nConstraint; i++) {
		const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
		if (constraint->usable && constraint->iColumn == column && constraint->op == operation)
			return i;
	}
	return -1;
}
