/* The check of the bins: a free block is linked to two others, each of which must link back. */
#include <inttypes.h>
#include <signal.h>

#include "base/scope.h"
#include "native/malloc/glibc.h"

/*
 * Whether the link at `own` into the block is answered by that at `answer` into its neighbour. One that leads to bytes
 * which the core lacks is let pass.
 */
static bool is_answered(const struct cw_dump *dump, uint64_t block, unsigned own, unsigned answer)
{
	struct units unit = units_of(dump->word_size);
	struct cw_fault fault = {0};
	uint64_t neighbour = cw_read_word(dump, block + own, &fault) + unit.prefix;
	uint64_t back = cw_read_word(dump, neighbour + answer, &fault);
	return cw_failed(&fault) ? fault.kind != CW_FAULT_UNMAPPED : back == block - unit.prefix;
}

/* Where the block's link lies that is broken, or 0. The neighbours of a broken one still point at a free block. */
static uint64_t find_broken_link(const struct cw_malloc *malloc, uint64_t block)
{
	struct units unit = units_of(malloc->dump->word_size);
	for (unsigned own = 0; own <= unit.word; own += unit.word) {
		if (is_answered(malloc->dump, block, own, unit.word - own))
			continue;

		struct cw_block neighbour;
		uint64_t target = probe(malloc->dump, block + own) + unit.prefix;
		bool is_fault_of_neighbour = cw_block_at(malloc, target, &neighbour) && neighbour.addr == target &&
					     neighbour.state == CW_BLOCK_FREE &&
					     !is_answered(malloc->dump, target, unit.word - own, own);
		if (!is_fault_of_neighbour)
			return block + own;
	}
	return 0;
}

void cw_malloc_check(const struct cw_malloc *malloc, void (*report)(void *context, const struct cw_malloc_flaw *flaw),
		     void *context, struct cw_job *job)
{
	CW_EACH (flaw, &malloc->flaws)
		report(context, flaw);

	cw_job_stage(job, "checking malloc's bins", malloc->runs.count);
	CW_EACH (run, &malloc->runs) {
		const struct cw_malloc_arena *arena = &malloc->arenas.items[malloc->ranges.items[run->range].arena];
		cw_job_advance(job, 1);
		if (cw_job_cancelled(job))
			return;

		/* A thread inside an arena is often between two links. But malloc also aborts or crashes with its lock
		 * held. */
		bool has_died = malloc->dump->signal == SIGABRT || malloc->dump->signal == SIGSEGV;
		if (arena->is_locked && !has_died)
			continue;

		for (struct cw_blocks it = cw_blocks_of(malloc, run); cw_next_block(&it);) {
			bool is_in_bin =
				it.block.state == CW_BLOCK_FREE && !(probe(malloc->dump, it.header) & PREVIOUS_IS_USED);
			uint64_t link = is_in_bin ? find_broken_link(malloc, it.block.addr) : 0;
			if (!link)
				continue;

			CW_SCOPED_MEMORY char *problem = cw_new_string(
				"the free malloc block of %s bytes at 0x%" PRIx64 " has a broken link (0x%" PRIx64
				"): %s",
				cw_figure_count(it.block.size).text, it.block.addr, probe(malloc->dump, link),
				arena->is_locked ? "a thread was changing it, or it was written to after it was freed"
						 : "it may have been written to after it was freed");
			report(context, &(struct cw_malloc_flaw){link, 0, problem, !arena->is_locked});
		}
	}
}
