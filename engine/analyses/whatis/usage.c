#include "analyses/whatis/usage.h"

static void add_segment(struct cw_runtime *runtime, const struct cw_places *buffers, const struct cw_segment *segment,
			uint64_t by_use[CW_MEMORY_USE_COUNT])
{
	for (uint64_t at = segment->low, until; at < segment->high; at = until) {
		until = segment->high;
		const struct cw_place *buffer = buffers ? cw_place_at(buffers, at, &until) : NULL;
		enum cw_memory_use use = cw_use_at(runtime, cw_areas(runtime), at, &until);
		by_use[buffer ? buffer->use : use] += until - at;
	}
}

struct cw_memory_usage cw_memory_usage(struct cw_runtime *runtime, const struct cw_places *buffers)
{
	struct cw_memory_usage usage = {0};
	for (size_t i = 0; i < runtime->dump->segment_count; i++) {
		const struct cw_segment *segment = &runtime->dump->segments[i];
		add_segment(runtime, buffers, segment, segment->permissions ? usage.accessible : usage.reserved);
	}

	for (int use = 0; use < CW_MEMORY_USE_COUNT; use++)
		usage.all_accessible += usage.accessible[use];
	return usage;
}

static void add_to_its_site(void *sites, const struct cw_extent *block)
{
	if (block->kind == CW_PLACE_ALLOCATION)
		cw_totals_add(sites, block->what, block->high - block->low);
}

bool cw_sum_allocations(struct cw_runtime *runtime, struct cw_totals *sites, struct cw_job *job)
{
	if (!cw_runtime_allocations(runtime, &(struct cw_extent_visitor){add_to_its_site, sites}, job))
		return false;

	cw_totals_sort(sites);
	return true;
}

struct filter {
	const char *pattern;
	const struct cw_extent_visitor *visitor;
};

static void pass_on_match(void *context, const struct cw_extent *block)
{
	const struct filter *filter = context;
	if (block->kind == CW_PLACE_ALLOCATION && cw_name_matches(filter->pattern, block->what))
		filter->visitor->visit(filter->visitor->context, block);
}

bool cw_visit_allocations(struct cw_runtime *runtime, const char *pattern, const struct cw_extent_visitor *visitor,
			  struct cw_job *job)
{
	struct filter filter = {.pattern = pattern, .visitor = visitor};
	return cw_runtime_allocations(runtime, &(struct cw_extent_visitor){pass_on_match, &filter}, job);
}
