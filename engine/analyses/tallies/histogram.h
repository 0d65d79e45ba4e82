/* The classes that have instances, by the bytes that those take. */
#ifndef CW_ANALYSES_TALLIES_HISTOGRAM_H
#define CW_ANALYSES_TALLIES_HISTOGRAM_H

#include "model/inventory.h"

struct cw_histogram_line {
	const struct cw_class *class;
	struct cw_tally tally;
};

struct cw_histogram {
	struct cw_histogram_line *lines; /* largest first */
	size_t count;
};

/* Only classes whose names match `pattern`, as for cw_name_matches. The lines are in the arena. */
struct cw_histogram cw_make_histogram(const struct cw_inventory *inventory, const char *pattern,
				      struct cw_arena *arena);

#endif
