/* The threads, and what they wait for. */
#include "base/limits.h"
#include "hotspot/threads/monitors.h"
#include "hotspot/threads/stack.h"
#include "vm/census.h"

void cw_hs_list_threads(const struct cw_hs *hs, cw_addresses *threads, struct cw_damage_log *damage)
{
	struct cw_ptr all =
		cw_ptr_load(cw_ptr_static(hs->types, "ThreadsSMRSupport|Threads", "_java_thread_list|_thread_list"));
	if (!cw_ptr_has(all, "_threads")) {
		CW_WALK (list, all, "_next", damage, "thread list")
			CW_PUSH(threads, list.node.addr);
		return;
	}
	struct cw_fault fault = {0};
	uint64_t count = cw_ptr_get(all, "_length", &fault), row = cw_ptr_get(all, "_threads", &fault);
	if (count > CW_LIMIT_THREADS)
		cw_fail(&fault, CW_FAULT_CORRUPT, all.addr, "more threads than the limit");
	for (uint64_t i = 0, addr;
	     i < count && !cw_failed(&fault) && (addr = cw_read_word(hs->dump, row + i * hs->word, &fault)); i++)
		CW_PUSH(threads, addr);
	if (threads->count < count)
		cw_fail(&fault, CW_FAULT_CORRUPT, row, "fewer threads than the list counts");
	cw_damage_note(damage, "thread list", &fault);
}

/* Those who need a class that another thread is initialising wait on an array that its mirror holds. */
static void find_initialiser(const struct cw_hs *hs, struct cw_thread *thread)
{
	const struct cw_classes *classes = cw_classes(hs->runtime->model);
	const struct cw_class *kind = cw_object_class(hs->runtime->model, thread->blocked_on);
	struct cw_member initialiser = cw_member_find(hs->types, "InstanceKlass", "_init_thread");
	for (size_t i = 0; kind && kind->element == 'I' && i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		uint64_t owner = class->element ? 0 : cw_member_get(initialiser, class->addr, CW_IGNORE_FAULT);
		if (owner && cw_object_get(hs->runtime->model, class->class_object, "init_lock|componentType",
					   CW_IGNORE_FAULT) == thread->blocked_on) {
			thread->wait = CW_WAIT_CLASS_INIT;
			thread->wait_name = class->name;
			thread->held_by = owner;
		}
	}
}

static struct cw_ptr monitor_of(const struct cw_hs *hs, uint64_t thread, bool *is_entering)
{
	struct cw_ptr own = cw_hs_ptr(hs, "JavaThread", thread),
		      pending = cw_ptr_follow(own, "_current_pending_monitor");
	*is_entering = cw_ptr_is_set(pending);
	return *is_entering ? pending : cw_ptr_follow(own, "_current_waiting_monitor");
}

static struct cw_thread read_thread(const struct cw_hs *hs, uint64_t addr, struct cw_arena *arena)
{
	struct cw_runtime *runtime = hs->runtime;
	struct cw_ptr own = cw_hs_ptr(hs, "JavaThread", addr);
	struct cw_thread thread = {.addr = addr};
	struct cw_fault *fault = &thread.fault;
	thread.object = cw_hs_oop(hs, cw_ptr_member(own, "_threadObj"), fault);
	thread.os_id = cw_ptr_get(own, "_osthread->_thread_id", fault);
	thread.stack_high = thread.native_stack_high = cw_ptr_get(own, "_stack_base", fault);
	thread.stack_low = thread.native_stack_low = thread.stack_high - cw_ptr_get(own, "_stack_size", fault);
	if (thread.object) {
		uint64_t holder = cw_object_has(runtime->model, thread.object, "holder")
					  ? cw_object_get(runtime->model, thread.object, "holder", fault)
					  : thread.object;
		thread.name = cw_string_copy(runtime->model,
					     cw_object_get(runtime->model, thread.object, "name", fault), arena, fault);
		thread.is_daemon = cw_object_get(runtime->model, holder, "daemon", fault);
		cw_thread_set_state(&thread, cw_object_get(runtime->model, holder, "threadStatus", fault));
		thread.state = cw_failed(fault) ? CW_THREAD_UNKNOWN : thread.state;
	}
	bool is_entering;
	struct cw_ptr monitor = monitor_of(hs, addr, &is_entering);
	if (cw_ptr_address(monitor, fault)) {
		thread.wait = is_entering || thread.state == CW_THREAD_BLOCKED ? CW_WAIT_MONITOR : CW_WAIT_NOTIFY;
		thread.blocked_on = cw_hs_monitor_object(hs, monitor, fault);
		find_initialiser(hs, &thread);
	}
	thread.context = cw_hs_fault_context(hs, &thread);
	return thread;
}

static void find_owners(const struct cw_hs_monitors *monitors, struct cw_threads *threads)
{
	CW_EACH (thread, &threads->list) {
		bool is_entering;
		if (thread->wait == CW_WAIT_MONITOR && !thread->held_by && (!thread->is_virtual || thread->partner))
			thread->held_by = cw_hs_monitor_owner(
				monitors,
				monitor_of(monitors->hs, thread->is_virtual ? thread->partner : thread->addr,
					   &is_entering),
				thread->blocked_on, &thread->fault);
	}
}

static void load(struct cw_runtime *runtime, struct cw_threads *threads)
{
	const struct cw_hs *hs = runtime->vm;
	cw_addresses all = {0};
	cw_hs_list_threads(hs, &all, &threads->damage);
	CW_EACH (addr, &all)
		CW_PUSH(&threads->list, read_thread(hs, *addr, &threads->arena));
	for (size_t i = 0; i < all.count; i++) {
		struct cw_thread carrier = threads->list.items[i];
		uint64_t mounted = cw_hs_oop(hs, cw_ptr_member(cw_hs_ptr(hs, "JavaThread", carrier.addr), "_vthread"),
					     CW_IGNORE_FAULT);
		if (mounted == carrier.object || !cw_object_is(runtime->model, mounted, "java.lang.VirtualThread"))
			continue;
		cw_threads_add_virtual(runtime->model, threads, mounted, &carrier);
		threads->list.items[i] = carrier;
	}
	struct cw_hs_monitors monitors;
	cw_hs_monitors_init(&monitors, hs, threads, &threads->damage);
	find_owners(&monitors, threads);
	cw_hs_monitors_deinit(&monitors);
	CW_VECTOR_DEINIT(&all);
}

/* An unmounted thread that is blocked has already written the monitor into its top frame. */
static void find_unmounted_wait(struct cw_hs_monitors *monitors, struct cw_thread *thread)
{
	cw_addresses objects = {0};
	cw_hs_locked_in_frames(monitors->hs->runtime, thread, &objects, NULL, monitors->damage);
	CW_EACH (object, &objects) {
		struct cw_ptr monitor = cw_hs_monitor_for(monitors, *object, &thread->fault);
		uint64_t owner =
			monitor.addr ? cw_hs_monitor_owner(monitors, monitor, *object, &thread->fault) : thread->addr;
		if (owner == thread->addr || thread->blocked_on)
			continue;
		thread->wait = thread->state == CW_THREAD_BLOCKED ? CW_WAIT_MONITOR : CW_WAIT_NOTIFY;
		thread->blocked_on = *object;
		thread->held_by = thread->state == CW_THREAD_BLOCKED ? owner : 0;
	}
	CW_VECTOR_DEINIT(&objects);
}

static bool load_unlisted(struct cw_runtime *runtime, struct cw_threads *threads, struct cw_job *job,
			  struct cw_error *error)
{
	const struct cw_class *class = cw_class_named(runtime->model, "java.lang.VirtualThread");
	if (cw_heap(runtime)->unwalkable) {
		cw_damage_note(&threads->damage, "thread list",
			       &(struct cw_fault){CW_FAULT_UNSUPPORTED, class->addr,
						  "unmounted virtual threads, which only a walk of the heap can list"});
		return true;
	}
	const struct cw_inventory *inventory = cw_inventory(runtime->model, job, error);
	struct cw_instances *instances = inventory ? cw_instances_create(inventory, &class, 1, job, error) : NULL;
	if (!instances)
		return false;
	for (uint64_t i = 0; i < CW_MIN(cw_instances_count(instances), CW_LIMIT_LIST_ITEMS) && !cw_job_cancelled(job);
	     i++) {
		uint64_t object = cw_instances_get(instances, i).addr;
		if (!cw_thread_at(cw_threads(runtime->model), object))
			cw_threads_add_virtual(runtime->model, threads, object, NULL);
	}
	cw_instances_destroy(instances);
	cw_damage_merge(&threads->damage, &inventory->damage);
	struct cw_hs_monitors monitors;
	cw_hs_monitors_init(&monitors, runtime->vm, threads, &threads->damage);
	find_owners(&monitors, threads);
	CW_EACH (thread, &threads->list)
		if (thread->is_virtual && !thread->partner && !cw_job_cancelled(job) &&
		    (thread->state == CW_THREAD_BLOCKED || thread->state == CW_THREAD_WAITING))
			find_unmounted_wait(&monitors, thread);
	cw_hs_monitors_deinit(&monitors);
	return cw_job_goes_on(job, error);
}

const struct cw_thread_ops cw_hs_thread_ops = {
	load, load_unlisted, cw_hs_walk_stack, cw_hs_list_locks, cw_hs_find_cause, "JavaThread", "ObjectMonitor"};
