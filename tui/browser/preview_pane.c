#include "browser/preview_pane.h"

#include <poll.h>

#include "browser/command_task.h"
#include "browser/list_pane.h"
#include "browser/state.h"
#include "browser/terminal.h"
#include "browser/view_tasks.h"

/* The first is longer than the time between the repeats of a held key. */
enum { REST_MILLISECONDS = 60, STALE_MILLISECONDS = 90 };

static void forget_answer(struct preview_pane *preview)
{
	view_destroy(preview->view);
	preview->view = NULL;
	preview->error = (struct cw_error){0};
}

void preview_pane_deinit(struct preview_pane *preview)
{
	forget_answer(preview);
	free(preview->asked);
}

static void run_preview(struct task *task)
{
	if (preview_kind_of(((struct command_task *)task)->command) == PREVIEW_AT_REST)
		poll(NULL, 0, REST_MILLISECONDS);
	if (cw_job_goes_on(&task->job, &task->error))
		command_task_run(task);
}

static void deliver_preview(struct browser *browser, struct task *task)
{
	struct command_task *self = (struct command_task *)task;
	struct preview_pane *preview = &browser->preview;
	forget_answer(preview);
	preview->is_answered = true;

	if (self->page)
		preview->view = view_create(self->page);
	else
		preview->error = task->error;
	self->page = NULL;
	if (!task->job.cancel)
		view_tasks_follow_up(browser);
}

static const struct task_kind previewing = {
	.run = run_preview, .deliver = deliver_preview, .deinit = command_task_deinit};

/* Even work that would leave an index behind is given up: nobody has asked for it. */
static void abandon_work(struct tasks *tasks)
{
	CW_EACH (task, &tasks->running) {
		if ((*task)->kind == &previewing) {
			(*task)->is_unwanted = true;
			task_cancel(*task);
		}
	}
}

/* One at a time: the end of an abandoned one brings another drawing, which asks for the row that is selected by then.
 */
static void follow_middle(struct browser *browser)
{
	struct preview_pane *preview = &browser->preview;
	const char *command = panes[browser->layout.middle]->preview(browser);
	if (strcmp(cw_or_empty(command), cw_or_empty(preview->asked)) != 0) {
		abandon_work(&browser->tasks);
		free(preview->asked);
		preview->asked = command ? cw_copy(command) : NULL;
		preview->asked_at = terminal_milliseconds();
		preview->is_answered = false;
	}

	bool is_stale = !preview->is_answered && terminal_milliseconds() - preview->asked_at > STALE_MILLISECONDS;
	if (!command || is_stale)
		forget_answer(preview);
	if (command && !preview->is_answered && !tasks_include(&browser->tasks, &previewing))
		command_task_start(&browser->tasks, &previewing, cw_alloc(1, sizeof(struct command_task)), command);
}

static const char *why_it_is_empty(const struct preview_pane *preview)
{
	if (!preview->asked)
		return "This row has no preview.";
	return preview->is_answered ? preview->error.message : "Reading...";
}

static void draw(struct browser *browser, struct area area)
{
	struct preview_pane *preview = &browser->preview;
	if (browser->layout.middle != PANE_PREVIEW)
		follow_middle(browser);

	bool is_focused = browser->focus == PANE_PREVIEW;
	struct view_style style = {.is_focused = is_focused, .has_link_margin = true, .is_preview = true};
	if (preview->view)
		view_draw(preview->view, &browser->canvas, area, style);
	else
		canvas_raw(&browser->canvas, area.x + 1, area.y, area.width - 2, CW_ROLE_DIM, "%s",
			   why_it_is_empty(preview));
}

static struct view *preview_view(const struct browser *browser)
{
	return browser->preview.view;
}

static void add_title(const struct browser *browser, bool is_shown, struct cw_text *text)
{
	const struct view *view = browser->preview.view;
	cw_text_add(text, view ? "Preview: " : "Preview");
	if (view)
		list_pane_add_title(view, is_shown, text);
	if (view && view->page->is_partial)
		cw_text_add(text, ", partial");
}

const struct pane_ops preview_pane_ops = {LIST_PANE_OPS, .list = preview_view, .add_title = add_title, .draw = draw};
