#include "analyses/threads/waits.h"

#include <string.h>

#include "analyses/values/preview.h"

static const struct cw_thread *awaited(const struct cw_threads *threads, const struct cw_thread *thread)
{
	/* One that waits with a time limit goes on by itself. */
	bool is_stuck = thread->wait != CW_WAIT_NONE && thread->wait != CW_WAIT_NOTIFY &&
			!(thread->wait == CW_WAIT_PARK && thread->is_timed);
	const struct cw_thread *holder = is_stuck ? cw_thread_at(threads, thread->held_by) : NULL;
	return holder == thread && thread->wait != CW_WAIT_PARK ? NULL : holder;
}

cw_deadlocks cw_find_deadlocks(const struct cw_threads *threads)
{
	cw_deadlocks found = {0};
	const struct cw_thread *all = threads->list.items;
	size_t *reached_from = cw_alloc(threads->list.count, sizeof *reached_from);
	unsigned cycles = 0;
	for (size_t start = 0; start < threads->list.count; start++) {
		const struct cw_thread *thread = &all[start];
		for (; thread && !reached_from[thread - all]; thread = awaited(threads, thread))
			reached_from[thread - all] = start + 1;
		if (!thread || reached_from[thread - all] != start + 1)
			continue;
		const struct cw_thread *member = thread;
		cycles++;
		do
			CW_PUSH(&found, (struct cw_deadlocked){member, cycles});
		while ((member = awaited(threads, member)) != thread);
	}
	free(reached_from);
	return found;
}

bool cw_waits_on(const struct cw_thread *thread, const struct cw_lock *lock)
{
	return lock->object ? thread->blocked_on == lock->object
			    : thread->wait_name && lock->name && strcmp(thread->wait_name, lock->name) == 0;
}

void cw_find_locks(struct cw_model *model, const struct cw_threads *threads, struct cw_locks *locks)
{
	struct cw_table known = {0};
	cw_model_locks(model, locks);
	CW_EACH (lock, &locks->list) {
		const struct cw_thread *owner = cw_thread_at(threads, lock->owner);
		if (owner)
			lock->owner = !owner->is_virtual && owner->partner ? owner->partner : owner->addr;
		cw_table_put(&known, lock->object | 1, (void *)(lock - locks->list.items + 1));
	}
	CW_EACH (thread, &threads->list) {
		bool is_initialising = thread->wait == CW_WAIT_CLASS_INIT;
		if (!thread->blocked_on || (thread->wait == CW_WAIT_PARK && !thread->held_by))
			continue;
		struct cw_lock lock = {.object = thread->blocked_on,
				       .kind = is_initialising		      ? CW_LOCK_CLASS_INIT
					       : thread->wait == CW_WAIT_PARK ? CW_LOCK_CONCURRENT
									      : CW_LOCK_MONITOR,
				       .name = thread->wait_name,
				       .owner = thread->held_by};
		size_t place = (uintptr_t)cw_table_get(&known, lock.object | 1);
		if (place && is_initialising)
			locks->list.items[place - 1] = lock;
		if (place)
			continue;
		CW_PUSH(&locks->list, lock);
		cw_table_put(&known, lock.object | 1, (void *)locks->list.count);
	}
	cw_table_deinit(&known);
}

void cw_describe_wait(struct cw_model *model, const struct cw_thread *thread, struct cw_text *text)
{
	static const char *const words[] = {[CW_WAIT_NONE] = "",
					    [CW_WAIT_MONITOR] = "the monitor of ",
					    [CW_WAIT_NOTIFY] = "a notify on ",
					    [CW_WAIT_PARK] = "",
					    [CW_WAIT_CLASS_INIT] = "the initialisation of ",
					    [CW_WAIT_VM_MONITOR] = "the VM's lock "};
	cw_text_add(text, words[thread->wait]);
	if (thread->wait_name)
		cw_text_add(text, thread->wait_name);
	else if (thread->wait != CW_WAIT_NONE)
		cw_object_preview(model, thread->blocked_on, text, CW_IGNORE_FAULT);
}
