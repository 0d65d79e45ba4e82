#include "analyses/graph/adding_up.h"

#include "base/scope.h"

enum { CHECK_EVERY = 1 << 16 };

/* Most objects are alive, so it is the others that are tallied, and taken off the inventory. */
struct sizing {
	struct cw_dominators *tree;
	size_t class_count;
	struct cw_tally *dead; /* by worker, then class */
};

static void note_sizes(void *context, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	const struct sizing *sizing = context;
	const struct cw_dominators *tree = sizing->tree;
	const uint32_t *nodes = tree->node_of + first, strong_end = tree->ends[CW_STRONG];
	const struct cw_sizes retained = tree->retained;
	struct cw_tally *dead = sizing->dead + worker * sizing->class_count;

	for (size_t i = 0; i < count; i++) {
		uint32_t node = nodes[i];
		bool is_reached = !(node & CW_UNSEEN);
		if (is_reached)
			cw_size_set(retained, node, objects[i].size);
		if (node >= strong_end && !(is_reached && cw_node_is_live(tree, node)))
			cw_tally_add(&dead[objects[i].class->index], (struct cw_tally){1, objects[i].size});
	}
}

static void tally_live(const struct sizing *sizing, unsigned workers)
{
	struct cw_dominators *tree = sizing->tree;
	tree->live = cw_alloc(sizing->class_count, sizeof *tree->live);
	for (size_t i = 0; i < sizing->class_count; i++) {
		tree->live[i] = tree->numbering->inventory->by_class[i];
		for (unsigned worker = 0; worker < workers; worker++) {
			tree->live[i].count -= sizing->dead[worker * sizing->class_count + i].count;
			tree->live[i].bytes -= sizing->dead[worker * sizing->class_count + i].bytes;
		}
		cw_tally_add(&tree->total_live, tree->live[i]);
	}
}

/* A dominator comes before its nodes, so one pass backwards does it. The top counts only the strongly held. */
static void pass_sizes_up(const struct cw_dominators *tree, struct cw_job *job)
{
	const uint32_t *idom = tree->idom, strong_end = tree->ends[CW_STRONG];
	const struct cw_sizes retained = tree->retained;
	for (uint32_t node = tree->count - 1; node && (node % CHECK_EVERY || !cw_job_cancelled(job)); node--)
		if (node < strong_end || idom[node])
			cw_size_add(retained, idom[node], cw_size_at(retained, node));
}

bool cw_add_up_tree(struct cw_dominators *tree, uint64_t whole_job, struct cw_job *job, struct cw_error *error)
{
	const struct cw_inventory *inventory = tree->numbering->inventory;
	if (!cw_sizes_init(&tree->retained, tree->count, inventory->total.bytes, whole_job, error))
		return false;

	unsigned workers = cw_model_workers(inventory->model);
	size_t class_count = cw_classes(inventory->model)->count;
	CW_SCOPED_MEMORY struct cw_tally *dead = cw_alloc(workers * class_count, sizeof *dead);
	struct sizing sizing = {tree, class_count, dead};

	if (cw_walk_numbered(inventory, note_sizes, &sizing, "adding up sizes", job, error)) {
		tally_live(&sizing, workers);
		pass_sizes_up(tree, job);
	}
	return cw_job_goes_on(job, error);
}
