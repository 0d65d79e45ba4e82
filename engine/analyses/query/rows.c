/* An answer's rows. They are kept in a database of their own, so that many of them go to the cache folder. */
#include "analyses/query/tables.h"

enum look { AS_NUMBER, AS_BOOLEAN, AS_ADDRESS, AS_ADDRESS_IF_GIVEN };

struct cw_stored_rows {
	sqlite3 *database;
	sqlite3_stmt *reader;
	uint64_t next_row; /* the one after that on which the reader stands; 0 if it stands on none */
	enum look *looks;  /* of each column's integers */
	struct cw_address_set addresses;
};

/* The token of the function whose call ends at `last`, or NULL. */
static const struct cw_token *function_ending_at(struct cw_tokens tokens, size_t last)
{
	int depth = 0;
	for (size_t i = last; i > 0; i--) {
		depth += cw_token_is(&tokens.items[i], ")") - cw_token_is(&tokens.items[i], "(");
		if (!depth)
			return i < last ? &tokens.items[i - 1] : NULL;
	}
	return NULL;
}

static bool ends_with_number(struct cw_tokens tokens, size_t last)
{
	const struct cw_token *function = function_ending_at(tokens, last);
	return function && cw_function_gives_number(function->text);
}

/* A sum may equal an address by chance. A column is named by its expression, or else by what follows that. */
static bool is_sure_number(struct cw_query *query, const char *name)
{
	struct cw_tokens own = cw_tokens_of(name, &query->arena), all = query->tokens;
	if (own.count && ends_with_number(own, own.count - 1))
		return true;

	for (size_t i = 2; i < all.count; i++)
		if (cw_token_is_name(&all.items[i]) && strcmp(all.items[i].text, name) == 0 &&
		    ends_with_number(all, cw_token_is(&all.items[i - 1], "AS") ? i - 2 : i - 1))
			return true;
	return false;
}

static enum look look_of(struct cw_query *query, const char *name, const char *type)
{
	if (!type)
		return is_sure_number(query, name) ? AS_NUMBER : AS_ADDRESS_IF_GIVEN;
	if (strcmp(type, CW_SQL_BOOLEAN) == 0)
		return AS_BOOLEAN;
	if (cw_ends_with(type, CW_SQL_ADDRESS))
		return AS_ADDRESS;
	return strcmp(type, CW_SQL_INTEGER) == 0 ? AS_NUMBER : AS_ADDRESS_IF_GIVEN;
}

static void describe_columns(struct cw_query *query, sqlite3_stmt *statement)
{
	struct cw_answer *answer = query->answer;
	int count = cw_sqlite.column_count(statement);
	answer->rows->looks = cw_arena_alloc(&answer->arena, count, sizeof *answer->rows->looks);

	CW_SCOPED(cw_name_table_deinit) struct cw_name_table taken = {0};
	for (int i = 0; i < count; i++) {
		const char *name = cw_arena_copy(&answer->arena, cw_or_empty(cw_sqlite.column_name(statement, i)));
		answer->rows->looks[i] = look_of(query, name, cw_sqlite.column_decltype(statement, i));

		const char *unique = name;
		for (unsigned number = 2; !cw_name_table_put(&taken, unique, unique); number++)
			unique = cw_arena_format(&answer->arena, "%s:%u", name, number);
		CW_PUSH(&answer->column_names, unique);
	}
}

static void fail_to_store(struct cw_query *query)
{
	cw_query_fail_at(query, NULL, CW_FAILED, "the rows cannot be kept in the cache folder: %s",
			 cw_sqlite.errmsg(query->answer->rows->database));
}

/* Returns the statement that adds a row, or NULL. */
static sqlite3_stmt *make_table(struct cw_stored_rows *rows, size_t column_count)
{
	CW_SCOPED(cw_text_deinit) struct cw_text create = {0};
	CW_SCOPED(cw_text_deinit) struct cw_text insert = {0};
	for (size_t i = 0; i < column_count; i++) {
		cw_text_printf(&create, "%sc%zu", i ? ", " : "BEGIN; CREATE TABLE answer(", i);
		cw_text_add(&insert, i ? ", ?" : "INSERT INTO answer VALUES (?");
	}
	cw_text_add(&create, ")");
	cw_text_add(&insert, ")");

	sqlite3_stmt *writer = NULL;
	if (cw_sqlite.exec(rows->database, create.bytes, NULL, NULL, NULL) == SQLITE_OK &&
	    cw_sqlite.prepare_v2(rows->database, "SELECT * FROM answer WHERE rowid > ?", -1, &rows->reader, NULL) ==
		    SQLITE_OK)
		cw_sqlite.prepare_v2(rows->database, insert.bytes, -1, &writer, NULL);
	return writer;
}

static bool copy_row(sqlite3_stmt *statement, sqlite3_stmt *writer, int column_count)
{
	for (int i = 0; i < column_count; i++)
		if (cw_sqlite.bind_value(writer, i + 1, cw_sqlite.column_value(statement, i)) != SQLITE_OK)
			return false;
	cw_sqlite.step(writer);
	return cw_sqlite.reset(writer) == SQLITE_OK;
}

void cw_query_store_rows(struct cw_query *query, sqlite3_stmt *statement, uint64_t most_rows)
{
	struct cw_answer *answer = query->answer;
	struct cw_stored_rows *rows = answer->rows = cw_alloc(1, sizeof *rows);
	rows->database = cw_sqlite_open(&query->error);
	if (!rows->database)
		return;

	describe_columns(query, statement);
	sqlite3_stmt *writer = make_table(rows, answer->column_names.count);
	if (!writer)
		fail_to_store(query);

	while (!cw_query_has_failed(query) && answer->row_count < most_rows) {
		int status = cw_sqlite.step(statement);
		if (status == SQLITE_DONE)
			break;
		if (status != SQLITE_ROW)
			cw_query_explain_failure(query);
		else if (!copy_row(statement, writer, (int)answer->column_names.count))
			fail_to_store(query);
		answer->row_count++;
	}
	cw_sqlite.finalize(writer);

	rows->addresses = query->addresses;
	query->addresses = (struct cw_address_set){0};
}

void cw_stored_rows_destroy(struct cw_stored_rows *rows)
{
	if (!rows)
		return;

	if (rows->database) {
		cw_sqlite.finalize(rows->reader);
		cw_sqlite.close_v2(rows->database);
	}
	cw_address_set_deinit(&rows->addresses);
	free(rows);
}

static bool move_to(struct cw_stored_rows *rows, uint64_t row)
{
	if (rows->next_row == row + 1)
		return true;
	if (!rows->next_row || rows->next_row != row) {
		cw_sqlite.reset(rows->reader);
		cw_sqlite.bind_int64(rows->reader, 1, (sqlite3_int64)row);
	}

	rows->next_row = cw_sqlite.step(rows->reader) == SQLITE_ROW ? row + 1 : 0;
	return rows->next_row;
}

struct cw_term cw_answer_read(struct cw_answer *answer, uint64_t row, size_t column)
{
	struct cw_stored_rows *rows = answer->rows;
	if (!move_to(rows, row))
		return cw_unreadable_term(
			&(struct cw_fault){CW_FAULT_UNSUPPORTED, 0, "the row could not be read back"});

	struct cw_term term = cw_term_of_sql(cw_sqlite.column_value(rows->reader, (int)column));
	enum look look = rows->looks[column];
	if (term.kind != CW_TERM_INTEGER || look == AS_NUMBER)
		return term;

	/* A UNION can put anything in a column, whatever its type. */
	uint64_t number = term.integer;
	if (look == AS_BOOLEAN)
		term.kind = number <= 1 ? CW_TERM_BOOLEAN : CW_TERM_INTEGER;
	else if (number ? cw_address_set_has(&rows->addresses, number) : look == AS_ADDRESS)
		term = (struct cw_term){.kind = CW_TERM_ADDRESS, .addr = number};
	return term;
}
