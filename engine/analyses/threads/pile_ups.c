/*
 * Threads that wait in a crowd. Under load that is usual, so a crowd counts only if whoever could let it through is not
 * getting on.
 */
#include <string.h>

#include "analyses/threads/hang_search.h"
#include "analyses/threads/lenders.h"
#include "analyses/threads/places.h"
#include "analyses/threads/words.h"
#include "base/scope.h"
#include "model/objects.h"

/* A throng is too many to be waiting for a holder that waits in its turn, however busy the other threads are. */
enum { CROWD = 4, THRONG = 32 };

/* Sorted, these bring together the threads that have a key in common. */
typedef CW_VECTOR(struct waiter {
	uint64_t key;
	const struct cw_thread *thread;
}) waiter_list;

struct crowd {
	const struct waiter *first;
	size_t count;
};

static int by_key(const void *left, const void *right)
{
	const struct waiter *a = left, *b = right;
	return a->key != b->key ? CW_ORDER(a->key, b->key) : CW_ORDER(a->thread, b->thread);
}

/* `crowd` starts as `{0}`. */
static bool next_crowd(const waiter_list *waiters, struct crowd *crowd)
{
	size_t start = crowd->first ? (size_t)(crowd->first - waiters->items) + crowd->count : 0, end = start;
	if (start == waiters->count)
		return false;

	while (end < waiters->count && waiters->items[end].key == waiters->items[start].key)
		end++;
	*crowd = (struct crowd){&waiters->items[start], end - start};
	return true;
}

static struct cw_hang *add_pile_up(struct cw_hang_search *search, enum cw_hang_kind kind, const struct cw_thread *first)
{
	struct cw_hang *hang = cw_add_hang(search, kind, false);
	hang->pool = cw_pool_of(search->model, first);
	cw_pool_count_tasks(search->model, hang->pool, &hang->queued);
	return hang;
}

/* Behind a holder that waits for work, those who do the same only stand by. Any others may be the ones to bring it. */
static bool stands_by(struct cw_hang_search *search, const struct cw_thread *root, const struct cw_thread *waiter)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack own = {0};
	CW_SCOPED(cw_stack_deinit) struct cw_stack roots = {0};
	cw_thread_stack(search->model, waiter, false, &own);
	cw_thread_stack(search->model, root, false, &roots);

	const struct cw_frame *place = cw_program_frame(&own);
	return !place || cw_stack_is_in(&roots, place->method.class->name, place->method.name);
}

/* What one waiter alone must be. To wait for the end of a task that serves for ever is no hang. */
static bool is_shut_out(struct cw_hang_search *search, const struct cw_thread *root, const struct cw_thread *waiter)
{
	enum cw_awaited_kind kind = cw_awaited_by(search->waits, waiter)->kind;
	bool wants_lock = kind == CW_AWAITS_MONITOR || (kind >= CW_AWAITS_LOCK && kind <= CW_AWAITS_WRITE_LOCK);
	return wants_lock && !cw_gives_up(search->waits, waiter) && !stands_by(search, root, waiter);
}

static bool is_slow(struct cw_hang_search *search, const struct cw_thread *root, enum cw_pace pace, struct crowd crowd)
{
	bool waits_for_ever = cw_awaited_by(search->waits, root)->kind && !root->is_timed;
	if (pace == CW_PACE_LISTENS && waits_for_ever && !stands_by(search, root, crowd.first->thread))
		pace = CW_PACE_WAITS;

	if (crowd.count == 1 && !is_shut_out(search, root, crowd.first->thread))
		return false;
	if (crowd.count < CROWD)
		return pace == CW_PACE_WAITS && waits_for_ever && !cw_work_goes_on(search);
	if (pace == CW_PACE_NETWORK || pace == CW_PACE_WAITS)
		return crowd.count >= THRONG || !cw_movers(search)->count;
	return pace == CW_PACE_SLEEPS;
}

/* Of the things that they wait for, that with the most waiters. */
static uint64_t most_awaited(const struct cw_hang_search *search, struct crowd crowd)
{
	CW_SCOPED(cw_table_deinit) struct cw_table counts = {0};
	uint64_t most = cw_awaited_by(search->waits, crowd.first->thread)->object;

	for (size_t i = 0; i < crowd.count; i++) {
		uint64_t object = cw_awaited_by(search->waits, crowd.first[i].thread)->object;
		uintptr_t count = (uintptr_t)cw_table_get(&counts, object) + 1;
		cw_table_put(&counts, object, (void *)count);
		most = count > (uintptr_t)cw_table_get(&counts, most) ? object : most;
	}
	return most;
}

static const struct cw_keyholder *holder_towards(const struct cw_hang_search *search, const struct cw_awaited *awaited,
						 const struct cw_thread *root)
{
	for (size_t i = 0; i < awaited->holder_count; i++)
		if (awaited->holders[i].thread && cw_root_of(search, awaited->holders[i].thread) == root)
			return &awaited->holders[i];
	return awaited->holders;
}

/* One dump cannot tell a holder that loops for ever from one that is busy, so this is kept apart from the hangs. */
static void note_contention(struct cw_hang_search *search, struct crowd crowd, enum cw_pace pace)
{
	const struct cw_thread *root = cw_root_of(search, crowd.first->thread);
	struct cw_hang *contention = &search->hangs->contention;
	if (crowd.count < CROWD || crowd.count <= contention->members.count)
		return;
	for (size_t i = 0; i < crowd.count; i++)
		if (cw_awaited_by(search->waits, crowd.first[i].thread)->is_guess)
			return;

	CW_VECTOR_DEINIT(&contention->members);
	*contention = (struct cw_hang){.kind = CW_HANG_SLOW_HOLDER, .culprit = root, .culprit_pace = pace};
	uint64_t object = most_awaited(search, crowd);
	for (size_t i = 0; i < crowd.count; i++) {
		const struct cw_thread *thread = crowd.first[i].thread;
		const struct cw_awaited *awaited = cw_awaited_by(search->waits, thread);
		if (awaited->object == object)
			CW_PUSH(&contention->members, (struct cw_hung){thread, holder_towards(search, awaited, root)});
	}
}

static void test_holder(struct cw_hang_search *search, struct crowd crowd)
{
	const struct cw_thread *root = cw_root_of(search, crowd.first->thread);
	if (crowd.count < CROWD && !cw_awaited_by(search->waits, root)->kind)
		return;
	enum cw_pace pace = cw_thread_pace(search->model, root);

	/* One that waits for a lock with no known owner is about to get it. */
	enum cw_awaited_kind kind = cw_awaited_by(search->waits, root)->kind;
	bool is_next = root->state == CW_THREAD_BLOCKED || (kind >= CW_AWAITS_LOCK && kind <= CW_AWAITS_WRITE_LOCK &&
							    !cw_awaited_by(search->waits, root)->holder_count);
	if (is_next)
		return;
	if (!is_slow(search, root, pace, crowd)) {
		if (pace != CW_PACE_LISTENS)
			note_contention(search, crowd, pace);
		return;
	}

	uint64_t object = most_awaited(search, crowd);
	struct cw_hang *hang = NULL;
	for (size_t i = 0; i < crowd.count; i++) {
		const struct cw_thread *thread = crowd.first[i].thread;
		const struct cw_awaited *awaited = cw_awaited_by(search->waits, thread);
		if (awaited->object != object)
			continue;
		if (!hang)
			hang = add_pile_up(search, CW_HANG_SLOW_HOLDER, thread);
		cw_add_hung(search, thread, holder_towards(search, awaited, root));
	}
	if (!hang)
		return;

	hang->culprit = root;
	hang->culprit_pace = pace;
	search->hang_of[cw_thread_index(search->waits, root)] = search->hangs->list.count;
}

/* Those who share one of the program's two innermost methods with the waiter: they have had their turn. */
static bool has_moving_peer(struct cw_hang_search *search, const struct cw_stack *waiter)
{
	enum { MOST_METHODS = 2 };
	struct cw_method methods[MOST_METHODS];
	size_t count = 0;
	for (const struct cw_frame *frame = cw_program_frame(waiter);
	     frame && frame < waiter->frames.items + waiter->frames.count && count < MOST_METHODS; frame++)
		if (cw_frame_is_written(frame) && cw_class_author(frame->method.class) != CW_BY_JDK)
			methods[count++] = frame->method;

	CW_EACH (mover, cw_movers(search)) {
		CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
		cw_thread_stack(search->model, *mover, false, &stack);

		for (size_t i = 0; i < count; i++)
			if (cw_stack_is_in(&stack, methods[i].class->name, methods[i].name))
				return true;
	}
	return false;
}

/* The workers of one pool do all kinds of task. */
static bool shares_pool_with_mover(struct cw_hang_search *search, const struct cw_thread *waiter)
{
	uint64_t pool = cw_pool_of(search->model, waiter).object;
	CW_EACH (mover, cw_movers(search))
		if (pool ? cw_pool_of(search->model, *mover).object == pool
			 : waiter->is_virtual && (*mover)->is_virtual)
			return true;
	return false;
}

/* On any other condition or notify, it may just as well be waiting for work. */
static bool is_held_up(const struct cw_stack *stack)
{
	return cw_stack_is_in(stack, "BlockingQueue", "put") || cw_stack_is_in(stack, "BlockingDeque", "put") ||
	       cw_stack_is_in(stack, "concurrent.CyclicBarrier", "dowait");
}

/* Its waiters are on their way. */
static bool has_opened(const struct cw_hang_search *search, const struct cw_awaited *awaited)
{
	int64_t state = (int64_t)cw_object_get(search->model, awaited->object, "state", CW_IGNORE_FAULT);
	return awaited->kind == CW_AWAITS_LATCH ? !state : awaited->kind == CW_AWAITS_SEMAPHORE && state > 0;
}

static bool has_any_word(const char *name, const char *const *words)
{
	for (; *words; words++)
		if (strcasestr(name, *words))
			return true;
	return false;
}

/*
 * Threads that await the order to stop, or a permit that stands for work, are idle. Only the name that the programmer
 * gave tells such a signal from a gate or a limit.
 */
static bool awaits_signal(struct cw_hang_search *search, const struct cw_thread *thread)
{
	static const char *const ends[] = {"stop", "shutdown", "close", "terminat", "quit", "exit", "alive", NULL};
	static const char *const work[] = {"work", "task", "job", "item", "signal", "wake", NULL};
	static const char *const limits[] = {"permit", "slot", "limit", "max", "throttl", "network", "worker", NULL};

	CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
	struct cw_lock_label label = cw_awaited_label(search->waits, thread, &arena);
	if (label.kind != CW_LABEL_FIELD && label.kind != CW_LABEL_LOCAL)
		return false;

	const char *dot = strrchr(label.name, '.'), *name = dot ? dot + 1 : label.name;
	if (cw_awaited_by(search->waits, thread)->kind == CW_AWAITS_SEMAPHORE)
		return has_any_word(name, work) && !has_any_word(name, limits);
	return has_any_word(name, ends);
}

static struct cw_hang *add_crowd(struct cw_hang_search *search, enum cw_hang_kind kind, struct crowd crowd)
{
	struct cw_hang *hang = add_pile_up(search, kind, crowd.first->thread);
	for (size_t i = 0; i < crowd.count; i++)
		cw_add_hung(search, crowd.first[i].thread, NULL);
	return hang;
}

static bool turns_are_taken(struct cw_hang_search *search, struct crowd crowd, const struct cw_stack *stack)
{
	return has_moving_peer(search, stack) || shares_pool_with_mover(search, crowd.first->thread);
}

static void test_borrowers(struct cw_hang_search *search, struct crowd crowd, const struct cw_stack *stack)
{
	if (turns_are_taken(search, crowd, stack))
		return;

	/* Whoever has a connection mostly waits for the database, so short of a leak, anything that runs is a sign of
	 * life. */
	struct cw_loans loans = cw_count_loans(search->model, search->threads, crowd.first->thread);
	bool have_leaked = loans.lent && !loans.in_frames;
	if (!have_leaked && (crowd.count < CROWD || cw_movers(search)->count))
		return;

	struct cw_hang *hang = add_crowd(search, CW_HANG_NO_CONNECTION, crowd);
	hang->lent = loans.lent;
	hang->in_frames = loans.in_frames;
}

static void test_crowd(struct cw_hang_search *search, struct crowd crowd)
{
	const struct cw_awaited *awaited = cw_awaited_by(search->waits, crowd.first->thread);
	if (crowd.count < CROWD && !cw_may_await_connection(search->model, awaited->object))
		return;

	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(search->model, crowd.first->thread, false, &stack);
	cw_damage_merge(&search->hangs->damage, &stack.damage);
	if (awaited->kind >= CW_AWAITS_CONDITION && cw_is_borrowing(&stack)) {
		test_borrowers(search, crowd, &stack);
		return;
	}

	bool is_idle = awaited->kind >= CW_AWAITS_CONDITION && !is_held_up(&stack);
	if (crowd.count < CROWD || is_idle || has_opened(search, awaited))
		return;

	/* Permits come back from those who took them, but anyone may open a latch. */
	bool takes_turns = awaited->kind == CW_AWAITS_SEMAPHORE || awaited->kind == CW_AWAITS_STAMPED_LOCK;
	if (takes_turns ? turns_are_taken(search, crowd, &stack) : cw_movers(search)->count)
		return;

	/* Whatever they wait for, tasks that are queued behind them are held up. */
	uint64_t queued = 0;
	cw_pool_count_tasks(search->model, cw_pool_of(search->model, crowd.first->thread), &queued);
	if (queued || !awaits_signal(search, crowd.first->thread))
		add_crowd(search, CW_HANG_CROWD, crowd);
}

static bool has_no_owner(const struct cw_awaited *awaited)
{
	return awaited->kind >= CW_AWAITS_STAMPED_LOCK && awaited->object && !awaited->holder_count;
}

void cw_find_pile_ups(struct cw_hang_search *search)
{
	CW_SCOPED_MEMORY waiter_list by_root = {0};
	CW_SCOPED_MEMORY waiter_list by_object = {0};

	CW_EACH (thread, &search->threads->list) {
		const struct cw_awaited *awaited = cw_awaited_by(search->waits, thread);
		const struct cw_thread *root = cw_root_of(search, thread);
		if (cw_is_explained(search, thread) || awaited->kind == CW_AWAITS_THREAD_END)
			continue;
		if (root != thread)
			CW_PUSH(&by_root, (struct waiter){root->addr, thread});
		else if (has_no_owner(awaited))
			CW_PUSH(&by_object, (struct waiter){awaited->object, thread});
	}
	cw_sort(by_root.items, by_root.count, sizeof *by_root.items, by_key);
	cw_sort(by_object.items, by_object.count, sizeof *by_object.items, by_key);

	for (struct crowd crowd = {0}; next_crowd(&by_object, &crowd) && !cw_job_cancelled(search->job);)
		test_crowd(search, crowd);
	for (struct crowd crowd = {0}; next_crowd(&by_root, &crowd) && !cw_job_cancelled(search->job);)
		if (!cw_is_explained(search, crowd.first->thread))
			test_holder(search, crowd);
}
