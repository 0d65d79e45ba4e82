#include "analyses/tallies/totals.h"

#include <string.h>

void cw_totals_add(struct cw_totals *totals, const char *name, uint64_t bytes)
{
	struct cw_total *total = cw_name_table_get(&totals->by_name, name);
	if (!total) {
		total = cw_arena_alloc(&totals->arena, 1, sizeof *total);
		total->name = cw_arena_copy(&totals->arena, name);
		cw_name_table_put(&totals->by_name, total->name, total);
		CW_PUSH(&totals->list, total);
	}

	total->bytes += bytes;
	total->count++;
	totals->bytes += bytes;
}

static int by_bytes(const void *left, const void *right)
{
	const struct cw_total *a = *(struct cw_total *const *)left, *b = *(struct cw_total *const *)right;
	return a->bytes != b->bytes ? CW_ORDER(b->bytes, a->bytes) : strcmp(a->name, b->name);
}

void cw_totals_sort(struct cw_totals *totals)
{
	cw_sort(totals->list.items, totals->list.count, sizeof *totals->list.items, by_bytes);
}

void cw_totals_deinit(struct cw_totals *totals)
{
	CW_VECTOR_DEINIT(&totals->list);
	cw_name_table_deinit(&totals->by_name);
	cw_arena_deinit(&totals->arena);
}
