/* The tables that the caller has. A row's key is its number. */
#include "analyses/query/tables.h"

struct cursor {
	struct cw_sql_cursor base;
	uint64_t next_row;
};

static int plan(struct cw_sql_table *table, sqlite3_index_info *info)
{
	const struct cw_listed_table *listed = table->own;
	info->estimatedRows = (sqlite3_int64)listed->row_count;
	info->estimatedCost = (double)listed->row_count + 1;
	cw_plan_match(info, info->estimatedCost);
	return SQLITE_OK;
}

static void start(struct cw_sql_cursor *base, const struct cw_sql_search *search)
{
	(void)search;
	((struct cursor *)base)->next_row = 0;
}

static bool seek(struct cw_sql_cursor *base, uint64_t row)
{
	const struct cw_listed_table *listed = base->table->own;
	base->key = row;
	return listed->read(listed->data, row, 0, &(struct cw_term){0});
}

static bool next(struct cw_sql_cursor *base)
{
	struct cursor *cursor = (struct cursor *)base;
	const struct cw_listed_table *listed = base->table->own;
	cw_cursor_show_progress(base, cursor->next_row, listed->row_count);

	while (cursor->next_row < listed->row_count)
		if (seek(base, cursor->next_row++))
			return true;
	return false;
}

static struct cw_term read_column(struct cw_sql_cursor *base, size_t column)
{
	const struct cw_listed_table *listed = base->table->own;
	struct cw_term term = {0};
	listed->read(listed->data, base->key, column, &term);
	if (term.kind != CW_TERM_TEXT)
		return term;

	struct cw_text *text = &base->table->query->text;
	cw_text_truncate(text, 0);
	cw_text_add(text, term.text);
	cw_join_surrogates(text);
	return cw_text_term(text->bytes);
}

static const struct cw_sql_kind kind = {
	.cursor_size = sizeof(struct cursor),
	.plan = plan,
	.start = start,
	.next = next,
	.seek = seek,
	.read = read_column,
};

/* By the first rows. */
static const char *type_of(const struct cw_listed_table *listed, size_t column)
{
	enum { SAMPLE = 64 };
	unsigned kinds = 0;
	for (uint64_t row = 0; row < CW_MIN(listed->row_count, SAMPLE); row++) {
		struct cw_term term;
		if (listed->read(listed->data, row, column, &term) && term.kind != CW_TERM_NULL)
			kinds |= 1U << term.kind;
	}

	if (kinds == 1U << CW_TERM_ADDRESS)
		return CW_SQL_ADDRESS;
	if (kinds & 1U << CW_TERM_ADDRESS)
		return CW_SQL_ANY_OR_ADDRESS;
	if (kinds == 1U << CW_TERM_BOOLEAN)
		return CW_SQL_BOOLEAN;
	if (kinds == 1U << CW_TERM_TEXT)
		return CW_SQL_TEXT;
	return kinds == 1U << CW_TERM_INTEGER ? CW_SQL_INTEGER : CW_SQL_ANY;
}

void cw_add_listed_table(struct cw_query *query, const char *name, const struct cw_listed_table *listed)
{
	struct cw_sql_table *table = cw_sql_table_create(query, name, &kind);
	table->own = cw_arena_clone(&query->arena, listed, 1, sizeof *listed);
	for (size_t i = 0; i < listed->column_count; i++)
		cw_sql_table_add_column(table, listed->column_names[i], type_of(listed, i));
}
