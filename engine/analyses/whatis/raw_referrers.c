#include "analyses/whatis/raw_referrers.h"

#include "base/limits.h"
#include "base/scope.h"
#include "dump/scan.h"
#include "native/malloc/malloc.h"
#include "vm/heap.h"

static void scan_for(const struct cw_dump *dump, uint64_t number, unsigned size, size_t most, cw_addresses *matches,
		     struct cw_job *job)
{
	uint8_t bytes[sizeof number];
	struct cw_pattern pattern = cw_pattern_of_number(dump, number, size, bytes);
	cw_scan(dump, &pattern, 0, UINT64_MAX, matches->count + most, matches, job);
}

static void scan_for_range(const struct cw_dump *dump, uint64_t least, uint64_t size, size_t most,
			   cw_addresses *matches, struct cw_job *job)
{
	enum { PIECE = 8 << 20 };
	struct cw_window window = {0};
	cw_job_stage(job, "searching", dump->file_size);

	for (uint64_t low = 0, end; !cw_job_cancelled(job) && cw_dump_next_data(dump, &low, &end, UINT64_MAX);
	     low = end) {
		end = low + CW_MIN(end - low, PIECE);
		cw_dump_will_read(dump, low, end);
		for (uint64_t at = low - low % sizeof at; at < end && matches->count < most; at += sizeof at)
			if (cw_window_uint(dump, &window, at, sizeof at, CW_IGNORE_FAULT) - least < size)
				CW_PUSH(matches, at);
		cw_job_advance(job, end - low);
	}
}

/* How much of the used block that starts there a pointer would be to; or 0. malloc's own links lead to its last word.
 */
static uint64_t size_of_block(struct cw_runtime *runtime, uint64_t addr, struct cw_job *job)
{
	const struct cw_malloc_range *range = cw_heap_region_at(cw_heap(runtime), addr)
						      ? NULL
						      : cw_malloc_range_from(cw_malloc_outline(runtime), addr);
	const struct cw_malloc *malloc = range && range->low <= addr ? cw_malloc(runtime, job, NULL) : NULL;
	struct cw_block block;
	bool is_start =
		malloc && cw_block_at(malloc, addr, &block) && block.addr == addr && block.state == CW_BLOCK_USED;
	return is_start ? block.size - runtime->dump->word_size : 0;
}

static struct cw_table known_slots(uint64_t addr, const struct cw_edges *edges, const cw_referrers *referrers,
				   const struct cw_job *job)
{
	struct cw_table known = {0};
	CW_EACH (referrer, referrers)
		if (referrer->edge.slot && !cw_job_cancelled(job))
			cw_table_visit(&known, referrer->edge.slot);

	for (size_t i = 0; edges && i < edges->roots.count; i++) {
		const struct cw_root *root = &edges->roots.items[i];
		if (root->target == addr && root->slot)
			cw_table_visit(&known, root->slot);
	}
	return known;
}

bool cw_find_raw_referrers(struct cw_runtime *runtime, uint64_t addr, const struct cw_edges *edges,
			   const cw_referrers *referrers, cw_addresses *found, struct cw_job *job)
{
	const struct cw_dump *dump = runtime->dump;
	const struct cw_encoding *encoding = &runtime->encoding;
	CW_SCOPED(cw_table_deinit) struct cw_table known = known_slots(addr, edges, referrers, job);

	/* Enough to tell that the limit is passed, even if every known slot is among the matches. */
	size_t most = CW_LIMIT_RAW_REFERRERS + 1 + known.count;
	CW_SCOPED_MEMORY cw_addresses matches = {0};
	uint64_t block_size = size_of_block(runtime, addr, job);
	if (block_size)
		scan_for_range(dump, addr, block_size, most, &matches, job);
	else
		scan_for(dump, addr, dump->word_size, most, &matches, job);
	if (encoding->reference_size < dump->word_size && cw_heap_region_at(cw_heap(runtime), addr)) {
		uint64_t compressed = (addr - encoding->reference_base) >> encoding->reference_shift;
		scan_for(dump, compressed, encoding->reference_size, most, &matches, job);
	}

	for (size_t i = 0; i < matches.count && !cw_job_cancelled(job); i++)
		if (cw_table_visit(&known, matches.items[i]))
			CW_PUSH(found, matches.items[i]);

	CW_SORT_BY_FIRST(found);
	bool is_complete = found->count <= CW_LIMIT_RAW_REFERRERS;
	found->count = CW_MIN(found->count, CW_LIMIT_RAW_REFERRERS);
	return is_complete;
}
