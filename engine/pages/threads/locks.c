/* Locks and deadlocks. */
#include "analyses/threads/waits.h"
#include "pages/threads/frames.h"

static void add_waiters(struct cw_row *row, const struct cw_lock_queues *queues, const struct cw_lock *lock)
{
	CW_SCOPED(cw_text_deinit) struct cw_text names = {0};
	for (const struct cw_thread *waiter = cw_next_waiter(queues, lock, NULL); waiter;
	     waiter = cw_next_waiter(queues, lock, waiter)) {
		cw_text_printf(&names, "%s%s", names.length ? ", " : "", waiter->name);
		if (waiter->wait == CW_WAIT_NOTIFY)
			cw_text_add(&names, " (for a notify)");
	}
	cw_row_text(row, CW_ROLE_PLAIN, names.bytes);
}

static void add_lock(struct cw_page *page, const struct cw_lock_queues *queues, const struct cw_lock *lock)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_address(row, lock->object);
	if (lock->name)
		cw_row_text(row, CW_ROLE_TYPE, lock->name);
	else
		cw_row_preview(row, lock->object);
	cw_row_text(row, CW_ROLE_DIM, cw_lock_kind_name(lock->kind));
	cw_row_thread(row, queues->threads, lock->owner);
	cw_row_address(row, lock->owner);
	add_waiters(row, queues, lock);
	cw_row_address(row, lock->monitor);

	/* The object is what the other panes show, but Enter shows what its owner is doing. */
	cw_row_link_object(row, lock->object);
	if (cw_thread_at(queues->threads, lock->owner))
		cw_row_link(row, "stack 0x%" PRIx64, lock->owner);
}

static struct cw_page *run_locks(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"object"},
		{"name"},
		{"kind", CW_COLUMN_OPTIONAL},
		{"owner"},
		{"owner_thread", CW_COLUMN_SCRIPT},
		{"waiters"},
		{"monitor", CW_COLUMN_SCRIPT},
	};
	if (!cw_needs_java(request, "Java locks"))
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "locks");
	page->screen.if_empty = "No lock is held or waited for.";
	const struct cw_threads *threads = cw_threads_for(request, page, true);

	CW_SCOPED(cw_locks_deinit) struct cw_locks locks = {0};
	CW_SCOPED(cw_lock_queues_deinit) struct cw_lock_queues queues;
	cw_find_locks(request->model, threads, &locks);
	cw_lock_queues_init(&queues, threads);

	for (size_t i = 0; i < locks.list.count && !cw_job_cancelled(request->job); i++)
		add_lock(page, &queues, &locks.list.items[i]);
	cw_page_add_damage(page, &locks.damage);
	return cw_request_finish(request, page);
}

static void add_deadlocked(struct cw_page *page, const struct cw_threads *threads, const struct cw_deadlocked *member)
{
	const struct cw_thread *thread = member->thread;
	struct cw_row *row = cw_page_add_row(page);
	cw_row_integer(row, member->cycle);
	cw_row_address(row, thread->addr);
	cw_row_text(row, CW_ROLE_NAME, thread->name);
	cw_row_wait(row, thread);
	cw_row_thread(row, threads, thread->held_by);
	cw_row_address(row, thread->blocked_on);
	cw_row_address(row, thread->held_by);

	cw_row_link_object(row, thread->blocked_on);
	cw_row_link(row, "stack 0x%" PRIx64, thread->addr);
}

static struct cw_page *run_deadlocks(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"cycle"},
		{"thread", CW_COLUMN_SCRIPT},
		{"name"},
		{"waits_for"},
		{"held_by"},
		{"object", CW_COLUMN_OPTIONAL},
		{"holder", CW_COLUMN_SCRIPT},
	};
	if (!cw_needs_java(request, "Java locks"))
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "deadlocks");
	page->screen.if_empty = "No deadlock.";
	const struct cw_threads *threads = cw_threads_for(request, page, true);

	CW_SCOPED_MEMORY cw_deadlocks found = cw_find_deadlocks(threads);
	CW_EACH (member, &found)
		add_deadlocked(page, threads, member);
	return cw_request_finish(request, page);
}

const struct cw_command cw_lock_commands[] = {
	{"locks", "", "List the locks that are held or waited for", run_locks},
	{"deadlocks", "", "Find threads that wait for one another", run_deadlocks},
	{0},
};
