/*
 * Who holds a ReentrantReadWriteLock. It records its writer, and the first of its readers; each of the others counts
 * its own holds in a thread-local (java/util/concurrent/locks/ReentrantReadWriteLock.java).
 */
#include "analyses/threads/places.h"
#include "analyses/threads/queues.h"
#include "analyses/threads/waits.h"
#include "base/scope.h"

struct lock {
	uint64_t sync;
	uint64_t holds, holds_found; /* of the read lock */
	CW_VECTOR(struct cw_keyholder) readers;
};

struct survey {
	struct cw_waits *waits;
	struct cw_inspector inspector;
	CW_VECTOR(struct lock) locks;
	struct cw_table by_thread_local; /* a lock's place, counting from 1 */
};

static void survey_deinit(struct survey *survey)
{
	CW_EACH (lock, &survey->locks)
		CW_VECTOR_DEINIT(&lock->readers);
	CW_VECTOR_DEINIT(&survey->locks);
	cw_table_deinit(&survey->by_thread_local);
}

static void add_reader(struct survey *survey, struct lock *lock, uint64_t thread, uint64_t holds)
{
	if (!thread || !holds)
		return;
	CW_PUSH(&lock->readers, cw_keyholder_at(survey->waits, thread, CW_HOLD_READS));
	lock->holds_found += holds;
}

static void add_lock(struct survey *survey, uint64_t sync)
{
	struct cw_inspector *inspector = &survey->inspector;
	uint64_t thread_local = cw_inspect(inspector, sync, "readHolds");
	if (!thread_local || cw_table_get(&survey->by_thread_local, thread_local))
		return;

	/* The upper half of the state, which is an int or a long. */
	const struct cw_java_field *state = cw_inspect_field(inspector, sync, "state");
	uint64_t bits = cw_inspect(inspector, sync, "state");
	struct lock lock = {.sync = sync,
			    .holds = state && *state->signature == 'J' ? bits >> 32 : (uint32_t)bits >> 16};

	if (lock.holds)
		add_reader(survey, &lock, cw_inspect(inspector, sync, "firstReader"),
			   cw_inspect(inspector, sync, "firstReaderHoldCount"));
	CW_PUSH(&survey->locks, lock);
	cw_table_put(&survey->by_thread_local, thread_local, (void *)survey->locks.count);
}

static void search_thread_locals(struct survey *survey, const struct cw_thread *thread)
{
	struct cw_inspector *inspector = &survey->inspector;
	uint64_t map = cw_inherited_get(inspector->model, thread->object, "java.lang.Thread", "threadLocals",
					&inspector->fault);
	if (!map || !cw_inspect(inspector, map, "table"))
		return;

	struct cw_object table = cw_inspect_object(inspector, cw_inspect(inspector, map, "table"));
	uint64_t length = cw_inspect_length(inspector, &table);
	for (uint64_t i = 0; i < length && !cw_failed(&inspector->fault); i++) {
		uint64_t entry = cw_inspect_element(inspector, &table, i);
		uint64_t key = entry ? cw_inspect(inspector, entry, "referent") : 0;
		size_t place = (uintptr_t)cw_table_get(&survey->by_thread_local, key);
		if (place)
			add_reader(survey, &survey->locks.items[place - 1], thread->object,
				   cw_inspect(inspector, entry, "value->count"));
	}
}

static bool lacks_readers(const struct survey *survey)
{
	CW_EACH (lock, &survey->locks)
		if (lock->holds_found < lock->holds)
			return true;
	return false;
}

/* A reader changes the lock's count a moment apart from its own. */
static bool may_be_counting(const struct cw_waits *waits, const struct cw_thread *thread)
{
	if (thread->state != CW_THREAD_RUNNABLE && thread->state != CW_THREAD_UNKNOWN)
		return false;

	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(waits->model, thread, false, &stack);

	/* Where compiled code runs, what it has inlined is not known for sure. */
	CW_EACH (frame, &stack.frames)
		if (frame->is_gap || cw_frame_is_java(frame))
			return frame->kind != CW_FRAME_NATIVE_METHOD;
	return stack.damage.count;
}

/* Whether holds that no listed thread accounts for must be those of a thread that has ended. */
static bool has_seen_every_reader(const struct survey *survey)
{
	const struct cw_waits *waits = survey->waits;
	bool has_all = cw_threads_are_all_listed(waits->model) || waits->threads != cw_threads(waits->model);
	if (!has_all || waits->threads->damage.count || cw_failed(&survey->inspector.fault))
		return false;

	CW_EACH (thread, &waits->threads->list)
		if (may_be_counting(waits, thread))
			return false;
	return true;
}

static void find_readers(struct survey *survey, const struct cw_job *job)
{
	if (!lacks_readers(survey))
		return;
	CW_EACH (thread, &survey->waits->threads->list)
		if (thread->object && !cw_job_cancelled(job))
			search_thread_locals(survey, thread);

	if (cw_job_cancelled(job) || !lacks_readers(survey) || !has_seen_every_reader(survey))
		return;
	CW_EACH (lock, &survey->locks)
		if (lock->holds_found < lock->holds)
			CW_PUSH(&lock->readers, (struct cw_keyholder){.how = CW_HOLD_READS, .has_ended = true});
}

/* While a writer holds the lock, all wait for that one, as the VM has said already. */
static void settle_waiters(struct survey *survey, const struct lock *lock)
{
	struct cw_waits *waits = survey->waits;
	CW_SCOPED_MEMORY cw_lock_queue queue = cw_read_lock_queue(&survey->inspector, lock->sync);
	const struct cw_keyholder *readers = lock->readers.count ? cw_arena_clone(&waits->arena, lock->readers.items,
										  lock->readers.count, sizeof *readers)
								 : NULL;
	uint64_t writer_ahead = 0;

	for (size_t i = queue.count; i--;) {
		const struct cw_thread *thread = cw_thread_at(waits->threads, queue.items[i].thread);
		struct cw_awaited *awaited = thread ? &waits->awaited[cw_thread_index(waits, thread)] : NULL;
		if (!awaited || awaited->object != lock->sync)
			continue;

		if (queue.items[i].is_shared) {
			awaited->kind = CW_AWAITS_READ_LOCK;
			cw_set_keyholder(waits, awaited, awaited->holder_count ? 0 : writer_ahead, CW_HOLD_IS_AHEAD);
			continue;
		}
		if (!writer_ahead || !thread->is_timed)
			writer_ahead = thread->addr;
		if (!awaited->holder_count) {
			awaited->holders = readers;
			awaited->holder_count = lock->readers.count;
		}
	}
}

void cw_settle_read_write_locks(struct cw_waits *waits, const struct cw_job *job)
{
	CW_SCOPED(survey_deinit) struct survey survey = {.waits = waits, .inspector = cw_inspector_for(waits->model)};

	for (size_t i = 0; i < waits->threads->list.count && !cw_job_cancelled(job); i++)
		if (waits->awaited[i].kind == CW_AWAITS_WRITE_LOCK)
			add_lock(&survey, waits->awaited[i].object);

	find_readers(&survey, job);
	for (size_t i = 0; i < survey.locks.count && !cw_job_cancelled(job); i++)
		settle_waiters(&survey, &survey.locks.items[i]);
	cw_damage_note(&waits->damage, "read-write locks", &survey.inspector.fault);
}
