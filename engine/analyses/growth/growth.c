#include "analyses/growth/views.h"
#include "vm/runtime.h"

struct cw_comparison *cw_comparison_create(struct cw_runtime *before, struct cw_runtime *after)
{
	struct cw_comparison *comparison = cw_alloc(1, sizeof *comparison);
	*comparison = (struct cw_comparison){
		.runtimes = {before, after},
		.models = {before->model, after->model},
		.store = cw_store_create(comparison),
	};
	return comparison;
}

void cw_comparison_destroy(struct cw_comparison *comparison)
{
	if (comparison)
		cw_store_destroy(comparison->store);
	free(comparison);
}

struct cw_growth_row *cw_growth_row_named(struct cw_growth_work *work, const char *name)
{
	struct cw_growth *growth = work->growth;
	size_t number = (uintptr_t)cw_name_table_get(&work->row_numbers, name);
	if (!number) {
		name = cw_arena_copy(&growth->arena, name);
		CW_PUSH(&growth->rows, (struct cw_growth_row){.name = name});
		number = growth->rows.count;
		cw_name_table_put(&work->row_numbers, name, (void *)number);
	}
	return &growth->rows.items[number - 1];
}

bool cw_growth_fail(struct cw_growth_work *work, enum cw_side side)
{
	struct cw_error cause = *work->error;
	if (side == CW_BEFORE && cause.status != CW_CANCELLED)
		cw_error_set(work->error, cause.status, "baseline: %s", cause.message);
	return false;
}

struct helper {
	struct cw_model *model;
	struct cw_job job;
};

static void *build_tree_aside(void *context)
{
	struct helper *helper = context;
	cw_dominators(helper->model, &helper->job, NULL);
	return NULL;
}

static bool get_tree(struct cw_growth_work *work, enum cw_side side, const struct cw_dominators *trees[CW_SIDES])
{
	struct cw_model *model = work->comparison->models[side];
	trees[side] =
		cw_model_needs_java(model, "heap", work->error) ? cw_dominators(model, work->job, work->error) : NULL;
	return trees[side] || cw_growth_fail(work, side);
}

/* Most of a tree is one thread's work. Asking for the tree that the helper is building waits for it. */
bool cw_growth_trees(struct cw_growth_work *work, const struct cw_dominators *trees[CW_SIDES])
{
	struct helper helper = {.model = work->comparison->models[CW_BEFORE]};
	pthread_t thread;
	bool has_helper = cw_model_workers(helper.model) > 1 && cw_model_has_java(helper.model) &&
			  cw_start_thread(&thread, NULL, build_tree_aside, &helper) == 0;

	bool has_both = get_tree(work, CW_AFTER, trees) && get_tree(work, CW_BEFORE, trees);
	helper.job.cancel = true;
	if (has_helper)
		pthread_join(thread, NULL);

	work->growth->has_used_graph = true;
	return has_both;
}

static int largest_growth_first(const void *left, const void *right)
{
	const struct cw_growth_row *a = left, *b = right;
	if (cw_change(a->amount) != cw_change(b->amount))
		return CW_ORDER(cw_change(b->amount), cw_change(a->amount));
	return strcmp(a->name, b->name);
}

static void rank_rows(struct cw_growth *growth)
{
	size_t kept = 0;
	CW_EACH (row, &growth->rows)
		if (cw_change(row->amount) || cw_change(row->count))
			growth->rows.items[kept++] = *row;

	growth->rows.count = kept;
	cw_sort(growth->rows.items, kept, sizeof *growth->rows.items, largest_growth_first);
}

static void destroy_growth(void *result)
{
	struct cw_growth *growth = result;
	CW_VECTOR_DEINIT(&growth->rows);
	CW_VECTOR_DEINIT(&growth->parts);
	CW_VECTOR_DEINIT(&growth->moves);
	CW_EACH_SIDE (side)
		cw_damage_deinit(&growth->damage[side]);
	cw_arena_deinit(&growth->arena);
	free(growth);
}

static void *build_view(void *comparison, bool (*compare)(struct cw_growth_work *), struct cw_job *job,
			struct cw_error *error)
{
	struct cw_growth_work work = {comparison, cw_alloc(1, sizeof *work.growth), .job = job, .error = error};
	bool is_built = compare(&work) && cw_job_goes_on(job, error);
	cw_name_table_deinit(&work.row_numbers);
	if (!is_built) {
		destroy_growth(work.growth);
		return NULL;
	}

	rank_rows(work.growth);
	return work.growth;
}

#define VIEW_BUILDER(subject)                                                                                          \
	static void *build_##subject(void *owner, struct cw_job *job, struct cw_error *error)                          \
	{                                                                                                              \
		return build_view(owner, cw_compare_##subject, job, error);                                            \
	}
VIEW_BUILDER(classes)
VIEW_BUILDER(holders)
VIEW_BUILDER(loaders)
VIEW_BUILDER(threads)
VIEW_BUILDER(memory)

const struct cw_growth *cw_growth(struct cw_comparison *comparison, enum cw_growth_view view, struct cw_job *job,
				  struct cw_error *error)
{
	static const struct cw_recipe recipes[CW_GROWTH_VIEWS] = {
		[CW_BY_CLASS] = {build_classes, destroy_growth},  [CW_BY_HOLDER] = {build_holders, destroy_growth},
		[CW_BY_LOADER] = {build_loaders, destroy_growth}, [CW_BY_THREAD] = {build_threads, destroy_growth},
		[CW_BY_MEMORY] = {build_memory, destroy_growth},
	};
	return cw_store_get(comparison->store, &recipes[view], job, error);
}
