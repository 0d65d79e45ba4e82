#include "analyses/whatis/patience.h"

#include "native/native.h"

static _Thread_local uint64_t *missed_here;

void cw_whatis_never_wait(uint64_t *missed)
{
	missed_here = missed;
}

static bool may_wait(uint64_t addr)
{
	if (missed_here)
		*missed_here = addr;
	return !missed_here;
}

const struct cw_symbols *cw_whatis_symbols(struct cw_module *module, uint64_t addr)
{
	return module->has_symbols || may_wait(addr) ? cw_module_symbols(module) : NULL;
}

/* Two for each listed thread: its Java frames alone, and with the machine's. */
struct stacks {
	size_t count;
	_Atomic(struct cw_stack *) *items;
};

static void *build_stacks(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	struct stacks *stacks = cw_alloc(1, sizeof *stacks);
	const struct cw_runtime *runtime = owner;
	stacks->count = 2 * cw_threads(runtime->model)->list.count;
	stacks->items = cw_alloc(stacks->count, sizeof *stacks->items);
	return stacks;
}

static void destroy_stack(struct cw_stack *stack)
{
	if (stack)
		cw_stack_deinit(stack);
	free(stack);
}

static void destroy_stacks(void *result)
{
	struct stacks *stacks = result;
	for (size_t i = 0; i < stacks->count; i++)
		destroy_stack(stacks->items[i]);
	free(stacks->items);
	free(stacks);
}

const struct cw_stack *cw_whatis_stack(struct cw_runtime *runtime, const struct cw_place *place, uint64_t addr)
{
	static const struct cw_recipe recipe = {build_stacks, destroy_stacks};
	const struct cw_threads *threads = cw_threads(runtime->model);
	const struct cw_thread *thread = cw_thread_at(threads, place->subject);
	if (!thread)
		return NULL;
	bool is_native = place->low == thread->native_stack_low;
	struct stacks *stacks = cw_store_get(runtime->store, &recipe, NULL, NULL);
	_Atomic(struct cw_stack *) *kept = &stacks->items[2 * (thread - threads->list.items) + is_native];
	if (*kept || !may_wait(addr))
		return *kept;
	struct cw_stack *stack = cw_alloc(1, sizeof *stack), *none = NULL;
	stack->skips_native_lines = true;
	cw_thread_stack(runtime->model, thread, true, stack);
	if (is_native)
		cw_stack_add_machine_frames(runtime, thread, stack);
	if (!atomic_compare_exchange_strong(kept, &none, stack))
		destroy_stack(stack);
	return *kept;
}
