/* The few places where most of the heap accumulates. They are suspects: a cache looks the same as a leak. */
#ifndef CW_ANALYSES_GRAPH_LEAKS_H
#define CW_ANALYSES_GRAPH_LEAKS_H

#include "analyses/graph/dominators.h"

/* Text is raw (base/text.h). */
struct cw_suspect {
	/* In bytes: all whose path from a root (paths.h) leads through it. More than a tenth of the total. */
	uint64_t retained;
	uint64_t addr;	    /* for a crowd, its largest member */
	uint64_t instances; /* more than 1 for a crowd that goes by one name, such as a ThreadLocal's values */
	const struct cw_class *class;
	const char *held_by; /* "static com.acme.Shop.carts" */

	const char *name;     /* the same for people: "Shop.carts" */
	const char *contents; /* "10,000 entries, with keys such as 1, 2 and 3"; may be empty */
	uint64_t entries;     /* of its collections, or 0 */
	/* Another holder of what is in it, so that letting go of this one may free little; or NULL. */
	const char *also_held_by;
};

struct cw_leaks {
	/* If they came from the cache, its inventory has only the total, and what there is to say about it. */
	const struct cw_wholeness *wholeness;
	CW_VECTOR(struct cw_suspect) list; /* largest first; it may be empty */
	struct cw_arena arena;
	uint64_t total; /* the bytes that are held strongly, or wait to be finalized */
};

/*
 * Built on first use. It is shared, read-only, and lives as long as the model. NULL, with `error` set, if cancelled or
 * if the paths cannot be had. `job` and `error` may be NULL. If the graph is not whole, sizes may be wrong.
 */
const struct cw_leaks *cw_leaks(struct cw_model *model, struct cw_job *job, struct cw_error *error);

/* Appends one sentence to the caller's `text`. It cannot fail: what is unreadable is said to be. */
void cw_suspect_describe(const struct cw_leaks *leaks, const struct cw_suspect *suspect, struct cw_text *text);
/* The same in fewer words: "Shop.carts holds 98% (60M): 10,000 entries, with keys such as 1, 2 and 3". */
void cw_suspect_blame(const struct cw_leaks *leaks, const struct cw_suspect *suspect, struct cw_text *text);

#endif
