/* Questions put to the dominator tree. It keeps no lists of children: a pass over its arrays is quick enough. */
#include "analyses/graph/dominators.h"
#include "analyses/graph/kept_answer.h"
#include "base/flat.h"
#include "base/scope.h"
#include "dump/index_cache.h"
#include "model/traits.h"

uint64_t cw_node_address(const struct cw_dominators *tree, uint32_t node)
{
	for (uint32_t number = 0; node && number < tree->numbering->count; number++)
		if (tree->node_of[number] == node)
			return cw_address_of(tree->numbering, number);
	return 0;
}

static int by_retained(const void *left, const void *right)
{
	const struct cw_dominated *a = left, *b = right;
	return a->retained != b->retained ? CW_ORDER(b->retained, a->retained) : CW_ORDER(a->number, b->number);
}

cw_dominated_list cw_dominated_by(const struct cw_dominators *tree, uint32_t node, uint64_t least)
{
	cw_dominated_list found = {0};
	uint32_t end = node ? tree->count : tree->ends[CW_STRONG];

	for (uint32_t number = 0; number < tree->numbering->count; number++) {
		uint32_t child = tree->node_of[number];
		bool is_child = child > node && child < end && tree->idom[child] == node;
		if (is_child && cw_node_retains(tree, child) >= least)
			CW_PUSH(&found, (struct cw_dominated){cw_node_retains(tree, child), number, child});
	}

	cw_sort(found.items, found.count, sizeof *found.items, by_retained);
	return found;
}

uint8_t *cw_retained_set(const struct cw_dominators *tree, uint32_t node)
{
	uint8_t *set = cw_alloc(tree->count / 8 + 1, 1);

	/* A dominator always comes before what it dominates, so one pass will do. */
	for (uint32_t at = node; node && at < tree->count; at++)
		if (at == node || cw_set_has_node(set, tree->idom[at]))
			set[at / 8] |= 1 << at % 8;
	return set;
}

enum { CHECK_EVERY = 1 << 16, LOW_CLASS_BITS = 16 };

/* By node. */
struct tour {
	const struct cw_dominators *tree;
	uint32_t *next; /* in a depth-first walk of the tree; 0 after the last */
	uint16_t *low_classes;
	uint8_t *high_classes; /* its pages are touched only in a heap with so many classes */
};

static uint32_t class_at(const struct tour *tour, uint32_t node)
{
	return tour->low_classes[node] | (uint32_t)tour->high_classes[node] << LOW_CLASS_BITS;
}

static void note_classes(void *context, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	(void)worker;
	const struct tour *tour = context;
	for (size_t i = 0; i < count; i++) {
		uint32_t node = tour->tree->node_of[first + i], index = objects[i].class->index;
		if (node & CW_UNSEEN)
			continue;
		tour->low_classes[node] = (uint16_t)index;
		if (index >> LOW_CLASS_BITS)
			tour->high_classes[node] = index >> LOW_CLASS_BITS;
	}
}

static bool goes_on(uint32_t step, struct cw_job *job)
{
	return step % CHECK_EVERY || !cw_job_cancelled(job);
}

/* A node comes before all that it dominates, so it has nothing beneath it yet when it is put behind its dominator. */
static void plan_tour(const struct tour *tour, struct cw_job *job)
{
	for (uint32_t node = 1; node < tour->tree->count && goes_on(node, job); node++) {
		tour->next[node] = tour->next[tour->tree->idom[node]];
		tour->next[tour->tree->idom[node]] = node;
	}
}

/* An instance counts unless another of its class lies above it. */
static void sum_outermost(const struct tour *tour, uint64_t *sums, size_t class_count, struct cw_job *job)
{
	const struct cw_dominators *tree = tour->tree;
	CW_SCOPED_MEMORY uint32_t *instances_above = cw_alloc(class_count, sizeof *instances_above);

	for (uint32_t step = 0, at = 0, node = tour->next[0]; node && goes_on(step, job); step++) {
		if (at != tree->idom[node]) {
			instances_above[class_at(tour, at)]--;
			at = tree->idom[at];
			continue;
		}

		uint32_t class = class_at(tour, node);
		if (!instances_above[class]++ && cw_node_is_live(tree, node))
			sums[class] += cw_node_retains(tree, node);
		at = node;
		node = tour->next[node];
	}
}

static uint64_t *find_sums(struct cw_model *model, const struct cw_dominators *tree, struct cw_job *job,
			   struct cw_error *error)
{
	struct tour tour = {tree};
	size_t size = tree->count * (sizeof *tour.next + sizeof *tour.low_classes + sizeof *tour.high_classes);
	tour.next = cw_flat_alloc(size, size, error);
	if (!tour.next)
		return NULL;
	tour.low_classes = (uint16_t *)(tour.next + tree->count);
	tour.high_classes = (uint8_t *)(tour.low_classes + tree->count);

	size_t class_count = cw_classes(model)->count;
	uint64_t *sums = cw_alloc(class_count, sizeof *sums);
	if (cw_walk_numbered(tree->numbering->inventory, note_classes, &tour, "adding up classes", job, error)) {
		plan_tour(&tour, job);
		sum_outermost(&tour, sums, class_count, job);
	}
	cw_flat_free(tour.next);
	if (cw_job_goes_on(job, error))
		return sums;

	free(sums);
	return NULL;
}

static void *build_sums(void *owner, struct cw_job *job, struct cw_error *error)
{
	static const char kept_name[] = "retained-by-class";
	const struct cw_dominators *tree = cw_dominators(owner, job, error);
	if (!tree)
		return NULL;

	size_t size = cw_classes(owner)->count * sizeof(uint64_t);
	CW_SCOPED(cw_kept_index_deinit) struct cw_kept_index kept = {.job = job};
	if (cw_index_cache_load(cw_model_index_cache(owner), kept_name, &kept) && kept.arrays->size == size)
		return memcpy(cw_alloc(size, 1), kept.arrays->items, size);

	uint64_t *sums = find_sums(owner, tree, job, error);
	kept.arrays[0] = (struct cw_kept_array){sums, size};
	kept.is_costly = cw_graph_is_costly(tree->numbering->inventory, tree->edges);
	if (sums)
		cw_index_cache_keep(cw_model_index_cache(owner), kept_name, &kept);
	return sums;
}

const uint64_t *cw_retained_by_class(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_sums, free};
	return cw_store_get(cw_model_store(model), &recipe, job, error);
}
