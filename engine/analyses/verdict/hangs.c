/* Deadlocks, lost locks, starved pools and pile-ups. */
#include <inttypes.h>

#include "analyses/threads/words.h"
#include "analyses/verdict/detectors.h"

enum { MOST_DEADLOCKS = 6, MOST_PILE_UPS = 3 };

static const char *stack_of(struct cw_inquiry *inquiry, const struct cw_thread *thread)
{
	return cw_inquiry_text(inquiry, "stack 0x%" PRIx64, thread->addr);
}

static void add_evidence(struct cw_inquiry *inquiry, struct cw_finding *finding, const struct cw_waits *waits,
			 const struct cw_hang *hang)
{
	const struct cw_thread *first = hang->members.items->thread;

	if (hang->kind != CW_HANG_CYCLE && hang->members.count > 1)
		cw_report_evidence(inquiry, finding, stack_of(inquiry, first), "%s is one of them", first->name);
	if (hang->behind)
		cw_report_evidence(inquiry, finding, "threads --group", "%s more %s behind",
				   cw_figure_count(hang->behind).text,
				   hang->behind == 1 ? "thread waits" : "threads wait");
	if (cw_awaited_by(waits, first)->is_guess)
		cw_report_evidence(inquiry, finding, NULL,
				   "a heap dump records no monitors, so they are told from the objects in frames");
}

static void report(struct cw_inquiry *inquiry, const struct cw_hangs *hangs, size_t index)
{
	const struct cw_hang *hang = &hangs->list.items[index];
	bool is_deadlock = index < hangs->deadlock_count;
	const char *link = hang->culprit ? stack_of(inquiry, hang->culprit) : "threads --group";

	struct cw_finding *finding = cw_report(
		inquiry, is_deadlock ? CW_RANK_HANG : CW_RANK_PILE_UP, hang->is_certain ? CW_CERTAIN : CW_LIKELY,
		is_deadlock ? "deadlocks" : link, "%s", cw_hang_in_words(hangs->waits, hang, &inquiry->arena));
	add_evidence(inquiry, finding, hangs->waits, hang);
}

void cw_detect_hangs(struct cw_inquiry *inquiry)
{
	const struct cw_hangs *hangs = cw_hangs(inquiry->model, inquiry->may_walk_heap, inquiry->job);
	if (!hangs)
		return;
	cw_damage_merge(&inquiry->damage, &hangs->waits->damage);
	cw_damage_merge(&inquiry->damage, &hangs->damage);

	for (size_t i = 0; i < CW_MIN(hangs->deadlock_count, MOST_DEADLOCKS); i++)
		report(inquiry, hangs, i);
	if (hangs->deadlock_count > MOST_DEADLOCKS)
		cw_report_evidence(inquiry, inquiry->findings.items[inquiry->findings.count - 1], "deadlocks",
				   "and %s more, which `deadlocks` lists",
				   cw_figure_count(hangs->deadlock_count - MOST_DEADLOCKS).text);

	for (size_t i = hangs->deadlock_count; i < CW_MIN(hangs->list.count, hangs->deadlock_count + MOST_PILE_UPS);
	     i++)
		report(inquiry, hangs, i);
}
