/* The list of threads, and which stack belongs to each. */
#include "openj9/threads/threads.h"

#include "base/limits.h"
#include "model/inspector.h"
#include "openj9/locks.h"
#include "openj9/threads/stack.h"
#include "openj9/threads/traces.h"
#include "vm/frames.h"

/* The VM records only its size, so it is found as the mapping that holds something known to lie on it. */
static void find_native_stack(const struct cw_j9 *j9, struct cw_ptr vm_thread, struct cw_thread *thread)
{
	enum { PAGE = 4096 };
	uint64_t entry_storage = cw_ptr_get(vm_thread, "entryLocalStorage", CW_IGNORE_FAULT);
	uint64_t handle = cw_ptr_get(vm_thread, "osThread->handle", CW_IGNORE_FAULT);
	const struct cw_segment *segment = cw_dump_segment_at(j9->dump, entry_storage ? entry_storage : handle);
	if (!segment)
		return;

	/* Neighbouring stacks may share a mapping. A pthread's handle is its control block, at the top of its own. */
	bool holds_handle = handle >= segment->low && handle < segment->high;
	uint64_t high = holds_handle ? CW_MIN(segment->high, CW_ALIGN_UP(handle + 1, PAGE) + PAGE) : segment->high;

	uint64_t size = cw_ptr_get(vm_thread, "osThread->stacksize", CW_IGNORE_FAULT);
	thread->native_stack_high = high;
	thread->native_stack_low = size && size < high - segment->low ? high - size : segment->low;
}

static const char *name_of(const struct cw_j9 *j9, struct cw_ptr vm_thread, struct cw_thread *thread,
			   struct cw_arena *arena)
{
	const char *name = cw_ptr_get_string(vm_thread, "omrVMThread->threadName", arena, CW_IGNORE_FAULT);
	if ((name && *name) || !thread->object)
		return name;

	uint64_t string =
		cw_inherited_get(j9->runtime->model, thread->object, "java.lang.Thread", "name", &thread->fault);
	return cw_string_copy(j9->runtime->model, string, arena, &thread->fault);
}

/* The VM's fault handler leaves a record that starts with the signal's ucontext_t (vm/gphandle.c). */
static uint64_t crash_context_of(const struct cw_j9 *j9, struct cw_ptr vm_thread)
{
	if (cw_ptr_get(j9->ras, "crashInfo->failingThread", CW_IGNORE_FAULT) != vm_thread.addr)
		return 0;
	return cw_ptr_word_at(cw_ptr_follow(vm_thread, "gpInfo"), 0, CW_IGNORE_FAULT);
}

/* Adds a platform thread, and the virtual thread that it carries, if any. */
static void add_thread(const struct cw_j9 *j9, struct cw_threads *threads, struct cw_ptr vm_thread)
{
	struct cw_thread thread = {.addr = vm_thread.addr};
	struct cw_fault *fault = &thread.fault;

	/* From Java 19 `threadObject` is whichever runs now, and the platform thread's own has another member. */
	uint64_t running = cw_ptr_get(vm_thread, "threadObject", fault);
	uint64_t carrier = cw_ptr_get(vm_thread, "carrierThreadObject", CW_IGNORE_FAULT);
	thread.object = carrier ? carrier : running;

	thread.os_id = cw_ptr_get(vm_thread, "osThread->tid", fault);
	thread.name = name_of(j9, vm_thread, &thread, &threads->arena);
	thread.is_daemon = cw_ptr_get(vm_thread, "privateFlags", fault) &
			   cw_types_constant(j9->types, "J9_PRIVATE_FLAGS_DAEMON_THREAD", fault);
	thread.context = crash_context_of(j9, vm_thread);

	cw_j9_stack_bounds(vm_thread, &thread.stack_low, &thread.stack_high, fault);
	find_native_stack(j9, vm_thread, &thread);
	cw_j9_read_state(j9, &thread, &threads->arena);

	if (running && running != thread.object)
		cw_threads_add_virtual(j9->runtime->model, threads, running, &thread);
	CW_PUSH(&threads->list, thread);
}

static void load(struct cw_runtime *runtime, struct cw_threads *threads)
{
	CW_J9_EACH_THREAD (list, runtime->vm, &threads->damage) {
		if (list.count > CW_LIMIT_THREADS) {
			struct cw_fault too_many = {CW_FAULT_CORRUPT, list.node.addr, "more threads than the limit"};
			cw_damage_note(&threads->damage, "thread list", &too_many);
			break;
		}
		add_thread(runtime->vm, threads, list.node);
	}
	cw_j9_add_unmounted_threads(runtime->vm, threads);
}

static void walk_unmounted(const struct cw_j9 *j9, const struct cw_thread *thread, struct cw_stack *stack)
{
	struct cw_fault fault = {0};
	uint64_t object = cw_object_get(j9->runtime->model, thread->object, "cont", &fault);
	struct cw_ptr continuation = cw_j9_unmounted_stack(j9, object, &fault);

	cw_stack_add_broken(stack, &fault);
	if (!cw_ptr_is_null(continuation) && !cw_failed(&fault))
		cw_j9_walk_continuation(j9, continuation, stack);
}

/*
 * Mounting swaps the two stacks: the J9VMThread then has the virtual thread's, and the continuation the carrier's
 * (swapFieldsWithContinuation in oti/ContinuationHelpers.hpp).
 */
static void walk_stack(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_stack *stack)
{
	const struct cw_j9 *j9 = runtime->vm;

	if (thread->is_virtual && !thread->partner) {
		walk_unmounted(j9, thread, stack);
	} else if (thread->is_virtual) {
		cw_j9_walk_thread(j9, cw_thread_at(cw_threads(runtime->model), thread->partner), stack);
	} else if (thread->partner) {
		struct cw_ptr put_away =
			cw_ptr_follow(cw_j9_ptr(j9, "J9VMThread", thread->addr), "currentContinuation");
		if (!cw_ptr_is_null(put_away))
			cw_j9_walk_continuation(j9, put_away, stack);
	} else {
		cw_j9_walk_thread(j9, thread, stack);
	}
}

const struct cw_thread_ops cw_j9_thread_ops = {
	.load = load,
	.stack = walk_stack,
	.locks = cw_j9_list_locks,
	.cause = cw_j9_find_cause,
	.code_at = cw_j9_code_at,
	.traced_frames = cw_j9_add_traced_frames,
	.thread_type = "J9VMThread",
	.monitor_type = "J9ThreadMonitor",
};
