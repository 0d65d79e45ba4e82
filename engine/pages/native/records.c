/* The VM's event logs and performance counters. */
#include "vm/records.h"

#include "pages/tables.h"

static void add_thread(struct cw_row *row, const struct cw_event *event)
{
	const struct cw_thread *thread = cw_thread_at(cw_threads(row->page->session->model), event->thread);

	if (event->thread)
		cw_row_address(row, event->thread);
	else
		cw_row_skip(row);
	if (!thread)
		return;

	cw_row_printf(row, event->is_thread_sure ? CW_ROLE_NAME : CW_ROLE_GUESS, "%s%s", thread->name,
		      event->is_thread_sure ? "" : "?");
	cw_row_link(row, "stack 0x%" PRIx64, thread->addr);
}

/* In the last column, and on the status line, since a pane is rarely wide enough. */
static void add_next_line(struct cw_row *row, char **rest)
{
	while (row->cell_count + 1 < row->page->column_count)
		cw_row_skip(row);

	const char *line = strsep(rest, "\n");
	cw_row_text(row, CW_ROLE_PLAIN, line);
	cw_row_hint(row, "%s", line);
}

/* Scripts get the text whole. A screen gets its first line, and the others in rows beneath. */
static void add_event(struct cw_page *page, const struct cw_event_log *log, const struct cw_event *event)
{
	struct cw_row *row = cw_page_add_row(page);
	char *rest = cw_arena_copy(row->arena, event->text);

	cw_row_real(row, event->time);
	cw_row_printf(row, CW_ROLE_NUMBER, "%.3f", event->time);
	cw_row_text(row, CW_ROLE_DIM, log->name);
	cw_row_text(row, CW_ROLE_PLAIN, event->text);
	add_thread(row, event);
	add_next_line(row, &rest);
	row->selection = (struct cw_selection){.addr = event->addr, .length = 1};

	while (rest) {
		struct cw_row *more = cw_page_add_row(page);

		more->flags = CW_ROW_SCREEN;
		more->depth = 1;
		add_next_line(more, &rest);
	}
}

/* Says which of the logs that are shown have lost events, or were being written. */
static void remark_on_logs(struct cw_page *page, const struct cw_events *events, const bool *is_shown)
{
	CW_SCOPED(cw_text_deinit) struct cw_text full = {0};

	CW_EACH (log, &events->logs) {
		if (!is_shown[log - events->logs.items])
			continue;
		if (log->count == log->capacity)
			cw_text_printf(&full, "%s%s (%zu)", full.length ? ", " : "", log->name, log->count);
		if (log->is_locked)
			cw_page_warn(page, "the log \"%s\" was in use, so its newest event may be half written",
				     log->name);
	}
	if (full.length)
		cw_page_add_line(page, CW_ROLE_DIM, "Full, and so without their older events: %s.", full.bytes);
}

static struct cw_page *run_events(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"time", CW_COLUMN_SCRIPT},
		{"seconds", CW_COLUMN_SCREEN | CW_COLUMN_RIGHT},
		{"log", CW_COLUMN_OPTIONAL},
		{"text", CW_COLUMN_SCRIPT},
		{"thread", CW_COLUMN_SCRIPT},
		{"thread_name", CW_COLUMN_OPTIONAL},
		{"event", CW_COLUMN_SCREEN | CW_COLUMN_TREE | CW_COLUMN_VALUE},
	};
	CW_SCOPED(cw_events_deinit) struct cw_events events = {0};
	if (!cw_runtime_events(request->runtime, &events, request->error))
		return NULL;

	const char *pattern = cw_or_empty(request->arguments[0]);
	bool *is_shown = cw_arena_alloc(&request->arena, events.logs.count, sizeof *is_shown);
	struct cw_page *page = CW_PAGE(request, columns, "events");
	page->screen.if_empty = *pattern ? "No event that the logs still hold matches." : "None.";
	cw_page_add_damage(page, &events.damage);

	CW_EACH (event, &events.list) {
		const struct cw_event_log *log = &events.logs.items[event->log];

		if (!cw_name_matches(pattern, log->name) && !cw_name_matches(pattern, event->text))
			continue;
		is_shown[event->log] = true;
		page->screen.first_selected = page->rows.count;
		add_event(page, log, event);
	}
	remark_on_logs(page, &events, is_shown);
	return page;
}

static void add_counter(struct cw_page *page, const struct cw_counters *counters, const struct cw_counter *counter)
{
	static const char *const units[] = {
		[CW_UNIT_NONE] = NULL,	     [CW_UNIT_BYTES] = "bytes",	  [CW_UNIT_TICKS] = "ticks",
		[CW_UNIT_EVENTS] = "events", [CW_UNIT_STRING] = "string", [CW_UNIT_HERTZ] = "hertz",
	};
	struct cw_row *row = cw_page_add_row(page);
	double seconds;

	cw_row_text(row, CW_ROLE_NAME, counter->name);
	if (counter->text)
		cw_row_text(row, CW_ROLE_STRING, counter->text);
	else
		cw_row_integer(row, counter->number);
	cw_row_text(row, CW_ROLE_DIM, units[counter->unit]);

	/* A long text would push any later column off the screen, so a number has its meaning in its own cell. */
	if (counter->text)
		cw_row_text(row, CW_ROLE_STRING, counter->text);
	else if (counter->number && cw_counter_seconds(counters, counter, &seconds))
		cw_row_printf(row, CW_ROLE_NUMBER, "%" PRId64 " (%.3f s)", counter->number, seconds);
	else if (counter->unit == CW_UNIT_BYTES && counter->number > 0)
		cw_row_printf(row, CW_ROLE_NUMBER, "%" PRId64 " (%s)", counter->number,
			      cw_figure_bytes(counter->number).text);
	else
		cw_row_printf(row, CW_ROLE_NUMBER, "%" PRId64, counter->number);

	row->selection.addr = counter->addr;
	row->selection.length = counter->text ? strlen(counter->text) + 1 : sizeof counter->number;
}

static struct cw_page *run_counters(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"name"},
		{"value", CW_COLUMN_SCRIPT},
		{"unit", CW_COLUMN_SCRIPT},
		{"reading", CW_COLUMN_SCREEN | CW_COLUMN_VALUE},
	};
	CW_SCOPED(cw_counters_deinit) struct cw_counters counters = {0};
	if (!cw_runtime_counters(request->runtime, &counters, request->error))
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "counters");
	page->screen.if_empty = "None.";
	cw_page_add_damage(page, &counters.damage);
	if (counters.lost_bytes)
		cw_page_warn_partial(page,
				     "some counters are missing: -XX:PerfDataMemorySize was %s too small for them",
				     cw_figure_bytes(counters.lost_bytes).text);

	CW_EACH (counter, &counters.list)
		if (cw_name_matches(cw_or_empty(request->arguments[0]), counter->name))
			add_counter(page, &counters, counter);
	return page;
}

const struct cw_command cw_record_commands[] = {
	{"events", "[PATTERN...]", "List the VM's latest collections, exceptions, compilations and other events",
	 run_events},
	{"counters", "[PATTERN]", "List the VM's performance counters", run_counters},
	{0},
};
