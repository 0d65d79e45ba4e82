#include "analyses/whatis/raw_referrers.h"

#include "base/limits.h"
#include "base/scope.h"
#include "dump/scan.h"
#include "vm/heap.h"

static void scan_for(const struct cw_dump *dump, uint64_t number, unsigned size, size_t most, cw_addresses *matches,
		     struct cw_job *job)
{
	uint8_t bytes[sizeof number];
	struct cw_pattern pattern = cw_pattern_of_number(dump, number, size, bytes);
	cw_scan(dump, &pattern, 0, UINT64_MAX, matches->count + most, matches, job);
}

static struct cw_table known_slots(uint64_t addr, const struct cw_edges *edges, const cw_referrers *referrers)
{
	struct cw_table known = {0};
	CW_EACH (referrer, referrers)
		if (referrer->edge.slot)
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
	CW_SCOPED(cw_table_deinit) struct cw_table known = known_slots(addr, edges, referrers);

	/* Enough to tell that the limit is passed, even if every known slot is among the matches. */
	size_t most = CW_LIMIT_RAW_REFERRERS + 1 + known.count;
	CW_SCOPED_MEMORY cw_addresses matches = {0};
	scan_for(dump, addr, dump->word_size, most, &matches, job);
	if (encoding->reference_size < dump->word_size && cw_heap_region_at(cw_heap(runtime), addr)) {
		uint64_t compressed = (addr - encoding->reference_base) >> encoding->reference_shift;
		scan_for(dump, compressed, encoding->reference_size, most, &matches, job);
	}

	CW_SORT_BY_FIRST(&matches);
	CW_EACH (match, &matches) {
		if (!cw_table_visit(&known, *match))
			continue;
		if (found->count == CW_LIMIT_RAW_REFERRERS)
			return false;
		CW_PUSH(found, *match);
	}
	return true;
}
