/* Virtual threads that no platform thread carries. Each has its frames in a J9VMContinuation (from Java 19). */
#include "openj9/locks.h"
#include "openj9/threads/stack.h"
#include "openj9/threads/threads.h"

/* The state is flags, and above them the carrier's J9VMThread (isActive, isFullyMounted in
 * oti/ContinuationHelpers.hpp). */
struct cw_ptr cw_j9_unmounted_stack(const struct cw_j9 *j9, uint64_t continuation, struct cw_fault *fault)
{
	struct cw_model *model = j9->runtime->model;
	uint64_t state = cw_object_get(model, continuation, "state", fault);

	bool has_started = state & cw_types_constant(j9->types, "J9_GC_CONTINUATION_STATE_STARTED", fault);
	bool has_finished = state & cw_types_constant(j9->types, "J9_GC_CONTINUATION_STATE_FINISHED", fault);
	bool has_carrier = state & cw_j9_flag(j9, "J9_GC_CONTINUATION_STATE_CARRIERID_MASK");
	bool is_mounted = has_carrier && !(state & cw_j9_flag(j9, "J9_GC_CONTINUATION_STATE_PENDING_TO_BE_MOUNTED"));

	bool has_frames = has_started && !has_finished && !is_mounted;
	return cw_j9_ptr(j9, "J9VMContinuation", has_frames ? cw_object_get(model, continuation, "vmRef", fault) : 0);
}

/*
 * From Java 24 a virtual thread unmounts to enter a monitor or to wait on one, and leaves the object in its
 * continuation (preparePinnedVirtualThreadForUnmount in vm/ContinuationHelpers.cpp).
 */
static void find_awaited_monitor(const struct cw_j9 *j9, uint64_t continuation, struct cw_thread *thread)
{
	bool is_entering = thread->state == CW_THREAD_BLOCKED;
	bool is_in_wait = thread->jvmti_state & CW_STATE_IN_WAIT;
	if (!is_entering && !is_in_wait)
		return;

	thread->blocked_on = cw_object_get(j9->runtime->model, continuation, "blocker", &thread->fault);
	if (!thread->blocked_on)
		return;

	thread->wait = is_entering ? CW_WAIT_MONITOR : CW_WAIT_NOTIFY;
	if (is_entering)
		thread->held_by = cw_j9_lock_of(j9, thread->blocked_on, &thread->fault).owner;
}

struct lister {
	const struct cw_j9 *j9;
	struct cw_threads *threads;
	struct cw_table seen;
};

static void add_thread_of(void *context, uint64_t continuation)
{
	struct lister *lister = context;
	const struct cw_j9 *j9 = lister->j9;
	struct cw_threads *threads = lister->threads;

	/* A continuation need not belong to a thread. */
	struct cw_fault fault = {0};
	struct cw_ptr holder = cw_j9_unmounted_stack(j9, continuation, &fault);
	uint64_t object = holder.addr ? cw_object_get(j9->runtime->model, continuation, "vthread", &fault) : 0;
	if (cw_damage_note(&threads->damage, "virtual threads", &fault) || !object ||
	    !cw_table_visit(&lister->seen, object))
		return;

	size_t index = threads->list.count;
	cw_threads_add_virtual(j9->runtime->model, threads, object, NULL);
	bool has_ended = threads->list.count == index;
	if (has_ended)
		return;

	struct cw_thread *thread = &threads->list.items[index];
	cw_j9_stack_bounds(holder, &thread->stack_low, &thread->stack_high, &thread->fault);
	find_awaited_monitor(j9, continuation, thread);
}

void cw_j9_add_unmounted_threads(const struct cw_j9 *j9, struct cw_threads *threads)
{
	static const struct cw_j9_object_lists continuations = {
		.subject = "virtual threads",
		.lists = "continuationObjectLists",
		.buffer = "_continuationObjectBuffer",
		.link = "continuationLink",
		.is_buffer_needed = true,
	};
	if (!cw_class_named(j9->runtime->model, "java.lang.VirtualThread"))
		return;

	struct lister lister = {.j9 = j9, .threads = threads};
	cw_j9_each_listed(j9, &continuations, add_thread_of, &lister, &threads->damage);
	cw_table_deinit(&lister.seen);
}
