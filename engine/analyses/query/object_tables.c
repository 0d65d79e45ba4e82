/* The tables whose rows are objects: one for each class, and `objects`. The first column is the address. */
#include "analyses/query/grouping.h"
#include "model/scan.h"

/* For the planner, which should not wait for the true one. */
#define LIKELY_ROWS 1e6

enum { ADDRESS, SIZE, CLASS };

/* The letters of a plan. For an order, its number is the column. */
#define EQUAL "="
#define ASCENDING "a"
#define DESCENDING "d"
enum { FROM = '>', UP_TO = '<' };

enum source { NOTHING, ONE, SCAN, PILES, SORTED };

struct cursor {
	struct cw_sql_cursor base;
	struct cw_object object;

	enum source source;
	struct cw_scan scan;
	size_t next_in_batch;
	bool *is_of_class; /* by index, for a search of `objects` by class */
	struct cw_piles piles;
	sqlite3_stmt *sorted;
};

struct own {
	struct cw_class_table classes;
	enum variety { UNKNOWN, FEW, MANY } * varieties; /* of each field's values */
};

/* NULL for `objects`. */
static struct cw_class_table *classes_of(const struct cw_sql_table *table)
{
	return table->own ? &((struct own *)table->own)->classes : NULL;
}

static bool plan_lookup(sqlite3_index_info *info)
{
	int equal = cw_usable_constraint(info, ADDRESS, SQLITE_INDEX_CONSTRAINT_EQ);
	if (equal < 0)
		return false;

	info->aConstraintUsage[equal].argvIndex = 1;
	info->aConstraintUsage[equal].omit = true;
	info->idxStr = EQUAL;
	info->estimatedCost = 1;
	info->estimatedRows = 1;
	return true;
}

static int bound_of(const sqlite3_index_info *info, int strict, int inclusive)
{
	return CW_MAX(cw_usable_constraint(info, ADDRESS, strict), cw_usable_constraint(info, ADDRESS, inclusive));
}

/* The bounds are taken as inclusive, and SQLite tests them again. */
static bool plan_range(sqlite3_index_info *info)
{
	static char *const letters[2][2] = {{NULL, "<"}, {">", "><"}};
	int low = bound_of(info, SQLITE_INDEX_CONSTRAINT_GT, SQLITE_INDEX_CONSTRAINT_GE);
	int high = bound_of(info, SQLITE_INDEX_CONSTRAINT_LT, SQLITE_INDEX_CONSTRAINT_LE);

	int count = 0;
	if (low >= 0)
		info->aConstraintUsage[low].argvIndex = ++count;
	if (high >= 0)
		info->aConstraintUsage[high].argvIndex = ++count;
	info->idxStr = letters[low >= 0][high >= 0];
	info->estimatedCost = LIKELY_ROWS / (1 + 2 * count);
	info->estimatedRows = (sqlite3_int64)info->estimatedCost;
	return count;
}

static void plan_order(struct cw_sql_table *table, sqlite3_index_info *info, bool has_range)
{
	enum { FOR_DISTINCT = 2 };
	if (info->nOrderBy != 1)
		return;
	int column = info->aOrderBy[0].iColumn;
	if (column == ADDRESS)
		info->orderByConsumed = !info->aOrderBy[0].desc;

	/* SQLite does DISTINCT without a sort, and can then stop at a LIMIT. */
	bool is_for_distinct = cw_sqlite.vtab_distinct && cw_sqlite.vtab_distinct(info) >= FOR_DISTINCT;
	struct own *own = table->own;
	if (!own || column <= ADDRESS || has_range || is_for_distinct)
		return;

	enum variety *variety = &own->varieties[column - 1];
	if (*variety == UNKNOWN)
		*variety = cw_has_few_values(table->query, &own->classes, column - 1) ? FEW : MANY;
	if (*variety == FEW) {
		info->idxNum = column;
		info->idxStr = info->aOrderBy[0].desc ? DESCENDING : ASCENDING;
		info->orderByConsumed = true;
	}
}

static int plan(struct cw_sql_table *table, sqlite3_index_info *info)
{
	if (!plan_lookup(info) && !cw_plan_match(info, LIKELY_ROWS))
		plan_order(table, info, plan_range(info));
	return SQLITE_OK;
}

static void reset(struct cursor *cursor)
{
	cw_scan_deinit(&cursor->scan);
	cw_piles_deinit(&cursor->piles);
	free(cursor->is_of_class);
	if (cursor->sorted)
		cw_sqlite.finalize(cursor->sorted);
	*cursor = (struct cursor){.base = cursor->base};
}

static void close_cursor(struct cw_sql_cursor *base)
{
	reset((struct cursor *)base);
}

static bool seek(struct cw_sql_cursor *base, uint64_t addr)
{
	struct cursor *cursor = (struct cursor *)base;
	struct cw_query *query = base->table->query;
	const struct cw_class_table *classes = classes_of(base->table);
	base->key = base->holder = addr;

	struct cw_fault fault = {0};
	if (cw_object_at(query->model, addr, &cursor->object, &fault))
		return cursor->object.addr == addr && (!classes || classes->is_member[cursor->object.class->index]);

	if (fault.kind == CW_FAULT_TRUNCATED || fault.kind == CW_FAULT_UNSUPPORTED)
		cw_query_note_fault(query, 0, &fault);
	else if (fault.kind != CW_FAULT_NULL && fault.kind != CW_FAULT_UNMAPPED)
		query->needs_inventory = true;
	return false;
}

/* 0 if the value can equal no address. */
static uint64_t address_in(sqlite3_value *value)
{
	struct cw_term term = cw_term_of_sql(value);
	uint64_t addr = 0;
	if (term.kind == CW_TERM_TEXT)
		return cw_parse_count(term.text, &addr) ? addr : 0;

	addr = (uint64_t)cw_sqlite.value_int64(value);
	return term.kind == CW_TERM_REAL && term.real != (double)addr ? 0 : addr;
}

static void start_scan(struct cursor *cursor, const struct cw_sql_search *search)
{
	struct cw_sql_table *table = cursor->base.table;
	const struct cw_class_table *classes = classes_of(table);
	struct cw_model *model = table->query->model;
	cursor->source = SCAN;
	cursor->scan =
		(struct cw_scan){.model = model, .is_wanted = classes ? classes->is_member : NULL, .high = UINT64_MAX};

	for (size_t i = 0; search->letters && search->letters[i]; i++) {
		struct cw_term bound = cw_term_of_sql(search->arguments[i]);
		if (bound.kind != CW_TERM_INTEGER || bound.integer < 0)
			continue;
		if (search->letters[i] == FROM)
			cursor->scan.low = bound.integer;
		else
			cursor->scan.high = (uint64_t)bound.integer + 1;
	}

	if (!classes && search->matched == &table->columns.items[CLASS]) {
		const struct cw_class *class = cw_class_at(cw_classes(model), address_in(search->arguments[0]));
		cursor->scan.is_wanted = cursor->is_of_class = cw_alloc(cw_classes(model)->count + 1, sizeof(bool));
		if (class)
			cursor->is_of_class[class->index] = true;
	}
}

/* If the order that was promised cannot be had by dealing, SQLite sorts after all: the plus hides the column. */
static void start_in_order(struct cursor *cursor, size_t column, bool is_descending)
{
	struct cw_sql_table *table = cursor->base.table;
	struct cw_query *query = table->query;
	cursor->source = PILES;
	if (cw_piles_deal(&cursor->piles, &cursor->base, classes_of(table), column - 1, is_descending) ||
	    cw_query_has_failed(query))
		return;

	cw_piles_deinit(&cursor->piles);
	cursor->source = SORTED;
	const char *statement = cw_arena_format(
		&query->arena, "SELECT this FROM %s ORDER BY +%s%s", cw_quoted_name(&query->arena, table->name),
		cw_quoted_name(&query->arena, table->columns.items[column].name), is_descending ? " DESC" : "");
	query->leader = NULL;
	if (cw_sqlite.prepare_v2(query->database, statement, -1, &cursor->sorted, NULL) != SQLITE_OK)
		cw_query_explain_failure(query);
}

static void start(struct cw_sql_cursor *base, const struct cw_sql_search *search)
{
	struct cursor *cursor = (struct cursor *)base;
	const char *letters = cw_or_empty(search->letters);
	reset(cursor);

	if (strcmp(letters, EQUAL) == 0)
		cursor->source = seek(base, address_in(search->arguments[0])) ? ONE : NOTHING;
	else if (search->number)
		start_in_order(cursor, search->number, strcmp(letters, DESCENDING) == 0);
	else
		start_scan(cursor, search);
}

static bool next_scanned(struct cursor *cursor)
{
	struct cw_query *query = cursor->base.table->query;
	struct cw_scan *scan = &cursor->scan;
	if (cursor->next_in_batch == scan->batch.count) {
		enum cw_scan_step step = cw_scan_next(scan, query->job, &query->error);
		cursor->next_in_batch = 0;
		if (scan->inventory)
			query->answer->inventory = scan->inventory;
		if (step != CW_SCAN_BATCH)
			return false;
		cw_cursor_show_progress(&cursor->base, scan->done, scan->total);
	}

	cursor->object = scan->batch.items[cursor->next_in_batch++];
	cursor->base.key = cursor->base.holder = cursor->object.addr;
	return true;
}

/* 0 past the last. */
static uint64_t next_in_order(struct cursor *cursor)
{
	if (cursor->source == PILES)
		return cw_piles_next(&cursor->piles);

	int status = cw_sqlite.step(cursor->sorted);
	if (status != SQLITE_ROW && status != SQLITE_DONE)
		cw_query_explain_failure(cursor->base.table->query);
	return status == SQLITE_ROW ? (uint64_t)cw_sqlite.column_int64(cursor->sorted, 0) : 0;
}

static bool next(struct cw_sql_cursor *base)
{
	struct cursor *cursor = (struct cursor *)base;
	if (cursor->source == SCAN)
		return next_scanned(cursor);
	if (cursor->source == ONE || cursor->source == NOTHING) {
		bool has_row = cursor->source == ONE;
		cursor->source = NOTHING;
		return has_row;
	}

	/* A field needs only the address and the class. */
	const struct cw_class_table *classes = classes_of(base->table);
	for (uint64_t addr = next_in_order(cursor); addr; addr = next_in_order(cursor)) {
		if (classes->member_count == 1) {
			cursor->object = (struct cw_object){.addr = addr, .class = classes->named};
			base->key = base->holder = addr;
			return true;
		}
		if (seek(base, addr))
			return true;
	}
	return false;
}

static struct cw_term read_column(struct cw_sql_cursor *base, size_t column)
{
	const struct cw_object *object = &((struct cursor *)base)->object;
	struct cw_class_table *classes = classes_of(base->table);
	if (column == ADDRESS)
		return cw_address_term(object->addr);
	if (classes)
		return cw_class_table_read(classes, &base->table->query->reader, object, column - 1);
	return column == SIZE ? cw_integer_term((int64_t)object->size) : cw_address_term(object->class->addr);
}

static void release(struct cw_sql_table *table)
{
	if (table->own)
		cw_class_table_deinit(classes_of(table));
}

static const struct cw_sql_kind kind = {
	.cursor_size = sizeof(struct cursor),
	.plan = plan,
	.start = start,
	.next = next,
	.seek = seek,
	.read = read_column,
	.close = close_cursor,
	.release = release,
};

static const char *type_of(const struct cw_java_field *field)
{
	char descriptor = field ? field->signature[0] : 'I';
	if (cw_is_reference(descriptor))
		return CW_SQL_ANY;
	if (descriptor == 'C')
		return CW_SQL_TEXT;
	return descriptor == 'F' || descriptor == 'D' ? CW_SQL_REAL : CW_SQL_INTEGER;
}

void cw_add_class_table(struct cw_query *query, const char *name, const struct cw_class *const *classes, size_t count,
			bool with_subtypes)
{
	struct own *own = cw_arena_alloc(&query->arena, 1, sizeof *own);
	cw_class_table_init(&own->classes, query->model, classes, count, with_subtypes);
	own->varieties = cw_arena_alloc(&query->arena, own->classes.columns.count, sizeof *own->varieties);

	struct cw_sql_table *table = cw_sql_table_create(query, name, &kind);
	table->own = own;
	cw_sql_table_add_column(table, "this", CW_SQL_ADDRESS);
	CW_EACH (column, &own->classes.columns)
		cw_sql_table_add_column(table, column->name, type_of(column->field));

	cw_damage_merge(&query->answer->damage, &own->classes.doubts.damage);
	if (own->classes.doubts.unrecorded)
		cw_query_remark(query, true, "%s: %s", name, own->classes.doubts.unrecorded);
	if (cw_failed(&own->classes.layout_fault))
		cw_query_remark(query, true, "some fields of %s are missing: %s", classes[0]->name,
				cw_fault_words(&own->classes.layout_fault).text);
}

void cw_add_object_table(struct cw_query *query, const char *name)
{
	struct cw_sql_table *table = cw_sql_table_create(query, name, &kind);
	cw_sql_table_add_column(table, "address", CW_SQL_ADDRESS);
	cw_sql_table_add_column(table, "size", CW_SQL_INTEGER);
	cw_sql_table_add_column(table, "class", CW_SQL_ADDRESS);
}
