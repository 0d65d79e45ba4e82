/* The virtual tables. One module of SQLite's serves them all, and asks each kind of table through these operations. */
#ifndef CW_ANALYSES_QUERY_TABLES_H
#define CW_ANALYSES_QUERY_TABLES_H

#include "analyses/query/running.h"

/* What is declared of a column. It decides how SQLite compares, and how the results are shown. */
#define CW_SQL_ADDRESS "ADDRESS"
#define CW_SQL_BOOLEAN "BOOLEAN"
#define CW_SQL_INTEGER "INTEGER"
#define CW_SQL_REAL "REAL"
#define CW_SQL_TEXT "TEXT"
#define CW_SQL_ANY "BLOB" /* the one type to which SQLite converts nothing */
#define CW_SQL_ANY_OR_ADDRESS "BLOB ADDRESS"

struct cw_sql_column {
	const char *name, *type;
	bool is_hidden; /* from SELECT * */
	uint64_t searches;
	struct cw_match_index *index;
};

struct cw_sql_table {
	struct cw_query *query;
	const char *name;
	const struct cw_sql_kind *kind;
	CW_VECTOR(struct cw_sql_column) columns;
	void *own; /* the kind's */
};

/* Each kind's cursor starts with one. */
struct cw_sql_cursor {
	sqlite3_vtab_cursor base;
	struct cw_sql_table *table;
	bool is_at_end;
	uint64_t key;	 /* of the row: an address or a number */
	uint64_t holder; /* the object that the row's references lie in, or 0 */

	const struct cw_indexed_row *match, *matches_end; /* if the rows come from an index */
};

/* What SQLite hands back of a plan. All zero for every row, in any order. */
struct cw_sql_search {
	int number;
	const char *letters; /* one for each argument */
	sqlite3_value **arguments;
	/* Where only the rows that have a value in a column are wanted. Others may come too. */
	const struct cw_sql_column *matched;
};

/* Each reports a failure in the query's error. */
struct cw_sql_kind {
	size_t cursor_size;
	/* SQLite's xBestIndex. `idxNum` must not be negative. */
	int (*plan)(struct cw_sql_table *table, sqlite3_index_info *info);
	/* Puts a cursor, new or used, before its first row. */
	void (*start)(struct cw_sql_cursor *cursor, const struct cw_sql_search *search);
	/* False past the last row. */
	bool (*next)(struct cw_sql_cursor *cursor);
	/* Goes to a row by its key. NULL for a kind that does not call cw_plan_match. */
	bool (*seek)(struct cw_sql_cursor *cursor, uint64_t key);
	struct cw_term (*read)(struct cw_sql_cursor *cursor, size_t column);
	/* These two may be NULL. */
	void (*close)(struct cw_sql_cursor *cursor);
	void (*release)(struct cw_sql_table *table);
};

/* tables.c. The query owns the table. The caller adds its columns before SQLite next reads the statement. */
struct cw_sql_table *cw_sql_table_create(struct cw_query *query, const char *name, const struct cw_sql_kind *kind);
void cw_sql_table_destroy(struct cw_sql_table *table);
void cw_sql_table_add_column(struct cw_sql_table *table, const char *name, const char *type);
/* The cursor's next row, for a loop of our own. False too if the query has failed or was cancelled. */
bool cw_cursor_next(struct cw_sql_cursor *cursor);
/* With any fault noted. */
struct cw_term cw_cursor_read(struct cw_sql_cursor *cursor, size_t column);
/* Shows how far the cursor is, if no other does. */
void cw_cursor_show_progress(const struct cw_sql_cursor *cursor, uint64_t done, uint64_t total);

/* The index in `info->aConstraint` of a usable condition; or -1. */
int cw_usable_constraint(const sqlite3_index_info *info, int column, int operation);

/*
 * matching.c. SQLite makes no index for a virtual table, so a join on a column would scan it once for each row of the
 * other. A column that is searched again and again gets one here.
 */
struct cw_indexed_row {
	uint64_t hash, key;
};
/* Plans a search by a condition `column = value`, if there is any. */
bool cw_plan_match(sqlite3_index_info *info, double row_count);
/* Starts the search that it planned. */
void cw_start_match(struct cw_sql_cursor *cursor, int number, sqlite3_value **arguments);
void cw_match_index_destroy(struct cw_match_index *index);

/* Each of these adds tables to the query. */
void cw_add_class_table(struct cw_query *query, const char *name, const struct cw_class *const *classes, size_t count,
			bool with_subtypes);
void cw_add_object_table(struct cw_query *query, const char *name);
void cw_add_listed_table(struct cw_query *query, const char *name, const struct cw_listed_table *listed);
/* items, referrers and references_of. */
void cw_add_function_tables(struct cw_query *query);

#endif
