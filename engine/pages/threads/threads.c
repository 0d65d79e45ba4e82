#include "pages/threads/frames.h"

enum { ADDRESS_CELL = 0, NAME_CELL = 1, OS_ID_CELL = 8, WAIT_CELL = 9, CARRIER_CELL = 11 };

/* In a thread that could not all be read, 0 may be only what a failed read left. */
static void add_address(struct cw_row *row, const struct cw_thread *thread, uint64_t addr)
{
	if (!addr && cw_failed(&thread->fault))
		cw_row_fault(row, &thread->fault);
	else
		cw_row_address(row, addr);
}

static struct cw_row *add_thread(struct cw_page *page, const struct cw_threads *threads, const struct cw_thread *thread)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_address(row, thread->addr);
	cw_row_copied_text(row, CW_ROLE_NAME, thread->name);
	add_address(row, thread, thread->object);
	cw_row_text(row,
		    thread->state == CW_THREAD_BLOCKED	  ? CW_ROLE_WARNING
		    : thread->state == CW_THREAD_RUNNABLE ? CW_ROLE_GOOD
							  : CW_ROLE_PLAIN,
		    cw_thread_state_name(thread));
	add_address(row, thread, thread->blocked_on);
	cw_row_bool(row, thread->is_virtual);
	cw_row_printf(row, CW_ROLE_DIM, "0x%" PRIx32, thread->jvmti_state);
	cw_row_bool(row, thread->is_daemon);
	if (thread->os_id)
		cw_row_integer(row, (int64_t)thread->os_id);
	else
		cw_row_skip(row);
	cw_row_wait(row, thread);
	cw_row_thread(row, threads, thread->held_by);
	cw_row_thread(row, threads, thread->is_virtual ? thread->partner : 0);
	cw_row_link(row, "stack 0x%" PRIx64, thread->addr);
	row->selection = (struct cw_selection){thread->addr, 1, .target = thread->object};
	return row;
}

/* Equal for threads that stand at the same place in the same state. One that is damaged is like no other. */
static uint64_t fingerprint(struct cw_page *page, const struct cw_thread *thread, struct cw_arena *arena,
			    const char **top)
{
	struct cw_stack stack = {0};
	uint64_t hash = thread->state + 8 * thread->held_by;
	cw_thread_stack(page->session->model, thread, false, &stack);
	*top = NULL;
	CW_EACH (frame, &stack.frames) {
		if (!cw_frame_is_java(frame))
			continue;
		hash = (hash ^ frame->method.addr ^ (uint64_t)frame->line << 48) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 29;
		if (!*top && !frame->is_hidden && frame->method.class->loader->role != CW_LOADER_BOOTSTRAP)
			*top = cw_method_title(&frame->method, arena);
	}
	if (stack.damage.count || cw_failed(&thread->fault))
		hash = thread->addr * 0x9e3779b97f4a7c15;
	cw_page_add_damage(page, &stack.damage);
	cw_stack_deinit(&stack);
	return hash | 1;
}

struct crowd {
	CW_VECTOR(const struct cw_thread *) members;
	const char *top;
};

static bool wait_alike(const struct cw_thread *a, const struct cw_thread *b)
{
	return a->wait == b->wait && a->blocked_on == b->blocked_on &&
	       strcmp(cw_or_empty(a->wait_name), cw_or_empty(b->wait_name)) == 0;
}

static void add_crowd(struct cw_page *page, const struct cw_threads *threads, const struct crowd *crowd)
{
	bool is_many = crowd->members.count > 1;
	if (is_many) {
		struct cw_row *row = add_thread(page, threads, crowd->members.items[0]);
		row->flags = CW_ROW_FOLDED;
		row->cells[ADDRESS_CELL].kind = row->cells[OS_ID_CELL].kind = row->cells[CARRIER_CELL].kind =
			CW_CELL_EMPTY;
		CW_EACH (member, &crowd->members)
			if (!wait_alike(*member, crowd->members.items[0]))
				row->cells[WAIT_CELL].kind = CW_CELL_EMPTY;
		row->cells[NAME_CELL].text = cw_arena_format(row->arena, "%zu threads: %s, ...", crowd->members.count,
							     row->cells[NAME_CELL].text);
		cw_row_text(row, CW_ROLE_DIM, crowd->top);
	}
	CW_EACH (member, &crowd->members) {
		struct cw_row *row = add_thread(page, threads, *member);
		row->depth = is_many;
		cw_row_text(row, CW_ROLE_DIM, crowd->top);
	}
}

static void add_folded(struct cw_request *request, struct cw_page *page, const struct cw_threads *threads)
{
	struct crowd *crowds = cw_arena_alloc(&request->arena, threads->list.count, sizeof *crowds);
	struct cw_table by_stack = {0};
	size_t count = 0;
	cw_job_stage(request->job, "reading stacks", threads->list.count);
	CW_EACH (thread, &threads->list) {
		if (cw_job_cancelled(request->job))
			break;
		cw_job_advance(request->job, 1);
		const char *top;
		uint64_t key = fingerprint(page, thread, &request->arena, &top);
		struct crowd *crowd = request->runtime->ops->classes ? cw_table_get(&by_stack, key) : NULL;
		if (!crowd)
			cw_table_put(&by_stack, key, crowd = &crowds[count++]);
		crowd->top = top;
		CW_PUSH(&crowd->members, thread);
	}
	for (size_t i = 0; i < count; i++) {
		add_crowd(page, threads, &crowds[i]);
		CW_VECTOR_DEINIT(&crowds[i].members);
	}
	cw_table_deinit(&by_stack);
}

static struct cw_page *run_threads(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"thread", CW_COLUMN_OPTIONAL},
						   {"name", CW_COLUMN_TREE},
						   {"object", CW_COLUMN_SCRIPT},
						   {"state"},
						   {"blocked_on", CW_COLUMN_SCRIPT},
						   {"virtual", CW_COLUMN_SCRIPT},
						   {"jvmti_state", CW_COLUMN_SCRIPT},
						   {"daemon", CW_COLUMN_SCRIPT},
						   {"os_id", CW_COLUMN_RIGHT | CW_COLUMN_OPTIONAL},
						   {"waits_for"},
						   {"held_by"},
						   {"carrier", CW_COLUMN_OPTIONAL},
						   {"in", CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL}};
	struct cw_runtime *runtime = request->runtime;
	bool is_quick = request->is_browsing && !cw_request_option(request, "all") &&
			!cw_threads_are_all_listed(runtime->model);
	struct cw_page *page = CW_PAGE(request, columns, "threads");
	const struct cw_threads *threads = cw_threads_for(request, page, !is_quick);
	page->screen.follow_up = is_quick ? "threads --all" : NULL;
	if (request->is_browsing)
		add_folded(request, page, threads);
	for (size_t i = 0; !request->is_browsing && i < threads->list.count; i++)
		add_thread(page, threads, &threads->list.items[i]);

	if (runtime->vm_is_lost)
		cw_page_warn_partial(page, "only the core's own threads are listed: %s", runtime->no_vm_reason.bytes);
	return cw_request_finish(request, page);
}

const struct cw_command cw_thread_commands[] = {
	{"threads", "[--all]", "List the threads, with what each waits for", run_threads},
	{0},
};
