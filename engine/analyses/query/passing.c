/*
 * A reference that reads as a value has lost its address, yet size_of(name) should work. So each such value carries a
 * ticket to its object in SQLite's subtype, which lasts as far as a function's argument but not through a sort.
 */
#include <inttypes.h>
#include <math.h>

#include "analyses/query/running.h"

/* SQLite's JSON functions use letters. */
enum { FIRST_TICKET = 128 };

/* A block has a bit for each eighth address of a range. The few dumps with unaligned ones get blocks for those. */
enum { BLOCK_WORDS = 64, BLOCK_BITS = 64 * BLOCK_WORDS };

static uint64_t block_key(uint64_t addr)
{
	return addr / 8 / BLOCK_BITS * 8 + addr % 8 + 1;
}

void cw_address_set_add(struct cw_address_set *set, uint64_t addr)
{
	uint64_t key = block_key(addr), bit = addr / 8 % BLOCK_BITS;
	if (key != set->last_key) {
		set->last_key = key;
		set->last_block = cw_table_get(&set->blocks, key);
	}
	if (!set->last_block) {
		set->last_block = cw_alloc(BLOCK_WORDS, sizeof *set->last_block);
		cw_table_put(&set->blocks, key, set->last_block);
	}
	set->last_block[bit / 64] |= UINT64_C(1) << bit % 64;
}

bool cw_address_set_has(const struct cw_address_set *set, uint64_t addr)
{
	const uint64_t *block = cw_table_get(&set->blocks, block_key(addr));
	uint64_t bit = addr / 8 % BLOCK_BITS;
	return block && block[bit / 64] >> bit % 64 & 1;
}

void cw_address_set_deinit(struct cw_address_set *set)
{
	for (size_t i = 0; i < set->blocks.capacity; i++)
		free(set->blocks.entries[i].value);
	cw_table_deinit(&set->blocks);
}

void cw_query_note_fault(struct cw_query *query, uint64_t holder, const struct cw_fault *fault)
{
	if (!cw_failed(fault))
		return;

	if (holder && !query->answer->damage.count && cw_is_stale(query->model, holder, fault, query->job))
		query->stale_count++;
	else
		cw_damage_note(&query->answer->damage, "a value", fault);
}

struct cw_term cw_plain_term(struct cw_query *query, const struct cw_term *term)
{
	switch (term->kind) {
	case CW_TERM_BOOLEAN:
		return cw_integer_term(term->integer);
	case CW_TERM_ADDRESS:
		return cw_integer_term((int64_t)term->addr);
	case CW_TERM_REAL:
		/* SQLite would make it NULL. */
		return isnan(term->real) ? cw_text_term("NaN") : *term;
	case CW_TERM_UNREADABLE:
		cw_text_truncate(&query->text, 0);
		cw_text_printf(&query->text, "unreadable: %s", cw_fault_words(&term->fault).text);
		return cw_text_term(query->text.bytes);
	default:
		return *term;
	}
}

struct cw_term cw_term_of_sql(sqlite3_value *value)
{
	switch (cw_sqlite.value_type(value)) {
	case SQLITE_NULL:
		return (struct cw_term){.kind = CW_TERM_NULL};
	case SQLITE_INTEGER:
		return cw_integer_term(cw_sqlite.value_int64(value));
	case SQLITE_FLOAT:
		return (struct cw_term){.kind = CW_TERM_REAL, .real = cw_sqlite.value_double(value)};
	default:
		return cw_text_term(cw_or_empty((const char *)cw_sqlite.value_text(value)));
	}
}

static long double number_of(const struct cw_term *term)
{
	return term->kind == CW_TERM_REAL ? (long double)term->real : (long double)term->integer;
}

int cw_term_order(const struct cw_term *a, const struct cw_term *b)
{
	static const int ranks[] = {[CW_TERM_NULL] = 0, [CW_TERM_INTEGER] = 1, [CW_TERM_REAL] = 1, [CW_TERM_TEXT] = 2};
	if (ranks[a->kind] != ranks[b->kind] || a->kind == CW_TERM_NULL)
		return CW_ORDER(ranks[a->kind], ranks[b->kind]);
	return a->kind == CW_TERM_TEXT ? strcmp(a->text, b->text) : CW_ORDER(number_of(a), number_of(b));
}

void cw_query_give(struct cw_query *query, sqlite3_context *context, const struct cw_term *term)
{
	if (cw_query_has_failed(query)) {
		cw_sqlite.result_error(context, query->error.message, -1);
		return;
	}

	struct cw_term plain = cw_plain_term(query, term);
	if (plain.kind == CW_TERM_INTEGER)
		cw_sqlite.result_int64(context, plain.integer);
	else if (plain.kind == CW_TERM_REAL)
		cw_sqlite.result_double(context, plain.real);
	else if (plain.kind == CW_TERM_TEXT)
		cw_sqlite.result_text64(context, plain.text, strlen(plain.text), SQLITE_TRANSIENT, SQLITE_UTF8);

	if (term->kind == CW_TERM_ADDRESS) {
		cw_address_set_add(&query->addresses, term->addr);
	} else if (term->addr) {
		unsigned ticket = query->next_ticket++ % CW_TICKETS;
		query->ticketed[ticket] = term->addr;
		cw_sqlite.result_subtype(context, FIRST_TICKET + ticket);
	}
}

/* The object whose value this is, or 0. */
static uint64_t redeem_ticket(struct cw_query *query, sqlite3_value *value, const struct cw_term *given)
{
	unsigned ticket = cw_sqlite.value_subtype(value) - FIRST_TICKET;
	if (ticket >= CW_TICKETS)
		return 0;

	/* The ticket may have gone to another since. */
	struct cw_term held = cw_term_of_value(&query->reader, 'L', query->ticketed[ticket]);
	struct cw_term plain = cw_plain_term(query, &held);
	return cw_term_order(&plain, given) == 0 ? held.addr : 0;
}

static void refuse_value(struct cw_query *query, sqlite3_value *value, const char *function)
{
	enum { MOST_SHOWN = 40 };
	const char *quote = cw_sqlite.value_type(value) == SQLITE_TEXT ? "'" : "";
	cw_query_fail_at(
		query, cw_query_token_of(query, function), CW_FAILED,
		"%s() takes an object, and %s%.*s%s is not the address of one; where a field reads as a value, "
		"ref(this, 'field') gives its address",
		function, quote, MOST_SHOWN, cw_or_empty((const char *)cw_sqlite.value_text(value)), quote);
}

bool cw_query_take_object(struct cw_query *query, sqlite3_value *value, const char *function, struct cw_object *object)
{
	struct cw_term given = cw_term_of_sql(value);
	uint64_t addr = redeem_ticket(query, value, &given);
	if (!addr && given.kind == CW_TERM_INTEGER)
		addr = (uint64_t)given.integer;
	if (!addr && given.kind == CW_TERM_TEXT && cw_starts_with(given.text, "0x"))
		cw_parse_address(given.text, &addr);

	/* Pages spell null as 0x0, and what is unreadable has been accounted for. */
	bool is_null = given.kind == CW_TERM_NULL || (given.kind == CW_TERM_INTEGER && !addr);
	bool is_unreadable = given.kind == CW_TERM_TEXT && cw_starts_with(given.text, "unreadable: ");
	if (!addr && (is_null || is_unreadable))
		return false;

	struct cw_fault fault = {0};
	if (cw_object_at(query->model, addr, object, &fault))
		return true;

	if (fault.kind == CW_FAULT_TRUNCATED) {
		cw_query_note_fault(query, 0, &fault);
	} else if (addr && cw_address_set_has(&query->addresses, addr)) {
		query->needs_inventory = true;
		cw_query_remark(query, false, "%s() gave nothing for addresses at which there is no object", function);
	} else {
		refuse_value(query, value, function);
	}
	return false;
}
