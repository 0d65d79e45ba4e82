/* The lines above a thread's frames: its state, what it waits for, and who waits for it. */
#include "analyses/threads/words.h"
#include "pages/threads/frames.h"

enum { MOST_LINES = 10 };

static void add_name_line(struct cw_page *page, const struct cw_thread *thread)
{
	struct cw_row *row = cw_page_add_line(page, CW_ROLE_HEADING, "%s", thread->name);
	cw_row_link_object(row, thread->object);
	if (thread->state == CW_THREAD_UNKNOWN)
		return;

	bool says_timed = thread->is_timed && thread->state != CW_THREAD_SLEEPING;
	cw_row_printf(row, CW_ROLE_DIM, "  %s%s%s, 0x%" PRIx64, thread->is_virtual ? "virtual, " : "",
		      cw_thread_state_name(thread), says_timed ? " (timed)" : "", thread->addr);
	if (thread->os_id)
		cw_row_printf(row, CW_ROLE_DIM, ", OS id %" PRIu64, thread->os_id);
}

static void add_holder(struct cw_page *page, const struct cw_keyholder *holder)
{
	static const char *const relations[] = {[CW_HOLD_OWNS] = "which is held by",
						[CW_HOLD_READS] = "whose read lock is held by",
						[CW_HOLD_IS_AHEAD] = "behind the writer",
						[CW_HOLD_RUNS] = "which depends on"};

	struct cw_row *row = cw_page_add_line(page, CW_ROLE_DIM, "%s ", relations[holder->how]);
	cw_row_text(row, holder->name ? CW_ROLE_NAME : CW_ROLE_GUESS, cw_keyholder_in_words(holder, row->arena));
	if (holder->thread)
		cw_row_link(row, "stack 0x%" PRIx64, holder->addr);
	else
		cw_row_link_object(row, holder->addr);
}

static void add_wait(struct cw_page *page, const struct cw_waits *waits, const struct cw_thread *thread, bool is_named)
{
	const struct cw_awaited *awaited = cw_awaited_by(waits, thread);
	if (!awaited->kind)
		return;

	struct cw_row *row = cw_page_add_line(page, CW_ROLE_DIM, "waits for ");
	cw_row_wait(row, waits, thread);
	if (is_named)
		cw_name_wait(row, row->cell_count - 1, waits, thread);
	cw_row_link_object(row, awaited->object);

	for (size_t i = 0; i < CW_MIN(awaited->holder_count, MOST_LINES); i++)
		add_holder(page, &awaited->holders[i]);
	if (awaited->holder_count > MOST_LINES)
		cw_page_add_line(page, CW_ROLE_DIM, "and by %s more",
				 cw_figure_count(awaited->holder_count - MOST_LINES).text);
}

static bool is_held_up_by(const struct cw_awaited *awaited, const struct cw_thread *thread)
{
	for (size_t i = 0; i < awaited->holder_count; i++)
		if (awaited->holders[i].thread == thread)
			return true;
	return false;
}

void cw_add_held_up(struct cw_page *page, const struct cw_waits *waits, const struct cw_thread *thread)
{
	CW_SCOPED(cw_table_deinit) struct cw_table counts = {0};
	CW_SCOPED_MEMORY cw_thread_list firsts = {0};

	CW_EACH (other, &waits->threads->list) {
		const struct cw_awaited *awaited = cw_awaited_by(waits, other);
		if (other == thread || !is_held_up_by(awaited, thread))
			continue;
		uintptr_t count = (uintptr_t)cw_table_get(&counts, awaited->object) + 1;
		if (cw_table_put(&counts, awaited->object, (void *)count))
			CW_PUSH(&firsts, other);
	}

	for (size_t i = 0; i < CW_MIN(firsts.count, MOST_LINES); i++) {
		const struct cw_thread *first = firsts.items[i];
		uintptr_t others = (uintptr_t)cw_table_get(&counts, cw_awaited_by(waits, first)->object) - 1;

		struct cw_row *row = cw_page_add_line(page, CW_ROLE_DIM, "holds up ");
		cw_row_text(row, CW_ROLE_NAME, first->name);
		if (others)
			cw_row_printf(row, CW_ROLE_NAME, " and %s more", cw_figure_count(others).text);
		cw_row_printf(row, CW_ROLE_DIM, ", waiting for %s", cw_wait_in_words(waits, first, row->arena));
		cw_row_link(row, "stack 0x%" PRIx64, first->addr);
	}
}

void cw_add_thread_heading(struct cw_page *page, const struct cw_waits *waits, const struct cw_thread *thread,
			   bool names_wait)
{
	add_name_line(page, thread);
	if (cw_failed(&thread->fault))
		cw_row_fault(cw_page_add_line(page, CW_ROLE_DIM, "part of its state is "), &thread->fault);
	if (!waits)
		return;

	add_wait(page, waits, thread, names_wait);
	if (thread->partner) {
		struct cw_row *row =
			cw_page_add_line(page, CW_ROLE_DIM, "%s ", thread->is_virtual ? "is mounted on" : "carries");
		cw_row_thread(row, waits->threads, thread->partner);
		cw_row_link(row, "stack 0x%" PRIx64, thread->partner);
	}
}
