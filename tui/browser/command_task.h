/* What all tasks that run a command have in common. */
#ifndef TUI_BROWSER_COMMAND_TASK_H
#define TUI_BROWSER_COMMAND_TASK_H

#include "browser/tasks.h"

struct command_task {
	struct task task;
	char *command;
	struct cw_page *page; /* NULL if the command failed */
};

/* The members of a `struct task_kind` that are the same for every command. */
#define COMMAND_TASK_KIND .run = command_task_run, .discard = command_task_tell_outcome, .deinit = command_task_deinit
void command_task_run(struct task *task);
void command_task_tell_outcome(struct browser *browser, struct task *task);
void command_task_deinit(struct task *task);

/* Takes over the task, as tasks_start does. */
void command_task_start(struct tasks *tasks, const struct task_kind *kind, struct command_task *task,
			const char *command);
/* Hands the page over to `place`, and brings the panes up to date; or tells why there is no page. */
void command_task_deliver(struct browser *browser, struct task *task,
			  void (*place)(struct browser *browser, struct task *task, struct cw_page *page));

/* Runs a command for the sake of the file that it writes, and shows no page. */
void command_run_quietly(struct tasks *tasks, const char *command);

#endif
