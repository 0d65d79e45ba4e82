/* The few places where most of the heap accumulates. They are suspects: a cache looks the same as a leak. */
#ifndef CW_ANALYSES_GRAPH_LEAKS_H
#define CW_ANALYSES_GRAPH_LEAKS_H

#include "analyses/graph/dominators.h"

struct cw_suspect {
	uint64_t retained;  /* in bytes: more than a tenth of all that is held strongly */
	uint64_t addr;	    /* for a crowd, its largest member */
	uint64_t instances; /* more than 1 for a crowd of one class that no single object holds */
	const struct cw_class *class;
	const char *held_by; /* in words, as raw text (base/text.h) */
};

struct cw_leaks {
	const struct cw_dominators *tree;
	CW_VECTOR(struct cw_suspect) list; /* largest first; it may be empty */
	struct cw_arena arena;
};

/*
 * Built on first use. It is shared, read-only, and lives as long as the model. NULL, with `error` set, if cancelled or
 * if the dominators cannot be had. `job` and `error` may be NULL. If `tree->wholeness` is not whole, sizes may be
 * wrong.
 */
const struct cw_leaks *cw_leaks(struct cw_model *model, struct cw_job *job, struct cw_error *error);

/* Appends one sentence to the caller's `text`. It cannot fail: what is unreadable is said to be. */
void cw_suspect_describe(const struct cw_leaks *leaks, const struct cw_suspect *suspect, struct cw_text *text);

#endif
