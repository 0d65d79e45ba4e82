/* Commands, maps and indexes run on threads of their own, so that no key waits for them. */
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "browser/state.h"
#include "pages/command.h"

static void *run(void *argument)
{
	struct task *task = argument;
	struct browser *browser = task->browser;
	if (task->kind == TASK_MAP)
		task->map = cw_map_draw(browser->runtime, task->map_view, &task->job, &task->error);
	else if (task->kind == TASK_INDEX)
		cw_whatis_prepare(browser->runtime, &task->job, NULL);
	else
		task->page = cw_command_run(browser->session, task->command, true, &task->job, &task->error);
	task->is_done = true;
	eventfd_write(browser->wake_up, 1);
	return NULL;
}

void tasks_start(struct browser *browser, struct task wanted, const char *command)
{
	/* An index that an earlier request is building stays useful, so that request runs on; only its result is
	 * dropped. */
	CW_EACH (other, &browser->tasks)
		if ((*other)->kind == wanted.kind &&
		    (wanted.kind == TASK_PAGE || wanted.kind == TASK_TREE || wanted.kind == TASK_MAP))
			(*other)->is_unwanted = true;
	struct task *task = cw_alloc(1, sizeof *task);
	*task = wanted;
	task->browser = browser;
	task->command = cw_copy(command);
	/* Signals for the terminal must reach the thread that polls it. */
	sigset_t blocked, before;
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	int problem = pthread_create(&task->thread, NULL, run, task);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!problem) {
		CW_PUSH(&browser->tasks, task);
		return;
	}
	browser_say(browser, true, "cannot start a thread: %s", strerror(problem));
	free(task->command);
	free(task);
}

static struct view *view_for(const struct browser *browser, uint64_t serial)
{
	struct view *view = view_find(browser->tree, serial);
	CW_EACH (step, &browser->trail)
		view = view ? view : view_find(step->view, serial);
	return view;
}

static void ask_for_more(struct browser *browser, const struct view *view)
{
	if (view->page->fuller)
		tasks_start(browser, (struct task){TASK_FULLER, .serial = view->serial}, view->page->fuller);
}

static void take_page(struct browser *browser, const struct task *task, struct cw_page *page)
{
	struct view *view = view_for(browser, task->serial);
	if (task->kind == TASK_PAGE && task->row && task->row - 1 == browser->step && !browser_page(browser)) {
		struct step *step = &browser->trail.items[browser->step];
		step->view = view_create(page, false);
		step->view->cursor = step->cursor;
		ask_for_more(browser, step->view);
	} else if (task->kind == TASK_PAGE) {
		trail_push(browser, page, !page->has_written);
		ask_for_more(browser, browser_page(browser));
	} else if (task->kind == TASK_TREE) {
		view_destroy(browser->tree);
		ask_for_more(browser, browser->tree = view_create(page, false));
	} else if (task->kind == TASK_FULLER && view) {
		view_replace_page(view, page);
	} else if (task->kind == TASK_NEST && view) {
		view_add_nest(view, task->row, page);
	} else {
		if (page->outcome)
			browser_say(browser, false, "%s.", page->outcome);
		cw_page_destroy(page);
	}
	browser_select_cursor(browser);
}

static void take_result(struct browser *browser, struct task *task)
{
	pthread_join(task->thread, NULL);
	if (task->is_unwanted || browser->is_quitting) {
		cw_page_destroy(task->page);
		cw_map_destroy(task->map);
	} else if (task->page) {
		take_page(browser, task, task->page);
	} else if (task->map) {
		cw_map_destroy(browser->map.drawn);
		browser->map.drawn = task->map;
	} else if (task->kind != TASK_INDEX) {
		browser_say(browser, task->error.status != CW_CANCELLED, "%s",
			    task->error.status == CW_CANCELLED ? "Cancelled." : task->error.message);
	}
	browser->hex.is_stale = true;
	free(task->command);
	free(task);
}

static bool is_awaited(const struct browser *browser)
{
	CW_EACH (task, &browser->tasks)
		if (!(*task)->is_unwanted && ((*task)->kind == TASK_PAGE || (*task)->kind == TASK_NEST))
			return true;
	return false;
}

void tasks_collect(struct browser *browser, int milliseconds)
{
	enum { SLICE = 10 };
	for (;; milliseconds -= SLICE) {
		eventfd_read(browser->wake_up, &(eventfd_t){0});
		for (size_t i = 0; i < browser->tasks.count; i++) {
			struct task *task = browser->tasks.items[i];
			if (!task->is_done)
				continue;
			memmove(&browser->tasks.items[i], &browser->tasks.items[i + 1],
				(--browser->tasks.count - i) * sizeof task);
			take_result(browser, task);
			i--;
		}
		if (milliseconds <= 0 || !is_awaited(browser))
			return;
		poll(&(struct pollfd){browser->wake_up, POLLIN}, 1, SLICE);
	}
}

void tasks_cancel(struct browser *browser)
{
	CW_EACH (task, &browser->tasks)
		(*task)->job.cancel = true;
}

void tasks_finish(struct browser *browser)
{
	for (tasks_collect(browser, 0); browser->tasks.count; tasks_collect(browser, 0))
		poll(&(struct pollfd){browser->wake_up, POLLIN}, 1, 100);
}
