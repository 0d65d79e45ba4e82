/*
 * The steps from a heap to its tree: its edges are copied (link_reading.h), the copy is searched (search.h), the
 * dominators are found (idoms.h), and sizes are added up along them (adding_up.h).
 */
#include "analyses/graph/dominators.h"

#include "analyses/graph/adding_up.h"
#include "analyses/graph/idoms.h"
#include "analyses/graph/inputs.h"
#include "analyses/graph/kept_tree.h"
#include "analyses/graph/link_reading.h"
#include "base/flat.h"
#include "base/scope.h"

enum { BYTES_PER_OBJECT = 13, BYTES_PER_EDGE = 4, WORD_BITS = 64 };

static uint64_t most_bytes_needed(const struct cw_dominators *tree)
{
	uint64_t objects = tree->numbering->count, edges = cw_estimate_edges(tree->numbering->inventory, tree->edges);
	return BYTES_PER_OBJECT * objects + BYTES_PER_EDGE * edges;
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
	struct cw_graph_inputs inputs;
	if (!cw_get_graph_inputs(owner, &inputs, job, error))
		return NULL;

	struct cw_dominators *tree = cw_alloc(1, sizeof *tree);
	*tree = (struct cw_dominators){.numbering = inputs.numbering, .edges = inputs.edges};
	tree->kept = cw_alloc(1, sizeof *tree->kept);
	cw_wholeness_init(&tree->wholeness, inputs.numbering->inventory, inputs.edges);
	if (cw_load_tree(owner, tree, job))
		return tree;

	if (find_tree(tree, job, error) && cw_add_up_tree(tree, most_bytes_needed(tree), job, error)) {
		cw_keep_tree(owner, tree, job);
		return tree;
	}

	destroy_dominators(tree);
	return NULL;
}

static const struct cw_recipe recipe = {build_dominators, destroy_dominators};

const struct cw_dominators *cw_dominators(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	const struct cw_dominators *tree = cw_store_get(cw_model_store(model), &recipe, job, error);
	if (!tree)
		cw_restate_need(model, BYTES_PER_OBJECT, BYTES_PER_EDGE, error);
	return tree;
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
