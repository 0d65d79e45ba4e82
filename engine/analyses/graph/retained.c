/* Questions put to the dominator tree. It keeps no lists of children: a pass over its arrays is quick enough. */
#include "analyses/graph/dominators.h"
#include "base/flat.h"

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
		if (child > node && child < end && tree->idom[child] == node && tree->retained[child] >= least)
			CW_PUSH(&found, (struct cw_dominated){tree->retained[child], number, child});
	}
	cw_sort(found.items, found.count, sizeof *found.items, by_retained);
	return found;
}

uint8_t *cw_retained_set(const struct cw_dominators *tree, uint32_t node)
{
	uint8_t *set = cw_alloc(tree->count / 8 + 1, 1);
	for (uint32_t at = node; node && at < tree->count; at++)
		if (at == node || set[tree->idom[at] / 8] >> tree->idom[at] % 8 & 1)
			set[at / 8] |= 1 << at % 8;
	return set;
}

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
	for (size_t i = 0; i < count; i++)
		if (!(work->tree->node_of[first + i] & CW_UNSEEN))
			work->families[work->tree->node_of[first + i]].class = objects[i].class->index;
}

/* An instance counts unless another of its class lies above it. */
static void sum_outermost(const struct cw_dominators *tree, struct family *families, uint64_t *sums, uint32_t *open)
{
	for (uint32_t node = 1; node < tree->count; node++) {
		families[node].next_sibling = families[tree->idom[node]].first_child;
		families[tree->idom[node]].first_child = node;
	}
	for (uint32_t node = families[0].first_child; node;) {
		if (!open[families[node].class]++ && cw_node_is_live(tree, node))
			sums[families[node].class] += tree->retained[node];
		uint32_t next = families[node].first_child;
		for (; !next && node; node = tree->idom[node]) {
			open[families[node].class]--;
			next = families[node].next_sibling;
		}
		node = next;
	}
}

static void *build_sums(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct classifying work = {cw_dominators(owner, job, error)};
	size_t size = work.tree ? work.tree->count * sizeof *work.families : 0, class_count = cw_classes(owner)->count;
	uint64_t *sums = NULL;
	if (work.tree && (work.families = cw_flat_alloc(size, size, error)) &&
	    cw_walk_numbered(work.tree->numbering->inventory, note_classes, &work, "adding up classes", job, error)) {
		uint32_t *open = cw_alloc(class_count, sizeof *open);
		sums = cw_alloc(class_count, sizeof *sums);
		sum_outermost(work.tree, work.families, sums, open);
		free(open);
	}
	cw_flat_free(work.families);
	return sums;
}

const uint64_t *cw_retained_by_class(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_sums, free};
	return cw_store_get(cw_model_store(model), &recipe, job, error);
}
