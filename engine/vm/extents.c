#include "vm/extent_ops.h"

#include "base/limits.h"

void cw_extent_report(const struct cw_extent_visitor *visitor, struct cw_extent extent, const char *what, ...)
{
	struct cw_text text = {0};
	if (!extent.low || extent.high <= extent.low || extent.high - extent.low > CW_LIMIT_UNPACKED_BYTES)
		return;
	va_list arguments;
	va_start(arguments, what);
	cw_text_vprintf(&text, what, arguments);
	va_end(arguments);
	extent.what = cw_text_string(&text);
	visitor->visit(visitor->context, &extent);
	cw_text_deinit(&text);
}

void cw_extent_report_area(const struct cw_extent_visitor *visitor, struct cw_ptr owner, const char *low,
			   const char *high, enum cw_memory_use use, const char *what)
{
	cw_extent_report(visitor,
			 (struct cw_extent){cw_ptr_get(owner, low, CW_IGNORE_FAULT),
					    cw_ptr_get(owner, high, CW_IGNORE_FAULT), CW_PLACE_AREA, .use = use},
			 "%s", what);
}

void cw_report_uncommitted(const struct cw_reservations *reservations, uint64_t low, uint64_t high)
{
	cw_extent_report(&reservations->uncommitted, (struct cw_extent){low, high, CW_PLACE_AREA}, "not committed");
}

bool cw_runtime_categories(struct cw_runtime *runtime, struct cw_categories *categories)
{
	const struct cw_memory_ops *ops = runtime->ops->memory;
	if (!ops || !ops->categories)
		return false;
	ops->categories(runtime, categories);
	return true;
}

void cw_categories_deinit(struct cw_categories *categories)
{
	CW_VECTOR_DEINIT(&categories->list);
	cw_arena_deinit(&categories->arena);
}

bool cw_runtime_allocations(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor, struct cw_job *job)
{
	const struct cw_memory_ops *ops = runtime->ops->memory;
	if (!ops || !ops->allocations)
		return false;
	ops->allocations(runtime, visitor, job);
	return true;
}
