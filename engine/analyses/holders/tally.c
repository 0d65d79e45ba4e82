/* Many objects, summed by holder. */
#include <string.h>

#include "analyses/holders/holders.h"

static size_t place_of(struct cw_holder_tally *tally, const struct cw_holder_name *name)
{
	const size_t *known = cw_table_get(&tally->places, (uintptr_t)name->on_any_thread);
	if (known)
		return *known;

	size_t place = tally->list.count;
	CW_PUSH(&tally->list, (struct cw_holder_sum){.kind = name->kind});
	cw_table_put(&tally->places, (uintptr_t)name->on_any_thread,
		     cw_arena_clone(&tally->arena, &place, 1, sizeof place));
	return place;
}

size_t cw_holder_tally_add(struct cw_holder_tally *tally, struct cw_namer *namer, uint64_t addr, uint64_t bytes)
{
	const struct cw_holder_name *name = cw_holder_of(namer, addr);
	size_t place = place_of(tally, name);
	struct cw_holder_sum *sum = &tally->list.items[place];

	if (!sum->count || bytes > sum->example_bytes) {
		sum->example = addr;
		sum->example_bytes = bytes;
		sum->name = name;
	}
	sum->count++;
	sum->bytes += bytes;

	/* Threads may share a name, so it is their records that are told apart. */
	const uint64_t spread = UINT64_C(0x9e3779b97f4a7c15);
	if (name->thread)
		sum->threads += cw_table_visit(&tally->threads_seen, (uintptr_t)name->thread * spread + place);
	return place;
}

static int largest_first(const void *left, const void *right)
{
	const struct cw_holder_sum *a = left, *b = right;
	if (a->bytes != b->bytes)
		return CW_ORDER(b->bytes, a->bytes);
	return a->count != b->count ? CW_ORDER(b->count, a->count) : strcmp(a->words, b->words);
}

const char *cw_words_on_threads(const struct cw_holder_name *name, uint64_t threads, struct cw_arena *arena)
{
	if (threads <= 1)
		return cw_arena_copy(arena, name->words);
	return cw_arena_format(arena, "%s%s%s threads such as \"%s\"", name->on_any_thread,
			       *name->on_any_thread ? " on " : "", cw_figure_count(threads).text, name->thread->name);
}

void cw_holder_tally_finish(struct cw_holder_tally *tally)
{
	CW_EACH (sum, &tally->list)
		sum->words = cw_words_on_threads(sum->name, sum->threads, &tally->arena);
	cw_sort(tally->list.items, tally->list.count, sizeof *tally->list.items, largest_first);
}

void cw_holder_tally_deinit(struct cw_holder_tally *tally)
{
	CW_VECTOR_DEINIT(&tally->list);
	cw_table_deinit(&tally->places);
	cw_table_deinit(&tally->threads_seen);
	cw_arena_deinit(&tally->arena);
}
