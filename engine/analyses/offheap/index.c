#include "analyses/offheap/index.h"

#include "base/flat.h"
#include "base/scope.h"

struct builder {
	struct cw_block_index *index;
	uint32_t *first_blocks; /* by range, and one more */
	struct cw_job *job;
};

static size_t cell_count(const struct cw_block_area *area)
{
	return ((area->high - area->low - 1) >> area->shift) + 1;
}

static void fill_area(void *context, unsigned worker, size_t range)
{
	(void)worker;
	struct builder *builder = context;
	struct cw_block_index *index = builder->index;
	const struct cw_malloc *malloc = index->malloc;
	const struct cw_block_area *area = &index->areas[range];
	uint32_t number = builder->first_blocks[range], end = builder->first_blocks[range + 1];
	size_t cell = 0;

	const struct cw_malloc_run *run = cw_malloc_run_from(malloc, area->low);
	for (; run && run < malloc->runs.items + malloc->runs.count && run->range == range; run++) {
		for (struct cw_blocks it = cw_blocks_of(malloc, run); number < end && cw_next_block(&it);) {
			if (it.block.state != CW_BLOCK_USED)
				continue;
			while (cell <= (it.block.addr - area->low) >> area->shift)
				area->firsts[cell++] = number;
			index->blocks[number++] = (struct cw_owned_block){
				it.block.addr, .units = CW_MIN(it.block.size / CW_OWNED_UNIT, UINT32_MAX)};
		}
	}
	while (cell <= cell_count(area))
		area->firsts[cell++] = number;
	cw_job_advance(builder->job, 1);
}

/* Returns how many cells they need. */
static size_t lay_out_areas(struct builder *builder)
{
	struct cw_block_index *index = builder->index;
	size_t cells = 0;
	for (size_t i = 0; i < index->area_count; i++) {
		const struct cw_malloc_range *range = &index->malloc->ranges.items[i];
		struct cw_block_area *area = &index->areas[i];
		uint64_t count = range->sums.counts[CW_BLOCK_USED];

		*area = (struct cw_block_area){range->low, range->high};
		while (area->shift < 63 && cell_count(area) > count / 2 + 1)
			area->shift++;
		cells += cell_count(area) + 1;
		builder->first_blocks[i + 1] = builder->first_blocks[i] + count;
	}
	return cells;
}

bool cw_block_index_build(struct cw_block_index *index, const struct cw_malloc *malloc, unsigned workers,
			  struct cw_job *job, struct cw_error *error)
{
	uint64_t count = malloc->total.counts[CW_BLOCK_USED];
	index->malloc = malloc;
	if (!count)
		return true;
	if (count > INT32_MAX)
		return cw_error_set(error, CW_FAILED, "malloc has too many blocks to find their owners");

	index->area_count = malloc->ranges.count;
	index->areas = cw_alloc(index->area_count, sizeof *index->areas);
	CW_SCOPED_MEMORY uint32_t *first_blocks = cw_alloc(index->area_count + 1, sizeof *first_blocks);
	struct builder builder = {index, first_blocks, job};
	size_t cell_bytes = lay_out_areas(&builder) * sizeof *index->cells, block_bytes = count * sizeof *index->blocks;
	index->cells = cw_flat_alloc(cell_bytes, cell_bytes + block_bytes, error);
	index->blocks = index->cells ? cw_flat_alloc(block_bytes, block_bytes, error) : NULL;
	if (!index->blocks)
		return false;

	uint32_t *cells = index->cells;
	for (size_t i = 0; i < index->area_count; i++) {
		index->areas[i].firsts = cells;
		cells += cell_count(&index->areas[i]) + 1;
	}
	index->count = count;
	index->low = index->areas[0].low;
	index->span = index->areas[index->area_count - 1].high - index->low;

	cw_job_stage(job, "indexing malloc's blocks", index->area_count);
	cw_parallel(workers, index->area_count, fill_area, &builder, job);
	return cw_job_goes_on(job, error);
}

void cw_block_index_deinit(struct cw_block_index *index)
{
	cw_flat_free(index->blocks);
	free(index->areas);
	cw_flat_free(index->cells);
}

uint64_t cw_huge_block_size(const struct cw_block_index *index, const struct cw_owned_block *block)
{
	struct cw_block whole = {0};
	cw_block_at(index->malloc, block->addr, &whole);
	return whole.size;
}
