/* Pools that have no worker left to take a task. */
#include "analyses/threads/hang_search.h"
#include "base/scope.h"

enum { MOST_OBJECTS_QUICKLY = 5000, MOST_OBJECTS = 4000000 };

typedef void pool_test(struct cw_hang_search *search, struct cw_pool pool, const cw_thread_list *workers);

/* What a carrier waits for, it is its virtual thread that does. */
static const struct cw_thread *actor(const struct cw_hang_search *search, const struct cw_thread *worker)
{
	const struct cw_thread *carried = cw_thread_at(search->threads, worker->partner);
	return carried ? carried : worker;
}

static bool awaits_result(const struct cw_hang_search *search, const struct cw_thread *thread)
{
	const struct cw_awaited *awaited = cw_awaited_by(search->waits, thread);
	return (awaited->kind == CW_AWAITS_FUTURE || awaited->kind == CW_AWAITS_LATCH ||
		awaited->kind == CW_AWAITS_SEMAPHORE) &&
	       !awaited->holder_count;
}

static bool is_pinned(const struct cw_hang_search *search, const struct cw_thread *worker)
{
	const struct cw_thread *carried = actor(search, worker);
	return carried != worker && cw_awaited_by(search->waits, carried)->kind && !cw_gives_up(search->waits, carried);
}

/* Only a pool with a worker that waits for a result, or is pinned, is worth a look. */
static void test_pools(struct cw_hang_search *search, pool_test *test)
{
	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};

	CW_EACH (thread, &search->threads->list) {
		bool is_sign = !thread->is_virtual && (awaits_result(search, thread) || is_pinned(search, thread));
		if (!is_sign || cw_is_explained(search, thread) || cw_job_cancelled(search->job))
			continue;

		struct cw_pool pool = cw_pool_of(search->model, thread);
		CW_SCOPED_MEMORY cw_thread_list workers = {0};
		if (cw_table_visit(&seen, pool.object) &&
		    cw_pool_workers(search->model, search->threads, pool, &workers))
			test(search, pool, &workers);
	}
}

static void add_pool(struct cw_hang_search *search, enum cw_hang_kind kind, bool is_certain, struct cw_pool pool,
		     const cw_thread_list *workers)
{
	struct cw_hang *hang = cw_add_hang(search, kind, is_certain);
	hang->pool = pool;
	cw_pool_count_tasks(search->model, pool, &hang->queued);

	/* Those that wait for a result come first, since they are the cause. */
	for (int wants_causes = 1; wants_causes >= 0; wants_causes--)
		CW_EACH (worker, workers)
			if (awaits_result(search, *worker) == wants_causes)
				cw_add_hung(search, actor(search, *worker), NULL);
}

static bool may_have_tasks(struct cw_hang_search *search, struct cw_pool pool)
{
	uint64_t count;
	return !cw_pool_count_tasks(search->model, pool, &count) || count;
}

/* By itself, or by waiting for a thread that does. */
static bool all_await_results(const struct cw_hang_search *search, const cw_thread_list *workers)
{
	CW_EACH (worker, workers)
		if (!awaits_result(search, cw_root_of(search, *worker)) || cw_is_explained(search, *worker))
			return false;
	return true;
}

static bool any_gives_up(const struct cw_hang_search *search, const cw_thread_list *workers)
{
	CW_EACH (worker, workers)
		if (cw_gives_up(search->waits, *worker) || cw_gives_up(search->waits, cw_root_of(search, *worker)))
			return true;
	return false;
}

/* Such a wait is announced to a ForkJoinPool, which then starts another worker. */
static bool is_made_up_for(const struct cw_hang_search *search, struct cw_pool pool, const cw_thread_list *workers)
{
	CW_EACH (worker, workers)
		if (pool.kind == CW_POOL_FORK_JOIN &&
		    cw_object_is(search->model, (*worker)->blocked_on, "java.util.concurrent.ForkJoinTask"))
			return true;
	return false;
}

enum proof { UNPROVED, LIKELY, PROVED };

/*
 * A task that has a latch or a future among its own fields may only mean to wait for it too, as all do before a common
 * start. That is not so where each worker has one of its own.
 */
static enum proof prove_starved(struct cw_hang_search *search, struct cw_pool pool, const cw_thread_list *workers)
{
	size_t most = search->is_thorough ? MOST_OBJECTS : MOST_OBJECTS_QUICKLY;
	CW_SCOPED(cw_nearby_deinit)
	struct cw_nearby queue = {.model = search->model, .most_objects = most, .most_elements = most};
	CW_SCOPED(cw_table_deinit) struct cw_table waiter_of = {0};
	enum proof proof = PROVED;
	cw_pool_search_queue(pool, &queue, search->job);

	CW_EACH (worker, workers) {
		const struct cw_thread *root = cw_root_of(search, *worker);
		const struct cw_awaited *awaited = cw_awaited_by(search->waits, root);
		const struct cw_neighbour *found = cw_nearby_find(&queue, cw_awaited_object(search->waits, root));
		if (!found)
			return UNPROVED;
		if (!found->distance && awaited->kind == CW_AWAITS_FUTURE)
			continue;

		const struct cw_thread *other = cw_table_get(&waiter_of, awaited->object);
		if (other && other != root)
			return UNPROVED;
		cw_table_put(&waiter_of, awaited->object, root);
		proof = LIKELY;
	}

	/* With one worker that says nothing, so no other thread may be at work. */
	bool may_be_start = proof == LIKELY && waiter_of.count == 1 && cw_movers(search)->count;
	return may_be_start ? UNPROVED : proof;
}

static bool are_all_pinned(struct cw_hang_search *search, const cw_thread_list *carriers)
{
	CW_EACH (carrier, carriers)
		if (!is_pinned(search, *carrier) || cw_is_explained(search, actor(search, *carrier)))
			return false;

	/* A virtual thread that has no carrier only seems to run. */
	CW_EACH (mover, cw_movers(search))
		if (!(*mover)->is_virtual || (*mover)->partner)
			return false;
	return true;
}

static void test_for_starvation(struct cw_hang_search *search, struct cw_pool pool, const cw_thread_list *workers)
{
	if (!may_have_tasks(search, pool))
		return;

	if (are_all_pinned(search, workers)) {
		add_pool(search, CW_HANG_PINNED_CARRIERS, false, pool, workers);
	} else if (all_await_results(search, workers) && !is_made_up_for(search, pool, workers)) {
		enum proof proof = prove_starved(search, pool, workers);
		if (proof != UNPROVED)
			add_pool(search, CW_HANG_STARVED_POOL, proof == PROVED && !any_gives_up(search, workers), pool,
				 workers);
	}
}

void cw_find_starved_pools(struct cw_hang_search *search)
{
	test_pools(search, test_for_starvation);
}

static void test_for_blockage(struct cw_hang_search *search, struct cw_pool pool, const cw_thread_list *workers)
{
	if (!all_await_results(search, workers) || is_made_up_for(search, pool, workers))
		return;

	/* An event loop must never wait: it may be the one to read the answer. */
	bool is_stuck_loop = pool.kind == CW_POOL_EVENT_LOOP && !any_gives_up(search, workers);
	if (is_stuck_loop || (may_have_tasks(search, pool) && !cw_work_goes_on(search)))
		add_pool(search, CW_HANG_BLOCKED_POOL, false, pool, workers);
}

/* Whether all the workers wait inside a task: for the network, or else with no limit for something that has no owner.
 */
static bool all_stand(const struct cw_hang_search *search, const cw_thread_list *workers, bool at_network)
{
	CW_EACH (each, workers) {
		const struct cw_thread *worker = *each;
		enum cw_pace pace = cw_thread_pace(search->model, worker);
		bool waits_for_ever = cw_awaited_by(search->waits, worker)->kind && !worker->is_timed &&
				      cw_root_of(search, worker) == worker && worker->state != CW_THREAD_BLOCKED;
		bool stands = at_network ? pace == CW_PACE_NETWORK : waits_for_ever && pace != CW_PACE_IN_POOL;
		if (!stands || cw_is_explained(search, worker))
			return false;
	}
	return true;
}

/* To wait for a database or a service is the work of many a pool, so that is no hang. */
static void note_pool_at_network(struct cw_hang_search *search, struct cw_pool pool, const cw_thread_list *workers,
				 uint64_t queued)
{
	struct cw_hang *contention = &search->hangs->contention;
	if (workers->count <= contention->members.count)
		return;

	CW_VECTOR_DEINIT(&contention->members);
	*contention = (struct cw_hang){.kind = CW_HANG_BLOCKED_POOL,
				       .culprit = workers->items[0],
				       .culprit_pace = CW_PACE_NETWORK,
				       .pool = pool,
				       .queued = queued};
	CW_EACH (worker, workers)
		CW_PUSH(&contention->members, (struct cw_hung){*worker});
}

/* Any thread may be the worker of such a pool, and to ask each would slow the first screen. */
static void find_backlogs(struct cw_hang_search *search)
{
	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};

	CW_EACH (thread, &search->threads->list) {
		struct cw_pool pool = cw_pool_of(search->model, thread);
		if (pool.kind != CW_POOL_EXECUTOR || !cw_table_visit(&seen, pool.object) ||
		    cw_job_cancelled(search->job))
			continue;

		uint64_t queued;
		CW_SCOPED_MEMORY cw_thread_list workers = {0};
		if (!cw_pool_count_tasks(search->model, pool, &queued) || !queued ||
		    !cw_pool_workers(search->model, search->threads, pool, &workers))
			continue;

		if (all_stand(search, &workers, true))
			note_pool_at_network(search, pool, &workers, queued);
		else if (all_stand(search, &workers, false) && !cw_work_goes_on(search))
			add_pool(search, CW_HANG_BLOCKED_POOL, false, pool, &workers);
	}
}

void cw_find_blocked_pools(struct cw_hang_search *search)
{
	test_pools(search, test_for_blockage);
	if (search->is_thorough)
		find_backlogs(search);
}
