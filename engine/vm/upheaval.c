#include "vm/upheaval.h"

#include "base/store.h"
#include "vm/heap_ops.h"

struct finding {
	const char *upheaval;
};

static void *survey_heap(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct cw_heap heap = cw_heap_borrow(cw_heap(owner));
	heap.ops->survey(&heap, job);
	const char *upheaval = heap.unreliable;
	cw_heap_give_back(&heap);
	if (!cw_job_goes_on(job, error))
		return NULL;

	struct finding *finding = cw_alloc(1, sizeof *finding);
	finding->upheaval = upheaval;
	return finding;
}

const char *cw_heap_upheaval(struct cw_runtime *runtime, struct cw_job *job)
{
	const struct cw_heap *heap = cw_heap(runtime);
	bool only_survey_can_tell =
		heap->collection && !heap->unreliable && !heap->unwalkable && heap->ops && heap->ops->survey;
	if (!only_survey_can_tell)
		return heap->unreliable;

	static const struct cw_recipe recipe = {survey_heap, free};
	const struct finding *finding = cw_store_get(runtime->store, &recipe, job, NULL);
	return finding ? finding->upheaval : NULL;
}
