/*
 * A search from the members takes each edge that it follows off its target's count of holds. Whatever is left with a
 * hold is held from outside, and so is all that it leads to without passing a member. The rest is retained.
 */
#include "analyses/graph/together.h"

#include "base/flat.h"
#include "base/scope.h"

enum state { UNTOUCHED, MEMBER, REACHED, ESCAPED };

/* So many holds that they are never counted down: a root's. */
#define HELD_BY_ROOT UINT32_C(0x80000000)

struct cw_scales {
	const struct cw_dominators *tree;
	uint32_t *holds;		/* by node: the edges that hold it as strongly as it is held at all */
	uint8_t *states;		/* by node */
	struct cw_edge_reader *readers; /* by worker */

	CW_VECTOR(struct reached {
		uint64_t addr, size;
		uint32_t node, class_index;
		uint32_t holds; /* as they were before */
	}) reached;
	cw_addresses escaping;
	struct cw_error problem; /* those two vectors are of base/flat.h */
};

/* The target's node if the edge is one of its holds, else 0. */
static uint32_t held_node(const struct cw_dominators *tree, uint32_t holder, const struct cw_target *target)
{
	uint32_t node = cw_node_at(tree, target->addr);
	enum cw_strength of_holder = cw_node_strength(tree, holder), of_edge = target->strength;
	return node && CW_MAX(of_holder, of_edge) <= cw_node_strength(tree, node) ? node : 0;
}

struct counting {
	struct cw_scales *scales;
	uint32_t first;
};

static void count_targets(void *context, const struct cw_target *targets, size_t count)
{
	const struct counting *counting = context;
	const struct cw_dominators *tree = counting->scales->tree;

	for (const struct cw_target *target = targets; target < targets + count; target++) {
		uint32_t holder = tree->node_of[counting->first + target->tag];
		uint32_t node = holder & CW_UNSEEN ? 0 : held_node(tree, holder, target);
		if (node)
			__atomic_fetch_add(&counting->scales->holds[node], 1, __ATOMIC_RELAXED);
	}
}

static void count_holds(void *context, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	struct cw_scales *scales = context;
	struct cw_edge_reader reader = scales->readers[worker];
	cw_visit_targets_of(&reader, objects, count, count_targets, &(struct counting){scales, first});
	scales->readers[worker] = reader;
}

struct cw_scales *cw_scales_create(const struct cw_dominators *tree, struct cw_job *job, struct cw_error *error)
{
	unsigned workers = cw_model_workers(tree->edges->model);
	struct cw_scales *scales = cw_alloc(1, sizeof *scales);
	scales->tree = tree;
	scales->readers = cw_alloc(workers, sizeof *scales->readers);
	for (unsigned i = 0; i < workers; i++)
		scales->readers[i].edges = tree->edges;

	size_t size = tree->count * (sizeof *scales->holds + sizeof *scales->states);
	scales->holds = cw_flat_alloc(size, size, error);
	if (!scales->holds ||
	    !cw_walk_numbered(tree->numbering->inventory, count_holds, scales, "counting references", job, error)) {
		cw_scales_destroy(scales);
		return NULL;
	}
	scales->states = (uint8_t *)(scales->holds + tree->count);

	CW_EACH (root, &tree->edges->roots) {
		uint32_t node = cw_node_at(tree, root->target);
		if (node && root->strength <= cw_node_strength(tree, node))
			scales->holds[node] |= HELD_BY_ROOT;
	}
	return scales;
}

void cw_scales_destroy(struct cw_scales *scales)
{
	if (!scales)
		return;

	for (unsigned i = 0; i < cw_model_workers(scales->tree->edges->model); i++)
		cw_edge_reader_deinit(&scales->readers[i]);
	free(scales->readers);
	cw_flat_free(scales->holds);
	CW_FLAT_DEINIT(&scales->reached);
	CW_FLAT_DEINIT(&scales->escaping);
	free(scales);
}

static void reach(struct cw_scales *scales, uint64_t addr, uint32_t node, enum state state)
{
	struct cw_object object;
	if (scales->states[node] != UNTOUCHED ||
	    !cw_object_at(scales->tree->edges->model, addr, &object, CW_IGNORE_FAULT))
		return;

	struct reached reached = {.addr = addr,
				  .size = object.size,
				  .node = node,
				  .class_index = object.class->index,
				  .holds = scales->holds[node]};
	scales->states[node] = state;
	(void)CW_FLAT_PUSH(&scales->reached, &scales->problem, reached);
}

/* As held_node, for the edges that retain. A target's tag is its holder's node. */
static uint32_t retained_node(const struct cw_scales *scales, const struct cw_target *target)
{
	return target->strength == CW_STRONG ? held_node(scales->tree, target->tag, target) : 0;
}

static void reach_targets(void *context, const struct cw_target *targets, size_t count)
{
	struct cw_scales *scales = context;
	for (const struct cw_target *target = targets; target < targets + count; target++) {
		uint32_t node = retained_node(scales, target);
		if (!node || scales->holds[node] & HELD_BY_ROOT)
			continue;
		reach(scales, target->addr, node, REACHED);
		if (scales->states[node] == REACHED)
			scales->holds[node]--;
	}
}

static void escape(struct cw_scales *scales, uint64_t addr, uint32_t node)
{
	if (scales->states[node] != REACHED)
		return;
	scales->states[node] = ESCAPED;
	(void)CW_FLAT_PUSH(&scales->escaping, &scales->problem, addr);
}

static void escape_targets(void *context, const struct cw_target *targets, size_t count)
{
	for (const struct cw_target *target = targets; target < targets + count; target++)
		escape(context, target->addr, retained_node(context, target));
}

static bool can_go_on(const struct cw_scales *scales, const struct cw_job *job)
{
	return !scales->problem.status && !cw_job_cancelled(job);
}

static void take_out_escapes(struct cw_scales *scales, struct cw_job *job)
{
	CW_EACH (reached, &scales->reached)
		if (scales->holds[reached->node])
			escape(scales, reached->addr, reached->node);

	while (scales->escaping.count && can_go_on(scales, job)) {
		uint64_t addr = scales->escaping.items[--scales->escaping.count];
		const struct cw_class *class = cw_object_class(scales->tree->edges->model, addr);
		if (!class)
			continue;
		struct cw_holder holder = {
			.addr = addr, .class_index = class->index, .tag = cw_node_at(scales->tree, addr)};
		cw_visit_targets(scales->readers, &holder, 1, escape_targets, scales);
	}
}

bool cw_retained_together(struct cw_scales *scales, const uint64_t *members, size_t count, uint64_t *bytes,
			  struct cw_job *job, struct cw_error *error)
{
	scales->reached.count = 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t node = cw_node_at(scales->tree, members[i]);
		if (node)
			reach(scales, members[i], node, MEMBER);
	}

	for (size_t i = 0; i < scales->reached.count && can_go_on(scales, job); i++) {
		const struct reached *next = &scales->reached.items[i];
		struct cw_holder holder = {.addr = next->addr, .class_index = next->class_index, .tag = next->node};
		cw_visit_targets(scales->readers, &holder, 1, reach_targets, scales);
	}
	take_out_escapes(scales, job);

	*bytes = 0;
	CW_EACH (reached, &scales->reached) {
		if (scales->states[reached->node] != ESCAPED)
			*bytes += reached->size;
		scales->states[reached->node] = UNTOUCHED;
		scales->holds[reached->node] = reached->holds;
	}
	if (scales->problem.status)
		return cw_error_set(error, scales->problem.status, "%s", scales->problem.message);
	return cw_job_goes_on(job, error);
}

static void *build_numbers(void *owner, struct cw_job *job, struct cw_error *error)
{
	const struct cw_dominators *tree = cw_dominators(owner, job, error);
	size_t size = tree ? tree->count * sizeof(uint32_t) : 0;
	uint32_t *numbers = tree ? cw_flat_alloc(size, size, error) : NULL;

	for (uint32_t number = 0; numbers && number < tree->numbering->count; number++) {
		if (!(tree->node_of[number] & CW_UNSEEN))
			numbers[tree->node_of[number]] = number;
		if (number % UINT16_MAX == 0 && !cw_job_goes_on(job, error)) {
			cw_flat_free(numbers);
			return NULL;
		}
	}
	return numbers;
}

const uint32_t *cw_numbers_by_node(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_numbers, cw_flat_free};
	return cw_store_get(cw_model_store(model), &recipe, job, error);
}
