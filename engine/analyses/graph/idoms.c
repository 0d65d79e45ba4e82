#include "analyses/graph/idoms.h"

#include <string.h>

#include "base/alloc.h"
#include "base/flat.h"

enum { CHECK_EVERY = 1 << 16 };

bool cw_idoms_init(struct cw_idoms *idoms, uint32_t most, uint64_t whole_job, struct cw_error *error)
{
	/* Edge 0 ends every list. */
	*idoms = (struct cw_idoms){
		.count = 1, .other_count = 1, .other_capacity = most / 2 + 16, .whole_job = whole_job};

	size_t nodes = (size_t)most + 1;
	idoms->idom = cw_flat_alloc(nodes * sizeof *idoms->idom, whole_job, error);
	if (idoms->idom)
		idoms->forest = cw_flat_alloc(nodes * sizeof *idoms->forest, whole_job, error);
	if (idoms->forest)
		idoms->others = cw_flat_alloc(idoms->other_capacity * sizeof *idoms->others, whole_job, error);
	return idoms->others;
}

void cw_idoms_deinit(struct cw_idoms *idoms)
{
	cw_flat_free(idoms->idom);
	cw_flat_free(idoms->forest);
	cw_flat_free(idoms->others);
}

bool cw_idoms_grow(struct cw_idoms *idoms)
{
	uint64_t capacity = CW_MIN(2 * (uint64_t)idoms->other_capacity, UINT32_MAX);
	uint64_t size = capacity * sizeof *idoms->others;
	if (capacity == idoms->other_capacity)
		cw_error_set(&idoms->problem, CW_FAILED,
			     "the heap has more than 4 billion references to shared objects");
	if (idoms->problem.status)
		return false;

	struct cw_other_edge *others = cw_flat_alloc(size, idoms->whole_job + size, &idoms->problem);
	if (!others)
		return false;

	memcpy(others, idoms->others, idoms->other_count * sizeof *others);
	cw_flat_free(idoms->others);
	idoms->others = others;
	idoms->other_capacity = capacity;
	return true;
}

/* The least semidominator on the way up from `node` through the nodes after `turn`. It halves the way as it goes. */
static uint32_t least_above(struct cw_forest_node *forest, uint32_t node, uint32_t turn)
{
	uint32_t least = node;
	for (; node > turn; node = forest[node].ancestor) {
		uint32_t above = forest[node].ancestor;
		if (above > turn) {
			forest[node].label = CW_MIN(forest[node].label, forest[above].label);
			forest[node].ancestor = forest[above].ancestor;
		}
		least = CW_MIN(least, forest[node].label);
	}
	return least;
}

/* Where that of a node is not its parent, one of its spent edges keeps the two; the other edges' `from` become 0. */
static bool find_semidominators(struct cw_idoms *idoms, struct cw_job *job)
{
	struct cw_forest_node *forest = idoms->forest;
	for (uint32_t node = idoms->count - 1; node; node--) {
		uint32_t least = idoms->idom[node], first = forest[node].label;
		for (uint32_t edge = first; edge; edge = idoms->others[edge].next) {
			uint32_t found = least_above(forest, idoms->others[edge].from, node);
			least = CW_MIN(least, found);
			idoms->others[edge].from = 0;
		}

		if (least != idoms->idom[node])
			idoms->others[first] = (struct cw_other_edge){node, least};
		forest[node].label = least;

		if (node % CHECK_EVERY)
			continue;
		cw_job_advance(job, CHECK_EVERY);
		if (cw_job_cancelled(job))
			return false;
	}
	return true;
}

/* Moves each semidominator from the edge that kept it to its node's `label`, and lets the edges go. */
static void gather_semidominators(struct cw_idoms *idoms)
{
	for (uint32_t node = 1; node < idoms->count; node++)
		idoms->forest[node].label = idoms->idom[node];
	for (uint32_t edge = 1; edge < idoms->other_count; edge++)
		if (idoms->others[edge].from)
			idoms->forest[idoms->others[edge].from].label = idoms->others[edge].next;

	cw_flat_free(idoms->others);
	idoms->others = NULL;
}

/*
 * A node's dominator is the first at or above its semidominator, on the way up from its parent. Once a node is done,
 * its `ancestor` is a short cut up the finished tree, and its `label` is its depth.
 */
static void climb_to_dominators(struct cw_idoms *idoms)
{
	struct cw_forest_node *forest = idoms->forest;
	forest[0] = (struct cw_forest_node){0};

	for (uint32_t node = 1; node < idoms->count; node++) {
		uint32_t above = idoms->idom[node], semidominator = forest[node].label;
		while (above > semidominator)
			above = forest[above].ancestor >= semidominator ? forest[above].ancestor : idoms->idom[above];
		idoms->idom[node] = above;

		/* Skew-binary jumps keep the climb logarithmic on a long list: two of one length make the next. */
		uint32_t jump = forest[above].ancestor, further = forest[jump].ancestor;
		bool are_equal = forest[above].label - forest[jump].label == forest[jump].label - forest[further].label;
		forest[node] = (struct cw_forest_node){.ancestor = are_equal ? further : above,
						       .label = forest[above].label + 1};
	}
}

bool cw_idoms_solve(struct cw_idoms *idoms, struct cw_job *job, struct cw_error *error)
{
	if (idoms->problem.status)
		return cw_error_set(error, idoms->problem.status, "%s", idoms->problem.message);

	cw_job_stage(job, "finding dominators", idoms->count);
	if (!find_semidominators(idoms, job))
		return cw_job_goes_on(job, error);

	gather_semidominators(idoms);
	climb_to_dominators(idoms);
	return true;
}
