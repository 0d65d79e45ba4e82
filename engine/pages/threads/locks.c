#include "analyses/threads/waits.h"
#include "pages/threads/frames.h"

/* For each object, its waiters in their order; under 1, those that wait for a lock of the VM's own. */
struct queues {
	struct cw_table first;
	const struct cw_thread **next; /* by the thread's place in the list */
};

static struct queues queues_of(const struct cw_threads *threads, struct cw_arena *arena)
{
	struct queues queues = {.next = cw_arena_alloc(arena, threads->list.count, sizeof *queues.next)};
	for (size_t i = threads->list.count; i--;) {
		const struct cw_thread *thread = &threads->list.items[i];
		if (!thread->blocked_on && !thread->wait_name)
			continue;
		queues.next[i] = cw_table_get(&queues.first, thread->blocked_on | 1);
		cw_table_put(&queues.first, thread->blocked_on | 1, thread);
	}
	return queues;
}

static void add_lock(struct cw_page *page, const struct cw_threads *threads, const struct queues *queues,
		     const struct cw_lock *lock)
{
	struct cw_row *row = cw_page_add_row(page);
	struct cw_text waiters = {0};
	for (const struct cw_thread *thread = cw_table_get(&queues->first, lock->object | 1); thread;
	     thread = queues->next[thread - threads->list.items])
		if (cw_waits_on(thread, lock))
			cw_text_printf(&waiters, "%s%s%s", waiters.length ? ", " : "", thread->name,
				       thread->wait == CW_WAIT_NOTIFY ? " (for a notify)" : "");
	cw_row_address(row, lock->object);
	if (lock->name)
		cw_row_text(row, CW_ROLE_TYPE, lock->name);
	else
		cw_row_preview(row, lock->object);
	cw_row_text(row, CW_ROLE_DIM, cw_lock_kind_name(lock->kind));
	cw_row_thread(row, threads, lock->owner);
	cw_row_address(row, lock->owner);
	cw_row_text(row, CW_ROLE_PLAIN, waiters.bytes);
	cw_row_address(row, lock->monitor);
	cw_row_link_object(row, lock->object);
	if (cw_thread_at(threads, lock->owner))
		cw_row_link(row, "stack 0x%" PRIx64, lock->owner);
	cw_text_deinit(&waiters);
}

static struct cw_page *run_locks(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"object"},
						   {"name"},
						   {"kind", CW_COLUMN_OPTIONAL},
						   {"owner"},
						   {"owner_thread", CW_COLUMN_SCRIPT},
						   {"waiters"},
						   {"monitor", CW_COLUMN_SCRIPT}};
	struct cw_page *page = cw_needs_java(request, "Java locks") ? CW_PAGE(request, columns, "locks") : NULL;
	const struct cw_threads *threads = page ? cw_threads_for(request, page, true) : NULL;
	struct cw_locks locks = {0};
	if (!threads)
		return NULL;
	page->screen.if_empty = "No lock is held or waited for.";
	cw_find_locks(request->model, threads, &locks);
	struct queues queues = queues_of(threads, &request->arena);
	for (size_t i = 0; i < locks.list.count && !cw_job_cancelled(request->job); i++)
		add_lock(page, threads, &queues, &locks.list.items[i]);
	cw_page_add_damage(page, &locks.damage);
	cw_table_deinit(&queues.first);
	cw_locks_deinit(&locks);
	return cw_request_finish(request, page);
}

static struct cw_page *run_deadlocks(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"cycle"},
						   {"thread", CW_COLUMN_SCRIPT},
						   {"name"},
						   {"waits_for"},
						   {"held_by"},
						   {"object", CW_COLUMN_OPTIONAL},
						   {"holder", CW_COLUMN_SCRIPT}};
	struct cw_page *page = cw_needs_java(request, "Java locks") ? CW_PAGE(request, columns, "deadlocks") : NULL;
	const struct cw_threads *threads = page ? cw_threads_for(request, page, true) : NULL;
	if (!threads)
		return NULL;
	cw_deadlocks found = cw_find_deadlocks(threads);
	page->screen.if_empty = "No deadlock.";
	CW_EACH (each, &found) {
		struct cw_row *row = cw_page_add_row(page);
		cw_row_integer(row, each->cycle);
		cw_row_address(row, each->thread->addr);
		cw_row_text(row, CW_ROLE_NAME, each->thread->name);
		cw_row_wait(row, each->thread);
		cw_row_thread(row, threads, each->thread->held_by);
		cw_row_address(row, each->thread->blocked_on);
		cw_row_address(row, each->thread->held_by);
		cw_row_link_object(row, each->thread->blocked_on);
		cw_row_link(row, "stack 0x%" PRIx64, each->thread->addr);
	}
	CW_VECTOR_DEINIT(&found);
	return cw_request_finish(request, page);
}

const struct cw_command cw_lock_commands[] = {
	{"locks", "", "List the locks that are held or waited for", run_locks},
	{"deadlocks", "", "Find threads that wait for one another", run_deadlocks},
	{0},
};
