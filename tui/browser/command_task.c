#include "browser/command_task.h"

#include "browser/state.h"

void command_task_start(struct tasks *tasks, const struct task_kind *kind, struct command_task *task,
			const char *command)
{
	task->command = cw_copy(command);
	task->task.effect = cw_command_effect(command);
	tasks_start(tasks, kind, &task->task);
}

void command_task_deinit(struct task *task)
{
	struct command_task *self = (struct command_task *)task;
	cw_page_destroy(self->page);
	free(self->command);
}

void command_task_run(struct task *task)
{
	struct command_task *self = (struct command_task *)task;
	self->page = cw_command_run(task->browser->session, self->command, true, &task->job, &task->error);

	/* Its further rows are supplied while drawing, which must not wait. */
	if (self->page)
		self->page->reader.deferral = &task->browser->unexplained;
}

void command_task_deliver(struct browser *browser, struct task *task,
			  void (*place)(struct browser *browser, struct task *task, struct cw_page *page))
{
	struct command_task *self = (struct command_task *)task;
	if (!self->page) {
		status_tell_error(&browser->status, &task->error);
		return;
	}

	place(browser, task, self->page);
	self->page = NULL;

	if (!task->job.cancel)
		browser_resume(browser);
	browser_select_cursor(browser);
}

/* The user must learn what became of a file, even with no page to show it. */
void command_task_tell_outcome(struct browser *browser, struct task *task)
{
	const struct cw_page *page = ((struct command_task *)task)->page;
	if (task->effect != CW_EFFECT_FILE)
		return;

	if (!page)
		status_complain(&browser->status, "Nothing was written: %s", task->error.message);
	else if (page->is_partial)
		status_complain(&browser->status, "%s, but it is partial: %s", cw_or_empty(page->outcome),
				page->warnings.items[page->warnings.count - 1]);
	else
		status_say(&browser->status, "%s.", cw_or_empty(page->outcome));
}

void command_run_quietly(struct tasks *tasks, const char *command)
{
	static const struct task_kind quiet = {COMMAND_TASK_KIND, .deliver = command_task_tell_outcome};
	command_task_start(tasks, &quiet, cw_alloc(1, sizeof(struct command_task)), command);
}
