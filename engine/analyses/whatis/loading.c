#include "analyses/whatis/loading.h"

#include "native/native.h"

const struct cw_symbols *cw_whatis_symbols(struct cw_module *module, uint64_t addr, struct cw_deferral *deferral)
{
	if (module->has_symbols || !deferral)
		return cw_module_symbols(module);

	deferral->addr = addr;
	return NULL;
}

struct stack_cache {
	size_t thread_count;
	struct kept_stacks {
		_Atomic(struct cw_stack *) java, with_machine_frames;
	} * by_thread;
};

static void *build_cache(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	const struct cw_runtime *runtime = owner;

	struct stack_cache *cache = cw_alloc(1, sizeof *cache);
	cache->thread_count = cw_threads(runtime->model)->list.count;
	cache->by_thread = cw_alloc(cache->thread_count, sizeof *cache->by_thread);
	return cache;
}

static void destroy_stack(struct cw_stack *stack)
{
	if (stack)
		cw_stack_deinit(stack);
	free(stack);
}

static void destroy_cache(void *result)
{
	struct stack_cache *cache = result;
	for (size_t i = 0; i < cache->thread_count; i++) {
		destroy_stack(cache->by_thread[i].java);
		destroy_stack(cache->by_thread[i].with_machine_frames);
	}
	free(cache->by_thread);
	free(cache);
}

static struct cw_stack *walk_stack(struct cw_runtime *runtime, const struct cw_thread *thread, bool is_native)
{
	struct cw_stack *stack = cw_alloc(1, sizeof *stack);
	stack->skips_native_lines = true;
	cw_thread_stack(runtime->model, thread, true, stack);
	if (is_native)
		cw_stack_add_machine_frames(runtime, thread, stack);
	return stack;
}

const struct cw_stack *cw_whatis_stack(struct cw_runtime *runtime, const struct cw_place *place, uint64_t addr,
				       struct cw_deferral *deferral)
{
	static const struct cw_recipe recipe = {build_cache, destroy_cache};
	const struct cw_threads *threads = cw_threads(runtime->model);
	const struct cw_thread *thread = cw_thread_at(threads, place->subject);
	if (!thread)
		return NULL;

	struct stack_cache *cache = cw_store_get(runtime->store, &recipe, NULL, NULL);
	struct kept_stacks *both = &cache->by_thread[thread - threads->list.items];
	bool is_native = place->low == thread->native_stack_low;
	_Atomic(struct cw_stack *) *kept = is_native ? &both->with_machine_frames : &both->java;
	if (*kept)
		return *kept;
	if (deferral) {
		deferral->addr = addr;
		return NULL;
	}

	/* Two threads may walk it at once, and the first to finish wins. */
	struct cw_stack *stack = walk_stack(runtime, thread, is_native);
	struct cw_stack *none = NULL;
	if (!atomic_compare_exchange_strong(kept, &none, stack))
		destroy_stack(stack);
	return *kept;
}
