/*
 * What grew between two dumps of any kinds. Nothing is matched by address, so they may come from two runs. Only live
 * objects count. Results are built on first use, shared, read-only, and live as long as the comparison. Text is raw.
 */
#ifndef CW_ANALYSES_GROWTH_GROWTH_H
#define CW_ANALYSES_GROWTH_GROWTH_H

#include "analyses/graph/dominators.h"

struct cw_runtime;

/* The index into each pair below. */
enum cw_side { CW_BEFORE, CW_AFTER, CW_SIDES };

struct cw_comparison {
	struct cw_runtime *runtimes[CW_SIDES];
	struct cw_model *models[CW_SIDES];
	struct cw_store *store; /* its recipes get the comparison as their owner */
};
/* It borrows both, which must be ready to be read (model/traits.h) by the time that anything is asked. */
struct cw_comparison *cw_comparison_create(struct cw_runtime *before, struct cw_runtime *after);
/* `comparison` may be NULL. */
void cw_comparison_destroy(struct cw_comparison *comparison);

enum cw_growth_view { CW_BY_CLASS, CW_BY_HOLDER, CW_BY_LOADER, CW_BY_THREAD, CW_BY_MEMORY, CW_GROWTH_VIEWS };

/* How long a holder can be expected to keep what it has. */
enum cw_tenure { CW_TENURE_LASTING, CW_TENURE_FRAME, CW_TENURE_FINALIZER, CW_TENURE_SOFT };

struct cw_growth_row {
	const char *name;
	uint64_t amount[CW_SIDES]; /* in bytes, or in threads */
	uint64_t count[CW_SIDES];
	/* What `count` counts, in the plural: "entries", "Order objects". NULL if there is no count. */
	const char *counted;
	const char *detail; /* a few more words, or NULL */
	const char *holder; /* of loaders or buffers that have grown, where one holds most; else NULL */
	uint64_t addr;	    /* of a class, object or thread in the later dump; 0 if that has none */

	bool is_aside;	     /* it is no holder or use of its own, but a remainder or another way of counting */
	bool is_unaccounted; /* native memory that no other view shows */
	enum cw_tenure tenure;
};

struct cw_growth {
	CW_VECTOR(struct cw_growth_row) rows; /* largest growth first; none that has not changed */
	uint64_t total[CW_SIDES];
	bool has_used_graph;		       /* so that the wholeness of both dominator trees matters */
	struct cw_damage_log damage[CW_SIDES]; /* besides theirs */
	const char *gap;		       /* what else is missing from the answer, or NULL */
	const char *remark;		       /* on what it leaves out by its nature; or NULL */

	/*
	 * By holder: what each row stands for, in the later dump's tree. An object belongs to the nearest part above
	 * it, where the way up follows the moves in place of the tree.
	 */
	CW_VECTOR(struct cw_growth_part {
		const char *name; /* of its row */
		const uint32_t *nodes;
		size_t count;
	}) parts;
	CW_VECTOR(struct cw_growth_move { uint32_t node, owner; }) moves;
	struct cw_arena arena;
};

/* NULL, with `error` set, if cancelled, short of room, or if either dump lacks what the view needs. */
const struct cw_growth *cw_growth(struct cw_comparison *comparison, enum cw_growth_view view, struct cw_job *job,
				  struct cw_error *error);

static inline int64_t cw_change(const uint64_t pair[CW_SIDES])
{
	return (int64_t)(pair[CW_AFTER] - pair[CW_BEFORE]);
}

static inline uint64_t cw_size_of_change(const uint64_t pair[CW_SIDES])
{
	return pair[CW_AFTER] > pair[CW_BEFORE] ? pair[CW_AFTER] - pair[CW_BEFORE] : pair[CW_BEFORE] - pair[CW_AFTER];
}

/*
 * A sentence on why the two may not be an earlier and a later dump of one program; or NULL. It walks no heap, but uses
 * the dominator trees if they are there, so ask it last.
 */
const char *cw_doubt_about_pair(struct cw_comparison *comparison);
/* Until Java 17, reflection makes a loader for each method that it calls often, which is no leak. */
bool cw_is_reflection_loader(const char *class_name);
/* Only then is memory outside the heap compared. */
bool cw_are_both_cores(const struct cw_comparison *comparison);

#endif
