/* What the views of growth.h share. */
#ifndef CW_ANALYSES_GROWTH_VIEWS_H
#define CW_ANALYSES_GROWTH_VIEWS_H

#include "analyses/growth/growth.h"

#define CW_EACH_SIDE(side) for (enum cw_side side = CW_BEFORE; side < CW_SIDES; side++)

/* One view while it is being built. */
struct cw_growth_work {
	struct cw_comparison *comparison;
	struct cw_growth *growth;
	struct cw_name_table row_numbers; /* by name, counting from 1 */
	struct cw_job *job;
	struct cw_error *error;
};

/* Each adds its rows in any order. False, with the error set, on failure. */
bool cw_compare_classes(struct cw_growth_work *work);
bool cw_compare_holders(struct cw_growth_work *work);
bool cw_compare_loaders(struct cw_growth_work *work);
bool cw_compare_threads(struct cw_growth_work *work);
bool cw_compare_memory(struct cw_growth_work *work);
/* A part of that last one. */
bool cw_compare_buffers(struct cw_growth_work *work);

/* The row of that name, which is added if need be. It stays where it is until the next call. */
struct cw_growth_row *cw_growth_row_named(struct cw_growth_work *work, const char *name);
/* Builds both trees, side by side if there are threads to spare. */
bool cw_growth_trees(struct cw_growth_work *work, const struct cw_dominators *trees[CW_SIDES]);
/* Finishes the tally, and sets the row's holder and object if one holder has enough to account for most of `growth`. */
struct cw_holder_tally;
void cw_name_main_holder(struct cw_growth_work *work, struct cw_growth_row *row, struct cw_holder_tally *tally,
			 uint64_t growth);
/* Begins the error that a side has set with which dump it is about. Returns false. */
bool cw_growth_fail(struct cw_growth_work *work, enum cw_side side);

static inline enum cw_side cw_larger_side(const uint64_t pair[CW_SIDES])
{
	return pair[CW_AFTER] >= pair[CW_BEFORE] ? CW_AFTER : CW_BEFORE;
}

static inline enum cw_side cw_other_side(enum cw_side side)
{
	return side == CW_BEFORE ? CW_AFTER : CW_BEFORE;
}

#endif
