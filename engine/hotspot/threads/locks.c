/* The list of locks that are held: those that frames record, those that only objects or threads do, and JNI's. */
#include "hotspot/threads/monitors.h"
#include "hotspot/threads/stack.h"

void cw_hs_locked_in_frames(struct cw_runtime *runtime, const struct cw_thread *thread, cw_addresses *objects,
			    cw_addresses *perhaps, struct cw_damage_log *damage)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {.wants_slots = true, .skips_remarks = true};

	cw_hs_walk_stack(runtime, thread, &stack);
	CW_EACH (frame, &stack.frames) {
		for (size_t i = 0; i < frame->slot_count; i++) {
			const struct cw_frame_slot *slot = &stack.slots.items[frame->first_slot + i];
			if (slot->kind == CW_FRAME_MONITOR && slot->value)
				CW_PUSH(objects, slot->value);
			else if (perhaps && slot->holds == CW_VALUE_POSSIBLE_REFERENCE)
				CW_PUSH(perhaps, slot->value);
		}
	}
	cw_damage_merge(damage, &stack.damage);
}

struct lister {
	const struct cw_hs *hs;
	struct cw_hs_monitors monitors;
	struct cw_locks *locks;
	struct cw_table places; /* by object: one more than its index in the list */
	struct cw_fault fault;
};

static void lister_deinit(struct lister *lister)
{
	cw_table_deinit(&lister->places);
	cw_hs_monitors_deinit(&lister->monitors);
}

/* Adds it unless it is listed. The result lasts until the next is added. */
static struct cw_lock *add_lock(struct lister *lister, uint64_t object, uint64_t owner)
{
	size_t place = (uintptr_t)cw_table_get(&lister->places, object);

	if (!place) {
		uint64_t monitor = cw_hs_monitor_for(&lister->monitors, object, &lister->fault).addr;
		CW_PUSH(&lister->locks->list, (struct cw_lock){.object = object,
							       .monitor = monitor,
							       .kind = monitor ? CW_LOCK_INFLATED : CW_LOCK_STACK,
							       .owner = owner});
		place = lister->locks->list.count;
		cw_table_put(&lister->places, object, (void *)place);
	}
	return &lister->locks->list.items[place - 1];
}

static void add_if_inflated_and_owned(struct lister *lister, uint64_t object)
{
	struct cw_ptr monitor = cw_hs_monitor_for(&lister->monitors, object, &lister->fault);
	if (!cw_ptr_address(monitor, &lister->fault))
		return;

	uint64_t owner = cw_hs_monitor_owner(&lister->monitors, monitor, object, &lister->fault);
	if (owner)
		add_lock(lister, object, owner);
}

/*
 * Up to JDK 17 the mark may name the one thread that has used the lock, whether or not it holds it now
 * (oops/markWord.hpp).
 */
static bool is_biased_towards(struct lister *lister, uint64_t mark, const struct cw_thread *thread)
{
	const struct cw_types *types = lister->hs->types;
	struct cw_fault *fault = &lister->fault;
	if (!cw_hs_flag(lister->hs, "UseBiasedLocking", 1, fault))
		return false;

	uint64_t mask = cw_types_constant(types, "markWord::biased_lock_mask|markOopDesc::biased_lock_mask", fault);
	uint64_t pattern =
		cw_types_constant(types, "markWord::biased_lock_pattern|markOopDesc::biased_lock_pattern", fault);
	uint64_t alignment =
		cw_types_constant(types, "markWord::biased_lock_alignment|markOopDesc::biased_lock_alignment", fault);
	return (mark & mask) == pattern && (mark & -alignment) == thread->addr;
}

/* Between safepoints a compiled frame does not tell what it has locked, but the marks of the objects in it do. */
static void add_if_marked(struct lister *lister, const struct cw_thread *thread, uint64_t object)
{
	const struct cw_thread *carrier =
		thread->is_virtual ? cw_thread_at(lister->monitors.threads, thread->partner) : thread;
	uint64_t mark = cw_read_word(lister->hs->dump, object, &lister->fault);

	bool points_into_stack =
		carrier && (mark & CW_HS_LOCK_BITS) == CW_HS_LOCKED && cw_hs_is_on_stack(carrier, mark);
	bool is_listed = cw_table_get(&lister->places, object);
	if (points_into_stack)
		add_lock(lister, object, thread->addr);
	else if (!is_listed && is_biased_towards(lister, mark, thread))
		add_lock(lister, object, thread->addr)->kind = CW_LOCK_POSSIBLY_HELD;
	else
		add_if_inflated_and_owned(lister, object);
}

static void add_locks_of(struct lister *lister, const struct cw_thread *thread)
{
	CW_SCOPED_MEMORY cw_addresses recorded = {0};
	CW_SCOPED_MEMORY cw_addresses perhaps = {0};
	CW_SCOPED_MEMORY cw_addresses on_lock_stack = {0};

	cw_hs_locked_in_frames(lister->hs->runtime, thread, &recorded, &perhaps, &lister->locks->damage);
	CW_EACH (object, &recorded)
		if (*object != thread->blocked_on)
			add_lock(lister, *object, thread->addr)->entries++;
	CW_EACH (object, &perhaps)
		add_if_marked(lister, thread, *object);

	if (!thread->is_virtual)
		cw_hs_read_lock_stack(lister->hs, thread, &on_lock_stack, &lister->fault);
	CW_EACH (object, &on_lock_stack)
		if (*object)
			add_lock(lister, *object, thread->addr);
}

void cw_hs_list_locks(struct cw_runtime *runtime, struct cw_locks *locks)
{
	const struct cw_threads *threads = cw_threads_so_far(runtime->model);
	CW_SCOPED(lister_deinit) struct lister lister = {.hs = runtime->vm, .locks = locks};

	cw_hs_monitors_init(&lister.monitors, lister.hs, threads, &locks->damage, locks->job);
	cw_job_stage(locks->job, "reading stacks", threads->list.count);
	for (size_t i = 0; i < threads->list.count && !cw_job_cancelled(locks->job); i++) {
		add_locks_of(&lister, &threads->list.items[i]);
		cw_job_advance(locks->job, 1);
	}

	/* What JNI's MonitorEnter has locked is in no frame, and always inflated (ObjectSynchronizer::jni_enter). */
	const struct cw_table *inflated = cw_hs_monitors_by_object(&lister.monitors);
	for (size_t i = 0; i < inflated->capacity && !cw_job_cancelled(locks->job); i++)
		if (inflated->entries[i].key)
			add_if_inflated_and_owned(&lister, inflated->entries[i].key);
	cw_damage_note(&locks->damage, "monitors", &lister.fault);
}
