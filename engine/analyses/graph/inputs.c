#include "analyses/graph/inputs.h"

#include "base/flat.h"

struct helper {
	struct cw_model *model;
	struct cw_job job;
	pthread_t thread;
};

static void *read_roots(void *argument)
{
	struct helper *helper = argument;
	cw_edges(helper->model, &helper->job, NULL);
	return NULL;
}

bool cw_get_graph_inputs(struct cw_model *model, struct cw_graph_inputs *inputs, struct cw_job *job,
			 struct cw_error *error)
{
	struct helper helper = {.model = model};
	bool has_helper =
		cw_model_workers(model) > 1 && cw_start_thread(&helper.thread, NULL, read_roots, &helper) == 0;

	inputs->numbering = cw_numbering(model, job, error);
	inputs->edges = inputs->numbering ? cw_edges(model, job, error) : NULL;

	helper.job.cancel = true;
	if (has_helper)
		pthread_join(helper.thread, NULL);
	return inputs->edges;
}

void cw_restate_need(struct cw_model *model, unsigned object_bytes, unsigned edge_bytes, struct cw_error *error)
{
	enum { HEAP_BYTES_FOR_ONE_OF_NUMBERING = 42 };
	const struct cw_inventory *inventory = cw_flat_has_refused(error) ? cw_inventory_peek(model) : NULL;
	if (!inventory)
		return;

	const struct cw_edges *edges = edge_bytes ? cw_edges(model, NULL, NULL) : NULL;
	uint64_t need =
		inventory->total.bytes / HEAP_BYTES_FOR_ONE_OF_NUMBERING + object_bytes * inventory->total.count;
	cw_flat_restate(error, need + (edges ? edge_bytes * cw_estimate_edges(inventory, edges) : 0));
}

uint64_t cw_estimate_edges(const struct cw_inventory *inventory, const struct cw_edges *edges)
{
	uint64_t count = 0;
	for (size_t i = 0; i < cw_classes(edges->model)->count; i++) {
		const struct cw_edge_plan *plan = &edges->plans[i];
		struct cw_tally tally = inventory->by_class[i];
		count += plan->is_array ? tally.bytes / sizeof(uint32_t)
					: tally.count * (plan->field_count + plan->is_special);
	}
	return count;
}
