/*
 * Most objects are alive, and end where the next one starts, which the numbering knows. So only the chunks with many of
 * any other kind are walked again, and the live are tallied by taking the dead off the inventory.
 */
#include "analyses/graph/adding_up.h"

#include "analyses/graph/names.h"
#include "base/scope.h"

enum { CHECK_EVERY = 1 << 16, WORD_BITS = 64, WALKED_OBJECTS_FOR_ONE_READ = 16 };

struct sizing {
	struct cw_dominators *tree;
	const uint64_t *is_loose;
	size_t class_count;
	struct cw_tally *dead; /* by worker, then class */
	struct cw_job *job;
};

/* The objects [next, end) of one chunk. */
struct stretch {
	const struct sizing *sizing;
	struct cw_tally *dead;
	uint32_t next, end;
};

static void note_objects(void *context, const struct cw_object *objects, size_t count)
{
	struct stretch *stretch = context;
	const struct cw_dominators *tree = stretch->sizing->tree;
	const uint32_t *nodes = tree->node_of + stretch->next, strong_end = tree->ends[CW_STRONG];
	const struct cw_sizes retained = tree->retained;

	count = CW_MIN(count, stretch->end - stretch->next);
	stretch->next += count;
	for (size_t i = 0; i < count; i++) {
		bool is_reached = !(nodes[i] & CW_UNSEEN);
		if (is_reached)
			cw_size_set(retained, nodes[i], objects[i].size);
		if (nodes[i] >= strong_end && !(is_reached && cw_node_is_live(tree, nodes[i])))
			cw_tally_add(&stretch->dead[objects[i].class->index], (struct cw_tally){1, objects[i].size});
	}
}

/* Whether the chunk can do without a walk: all of it is held strongly, and few of its objects are loose. */
static bool is_plain(const struct sizing *sizing, uint32_t first, uint32_t end)
{
	const uint32_t *node_of = sizing->tree->node_of;
	uint32_t loose_count = 0, latest = 0;
	for (size_t word = first / WORD_BITS; word <= (end - 1) / WORD_BITS; word++)
		loose_count += __builtin_popcountll(sizing->is_loose[word]);
	if (sizing->tree->numbering->sorted || loose_count > (end - first) / WALKED_OBJECTS_FOR_ONE_READ)
		return false;

	/* Node 0 wraps round: it is left where a file that has shrunk no longer gave an object. */
	for (uint32_t number = first; number < end; number++)
		latest = CW_MAX(latest, node_of[number] - 1);
	return latest < sizing->tree->ends[CW_STRONG] - 1;
}

/* False if a loose object cannot be read by itself. */
static bool measure_gaps(const struct sizing *sizing, uint32_t first, uint32_t end)
{
	const struct cw_dominators *tree = sizing->tree;
	const uint32_t *node_of = tree->node_of;
	const uint64_t *is_loose = sizing->is_loose;
	const struct cw_sizes retained = tree->retained;

	struct cw_name_cursor names = cw_names_from(tree->numbering, first);
	uint64_t addr = cw_next_name(&names);
	for (uint32_t number = first; number < end; number++) {
		uint64_t next = number + 1 < end ? cw_next_name(&names) : 0, size = next - addr;
		if (CW_RARELY(is_loose[number / WORD_BITS] >> number % WORD_BITS & 1)) {
			struct cw_object object;
			if (!cw_object_at(tree->edges->model, addr, &object, CW_IGNORE_FAULT) || object.addr != addr)
				return false;
			size = object.size;
		}
		cw_size_set(retained, node_of[number], size);
		addr = next;
	}
	return true;
}

static void size_chunk(void *context, unsigned worker, size_t index)
{
	const struct sizing *sizing = context;
	const struct cw_inventory *inventory = sizing->tree->numbering->inventory;
	uint32_t first = inventory->chunks.items[index].first, end = first + inventory->chunks.items[index].count;

	struct stretch stretch = {sizing, sizing->dead + worker * sizing->class_count, first, end};
	if (first < end && !(is_plain(sizing, first, end) && measure_gaps(sizing, first, end)))
		cw_inventory_walk(inventory, index, note_objects, &stretch);
	cw_job_advance(sizing->job, 1);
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

bool cw_add_up_tree(struct cw_dominators *tree, const uint64_t *is_loose, uint64_t whole_job, struct cw_job *job,
		    struct cw_error *error)
{
	const struct cw_inventory *inventory = tree->numbering->inventory;
	if (!cw_sizes_init(&tree->retained, tree->count, inventory->total.bytes, whole_job, error))
		return false;

	unsigned workers = cw_model_workers(inventory->model);
	size_t class_count = cw_classes(inventory->model)->count;
	CW_SCOPED_MEMORY struct cw_tally *dead = cw_alloc(workers * class_count, sizeof *dead);
	struct sizing sizing = {tree, is_loose, class_count, dead, job};

	cw_job_stage(job, "adding up sizes", inventory->chunks.count);
	if (cw_parallel(workers, inventory->chunks.count, size_chunk, &sizing, job)) {
		tally_live(&sizing, workers);
		pass_sizes_up(tree, job);
	}
	return cw_job_goes_on(job, error);
}
