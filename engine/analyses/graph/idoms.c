#include "analyses/graph/idoms.h"

#include "analyses/graph/late_edges.h"
#include "base/flat.h"

enum { CHECK_EVERY = 1 << 16, WORD_BITS = 64, EDGES_AHEAD = 16, NODES_AHEAD = 8, MOST_STRETCHES = 1 << 14 };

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

	/*
	 * The least semidominator of the stretch of nodes in hand; and those of the stretches that are done, where they
	 * are less than that of any nearer one. The nearest is last.
	 */
	uint32_t stretch_mask, least_in_stretch;
	CW_VECTOR(struct record { uint32_t first_node, least; }) records;
};

/* No node that has had its turn and lies before the result has a semidominator below `label`. */
static uint32_t horizon_of(const struct solver *solver, uint32_t label)
{
	if (solver->least_in_stretch < label)
		return 0;

	size_t low = 0, high = solver->records.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (solver->records.items[middle].least < label)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? solver->records.items[low - 1].first_node : UINT32_MAX;
}

static void add_record(struct solver *solver, struct record record)
{
	while (solver->records.count && solver->records.items[solver->records.count - 1].least >= record.least)
		solver->records.count--;
	CW_PUSH(&solver->records, record);
}

CW_HOT void prefetch_node(const struct solver *solver, uint32_t node)
{
	__builtin_prefetch(&solver->ancestors[node]);
	__builtin_prefetch(&solver->labels[node]);
}

/*
 * Lowers the node's label to the least on the ways up from the sources [first, end), through the nodes after it. It
 * halves those ways as it goes, and stops at the horizon: in a dense graph, that spares all but the first step.
 */
static void take_turn(struct solver *solver, uint32_t turn, const uint32_t *sources, uint32_t first, uint32_t end)
{
	uint32_t *ancestors = solver->ancestors, *labels = solver->labels;
	uint32_t least = labels[turn], horizon = CW_MAX(horizon_of(solver, least), turn + 1);

	for (uint32_t edge = end; edge-- > first && horizon != UINT32_MAX;) {
		if (sources[edge] < horizon)
			continue;
		if (edge >= EDGES_AHEAD)
			prefetch_node(solver, sources[edge - EDGES_AHEAD]);

		for (uint32_t node = sources[edge]; node >= horizon; node = ancestors[node]) {
			uint32_t above = ancestors[node];
			if (above > turn) {
				labels[node] = CW_MIN(labels[node], labels[above]);
				ancestors[node] = ancestors[above];
			}
			if (labels[node] < least) {
				least = labels[node];
				horizon = CW_MAX(horizon_of(solver, least), turn + 1);
			}
		}
		if (CW_RARELY(edge % CHECK_EVERY == 0) && cw_job_cancelled(solver->job))
			break;
	}
	labels[turn] = least;
}

/* Ends the turns of the nodes [low, high), the last first. */
CW_HOT void end_turns(struct solver *solver, uint32_t low, uint32_t high)
{
	const uint32_t *labels = solver->labels, *parents = solver->ancestors, stretch_mask = solver->stretch_mask;
	uint32_t least = solver->least_in_stretch;

	for (uint32_t node = high; node-- > low;) {
		if (labels[node] != parents[node]) {
			solver->is_shared[node / WORD_BITS] |= UINT64_C(1) << node % WORD_BITS;
			solver->semidominators[solver->shared_count++] = labels[node];
		}

		least = CW_MIN(least, labels[node]);
		if (CW_RARELY(!(node & stretch_mask))) {
			add_record(solver, (struct record){node, least});
			least = UINT32_MAX;
		}
	}
	solver->least_in_stretch = least;
}

static void find_semidominators(void *context, const struct cw_late_batch *batch)
{
	struct solver *solver = context;
	uint32_t unended = batch->high;

	for (size_t i = batch->target_count; i-- && !cw_job_cancelled(solver->job);) {
		if (i >= NODES_AHEAD)
			prefetch_node(solver, batch->sources[batch->starts[i - NODES_AHEAD + 1] - 1]);

		uint32_t node = batch->targets[i];
		end_turns(solver, node + 1, unended);
		unended = node + 1;
		take_turn(solver, node, batch->sources, batch->starts[i], batch->starts[i + 1]);
	}
	end_turns(solver, batch->low, unended);
}

static bool make_forest(struct solver *solver)
{
	size_t count = solver->tree->count, bit_words = count / WORD_BITS + 1;
	solver->least_in_stretch = UINT32_MAX;
	for (solver->stretch_mask = 3; count / solver->stretch_mask > MOST_STRETCHES;)
		solver->stretch_mask = 2 * solver->stretch_mask + 1;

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
	CW_VECTOR_DEINIT(&solver.records);
	is_solved = is_solved && find_dominators(&solver);

	cw_flat_free(solver.is_shared);
	cw_search_tree_deinit(tree);
	if (cw_job_goes_on(job, error) && is_solved)
		return solver.ancestors;

	cw_flat_free(solver.ancestors);
	return NULL;
}
