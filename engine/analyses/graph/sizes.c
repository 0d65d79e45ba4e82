#include "analyses/graph/sizes.h"

#include "base/flat.h"
#include "base/text.h"

bool cw_sizes_init(struct cw_sizes *sizes, size_t count, uint64_t most, uint64_t whole_job, struct cw_error *error)
{
	const uint64_t limit = UINT64_C(1) << 48;
	if (most >= limit)
		return cw_error_set(error, CW_FAILED, "the heap's %s are past the limit of %s for a graph",
				    cw_figure_bytes(most).text, cw_figure_bytes(limit).text);

	bool needs_high = most > UINT32_MAX;
	sizes->low = cw_flat_alloc(count * (sizeof *sizes->low + needs_high * sizeof *sizes->high), whole_job, error);
	sizes->high = sizes->low && needs_high ? (uint16_t *)(sizes->low + count) : NULL;
	return sizes->low;
}

void cw_sizes_deinit(struct cw_sizes *sizes)
{
	cw_flat_free(sizes->low);
	*sizes = (struct cw_sizes){0};
}
