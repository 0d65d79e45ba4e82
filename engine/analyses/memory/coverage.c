#include "analyses/memory/coverage.h"

#include "analyses/whatis/whatis.h"
#include "base/scope.h"
#include "vm/heap.h"

/* Bytes are sorted by the kind of their innermost place, or else into one of these. */
enum { HEAP = CW_PLACE_KIND_COUNT, UNEXPLAINED, BIN_COUNT };

static unsigned bin_at(struct cw_runtime *runtime, uint64_t addr, uint64_t *until)
{
	const struct cw_region *region = cw_heap_region_at(cw_heap(runtime), addr);
	if (region) {
		*until = CW_MIN(*until, region->high);
		return HEAP;
	}

	CW_SCOPED(cw_places_deinit) struct cw_places chain = {0};
	cw_whatis_holders(runtime, addr, NULL, &chain, until);
	if (chain.list.count <= 1 || cw_innermost(&chain)->kind == CW_PLACE_MODULE)
		return UNEXPLAINED;
	return cw_innermost(&chain)->kind;
}

static const char *bin_name(unsigned bin)
{
	if (bin < CW_PLACE_KIND_COUNT)
		return cw_place_kind_name(bin);
	return bin == HEAP ? "heap" : "unexplained";
}

static uint64_t count_nonzero(const struct cw_dump *dump, uint64_t low, uint64_t high)
{
	const uint8_t *bytes = cw_read_in_place(dump, low, high - low, CW_IGNORE_FAULT);
	uint64_t count = 0;
	for (uint64_t i = 0; bytes && i < high - low; i++)
		count += bytes[i] != 0;
	return count;
}

void cw_measure_coverage(struct cw_runtime *runtime, struct cw_coverage *coverage, struct cw_job *job)
{
	enum { BYTES_AT_ONCE = 4 << 20 };
	size_t share_of_bin[BIN_COUNT] = {0}; /* from 1 */
	uint64_t low = 0, high;

	while (!cw_job_cancelled(job) && cw_dump_next_data(runtime->dump, &low, &high, UINT64_MAX)) {
		while (low < high && !cw_job_cancelled(job)) {
			uint64_t until = high;
			unsigned bin = bin_at(runtime, low, &until);
			if (!share_of_bin[bin]) {
				CW_PUSH(&coverage->shares, (struct cw_coverage_share){.name = bin_name(bin)});
				share_of_bin[bin] = coverage->shares.count;
			}

			until = low + CW_MIN(until - low, BYTES_AT_ONCE);
			uint64_t bytes = count_nonzero(runtime->dump, low, until);
			coverage->shares.items[share_of_bin[bin] - 1].bytes += bytes;
			coverage->total += bytes;
			if (bin != UNEXPLAINED)
				coverage->explained += bytes;
			low = until;
		}
	}
}

void cw_coverage_deinit(struct cw_coverage *coverage)
{
	CW_VECTOR_DEINIT(&coverage->shares);
}
