/* Locks and deadlocks. */
#include "analyses/threads/locks.h"

#include "analyses/threads/words.h"
#include "model/traits.h"
#include "pages/threads/frames.h"

/* Each name takes a search, which is too slow for a lock in each of a million threads. */
enum { MOST_LABELS = 2000 };

static void add_waiters(struct cw_row *row, const struct cw_waits *waits, const cw_thread_list *waiters, size_t most)
{
	CW_SCOPED(cw_text_deinit) struct cw_text names = {0};
	for (size_t i = 0; i < CW_MIN(waiters->count, most); i++) {
		enum cw_awaited_kind kind = cw_awaited_by(waits, waiters->items[i])->kind;
		cw_text_printf(&names, "%s%s", i ? ", " : "", waiters->items[i]->name);
		if (waiters->items[i]->wait == CW_WAIT_NOTIFY || kind == CW_AWAITS_NOTIFY)
			cw_text_add(&names, " (for a notify)");
		else if (kind == CW_AWAITS_READ_LOCK)
			cw_text_add(&names, " (to read)");
	}
	if (waiters->count > most)
		cw_text_printf(&names, " and %s more", cw_figure_count(waiters->count - most).text);
	cw_row_text(row, CW_ROLE_PLAIN, names.bytes);
}

static const char *kind_of(const struct cw_lock *lock, const struct cw_awaited *awaited)
{
	if (awaited->is_guess)
		return "monitor, a guess";
	if (lock->kind != CW_LOCK_CONCURRENT || awaited->kind <= CW_AWAITS_STAMPED_LOCK)
		return cw_lock_kind_name(lock->kind);
	return cw_awaited_kind_name(awaited->kind);
}

/* The wait that says most of who holds the lock: a writer's, rather than that of a reader behind it. */
static struct cw_awaited telling_wait(const struct cw_waits *waits, const struct cw_contested *contested)
{
	CW_EACH (waiter, &contested->waiters) {
		const struct cw_awaited *awaited = cw_awaited_by(waits, *waiter);
		if (awaited->holder_count && awaited->holders->how != CW_HOLD_IS_AHEAD &&
		    awaited->kind != CW_AWAITS_THREAD_END)
			return *awaited;
	}

	struct cw_awaited any =
		contested->waiters.count ? *cw_awaited_by(waits, contested->waiters.items[0]) : (struct cw_awaited){0};
	any.holder_count = 0;
	return any;
}

static void add_label(struct cw_row *row, struct cw_lock_label label)
{
	if (label.kind == CW_LABEL_INSIDE)
		cw_row_printf(row, CW_ROLE_NAME, "in %s", label.name);
	else
		cw_row_text(row, CW_ROLE_NAME, label.name);
}

static struct cw_lock_label label_of(struct cw_row *row, const struct cw_waits *waits,
				     const struct cw_contested *contested)
{
	if (contested->lock.name)
		return (struct cw_lock_label){0};
	if (row->page->rows.count > MOST_LABELS)
		return cw_label_lock(waits->model, contested->lock.object, NULL, row->arena);
	if (contested->waiters.count)
		return cw_awaited_label(waits, contested->waiters.items[0], row->arena);
	return cw_label_lock(waits->model, contested->lock.object, cw_thread_at(waits->threads, contested->lock.owner),
			     row->arena);
}

static void add_lock(struct cw_page *page, const struct cw_waits *waits, const struct cw_contested *contested)
{
	enum { MOST_ON_SCREEN = 4 };
	const struct cw_lock *lock = &contested->lock;
	struct cw_awaited awaited = telling_wait(waits, contested);
	uint64_t object =
		awaited.kind == CW_AWAITS_FUTURE ? cw_awaited_object(waits, contested->waiters.items[0]) : lock->object;
	uint64_t owner = awaited.holder_count ? awaited.holders->addr : lock->owner;

	struct cw_row *row = cw_page_add_row(page);
	cw_row_address(row, object);
	if (lock->name)
		cw_row_text(row, CW_ROLE_TYPE, lock->name);
	else
		cw_row_preview(row, object);
	struct cw_lock_label label = label_of(row, waits, contested);
	add_label(row, label);
	cw_row_text(row, CW_ROLE_DIM, kind_of(lock, &awaited));
	if (awaited.holder_count)
		cw_row_holders(row, &awaited);
	else
		cw_row_thread(row, waits->threads, owner);
	cw_row_address(row, owner);
	add_waiters(row, waits, &contested->waiters, SIZE_MAX);
	add_waiters(row, waits, &contested->waiters, MOST_ON_SCREEN);
	cw_row_address(row, lock->monitor);

	add_label(row, label);
	cw_row_count(row, contested->waiters.count);
	cw_row_bool(row, awaited.holder_count && awaited.holders->how == CW_HOLD_READS);

	/* The object is what the other panes show, but Enter shows what its owner, or else a waiter, is doing. */
	cw_row_link_object(row, object);
	if (cw_thread_at(waits->threads, owner))
		cw_row_link(row, "stack 0x%" PRIx64, owner);
	else if (lock->kind == CW_LOCK_CONCURRENT)
		cw_row_link(row, "stack 0x%" PRIx64, contested->waiters.items[0]->addr);
}

static struct cw_page *run_locks(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"object", CW_COLUMN_OPTIONAL},
		{"name", CW_COLUMN_MAIN, "lock"},
		{"known_as", CW_COLUMN_SCREEN | CW_COLUMN_BELOW},
		{"kind", CW_COLUMN_OPTIONAL},
		{"owner", CW_COLUMN_BELOW, "held by"},
		{"owner_thread", CW_COLUMN_SCRIPT},
		{"waiters", CW_COLUMN_SCRIPT},
		{"waiting", CW_COLUMN_SCREEN | CW_COLUMN_BELOW, "wanted by"},
		{"monitor", CW_COLUMN_SCRIPT},
		{"field", CW_COLUMN_SCRIPT},
		{"waiter_count", CW_COLUMN_SCRIPT},
		{"shared", CW_COLUMN_SCRIPT},
	};
	if (!cw_needs_java(request, "Java locks"))
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "locks");
	page->screen.if_empty = "No lock is held or waited for.";
	const struct cw_waits *waits = cw_waits_for(page, cw_threads_for(request, page, true));

	CW_SCOPED(cw_contests_deinit) struct cw_contests contests = {0};
	cw_find_contests(waits, &contests, request->job);

	for (size_t i = 0; i < contests.list.count && !cw_job_cancelled(request->job); i++)
		add_lock(page, waits, &contests.list.items[i]);
	cw_page_add_damage(page, &contests.monitors.damage);
	return cw_request_finish(request, page);
}

static void add_hung(struct cw_page *page, const struct cw_hangs *hangs, const struct cw_hang *hang,
		     const struct cw_hung *member)
{
	const struct cw_waits *waits = hangs->waits;
	const struct cw_thread *thread = member->thread;
	uint64_t object = cw_awaited_object(waits, thread);

	struct cw_row *row = cw_page_add_row(page);
	cw_row_integer(row, hang - hangs->list.items + 1);
	cw_row_address(row, thread->addr);
	cw_row_text(row, CW_ROLE_NAME, thread->name);
	cw_row_wait(row, waits, thread);
	cw_row_text(row, CW_ROLE_NAME, member->holder ? cw_keyholder_in_words(member->holder, row->arena) : NULL);
	cw_row_address(row, object);
	cw_row_address(row, member->holder ? member->holder->addr : 0);

	cw_row_text(row, CW_ROLE_DIM, cw_hang_kind_name(hang->kind));
	add_label(row, page->rows.count <= MOST_LABELS ? cw_awaited_label(waits, thread, row->arena)
						       : cw_label_lock(waits->model, object, NULL, row->arena));
	cw_row_bool(row, hang->is_certain);

	cw_row_link_object(row, object);
	cw_row_link(row, "stack 0x%" PRIx64, thread->addr);
}

/* After the table, each in a sentence. A pile-up has only that. */
static void add_sentences(struct cw_page *page, const struct cw_hangs *hangs)
{
	enum { MOST_SENTENCES = 100 };

	for (size_t i = 0; i < CW_MIN(hangs->list.count, MOST_SENTENCES); i++) {
		const struct cw_hang *hang = &hangs->list.items[i];
		const struct cw_thread *subject = hang->culprit ? hang->culprit : hang->members.items->thread;
		if (!i && hangs->deadlock_count)
			cw_page_add_line(page, CW_ROLE_PLAIN, "%s", "");

		struct cw_row *row = i < hangs->deadlock_count ? cw_page_add_line(page, CW_ROLE_DIM, "%zu. ", i + 1)
							       : cw_page_add_line(page, CW_ROLE_DIM, "Pile-up: ");
		row->flags |= CW_ROW_HANGING;
		cw_row_printf(row, hang->is_certain ? CW_ROLE_PLAIN : CW_ROLE_GUESS, "%s%s",
			      cw_hang_in_words(hangs->waits, hang, row->arena), hang->is_certain ? "" : " (likely)");
		cw_row_link(row, "stack 0x%" PRIx64, subject->addr);
	}
}

static const char *no_deadlock(const struct cw_model *model)
{
	return cw_model_is_memory(model) ? "No deadlock." : "No deadlock that a heap dump can show.";
}

static void add_contention(struct cw_page *page, const struct cw_hangs *hangs)
{
	if (!hangs->contention.members.count)
		return;

	if (!hangs->list.count)
		cw_page_add_line(page, CW_ROLE_PLAIN, "%s", no_deadlock(hangs->waits->model));
	struct cw_row *row = cw_page_add_line(page, CW_ROLE_DIM, "Waiting: ");
	row->flags |= CW_ROW_HANGING;
	cw_row_printf(row, CW_ROLE_PLAIN, "%s; " CW_CONTENTION_ADVICE,
		      cw_hang_in_words(hangs->waits, &hangs->contention, row->arena));
	cw_row_link(row, "stack 0x%" PRIx64, hangs->contention.culprit->addr);
}

static struct cw_page *run_deadlocks(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"cycle"},
		{"thread", CW_COLUMN_SCRIPT},
		{"name", CW_COLUMN_MAIN, "thread"},
		{"waits_for", CW_COLUMN_BELOW},
		{"held_by", CW_COLUMN_BELOW},
		{"object", CW_COLUMN_OPTIONAL},
		{"holder", CW_COLUMN_SCRIPT},
		{"kind", CW_COLUMN_OPTIONAL},
		{"field", CW_COLUMN_OPTIONAL},
		{"certain", CW_COLUMN_SCRIPT},
	};
	if (!cw_needs_java(request, "Java locks"))
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "deadlocks");
	cw_waits_for(page, cw_threads_for(request, page, true));
	const struct cw_hangs *hangs = cw_hangs(request->model, true, request->job);
	if (!hangs)
		return cw_request_finish(request, page);

	for (size_t i = 0; i < hangs->deadlock_count && !cw_job_cancelled(request->job); i++)
		CW_EACH (member, &hangs->list.items[i].members)
			add_hung(page, hangs, &hangs->list.items[i], member);
	add_sentences(page, hangs);
	add_contention(page, hangs);
	cw_page_add_damage(page, &hangs->damage);

	bool is_heap_dump = !cw_model_is_memory(request->model);
	size_t initialisers = is_heap_dump ? cw_count_initialisers(hangs->waits) : 0;
	if (initialisers > 1)
		cw_page_warn_partial(
			page,
			"%s threads may be deadlocked in static initialisers, whose waits a heap dump does not give",
			cw_figure_count(initialisers).text);

	if (!hangs->list.count && !hangs->contention.members.count)
		page->screen.if_empty = no_deadlock(request->model);
	return cw_request_finish(request, page);
}

const struct cw_command cw_lock_commands[] = {
	{"locks", "", "List the locks that are held or waited for", run_locks},
	{"deadlocks", "", "Find threads that can never go on, or that pile up", run_deadlocks},
	{0},
};
