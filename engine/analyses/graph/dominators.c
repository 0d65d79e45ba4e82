/* The depth-first search that tells the graph to idoms.c, and the adding up of sizes along the tree that it gives. */
#include "analyses/graph/dominators.h"

#include "analyses/graph/idoms.h"
#include "analyses/graph/kept_tree.h"
#include "analyses/graph/unseen.h"
#include "base/flat.h"

enum { BYTES_PER_OBJECT = 20, CHECK_EVERY = 1 << 16 };

/* An array of which only some elements have been followed. */
struct unfinished {
	struct cw_holder array;
	uint32_t next_element;
	size_t stack_height; /* it goes on when the stack is down to this */
};

struct search {
	struct cw_dominators *tree;
	struct cw_numbering numbering; /* these two are the tree's, one load nearer */
	uint32_t *node_of;
	struct cw_idoms idoms;

	/* Its targets are the stack of edges to follow, each tagged with the node that it comes from. */
	struct cw_edge_reader reader;
	CW_VECTOR(struct unfinished) unfinished;
	unsigned steps;
	bool lacks_memory;

	enum cw_strength strength;
	bool is_guessing;    /* it started from a root that was read conservatively; those come after the others */
	uint32_t first_node; /* of this strength */
	CW_VECTOR(struct cw_target) deferred[CW_PHANTOM + 1];
};

CW_HOT void push_targets(struct search *search, struct cw_holder holder)
{
	struct cw_edge_reader *reader = &search->reader;
	size_t height = reader->targets.count;
	search->lacks_memory |= !CW_TRY_RESERVE(&reader->targets, CW_MOST_FIELD_TARGETS);
	if (search->lacks_memory || cw_read_targets(reader, &holder, 1))
		return;

	search->lacks_memory =
		!CW_TRY_PUSH(&search->unfinished, (struct unfinished){holder, reader->next_element, height});
	reader->next_element = 0;
}

CW_HOT void follow(struct search *search, struct cw_target target)
{
	if (CW_RARELY(target.strength > search->strength)) {
		search->lacks_memory |= !CW_TRY_PUSH(&search->deferred[target.strength], target);
		return;
	}
	uint32_t number = cw_number_of(&search->numbering, target.addr);
	if (CW_RARELY(number == CW_NO_OBJECT)) {
		/* What only a guess reaches may be dead, or not yet initialised, and its fields are then stale. */
		target.is_possible |= search->is_guessing;
		cw_wholeness_note_dangling(&search->tree->wholeness, &target, search->strength);
		return;
	}

	uint32_t mark = search->node_of[number];
	if (!(mark & CW_UNSEEN)) {
		if (mark >= search->first_node)
			cw_idoms_add_edge(&search->idoms, target.tag, mark);
		return;
	}

	uint32_t node = cw_idoms_add_node(&search->idoms, target.tag), class_index = mark & ~CW_UNSEEN;
	search->node_of[number] = node;
	if (cw_plan_has_edges(&search->reader.edges->plans[class_index]))
		push_targets(search, (struct cw_holder){target.addr, class_index, node});
}

/* By members, as they were just stored: one wide load of narrow stores would wait for them to reach the cache. */
CW_HOT struct cw_target pop_target(struct cw_edge_reader *reader)
{
	const struct cw_target *top = &reader->targets.items[--reader->targets.count];
	return (struct cw_target){
		.addr = top->addr, .tag = top->tag, .strength = top->strength, .is_possible = top->is_possible};
}

/* Follows the stack down to `height`. False if cancelled. */
static bool follow_down_to(struct search *search, size_t height, struct cw_job *job)
{
	size_t unfinished = search->unfinished.count;
	while (search->reader.targets.count > height && search->unfinished.count == unfinished) {
		follow(search, pop_target(&search->reader));
		if (++search->steps % CHECK_EVERY || !job)
			continue;
		job->done = search->idoms.count;
		if (cw_job_cancelled(job))
			return false;
	}
	return true;
}

static bool search_from(struct search *search, struct cw_target root, struct cw_job *job)
{
	root.tag = 0;
	CW_PUSH(&search->reader.targets, root);

	while (search->reader.targets.count || search->unfinished.count) {
		size_t waiting = search->unfinished.count;
		struct unfinished newest = waiting ? search->unfinished.items[waiting - 1] : (struct unfinished){0};
		if (search->reader.targets.count > newest.stack_height) {
			if (!follow_down_to(search, newest.stack_height, job))
				return false;
			continue;
		}
		search->unfinished.count--;
		search->reader.next_element = newest.next_element;
		push_targets(search, newest.array);
	}
	return true;
}

/* What only weaker edges reach is searched later, so that those edges never cut what a strong holder retains. */
static bool search_all(struct search *search, struct cw_job *job, struct cw_error *error)
{
	CW_EACH (root, &search->reader.edges->roots)
		CW_PUSH(&search->deferred[root->strength],
			(struct cw_target){.addr = root->target, .is_possible = root->is_possible});

	cw_job_stage(job, "following references", search->numbering.count);
	for (search->strength = CW_STRONG; search->strength <= CW_PHANTOM; search->strength++) {
		search->first_node = search->idoms.count;
		CW_EACH (root, &search->deferred[search->strength]) {
			search->is_guessing = search->strength == CW_STRONG && root->is_possible;
			if (!search_from(search, *root, job))
				return cw_job_goes_on(job, error);
			if (search->strength == CW_STRONG && !search->is_guessing)
				search->tree->sure_end = search->idoms.count;
		}
		search->tree->ends[search->strength] = search->idoms.count;
	}
	cw_wholeness_note_fault(&search->tree->wholeness, &search->reader.fault);
	return !search->lacks_memory || cw_error_no_memory(error, "the search of the graph");
}

static bool find_tree(struct cw_dominators *tree, uint64_t whole_job, struct cw_job *job, struct cw_error *error)
{
	struct search search = {
		.tree = tree, .numbering = *tree->numbering, .node_of = tree->node_of, .reader.edges = tree->edges};
	bool is_searched = cw_idoms_init(&search.idoms, tree->numbering->count, whole_job, error) &&
			   search_all(&search, job, error);

	cw_edge_reader_deinit(&search.reader);
	CW_VECTOR_DEINIT(&search.unfinished);
	for (size_t i = 0; i < CW_COUNT(search.deferred); i++)
		CW_VECTOR_DEINIT(&search.deferred[i]);

	if (!is_searched || !cw_idoms_solve(&search.idoms, job, error)) {
		cw_idoms_deinit(&search.idoms);
		return false;
	}

	/* The forest is spent, and has just the room for the sizes. */
	tree->count = search.idoms.count;
	tree->idom = search.idoms.idom;
	tree->retained = (uint64_t *)search.idoms.forest;
	return true;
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
		tree->retained[node] = objects[i].size;
		if (node < tree->ends[CW_STRONG] || cw_node_is_live(tree, node))
			cw_tally_add(&live[objects[i].class->index], (struct cw_tally){1, objects[i].size});
	}
}

static bool add_up(struct cw_model *model, struct cw_dominators *tree, struct cw_job *job, struct cw_error *error)
{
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
	tree->retained[0] = 0;
	for (uint32_t node = tree->count - 1; node; node--)
		if (node < tree->ends[CW_STRONG] || tree->idom[node])
			tree->retained[tree->idom[node]] += tree->retained[node];
	return true;
}

static void destroy_dominators(void *result)
{
	struct cw_dominators *tree = result;
	if (!tree->kept->mapping) {
		cw_flat_free(tree->node_of);
		cw_flat_free(tree->idom);
		cw_flat_free(tree->retained);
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

	uint64_t whole_job = (uint64_t)BYTES_PER_OBJECT * numbering->count;
	tree->node_of = cw_unseen_objects(numbering, whole_job, job, error);
	if (tree->node_of && find_tree(tree, whole_job, job, error) && add_up(owner, tree, job, error)) {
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
