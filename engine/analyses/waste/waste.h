/* Memory that live objects take and need not. No byte belongs to two findings. */
#ifndef CW_ANALYSES_WASTE_WASTE_H
#define CW_ANALYSES_WASTE_WASTE_H

#include "analyses/graph/wholeness.h"

enum cw_waste_kind {
	CW_DUPLICATE_STRINGS,  /* all but one of the equal ones, with their arrays */
	CW_DUPLICATE_ARRAYS,   /* the same for arrays of primitives that are no String's */
	CW_EMPTY_COLLECTIONS,  /* with what they wrap, and their arrays */
	CW_SPARSE_COLLECTIONS, /* the slots that those less than half full could do without */
	CW_BOXES,	       /* but for the JDK's cached ones */
	CW_ZERO_TAILS,	       /* at the end of arrays of primitives */
	CW_WASTE_KINDS,
};
/* "duplicate-strings" and so on, and then NULL. */
extern const char *const cw_waste_kind_names[CW_WASTE_KINDS + 1];

static inline bool cw_is_duplication(enum cw_waste_kind kind)
{
	return kind == CW_DUPLICATE_STRINGS || kind == CW_DUPLICATE_ARRAYS;
}

/* Duplicates are grouped by their value, and all else by its class and its holder. */
struct cw_waste_finding {
	enum cw_waste_kind kind;
	const struct cw_class *class;
	uint64_t count; /* of duplicates, that which would stay too */
	uint64_t wasted;
	const char *held_by; /* the field that holds most of them, past any arrays and collections */
	uint64_t example;
};

struct cw_waste_total {
	uint64_t findings, count, wasted;
	uint64_t least_kept; /* what the smallest finding that was kept wastes, if some were not */
};

enum { CW_WASTE_FINDINGS_KEPT = 100 };

struct cw_waste {
	CW_VECTOR(struct cw_waste_finding) findings;  /* the largest of each kind, and the largest first */
	struct cw_waste_total totals[CW_WASTE_KINDS]; /* of all, kept or not */
	uint64_t live_bytes;

	uint64_t odd_collections; /* left out, since they were being changed or have an unknown layout */
	struct cw_fault fault;	  /* the first of the objects that could not be read */
	const struct cw_wholeness *wholeness;
	struct cw_arena arena;
};

/* Built on first use, and lives as long as the model. NULL if cancelled, or if the dump has no values, or no room. */
const struct cw_waste *cw_waste(struct cw_model *model, struct cw_job *job, struct cw_error *error);

#endif
