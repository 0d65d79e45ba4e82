/* Dominators against their definition, on seeded random graphs. */
#include "analyses/graph/idoms.h"
#include "support/support.h"

enum { MOST = 60 };

struct graph {
	unsigned count;
	bool has_edge[MOST][MOST];
	uint32_t place[MOST]; /* in the search, plus 1 */
};

static void search(struct graph *graph, struct cw_idoms *idoms, unsigned from)
{
	for (unsigned to = 1; to < graph->count; to++) {
		if (graph->has_edge[from][to] && graph->place[to]) {
			cw_idoms_add_edge(idoms, graph->place[from] - 1, graph->place[to] - 1);
		} else if (graph->has_edge[from][to]) {
			graph->place[to] = cw_idoms_add_node(idoms, graph->place[from] - 1) + 1;
			search(graph, idoms, to);
		}
	}
}

static void reach(const struct graph *graph, unsigned from, bool *is_seen)
{
	is_seen[from] = true;
	for (unsigned to = 0; to < graph->count; to++)
		if (graph->has_edge[from][to] && !is_seen[to])
			reach(graph, to, is_seen);
}

static void they_equal_the_naive_ones(void **state)
{
	(void)state;
	for (uint64_t round = 1; round <= 1500; round++) {
		uint64_t seed = round;
		struct graph graph = {2 + random_next(&seed) % (MOST - 2), .place = {1}};
		for (unsigned i = 1; i < graph.count; i++)
			graph.has_edge[round % 2 ? i - 1 : random_next(&seed) % i][i] = true;
		for (uint64_t left = random_next(&seed) % (2 * graph.count); left; left--) {
			unsigned from = random_next(&seed) % graph.count;
			graph.has_edge[from][random_next(&seed) % graph.count] = true;
		}
		struct cw_idoms idoms;
		assert_true(cw_idoms_init(&idoms, graph.count, 0, NULL));
		search(&graph, &idoms, 0);
		assert_true(cw_idoms_solve(&idoms, NULL, NULL));
		/* Of the nodes whose loss cuts one off, the last that the search found is the nearest. */
		uint32_t nearest[MOST] = {0};
		for (unsigned lost = 1; lost < graph.count; lost++) {
			bool is_seen[MOST] = {0};
			is_seen[lost] = true;
			reach(&graph, 0, is_seen);
			for (unsigned i = 1; i < graph.count; i++)
				nearest[i] = is_seen[i] ? nearest[i] : CW_MAX(nearest[i], graph.place[lost] - 1);
		}
		for (unsigned i = 1; i < graph.count; i++)
			assert_int_equal(idoms.idom[graph.place[i] - 1], nearest[i]);
		cw_idoms_deinit(&idoms);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(they_equal_the_naive_ones)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
