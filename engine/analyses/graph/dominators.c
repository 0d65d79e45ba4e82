/*
 * The steps from a heap to its tree: its edges are copied (link_reading.h), the copy is searched (search.h), the
 * dominators are found (idoms.h), and sizes are added up along them.
 */
#include "analyses/graph/dominators.h"

#include "analyses/graph/idoms.h"
#include "analyses/graph/kept_tree.h"
#include "analyses/graph/link_reading.h"
#include "base/flat.h"
#include "base/scope.h"

enum { SEARCH_BYTES_PER_OBJECT = 9, TREE_BYTES_PER_OBJECT = 14, CHECK_EVERY = 1 << 16, WORD_BITS = 64 };

static uint64_t most_bytes_needed(const struct cw_dominators *tree)
{
	uint64_t objects = tree->numbering->count, edges = cw_estimate_edges(tree->numbering->inventory, tree->edges);
	return CW_MAX(SEARCH_BYTES_PER_OBJECT * objects + sizeof(uint32_t) * edges, TREE_BYTES_PER_OBJECT * objects);
}

static cw_search_roots number_roots(struct cw_dominators *tree)
{
	cw_search_roots roots = {0};
	CW_EACH (root, &tree->edges->roots) {
		uint32_t number = cw_number_of(tree->numbering, root->target);
		struct cw_target target = {.addr = root->target, .is_possible = root->is_possible};
		if (number == CW_NO_OBJECT)
			cw_wholeness_note_dangling(&tree->wholeness, &target, root->strength);
		else
			CW_PUSH(&roots, (struct cw_search_root){number, root->strength, root->is_possible});
	}
	return roots;
}

/* A target's tag is its holder's node. */
static void note_dangling(void *context, const struct cw_target *targets, size_t count)
{
	struct cw_dominators *tree = context;
	for (size_t i = 0; i < count; i++) {
		struct cw_target target = targets[i];
		if (cw_number_of(tree->numbering, target.addr) != CW_NO_OBJECT)
			continue;

		/* What only a guess reaches may be dead, or not yet initialised, and its fields are then stale. */
		target.is_possible |= target.tag >= tree->sure_end && target.tag < tree->ends[CW_STRONG];
		enum cw_strength of_holder = cw_node_strength(tree, target.tag), of_edge = target.strength;
		cw_wholeness_note_dangling(&tree->wholeness, &target, CW_MAX(of_holder, of_edge));
	}
}

/* Reads again those that were reached: garbage may hold anything. */
static bool look_into_doubts(struct cw_dominators *tree, const uint64_t *doubtful, struct cw_job *job,
			     struct cw_error *error)
{
	CW_SCOPED(cw_edge_reader_deinit) struct cw_edge_reader reader = {.edges = tree->edges};
	for (size_t word = 0; word <= tree->numbering->count / WORD_BITS; word++) {
		for (uint64_t bits = doubtful[word]; bits && !cw_job_cancelled(job); bits &= bits - 1) {
			uint32_t number = word * WORD_BITS + __builtin_ctzll(bits), node = tree->node_of[number];
			struct cw_object object;
			if (!(node & CW_UNSEEN) &&
			    cw_object_at(tree->edges->model, cw_address_of(tree->numbering, number), &object,
					 &reader.fault))
				cw_visit_targets(&reader, &(struct cw_holder){object.addr, object.class->index, node},
						 1, note_dangling, tree);
		}
	}
	cw_wholeness_note_fault(&tree->wholeness, &reader.fault);
	return cw_job_goes_on(job, error);
}

/* The tree gets its `node_of`, which is still the links'. */
static bool search_heap(struct cw_dominators *tree, struct cw_links *links, struct cw_search_tree *searched,
			struct cw_job *job, struct cw_error *error)
{
	uint64_t *doubtful =
		cw_flat_alloc((links->object_count / WORD_BITS + 1) * sizeof *doubtful, links->whole_job, error);
	CW_SCOPED_MEMORY cw_search_roots roots = number_roots(tree);
	bool is_searched = doubtful && cw_read_links(links, tree->numbering, tree->edges, doubtful, job, error) &&
			   cw_search_links(links, &roots, searched, job, error);

	tree->node_of = links->marks;
	tree->count = searched->count;
	tree->sure_end = searched->sure_end;
	memcpy(tree->ends, searched->ends, sizeof tree->ends);

	is_searched = is_searched && look_into_doubts(tree, doubtful, job, error);
	cw_flat_free(doubtful);
	return is_searched;
}

static bool find_tree(struct cw_dominators *tree, struct cw_job *job, struct cw_error *error)
{
	CW_SCOPED(cw_search_tree_deinit) struct cw_search_tree searched = {0};
	CW_SCOPED(cw_links_deinit)
	struct cw_links links = {.object_count = tree->numbering->count,
				 .slab_shift = CW_USUAL_SLAB_SHIFT,
				 .workers = cw_model_workers(tree->edges->model),
				 .whole_job = most_bytes_needed(tree)};
	if (!cw_links_init(&links, error))
		return false;

	if (search_heap(tree, &links, &searched, job, error))
		tree->idom = cw_find_idoms(&links, &searched, job, error);
	links.marks = NULL;
	return tree->idom;
}

struct sizing {
	struct cw_dominators *tree;
	size_t class_count;
	struct cw_tally *live; /* by worker, then class */
};

static void note_sizes(void *context, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	struct sizing *sizing = context;
	struct cw_dominators *tree = sizing->tree;
	struct cw_tally *live = sizing->live + worker * sizing->class_count;

	for (size_t i = 0; i < count; i++) {
		uint32_t node = tree->node_of[first + i];
		if (node & CW_UNSEEN)
			continue;
		cw_size_set(tree->retained, node, objects[i].size);
		if (node < tree->ends[CW_STRONG] || cw_node_is_live(tree, node))
			cw_tally_add(&live[objects[i].class->index], (struct cw_tally){1, objects[i].size});
	}
}

static bool add_up(struct cw_model *model, struct cw_dominators *tree, struct cw_job *job, struct cw_error *error)
{
	uint64_t heap_bytes = tree->numbering->inventory->total.bytes;
	if (!cw_sizes_init(&tree->retained, tree->count, heap_bytes, most_bytes_needed(tree), error))
		return false;

	size_t class_count = cw_classes(model)->count, tally_count = cw_model_workers(model) * class_count;
	tree->live = cw_alloc(tally_count, sizeof *tree->live);
	struct sizing sizing = {tree, class_count, tree->live};
	if (!cw_walk_numbered(tree->numbering->inventory, note_sizes, &sizing, "adding up sizes", job, error))
		return false;

	/* The first worker's tallies take in the others'. */
	for (size_t i = class_count; i < tally_count; i++)
		cw_tally_add(&tree->live[i % class_count], tree->live[i]);
	for (size_t i = 0; i < class_count; i++)
		cw_tally_add(&tree->total_live, tree->live[i]);

	/* A dominator comes before its nodes, so one pass backwards does it. The top counts only the strongly held. */
	for (uint32_t node = tree->count - 1; node && (node % CHECK_EVERY || !cw_job_cancelled(job)); node--)
		if (node < tree->ends[CW_STRONG] || tree->idom[node])
			cw_size_add(tree->retained, tree->idom[node], cw_node_retains(tree, node));
	return cw_job_goes_on(job, error);
}

static void destroy_dominators(void *result)
{
	struct cw_dominators *tree = result;
	if (!tree->kept->mapping) {
		cw_flat_free(tree->node_of);
		cw_flat_free(tree->idom);
		cw_sizes_deinit(&tree->retained);
		free(tree->live);
	}
	cw_kept_index_deinit(tree->kept);
	free(tree->kept);
	cw_wholeness_deinit(&tree->wholeness);
	free(tree);
}

static void *build_dominators(void *owner, struct cw_job *job, struct cw_error *error)
{
	const struct cw_numbering *numbering = cw_numbering(owner, job, error);
	const struct cw_edges *edges = numbering ? cw_edges(owner, job, error) : NULL;
	if (!edges)
		return NULL;

	struct cw_dominators *tree = cw_alloc(1, sizeof *tree);
	*tree = (struct cw_dominators){.numbering = numbering, .edges = edges};
	tree->kept = cw_alloc(1, sizeof *tree->kept);
	cw_wholeness_init(&tree->wholeness, numbering->inventory, edges);
	if (cw_load_tree(owner, tree))
		return tree;

	if (find_tree(tree, job, error) && add_up(owner, tree, job, error)) {
		cw_keep_tree(owner, tree);
		return tree;
	}

	destroy_dominators(tree);
	return NULL;
}

static const struct cw_recipe recipe = {build_dominators, destroy_dominators};

const struct cw_dominators *cw_dominators(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	return cw_store_get(cw_model_store(model), &recipe, job, error);
}

const struct cw_dominators *cw_dominators_peek(struct cw_model *model)
{
	return cw_store_peek(cw_model_store(model), &recipe);
}

enum cw_strength cw_node_strength(const struct cw_dominators *tree, uint32_t node)
{
	enum cw_strength strength = CW_STRONG;
	while (strength < CW_PHANTOM && node >= tree->ends[strength])
		strength++;
	return strength;
}

bool cw_node_is_live(const struct cw_dominators *tree, uint32_t node)
{
	return node && cw_keeps_alive(cw_node_strength(tree, node));
}
