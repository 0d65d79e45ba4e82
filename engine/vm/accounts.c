#include "vm/extent_ops.h"

static void *build_metadata(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	struct cw_runtime *runtime = owner;
	const struct cw_classes *classes = cw_classes(runtime->model);
	struct cw_metadata *metadata = cw_alloc(1, sizeof *metadata);

	metadata->loader_count = classes->loader_count;
	metadata->by_loader = cw_alloc(classes->loader_count + 1, sizeof *metadata->by_loader);
	runtime->ops->memory->metadata(runtime, metadata);
	return metadata;
}

static void destroy_metadata(void *result)
{
	struct cw_metadata *metadata = result;
	free(metadata->by_loader);
	cw_damage_deinit(&metadata->damage);
	free(metadata);
}

/* NULL unless a JVM ran in this dump: an archive file has its classes, but no process. */
static const struct cw_memory_ops *ops_of_process(const struct cw_runtime *runtime)
{
	return runtime->dump->is_core ? runtime->ops->memory : NULL;
}

const struct cw_metadata *cw_metadata(struct cw_runtime *runtime)
{
	static const struct cw_recipe recipe = {build_metadata, destroy_metadata};
	return ops_of_process(runtime) ? cw_store_get(runtime->store, &recipe, NULL, NULL) : NULL;
}

bool cw_runtime_accounts(struct cw_runtime *runtime, enum cw_ledger ledger, struct cw_accounts *accounts)
{
	const struct cw_memory_ops *ops = ops_of_process(runtime);
	return ops && ops->ledgers[ledger] && ops->ledgers[ledger](runtime, accounts);
}

void cw_accounts_deinit(struct cw_accounts *accounts)
{
	CW_VECTOR_DEINIT(&accounts->list);
	cw_damage_deinit(&accounts->damage);
	cw_arena_deinit(&accounts->arena);
}

bool cw_runtime_call_sites(struct cw_runtime *runtime, struct cw_call_sites *sites)
{
	const struct cw_memory_ops *ops = ops_of_process(runtime);
	return ops && ops->call_sites && ops->call_sites(runtime, sites);
}

void cw_call_sites_deinit(struct cw_call_sites *sites)
{
	CW_VECTOR_DEINIT(&sites->list);
	cw_damage_deinit(&sites->damage);
	cw_arena_deinit(&sites->arena);
}
