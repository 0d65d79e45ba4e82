/*
 * The heap's objects, dealt into a few groups that a map can tell apart. Each dealing is built on first use, shared and
 * read-only. It is NULL, with `error` set, if cancelled or if what it rests on cannot be had. Text is raw.
 */
#ifndef CW_ANALYSES_MAP_GROUPS_H
#define CW_ANALYSES_MAP_GROUPS_H

#include "analyses/graph/wholeness.h"
#include "model/numbering.h"

struct cw_comparison;

/* The named ones come first, largest first. */
enum { CW_NAMED_GROUPS = 9, CW_OTHER_GROUP = CW_NAMED_GROUPS, CW_DEAD_GROUP, CW_GROUP_COUNT };

struct cw_group {
	const char *name; /* NULL if it is not in use */
	struct cw_tally tally;
	uint64_t growth; /* in bytes, since the baseline */

	const struct cw_class *class; /* that it is, or NULL */
	uint64_t object;	      /* that it is named for, or 0 */
};

struct cw_groups {
	struct cw_group list[CW_GROUP_COUNT];
	const struct cw_wholeness *wholeness; /* NULL if it took no walk of the graph */
	const struct cw_growth *growth;	      /* or NULL */

	const struct cw_numbering *numbering; /* NULL if the class decides */
	uint8_t *places;		      /* in `list`; by number, or by cw_class.index */
	struct cw_arena arena;
};

/* The largest classes of the histogram. */
const struct cw_groups *cw_groups_by_class(struct cw_model *model, struct cw_job *job, struct cw_error *error);
/* The largest hoards (analyses/holders/hoards.h). An object goes to the last of them on its path from a root. */
const struct cw_groups *cw_groups_by_holder(struct cw_model *model, struct cw_job *job, struct cw_error *error);
/* The holders that have grown most, each with all that it has in the later dump: which part is new cannot be told. */
const struct cw_groups *cw_groups_by_growth(struct cw_comparison *comparison, struct cw_job *job,
					    struct cw_error *error);

static inline unsigned cw_group_of(const struct cw_groups *groups, const struct cw_object *object)
{
	if (!groups->numbering)
		return groups->places[object->class->index];

	uint32_t number = cw_number_of(groups->numbering, object->addr);
	return number == CW_NO_OBJECT ? CW_OTHER_GROUP : groups->places[number];
}

#endif
