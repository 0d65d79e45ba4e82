/* Finding and listing blocks, once the walk has cut them into runs. */
#include "native/malloc/glibc.h"

const struct cw_malloc_range *cw_malloc_range_from(const struct cw_malloc *malloc, uint64_t addr)
{
	size_t at = CW_FIRST_ABOVE(malloc->ranges.items, malloc->ranges.count, high, addr);
	return at < malloc->ranges.count ? &malloc->ranges.items[at] : NULL;
}

const struct cw_malloc_run *cw_malloc_run_from(const struct cw_malloc *malloc, uint64_t addr)
{
	size_t at = CW_FIRST_ABOVE(malloc->runs.items, malloc->runs.count, high, addr);
	return at < malloc->runs.count ? &malloc->runs.items[at] : NULL;
}

struct cw_blocks cw_blocks_of(const struct cw_malloc *malloc, const struct cw_malloc_run *run)
{
	size_t listed = CW_FIRST_ABOVE(malloc->listed.items, malloc->listed.count, addr, run->low);
	return (struct cw_blocks){.malloc = malloc, .run = run, .header = run->low, .listed = listed};
}

CW_HOT uint64_t word_at(struct cw_blocks *blocks, struct units unit, uint64_t addr)
{
	return cw_window_uint(blocks->malloc->dump, &blocks->window, addr, unit.word, CW_IGNORE_FAULT);
}

CW_HOT enum cw_block_state state_of(struct cw_blocks *blocks, struct units unit, uint64_t header, uint64_t size)
{
	const struct cw_malloc *malloc = blocks->malloc;
	while (blocks->listed < malloc->listed.count && malloc->listed.items[blocks->listed].addr <= header)
		blocks->listed++;
	if (blocks->listed < malloc->listed.count && malloc->listed.items[blocks->listed].addr == header + unit.word)
		return malloc->listed.items[blocks->listed++].state;

	uint64_t next = header + size;
	bool is_free =
		!(word_at(blocks, unit, next) & PREVIOUS_IS_USED) && word_at(blocks, unit, next - unit.word) == size;
	return is_free ? CW_BLOCK_FREE : CW_BLOCK_USED;
}

CW_HOT bool next_block(struct cw_blocks *blocks, struct units unit)
{
	const struct cw_malloc_run *run = blocks->run;
	const struct cw_malloc_range *range = &blocks->malloc->ranges.items[run->range];
	uint64_t header = blocks->header;
	if (header >= run->high)
		return false;

	/* The top and a mapped block each have a run to themselves. */
	bool is_top = header - unit.word == range->top;
	if (is_top || !blocks->malloc->arenas.items[range->arena].addr) {
		blocks->block = (struct cw_block){header + unit.word, run->high - header - unit.word,
						  is_top ? CW_BLOCK_TOP : CW_BLOCK_USED};
		blocks->header = run->high;
		return true;
	}

	/* The next header is a wait for memory, unless it was asked for long before. */
	enum { AHEAD = 2048 };
	if (cw_window_holds(&blocks->window, header, AHEAD + 1))
		__builtin_prefetch(blocks->window.bytes + (header - blocks->window.low) + AHEAD);

	/* The walk found it sound, but the file may have shrunk since. */
	uint64_t size = size_in(word_at(blocks, unit, header));
	if (size < unit.smallest_chunk || size > run->high - header)
		return false;

	blocks->block = (struct cw_block){header + unit.word, size - unit.word, state_of(blocks, unit, header, size)};
	blocks->header += size;
	return true;
}

bool cw_next_block(struct cw_blocks *blocks)
{
	return blocks->malloc->dump->word_size == 8 ? next_block(blocks, units_of(8)) : next_block(blocks, units_of(4));
}

bool cw_block_at(const struct cw_malloc *malloc, uint64_t addr, struct cw_block *block)
{
	const struct cw_malloc_run *run = cw_malloc_run_from(malloc, addr);
	if (!run || run->low > addr)
		return false;

	for (struct cw_blocks it = cw_blocks_of(malloc, run); cw_next_block(&it);) {
		if (addr < it.block.addr + it.block.size) {
			*block = it.block;
			return true;
		}
	}
	return false;
}
