#include "analyses/offheap/listing.h"

static bool is_listed(const struct cw_block_list *list, const struct cw_block *block)
{
	return block->state == list->state && block->size >= list->least && block->size <= list->most &&
	       (!list->is_wanted || list->is_wanted(list->context, block->addr));
}

bool cw_block_list_fill(struct cw_block_list *list, struct cw_job *job, struct cw_error *error)
{
	const struct cw_malloc *malloc = list->malloc;
	cw_job_stage(job, "listing blocks", malloc->runs.count);

	CW_EACH (run, &malloc->runs) {
		cw_job_advance(job, 1);
		if (!cw_job_goes_on(job, error))
			return false;
		if (list->arena && list->arena != &malloc->arenas.items[malloc->ranges.items[run->range].arena])
			continue;

		uint64_t before = list->count;
		for (struct cw_blocks it = cw_blocks_of(malloc, run); cw_next_block(&it);)
			list->count += is_listed(list, &it.block);
		if (list->count > before && !CW_TRY_PUSH(&list->runs, (struct cw_listed_run){list->count, run}))
			return cw_error_no_memory(error, "the list of blocks");
	}
	return true;
}

void cw_block_list_deinit(struct cw_block_list *list)
{
	CW_VECTOR_DEINIT(&list->runs);
}

struct cw_block cw_block_list_get(const struct cw_block_list *list, uint64_t index)
{
	size_t at = CW_FIRST_ABOVE(list->runs.items, list->runs.count, end, index);
	uint64_t passed = at ? list->runs.items[at - 1].end : 0;

	for (struct cw_blocks it = cw_blocks_of(list->malloc, list->runs.items[at].run); cw_next_block(&it);)
		if (is_listed(list, &it.block) && passed++ == index)
			return it.block;
	return (struct cw_block){0};
}
