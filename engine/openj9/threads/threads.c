/* Platform and virtual threads, and what each waits for. */
#include "base/limits.h"
#include "openj9/locks.h"
#include "openj9/threads/stack.h"

struct reader {
	const struct cw_j9 *j9;
	struct cw_threads *threads;
	struct cw_thread *thread;
	struct cw_ptr own;
	uint64_t flags, os_flags;
};

static bool has(const struct reader *reader, const char *flag)
{
	uint64_t bit = cw_types_constant(reader->j9->types, flag, &reader->thread->fault);
	return (cw_starts_with(flag, "J9THREAD") ? reader->os_flags : reader->flags) & bit;
}

static uint32_t waiting(const struct reader *reader, uint32_t how)
{
	return CW_STATE_ALIVE | CW_STATE_WAITING | how |
	       (has(reader, "J9THREAD_FLAG_TIMER_SET") ? CW_STATE_TIMED : CW_STATE_UNTIMED);
}

/* A thread that finds a class being initialised by another waits on a lock object that names the class. */
static void note_class_initialisation(struct reader *reader)
{
	struct cw_runtime *runtime = reader->j9->runtime;
	struct cw_thread *thread = reader->thread;
	if (!cw_object_is(runtime->model, thread->blocked_on, "java.lang.J9VMInternals$ClassInitializationLock"))
		return;
	const struct cw_class *class = cw_class_mirrored_by(
		runtime->model, cw_object_get(runtime->model, thread->blocked_on, "theClass", &thread->fault));
	uint64_t status =
		class ? cw_ptr_get(cw_j9_ptr(reader->j9, "J9Class", class->addr), "initializeStatus", &thread->fault)
		      : 0;
	uint64_t initialiser = status & ~cw_types_constant(reader->j9->types, "J9ClassInitStatusMask", &thread->fault);
	if (initialiser && initialiser != thread->addr) {
		thread->wait = CW_WAIT_CLASS_INIT;
		thread->wait_name = class->name;
		thread->held_by = initialiser;
	}
}

static uint32_t object_monitor_state(struct reader *reader)
{
	struct cw_thread *thread = reader->thread;
	uint64_t object = cw_ptr_get(reader->own, "blockingEnterObject", &thread->fault);
	uint64_t owner = object ? cw_j9_lock_of(reader->j9, object, &thread->fault).owner : 0;
	bool is_contended = owner && owner != thread->addr;
	if (has(reader, "J9_PUBLIC_FLAGS_THREAD_BLOCKED") ? is_contended
							  : is_contended && has(reader, "J9THREAD_FLAG_BLOCKED")) {
		thread->wait = CW_WAIT_MONITOR;
		thread->blocked_on = object;
		thread->held_by = owner;
		return CW_STATE_ALIVE | CW_STATE_BLOCKED;
	}
	if (!has(reader, "J9_PUBLIC_FLAGS_THREAD_WAITING") || !has(reader, "J9THREAD_FLAG_WAITING"))
		return CW_STATE_ALIVE | CW_STATE_RUNNABLE;
	thread->wait = CW_WAIT_NOTIFY;
	thread->blocked_on = object;
	note_class_initialisation(reader);
	return waiting(reader, CW_STATE_IN_WAIT);
}

static uint32_t vm_monitor_state(struct reader *reader)
{
	struct cw_thread *thread = reader->thread;
	struct cw_ptr monitor = cw_ptr_follow(reader->own, "osThread->monitor");
	if (!cw_ptr_address(monitor, &thread->fault))
		return CW_STATE_ALIVE | CW_STATE_RUNNABLE;
	uint64_t owner = cw_j9_monitor_owner(reader->j9, monitor, &thread->fault);
	bool is_blocked = has(reader, "J9THREAD_FLAG_BLOCKED") && owner && owner != thread->addr;
	if (!is_blocked && (!has(reader, "J9THREAD_FLAG_WAITING") || owner == thread->addr))
		return CW_STATE_ALIVE | CW_STATE_RUNNABLE;
	thread->wait = is_blocked ? CW_WAIT_VM_MONITOR : CW_WAIT_NOTIFY;
	thread->wait_name = cw_ptr_get_string(monitor, "name", &reader->threads->arena, CW_IGNORE_FAULT);
	thread->held_by = is_blocked ? owner : 0;
	return is_blocked ? CW_STATE_ALIVE | CW_STATE_BLOCKED : waiting(reader, CW_STATE_IN_WAIT);
}

static uint32_t state_of(struct reader *reader)
{
	if (has(reader, "J9_PUBLIC_FLAGS_THREAD_BLOCKED") || has(reader, "J9_PUBLIC_FLAGS_THREAD_WAITING"))
		return object_monitor_state(reader);
	if (has(reader, "J9THREAD_FLAG_PARKED"))
		return waiting(reader, CW_STATE_PARKED);
	if (has(reader, "J9THREAD_FLAG_SLEEPING"))
		return CW_STATE_ALIVE | CW_STATE_WAITING | CW_STATE_SLEEPING;
	return has(reader, "J9THREAD_FLAG_DEAD") ? CW_STATE_ENDED : vm_monitor_state(reader);
}

static void find_native_stack(struct reader *reader)
{
	/* A pthread's handle is its control block, at the top of its stack. */
	uint64_t inside = cw_ptr_get(reader->own, "entryLocalStorage", CW_IGNORE_FAULT);
	const struct cw_segment *segment = cw_dump_segment_at(
		reader->j9->dump, inside ? inside : cw_ptr_get(reader->own, "osThread->handle", CW_IGNORE_FAULT));
	uint64_t size = cw_ptr_get(reader->own, "osThread->stacksize", CW_IGNORE_FAULT),
		 handle = cw_ptr_get(reader->own, "osThread->handle", CW_IGNORE_FAULT);
	if (!segment)
		return;
	bool holds_handle = handle >= segment->low && handle < segment->high;
	reader->thread->native_stack_high =
		holds_handle ? CW_MIN(segment->high, CW_ALIGN_UP(handle + 1, 4096) + 4096) : segment->high;
	reader->thread->native_stack_low = size && size < reader->thread->native_stack_high - segment->low
						   ? reader->thread->native_stack_high - size
						   : segment->low;
}

static void add_thread(const struct cw_j9 *j9, struct cw_threads *threads, struct cw_ptr own)
{
	struct cw_thread thread = {.addr = own.addr};
	struct cw_fault *fault = &thread.fault;
	struct reader reader = {j9,
				threads,
				&thread,
				own,
				cw_ptr_get(own, "publicFlags", fault),
				cw_ptr_get(own, "osThread->flags", fault)};
	uint64_t running = cw_ptr_get(own, "threadObject", fault),
		 carrier = cw_ptr_get(own, "carrierThreadObject", CW_IGNORE_FAULT);
	thread.object = carrier ? carrier : running;
	thread.os_id = cw_ptr_get(own, "osThread->tid", fault);
	thread.name = cw_ptr_get_string(own, "omrVMThread->threadName", &threads->arena, CW_IGNORE_FAULT);
	if ((!thread.name || !*thread.name) && thread.object)
		thread.name = cw_string_copy(j9->runtime->model,
					     cw_object_get(j9->runtime->model, thread.object, "name", fault),
					     &threads->arena, fault);
	thread.is_daemon = cw_ptr_get(own, "privateFlags", fault) & cw_j9_flag(j9, "J9_PRIVATE_FLAGS_DAEMON_THREAD");
	thread.stack_high = cw_ptr_get(own, "stackObject->end", fault);
	thread.stack_low = thread.stack_high - (uint32_t)cw_ptr_get(own, "stackObject->size", fault);
	if (cw_ptr_get(j9->ras, "crashInfo->failingThread", CW_IGNORE_FAULT) == own.addr)
		thread.context = cw_ptr_word_at(cw_ptr_follow(own, "gpInfo"), 0, CW_IGNORE_FAULT);
	find_native_stack(&reader);
	cw_thread_set_state(&thread, state_of(&reader));
	if (cw_failed(fault))
		thread.state = CW_THREAD_UNKNOWN;
	if (running && running != thread.object)
		cw_threads_add_virtual(j9->runtime->model, threads, running, &thread);
	CW_PUSH(&threads->list, thread);
}

/* The VM declares its links as numbers, so that the collector does not trace them. */
static uint64_t follow_link(const struct cw_j9 *j9, uint64_t object, const char *link, struct cw_fault *fault)
{
	const struct cw_java_field *field =
		cw_class_field(j9->runtime->model, cw_object_class(j9->runtime->model, object), link);
	return field ? cw_java_value_at(j9->runtime, object + field->offset, 'L', j9->reference_size, fault)
		     : cw_object_get(j9->runtime->model, object, link, fault);
}

void cw_j9_each_linked(const struct cw_j9 *j9, uint64_t first, const char *link, cw_j9_visit *visit, void *context,
		       struct cw_damage_log *damage)
{
	struct cw_fault fault = {0};
	struct cw_table seen = {0};
	/* The last object links to nothing, or to itself. */
	for (uint64_t object = first, last = 0; object && object != last;
	     object = follow_link(j9, last = object, link, &fault)) {
		if (!cw_table_visit(&seen, object)) {
			cw_fail(&fault, CW_FAULT_CORRUPT, object, "the list loops");
			break;
		}
		visit(context, object);
	}
	cw_damage_note(damage, link, &fault);
	cw_table_deinit(&seen);
}

static void add_unmounted(const struct cw_j9 *j9, struct cw_threads *threads)
{
	cw_addresses continuations = {0};
	struct cw_ptr lists = cw_ptr_follow(j9->extensions, "continuationObjectLists");
	if (!cw_class_named(j9->runtime->model, "java.lang.VirtualThread"))
		return;
	CW_WALK (list, lists, "_nextList", &threads->damage, "virtual threads")
		cw_j9_each_linked(j9, cw_ptr_get(list.node, "_head", CW_IGNORE_FAULT), "continuationLink",
				  cw_j9_collect, &continuations, &threads->damage);
	/* The newest wait in a buffer of the thread that made them. */
	CW_J9_EACH_THREAD (list, j9, NULL) {
		struct cw_ptr environment = cw_ptr_cast(cw_ptr_follow(list.node, "gcExtensions"), "MM_EnvironmentBase");
		uint64_t first =
			cw_ptr_get(environment, "_delegate->_gcEnv->_continuationObjectBuffer->_head", CW_IGNORE_FAULT);
		cw_j9_each_linked(j9, first, "continuationLink", cw_j9_collect, &continuations, &threads->damage);
	}
	struct cw_table seen = {0};
	CW_EACH (continuation, &continuations) {
		struct cw_fault fault = {0};
		struct cw_ptr holder = cw_j9_unmounted_stack(j9, *continuation, &fault);
		uint64_t object = holder.addr ? cw_object_get(j9->runtime->model, *continuation, "vthread", &fault) : 0;
		size_t count = threads->list.count;
		if (!cw_damage_note(&threads->damage, "virtual threads", &fault) && object &&
		    cw_table_visit(&seen, object))
			cw_threads_add_virtual(j9->runtime->model, threads, object, NULL);
		if (threads->list.count == count)
			continue;
		struct cw_thread *thread = &threads->list.items[count];
		thread->stack_high = cw_ptr_get(holder, "stackObject->end", &thread->fault);
		thread->stack_low =
			thread->stack_high - (uint32_t)cw_ptr_get(holder, "stackObject->size", &thread->fault);
		if (thread->state == CW_THREAD_BLOCKED &&
		    (thread->blocked_on =
			     cw_object_get(j9->runtime->model, *continuation, "blocker", CW_IGNORE_FAULT))) {
			thread->wait = CW_WAIT_MONITOR;
			thread->held_by = cw_j9_lock_of(j9, thread->blocked_on, &thread->fault).owner;
		}
	}
	cw_table_deinit(&seen);
	CW_VECTOR_DEINIT(&continuations);
}

static void load(struct cw_runtime *runtime, struct cw_threads *threads)
{
	CW_J9_EACH_THREAD (list, runtime->vm, &threads->damage) {
		if (list.count > CW_LIMIT_THREADS) {
			cw_damage_note(
				&threads->damage, "thread list",
				&(struct cw_fault){CW_FAULT_CORRUPT, list.node.addr, "more threads than the limit"});
			break;
		}
		add_thread(runtime->vm, threads, list.node);
	}
	add_unmounted(runtime->vm, threads);
}

struct cw_ptr cw_j9_unmounted_stack(const struct cw_j9 *j9, uint64_t continuation, struct cw_fault *fault)
{
	uint64_t state = cw_object_get(j9->runtime->model, continuation, "state", fault);
	bool is_mounted = state & cw_j9_flag(j9, "J9_GC_CONTINUATION_STATE_CARRIERID_MASK") &&
			  !(state & cw_j9_flag(j9, "J9_GC_CONTINUATION_STATE_PENDING_TO_BE_MOUNTED"));
	bool has_frames = state & cw_types_constant(j9->types, "J9_GC_CONTINUATION_STATE_STARTED", fault) &&
			  !(state & cw_j9_flag(j9, "J9_GC_CONTINUATION_STATE_FINISHED"));
	return cw_j9_ptr(j9, "J9VMContinuation",
			 has_frames && !is_mounted ? cw_object_get(j9->runtime->model, continuation, "vmRef", fault)
						   : 0);
}

/* Mounting swaps the two stacks: the J9VMThread then has the virtual thread's, and the continuation the carrier's. */
static void walk_stack(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_stack *stack)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_fault fault = {0};
	struct cw_ptr holder = cw_j9_ptr(j9, "J9VMThread", thread->is_virtual ? thread->partner : thread->addr);
	if (thread->is_virtual && !thread->partner)
		holder = cw_j9_unmounted_stack(j9, cw_object_get(runtime->model, thread->object, "cont", &fault),
					       &fault);
	else if (!thread->is_virtual && thread->partner)
		holder = cw_ptr_follow(holder, "currentContinuation");
	cw_stack_add_broken(stack, &fault);
	if (!cw_ptr_is_null(holder) && !cw_failed(&fault))
		cw_j9_walk_stack(j9, holder, thread, stack);
}

const struct cw_thread_ops cw_j9_thread_ops = {.load = load,
					       .stack = walk_stack,
					       .locks = cw_j9_list_locks,
					       .cause = cw_j9_find_cause,
					       .thread_type = "J9VMThread",
					       .monitor_type = "J9ThreadMonitor"};
