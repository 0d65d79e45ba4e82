/*
 * Work on threads of its own, so that no key waits for it. Each kind of work is a structure that starts with a
 * `struct task`, and lives with the part of the browser that wants its result.
 */
#ifndef TUI_BROWSER_TASKS_H
#define TUI_BROWSER_TASKS_H

#include <pthread.h>

#include "pages/command.h"

struct browser;
struct task;

/* Only `run` is required, and only it is called on the task's thread. */
struct task_kind {
	void (*run)(struct task *task);
	/* When it has ended, one of these two is called: the second if the result is no longer wanted. */
	void (*deliver)(struct browser *browser, struct task *task);
	void (*discard)(struct browser *browser, struct task *task);
	void (*on_cancel)(struct browser *browser, struct task *task);
	void (*deinit)(struct task *task);

	bool is_awaited; /* the user asked for it, so Ctrl-C stops it before any other */
	bool opens_page; /* its result changes what the keys refer to */
};

struct task {
	const struct task_kind *kind;
	struct browser *browser;
	enum cw_effect effect;
	bool is_unwanted; /* the user has moved on */

	pthread_t thread;
	struct cw_job job;
	atomic_bool is_done; /* until then, the error and the results belong to the thread */
	struct cw_error error;
};

struct tasks {
	struct browser *browser;
	CW_VECTOR(struct task *) running;
	struct task *held; /* a page that came while a prompt was open */
	uint64_t ended_count;
	bool was_interrupted;
	int wake_up; /* an eventfd that finished tasks write to */
};

void tasks_init(struct tasks *tasks, struct browser *browser);
/* Cancels all, and waits for them. */
void tasks_deinit(struct tasks *tasks);

/* Takes over the task, which is from cw_alloc. */
void tasks_start(struct tasks *tasks, const struct task_kind *kind, struct task *task);
bool tasks_include(const struct tasks *tasks, const struct task_kind *kind);
/* The one whose progress matters most to the user; NULL if none is running. */
const struct task *tasks_foremost(const struct tasks *tasks);

/* Delivers finished work, waiting up to that long for the work that the user is waiting on. */
void tasks_collect(struct tasks *tasks, int milliseconds);
/* Waits until all have ended. */
void tasks_finish(struct tasks *tasks);
/* Cancels all, and waits for a moment; for one that writes a file, until it has cleared up. False if any is left. */
bool tasks_end_soon(struct tasks *tasks);

void task_cancel(struct task *task);
/* Drops the results to come of that kind, and cancels what would leave nothing else behind. */
void tasks_supersede(struct tasks *tasks, const struct task_kind *kind);
/* Cancels what the user is waiting on; if there is none, everything. */
void tasks_interrupt(struct tasks *tasks);
void tasks_cancel(struct tasks *tasks);
/* True, once, if the browser's own work was cancelled and is to be started again. */
bool tasks_take_interruption(struct tasks *tasks);

#endif
