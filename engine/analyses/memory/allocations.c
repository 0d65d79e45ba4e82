#include "analyses/memory/allocations.h"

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

static int by_identity(const void *left, const void *right)
{
	const struct cw_call_site *a = left, *b = right;
	if (a->is_mapped != b->is_mapped)
		return CW_ORDER(a->is_mapped, b->is_mapped);
	int order = strcmp(a->name, b->name);
	return order ? order : strcmp(a->category, b->category);
}

static int largest_first(const void *left, const void *right)
{
	const struct cw_call_site *a = left, *b = right;
	return a->bytes != b->bytes ? CW_ORDER(b->bytes, a->bytes) : by_identity(a, b);
}

bool cw_sum_call_sites(struct cw_runtime *runtime, const char *pattern, struct cw_call_sites *sites)
{
	if (!cw_runtime_call_sites(runtime, sites))
		return false;

	struct cw_call_site *list = sites->list.items;
	cw_sort(list, sites->list.count, sizeof *list, by_identity);

	size_t kept = 0;
	CW_EACH (site, &sites->list) {
		if (pattern && !cw_name_matches(pattern, site->name) && strcasecmp(pattern, site->category) != 0)
			continue;
		if (kept && by_identity(&list[kept - 1], site) == 0) {
			list[kept - 1].bytes += site->bytes;
			list[kept - 1].count += site->count;
		} else {
			list[kept++] = *site;
		}
	}

	sites->list.count = kept;
	cw_sort(list, kept, sizeof *list, largest_first);
	return true;
}
