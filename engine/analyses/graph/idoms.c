#include "analyses/graph/idoms.h"

#include "analyses/graph/late_edges.h"
#include "base/flat.h"

enum { CHECK_EVERY = 1 << 16, WORD_BITS = 64, EDGES_AHEAD = 16 };

struct solver {
	const struct cw_search_tree *tree;
	uint64_t whole_job;
	struct cw_job *job;
	struct cw_error *error;

	/*
	 * The forest, by node. Until a node's turn these are its parent, and the least semidominator found so far. From
	 * then on the first is a short cut up, and the second the least semidominator on the way that it skips.
	 */
	uint32_t *ancestors, *labels;

	/* A bit for each node whose semidominator is not its parent; and those semidominators, the last node's first.
	 */
	uint64_t *is_shared;
	uint32_t *semidominators;
	size_t shared_count;
};

/* The least semidominator on the way up from `node` through the nodes after `turn`. It halves the way as it goes. */
CW_HOT uint32_t least_above(uint32_t *ancestors, uint32_t *labels, uint32_t node, uint32_t turn)
{
	uint32_t least = node;
	for (; node > turn; node = ancestors[node]) {
		uint32_t above = ancestors[node];
		if (above > turn) {
			labels[node] = CW_MIN(labels[node], labels[above]);
			ancestors[node] = ancestors[above];
		}
		least = CW_MIN(least, labels[node]);
	}
	return least;
}

CW_HOT void end_turn(struct solver *solver, uint32_t node)
{
	if (solver->labels[node] == solver->ancestors[node])
		return;
	solver->is_shared[node / WORD_BITS] |= UINT64_C(1) << node % WORD_BITS;
	solver->semidominators[solver->shared_count++] = solver->labels[node];
}

static void find_semidominators(void *context, const struct cw_late_batch *batch)
{
	struct solver *solver = context;
	uint32_t *ancestors = solver->ancestors, *labels = solver->labels;
	const uint32_t low = batch->low, *starts = batch->starts, *sources = batch->sources;
	uint32_t edge = starts ? starts[batch->high - low] : 0;

	for (uint32_t node = batch->high; node-- > low;) {
		for (uint32_t first = starts ? starts[node - low] : 0; edge > first;) {
			edge--;
			if (edge >= EDGES_AHEAD) {
				__builtin_prefetch(&ancestors[sources[edge - EDGES_AHEAD]]);
				__builtin_prefetch(&labels[sources[edge - EDGES_AHEAD]]);
			}
			uint32_t found = least_above(ancestors, labels, sources[edge], node);
			labels[node] = CW_MIN(labels[node], found);
			if (CW_RARELY(edge % CHECK_EVERY == 0) && cw_job_cancelled(solver->job))
				return;
		}
		if (!batch->is_part)
			end_turn(solver, node);
	}
}

static bool make_forest(struct solver *solver)
{
	size_t count = solver->tree->count, bit_words = count / WORD_BITS + 1;
	solver->ancestors = cw_flat_alloc(count * sizeof *solver->ancestors, solver->whole_job, solver->error);
	if (!solver->ancestors)
		return false;

	/* Most semidominators are parents, and their room is never touched. */
	size_t size = bit_words * sizeof *solver->is_shared + count * sizeof *solver->semidominators;
	solver->is_shared = cw_flat_alloc(size, solver->whole_job, solver->error);
	if (!solver->is_shared)
		return false;

	solver->semidominators = (uint32_t *)(solver->is_shared + bit_words);
	return cw_search_parents(solver->tree, solver->ancestors, solver->job);
}

/*
 * A node's dominator is the first at or above its semidominator, on the way up from its parent. Skew-binary jumps up
 * the finished tree keep that climb logarithmic on a long list: two of one order make one of the next.
 */
static void climb(struct solver *solver, uint32_t *idom, uint32_t *jumps, uint8_t *orders)
{
	const uint32_t count = solver->tree->count, *semidominator = solver->semidominators + solver->shared_count;
	const uint64_t *is_shared = solver->is_shared;
	jumps[0] = 0;

	for (uint32_t node = 1; node < count; node++) {
		if (node % CHECK_EVERY == 0 && cw_job_cancelled(solver->job))
			return;

		uint32_t above = idom[node];
		if (is_shared[node / WORD_BITS] >> node % WORD_BITS & 1) {
			for (uint32_t highest = *--semidominator; above > highest;)
				above = jumps[above] >= highest ? jumps[above] : idom[above];
			idom[node] = above;
		}

		bool is_leaf = node + 1 == count || idom[node + 1] != node;
		if (is_leaf)
			continue;
		uint32_t jump = jumps[above];
		bool are_equal = above && orders[above] == orders[jump];
		jumps[node] = are_equal ? jumps[jump] : above;
		orders[node] = are_equal ? orders[above] + 1 : 1;
	}
}

/* The forest is spent: its ancestors become the dominators, and its labels the jumps. */
static bool find_dominators(struct solver *solver)
{
	uint8_t *orders = cw_flat_alloc(solver->tree->count, solver->whole_job, solver->error);
	if (orders && cw_search_parents(solver->tree, solver->ancestors, solver->job))
		climb(solver, solver->ancestors, solver->labels, orders);
	cw_flat_free(orders);
	return orders;
}

uint32_t *cw_find_idoms(struct cw_links *links, struct cw_search_tree *tree, struct cw_job *job, struct cw_error *error)
{
	struct solver solver = {
		.tree = tree, .whole_job = links->whole_job, .job = job, .error = error, .labels = tree->earliest};
	struct cw_late_edges *late = cw_late_edges_create(links, tree, job, error);

	cw_job_stage(job, "finding dominators", tree->count);
	bool is_solved = late && make_forest(&solver) && cw_late_edges_visit(late, find_semidominators, &solver, job);
	cw_late_edges_destroy(late);
	is_solved = is_solved && find_dominators(&solver);

	cw_flat_free(solver.is_shared);
	cw_search_tree_deinit(tree);
	if (cw_job_goes_on(job, error) && is_solved)
		return solver.ancestors;

	cw_flat_free(solver.ancestors);
	return NULL;
}
