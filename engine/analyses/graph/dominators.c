#include "analyses/graph/dominators.h"

#include "analyses/graph/idoms.h"
#include "base/flat.h"

enum { BYTES_PER_OBJECT = 20, ELEMENTS_AT_ONCE = 1024, CHECK_EVERY = 1 << 16 };

/* An edge to follow; or, if `next_element` is set, the rest of the array that `from` is. */
struct step {
	uint64_t addr;
	uint32_t from, next_element;
};

struct search {
	struct cw_dominators *tree;
	struct cw_numbering numbering;
	uint32_t *node_of;
	struct cw_idoms idoms;
	struct cw_edge_reader reader;
	struct step *steps;
	size_t step_count, step_capacity;
	cw_addresses deferred[CW_PHANTOM + 1];
	struct cw_damage_log dangling;
	enum cw_strength strength;
	uint32_t first_node, from; /* of this strength; of the object being read */
};

CW_HOT void push(struct search *search, struct step step)
{
	if (CW_RARELY(search->step_count == search->step_capacity))
		search->steps = cw_vector_grow(search->steps, search->step_count, &search->step_capacity, sizeof step);
	search->steps[search->step_count++] = step;
}

static inline void see_edge(void *context, const struct cw_edge *edge)
{
	struct search *search = context;
	if (CW_RARELY(edge->via == CW_VIA_POSSIBLE_FRAME) &&
	    cw_number_of(&search->numbering, edge->target) == CW_NO_OBJECT)
		return;
	if (CW_RARELY(edge->strength > search->strength))
		CW_PUSH(&search->deferred[edge->strength], edge->target);
	else
		push(search, (struct step){edge->target, search->from, 0});
}

static void read_elements(struct search *search, uint64_t addr, const struct cw_edge_plan *plan, uint32_t first)
{
	/* The rest goes under these, and is dropped if there turns out to be none. */
	size_t rest = search->step_count;
	push(search, (struct step){addr, search->from, first + ELEMENTS_AT_ONCE});
	if (!cw_edges_of_elements(&search->reader, addr, plan, first, ELEMENTS_AT_ONCE, see_edge, search))
		search->steps[rest] = search->steps[--search->step_count];
}

CW_HOT void take_step(struct search *search, struct step step)
{
	const struct cw_edges *edges = search->reader.edges;
	if (CW_RARELY(step.next_element)) {
		const struct cw_class *class = cw_object_class(edges->runtime, step.addr);
		search->from = step.from;
		if (class)
			read_elements(search, step.addr, &edges->plans[class->index], step.next_element);
		return;
	}
	uint32_t number = cw_number_of(&search->numbering, step.addr);
	if (CW_RARELY(number == CW_NO_OBJECT)) {
		if (cw_keeps_alive(search->strength))
			cw_note_dangling(&search->dangling, step.addr);
		return;
	}
	uint32_t state = search->node_of[number];
	if (!(state & CW_UNSEEN)) {
		if (state >= search->first_node)
			cw_idoms_add_edge(&search->idoms, step.from, state);
		return;
	}
	const struct cw_edge_plan *plan = &edges->plans[state & ~CW_UNSEEN];
	search->node_of[number] = search->from = cw_idoms_add_node(&search->idoms, step.from);
	cw_edges_of_fields(&search->reader, step.addr, plan, see_edge, search);
	if (plan->is_array)
		read_elements(search, step.addr, plan, 0);
}

static bool search_from(struct search *search, uint64_t root, struct cw_job *job)
{
	push(search, (struct step){root, 0, 0});
	for (unsigned steps = 1; search->step_count; steps++) {
		take_step(search, search->steps[--search->step_count]);
		if (steps % CHECK_EVERY || !job)
			continue;
		job->done = search->idoms.count;
		if (cw_job_cancelled(job))
			return false;
	}
	return true;
}

/* What only weaker edges reach is searched later, so that those edges never cut what a strong holder retains. */
static bool search_all(struct search *search, struct cw_job *job)
{
	CW_EACH (root, &search->reader.edges->roots)
		if (!root->is_possible || cw_number_of(&search->numbering, root->target) != CW_NO_OBJECT)
			CW_PUSH(&search->deferred[root->strength], root->target);
	cw_job_stage(job, "following references", search->numbering.count);
	for (search->strength = CW_STRONG; search->strength <= CW_PHANTOM; search->strength++) {
		search->first_node = search->idoms.count;
		CW_EACH (root, &search->deferred[search->strength])
			if (!search_from(search, *root, job))
				return false;
		search->tree->ends[search->strength] = search->idoms.count;
	}
	return true;
}

struct sizing {
	struct cw_dominators *tree;
	struct cw_tally *live; /* by worker, then class */
	size_t class_count;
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
		if (node < tree->ends[CW_STRONG] || cw_node_is_live(tree, node)) {
			live[objects[i].class->index].count++;
			live[objects[i].class->index].bytes += objects[i].size;
		}
	}
}

static bool add_up(struct cw_runtime *runtime, struct cw_dominators *tree, struct cw_job *job, struct cw_error *error)
{
	struct sizing sizing = {tree, .class_count = cw_classes(runtime)->count};
	tree->live = sizing.live = cw_alloc(runtime->workers * sizing.class_count, sizeof *sizing.live);
	if (!cw_walk_numbered(tree->numbering->census, note_sizes, &sizing, "adding up sizes", job, error))
		return false;
	for (size_t i = 0; i < runtime->workers * sizing.class_count; i++) {
		tree->total_live.count += tree->live[i].count;
		tree->total_live.bytes += tree->live[i].bytes;
		if (i >= sizing.class_count) {
			tree->live[i % sizing.class_count].count += tree->live[i].count;
			tree->live[i % sizing.class_count].bytes += tree->live[i].bytes;
		}
	}
	tree->retained[0] = 0;
	for (uint32_t node = tree->count - 1; node; node--)
		if (node < tree->ends[CW_STRONG] || tree->idom[node])
			tree->retained[tree->idom[node]] += tree->retained[node];
	return true;
}

static void destroy_dominators(void *result)
{
	struct cw_dominators *tree = result;
	cw_flat_free(tree->node_of);
	cw_flat_free(tree->idom);
	cw_flat_free(tree->retained);
	free(tree->live);
	cw_damage_deinit(&tree->damage);
	free(tree);
}

static void *build_dominators(void *owner, struct cw_job *job, struct cw_error *error)
{
	const struct cw_numbering *numbering = cw_numbering(owner, job, error);
	const struct cw_edges *edges = numbering ? cw_edges(owner, job, error) : NULL;
	if (!edges)
		return NULL;
	uint64_t need = (uint64_t)BYTES_PER_OBJECT * numbering->count;
	struct cw_dominators *tree = cw_alloc(1, sizeof *tree);
	*tree = (struct cw_dominators){numbering, edges, cw_unseen_objects(numbering, need, job, error)};
	struct search search = {tree, *numbering, tree->node_of, .reader = {edges}};
	bool is_done = tree->node_of && cw_idoms_init(&search.idoms, numbering->count, need, error) &&
		       (search_all(&search, job) || cw_job_goes_on(job, error)) &&
		       cw_idoms_solve(&search.idoms, job, error);
	free(search.steps);
	for (size_t i = 0; i < CW_COUNT(search.deferred); i++)
		free(search.deferred[i].items);
	cw_flat_free(search.idoms.others);
	tree->count = search.idoms.count;
	tree->idom = search.idoms.idom;
	tree->retained = (uint64_t *)search.idoms.forest;
	cw_damage_merge(&tree->damage, &numbering->census->damage);
	cw_damage_merge(&tree->damage, &edges->damage);
	cw_damage_note(&tree->damage, "references", &search.reader.fault);
	cw_damage_merge(&tree->damage, &search.dangling);
	cw_damage_deinit(&search.dangling);
	if (is_done && add_up(owner, tree, job, error))
		return tree;
	destroy_dominators(tree);
	return NULL;
}

static const struct cw_recipe recipe = {build_dominators, destroy_dominators};

const struct cw_dominators *cw_dominators(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error)
{
	return cw_store_get(runtime->store, &recipe, job, error);
}

const struct cw_dominators *cw_dominators_peek(struct cw_runtime *runtime)
{
	return cw_store_peek(runtime->store, &recipe);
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
	enum cw_strength strength = cw_node_strength(tree, node);
	return node && strength != CW_WEAK && strength != CW_PHANTOM;
}
