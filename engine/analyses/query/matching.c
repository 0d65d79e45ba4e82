/* An index holds only hashes. SQLite tests the condition again on each row, so a row too many does no harm. */
#include <xxhash.h>

#include "analyses/query/tables.h"

/* An index costs about as much as this many scans. */
enum { SEARCHES_BEFORE_INDEX = 3 };

struct cw_match_index {
	CW_VECTOR(struct cw_indexed_row) matches; /* by hash and key */
};

static bool is_equality(sqlite3_index_info *info, int index)
{
	const struct sqlite3_index_constraint *constraint = &info->aConstraint[index];
	return constraint->usable && constraint->op == SQLITE_INDEX_CONSTRAINT_EQ && constraint->iColumn >= 0 &&
	       strcasecmp(cw_sqlite.vtab_collation(info, index), "BINARY") == 0;
}

static bool is_on_constant(sqlite3_index_info *info, int index)
{
	sqlite3_value *value;
	return cw_sqlite.vtab_rhs_value && cw_sqlite.vtab_rhs_value(info, index, &value) == SQLITE_OK;
}

bool cw_plan_match(sqlite3_index_info *info, double row_count)
{
	/* It goes by one condition. A join's is worth more than one on a constant, which finds the same rows each time.
	 */
	int chosen = -1;
	for (int i = 0; i < info->nConstraint; i++)
		if (is_equality(info, i) && (chosen < 0 || is_on_constant(info, chosen)))
			chosen = i;
	if (chosen < 0)
		return false;

	info->aConstraintUsage[chosen].argvIndex = 1;
	info->idxNum = -1 - info->aConstraint[chosen].iColumn;
	info->estimatedCost = row_count / (is_on_constant(info, chosen) ? 10 : 1000) + 2;
	info->estimatedRows = (sqlite3_int64)info->estimatedCost;
	return true;
}

/* SQLite may turn text into a number to compare it, or the reverse, so the two hash alike. */
static uint64_t hash_of(const struct cw_term *plain)
{
	double number = plain->kind == CW_TERM_REAL ? plain->real : (double)plain->integer;
	if (plain->kind == CW_TERM_TEXT) {
		char *end;
		number = strtod(plain->text, &end);
		if (end == plain->text || end[strspn(end, " \t\r\n")])
			return XXH3_64bits(plain->text, strlen(plain->text));
	}

	number += 0.0; /* so that -0 is 0 */
	return XXH3_64bits(&number, sizeof number);
}

static int by_hash(const void *left, const void *right)
{
	const struct cw_indexed_row *a = left, *b = right;
	return a->hash != b->hash ? CW_ORDER(a->hash, b->hash) : CW_ORDER(a->key, b->key);
}

static struct cw_match_index *build_index(struct cw_sql_cursor *cursor, size_t column)
{
	struct cw_query *query = cursor->table->query;
	struct cw_match_index *index = cw_alloc(1, sizeof *index);
	CW_RESERVE(&index->matches, 1);

	cursor->table->kind->start(cursor, &(struct cw_sql_search){0});
	while (cw_cursor_next(cursor)) {
		struct cw_term term = cw_cursor_read(cursor, column), plain = cw_plain_term(query, &term);
		if (plain.kind == CW_TERM_NULL)
			continue;
		if (!CW_TRY_PUSH(&index->matches, (struct cw_indexed_row){.hash = hash_of(&plain), .key = cursor->key}))
			cw_error_no_memory(&query->error, "an index of the table");
	}

	cw_sort(index->matches.items, index->matches.count, sizeof *index->matches.items, by_hash);
	return index;
}

void cw_match_index_destroy(struct cw_match_index *index)
{
	if (index)
		CW_VECTOR_DEINIT(&index->matches);
	free(index);
}

void cw_start_match(struct cw_sql_cursor *cursor, int number, sqlite3_value **arguments)
{
	struct cw_sql_column *column = &cursor->table->columns.items[-1 - number];
	if (column->searches++ < SEARCHES_BEFORE_INDEX) {
		cursor->table->kind->start(cursor, &(struct cw_sql_search){.arguments = arguments, .matched = column});
		return;
	}
	if (!column->index)
		column->index = build_index(cursor, -1 - number);

	const struct cw_indexed_row *all = column->index->matches.items;
	struct cw_term wanted = cw_term_of_sql(arguments[0]);
	uint64_t hash = hash_of(&wanted);
	cursor->matches_end = all + CW_FIRST_ABOVE(all, column->index->matches.count, hash, hash);
	cursor->match = hash ? all + CW_FIRST_ABOVE(all, column->index->matches.count, hash, hash - 1) : all;
}
