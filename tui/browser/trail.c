#include "browser/trail.h"

#include "base/scope.h"
#include "browser/command_task.h"
#include "browser/state.h"
#include "pages/outputs.h"

enum { VIEWS_KEPT = 40 };

static void keep_first_steps(struct trail *trail, size_t count)
{
	while (trail->steps.count > count) {
		struct step *step = &trail->steps.items[--trail->steps.count];
		view_destroy(step->view);
		free(step->command);
		free(step->title);
	}
}

void trail_deinit(struct trail *trail)
{
	keep_first_steps(trail, 0);
	CW_VECTOR_DEINIT(&trail->steps);
}

const struct step *trail_step(const struct trail *trail)
{
	return trail->steps.count ? &trail->steps.items[trail->current] : NULL;
}

struct view *trail_view(const struct trail *trail)
{
	const struct step *step = trail_step(trail);
	return step ? step->view : NULL;
}

struct view *trail_find_view(const struct trail *trail, uint64_t serial)
{
	CW_EACH (step, &trail->steps) {
		struct view *view = view_find(step->view, serial);
		if (view)
			return view;
	}
	return NULL;
}

static void drop_distant_view(struct trail *trail)
{
	if (trail->steps.count < VIEWS_KEPT)
		return;

	struct step *step = &trail->steps.items[trail->steps.count - VIEWS_KEPT];
	if (step->view && step->is_replayable) {
		step->cursor = step->view->cursor;
		view_destroy(step->view);
		step->view = NULL;
	}
}

static void add_step(struct browser *browser, struct cw_page *page, bool is_replayable)
{
	struct trail *trail = &browser->trail;
	keep_first_steps(trail, trail->current + 1);
	drop_distant_view(trail);

	CW_PUSH(&trail->steps, (struct step){.command = cw_copy(page->command),
					     .title = cw_copy(page->title),
					     .view = view_create(page),
					     .is_replayable = is_replayable});
	trail->current = trail->steps.count - 1;

	browser_resume(browser);
	browser_select_cursor(browser);
}

void trail_show(struct browser *browser, struct cw_page *page)
{
	browser->focus = PANE_INSPECTOR;
	add_step(browser, page, false);
}

#define NEW_STEP SIZE_MAX

struct page_task {
	struct command_task command;
	size_t step;	 /* whose view was dropped, or NEW_STEP */
	enum pane focus; /* when it was asked for */
	bool has_delayed_quit;
};

static void place_page(struct browser *browser, struct task *task, struct cw_page *page)
{
	const struct page_task *self = (struct page_task *)task;
	struct trail *trail = &browser->trail;
	if (self->step == trail->current && !trail_view(trail)) {
		struct step *step = &trail->steps.items[trail->current];
		step->view = view_create(page);
		step->view->cursor = step->cursor;
		return;
	}

	/* A user who has gone to another pane meanwhile is left there. */
	if (trail->steps.count && browser->focus == self->focus)
		browser->focus = PANE_INSPECTOR;
	add_step(browser, page, !page->has_written);
}

static void deliver_page(struct browser *browser, struct task *task)
{
	/* A picture is saved from where it is shown, and its page would only take the user away from there. */
	const struct command_task *self = (struct command_task *)task;
	if (self->page && self->page->has_written && cw_command_takes(self->command, "svg"))
		command_task_tell_outcome(browser, task);
	else
		command_task_deliver(browser, task, place_page);
}

static const struct task_kind opening = {COMMAND_TASK_KIND, .deliver = deliver_page, .is_awaited = true,
					 .opens_page = true};

static void ask_for_page(struct browser *browser, const char *command, size_t step)
{
	tasks_supersede(&browser->tasks, &opening);

	struct page_task *task = cw_alloc(1, sizeof *task);
	task->step = step;
	task->focus = browser->focus;
	command_task_start(&browser->tasks, &opening, &task->command, command);
}

void trail_open(struct browser *browser, const char *format, ...)
{
	CW_SCOPED(cw_text_deinit) struct cw_text command = {0};
	va_list arguments;
	va_start(arguments, format);
	cw_text_vprintf(&command, format, arguments);
	va_end(arguments);

	ask_for_page(browser, cw_text_string(&command), NEW_STEP);
}

void trail_add(struct browser *browser, struct cw_page *page)
{
	tasks_supersede(&browser->tasks, &opening);
	add_step(browser, page, true);
}

void trail_go(struct browser *browser, size_t step)
{
	struct trail *trail = &browser->trail;
	tasks_supersede(&browser->tasks, &opening);
	trail->current = step;
	browser->focus = PANE_INSPECTOR;
	if (!trail_view(trail))
		ask_for_page(browser, trail->steps.items[step].command, step);

	browser_resume(browser);
	browser_select_cursor(browser);
}

bool trail_warn_of_unfinished_file(struct browser *browser)
{
	CW_EACH (each, &browser->tasks.running) {
		struct task *task = *each;
		bool is_writing = task->kind == &opening && task->effect == CW_EFFECT_FILE && !task->job.cancel;
		struct page_task *writer = is_writing ? (struct page_task *)task : NULL;
		if (!writer || writer->has_delayed_quit)
			continue;

		status_complain(&browser->status, "`%s` has not ended; quit again to abandon it.",
				writer->command.command);
		writer->has_delayed_quit = true;
		return true;
	}
	return false;
}

/* Returns how many. */
static size_t write_commands(const struct trail *trail, FILE *stream)
{
	size_t count = 0;
	fputs("# A corewalk trail. Replay it with: corewalk DUMP < THIS-FILE\n", stream);
	for (size_t i = 0; i < trail->steps.count && i <= trail->current; i++) {
		if (!trail->steps.items[i].is_replayable)
			continue;
		CW_SCOPED_MEMORY char *line = cw_printable(trail->steps.items[i].command);
		fprintf(stream, "%s\n", line);
		count++;
	}
	return count;
}

void trail_save(struct browser *browser, const char *path, bool may_replace)
{
	struct cw_new_file file;
	struct cw_error error;
	if (!cw_output_open(&file, path, may_replace, cw_session_inputs(browser->session), &error)) {
		status_complain(&browser->status, "%s", error.message);
		return;
	}

	size_t count = write_commands(&browser->trail, file.stream);
	if (cw_new_file_commit(&file, &error))
		status_say(&browser->status, "Saved %zu commands to %s.", count, path);
	else
		status_complain(&browser->status, "%s", error.message);
}
