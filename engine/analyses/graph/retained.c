/* Questions put to the dominator tree. It keeps no lists of children: a pass over its arrays is quick enough. */
#include "analyses/graph/dominators.h"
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
		if (is_child && tree->retained[child] >= least)
			CW_PUSH(&found, (struct cw_dominated){tree->retained[child], number, child});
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

/* By node. */
struct family {
	uint32_t first_child, next_sibling, class;
};

struct classifying {
	const struct cw_dominators *tree;
	struct family *families;
};

static void note_classes(void *context, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	(void)worker;
	struct classifying *work = context;
	for (size_t i = 0; i < count; i++) {
		uint32_t node = work->tree->node_of[first + i];
		if (!(node & CW_UNSEEN))
			work->families[node].class = objects[i].class->index;
	}
}

static void link_children(const struct cw_dominators *tree, struct family *families)
{
	for (uint32_t node = 1; node < tree->count; node++) {
		struct family *parent = &families[tree->idom[node]];
		families[node].next_sibling = parent->first_child;
		parent->first_child = node;
	}
}

/* An instance counts unless another of its class lies above it. The walk is depth first, and needs no stack. */
static uint64_t *sum_outermost(const struct cw_dominators *tree, const struct family *families, size_t class_count)
{
	uint64_t *sums = cw_alloc(class_count, sizeof *sums);
	CW_SCOPED_MEMORY uint32_t *instances_above = cw_alloc(class_count, sizeof *instances_above);

	for (uint32_t node = families[0].first_child; node;) {
		uint32_t class = families[node].class;
		if (!instances_above[class] && cw_node_is_live(tree, node))
			sums[class] += tree->retained[node];
		instances_above[class]++;

		/* Down if it can; else up, out of each finished node, to the first that has a sibling. */
		uint32_t next = families[node].first_child;
		for (; !next && node; node = tree->idom[node]) {
			instances_above[families[node].class]--;
			next = families[node].next_sibling;
		}
		node = next;
	}
	return sums;
}

static uint64_t *find_sums(struct cw_model *model, const struct cw_dominators *tree, struct cw_job *job,
			   struct cw_error *error)
{
	size_t size = tree->count * sizeof(struct family);
	struct classifying work = {tree, cw_flat_alloc(size, size, error)};
	if (!work.families)
		return NULL;

	uint64_t *sums = NULL;
	if (cw_walk_numbered(tree->numbering->inventory, note_classes, &work, "adding up classes", job, error)) {
		link_children(tree, work.families);
		sums = sum_outermost(tree, work.families, cw_classes(model)->count);
	}
	cw_flat_free(work.families);
	return sums;
}

static void *build_sums(void *owner, struct cw_job *job, struct cw_error *error)
{
	static const char kept_name[] = "retained-by-class";
	const struct cw_dominators *tree = cw_dominators(owner, job, error);
	if (!tree)
		return NULL;

	size_t size = cw_classes(owner)->count * sizeof(uint64_t);
	CW_SCOPED(cw_kept_index_deinit) struct cw_kept_index kept = {0};
	if (cw_index_cache_load(cw_model_index_cache(owner), kept_name, &kept) && kept.arrays->size == size)
		return memcpy(cw_alloc(size, 1), kept.arrays->items, size);

	uint64_t *sums = find_sums(owner, tree, job, error);
	kept.arrays[0] = (struct cw_kept_array){sums, size};
	if (sums)
		cw_index_cache_keep(cw_model_index_cache(owner), kept_name, &kept);
	return sums;
}

const uint64_t *cw_retained_by_class(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_sums, free};
	return cw_store_get(cw_model_store(model), &recipe, job, error);
}
