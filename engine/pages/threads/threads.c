/* The list of threads. The browser folds those that stand at the same place. */
#include "analyses/threads/groups.h"
#include "analyses/threads/processor_time.h"
#include "pages/threads/frames.h"

enum column {
	THREAD,
	NAME,
	OBJECT,
	STATE,
	PLACE,
	BLOCKED_ON,
	VIRTUAL,
	JVMTI_STATE,
	DAEMON,
	OS_ID,
	WAITS_FOR,
	HELD_BY,
	CARRIER,
	TIMED,
	PROCESSOR_TIME
};

/* The browser has a wait in the programmer's names. Each takes a search, so only so many groups and rows get them. */
enum { MOST_NAMED = 300 };

static const struct cw_column columns[] = {
	[THREAD] = {"thread", CW_COLUMN_OPTIONAL},
	[NAME] = {"name", CW_COLUMN_TREE},
	[OBJECT] = {"object", CW_COLUMN_SCRIPT},
	[STATE] = {"state"},
	[PLACE] = {"where", CW_COLUMN_SCREEN | CW_COLUMN_BELOW, "stands in"},
	[BLOCKED_ON] = {"blocked_on", CW_COLUMN_SCRIPT},
	[VIRTUAL] = {"virtual", CW_COLUMN_SCRIPT},
	[JVMTI_STATE] = {"jvmti_state", CW_COLUMN_SCRIPT},
	[DAEMON] = {"daemon", CW_COLUMN_SCRIPT},
	[OS_ID] = {"os_id", CW_COLUMN_RIGHT | CW_COLUMN_OPTIONAL},
	[WAITS_FOR] = {"waits_for", CW_COLUMN_BELOW},
	[HELD_BY] = {"held_by", CW_COLUMN_BELOW},
	[CARRIER] = {"carrier", CW_COLUMN_OPTIONAL},
	[TIMED] = {"timed", CW_COLUMN_SCRIPT},
	[PROCESSOR_TIME] = {"cpu_ms"},
};

/* In a thread that could not all be read, 0 may be only what a failed read left. */
static void add_address(struct cw_row *row, const struct cw_thread *thread, uint64_t addr)
{
	if (!addr && cw_failed(&thread->fault))
		cw_row_fault(row, &thread->fault);
	else
		cw_row_address(row, addr);
}

static enum cw_role state_role(enum cw_thread_state state)
{
	if (state == CW_THREAD_BLOCKED)
		return CW_ROLE_WARNING;
	return state == CW_THREAD_RUNNABLE ? CW_ROLE_GOOD : CW_ROLE_PLAIN;
}

static void add_processor_time(struct cw_page *page, struct cw_row *row, const struct cw_thread *const *threads,
			       size_t count)
{
	uint64_t milliseconds;
	if (cw_processor_milliseconds(cw_session_runtime(page->session)->dump, threads, count, &milliseconds))
		cw_row_count(row, milliseconds);
	else
		cw_row_skip(row);
}

static struct cw_row *add_thread(struct cw_page *page, const struct cw_waits *waits, const struct cw_thread *thread,
				 const char *place)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_address(row, thread->addr);
	cw_row_copied_text(row, CW_ROLE_NAME, thread->name);
	add_address(row, thread, thread->object);
	cw_row_text(row, state_role(thread->state), cw_thread_state_name(thread));
	cw_row_text(row, CW_ROLE_TYPE, place);
	add_address(row, thread, thread->blocked_on);
	cw_row_bool(row, thread->is_virtual);
	cw_row_printf(row, CW_ROLE_DIM, "0x%" PRIx32, thread->jvmti_state);
	cw_row_bool(row, thread->is_daemon);
	if (thread->os_id)
		cw_row_integer(row, (int64_t)thread->os_id);
	else
		cw_row_skip(row);
	cw_row_wait(row, waits, thread);
	cw_row_holders(row, cw_awaited_by(waits, thread));
	cw_row_thread(row, waits->threads, thread->is_virtual ? thread->partner : 0);
	cw_row_bool(row, thread->is_timed || thread->state == CW_THREAD_SLEEPING);
	add_processor_time(page, row, &thread, 1);

	cw_row_link(row, "stack 0x%" PRIx64, thread->addr);
	row->selection = (struct cw_selection){.addr = thread->addr, .length = 1, .target = thread->object};
	return row;
}

/* Its first member's row, less what the others do not share. */
static void add_group_row(struct cw_page *page, const struct cw_waits *waits, const struct cw_thread_group *group,
			  bool is_named)
{
	const struct cw_thread *first = group->members.items[0];
	struct cw_row *row = add_thread(page, waits, first, group->place);
	row->flags = CW_ROW_FOLDED;
	row->cells[NAME].text = cw_arena_format(row->arena, "%zu threads: %s", group->members.count,
						cw_thread_group_name(group, row->arena));

	row->cells[THREAD].kind = CW_CELL_EMPTY;
	row->cells[OS_ID].kind = CW_CELL_EMPTY;
	row->cells[CARRIER].kind = CW_CELL_EMPTY;
	if (!group->wait_alike)
		row->cells[WAITS_FOR].kind = CW_CELL_EMPTY;
	if (is_named)
		cw_name_wait(row, WAITS_FOR, waits, first);

	row->cell_count = PROCESSOR_TIME;
	add_processor_time(page, row, group->members.items, group->members.count);
}

static void find_groups(struct cw_request *request, struct cw_page *page, const struct cw_waits *waits,
			struct cw_thread_groups *groups)
{
	cw_group_threads(request->model, waits->threads, groups, request->job);
	CW_EACH (group, &groups->list)
		cw_page_add_damage(page, &group->damage);
}

static void add_folded(struct cw_request *request, struct cw_page *page, const struct cw_waits *waits)
{
	CW_SCOPED(cw_thread_groups_deinit) struct cw_thread_groups groups = {0};
	find_groups(request, page, waits, &groups);

	CW_EACH (group, &groups.list) {
		bool is_several = group->members.count > 1;
		bool is_named = group - groups.list.items < MOST_NAMED;
		if (is_several)
			add_group_row(page, waits, group, is_named);
		const struct cw_row *heading = is_several ? page->rows.items[page->rows.count - 1] : NULL;

		CW_EACH (member, &group->members) {
			if (cw_job_cancelled(request->job))
				return;
			struct cw_row *row = add_thread(page, waits, *member, group->place);
			row->depth = is_several ? 1 : 0;
			if (heading && group->wait_alike)
				row->cells[WAITS_FOR] = heading->cells[WAITS_FOR];
			else if (heading ? page->rows.count <= MOST_NAMED : is_named)
				cw_name_wait(row, WAITS_FOR, waits, *member);
		}
	}
}

static const struct cw_column group_columns[] = {
	{"count"},
	{"name", CW_COLUMN_MAIN},
	{"state"},
	{"where", CW_COLUMN_BELOW, "stands in"},
	{"stack_bytes", CW_COLUMN_OPTIONAL},
	{"waits_for", CW_COLUMN_BELOW},
	{"held_by", CW_COLUMN_BELOW},
	{"example", CW_COLUMN_SCRIPT},
	{"cpu_ms"},
};

static void add_group(struct cw_page *page, const struct cw_waits *waits, const struct cw_thread_group *group,
		      bool is_browsing)
{
	const struct cw_thread *first = group->members.items[0];
	struct cw_row *row = cw_page_add_row(page);
	cw_row_count(row, group->members.count);
	cw_row_text(row, CW_ROLE_NAME, cw_thread_group_name(group, row->arena));
	cw_row_text(row, state_role(first->state), cw_thread_state_name(first));
	cw_row_text(row, CW_ROLE_TYPE, group->place);
	if (group->stack_bytes)
		cw_row_bytes(row, group->stack_bytes);
	else
		cw_row_skip(row);

	if (group->wait_alike) {
		cw_row_wait(row, waits, first);
		if (is_browsing && page->rows.count <= MOST_NAMED)
			cw_name_wait(row, row->cell_count - 1, waits, first);
		cw_row_holders(row, cw_awaited_by(waits, first));
	} else {
		cw_row_skip(row);
		cw_row_skip(row);
	}
	cw_row_address(row, first->addr);
	add_processor_time(page, row, group->members.items, group->members.count);

	cw_row_link(row, "stack 0x%" PRIx64, first->addr);
	row->selection = (struct cw_selection){.addr = first->addr, .length = 1, .target = first->object};
}

static void add_groups(struct cw_request *request, struct cw_page *page, const struct cw_waits *waits)
{
	CW_SCOPED(cw_thread_groups_deinit) struct cw_thread_groups groups = {0};
	find_groups(request, page, waits, &groups);

	cw_sort_thread_groups(&groups);
	for (size_t i = 0; i < groups.list.count && !cw_job_cancelled(request->job); i++)
		add_group(page, waits, &groups.list.items[i], request->is_browsing);
}

static void add_unlisted_time(struct cw_page *page, const struct cw_dump *dump, const struct cw_threads *listed)
{
	struct cw_unlisted_threads others = cw_find_unlisted_threads(dump, listed);
	if (others.count)
		cw_page_add_line(page, CW_ROLE_DIM,
				 "The process's %s other threads, such as the collector's, used %s ms",
				 cw_figure_count(others.count).text, cw_figure_count(others.milliseconds).text);
}

static struct cw_page *run_threads(struct cw_request *request)
{
	bool wants_groups = cw_request_option(request, "group");
	bool wants_all = !request->is_browsing || wants_groups || cw_request_option(request, "all");
	bool defers_virtual = !wants_all && !cw_threads_are_all_listed(request->model);

	struct cw_page *page =
		wants_groups ? CW_PAGE(request, group_columns, "thread groups") : CW_PAGE(request, columns, "threads");
	const struct cw_waits *waits = cw_waits_for(page, cw_threads_for(request, page, !defers_virtual));
	page->screen.follow_up = defers_virtual ? "threads --all" : NULL;
	page->screen.other_view = wants_groups ? "threads" : "threads --group";

	if (wants_groups) {
		add_groups(request, page, waits);
	} else if (request->is_browsing) {
		add_folded(request, page, waits);
	} else {
		for (size_t i = 0; i < waits->threads->list.count && !cw_job_cancelled(request->job); i++)
			add_thread(page, waits, &waits->threads->list.items[i], NULL);
	}

	add_unlisted_time(page, request->runtime->dump, waits->threads);

	if (request->runtime->vm_is_lost)
		cw_page_warn_partial(page, "only the core's own threads are listed: %s",
				     request->runtime->no_vm_reason.bytes);
	return cw_request_finish(request, page);
}

const struct cw_command cw_thread_commands[] = {
	{"threads", "[--all] [--group]", "List the threads, with what each waits for", run_threads},
	{0},
};
