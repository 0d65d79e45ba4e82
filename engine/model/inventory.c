#include "model/inventory.h"

#include "model/source.h"

static void destroy_inventory(void *result)
{
	struct cw_inventory *inventory = result;
	CW_VECTOR_DEINIT(&inventory->chunks);
	cw_damage_deinit(&inventory->damage);
	free(inventory);
}

static void *build_inventory(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct cw_inventory *inventory = cw_alloc(1, sizeof *inventory);
	inventory->model = owner;
	if (inventory->model->source->inventory.take(owner, inventory, job, error))
		return inventory;

	destroy_inventory(inventory);
	return NULL;
}

static const struct cw_recipe recipe = {build_inventory, destroy_inventory};

const struct cw_inventory *cw_inventory(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	return cw_store_get(model->store, &recipe, job, error);
}

const struct cw_inventory *cw_inventory_peek(struct cw_model *model)
{
	return cw_store_peek(model->store, &recipe);
}

void cw_inventory_walk(const struct cw_inventory *inventory, size_t chunk, cw_object_batch *visit, void *context)
{
	if (inventory->chunks.items[chunk].count)
		inventory->model->source->inventory.walk(inventory, chunk, visit, context);
}

bool cw_inventory_object_holding(const struct cw_inventory *inventory, uint64_t addr, struct cw_object *object)
{
	return inventory->model->source->inventory.object_holding(inventory, addr, object);
}

struct numbered_walk {
	const struct cw_inventory *inventory;
	cw_numbered_batch *visit;
	void *context;
	struct cw_job *job;

	/* Each chunk gets a copy with these set. */
	unsigned worker;
	uint64_t next, end;
};

static void number_batch(void *context, const struct cw_object *objects, size_t count)
{
	struct numbered_walk *walk = context;

	/* More than were counted means that the file has changed. */
	count = CW_MIN(count, walk->end - walk->next);
	walk->visit(walk->context, walk->worker, walk->next, objects, count);
	walk->next += count;
}

static void walk_chunk(void *context, unsigned worker, size_t index)
{
	struct numbered_walk walk = *(struct numbered_walk *)context;
	const struct cw_chunk *chunk = &walk.inventory->chunks.items[index];
	walk.worker = worker;
	walk.next = chunk->first;
	walk.end = chunk->first + chunk->count;

	cw_inventory_walk(walk.inventory, index, number_batch, &walk);
	cw_job_advance(walk.job, 1);
}

bool cw_walk_numbered(const struct cw_inventory *inventory, cw_numbered_batch *visit, void *context, const char *stage,
		      struct cw_job *job, struct cw_error *error)
{
	struct numbered_walk walk = {.inventory = inventory, .visit = visit, .context = context, .job = job};
	if (!cw_model_prepare(inventory->model, CW_READY_INDEXED, job, error))
		return false;

	cw_job_stage(job, stage, inventory->chunks.count);
	cw_parallel(inventory->model->workers, inventory->chunks.count, walk_chunk, &walk, job);
	return cw_job_goes_on(job, error);
}
