#include "browser/tasks.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "browser/state.h"

void tasks_init(struct tasks *tasks, struct browser *browser)
{
	*tasks = (struct tasks){.browser = browser, .wake_up = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
}

void tasks_deinit(struct tasks *tasks)
{
	tasks_cancel(tasks);
	tasks_finish(tasks);
	CW_VECTOR_DEINIT(&tasks->running);
	close(tasks->wake_up);
}

static void destroy_task(struct task *task)
{
	if (task->kind->deinit)
		task->kind->deinit(task);
	free(task);
}

static void *run_thread(void *argument)
{
	struct task *task = argument;
	task->kind->run(task);

	task->is_done = true;
	eventfd_write(task->browser->tasks.wake_up, 1);
	return NULL;
}

void tasks_start(struct tasks *tasks, const struct task_kind *kind, struct task *task)
{
	task->kind = kind;
	task->browser = tasks->browser;

	int problem = cw_start_thread(&task->thread, NULL, run_thread, task);
	if (problem) {
		status_complain(&tasks->browser->status, "cannot start a thread: %s", strerror(problem));
		destroy_task(task);
		return;
	}
	CW_PUSH(&tasks->running, task);
}

bool tasks_include(const struct tasks *tasks, const struct task_kind *kind)
{
	CW_EACH (task, &tasks->running)
		if ((*task)->kind == kind)
			return true;
	return false;
}

static bool brings_wanted_page(const struct task *task)
{
	return task->kind->opens_page && !task->is_unwanted;
}

const struct task *tasks_foremost(const struct tasks *tasks)
{
	const struct task *chosen = NULL;
	CW_EACH (task, &tasks->running) {
		bool has_something_to_show = chosen && (chosen->job.stage || chosen->kind->opens_page);
		if (!has_something_to_show || brings_wanted_page(*task))
			chosen = *task;
	}
	return chosen;
}

static bool is_awaited(const struct task *task)
{
	return task->kind->is_awaited && !task->is_unwanted && !task->job.cancel;
}

static bool awaits_any(const struct tasks *tasks)
{
	CW_EACH (task, &tasks->running)
		if (is_awaited(*task))
			return true;
	return false;
}

/* What is being typed is meant for the page and the selection that are on screen. */
static bool must_wait(const struct task *task)
{
	const struct browser *browser = task->browser;
	return brings_wanted_page(task) && prompt_is_open(&browser->prompt) && !browser->is_quitting;
}

static void deliver_and_destroy(struct tasks *tasks, struct task *task)
{
	struct browser *browser = tasks->browser;
	pthread_join(task->thread, NULL);

	bool is_wanted = !task->is_unwanted && !browser->is_quitting;
	if (is_wanted && task->kind->deliver)
		task->kind->deliver(browser, task);
	if (!is_wanted && task->kind->discard)
		task->kind->discard(browser, task);

	tasks->ended_count++;
	destroy_task(task);
}

static void collect_finished(struct tasks *tasks)
{
	eventfd_read(tasks->wake_up, &(eventfd_t){0});

	struct task *held = tasks->held;
	if (held && !must_wait(held)) {
		tasks->held = NULL;
		deliver_and_destroy(tasks, held);
	}

	/* By index, since a delivery may start more tasks. */
	for (size_t i = 0; i < tasks->running.count;) {
		struct task **place = &tasks->running.items[i];
		struct task *task = *place;
		if (!task->is_done) {
			i++;
			continue;
		}

		tasks->running.count--;
		memmove(place, place + 1, (tasks->running.count - i) * sizeof *place);
		if (must_wait(task))
			tasks->held = task;
		else
			deliver_and_destroy(tasks, task);
	}
}

static void wait_for_any(const struct tasks *tasks, int milliseconds)
{
	poll(&(struct pollfd){.fd = tasks->wake_up, .events = POLLIN}, 1, milliseconds);
}

void tasks_collect(struct tasks *tasks, int milliseconds)
{
	enum { SLICE_MILLISECONDS = 10 };

	collect_finished(tasks);
	for (; milliseconds > 0 && awaits_any(tasks); milliseconds -= SLICE_MILLISECONDS) {
		wait_for_any(tasks, SLICE_MILLISECONDS);
		collect_finished(tasks);
	}
}

void tasks_finish(struct tasks *tasks)
{
	enum { SLICE_MILLISECONDS = 100 };

	collect_finished(tasks);
	while (tasks->running.count) {
		wait_for_any(tasks, SLICE_MILLISECONDS);
		collect_finished(tasks);
	}
}

static bool any_writes_file(const struct tasks *tasks)
{
	CW_EACH (task, &tasks->running)
		if ((*task)->effect == CW_EFFECT_FILE)
			return true;
	return false;
}

bool tasks_end_soon(struct tasks *tasks)
{
	enum { SLICE_MILLISECONDS = 10, SLICES = 3 };

	tasks_cancel(tasks);
	for (unsigned slice = 0; tasks->running.count && (slice < SLICES || any_writes_file(tasks)); slice++) {
		wait_for_any(tasks, SLICE_MILLISECONDS);
		collect_finished(tasks);
	}
	return !tasks->running.count;
}

void task_cancel(struct task *task)
{
	if (!task->job.cancel && task->kind->on_cancel)
		task->kind->on_cancel(task->browser, task);
	task->job.cancel = true;
}

void tasks_supersede(struct tasks *tasks, const struct task_kind *kind)
{
	if (tasks->held && tasks->held->kind == kind)
		tasks->held->is_unwanted = true;

	CW_EACH (each, &tasks->running) {
		struct task *task = *each;
		if (task->kind != kind)
			continue;
		task->is_unwanted = true;
		if (task->effect == CW_EFFECT_NONE)
			task_cancel(task);
	}
}

void tasks_interrupt(struct tasks *tasks)
{
	if (!awaits_any(tasks)) {
		tasks_cancel(tasks);
		return;
	}

	CW_EACH (task, &tasks->running)
		if (is_awaited(*task))
			task_cancel(*task);
}

void tasks_cancel(struct tasks *tasks)
{
	CW_EACH (task, &tasks->running) {
		tasks->was_interrupted = true;
		task_cancel(*task);
	}
}

bool tasks_take_interruption(struct tasks *tasks)
{
	bool was_interrupted = tasks->was_interrupted;
	tasks->was_interrupted = false;
	return was_interrupted;
}
