#include "analyses/query/grouping.h"

#include "model/scan.h"

enum { SAMPLE = 1024, MOST_PILES_IN_SAMPLE = 512, MOST_PILES = 4096, PLACE_BITS = 14 };

struct dealer {
	struct cw_query *query;
	struct cw_class_table *table;
	size_t column;
	struct cw_piles *piles;
	struct cw_scan scan;
	uint16_t *places; /* a hash table from a value to its pile's index, plus one */
};

static void dealer_deinit(struct dealer *dealer)
{
	cw_scan_deinit(&dealer->scan);
	free(dealer->places);
}

static struct dealer dealer_for(struct cw_query *query, struct cw_class_table *table, size_t column,
				struct cw_piles *piles)
{
	return (struct dealer){
		.query = query,
		.table = table,
		.column = column,
		.piles = piles,
		.scan = {.model = query->model, .is_wanted = table->is_member, .high = UINT64_MAX},
		.places = cw_alloc(1 << PLACE_BITS, sizeof(uint16_t)),
	};
}

/* NULL if it would be one too many. */
static struct cw_pile *pile_for(struct dealer *dealer, uint64_t value)
{
	struct cw_piles *piles = dealer->piles;
	size_t at = value * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PLACE_BITS);
	for (; dealer->places[at]; at = (at + 1) % (1 << PLACE_BITS))
		if (piles->list.items[dealer->places[at] - 1].value == value)
			return &piles->list.items[dealer->places[at] - 1];

	if (piles->list.count == MOST_PILES)
		return NULL;
	CW_PUSH(&piles->list, (struct cw_pile){.value = value});
	dealer->places[at] = piles->list.count;
	return &piles->list.items[piles->list.count - 1];
}

static bool deal_batch(struct dealer *dealer)
{
	struct cw_query *query = dealer->query;
	char descriptor = dealer->table->columns.items[dealer->column].field->signature[0];

	CW_EACH (object, &dealer->scan.batch) {
		const struct cw_java_field *field = cw_class_table_field(dealer->table, object->class, dealer->column);
		if (!field || field->signature[0] != descriptor)
			return false;

		uint64_t value;
		struct cw_fault fault = {0};
		cw_read_fields(query->model, &query->reader.hint, object->addr, &field, 1, &value, &fault);
		struct cw_pile *pile = pile_for(dealer, value);
		if (cw_failed(&fault) || !pile || !CW_TRY_PUSH(&pile->members, object->addr))
			return false;
	}
	return true;
}

bool cw_has_few_values(struct cw_query *query, struct cw_class_table *table, size_t column)
{
	if (!table->columns.items[column].field)
		return false;

	CW_SCOPED(cw_piles_deinit) struct cw_piles piles = {0};
	CW_SCOPED(dealer_deinit) struct dealer dealer = dealer_for(query, table, column, &piles);
	size_t count = 0;
	for (; count < SAMPLE; count += dealer.scan.batch.count)
		if (cw_scan_next(&dealer.scan, query->job, NULL) != CW_SCAN_BATCH || !deal_batch(&dealer))
			return false;
	return piles.list.count * SAMPLE <= MOST_PILES_IN_SAMPLE * count;
}

static int by_term(const void *left, const void *right)
{
	const struct cw_pile *a = left, *b = right;
	int order = cw_term_order(&a->term, &b->term);
	return order ? order : CW_ORDER(a->value, b->value);
}

static int by_term_descending(const void *left, const void *right)
{
	return by_term(right, left);
}

/* Two piles may have one value, as equal strings do; they then lie side by side. */
static void order_piles(struct dealer *dealer, bool is_descending)
{
	struct cw_piles *piles = dealer->piles;
	char descriptor = dealer->table->columns.items[dealer->column].field->signature[0];
	CW_EACH (pile, &piles->list) {
		struct cw_term term = cw_term_of_value(&dealer->query->reader, descriptor, pile->value);
		pile->term = cw_plain_term(dealer->query, &term);
		if (pile->term.kind == CW_TERM_TEXT)
			pile->term.text = cw_arena_copy(&piles->arena, pile->term.text);
		if (cw_failed(&term.fault))
			cw_query_note_fault(dealer->query, pile->members.items[0], &term.fault);
	}
	cw_sort(piles->list.items, piles->list.count, sizeof *piles->list.items,
		is_descending ? by_term_descending : by_term);
}

bool cw_piles_deal(struct cw_piles *piles, struct cw_sql_cursor *cursor, struct cw_class_table *table, size_t column,
		   bool is_descending)
{
	/* Every row is wanted, and the inventory is taken on all cores. */
	struct cw_query *query = cursor->table->query;
	query->answer->inventory = cw_inventory(query->model, query->job, &query->error);
	if (!query->answer->inventory)
		return false;

	CW_SCOPED(dealer_deinit) struct dealer dealer = dealer_for(query, table, column, piles);
	while (cw_scan_next(&dealer.scan, query->job, &query->error) == CW_SCAN_BATCH) {
		cw_cursor_show_progress(cursor, dealer.scan.done, dealer.scan.total);
		if (!deal_batch(&dealer))
			return false;
	}

	order_piles(&dealer, is_descending);
	piles->reader = &query->reader;
	piles->field = table->member_count == 1 ? table->columns.items[column].field : NULL;
	return true;
}

/* A pile's members lie far apart. Read in a run, they come from memory together, and not each in its turn. */
static void read_ahead(const struct cw_piles *piles, const cw_addresses *members)
{
	enum { RUN = 64 };
	if (!piles->field || piles->member % RUN)
		return;

	uint64_t value;
	struct cw_fault ignored = {0};
	for (size_t i = piles->member; i < CW_MIN(piles->member + RUN, members->count); i++)
		cw_read_fields(piles->reader->model, &piles->reader->hint, members->items[i], &piles->field, 1, &value,
			       &ignored);
}

uint64_t cw_piles_next(struct cw_piles *piles)
{
	for (; piles->pile < piles->list.count; piles->pile++, piles->member = 0) {
		const cw_addresses *members = &piles->list.items[piles->pile].members;
		read_ahead(piles, members);
		if (piles->member < members->count)
			return members->items[piles->member++];
	}
	return 0;
}

void cw_piles_deinit(struct cw_piles *piles)
{
	CW_EACH (pile, &piles->list)
		CW_VECTOR_DEINIT(&pile->members);
	CW_VECTOR_DEINIT(&piles->list);
	cw_arena_deinit(&piles->arena);
	piles->pile = piles->member = 0;
}
