/* Dominators against their definition, on seeded random graphs. */
#include "analyses/graph/idoms.h"
#include "analyses/graph/sizes.h"
#include "base/flat.h"
#include "base/scope.h"
#include "support/support.h"

enum { TINY_SLAB_SHIFT = 7, WRITERS = 3, UNREACHED = CW_PHANTOM + 1 };

struct graph {
	uint32_t count;
	CW_VECTOR(struct cw_link) edges; /* by `from` */
	cw_search_roots roots;
};

static void graph_deinit(struct graph *graph)
{
	CW_VECTOR_DEINIT(&graph->edges);
	CW_VECTOR_DEINIT(&graph->roots);
}

static enum cw_strength random_strength(uint64_t *seed)
{
	return random_next(seed) % 8 ? CW_STRONG : random_next(seed) % (CW_PHANTOM + 1);
}

static int strongest_first(const void *left, const void *right)
{
	const struct cw_search_root *a = left, *b = right;
	return CW_ORDER(a->strength, b->strength);
}

/* Some are lists, some have a few objects that most others refer to, and some have arrays that outgrow a slab. */
static struct graph random_graph(uint64_t seed, uint32_t most)
{
	bool is_list = seed % 2, has_favourites = seed % 3 == 0, has_arrays = seed % 5 == 0;
	unsigned degree = 1 + seed % 7 * (seed % 7) / 4;
	struct graph graph = {.count = 2 + random_next(&seed) % (most - 2)};

	for (uint32_t from = 0; from < graph.count; from++) {
		if (is_list && from + 1 < graph.count)
			CW_PUSH(&graph.edges, (struct cw_link){from, from + 1});

		bool is_array = has_arrays && random_next(&seed) % 20 == 0;
		for (uint64_t left = random_next(&seed) % (is_array ? 300 : degree + 2 - is_list); left; left--) {
			bool is_to_favourite = has_favourites && random_next(&seed) % 4;
			uint32_t to = is_to_favourite ? 1 + random_next(&seed) % 2 * (graph.count / 3)
						      : random_next(&seed) % graph.count;
			CW_PUSH(&graph.edges,
				(struct cw_link){from, CW_MIN(to, graph.count - 1), random_strength(&seed)});
		}
	}

	CW_PUSH(&graph.roots, (struct cw_search_root){0});
	for (uint64_t left = random_next(&seed) % 3; left; left--) {
		uint32_t number = random_next(&seed) % graph.count;
		CW_PUSH(&graph.roots, (struct cw_search_root){number, random_strength(&seed)});
	}
	cw_sort(graph.roots.items, graph.roots.count, sizeof *graph.roots.items, strongest_first);
	return graph;
}

/* For each object, the weakest edge of its strongest path. */
static uint8_t *find_strengths(const struct graph *graph)
{
	uint8_t *strengths = memset(cw_alloc(graph->count, 1), UNREACHED, graph->count);
	CW_EACH (root, &graph->roots)
		strengths[root->number] = CW_MIN(strengths[root->number], root->strength);

	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		CW_EACH (edge, &graph->edges) {
			uint8_t offered = CW_MAX(strengths[edge->from], edge->strength);
			has_changed |= offered < strengths[edge->to];
			strengths[edge->to] = CW_MIN(strengths[edge->to], offered);
		}
	}
	return strengths;
}

/* Each strength is a graph of its own, whose roots are also what the stronger objects hold so strongly. */
static void reach_without(const struct graph *graph, const uint8_t *strengths, uint32_t lost, bool *is_reached)
{
	memset(is_reached, 0, graph->count);
	CW_EACH (root, &graph->roots)
		is_reached[root->number] |= root->strength == strengths[root->number] && root->number != lost;

	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		CW_EACH (edge, &graph->edges) {
			uint8_t own = strengths[edge->to], of_holder = strengths[edge->from];
			bool leads_on = of_holder < own
						? edge->strength == own
						: of_holder == own && edge->strength <= own && is_reached[edge->from];
			if (leads_on && edge->to != lost && !is_reached[edge->to])
				has_changed = is_reached[edge->to] = true;
		}
	}
}

static void write_links(const struct graph *graph, struct cw_links *links)
{
	struct cw_link_writer writers[WRITERS] = {{links}, {links}, {links}};
	cw_links_clear(links, 0, graph->count);
	CW_EACH (edge, &graph->edges)
		cw_links_write(&writers[edge->from / 11 % WRITERS], edge, 1);
	for (size_t i = 0; i < WRITERS; i++)
		cw_link_writer_finish(&writers[i]);
	assert_int_equal(links->problem.status, CW_OK);
}

static void check(const struct graph *graph, unsigned slab_shift, size_t empty_slabs)
{
	CW_SCOPED(cw_links_deinit)
	struct cw_links links = {
		.object_count = graph->count, .slab_shift = slab_shift, .workers = 1 + graph->count % 2};
	assert_true(cw_links_init(&links, NULL));
	while (links.slabs.count < empty_slabs)
		CW_PUSH(&links.slabs, (struct cw_slab){0});
	write_links(graph, &links);

	struct cw_search_tree tree = {0};
	assert_true(cw_search_links(&links, &graph->roots, &tree, NULL, NULL));
	uint32_t *idom = cw_find_idoms(&links, &tree, NULL, NULL), *node_of = links.marks;
	assert_non_null(idom);

	/* Of the objects whose loss cuts one off, the last that the search found is the nearest. */
	CW_SCOPED_MEMORY uint8_t *strengths = find_strengths(graph);
	CW_SCOPED_MEMORY uint32_t *nearest = cw_alloc(graph->count, sizeof *nearest);
	CW_SCOPED_MEMORY bool *is_reached = cw_alloc(graph->count, sizeof *is_reached);
	for (uint32_t lost = 0; lost < graph->count; lost++) {
		if (strengths[lost] == UNREACHED)
			continue;
		reach_without(graph, strengths, lost, is_reached);
		for (uint32_t i = 0; i < graph->count; i++)
			if (!is_reached[i] && i != lost)
				nearest[i] = CW_MAX(nearest[i], node_of[lost]);
	}

	for (uint32_t i = 0; i < graph->count; i++) {
		assert_int_equal(!!(node_of[i] & CW_UNSEEN), strengths[i] == UNREACHED);
		if (strengths[i] == UNREACHED)
			continue;
		assert_in_range(node_of[i], strengths[i] ? tree.ends[strengths[i] - 1] : 1,
				tree.ends[strengths[i]] - 1);
		assert_int_equal(idom[node_of[i]], nearest[i]);
	}
	cw_flat_free(idom);
}

static void they_equal_the_naive_ones(void **state)
{
	(void)state;
	for (uint64_t round = 1; round <= 1200; round++) {
		CW_SCOPED(graph_deinit) struct graph graph = random_graph(round, round % 31 ? 60 : 400);
		check(&graph, TINY_SLAB_SHIFT, 0);
	}
}

/* As in a heap with billions of references. */
static void positions_may_outgrow_a_word(void **state)
{
	(void)state;
	for (uint64_t round = 1; round <= 20; round++) {
		CW_SCOPED(graph_deinit) struct graph graph = random_graph(round, 100);
		check(&graph, CW_USUAL_SLAB_SHIFT,
		      (round % 2 + 1) * ((size_t)1 << (CW_LOW_POSITION_BITS - CW_USUAL_SLAB_SHIFT)) - 1);
	}
}

/* Two chains that lie far apart hold the same leaves, so that each late edge comes from far past the one before. */
static void sources_may_lie_far_apart(void **state)
{
	(void)state;
	enum { LEAVES = 40, GAP = 5000 };
	CW_SCOPED(graph_deinit) struct graph graph = {.count = (LEAVES + 2) * GAP};
	CW_PUSH(&graph.roots, (struct cw_search_root){0});
	CW_PUSH(&graph.edges, (struct cw_link){0, 1});
	CW_PUSH(&graph.edges, (struct cw_link){0, GAP});
	for (uint32_t i = 0; i < LEAVES; i++)
		CW_PUSH(&graph.edges, (struct cw_link){1, 2 + i});
	for (uint32_t i = 0; i < LEAVES; i++) {
		if (i % 3)
			CW_PUSH(&graph.edges, (struct cw_link){(i + 1) * GAP, 2 + i});
		CW_PUSH(&graph.edges, (struct cw_link){(i + 1) * GAP, (i + 2) * GAP});
	}
	check(&graph, TINY_SLAB_SHIFT, 0);
}

static void sizes_may_outgrow_a_word(void **state)
{
	(void)state;
	const uint64_t limit = UINT64_C(1) << 48;
	CW_SCOPED(cw_sizes_deinit) struct cw_sizes sizes = {0};
	assert_false(cw_sizes_init(&sizes, 3, limit, 0, NULL));
	assert_true(cw_sizes_init(&sizes, 3, limit - 1, 0, NULL));

	cw_size_set(sizes, 1, UINT32_MAX);
	cw_size_add(sizes, 1, 9);
	cw_size_add(sizes, 2, limit - 1);
	assert_int_equal(cw_size_at(sizes, 0), 0);
	assert_int_equal(cw_size_at(sizes, 1), UINT64_C(0x100000008));
	assert_int_equal(cw_size_at(sizes, 2), limit - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(they_equal_the_naive_ones), cmocka_unit_test(positions_may_outgrow_a_word),
		cmocka_unit_test(sources_may_lie_far_apart), cmocka_unit_test(sizes_may_outgrow_a_word)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
