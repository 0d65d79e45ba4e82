/*
 * In a cache of Guava's, the first thread to ask for a key loads its value, and the others wait for a future. Only the
 * loader's frames say who that is (LoadingValueReference, in com/google/common/cache/LocalCache.java).
 */
#include "analyses/threads/places.h"
#include "analyses/threads/waits.h"
#include "base/scope.h"
#include "model/objects.h"

static const char load_class[] = "LocalCache$LoadingValueReference";

static bool has_frame_of_load(const struct cw_waits *waits, const struct cw_thread *thread, const char *method)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(waits->model, thread, false, &stack);
	return cw_stack_is_in(&stack, load_class, method);
}

static bool may_await_load(const struct cw_waits *waits, const struct cw_awaited *awaited)
{
	const struct cw_class *class =
		awaited->kind == CW_AWAITS_FUTURE ? cw_object_class(waits->model, awaited->object) : NULL;
	return class && cw_ends_with(class->name, "util.concurrent.SettableFuture");
}

/* One load may need another. */
static void note_loads(const struct cw_waits *waits, const struct cw_thread *thread, struct cw_table *loaders)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(waits->model, thread, true, &stack);

	CW_EACH (frame, &stack.frames) {
		if (!cw_frame_is_in(frame, load_class, "loadFuture"))
			continue;

		uint64_t load = cw_object_in_frame(waits->model, &stack, frame, frame->method.class->name);
		uint64_t future = cw_object_get(waits->model, load, "futureValue", CW_IGNORE_FAULT);
		if (future)
			cw_table_put(loaders, future, thread);
	}
}

/* Slots are slow to read, and few threads load. */
static void find_loaders(const struct cw_waits *waits, struct cw_table *loaders, const struct cw_job *job)
{
	CW_EACH (thread, &waits->threads->list)
		if (!cw_job_cancelled(job) && has_frame_of_load(waits, thread, "loadFuture"))
			note_loads(waits, thread, loaders);
}

void cw_settle_cache_loads(struct cw_waits *waits, const struct cw_job *job)
{
	CW_SCOPED(cw_table_deinit) struct cw_table loaders = {0};
	bool has_searched = false;

	for (size_t i = 0; i < waits->threads->list.count && !cw_job_cancelled(job); i++) {
		struct cw_awaited *awaited = &waits->awaited[i];
		if (!may_await_load(waits, awaited))
			continue;

		if (!has_searched && has_frame_of_load(waits, &waits->threads->list.items[i], "waitForValue")) {
			find_loaders(waits, &loaders, job);
			has_searched = true;
		}

		const struct cw_thread *loader = cw_table_get(&loaders, awaited->object);
		if (loader) {
			awaited->kind = CW_AWAITS_CACHE_LOAD;
			cw_set_keyholder(waits, awaited, loader->addr, CW_HOLD_RUNS);
		}
	}
}
