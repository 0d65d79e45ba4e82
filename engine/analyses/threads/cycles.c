/* Threads that wait for one another, and for locks that nobody will give back. */
#include "analyses/threads/hang_search.h"
#include "base/scope.h"

/* A search in depth, since a writer waits for every reader. */
struct walk {
	CW_VECTOR(struct step {
		const struct cw_thread *thread;
		size_t holders_tried;
	}) path;
	size_t *place; /* by thread: on the path, counting from 1; 0 before it is met, and DONE after */
};
#define DONE SIZE_MAX

static void enter(const struct cw_hang_search *search, struct walk *walk, const struct cw_thread *thread)
{
	CW_PUSH(&walk->path, (struct step){.thread = thread});
	walk->place[cw_thread_index(search->waits, thread)] = walk->path.count;
}

static void leave(const struct cw_hang_search *search, struct walk *walk)
{
	walk->place[cw_thread_index(search->waits, walk->path.items[--walk->path.count].thread)] = DONE;
}

/* Its threads leave the path, so that none is in two cycles. */
static void add_cycle(struct cw_hang_search *search, struct walk *walk, size_t first)
{
	cw_add_hang(search, CW_HANG_CYCLE, true);
	for (size_t i = first; i < walk->path.count; i++) {
		const struct step *step = &walk->path.items[i];
		cw_add_hung(search, step->thread,
			    &cw_awaited_by(search->waits, step->thread)->holders[step->holders_tried - 1]);
	}
	while (walk->path.count > first)
		leave(search, walk);
}

static void take_step(struct cw_hang_search *search, struct walk *walk)
{
	struct step *last = &walk->path.items[walk->path.count - 1];
	const struct cw_awaited *awaited = cw_awaited_by(search->waits, last->thread);
	if (last->holders_tried == awaited->holder_count || cw_gives_up(search->waits, last->thread)) {
		leave(search, walk);
		return;
	}

	const struct cw_thread *holder = awaited->holders[last->holders_tried++].thread;
	size_t place = holder ? walk->place[cw_thread_index(search->waits, holder)] : DONE;
	if (!place)
		enter(search, walk, holder);
	else if (place != DONE)
		add_cycle(search, walk, place - 1);
}

void cw_find_cycles(struct cw_hang_search *search)
{
	struct walk walk = {.place = cw_alloc(search->threads->list.count, sizeof *walk.place)};

	CW_EACH (thread, &search->threads->list) {
		if (!walk.place[cw_thread_index(search->waits, thread)])
			enter(search, &walk, thread);
		while (walk.path.count)
			take_step(search, &walk);
	}
	CW_VECTOR_DEINIT(&walk.path);
	free(walk.place);
}

/* Only java.util.concurrent's locks outlast the method that took them. */
static bool has_left_lock(struct cw_hang_search *search, const struct cw_keyholder *holder, struct cw_table *paces)
{
	if (holder->how != CW_HOLD_OWNS && holder->how != CW_HOLD_READS)
		return false;
	if (!holder->thread || holder->thread->state != CW_THREAD_PARKED)
		return holder->has_ended;

	/* One more than the pace, since a table gives 0 for what it lacks. */
	if (!cw_table_get(paces, holder->addr))
		cw_table_put(paces, holder->addr,
			     (void *)(uintptr_t)(cw_thread_pace(search->model, holder->thread) + 1));
	return (uintptr_t)cw_table_get(paces, holder->addr) == CW_PACE_IN_POOL + 1;
}

static const struct cw_keyholder *lost_holder(struct cw_hang_search *search, const struct cw_thread *thread,
					      struct cw_table *paces)
{
	const struct cw_awaited *awaited = cw_awaited_by(search->waits, thread);
	bool is_concurrent_lock = awaited->kind >= CW_AWAITS_LOCK && awaited->kind <= CW_AWAITS_WRITE_LOCK;
	if (!is_concurrent_lock || search->hang_of[cw_thread_index(search->waits, thread)])
		return NULL;

	for (size_t i = 0; i < awaited->holder_count; i++)
		if (has_left_lock(search, &awaited->holders[i], paces))
			return &awaited->holders[i];
	return NULL;
}

void cw_find_lost_locks(struct cw_hang_search *search)
{
	CW_SCOPED(cw_table_deinit) struct cw_table paces = {0};
	CW_SCOPED_MEMORY CW_VECTOR(struct victim {
		uint64_t lock;
		struct cw_hung hung;
	}) victims = {0};

	CW_EACH (thread, &search->threads->list) {
		const struct cw_keyholder *holder = lost_holder(search, thread, &paces);
		if (holder)
			CW_PUSH(&victims,
				(struct victim){cw_awaited_by(search->waits, thread)->object, {thread, holder}});
	}

	CW_SORT_BY_FIRST(&victims);
	CW_EACH (victim, &victims) {
		bool has_ended = victim->hung.holder->has_ended;
		if (victim == victims.items || victim->lock != victim[-1].lock)
			cw_add_hang(search, has_ended ? CW_HANG_ENDED_OWNER : CW_HANG_IDLE_OWNER,
				    has_ended && victim->hung.holder->addr);
		cw_add_hung(search, victim->hung.thread, victim->hung.holder);
	}
}
