#include "analyses/threads/locks.h"

#include "base/scope.h"

/* A VM may record a carrier as the owner of what its virtual thread has locked. */
static void credit_true_owner(const struct cw_threads *threads, struct cw_lock *lock)
{
	const struct cw_thread *owner = cw_thread_at(threads, lock->owner);
	if (!owner)
		return;

	bool is_carrier = !owner->is_virtual && owner->partner;
	lock->owner = is_carrier ? owner->partner : owner->addr;
}

static struct cw_lock lock_awaited_by(const struct cw_thread *thread, const struct cw_awaited *awaited)
{
	bool is_owned = awaited->holder_count && awaited->holders->how == CW_HOLD_OWNS;
	struct cw_lock lock = {.object = awaited->object,
			       .kind = CW_LOCK_MONITOR,
			       .name = thread->wait_name,
			       .owner = is_owned ? awaited->holders->addr : 0};
	if (thread->wait == CW_WAIT_CLASS_INIT)
		lock.kind = CW_LOCK_CLASS_INIT;
	else if (thread->wait == CW_WAIT_PARK)
		lock.kind = CW_LOCK_CONCURRENT;
	return lock;
}

/* A lock's place in the list, counting from 1. The VM's own have no object, and go by their names. */
struct places {
	struct cw_table by_object;
	struct cw_name_table by_name;
};

static void add_lock(struct cw_contests *contests, struct places *places, struct cw_lock lock)
{
	CW_PUSH(&contests->list, (struct cw_contested){.lock = lock});
	if (lock.object)
		cw_table_put(&places->by_object, lock.object, (void *)contests->list.count);
	else if (lock.name)
		cw_name_table_put(&places->by_name, lock.name, (void *)contests->list.count);
}

static void add_waiter(const struct cw_waits *waits, struct cw_contests *contests, struct places *places,
		       const struct cw_thread *thread)
{
	struct cw_lock lock = lock_awaited_by(thread, cw_awaited_by(waits, thread));
	size_t place = (uintptr_t)(lock.object ? cw_table_get(&places->by_object, lock.object)
					       : cw_name_table_get(&places->by_name, cw_or_empty(lock.name)));
	if (!place && !lock.object)
		return;
	if (!place) {
		add_lock(contests, places, lock);
		place = contests->list.count;
	}

	/* The VM lists the bare monitor, and only the waiter knows what it stands for. */
	struct cw_contested *contested = &contests->list.items[place - 1];
	if (lock.kind == CW_LOCK_CLASS_INIT)
		contested->lock = lock;
	CW_PUSH(&contested->waiters, thread);
}

void cw_find_contests(const struct cw_waits *waits, struct cw_contests *contests, struct cw_job *job)
{
	struct places places = {0};

	contests->monitors.job = job;
	cw_model_locks(waits->model, &contests->monitors);
	CW_EACH (lock, &contests->monitors.list) {
		credit_true_owner(waits->threads, lock);
		add_lock(contests, &places, *lock);
	}
	CW_EACH (thread, &waits->threads->list)
		if (cw_awaited_by(waits, thread)->kind)
			add_waiter(waits, contests, &places, thread);

	cw_table_deinit(&places.by_object);
	cw_name_table_deinit(&places.by_name);
}

void cw_contests_deinit(struct cw_contests *contests)
{
	CW_EACH (contested, &contests->list)
		CW_VECTOR_DEINIT(&contested->waiters);
	CW_VECTOR_DEINIT(&contests->list);
	cw_locks_deinit(&contests->monitors);
}
