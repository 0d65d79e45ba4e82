/* Each kind of hang in a sentence. */
#include "analyses/threads/places.h"
#include "analyses/threads/words.h"
#include "base/scope.h"

struct speaker {
	const struct cw_waits *waits;
	const struct cw_hang *hang;
	struct cw_arena *arena;
	struct cw_text text;
};

const char *cw_hang_kind_name(enum cw_hang_kind kind)
{
	static const char *const names[] = {
		[CW_HANG_CYCLE] = "cycle",
		[CW_HANG_ENDED_OWNER] = "ended-owner",
		[CW_HANG_IDLE_OWNER] = "idle-owner",
		[CW_HANG_STARVED_POOL] = "starved-pool",
		[CW_HANG_PINNED_CARRIERS] = "pinned-carriers",
	};
	return kind < CW_COUNT(names) ? names[kind] : "pile-up";
}

/* " in Shop.pay", or nothing if its frames are unknown. */
static const char *in_place(const struct cw_waits *waits, const struct cw_thread *thread, struct cw_arena *arena)
{
	const char *place = cw_thread_place(waits->model, thread, arena);
	return place ? cw_arena_format(arena, " in %s", place) : "";
}

/* ", which clerk holds" */
static const char *which_holder(const struct cw_waits *waits, const struct cw_hung *hung, struct cw_arena *arena)
{
	const struct cw_keyholder *holder = hung->holder;
	enum cw_awaited_kind kind = cw_awaited_by(waits, hung->thread)->kind;
	if (!holder || kind == CW_AWAITS_THREAD_END)
		return "";
	if (holder->thread == hung->thread && holder->how == CW_HOLD_READS)
		return ", while it holds the read lock itself";

	const char *name = holder->thread == hung->thread ? "it itself" : cw_keyholder_in_words(holder, arena);
	if (holder->how == CW_HOLD_READS)
		return cw_arena_format(arena, ", whose read lock %s holds", name);
	if (holder->how == CW_HOLD_IS_AHEAD)
		return cw_arena_format(arena, ", behind the writer %s", name);
	if (kind == CW_AWAITS_CACHE_LOAD)
		return cw_arena_format(arena, ", which %s is loading", name);

	bool is_running = holder->how == CW_HOLD_RUNS || kind == CW_AWAITS_CLASS_INIT;
	return cw_arena_format(arena, ", which %s %s", name, is_running ? "is running" : "holds");
}

const char *cw_hung_in_words(const struct cw_waits *waits, const struct cw_hung *hung, struct cw_arena *arena)
{
	return cw_arena_format(arena, "%s waits%s for %s%s", hung->thread->name, in_place(waits, hung->thread, arena),
			       cw_wait_in_words(waits, hung->thread, arena), which_holder(waits, hung, arena));
}

static void say_cycle(struct speaker *speaker)
{
	enum { MOST_NAMED = 3 };
	const struct cw_hang *hang = speaker->hang;

	cw_text_add(&speaker->text, "Deadlock: ");
	for (size_t i = 0; i < CW_MIN(hang->members.count, MOST_NAMED); i++)
		cw_text_printf(&speaker->text, "%s%s", i ? "; " : "",
			       cw_hung_in_words(speaker->waits, &hang->members.items[i], speaker->arena));
	if (hang->members.count > MOST_NAMED)
		cw_text_printf(&speaker->text, "; and so on round %s threads",
			       cw_figure_count(hang->members.count).text);
}

/* The member that stands where the most do, among the first few hundred; and whether they all stand there. */
static const struct cw_hung *typical_member(struct speaker *speaker, bool *speaks_for_all)
{
	enum { MOST_READ = 256 };
	CW_SCOPED(cw_name_table_deinit) struct cw_name_table counts = {0};
	const struct cw_hang *hang = speaker->hang;
	const struct cw_hung *typical = hang->members.items;
	uintptr_t most = 0;

	size_t stride = hang->members.count / MOST_READ + 1;
	for (size_t i = 0; i < hang->members.count; i += stride) {
		const char *place = in_place(speaker->waits, hang->members.items[i].thread, speaker->arena);
		uintptr_t count = (uintptr_t)cw_name_table_get(&counts, place) + 1;
		cw_name_table_put(&counts, place, (void *)count);
		if (count > most) {
			most = count;
			typical = &hang->members.items[i];
		}
	}
	*speaks_for_all = counts.count == 1;
	return typical;
}

/* " in Shop.pay", and gives the member that stands there. */
static const struct cw_hung *say_place(struct speaker *speaker)
{
	bool speaks_for_all;
	const struct cw_hung *typical = typical_member(speaker, &speaks_for_all);
	cw_text_printf(&speaker->text, "%s%s", in_place(speaker->waits, typical->thread, speaker->arena),
		       speaks_for_all ? "" : " and elsewhere");
	return typical;
}

/* "50 threads wait in Shop.pay" */
static const struct cw_hung *say_waiters(struct speaker *speaker)
{
	const struct cw_hang *hang = speaker->hang;
	if (hang->members.count == 1)
		cw_text_printf(&speaker->text, "%s waits", hang->members.items->thread->name);
	else
		cw_text_printf(&speaker->text, "%s threads wait", cw_figure_count(hang->members.count).text);
	return say_place(speaker);
}

static void say_awaited(struct speaker *speaker, const struct cw_hung *hung)
{
	cw_text_printf(&speaker->text, " for %s", cw_wait_in_words(speaker->waits, hung->thread, speaker->arena));
}

static void say_queued(struct speaker *speaker)
{
	uint64_t queued = speaker->hang->queued;
	if (queued)
		cw_text_printf(&speaker->text, "; %s %s queued", cw_figure_count(queued).text,
			       queued == 1 ? "task is" : "tasks are");
}

static void say_lost_lock(struct speaker *speaker)
{
	const struct cw_hung *typical = say_waiters(speaker);
	const struct cw_keyholder *holder = typical->holder;
	const char *what = holder->how == CW_HOLD_READS ? "the read lock" : "it";
	say_awaited(speaker, typical);

	if (!holder->name)
		cw_text_printf(&speaker->text, ", but a thread has ended without releasing %s", what);
	else if (holder->has_ended)
		cw_text_printf(&speaker->text, ", but its owner, %s, has ended without releasing %s", holder->name,
			       what);
	else
		cw_text_printf(&speaker->text, ", but its owner, %s, is idle in its pool and has not released %s",
			       holder->name, what);
}

/* `the pool "pool-4-thread-*"`: only the last number tells its workers apart. */
static const char *pool_by_thread(const struct cw_thread *worker, struct cw_arena *arena)
{
	size_t stem = strlen(worker->name);
	while (stem && worker->name[stem - 1] >= '0' && worker->name[stem - 1] <= '9')
		stem--;
	return cw_arena_format(arena, "the pool \"%.*s%s\"", (int)stem, worker->name, worker->name[stem] ? "*" : "");
}

/* "All 4 workers of Shop.pool wait in Shop.pay" */
static const struct cw_hung *say_workers(struct speaker *speaker)
{
	const struct cw_hang *hang = speaker->hang;
	const struct cw_thread *first = hang->members.items->thread;
	struct cw_lock_label label = cw_label_lock(speaker->waits->model, hang->pool.object, first, speaker->arena);
	const char *pool =
		label.is_programs && label.kind != CW_LABEL_LOCAL ? label.name : pool_by_thread(first, speaker->arena);

	if (hang->pool.kind == CW_POOL_EVENT_LOOP)
		cw_text_printf(&speaker->text, "The event loop %s waits", first->name);
	else if (hang->members.count == 1)
		cw_text_printf(&speaker->text, "The only worker of %s waits", pool);
	else
		cw_text_printf(&speaker->text, "All %s workers of %s wait", cw_figure_count(hang->members.count).text,
			       pool);
	return say_place(speaker);
}

static void say_starved_pool(struct speaker *speaker)
{
	const struct cw_hung *typical = say_workers(speaker);

	cw_text_add(&speaker->text, speaker->hang->members.count == 1 ? " for a task in its own queue"
								      : " for tasks in the pool's own queue");
	if (cw_gives_up(speaker->waits, typical->thread))
		cw_text_add(&speaker->text, ", until the wait times out");
	say_queued(speaker);
}

static void say_pinned_carriers(struct speaker *speaker)
{
	cw_text_printf(&speaker->text, "All %s carriers are pinned by virtual threads that wait",
		       cw_figure_count(speaker->hang->members.count).text);
	say_awaited(speaker, say_place(speaker));
	cw_text_printf(&speaker->text, ", so %s that could run cannot", cw_figure_count(speaker->hang->queued).text);
}

static const char *pace_in_words(enum cw_pace pace)
{
	switch (pace) {
	case CW_PACE_RUNS:
		return "runs";
	case CW_PACE_PAUSES:
		return "pauses";
	case CW_PACE_SLEEPS:
		return "sleeps";
	case CW_PACE_NETWORK:
		return "waits for the network";
	default:
		return "waits";
	}
}

static void say_slow_holder(struct speaker *speaker)
{
	const struct cw_waits *waits = speaker->waits;
	const struct cw_thread *culprit = speaker->hang->culprit;
	const struct cw_hung *typical = say_waiters(speaker);
	say_awaited(speaker, typical);
	cw_text_add(&speaker->text, which_holder(waits, typical, speaker->arena));

	if (typical->holder->thread == culprit)
		cw_text_add(&speaker->text, " while it");
	else
		cw_text_printf(&speaker->text, ", and in the end for %s, which", culprit->name);

	enum cw_pace pace = speaker->hang->culprit_pace;
	cw_text_printf(&speaker->text, " %s%s", pace_in_words(pace), in_place(waits, culprit, speaker->arena));
	if (pace != CW_PACE_NETWORK && cw_awaited_by(waits, culprit)->kind)
		say_awaited(speaker, &(struct cw_hung){.thread = culprit});
	say_queued(speaker);
}

static void say_no_connection(struct speaker *speaker)
{
	const struct cw_hang *hang = speaker->hang;
	const struct cw_hung *typical = say_waiters(speaker);
	struct cw_lock_label label = cw_awaited_label(speaker->waits, typical->thread, speaker->arena);

	cw_text_printf(&speaker->text, " %s from %s", hang->lent ? "for a connection" : "to borrow",
		       label.is_programs ? label.name : "a pool");
	if (!hang->lent)
		cw_text_add(&speaker->text, ", which has nothing left to lend");
	else if (hang->in_frames == hang->lent)
		cw_text_printf(&speaker->text, ": all its %s connections are in use by threads that stand still",
			       cw_figure_count(hang->lent).text);
	else
		cw_text_printf(
			&speaker->text,
			": all its %s connections are lent, and %s seem to have leaked, since no frame uses them",
			cw_figure_count(hang->lent).text,
			hang->in_frames ? cw_figure_count(hang->lent - hang->in_frames).text : "all");
	say_queued(speaker);
}

static void say_crowd(struct speaker *speaker)
{
	const struct cw_hung *typical =
		speaker->hang->kind == CW_HANG_CROWD ? say_waiters(speaker) : say_workers(speaker);
	if (speaker->hang->culprit_pace == CW_PACE_NETWORK)
		cw_text_add(&speaker->text, " for the network");
	else
		say_awaited(speaker, typical);
	say_queued(speaker);
}

const char *cw_hang_in_words(const struct cw_waits *waits, const struct cw_hang *hang, struct cw_arena *arena)
{
	static void (*const say[])(struct speaker *) = {
		[CW_HANG_CYCLE] = say_cycle,
		[CW_HANG_ENDED_OWNER] = say_lost_lock,
		[CW_HANG_IDLE_OWNER] = say_lost_lock,
		[CW_HANG_STARVED_POOL] = say_starved_pool,
		[CW_HANG_PINNED_CARRIERS] = say_pinned_carriers,
		[CW_HANG_SLOW_HOLDER] = say_slow_holder,
		[CW_HANG_CROWD] = say_crowd,
		[CW_HANG_NO_CONNECTION] = say_no_connection,
		[CW_HANG_BLOCKED_POOL] = say_crowd,
	};
	struct speaker speaker = {.waits = waits, .hang = hang, .arena = arena};
	say[hang->kind](&speaker);

	const char *words = cw_arena_copy(arena, cw_text_string(&speaker.text));
	cw_text_deinit(&speaker.text);
	return words;
}
