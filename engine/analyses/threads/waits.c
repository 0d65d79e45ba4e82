#include "analyses/threads/waits.h"

#include "analyses/values/preview.h"
#include "base/scope.h"

/* The thread without which this one can never go on, or NULL. */
static const struct cw_thread *awaited(const struct cw_threads *threads, const struct cw_thread *thread)
{
	bool is_parked = thread->wait == CW_WAIT_PARK;
	bool gives_up_in_time = is_parked && thread->is_timed;
	if (thread->wait == CW_WAIT_NONE || thread->wait == CW_WAIT_NOTIFY || gives_up_in_time)
		return NULL;

	/* A monitor can be entered again by its owner, but a concurrent lock need not allow that. */
	const struct cw_thread *holder = cw_thread_at(threads, thread->held_by);
	return holder == thread && !is_parked ? NULL : holder;
}

cw_deadlocks cw_find_deadlocks(const struct cw_threads *threads)
{
	const struct cw_thread *all = threads->list.items;
	CW_SCOPED_MEMORY size_t *met_in_walk = cw_alloc(threads->list.count, sizeof *met_in_walk);
	cw_deadlocks found = {0};
	unsigned cycles = 0;

	/* Each thread waits for at most one, so a walk has found a new cycle just when it meets its own track. */
	for (size_t walk = 1; walk <= threads->list.count; walk++) {
		const struct cw_thread *thread = &all[walk - 1];
		for (; thread && !met_in_walk[thread - all]; thread = awaited(threads, thread))
			met_in_walk[thread - all] = walk;
		if (!thread || met_in_walk[thread - all] != walk)
			continue;

		cycles++;
		const struct cw_thread *member = thread;
		do {
			CW_PUSH(&found, (struct cw_deadlocked){member, cycles});
			member = awaited(threads, member);
		} while (member != thread);
	}
	return found;
}

/* The VM's own locks have no object, and 0 is no key, so they all share the key 1. */
static uint64_t lock_key(uint64_t object)
{
	return object | 1;
}

/* A VM may record a carrier as the owner of what its virtual thread has locked. */
static void credit_true_owner(const struct cw_threads *threads, struct cw_lock *lock)
{
	const struct cw_thread *owner = cw_thread_at(threads, lock->owner);
	if (!owner)
		return;

	bool is_carrier = !owner->is_virtual && owner->partner;
	lock->owner = is_carrier ? owner->partner : owner->addr;
}

static struct cw_lock lock_awaited_by(const struct cw_thread *thread)
{
	struct cw_lock lock = {.object = thread->blocked_on,
			       .kind = CW_LOCK_MONITOR,
			       .name = thread->wait_name,
			       .owner = thread->held_by};
	if (thread->wait == CW_WAIT_CLASS_INIT)
		lock.kind = CW_LOCK_CLASS_INIT;
	else if (thread->wait == CW_WAIT_PARK)
		lock.kind = CW_LOCK_CONCURRENT;
	return lock;
}

void cw_find_locks(struct cw_model *model, const struct cw_threads *threads, struct cw_locks *locks)
{
	CW_SCOPED(cw_table_deinit) struct cw_table places = {0}; /* in the list, counting from 1 */
	cw_model_locks(model, locks);
	for (size_t i = 0; i < locks->list.count; i++) {
		credit_true_owner(threads, &locks->list.items[i]);
		cw_table_put(&places, lock_key(locks->list.items[i].object), (void *)(i + 1));
	}

	CW_EACH (thread, &threads->list) {
		/* A park blocker with no owner is a condition or a queue. */
		bool is_parked_on_no_lock = thread->wait == CW_WAIT_PARK && !thread->held_by;
		if (!thread->blocked_on || is_parked_on_no_lock)
			continue;

		struct cw_lock lock = lock_awaited_by(thread);
		size_t place = (uintptr_t)cw_table_get(&places, lock_key(lock.object));
		if (!place) {
			CW_PUSH(&locks->list, lock);
			cw_table_put(&places, lock_key(lock.object), (void *)locks->list.count);
		} else if (lock.kind == CW_LOCK_CLASS_INIT) {
			/* The VM lists the bare monitor, and only the waiter knows what it stands for. */
			locks->list.items[place - 1] = lock;
		}
	}
}

void cw_lock_queues_init(struct cw_lock_queues *queues, const struct cw_threads *threads)
{
	*queues = (struct cw_lock_queues){.threads = threads,
					  .next = cw_alloc(threads->list.count, sizeof *queues->next)};

	/* Backwards, since each goes to the front. */
	for (size_t i = threads->list.count; i--;) {
		const struct cw_thread *thread = &threads->list.items[i];
		if (!thread->blocked_on && !thread->wait_name)
			continue;
		queues->next[i] = cw_table_get(&queues->first, lock_key(thread->blocked_on));
		cw_table_put(&queues->first, lock_key(thread->blocked_on), thread);
	}
}

void cw_lock_queues_deinit(struct cw_lock_queues *queues)
{
	cw_table_deinit(&queues->first);
	free(queues->next);
}

static bool waits_on(const struct cw_thread *thread, const struct cw_lock *lock)
{
	if (lock->object)
		return thread->blocked_on == lock->object;
	return thread->wait_name && lock->name && strcmp(thread->wait_name, lock->name) == 0;
}

const struct cw_thread *cw_next_waiter(const struct cw_lock_queues *queues, const struct cw_lock *lock,
				       const struct cw_thread *previous)
{
	const struct cw_thread *all = queues->threads->list.items;
	const struct cw_thread *thread =
		previous ? queues->next[previous - all] : cw_table_get(&queues->first, lock_key(lock->object));

	while (thread && !waits_on(thread, lock))
		thread = queues->next[thread - all];
	return thread;
}

void cw_describe_wait(struct cw_model *model, const struct cw_thread *thread, struct cw_text *text)
{
	static const char *const words[] = {
		[CW_WAIT_NONE] = "",
		[CW_WAIT_MONITOR] = "the monitor of ",
		[CW_WAIT_NOTIFY] = "a notify on ",
		[CW_WAIT_PARK] = "",
		[CW_WAIT_CLASS_INIT] = "the initialisation of ",
		[CW_WAIT_VM_MONITOR] = "the VM's lock ",
	};
	cw_text_add(text, words[thread->wait]);

	if (thread->wait_name)
		cw_text_add(text, thread->wait_name);
	else if (thread->wait != CW_WAIT_NONE)
		cw_object_preview(model, thread->blocked_on, text, CW_IGNORE_FAULT);
}
