#include "pages/threads/frames.h"

#include "analyses/threads/words.h"
#include "base/scope.h"

const struct cw_threads *cw_threads_for(struct cw_request *request, struct cw_page *page, bool may_walk)
{
	struct cw_error why = {0};
	const struct cw_threads *threads = may_walk ? cw_request_threads(request, &why) : cw_threads(request->model);
	const struct cw_threads *listed = cw_threads(request->model);

	/* Every page that lists threads tells what they wait for, and for a crowd that takes a while to find. */
	if (threads != listed && !cw_find_waits(request->model, threads, request->job, &why))
		threads = listed;

	if (why.status)
		cw_page_warn_partial(page, "unmounted virtual threads are left out: %s", why.message);
	cw_page_add_damage(page, &threads->damage);
	return threads;
}

const char *cw_virtual_share(struct cw_model *model, struct cw_arena *arena)
{
	const struct cw_threads *threads = cw_threads_so_far(model);
	if (threads == cw_threads(model) && !cw_threads_are_all_listed(model))
		return ", not counting unmounted virtual ones";

	size_t count = 0;
	CW_EACH (thread, &threads->list)
		count += thread->is_virtual;
	return count ? cw_arena_format(arena, ", %s of them virtual", cw_figure_count(count).text) : "";
}

const char *cw_frame_title(const struct cw_frame *frame, struct cw_arena *arena)
{
	if (frame->kind == CW_FRAME_BROKEN)
		return cw_arena_format(arena, "unreadable frame: %s", cw_fault_words(&frame->fault).text);
	return frame->method.addr ? cw_method_title(&frame->method, arena) : cw_or_empty(frame->label);
}

static const char *how_it_ran(const struct cw_frame *frame)
{
	if (frame->is_inlined)
		return "inlined";
	return frame->kind == CW_FRAME_COMPILED ? "compiled" : "";
}

const char *cw_frame_place(const struct cw_frame *frame, struct cw_arena *arena)
{
	if (frame->kind == CW_FRAME_NATIVE_METHOD)
		return "native";

	const char *where = frame->file ? frame->file : cw_or_empty(frame->module);
	if (frame->line >= 0)
		where = cw_arena_format(arena, "%s:%d", where, frame->line);

	const char *how = how_it_ran(frame);
	return cw_arena_format(arena, "%s%s%s", where, *where && *how ? ", " : "", how);
}

struct cw_selection cw_frame_selection(const struct cw_frame *frame)
{
	return (struct cw_selection){frame->low, frame->high - frame->low,
				     .class = cw_frame_is_java(frame) ? frame->method.class->addr : 0};
}

void cw_row_thread(struct cw_row *row, const struct cw_threads *threads, uint64_t addr)
{
	const struct cw_thread *thread = cw_thread_at(threads, addr);

	if (addr && !thread)
		cw_row_printf(row, CW_ROLE_GUESS, "0x%" PRIx64 ", no live thread", addr);
	else
		cw_row_text(row, CW_ROLE_NAME, thread ? thread->name : NULL);
}

void cw_row_wait(struct cw_row *row, const struct cw_waits *waits, const struct cw_thread *thread)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_describe_wait(waits, thread, &text);

	if (!text.length && cw_failed(&thread->fault))
		cw_row_fault(row, &thread->fault);
	else
		cw_row_text(row, CW_ROLE_PLAIN, text.length ? text.bytes : NULL);
}

void cw_name_wait(struct cw_row *row, unsigned column, const struct cw_waits *waits, const struct cw_thread *thread)
{
	const struct cw_awaited *awaited = cw_awaited_by(waits, thread);
	struct cw_cell *cell = &row->cells[column];
	if (!awaited->kind || cell->kind != CW_CELL_TEXT)
		return;

	if (awaited->kind >= CW_AWAITS_CONDITION && cw_thread_pace(waits->model, thread) == CW_PACE_IN_POOL)
		cell->text = "a task";
	else
		cell->text = cw_arena_format(row->arena, "%s%s", cw_wait_in_words(waits, thread, row->arena),
					     awaited->is_guess ? " (a guess)" : "");
}

void cw_row_holders(struct cw_row *row, const struct cw_awaited *awaited)
{
	enum { MOST_NAMED = 20 };
	CW_SCOPED(cw_text_deinit) struct cw_text names = {0};
	for (size_t i = 0; i < CW_MIN(awaited->holder_count, MOST_NAMED); i++)
		cw_text_printf(&names, "%s%s", i ? ", " : "", cw_keyholder_in_words(&awaited->holders[i], row->arena));
	if (awaited->holder_count > MOST_NAMED)
		cw_text_printf(&names, " and %s more", cw_figure_count(awaited->holder_count - MOST_NAMED).text);

	bool is_doubtful = awaited->is_guess || (awaited->holder_count && !awaited->holders->name);
	cw_row_text(row, is_doubtful ? CW_ROLE_GUESS : CW_ROLE_NAME, names.bytes);
}

const struct cw_waits *cw_waits_for(struct cw_page *page, const struct cw_threads *threads)
{
	const struct cw_waits *waits = cw_waits(page->session->model, threads);
	cw_page_add_damage(page, &waits->damage);
	return waits;
}
