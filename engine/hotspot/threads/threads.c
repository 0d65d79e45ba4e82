/* The threads, and what they wait for. */
#include "base/limits.h"
#include "hotspot/threads/monitors.h"
#include "hotspot/threads/stack.h"
#include "hotspot/threads/traces.h"
#include "model/inspector.h"
#include "model/inventory.h"

/* A ThreadsList, from JDK 10 on (runtime/threadSMR.hpp). */
static void list_thread_array(const struct cw_hs *hs, cw_addresses *threads, struct cw_damage_log *damage)
{
	struct cw_ptr list = cw_ptr_load(cw_ptr_static(hs->types, "ThreadsSMRSupport", "_java_thread_list"));
	struct cw_fault fault = {0};
	uint64_t count = cw_ptr_get(list, "_length", &fault);
	uint64_t array = cw_ptr_get(list, "_threads", &fault);
	if (count > CW_LIMIT_THREADS)
		cw_fail(&fault, CW_FAULT_CORRUPT, list.addr, "more threads than the limit");

	for (uint64_t i = 0; i < count && !cw_failed(&fault); i++) {
		uint64_t thread = cw_read_word(hs->dump, array + i * hs->word, &fault);
		if (thread)
			CW_PUSH(threads, thread);
		else
			cw_fail(&fault, CW_FAULT_CORRUPT, array, "fewer threads than the list counts");
	}
	cw_damage_note(damage, "thread list", &fault);
}

void cw_hs_list_threads(const struct cw_hs *hs, cw_addresses *threads, struct cw_damage_log *damage)
{
	if (cw_hs_should_have(hs, "ThreadsSMRSupport", "_java_thread_list", CW_HS_FROM(17))) {
		list_thread_array(hs, threads, damage);
		return;
	}

	struct cw_ptr first = cw_ptr_load(cw_ptr_static(hs->types, "Threads", "_thread_list"));
	CW_WALK (list, first, "_next", damage, "thread list")
		CW_PUSH(threads, list.node.addr);
}

/*
 * Those who need a class that another thread is initialising wait on an int[] that its mirror holds, in a field that is
 * otherwise for arrays (InstanceKlass::initialize_impl, and java_lang_Class::init_lock in classfile/javaClasses.cpp).
 */
static void find_initialiser(const struct cw_hs *hs, struct cw_thread *thread)
{
	const struct cw_class *lock_class = cw_object_class(hs->runtime->model, thread->blocked_on);
	if (!lock_class || lock_class->element != 'I')
		return;

	const struct cw_classes *classes = cw_classes(hs->runtime->model);
	struct cw_member init_thread = cw_member_find(hs->types, "InstanceKlass", "_init_thread");
	cw_member_offset(init_thread, &thread->fault);

	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		uint64_t initialiser = class->element ? 0 : cw_member_get(init_thread, class->addr, CW_IGNORE_FAULT);
		if (!initialiser)
			continue;

		uint64_t lock = cw_object_get(hs->runtime->model, class->class_object,
					      "<init_lock>|init_lock|componentType", CW_IGNORE_FAULT);
		if (lock == thread->blocked_on) {
			thread->wait = CW_WAIT_CLASS_INIT;
			thread->wait_name = class->name;
			thread->held_by = initialiser;
		}
	}
}

struct awaited {
	struct cw_ptr monitor; /* null if the thread waits for none */
	bool is_entering;      /* or else it is in Object.wait */
};

static struct awaited awaited_by(const struct cw_hs *hs, uint64_t thread)
{
	struct cw_ptr java_thread = cw_hs_ptr(hs, "JavaThread", thread);
	struct cw_ptr pending = cw_ptr_follow(java_thread, "_current_pending_monitor");

	if (cw_ptr_is_null(pending))
		return (struct awaited){.monitor = cw_ptr_follow(java_thread, "_current_waiting_monitor")};
	return (struct awaited){.monitor = pending, .is_entering = true};
}

/* From JDK 19 on, what only platform threads need is in a `holder` (java_lang_Thread, in classfile/javaClasses.cpp). */
static void read_thread_object(struct cw_runtime *runtime, struct cw_thread *thread, struct cw_arena *arena)
{
	struct cw_fault *fault = &thread->fault;
	uint64_t holder = thread->object;
	if (cw_class_field(runtime->model, cw_class_named(runtime->model, "java.lang.Thread"), "holder"))
		holder = cw_inherited_get(runtime->model, thread->object, "java.lang.Thread", "holder", fault);

	thread->name = cw_string_copy(
		runtime->model, cw_inherited_get(runtime->model, thread->object, "java.lang.Thread", "name", fault),
		arena, fault);
	thread->is_daemon = cw_inherited_get(runtime->model, holder, "java.lang.Thread", "daemon", fault);
	cw_thread_set_state(thread,
			    cw_inherited_get(runtime->model, holder, "java.lang.Thread", "threadStatus", fault));
	if (cw_failed(fault))
		thread->state = CW_THREAD_UNKNOWN;
}

static void read_wait(const struct cw_hs *hs, struct cw_thread *thread)
{
	struct awaited awaited = awaited_by(hs, thread->addr);
	if (!cw_ptr_address(awaited.monitor, &thread->fault))
		return;

	/* One that was notified is blocked while it enters again, though the VM still has it as waiting. */
	bool is_entering = awaited.is_entering || thread->state == CW_THREAD_BLOCKED;
	thread->wait = is_entering ? CW_WAIT_MONITOR : CW_WAIT_NOTIFY;
	thread->blocked_on = cw_hs_monitor_object(hs, awaited.monitor, &thread->fault);
	find_initialiser(hs, thread);
}

static struct cw_thread read_thread(const struct cw_hs *hs, uint64_t addr, struct cw_arena *arena)
{
	struct cw_ptr java_thread = cw_hs_ptr(hs, "JavaThread", addr);
	struct cw_thread thread = {.addr = addr};

	thread.object = cw_hs_oop(hs, cw_ptr_member(java_thread, "_threadObj"), &thread.fault);
	thread.os_id = cw_ptr_get(java_thread, "_osthread->_thread_id", &thread.fault);

	/* Java and native frames share one stack. */
	thread.stack_high = cw_ptr_get(java_thread, "_stack_base", &thread.fault);
	thread.stack_low = thread.stack_high - cw_ptr_get(java_thread, "_stack_size", &thread.fault);
	thread.native_stack_high = thread.stack_high;
	thread.native_stack_low = thread.stack_low;

	if (thread.object)
		read_thread_object(hs->runtime, &thread, arena);
	read_wait(hs, &thread);
	thread.context = cw_hs_fault_context(hs, &thread);
	return thread;
}

/*
 * JDK 21 makes the carrier the current thread for a while, though the virtual one's frames are on its stack, as in
 * VirtualThread.parkNanos. Its continuation's task still names it.
 */
static uint64_t owner_of_continuation(const struct cw_hs *hs, uint64_t carrier)
{
	return cw_object_get(hs->runtime->model, carrier, "cont->target->val$vthread", CW_IGNORE_FAULT);
}

/* `_vthread` is the thread's own object while it carries none (runtime/javaThread.hpp). */
static void add_mounted_threads(const struct cw_hs *hs, struct cw_threads *threads)
{
	if (!cw_hs_should_have(hs, "JavaThread", "_vthread", CW_HS_FROM(21)))
		return;

	/* Without their class it would seem that there are none. */
	if (!cw_class_named(hs->runtime->model, "java.lang.VirtualThread"))
		cw_damage_merge(&threads->damage, &cw_classes(hs->runtime->model)->damage);

	struct cw_member vthread = cw_member_find(hs->types, "JavaThread", "_vthread");
	struct cw_fault fault = {0};
	size_t platform_count = threads->list.count;

	for (size_t i = 0; i < platform_count; i++) {
		/* A copy, since the list moves as it grows. */
		struct cw_thread carrier = threads->list.items[i];
		uint64_t mounted = cw_hs_oop(hs, cw_member_at(vthread, carrier.addr), &fault);
		if (mounted == carrier.object)
			mounted = owner_of_continuation(hs, carrier.object);
		if (!cw_object_is(hs->runtime->model, mounted, "java.lang.VirtualThread"))
			continue;

		cw_threads_add_virtual(hs->runtime->model, threads, mounted, &carrier);
		threads->list.items[i] = carrier;
	}
	cw_damage_note(&threads->damage, "thread list", &fault);
}

/* For each thread that has a JavaThread, its own or its carrier's, and waits to enter a monitor. */
static void find_owners(const struct cw_hs_monitors *monitors, struct cw_threads *threads)
{
	CW_EACH (thread, &threads->list) {
		uint64_t java_thread = thread->is_virtual ? thread->partner : thread->addr;
		if (thread->wait != CW_WAIT_MONITOR || thread->held_by || !java_thread)
			continue;

		struct cw_ptr monitor = awaited_by(monitors->hs, java_thread).monitor;
		thread->held_by = cw_hs_monitor_owner(monitors, monitor, thread->blocked_on, &thread->fault);
	}
}

static void load(struct cw_runtime *runtime, struct cw_threads *threads)
{
	const struct cw_hs *hs = runtime->vm;
	CW_SCOPED_MEMORY cw_addresses java_threads = {0};

	cw_hs_list_threads(hs, &java_threads, &threads->damage);
	CW_EACH (addr, &java_threads)
		CW_PUSH(&threads->list, read_thread(hs, *addr, &threads->arena));
	add_mounted_threads(hs, threads);

	CW_SCOPED(cw_hs_monitors_deinit) struct cw_hs_monitors monitors;
	cw_hs_monitors_init(&monitors, hs, threads, &threads->damage, NULL);
	find_owners(&monitors, threads);
}

/* An unmounted thread has written the monitor that it waits for into its top frame: the first that it does not own. */
static void find_unmounted_wait(struct cw_hs_monitors *monitors, struct cw_thread *thread)
{
	CW_SCOPED_MEMORY cw_addresses objects = {0};
	bool is_blocked = thread->state == CW_THREAD_BLOCKED;

	cw_hs_locked_in_frames(monitors->hs->runtime, thread, &objects, NULL, monitors->damage);
	CW_EACH (object, &objects) {
		struct cw_ptr monitor = cw_hs_monitor_for(monitors, *object, &thread->fault);
		uint64_t owner =
			monitor.addr ? cw_hs_monitor_owner(monitors, monitor, *object, &thread->fault) : thread->addr;
		if (owner == thread->addr || thread->blocked_on)
			continue;

		thread->wait = is_blocked ? CW_WAIT_MONITOR : CW_WAIT_NOTIFY;
		thread->blocked_on = *object;
		thread->held_by = is_blocked ? owner : 0;
	}
}

static bool add_unmounted_threads(struct cw_runtime *runtime, const struct cw_class *virtual_thread,
				  struct cw_threads *threads, struct cw_job *job, struct cw_error *error)
{
	const struct cw_inventory *inventory = cw_inventory(runtime->model, job, error);
	struct cw_instances *instances =
		inventory ? cw_instances_create(inventory, &virtual_thread, 1, job, error) : NULL;
	if (!instances)
		return false;

	uint64_t count = CW_MIN(cw_instances_count(instances), CW_LIMIT_LIST_ITEMS);
	cw_job_stage(job, "listing virtual threads", count);
	for (uint64_t i = 0; i < count && !cw_job_cancelled(job); i++) {
		uint64_t object = cw_instances_get(instances, i).addr;
		bool is_mounted = cw_thread_at(cw_threads(runtime->model), object);
		if (!is_mounted)
			cw_threads_add_virtual(runtime->model, threads, object, NULL);
		cw_job_advance(job, 1);
	}

	cw_instances_destroy(instances);
	cw_damage_merge(&threads->damage, &inventory->damage);
	if (inventory->unreliable)
		cw_damage_note(&threads->damage, "unmounted virtual threads",
			       &(struct cw_fault){.kind = CW_FAULT_UNSUPPORTED, .what = inventory->unreliable});
	return true;
}

/* The VM keeps no list of unmounted virtual threads. */
static bool load_unlisted(struct cw_runtime *runtime, struct cw_threads *threads, struct cw_job *job,
			  struct cw_error *error)
{
	const struct cw_class *virtual_thread = cw_class_named(runtime->model, "java.lang.VirtualThread");
	if (cw_heap(runtime)->unwalkable) {
		cw_damage_note(&threads->damage, "thread list",
			       &(struct cw_fault){CW_FAULT_UNSUPPORTED, virtual_thread->addr,
						  "unmounted virtual threads, which only a walk of the heap can list"});
		return true;
	}
	if (!add_unmounted_threads(runtime, virtual_thread, threads, job, error))
		return false;

	/* One of them may own a monitor for which a listed thread waits. */
	CW_SCOPED(cw_hs_monitors_deinit) struct cw_hs_monitors monitors;
	cw_hs_monitors_init(&monitors, runtime->vm, threads, &threads->damage, job);
	find_owners(&monitors, threads);

	CW_EACH (thread, &threads->list) {
		bool is_unmounted = thread->is_virtual && !thread->partner;
		bool may_await_monitor = thread->state == CW_THREAD_BLOCKED || thread->state == CW_THREAD_WAITING;
		if (is_unmounted && may_await_monitor && !cw_job_cancelled(job))
			find_unmounted_wait(&monitors, thread);
	}
	return cw_job_goes_on(job, error);
}

const struct cw_thread_ops cw_hs_thread_ops = {
	.load = load,
	.load_unlisted = load_unlisted,
	.stack = cw_hs_walk_stack,
	.locks = cw_hs_list_locks,
	.cause = cw_hs_find_cause,
	.code_at = cw_hs_code_at,
	.traced_frames = cw_hs_add_traced_frames,
	.thread_type = "JavaThread",
	.monitor_type = "ObjectMonitor",
};
