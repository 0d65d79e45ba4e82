/* The tables that take an object: items(x), referrers(x) and references_of(x). That is their first column, hidden. */
#include "analyses/graph/reverse.h"
#include "analyses/query/tables.h"
#include "model/collections.h"

enum { SUBJECT };

static int plan(struct cw_sql_table *table, sqlite3_index_info *info)
{
	(void)table;
	int subject = cw_usable_constraint(info, SUBJECT, SQLITE_INDEX_CONSTRAINT_EQ);
	if (subject >= 0) {
		info->aConstraintUsage[subject].argvIndex = 1;
		info->aConstraintUsage[subject].omit = true;
		info->estimatedCost = 10;
		info->estimatedRows = 10;
		info->idxNum = 1;
		return SQLITE_OK;
	}

	/* In another order of the join it will be usable. */
	for (int i = 0; i < info->nConstraint; i++)
		if (info->aConstraint[i].iColumn == SUBJECT)
			return SQLITE_CONSTRAINT;
	info->estimatedCost = 1e30;
	return SQLITE_OK;
}

static bool take_subject(struct cw_sql_cursor *cursor, const struct cw_sql_search *search, struct cw_object *object)
{
	struct cw_query *query = cursor->table->query;
	const char *name = cursor->table->name;
	cursor->key = 0;
	if (search->number)
		return cw_query_take_object(query, search->arguments[0], name, object);

	cw_query_fail_at(query, cw_query_token_of(query, name), CW_USAGE, "%s takes an object, as in %s(this)", name,
			 name);
	return false;
}

enum { POSITION = SUBJECT + 1, KEY, VALUE, KEY_REF, VALUE_REF };

/* A row's key is its position, plus one. */
struct items {
	struct cw_sql_cursor base;
	struct cw_object object;
	uint64_t count;
	bool is_open;
	struct cw_collection collection;
	struct cw_read_hint hint;

	struct cw_item item;
	char descriptor; /* of its value */
};

static void close_items(struct cw_sql_cursor *base)
{
	struct items *items = (struct items *)base;
	if (items->is_open)
		cw_collection_close(&items->collection);
	*items = (struct items){.base = *base};
}

static void start_items(struct cw_sql_cursor *base, const struct cw_sql_search *search)
{
	struct items *items = (struct items *)base;
	struct cw_query *query = base->table->query;
	close_items(base);
	if (!cw_query_needs_values(query, "items") || !take_subject(base, search, &items->object))
		return;
	base->holder = items->object.addr;

	struct cw_fault fault = {0};
	if (items->object.class->flags & CW_CLASS_ARRAY) {
		items->descriptor = items->object.class->element;
		items->count = cw_length_of(query->model, &items->object, &fault);
	} else if (cw_collection_open(query->model, items->object.addr, &items->collection)) {
		cw_collection_settle(&items->collection);
		items->is_open = true;
		items->descriptor = 'L';
		items->count = items->collection.size;
		fault = items->collection.fault;
	} else {
		cw_query_remark(query, true, "items() gave nothing for %s, which is no array or known collection",
				items->object.class->name);
	}
	cw_query_note_fault(query, base->holder, &fault);
}

static bool next_item(struct cw_sql_cursor *base)
{
	struct items *items = (struct items *)base;
	struct cw_query *query = base->table->query;
	if (base->key >= items->count)
		return false;

	uint64_t position = base->key++, element;
	struct cw_fault fault = {0};
	bool is_read = items->is_open ? cw_collection_pass(&items->collection, position, &items->item, &fault)
				      : cw_read_elements(query->model, &items->hint, &items->object, position, 1,
							 &element, &fault);
	if (is_read && !items->is_open)
		items->item.value = cw_element_value(items->descriptor, &element, 0);
	cw_query_note_fault(query, base->holder, &fault);
	return is_read;
}

static struct cw_term read_item(struct cw_sql_cursor *base, size_t column)
{
	const struct items *items = (struct items *)base;
	struct cw_term_reader *reader = &base->table->query->reader;
	uint64_t key = items->is_open && items->collection.is_map ? items->item.key : 0;

	switch (column) {
	case POSITION:
		return cw_integer_term((int64_t)base->key - 1);
	case KEY:
		return cw_term_of_value(reader, 'L', key);
	case VALUE:
		return cw_term_of_value(reader, items->descriptor, items->item.value);
	case KEY_REF:
		return cw_address_term(key);
	case VALUE_REF:
		return cw_address_term(cw_is_reference(items->descriptor) ? items->item.value : 0);
	default:
		return cw_address_term(items->object.addr);
	}
}

enum { ADDRESS = SUBJECT + 1, VIA, STRENGTH };

/* The edges come first, and then the roots. A row's key is its number, plus one. */
struct links {
	struct cw_sql_cursor base;
	struct cw_object object;
	cw_referrers edges; /* `from` is the object at the other end, whichever that is */
	const struct cw_root_by_target *roots;
	size_t root_count;
};

static void close_links(struct cw_sql_cursor *base)
{
	struct links *links = (struct links *)base;
	CW_VECTOR_DEINIT(&links->edges);
	links->root_count = 0;
}

static void start_referrers(struct cw_sql_cursor *base, const struct cw_sql_search *search)
{
	struct links *links = (struct links *)base;
	struct cw_query *query = base->table->query;
	close_links(base);
	if (!take_subject(base, search, &links->object))
		return;
	const struct cw_reverse_index *index = cw_reverse_index(query->model, query->job, &query->error);
	if (!index)
		return;

	struct cw_fault fault = {0};
	if (!cw_referrers_of(index, links->object.addr, &links->edges, &fault))
		cw_error_no_memory(&query->error, "so many referrers");
	links->roots = cw_roots_of(index, links->object.addr, &links->root_count);
	cw_query_note_fault(query, 0, &fault);

	/* The dominator tree's tells all that this one does, and more. */
	if (!query->answer->wholeness)
		query->answer->wholeness = &index->wholeness;
}

static void add_reference(void *context, const struct cw_edge *edge)
{
	struct links *links = context;
	if (!CW_TRY_PUSH(&links->edges, (struct cw_referrer){.from = edge->target, .edge = *edge}))
		cw_error_no_memory(&links->base.table->query->error, "so many references");
}

static void start_references(struct cw_sql_cursor *base, const struct cw_sql_search *search)
{
	struct links *links = (struct links *)base;
	struct cw_query *query = base->table->query;
	close_links(base);
	if (!take_subject(base, search, &links->object))
		return;
	const struct cw_edges *edges = cw_edges(query->model, query->job, &query->error);
	if (!edges)
		return;

	CW_SCOPED(cw_edge_reader_deinit) struct cw_edge_reader reader = {.edges = edges};
	cw_edges_of(&reader, &links->object, add_reference, links);
	cw_query_note_fault(query, links->object.addr, &reader.fault);
	if (edges->plans[links->object.class->index].is_class_or_loader && edges->damage.reports.count)
		cw_query_note_fault(query, 0, &edges->damage.reports.items->fault);
}

static bool next_link(struct cw_sql_cursor *base)
{
	const struct links *links = (struct links *)base;
	base->key++;
	return base->key <= links->edges.count + links->root_count;
}

static struct cw_term read_link(struct cw_sql_cursor *base, size_t column)
{
	const struct links *links = (struct links *)base;
	size_t index = base->key - 1;
	const struct cw_referrer *link = index < links->edges.count ? &links->edges.items[index] : NULL;
	const struct cw_root *root = link ? NULL : links->roots[index - links->edges.count].root;

	if (column == SUBJECT)
		return cw_address_term(links->object.addr);
	if (column == ADDRESS)
		return cw_address_term(link ? link->from : 0);
	if (column == STRENGTH)
		return cw_text_term(cw_strength_name(link ? link->edge.strength : root->strength));

	struct cw_text *text = &base->table->query->text;
	cw_text_truncate(text, 0);
	if (link)
		cw_edge_name(&link->edge, text);
	else
		cw_text_printf(text, "root: %s", cw_root_kind_name(root->kind));
	return cw_text_term(text->bytes);
}

static struct cw_sql_table *add_table(struct cw_query *query, const char *name, const struct cw_sql_kind *kind)
{
	struct cw_sql_table *table = cw_sql_table_create(query, name, kind);
	CW_PUSH(&table->columns, (struct cw_sql_column){.name = "(subject)", .type = CW_SQL_ANY, .is_hidden = true});
	return table;
}

static void add_link_table(struct cw_query *query, const char *name, const struct cw_sql_kind *kind)
{
	struct cw_sql_table *table = add_table(query, name, kind);
	cw_sql_table_add_column(table, "address", CW_SQL_ADDRESS);
	cw_sql_table_add_column(table, "via", CW_SQL_TEXT);
	cw_sql_table_add_column(table, "strength", CW_SQL_TEXT);
}

void cw_add_function_tables(struct cw_query *query)
{
	static const struct cw_sql_kind items = {.cursor_size = sizeof(struct items),
						 .plan = plan,
						 .start = start_items,
						 .next = next_item,
						 .read = read_item,
						 .close = close_items};
	static const struct cw_sql_kind referrers = {.cursor_size = sizeof(struct links),
						     .plan = plan,
						     .start = start_referrers,
						     .next = next_link,
						     .read = read_link,
						     .close = close_links};
	static const struct cw_sql_kind references = {.cursor_size = sizeof(struct links),
						      .plan = plan,
						      .start = start_references,
						      .next = next_link,
						      .read = read_link,
						      .close = close_links};
	add_link_table(query, "referrers", &referrers);
	add_link_table(query, "references_of", &references);

	struct cw_sql_table *table = add_table(query, "items", &items);
	cw_sql_table_add_column(table, "position", CW_SQL_INTEGER);
	cw_sql_table_add_column(table, "key", CW_SQL_ANY);
	cw_sql_table_add_column(table, "value", CW_SQL_ANY);
	CW_PUSH(&table->columns, (struct cw_sql_column){.name = "key_ref", .type = CW_SQL_ADDRESS, .is_hidden = true});
	CW_PUSH(&table->columns,
		(struct cw_sql_column){.name = "value_ref", .type = CW_SQL_ADDRESS, .is_hidden = true});
}
