#include "analyses/threads/waits.h"
#include "pages/threads/frames.h"

/* Virtual threads too, unless the heap cannot be walked for them. NULL if cancelled. */
static const struct cw_threads *threads_for(struct cw_request *request, struct cw_page *page)
{
	struct cw_error why = {0};
	const struct cw_threads *threads = cw_all_threads(request->runtime, request->job, &why);
	if (!cw_job_goes_on(request->job, request->error)) {
		cw_page_destroy(page);
		return NULL;
	}
	if (!threads)
		cw_page_lacks(page, "unmounted virtual threads are left out: %s", why.message);
	threads = threads ? threads : cw_threads(request->runtime);
	cw_page_add_damage(page, &threads->damage);
	return threads;
}

static void add_lock(struct cw_page *page, const struct cw_threads *threads, const struct cw_lock *lock)
{
	struct cw_row *row = cw_page_add_row(page);
	struct cw_text waiters = {0};
	CW_EACH (thread, &threads->list)
		if (cw_waits_on(thread, lock))
			cw_text_printf(&waiters, "%s%s%s", waiters.length ? ", " : "", thread->name,
				       thread->wait == CW_WAIT_NOTIFY ? " (for a notify)" : "");
	cw_row_address(row, lock->object);
	if (lock->name)
		cw_row_text(row, CW_ROLE_TYPE, lock->name);
	else
		cw_row_preview(row, lock->object);
	cw_row_text(row, CW_ROLE_DIM, lock->kind);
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
	const struct cw_threads *threads = page ? threads_for(request, page) : NULL;
	struct cw_locks locks = {0};
	if (!threads)
		return NULL;
	page->if_empty = "No lock is held or waited for.";
	cw_find_locks(request->runtime, threads, &locks);
	CW_EACH (lock, &locks.list)
		add_lock(page, threads, lock);
	cw_page_add_damage(page, &locks.damage);
	cw_locks_deinit(&locks);
	return page;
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
	const struct cw_threads *threads = page ? threads_for(request, page) : NULL;
	if (!threads)
		return NULL;
	cw_deadlocks found = cw_find_deadlocks(threads);
	page->if_empty = "No deadlock.";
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
	free(found.items);
	return page;
}

const struct cw_command cw_lock_commands[] = {
	{"locks", "", "List the locks that are held or waited for", run_locks},
	{"deadlocks", "", "Find threads that wait for one another", run_deadlocks},
	{0},
};
