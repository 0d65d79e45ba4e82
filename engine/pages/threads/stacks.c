/* The frames of one thread, or of all. */
#include "base/scope.h"
#include "native/native.h"
#include "pages/threads/frames.h"

static void add_name_line(struct cw_page *page, const struct cw_thread *thread)
{
	if (page->rows.count)
		cw_page_add_line(page, CW_ROLE_PLAIN, "%s", "");

	struct cw_row *row = cw_page_add_line(page, CW_ROLE_HEADING, "%s", thread->name);
	cw_row_link_object(row, thread->object);
	if (thread->state == CW_THREAD_UNKNOWN)
		return;

	cw_row_printf(row, CW_ROLE_DIM, "  %s%s, 0x%" PRIx64, thread->is_virtual ? "virtual, " : "",
		      cw_thread_state_name(thread), thread->addr);
	if (thread->os_id)
		cw_row_printf(row, CW_ROLE_DIM, ", OS id %" PRIu64, thread->os_id);
}

static void add_related_thread(struct cw_page *page, const char *relation, const struct cw_threads *threads,
			       uint64_t addr)
{
	struct cw_row *row = cw_page_add_line(page, CW_ROLE_DIM, "%s ", relation);

	cw_row_thread(row, threads, addr);
	cw_row_link(row, "stack 0x%" PRIx64, addr);
}

static void add_heading(struct cw_request *request, struct cw_page *page, const struct cw_thread *thread)
{
	add_name_line(page, thread);
	if (cw_failed(&thread->fault))
		cw_row_fault(cw_page_add_line(page, CW_ROLE_DIM, "part of its state is "), &thread->fault);

	if (thread->wait != CW_WAIT_NONE) {
		struct cw_row *row = cw_page_add_line(page, CW_ROLE_DIM, "waits for ");
		cw_row_wait(row, thread);
		cw_row_link_object(row, thread->blocked_on);
	}

	/* An owner that the VM does not list may be a virtual thread, which only a walk of the heap finds. */
	const struct cw_threads *threads = cw_threads(request->model);
	if (thread->held_by && !cw_thread_at(threads, thread->held_by))
		threads = cw_request_threads(request, NULL);

	if (thread->held_by)
		add_related_thread(page, "which is held by", threads, thread->held_by);
	if (thread->partner)
		add_related_thread(page, thread->is_virtual ? "is mounted on" : "carries", threads, thread->partner);
}

static enum cw_role role_of(const struct cw_frame *frame)
{
	if (frame->kind == CW_FRAME_BROKEN)
		return CW_ROLE_FAULT;
	if (frame->is_hidden)
		return CW_ROLE_DIM;
	return cw_frame_is_java(frame) ? CW_ROLE_TYPE : CW_ROLE_PLAIN;
}

static void add_frame(struct cw_page *page, const struct cw_thread *thread, const struct cw_frame *frame, int64_t depth)
{
	struct cw_row *row = cw_page_add_row(page);
	const char *title = cw_frame_title(frame, row->arena);
	bool is_java = cw_frame_is_java(frame);

	cw_row_address(row, thread->addr);
	if (is_java)
		cw_row_integer(row, depth);
	else
		cw_row_skip(row);

	/* Scripts get each fact in a column of its own. */
	cw_row_text(row, CW_ROLE_TYPE, is_java ? frame->method.class->name : frame->module);
	cw_row_text(row, CW_ROLE_NAME, is_java ? frame->method.name : title);
	cw_row_text(row, CW_ROLE_DIM, is_java ? frame->method.signature : NULL);
	cw_row_integer(row, frame->line);
	cw_row_bool(row, frame->is_compiled);
	cw_row_bool(row, frame->is_inlined);
	cw_row_bool(row, frame->is_hidden);
	cw_row_text(row, CW_ROLE_PLAIN, frame->file);
	cw_row_address(row, frame->pc);

	cw_row_text(row, role_of(frame), title);
	cw_row_text(row, CW_ROLE_DIM, cw_frame_place(frame, row->arena));

	row->selection = cw_frame_selection(frame);
	if (is_java)
		cw_row_link(row, "slots 0x%" PRIx64 " --frame %" PRId64, thread->addr, depth);
	else
		cw_row_link_address(row, frame->pc, NULL);
}

static void add_warning(struct cw_page *page, const struct cw_frame *warning)
{
	cw_page_add_line(page, CW_ROLE_GUESS, "%s", warning->label);

	if (warning->is_gap)
		cw_page_warn_partial(page, "%s", warning->label);
	else
		cw_page_warn(page, "%s", warning->label);
}

static void add_stack(struct cw_request *request, struct cw_page *page, const struct cw_thread *thread,
		      bool with_native)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(request->model, thread, false, &stack);
	if (with_native)
		cw_stack_add_machine_frames(request->runtime, thread, &stack);

	add_heading(request, page, thread);
	if (!page->screen.first_selected && stack.frames.count)
		page->screen.first_selected = page->rows.count;

	int64_t depth = 0;
	CW_EACH (frame, &stack.frames) {
		if (frame->is_warning)
			add_warning(page, frame);
		else if (frame->kind != CW_FRAME_INTERNAL)
			add_frame(page, thread, frame, depth);
		depth += cw_frame_is_java(frame);
	}
	cw_page_add_damage(page, &stack.damage);
}

/* Those that the VM does not list, such as the collector's. */
static void add_unlisted_stacks(struct cw_request *request, struct cw_page *page, const struct cw_threads *threads)
{
	const struct cw_dump *dump = request->session->dump;

	/* By one more than their ids, as 0 is no key. */
	CW_SCOPED(cw_table_deinit) struct cw_table listed = {0};
	CW_EACH (thread, &threads->list)
		cw_table_put(&listed, thread->os_id + 1, thread);

	for (size_t i = 0; i < dump->thread_count; i++) {
		struct cw_thread thread = cw_process_thread(dump, &dump->threads[i], &request->arena);
		if (!cw_table_get(&listed, thread.os_id + 1))
			add_stack(request, page, &thread, true);
	}
}

static void add_all_stacks(struct cw_request *request, struct cw_page *page, bool with_native)
{
	const struct cw_threads *threads = cw_threads_for(request, page, true);

	cw_job_stage(request->job, "reading stacks", threads->list.count);
	for (size_t i = 0; i < threads->list.count && !cw_job_cancelled(request->job); i++) {
		add_stack(request, page, &threads->list.items[i], with_native);
		cw_job_advance(request->job, 1);
	}

	if (cw_job_cancelled(request->job))
		cw_page_warn_partial(page, "reading the stacks was cancelled");
	else if (with_native)
		add_unlisted_stacks(request, page, threads);
}

/* A thread's views go round: its Java frames, those with the native ones, and its registers. */
static void add_one_stack(struct cw_request *request, struct cw_page *page, const struct cw_thread *thread,
			  bool with_native)
{
	if (with_native)
		page->screen.other_view = cw_arena_format(&page->arena, "registers 0x%" PRIx64, thread->addr);
	else
		page->screen.other_view = cw_arena_format(&page->arena, "stack 0x%" PRIx64 " --native", thread->addr);

	add_stack(request, page, thread, with_native);
}

static struct cw_page *run_stack(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"thread", CW_COLUMN_SCRIPT},
						   {"depth", CW_COLUMN_RIGHT},
						   {"class", CW_COLUMN_SCRIPT},
						   {"method", CW_COLUMN_SCRIPT},
						   {"signature", CW_COLUMN_SCRIPT},
						   {"line", CW_COLUMN_SCRIPT},
						   {"compiled", CW_COLUMN_SCRIPT},
						   {"inlined", CW_COLUMN_SCRIPT},
						   {"hidden", CW_COLUMN_SCRIPT},
						   {"file", CW_COLUMN_SCRIPT},
						   {"pc", CW_COLUMN_SCRIPT},
						   {"frame", CW_COLUMN_SCREEN},
						   {"place", CW_COLUMN_SCREEN | CW_COLUMN_PLACE}};
	const struct cw_runtime *runtime = request->runtime;

	const char *name = request->arguments[0];
	const struct cw_thread *thread = name ? cw_argument_thread(request, name) : NULL;
	if (name && !thread)
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "%s", thread ? thread->name : "stacks");
	page->screen.hides_header = true;
	if (runtime->vm_is_lost)
		cw_page_warn_partial(page, "there are no Java frames: %s", runtime->no_vm_reason.bytes);

	bool has_java = cw_model_has_java(request->model);
	bool with_native = cw_request_option(request, "native") || !has_java;
	if (thread)
		add_one_stack(request, page, thread, with_native);
	else
		add_all_stacks(request, page, with_native);
	return page;
}

const struct cw_command cw_stack_commands[] = {
	{"stack", "[THREAD...] [--native]", "Show one thread's frames, or every thread's", run_stack,
	 CW_SUBJECT_THREAD},
	{"slots", "THREAD... [--frame N]", "Show the locals and operands of a thread's frames", cw_run_slots,
	 CW_SUBJECT_THREAD},
	{"registers", "THREAD...", "Show a thread's registers", cw_run_registers, CW_SUBJECT_THREAD},
	{0},
};
