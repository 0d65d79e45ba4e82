#include "analyses/whatis/blocks.h"

#include <inttypes.h>

#include "native/malloc/malloc.h"

/* Puts it before the places that it contains, but after that at `outer`. Returns where. */
static size_t insert(struct cw_places *chain, size_t outer, struct cw_place place)
{
	CW_PUSH(&chain->list, place);
	struct cw_place *list = chain->list.items;
	size_t at = chain->list.count - 1;
	for (; at > outer + 1 && list[at - 1].low >= place.low && list[at - 1].high <= place.high; at--)
		list[at] = list[at - 1];
	list[at] = place;
	return at;
}

static struct cw_place place_of(const struct cw_malloc *malloc, const struct cw_block *block, struct cw_arena *arena)
{
	static const struct {
		const char *before, *after;
	} words[CW_BLOCK_STATE_COUNT] = {
		[CW_BLOCK_USED] = {"", ""},
		[CW_BLOCK_CACHED] = {"freed ", ", kept in a thread's cache"},
		[CW_BLOCK_FREE] = {"free ", ""},
		[CW_BLOCK_TOP] = {"free ", ", the top of its arena"},
	};
	return (struct cw_place){
		.low = block->addr - malloc->dump->word_size,
		.high = block->addr + block->size,
		.kind = block->state == CW_BLOCK_USED ? CW_PLACE_ALLOCATION : CW_PLACE_FREE,
		.what = cw_arena_format(arena, "%smalloc block of %s bytes at 0x%" PRIx64 "%s",
					words[block->state].before, cw_figure_count(block->size).text, block->addr,
					words[block->state].after),
		.owner = CW_OWNER_BLOCK,
		.subject = block->addr,
	};
}

/* Between runs lie malloc's own records, or damage. */
static void add_gap(const struct cw_malloc *malloc, uint64_t addr, struct cw_places *chain, uint64_t *until)
{
	const struct cw_malloc_run *next = cw_malloc_run_from(malloc, addr);
	if (next)
		*until = CW_MIN(*until, next->low);

	CW_EACH (flaw, &malloc->flaws)
		if (addr - flaw->addr < flaw->skipped)
			CW_PUSH(&chain->list, (struct cw_place){flaw->addr, flaw->addr + flaw->skipped, CW_PLACE_DAMAGE,
								flaw->problem});
}

void cw_whatis_add_block(struct cw_runtime *runtime, uint64_t addr, struct cw_places *chain, uint64_t *until)
{
	const struct cw_malloc *malloc = cw_malloc_peek(runtime);
	const struct cw_malloc_range *range = malloc ? cw_malloc_range_from(malloc, addr) : NULL;
	if (range && range->low > addr)
		*until = CW_MIN(*until, range->low);
	if (!range || range->low > addr || !chain->list.count)
		return;

	const struct cw_malloc_arena *arena = &malloc->arenas.items[range->arena];
	const char *what = arena->addr ? cw_arena_format(&chain->arena, "malloc's heap (%s)", arena->name)
				       : "mapped by malloc for one block";
	size_t heap = insert(chain, 0, (struct cw_place){range->low, range->high, CW_PLACE_AREA, what});

	struct cw_block block;
	if (cw_block_at(malloc, addr, &block))
		insert(chain, heap, place_of(malloc, &block, &chain->arena));
	else
		add_gap(malloc, addr, chain, until);
}

void cw_block_slots(const struct cw_place *place, struct cw_slots *slots)
{
	cw_slots_number(slots, place->low, place->subject - place->low, "size and flags")->role = CW_SLOT_ROLE_HEADER;
}
