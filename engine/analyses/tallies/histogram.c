#include "analyses/tallies/histogram.h"

static int largest_first(const void *left, const void *right)
{
	const struct cw_histogram_line *a = left, *b = right;
	if (a->tally.bytes != b->tally.bytes)
		return CW_ORDER(b->tally.bytes, a->tally.bytes);
	return CW_ORDER(a->class->addr, b->class->addr);
}

struct cw_histogram cw_make_histogram(const struct cw_inventory *inventory, const char *pattern, struct cw_arena *arena)
{
	const struct cw_classes *classes = cw_classes(inventory->model);
	struct cw_histogram histogram = {.lines = cw_arena_alloc(arena, classes->count, sizeof *histogram.lines)};

	for (size_t i = 0; i < classes->count; i++) {
		struct cw_histogram_line line = {classes->list[i], inventory->by_class[i]};
		if (line.tally.count && cw_name_matches(pattern, line.class->name))
			histogram.lines[histogram.count++] = line;
	}

	cw_sort(histogram.lines, histogram.count, sizeof *histogram.lines, largest_first);
	return histogram;
}
