/*
 * A shortest path to every object, over the strongest edges that reach it, from the most lasting kind of root that
 * does: a static, then a thread, then a frame.
 */
#ifndef CW_ANALYSES_GRAPH_PATHS_H
#define CW_ANALYSES_GRAPH_PATHS_H

#include "analyses/graph/marks.h"
#include "analyses/graph/wholeness.h"

#define CW_FROM_ROOT (CW_UNSEEN - 1)

/* Objects go by their numbers (model/numbering.h). */
struct cw_paths {
	const struct cw_numbering *numbering;
	const struct cw_edges *edges;
	uint32_t *before;  /* by number: the one before it on its path; CW_FROM_ROOT; or with CW_UNSEEN set, garbage */
	uint8_t *strength; /* by number: that of its path's weakest edge */
	struct cw_wholeness wholeness;
	struct cw_table roots; /* from the address of each object that comes CW_FROM_ROOT to that cw_root */
};

/*
 * Built on first use, by one search of the whole graph. It is shared, read-only, and lives as long as the model. NULL,
 * with `error` set, if cancelled, or if there is no heap or no room. `job` and `error` may be NULL.
 */
const struct cw_paths *cw_paths(struct cw_model *model, struct cw_job *job, struct cw_error *error);

/* Whether a root reaches it. If not, it is garbage only if the graph is whole. `number` may be CW_NO_OBJECT. */
static inline bool cw_is_reached(const struct cw_paths *paths, uint32_t number)
{
	return number != CW_NO_OBJECT && !(paths->before[number] & CW_UNSEEN);
}

/* The object before that at `addr` on its path. 0 if it has none, or if a root holds it. */
static inline uint64_t cw_path_before(const struct cw_paths *paths, uint64_t addr)
{
	uint32_t number = cw_number_of(paths->numbering, addr);
	return cw_is_reached(paths, number) ? cw_address_of(paths->numbering, paths->before[number]) : 0;
}

/* One object's path. The caller owns it, and releases it before the model goes. */
struct cw_path {
	const struct cw_paths *paths;
	size_t length;		   /* in steps; 0 if no root reaches the object */
	enum cw_strength strength; /* of its weakest edge */

	CW_VECTOR(uint32_t) numbers; /* of one step in every few, from the object back to the root */
	struct cw_table slow_edges;  /* those out of large objects, found beforehand; by number + 1 */
	struct cw_arena arena;
};

/* What it points to lives as long as the model. */
struct cw_path_step {
	uint64_t addr;
	const struct cw_root *root; /* that holds the first; NULL in the others */
	struct cw_edge edge;	    /* from the one before; its `target` is 0 in the first, or if it is unreadable */
};

/* It cannot fail: where no object starts, or if the job is cancelled, the path is empty. */
void cw_path_init(struct cw_path *path, const struct cw_paths *paths, uint64_t addr, struct cw_job *job);
/* Frees what the path holds, but not the structure, which is the caller's. */
void cw_path_deinit(struct cw_path *path);
/* `index` is below the length, and counts from the root. Quick for any index. */
struct cw_path_step cw_path_step(const struct cw_path *path, size_t index);

#endif
