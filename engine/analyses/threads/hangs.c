#include "analyses/threads/hang_search.h"

#include "analyses/threads/places.h"
#include "base/scope.h"

struct cw_hang *cw_add_hang(struct cw_hang_search *search, enum cw_hang_kind kind, bool is_certain)
{
	struct cw_hangs *hangs = search->hangs;
	CW_PUSH(&hangs->list, (struct cw_hang){.kind = kind, .is_certain = is_certain});
	return &hangs->list.items[hangs->list.count - 1];
}

void cw_add_hung(struct cw_hang_search *search, const struct cw_thread *thread, const struct cw_keyholder *holder)
{
	struct cw_hangs *hangs = search->hangs;
	struct cw_hang *hang = &hangs->list.items[hangs->list.count - 1];

	CW_PUSH(&hang->members, (struct cw_hung){thread, holder});
	hang->is_certain = hang->is_certain && !cw_awaited_by(search->waits, thread)->is_guess;
	search->hang_of[cw_thread_index(search->waits, thread)] = hangs->list.count;
}

bool cw_is_explained(const struct cw_hang_search *search, const struct cw_thread *thread)
{
	const size_t *hang_of = search->hang_of;
	return hang_of[cw_thread_index(search->waits, thread)] ||
	       hang_of[cw_thread_index(search->waits, cw_root_of(search, thread))];
}

/* A pause is work only in the program's own code: the timers of libraries pause all the time. */
static bool is_at_work(enum cw_pace pace, const struct cw_stack *stack)
{
	if (pace == CW_PACE_PAUSES)
		return cw_class_author(cw_program_frame(stack)->method.class) == CW_BY_OTHER;
	return pace == CW_PACE_RUNS;
}

/* One that waits for another thread gets nothing done, however soon it gives up. */
static void note_pace(struct cw_hang_search *search, const struct cw_thread *thread)
{
	bool is_carrier = !thread->is_virtual && thread->partner;
	if (is_carrier || thread->state == CW_THREAD_BLOCKED || cw_awaited_by(search->waits, thread)->kind)
		return;

	/* Some of the JDK's own threads are runnable for ever. */
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(search->model, thread, thread->state != CW_THREAD_RUNNABLE, &stack);
	if (!cw_frame_outside_jdk(&stack))
		return;

	enum cw_pace pace = cw_pace_of(thread, &stack);
	if (is_at_work(pace, &stack))
		CW_PUSH(&search->movers, thread);
	else if ((pace == CW_PACE_SLEEPS || pace == CW_PACE_NETWORK) && !search->has_slow_workers)
		search->has_slow_workers = thread->is_virtual || cw_pool_of(search->model, thread).kind;
}

const cw_thread_list *cw_movers(struct cw_hang_search *search)
{
	enum { ENOUGH = 1000 };
	if (search->has_sought_movers)
		return &search->movers;
	search->has_sought_movers = true;

	CW_EACH (thread, &search->threads->list)
		if (search->movers.count < ENOUGH && !cw_job_cancelled(search->job))
			note_pace(search, thread);
	return &search->movers;
}

bool cw_work_goes_on(struct cw_hang_search *search)
{
	return cw_movers(search)->count || search->has_slow_workers;
}

/* Of several readers, one that stands still is the one to follow. A member of a hang is the end of every chain. */
static const struct cw_thread *next_in_chain(const struct cw_hang_search *search, const struct cw_thread *thread)
{
	const struct cw_awaited *awaited = cw_awaited_by(search->waits, thread);
	const size_t *hang_of = search->hang_of;
	const struct cw_thread *next = NULL;
	if (hang_of[cw_thread_index(search->waits, thread)])
		return NULL;

	for (size_t i = 0; i < awaited->holder_count; i++) {
		const struct cw_thread *holder = awaited->holders[i].thread;
		if (holder && hang_of[cw_thread_index(search->waits, holder)])
			return holder;
		if (holder && (!next || next->state == CW_THREAD_RUNNABLE))
			next = holder;
	}
	return next;
}

/* A ring of waits that have time limits ends where the walk meets its own track. */
static void find_roots(struct cw_hang_search *search)
{
	CW_SCOPED_MEMORY cw_thread_list track = {0};
	const struct cw_thread **roots = search->roots;

	CW_EACH (start, &search->threads->list) {
		const struct cw_thread *last = start;
		for (const struct cw_thread *next = start; next; next = next_in_chain(search, last)) {
			last = next;
			if (roots[cw_thread_index(search->waits, next)])
				break;
			roots[cw_thread_index(search->waits, next)] = next;
			CW_PUSH(&track, next);
		}

		CW_EACH (passed, &track)
			roots[cw_thread_index(search->waits, *passed)] = cw_root_of(search, last);
		track.count = 0;
	}
}

static void count_those_behind(struct cw_hang_search *search)
{
	struct cw_hangs *hangs = search->hangs;

	CW_EACH (thread, &search->threads->list) {
		size_t own = search->hang_of[cw_thread_index(search->waits, thread)];
		size_t ahead = search->hang_of[cw_thread_index(search->waits, cw_root_of(search, thread))];
		if (!own && ahead)
			hangs->list.items[ahead - 1].behind++;
	}
}

static void note_damage_of(struct cw_hang_search *search, const struct cw_thread *thread)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(search->model, thread, true, &stack);
	cw_damage_merge(&search->hangs->damage, &stack.damage);
}

/* Places and the names of locks come from the frames of the first few. */
static void note_damage(struct cw_hang_search *search)
{
	enum { MOST_HANGS = 100, MOST_IN_CYCLE = 3 };

	for (size_t i = 0; i < CW_MIN(search->hangs->list.count, MOST_HANGS); i++) {
		const struct cw_hang *hang = &search->hangs->list.items[i];
		size_t count = hang->kind == CW_HANG_CYCLE ? CW_MIN(hang->members.count, MOST_IN_CYCLE) : 1;
		for (size_t member = 0; member < count; member++)
			note_damage_of(search, hang->members.items[member].thread);
		if (hang->culprit)
			note_damage_of(search, hang->culprit);
	}
}

static int by_size(const void *left, const void *right)
{
	const struct cw_hang *a = left, *b = right;
	size_t a_size = a->members.count + a->behind, b_size = b->members.count + b->behind;
	return a_size != b_size ? CW_ORDER(b_size, a_size)
				: CW_ORDER(a->members.items->thread, b->members.items->thread);
}

static void search_hangs(struct cw_hang_search *search)
{
	struct cw_hangs *hangs = search->hangs;

	cw_find_cycles(search);
	cw_find_lost_locks(search);
	find_roots(search);
	cw_find_starved_pools(search);
	hangs->deadlock_count = hangs->list.count;

	cw_find_pile_ups(search);
	cw_find_blocked_pools(search);
	count_those_behind(search);
	if (hangs->list.count)
		cw_sort(hangs->list.items + hangs->deadlock_count, hangs->list.count - hangs->deadlock_count,
			sizeof *hangs->list.items, by_size);
	note_damage(search);
}

static void destroy(void *result)
{
	struct cw_hangs *hangs = result;
	CW_EACH (hang, &hangs->list)
		CW_VECTOR_DEINIT(&hang->members);
	CW_VECTOR_DEINIT(&hangs->list);
	CW_VECTOR_DEINIT(&hangs->contention.members);
	cw_damage_deinit(&hangs->damage);
	free(hangs);
}

static void *build(struct cw_model *model, bool is_thorough, struct cw_job *job, struct cw_error *error)
{
	const struct cw_threads *all = is_thorough ? cw_all_threads(model, job, NULL) : NULL;
	const struct cw_threads *threads = all ? all : cw_threads(model);

	const struct cw_waits *waits = cw_find_waits(model, threads, job, error);
	if (!waits)
		return NULL;

	struct cw_hangs *hangs = cw_alloc(1, sizeof *hangs);
	hangs->waits = waits;

	struct cw_hang_search search = {.hangs = hangs,
					.model = model,
					.waits = hangs->waits,
					.threads = threads,
					.is_thorough = is_thorough,
					.job = job,
					.hang_of = cw_alloc(threads->list.count, sizeof *search.hang_of),
					.roots = cw_alloc(threads->list.count, sizeof *search.roots)};
	search_hangs(&search);
	free(search.hang_of);
	free(search.roots);
	CW_VECTOR_DEINIT(&search.movers);

	if (cw_job_goes_on(job, error))
		return hangs;
	destroy(hangs);
	return NULL;
}

static void *build_quickly(void *owner, struct cw_job *job, struct cw_error *error)
{
	return build(owner, false, job, error);
}

static void *build_thoroughly(void *owner, struct cw_job *job, struct cw_error *error)
{
	return build(owner, true, job, error);
}

const struct cw_hangs *cw_hangs(struct cw_model *model, bool is_thorough, struct cw_job *job)
{
	static const struct cw_recipe quick = {build_quickly, destroy}, thorough = {build_thoroughly, destroy};
	return cw_store_get(cw_model_store(model), is_thorough ? &thorough : &quick, job, NULL);
}
