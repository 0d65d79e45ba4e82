#include "hotspot/threads/monitors.h"

#include "hotspot/threads/stack.h"

void cw_hs_monitors_init(struct cw_hs_monitors *monitors, const struct cw_hs *hs, const struct cw_threads *threads,
			 struct cw_damage_log *damage)
{
	*monitors = (struct cw_hs_monitors){hs, threads, damage};
	if (!cw_member_find(hs->types, "JavaThread", "_monitor_owner_id").field)
		return;
	CW_EACH (thread, &threads->list) {
		uint64_t id = thread->is_virtual
				      ? cw_object_get(hs->runtime->model, thread->object, "tid", CW_IGNORE_FAULT)
				      : 0;
		if (id)
			cw_table_put(&monitors->virtual_by_id, id, thread);
	}
}

void cw_hs_monitors_deinit(struct cw_hs_monitors *monitors)
{
	cw_table_deinit(&monitors->virtual_by_id);
	cw_table_deinit(&monitors->by_object);
}

uint64_t cw_hs_monitor_object(const struct cw_hs *hs, struct cw_ptr monitor, struct cw_fault *fault)
{
	struct cw_ptr member = cw_ptr_member(monitor, "_object");
	return cw_hs_oop_at(hs, cw_hs_has_handles(hs) ? cw_ptr_value(member, fault) : cw_ptr_address(member, fault),
			    fault);
}

/* Empty before JDK 17, which has no such list. */
static const struct cw_table *in_use(struct cw_hs_monitors *monitors)
{
	struct cw_ptr all = cw_ptr_static(monitors->hs->types, "ObjectSynchronizer", "_in_use_list");
	struct cw_fault fault = {0};
	if (monitors->has_listed || !all.type)
		return &monitors->by_object;
	monitors->has_listed = true;
	CW_WALK (list, cw_ptr_follow(all, "_head"), "_next_om", monitors->damage, "monitor list") {
		uint64_t object = cw_hs_monitor_object(monitors->hs, list.node, &fault);
		/* The newest come first, and one that was deflated may linger behind its successor. */
		if (object && !cw_table_get(&monitors->by_object, object))
			cw_table_put(&monitors->by_object, object, (void *)(uintptr_t)list.node.addr);
	}
	cw_damage_note(monitors->damage, "monitor list", &fault);
	return &monitors->by_object;
}

struct cw_ptr cw_hs_monitor_for(struct cw_hs_monitors *monitors, uint64_t object, struct cw_fault *fault)
{
	const struct cw_hs *hs = monitors->hs;
	uint64_t mark = cw_read_word(hs->dump, object, fault);
	return cw_hs_ptr(hs, "ObjectMonitor",
			 (mark & CW_HS_LOCK_BITS) != CW_HS_HAS_MONITOR ? 0
			 : cw_hs_flag(hs, "UseObjectMonitorTable", 1, fault)
				 ? (uintptr_t)cw_table_get(in_use(monitors), object)
				 : mark - CW_HS_HAS_MONITOR);
}

static void read_lock_stack(const struct cw_hs *hs, const struct cw_thread *thread, cw_addresses *objects)
{
	enum { CAPACITY = 64 };
	struct cw_fault fault = {0};
	struct cw_ptr own = cw_hs_ptr(hs, "JavaThread", thread->addr);
	uint64_t at = cw_ptr_member(own, "_lock_stack->_base[0]").addr,
		 end = own.addr + cw_ptr_get(own, "_lock_stack->_top", &fault);
	for (int left = CAPACITY; left && at < end && !cw_failed(&fault); left--, at += hs->word)
		CW_PUSH(objects, cw_hs_oop_at(hs, at, &fault));
}

static bool has_on_lock_stack(const struct cw_hs *hs, const struct cw_thread *thread, uint64_t object)
{
	cw_addresses held = {0};
	bool is_there = false;
	read_lock_stack(hs, thread, &held);
	CW_EACH (each, &held)
		is_there = is_there || *each == object;
	CW_VECTOR_DEINIT(&held);
	return is_there;
}

static bool is_on_stack(const struct cw_thread *thread, uint64_t addr)
{
	return addr >= thread->stack_low && addr < thread->stack_high;
}

/* An owner is a JavaThread, an address on its stack, its Java id, or anonymous and then on its lock stack. */
uint64_t cw_hs_monitor_owner(const struct cw_hs_monitors *monitors, struct cw_ptr monitor, uint64_t object,
			     struct cw_fault *fault)
{
	const struct cw_hs *hs = monitors->hs;
	uint64_t owner = cw_ptr_get(monitor, "_owner", fault);
	if (!owner)
		return 0;
	bool is_anonymous = owner == cw_types_constant_or(hs->types, "ObjectMonitor::ANONYMOUS_OWNER", UINT64_MAX);
	uint64_t on_stack = is_anonymous ? cw_ptr_get(monitor, "_stack_locker", CW_IGNORE_FAULT) : owner;
	struct cw_member id = cw_member_find(hs->types, "JavaThread", "_monitor_owner_id");
	/* Platform threads come first. */
	CW_EACH (thread, &monitors->threads->list) {
		if (thread->is_virtual)
			break;
		if (owner == thread->addr || is_on_stack(thread, on_stack) ||
		    (is_anonymous ? has_on_lock_stack(hs, thread, object)
				  : owner == cw_member_get(id, thread->addr, CW_IGNORE_FAULT)))
			return thread->addr;
	}
	const struct cw_thread *unmounted = is_anonymous ? NULL : cw_table_get(&monitors->virtual_by_id, owner);
	return unmounted ? unmounted->addr : 0;
}

void cw_hs_locked_in_frames(struct cw_runtime *runtime, const struct cw_thread *thread, cw_addresses *objects,
			    cw_addresses *perhaps, struct cw_damage_log *damage)
{
	struct cw_stack stack = {.wants_slots = true};
	cw_hs_walk_stack(runtime, thread, &stack);
	CW_EACH (frame, &stack.frames) {
		for (size_t i = frame->first_slot; i < frame->first_slot + frame->slot_count; i++) {
			const struct cw_frame_slot *slot = &stack.slots.items[i];
			if (slot->kind == CW_FRAME_MONITOR && slot->value)
				CW_PUSH(objects, slot->value);
			else if (perhaps && slot->holds == CW_VALUE_POSSIBLE_REFERENCE)
				CW_PUSH(perhaps, slot->value);
		}
	}
	cw_damage_merge(damage, &stack.damage);
	cw_stack_deinit(&stack);
}

struct lister {
	struct cw_hs_monitors monitors;
	struct cw_locks *locks;
	struct cw_table places; /* by object: one more than its index in the list */
	struct cw_fault fault;
};

static struct cw_lock *lock_for(struct lister *lister, uint64_t object, uint64_t owner)
{
	size_t place = (uintptr_t)cw_table_get(&lister->places, object);
	if (!place) {
		uint64_t monitor = cw_hs_monitor_for(&lister->monitors, object, &lister->fault).addr;
		CW_PUSH(&lister->locks->list,
			(struct cw_lock){object, monitor, monitor ? CW_LOCK_INFLATED : CW_LOCK_STACK, NULL, owner});
		cw_table_put(&lister->places, object, (void *)(place = lister->locks->list.count));
	}
	return &lister->locks->list.items[place - 1];
}

static void add_if_owned(struct lister *lister, uint64_t object)
{
	struct cw_ptr monitor = cw_hs_monitor_for(&lister->monitors, object, &lister->fault);
	uint64_t owner = monitor.addr ? cw_hs_monitor_owner(&lister->monitors, monitor, object, &lister->fault) : 0;
	if (owner)
		lock_for(lister, object, owner);
}

/* Between safepoints a compiled frame does not tell what it has locked, but the objects and the lock stack do. */
static void add_unrecorded(struct lister *lister, const struct cw_thread *thread, const cw_addresses *perhaps)
{
	const struct cw_hs *hs = lister->monitors.hs;
	const struct cw_thread *carrier =
		thread->is_virtual ? cw_thread_at(lister->monitors.threads, thread->partner) : thread;
	CW_EACH (object, perhaps) {
		uint64_t mark = cw_read_word(hs->dump, *object, &lister->fault);
		if (carrier && (mark & CW_HS_LOCK_BITS) == CW_HS_LOCKED && is_on_stack(carrier, mark))
			lock_for(lister, *object, thread->addr);
		else
			add_if_owned(lister, *object);
	}
	cw_addresses held = {0};
	if (!thread->is_virtual)
		read_lock_stack(hs, thread, &held);
	CW_EACH (object, &held)
		if (*object)
			lock_for(lister, *object, thread->addr);
	CW_VECTOR_DEINIT(&held);
}

void cw_hs_list_locks(struct cw_runtime *runtime, struct cw_locks *locks)
{
	const struct cw_threads *threads = cw_threads_so_far(runtime->model);
	struct lister lister = {.locks = locks};
	cw_hs_monitors_init(&lister.monitors, runtime->vm, threads, &locks->damage);
	CW_EACH (thread, &threads->list) {
		cw_addresses objects = {0}, perhaps = {0};
		cw_hs_locked_in_frames(runtime, thread, &objects, &perhaps, &locks->damage);
		CW_EACH (object, &objects)
			if (*object != thread->blocked_on)
				lock_for(&lister, *object, thread->addr)->entries++;
		add_unrecorded(&lister, thread, &perhaps);
		CW_VECTOR_DEINIT(&objects);
		CW_VECTOR_DEINIT(&perhaps);
	}
	/* What JNI's MonitorEnter has locked is in no frame, and always inflated. */
	const struct cw_table *all = in_use(&lister.monitors);
	for (size_t i = 0; i < all->capacity; i++)
		if (all->entries[i].key)
			add_if_owned(&lister, all->entries[i].key);
	cw_damage_note(&locks->damage, "monitors", &lister.fault);
	cw_table_deinit(&lister.places);
	cw_hs_monitors_deinit(&lister.monitors);
}
