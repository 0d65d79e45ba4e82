/* ObjectMonitors: which there are, and who owns each (runtime/objectMonitor.hpp and synchronizer.cpp). */
#include "hotspot/threads/monitors.h"

#include "hotspot/heap/zgc.h"
#include "hotspot/threads/stack.h"
#include "model/inspector.h"

/* So that a virtual thread can leave its carrier while it holds one. */
static bool owners_are_thread_ids(const struct cw_hs *hs)
{
	return cw_hs_should_have(hs, "JavaThread", "_monitor_owner_id", CW_HS_FROM(24));
}

static void note_frozen_locks(struct cw_hs_monitors *monitors, const struct cw_thread *thread, struct cw_fault *fault)
{
	CW_SCOPED_MEMORY cw_addresses held = {0};

	cw_hs_read_frozen_lock_stack(monitors->hs, thread->object, &held, fault);
	CW_EACH (object, &held)
		cw_table_put(&monitors->frozen_owners, *object, thread);
}

void cw_hs_monitors_init(struct cw_hs_monitors *monitors, const struct cw_hs *hs, const struct cw_threads *threads,
			 struct cw_damage_log *damage, const struct cw_job *job)
{
	*monitors = (struct cw_hs_monitors){.hs = hs, .threads = threads, .damage = damage};
	if (!owners_are_thread_ids(hs))
		return;

	struct cw_inspector inspector = cw_inspector_for(hs->runtime->model);
	CW_EACH (thread, &threads->list) {
		if (cw_job_cancelled(job))
			return;
		uint64_t id = thread->is_virtual ? cw_inspect(&inspector, thread->object, "tid") : 0;
		if (id)
			cw_table_put(&monitors->virtual_by_id, id, thread);
		if (id && !thread->partner)
			note_frozen_locks(monitors, thread, &inspector.fault);
	}
	cw_damage_note(damage, "thread list", &inspector.fault);
}

void cw_hs_monitors_deinit(struct cw_hs_monitors *monitors)
{
	cw_table_deinit(&monitors->virtual_by_id);
	cw_table_deinit(&monitors->frozen_owners);
	cw_table_deinit(&monitors->by_object);
}

bool cw_hs_has_weak_monitors(const struct cw_hs *hs)
{
	return cw_hs_should_have(hs, "ObjectSynchronizer", "_in_use_list", CW_HS_FROM(16));
}

uint64_t cw_hs_monitor_object(const struct cw_hs *hs, struct cw_ptr monitor, struct cw_fault *fault)
{
	struct cw_ptr member = cw_ptr_member(monitor, "_object");
	uint64_t slot = cw_hs_has_weak_monitors(hs) ? cw_ptr_value(member, fault) : cw_ptr_address(member, fault);

	return cw_hs_oop_at(hs, slot, fault);
}

/*
 * Older VMs allocate monitors in blocks, whose first element only links to the next block. From JDK 9 on each is padded
 * to whole cache lines (ObjectSynchronizer::omAlloc). A free one has no object.
 */
static void list_monitor_blocks(const struct cw_hs *hs, cw_addresses *monitors, struct cw_damage_log *damage)
{
	enum { LARGEST_BLOCK = 1 << 12 };
	struct cw_fault fault = {0};
	struct cw_member object = cw_member_find(hs->types, "ObjectMonitor", "_object");
	uint64_t per_block = cw_types_constant(hs->types, "ObjectSynchronizer::_BLOCKSIZE", &fault);
	uint64_t padding = cw_hs_constant_or(hs, "DEFAULT_CACHE_LINE_SIZE", CW_HS_FROM(11), 1, &fault);
	uint64_t size = CW_ALIGN_UP(cw_types_size_of(hs->types, "ObjectMonitor", &fault), padding);

	uint64_t first = cw_hs_static(hs, "ObjectSynchronizer", "gBlockList|g_block_list", &fault);
	per_block = cw_checked_count(per_block, LARGEST_BLOCK, first, &fault);
	CW_WALK (blocks, cw_hs_ptr(hs, "ObjectMonitor", first), "FreeNext|_next_om", damage, "monitor list") {
		for (uint64_t i = 1; i < per_block && !cw_failed(&fault); i++) {
			uint64_t monitor = blocks.node.addr + i * size;
			if (cw_member_get(object, monitor, &fault))
				CW_PUSH(monitors, monitor);
		}
	}
	cw_damage_note(damage, "monitor list", &fault);
}

void cw_hs_list_monitors(const struct cw_hs *hs, cw_addresses *monitors, struct cw_damage_log *damage)
{
	if (!cw_hs_has_weak_monitors(hs)) {
		list_monitor_blocks(hs, monitors, damage);
		return;
	}

	struct cw_ptr in_use = cw_ptr_static(hs->types, "ObjectSynchronizer", "_in_use_list");
	CW_WALK (list, cw_ptr_follow(in_use, "_head"), "_next_om", damage, "monitor list")
		CW_PUSH(monitors, list.node.addr);
}

const struct cw_table *cw_hs_monitors_by_object(struct cw_hs_monitors *monitors)
{
	const struct cw_hs *hs = monitors->hs;
	if (monitors->has_listed)
		return &monitors->by_object;
	monitors->has_listed = true;

	CW_SCOPED_MEMORY cw_addresses all = {0};
	struct cw_fault fault = {0};
	cw_hs_list_monitors(hs, &all, monitors->damage);

	/* The newest come first, and one that was deflated may linger behind its successor. */
	CW_EACH (monitor, &all) {
		uint64_t object = cw_hs_monitor_object(hs, cw_hs_ptr(hs, "ObjectMonitor", *monitor), &fault);
		if (object && !cw_table_get(&monitors->by_object, object))
			cw_table_put(&monitors->by_object, object, (void *)(uintptr_t)*monitor);
	}
	cw_damage_note(monitors->damage, "monitor list", &fault);
	return &monitors->by_object;
}

/* So that the mark can keep the class. The flag came with JDK 24; a later VM that lacks it has no other way left. */
static bool keeps_monitors_in_a_table(const struct cw_hs *hs, struct cw_fault *fault)
{
	static const char flag[] = "UseObjectMonitorTable";

	if (cw_name_table_get(&hs->flags_by_name, flag))
		return cw_hs_flag(hs, flag, 1, fault);
	return cw_hs_is_release(hs, CW_HS_FROM(24));
}

/* Otherwise the mark word points to the monitor (oops/markWord.hpp). */
struct cw_ptr cw_hs_monitor_for(struct cw_hs_monitors *monitors, uint64_t object, struct cw_fault *fault)
{
	const struct cw_hs *hs = monitors->hs;
	uint64_t mark = cw_read_word(hs->dump, object, fault);
	if ((mark & CW_HS_LOCK_BITS) != CW_HS_HAS_MONITOR)
		return cw_hs_ptr(hs, "ObjectMonitor", 0);

	if (keeps_monitors_in_a_table(hs, fault))
		return cw_hs_ptr(hs, "ObjectMonitor",
				 (uintptr_t)cw_table_get(cw_hs_monitors_by_object(monitors), object));
	return cw_hs_ptr(hs, "ObjectMonitor", mark - CW_HS_HAS_MONITOR);
}

/* `_top` is an offset from the thread, not from the stack's start (runtime/lockStack.hpp). */
void cw_hs_read_lock_stack(const struct cw_hs *hs, const struct cw_thread *thread, cw_addresses *objects,
			   struct cw_fault *fault)
{
	enum { MOST_ENTRIES = 64 };
	if (!cw_hs_should_have(hs, "JavaThread", "_lock_stack", CW_HS_FROM(21)))
		return;

	struct cw_fault own = {0};
	struct cw_ptr java_thread = cw_hs_ptr(hs, "JavaThread", thread->addr);
	uint64_t start = cw_ptr_address(cw_ptr_member(java_thread, "_lock_stack->_base[0]"), &own);
	uint64_t end = thread->addr + cw_ptr_get(java_thread, "_lock_stack->_top", &own);
	uint64_t count = cw_checked_count((end - start) / hs->word, MOST_ENTRIES, start, &own);

	uint64_t colour = count ? cw_hs_z_thread_colour(hs, thread->addr, &own) : 0;
	for (uint64_t i = 0; i < count && !cw_failed(&own); i++)
		CW_PUSH(objects, cw_hs_z_oop_at(hs, start + i * hs->word, colour, &own));
	cw_fail_like(fault, &own);
}

static bool has_on_lock_stack(const struct cw_hs *hs, const struct cw_thread *thread, uint64_t object,
			      struct cw_fault *fault)
{
	CW_SCOPED_MEMORY cw_addresses held = {0};

	cw_hs_read_lock_stack(hs, thread, &held, fault);
	CW_EACH (each, &held)
		if (*each == object)
			return true;
	return false;
}

bool cw_hs_is_on_stack(const struct cw_thread *thread, uint64_t addr)
{
	return addr >= thread->stack_low && addr < thread->stack_high;
}

/*
 * When another thread inflates a lock, its owner stays anonymous until it next looks. It then has the object on its
 * lock stack or, with the older kind of locking in JDK 24 and 25, `_stack_locker` points into its frames.
 */
static uint64_t find_anonymous_owner(const struct cw_hs_monitors *monitors, struct cw_ptr monitor, uint64_t object,
				     struct cw_fault *fault)
{
	const struct cw_hs *hs = monitors->hs;
	bool has_locker = cw_hs_should_have(hs, "ObjectMonitor", "_stack_locker", (struct cw_hs_releases){24, 25});
	uint64_t locker = has_locker ? cw_ptr_get(monitor, "_stack_locker", fault) : 0;

	CW_EACH (thread, &monitors->threads->list) {
		if (thread->is_virtual)
			break;
		if (cw_hs_is_on_stack(thread, locker) || has_on_lock_stack(hs, thread, object, fault))
			return thread->addr;
	}

	const struct cw_thread *unmounted = cw_table_get(&monitors->frozen_owners, object);
	return unmounted ? unmounted->addr : 0;
}

/* Threads::owning_thread_from_monitor, in runtime/threads.cpp. Platform threads come first in our list. */
uint64_t cw_hs_monitor_owner(const struct cw_hs_monitors *monitors, struct cw_ptr monitor, uint64_t object,
			     struct cw_fault *fault)
{
	const struct cw_hs *hs = monitors->hs;
	uint64_t owner = cw_ptr_get(monitor, "_owner", fault);
	if (!owner)
		return 0;
	if (owner == cw_hs_constant_or(hs, "ObjectMonitor::ANONYMOUS_OWNER", CW_HS_FROM(21), UINT64_MAX, fault))
		return find_anonymous_owner(monitors, monitor, object, fault);

	bool is_id = owners_are_thread_ids(hs);
	struct cw_member id = cw_member_find(hs->types, "JavaThread", "_monitor_owner_id");
	CW_EACH (thread, &monitors->threads->list) {
		if (thread->is_virtual)
			break;

		bool is_owner = is_id ? owner == cw_member_get(id, thread->addr, fault)
				      : owner == thread->addr || cw_hs_is_on_stack(thread, owner);
		if (is_owner)
			return thread->addr;
	}

	const struct cw_thread *unmounted = cw_table_get(&monitors->virtual_by_id, owner);
	return unmounted ? unmounted->addr : 0;
}
