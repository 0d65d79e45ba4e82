/* The threads, what they wait for, and the monitors that they hold. */
#include "base/limits.h"
#include "hotspot/threads/stack.h"
#include "runtime/census.h"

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

static bool has_handles(const struct cw_hs *hs)
{
	return cw_member_find(hs->types, "OopHandle", "_obj").field;
}

static uint64_t object_of(const struct cw_hs *hs, struct cw_ptr monitor, struct cw_fault *fault)
{
	struct cw_ptr member = cw_ptr_member(monitor, "_object");
	return cw_hs_oop_at(hs, has_handles(hs) ? cw_ptr_value(member, fault) : cw_ptr_address(member, fault), fault);
}

static bool has_on_lock_stack(const struct cw_hs *hs, struct cw_ptr thread, uint64_t object)
{
	enum { CAPACITY = 64 };
	struct cw_fault fault = {0};
	uint64_t at = cw_ptr_member(thread, "_lock_stack->_base[0]").addr,
		 end = thread.addr + cw_ptr_get(thread, "_lock_stack->_top", &fault);
	for (int left = CAPACITY; left && at < end && !cw_failed(&fault); left--, at += hs->word)
		if (cw_hs_oop_at(hs, at, &fault) == object)
			return true;
	return false;
}

/* An owner is a JavaThread, an address on its stack, its Java id, or anonymous and then on its lock stack. */
static uint64_t owner_of(const struct cw_hs *hs, const struct cw_threads *threads, struct cw_ptr monitor,
			 uint64_t object, struct cw_fault *fault)
{
	uint64_t owner = cw_ptr_get(monitor, "_owner", fault);
	bool is_anonymous = owner == cw_types_constant_or(hs->types, "ObjectMonitor::ANONYMOUS_OWNER", UINT64_MAX);
	uint64_t on_stack = is_anonymous ? cw_ptr_get(monitor, "_stack_locker", CW_IGNORE_FAULT) : owner;
	bool has_ids = cw_member_find(hs->types, "JavaThread", "_monitor_owner_id").field;
	CW_EACH (thread, &threads->list) {
		struct cw_ptr own = cw_hs_ptr(hs, "JavaThread", thread->addr);
		if (!owner)
			break;
		if (thread->is_virtual
			    ? has_ids && !is_anonymous &&
				      owner == cw_object_get(hs->runtime, thread->object, "tid", CW_IGNORE_FAULT)
			    : owner == thread->addr ||
				      (on_stack >= thread->stack_low && on_stack < thread->stack_high) ||
				      (is_anonymous ? has_on_lock_stack(hs, own, object)
						    : owner == cw_ptr_get(own, "_monitor_owner_id", CW_IGNORE_FAULT)))
			return thread->addr;
	}
	return 0;
}

/* Those who need a class that another thread is initialising wait on an array that its mirror holds. */
static void find_initialiser(const struct cw_hs *hs, struct cw_thread *thread)
{
	const struct cw_classes *classes = cw_classes(hs->runtime);
	const struct cw_class *kind = cw_object_class(hs->runtime, thread->blocked_on);
	struct cw_member initialiser = cw_member_find(hs->types, "InstanceKlass", "_init_thread");
	for (size_t i = 0; kind && kind->element == 'I' && i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		uint64_t owner = class->element ? 0 : cw_member_get(initialiser, class->addr, CW_IGNORE_FAULT);
		if (owner && cw_object_get(hs->runtime, class->class_object, "init_lock|componentType",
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
		uint64_t holder = cw_object_has(runtime, thread.object, "holder")
					  ? cw_object_get(runtime, thread.object, "holder", fault)
					  : thread.object;
		thread.name =
			cw_string_copy(runtime, cw_object_get(runtime, thread.object, "name", fault), arena, fault);
		thread.is_daemon = cw_object_get(runtime, holder, "daemon", fault);
		cw_thread_set_state(&thread, cw_object_get(runtime, holder, "threadStatus", fault));
		thread.state = cw_failed(fault) ? CW_THREAD_UNKNOWN : thread.state;
	}
	bool is_entering;
	struct cw_ptr monitor = monitor_of(hs, addr, &is_entering);
	if (cw_ptr_address(monitor, fault)) {
		thread.wait = is_entering || thread.state == CW_THREAD_BLOCKED ? CW_WAIT_MONITOR : CW_WAIT_NOTIFY;
		thread.blocked_on = object_of(hs, monitor, fault);
		find_initialiser(hs, &thread);
	}
	thread.context = cw_hs_fault_context(hs, &thread);
	return thread;
}

static void find_owners(const struct cw_hs *hs, struct cw_threads *threads)
{
	CW_EACH (thread, &threads->list) {
		bool is_entering;
		if (thread->wait == CW_WAIT_MONITOR && !thread->held_by && (!thread->is_virtual || thread->partner))
			thread->held_by = owner_of(
				hs, threads,
				monitor_of(hs, thread->is_virtual ? thread->partner : thread->addr, &is_entering),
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
		if (mounted == carrier.object || !cw_object_is(runtime, mounted, "java.lang.VirtualThread"))
			continue;
		cw_threads_add_virtual(runtime, threads, mounted, &carrier);
		threads->list.items[i] = carrier;
	}
	find_owners(hs, threads);
	free(all.items);
}

static void each_locked(struct cw_runtime *runtime, const struct cw_thread *thread, cw_addresses *objects,
			struct cw_damage_log *damage)
{
	struct cw_stack stack = {.wants_slots = true};
	cw_hs_walk_stack(runtime, thread, &stack);
	CW_EACH (frame, &stack.frames)
		for (size_t i = frame->first_slot; i < frame->first_slot + frame->slot_count; i++)
			if (stack.slots.items[i].kind == CW_FRAME_MONITOR && stack.slots.items[i].value)
				CW_PUSH(objects, stack.slots.items[i].value);
	cw_damage_merge(damage, &stack.damage);
	cw_stack_deinit(&stack);
}

static struct cw_ptr monitor_for(const struct cw_hs *hs, uint64_t object)
{
	uint64_t mark = cw_read_word(hs->dump, object, CW_IGNORE_FAULT);
	if ((mark & CW_HS_LOCK_BITS) != CW_HS_HAS_MONITOR)
		return (struct cw_ptr){0};
	if (!cw_hs_flag(hs, "UseObjectMonitorTable", 1, CW_IGNORE_FAULT))
		return cw_hs_ptr(hs, "ObjectMonitor", mark - CW_HS_HAS_MONITOR);
	CW_WALK (list, cw_ptr_follow(cw_ptr_static(hs->types, "ObjectSynchronizer", "_in_use_list"), "_head"),
		 "_next_om", NULL, NULL)
		if (object_of(hs, list.node, CW_IGNORE_FAULT) == object)
			return list.node;
	return (struct cw_ptr){0};
}

/* An unmounted thread that is blocked has already written the monitor into its top frame. */
static void find_unmounted_wait(const struct cw_hs *hs, struct cw_threads *threads, struct cw_thread *thread)
{
	cw_addresses objects = {0};
	each_locked(hs->runtime, thread, &objects, &threads->damage);
	CW_EACH (object, &objects) {
		struct cw_ptr monitor = monitor_for(hs, *object);
		uint64_t owner = monitor.type ? owner_of(hs, threads, monitor, *object, &thread->fault) : thread->addr;
		if (owner == thread->addr || thread->blocked_on)
			continue;
		thread->wait = thread->state == CW_THREAD_BLOCKED ? CW_WAIT_MONITOR : CW_WAIT_NOTIFY;
		thread->blocked_on = *object;
		thread->held_by = thread->state == CW_THREAD_BLOCKED ? owner : 0;
	}
	free(objects.items);
}

static bool load_unlisted(struct cw_runtime *runtime, struct cw_threads *threads, struct cw_job *job,
			  struct cw_error *error)
{
	const struct cw_class *class = cw_class_named(runtime, "java.lang.VirtualThread");
	const struct cw_census *census = cw_census(runtime, job, error);
	struct cw_instances *instances = census ? cw_instances_create(census, &class, 1, job, error) : NULL;
	if (!instances)
		return false;
	for (uint64_t i = 0; i < CW_MIN(cw_instances_count(instances), CW_LIMIT_LIST_ITEMS); i++) {
		uint64_t object = cw_instances_get(instances, i).addr;
		if (!cw_thread_at(cw_threads(runtime), object))
			cw_threads_add_virtual(runtime, threads, object, NULL);
	}
	cw_instances_destroy(instances);
	cw_damage_merge(&threads->damage, &census->damage);
	find_owners(runtime->vm, threads);
	CW_EACH (thread, &threads->list)
		if (thread->is_virtual && !thread->partner &&
		    (thread->state == CW_THREAD_BLOCKED || thread->state == CW_THREAD_WAITING))
			find_unmounted_wait(runtime->vm, threads, thread);
	return true;
}

static void add_locks(struct cw_runtime *runtime, struct cw_locks *locks)
{
	const struct cw_threads *threads = cw_all_threads(runtime, NULL, NULL);
	struct cw_table places = {0};
	threads = threads ? threads : cw_threads(runtime);
	CW_EACH (thread, &threads->list) {
		cw_addresses objects = {0};
		each_locked(runtime, thread, &objects, &locks->damage);
		CW_EACH (object, &objects) {
			size_t place = (uintptr_t)cw_table_get(&places, *object);
			if (*object == thread->blocked_on)
				continue;
			if (!place) {
				uint64_t monitor = monitor_for(runtime->vm, *object).addr;
				CW_PUSH(&locks->list, (struct cw_lock){*object, monitor, monitor ? "inflated" : "stack",
								       NULL, thread->addr});
				cw_table_put(&places, *object, (void *)(place = locks->list.count));
			}
			locks->list.items[place - 1].entries++;
		}
		free(objects.items);
	}
	cw_table_deinit(&places);
}

const struct cw_thread_ops cw_hs_thread_ops = {
	load, load_unlisted, cw_hs_walk_stack, add_locks, cw_hs_find_cause, "JavaThread", "ObjectMonitor"};
