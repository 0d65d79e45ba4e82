/* Commands, maps and indexes run on threads of their own, so that no key waits for them. */
#include <poll.h>
#include <sys/eventfd.h>

#include "browser/state.h"

static void explain(struct cw_runtime *runtime, uint64_t addr)
{
	struct cw_places chain = {0};
	cw_whatis(runtime, addr, NULL, &chain);
	cw_places_deinit(&chain);
}

static void *run(void *argument)
{
	struct task *task = argument;
	struct browser *browser = task->browser;
	if (task->kind == TASK_MAP)
		task->map = cw_map_draw(browser->runtime, task->map_view, &task->job, &task->error);
	else if (task->kind == TASK_INDEX)
		cw_whatis_prepare(browser->runtime, &task->job, NULL);
	else if (task->kind == TASK_EXPLAIN)
		explain(browser->runtime, task->addr);
	else
		task->page = cw_command_run(browser->session, task->command, true, &task->job, &task->error);
	if (task->page)
		task->page->reader.deferral = &browser->unexplained;
	task->is_done = true;
	eventfd_write(browser->wake_up, 1);
	return NULL;
}

void tasks_supersede(struct browser *browser, enum task_kind kind)
{
	if (browser->held && browser->held->kind == kind)
		browser->held->is_unwanted = true;
	CW_EACH (task, &browser->tasks) {
		if ((*task)->kind != kind)
			continue;
		(*task)->is_unwanted = true;
		if ((*task)->effect == CW_EFFECT_NONE)
			(*task)->job.cancel = true;
	}
}

void tasks_start(struct browser *browser, struct task wanted, const char *command)
{
	if (wanted.kind == TASK_PAGE || wanted.kind == TASK_TREE)
		tasks_supersede(browser, wanted.kind);
	struct task *task = cw_alloc(1, sizeof *task);
	*task = wanted;
	task->browser = browser;
	task->command = cw_copy(command);
	task->effect = cw_command_effect(command);
	task->focus = browser->focus;
	int problem = cw_start_thread(&task->thread, NULL, run, task);
	if (!problem) {
		CW_PUSH(&browser->tasks, task);
		return;
	}
	browser_say(browser, true, "cannot start a thread: %s", strerror(problem));
	free(task->command);
	free(task);
}

void tasks_explain(struct browser *browser)
{
	uint64_t addr = browser->unexplained.addr;
	browser->unexplained.addr = 0;
	/* The end of that one brings another drawing, which misses again whatever is still lacking. */
	CW_EACH (task, &browser->tasks)
		if ((*task)->kind == TASK_EXPLAIN)
			return;
	if (addr)
		tasks_start(browser, (struct task){TASK_EXPLAIN, .addr = addr}, "");
}

static struct view *view_for(const struct browser *browser, uint64_t serial)
{
	struct view *view = view_find(browser->tree, serial);
	CW_EACH (step, &browser->trail)
		view = view ? view : view_find(step->view, serial);
	return view;
}

static void cancel_task(struct browser *browser, struct task *task)
{
	struct view *view = task->kind == TASK_FULLER && !task->job.cancel ? view_for(browser, task->serial) : NULL;
	if (view)
		view->is_filling = false;
	task->job.cancel = true;
}

static void ask_for_more(struct browser *browser, struct view *view)
{
	if (!view)
		return;
	if (view->page->screen.follow_up && !view->is_filling) {
		view->is_filling = true;
		tasks_start(browser, (struct task){TASK_FULLER, .serial = view->serial}, view->page->screen.follow_up);
	}
	CW_EACH (nest, &view->nests)
		ask_for_more(browser, nest->view);
}

void tasks_resume(struct browser *browser)
{
	CW_EACH (task, &browser->tasks) {
		if ((*task)->kind != TASK_FULLER || (*task)->effect != CW_EFFECT_NONE ||
		    view_find(browser->tree, (*task)->serial) || view_find(browser_page(browser), (*task)->serial))
			continue;
		(*task)->is_unwanted = true;
		cancel_task(browser, *task);
	}
	ask_for_more(browser, browser->tree);
	ask_for_more(browser, browser_page(browser));
	if (!browser->is_interrupted)
		return;
	browser->is_interrupted = false;
	browser->map.asked = (struct cw_map_view){0};
	tasks_start(browser, (struct task){TASK_INDEX}, "");
	if (!browser->tree)
		tasks_start(browser, (struct task){TASK_TREE}, "tree");
}

static void take_page(struct browser *browser, const struct task *task, struct cw_page *page)
{
	struct view *view = view_for(browser, task->serial);
	if (task->kind == TASK_PAGE && task->row && task->row - 1 == browser->step && !browser_page(browser)) {
		struct step *step = &browser->trail.items[browser->step];
		step->view = view_create(page, false);
		step->view->cursor = step->cursor;
	} else if (task->kind == TASK_PAGE) {
		bool takes_focus = browser->trail.count && browser->focus == task->focus;
		trail_push(browser, page, !page->has_written, takes_focus ? PANE_INSPECTOR : browser->focus);
	} else if (task->kind == TASK_TREE) {
		view_destroy(browser->tree);
		browser->tree = view_create(page, false);
	} else if (task->kind == TASK_FULLER && view) {
		view_replace_page(view, page);
	} else if (task->kind == TASK_NEST && view) {
		view_add_nest(view, task->row, page);
	} else {
		cw_page_destroy(page);
	}
	if (!task->job.cancel)
		tasks_resume(browser);
	browser_select_cursor(browser);
}

/* The user must learn what became of a file, even with no page to show it. */
static void tell_outcome(struct browser *browser, const struct task *task)
{
	const struct cw_page *page = task->page;
	if (!page)
		browser_say(browser, true, "Nothing was written: %s", task->error.message);
	else if (page->is_partial)
		browser_say(browser, true, "%s, but it is partial: %s", cw_or_empty(page->outcome),
			    page->warnings.items[page->warnings.count - 1]);
	else
		browser_say(browser, false, "%s.", cw_or_empty(page->outcome));
}

static void take_result(struct browser *browser, struct task *task)
{
	pthread_join(task->thread, NULL);
	if (task->is_unwanted || task->kind == TASK_QUIET || browser->is_quitting) {
		if (task->effect == CW_EFFECT_FILE)
			tell_outcome(browser, task);
		cw_page_destroy(task->page);
		cw_map_destroy(task->map);
	} else if (task->page) {
		take_page(browser, task, task->page);
	} else if (task->map) {
		cw_map_destroy(browser->map.drawn);
		browser->map.drawn = task->map;
	} else if (task->kind != TASK_INDEX && task->kind != TASK_EXPLAIN) {
		browser_say(browser, task->error.status != CW_CANCELLED, "%s",
			    task->error.status == CW_CANCELLED ? "Cancelled." : task->error.message);
	}
	browser->hex.is_stale = true;
	free(task->command);
	free(task);
}

static bool is_awaited(const struct task *task)
{
	return !task->is_unwanted && !task->job.cancel && (task->kind == TASK_PAGE || task->kind == TASK_NEST);
}

static bool awaits_any(const struct browser *browser)
{
	CW_EACH (task, &browser->tasks)
		if (is_awaited(*task))
			return true;
	return false;
}

/* What is being typed is meant for the page and the selection that are on screen. */
static bool must_wait(const struct browser *browser, const struct task *task)
{
	return task->kind == TASK_PAGE && !task->is_unwanted && browser->prompt.kind && !browser->is_quitting;
}

void tasks_collect(struct browser *browser, int milliseconds)
{
	enum { SLICE = 10 };
	for (;; milliseconds -= SLICE) {
		eventfd_read(browser->wake_up, &(eventfd_t){0});
		struct task *held = browser->held;
		if (held && !must_wait(browser, held)) {
			browser->held = NULL;
			take_result(browser, held);
		}
		for (size_t i = 0; i < browser->tasks.count; i++) {
			struct task *task = browser->tasks.items[i];
			if (!task->is_done)
				continue;
			memmove(&browser->tasks.items[i], &browser->tasks.items[i + 1],
				(--browser->tasks.count - i) * sizeof task);
			if (must_wait(browser, task))
				browser->held = task;
			else
				take_result(browser, task);
			i--;
		}
		if (milliseconds <= 0 || !awaits_any(browser))
			return;
		poll(&(struct pollfd){browser->wake_up, POLLIN}, 1, SLICE);
	}
}

void tasks_interrupt(struct browser *browser)
{
	if (!awaits_any(browser)) {
		tasks_cancel(browser);
		return;
	}
	CW_EACH (task, &browser->tasks)
		if (is_awaited(*task))
			cancel_task(browser, *task);
}

void tasks_cancel(struct browser *browser)
{
	browser->is_interrupted = browser->is_interrupted || browser->tasks.count;
	CW_EACH (task, &browser->tasks)
		cancel_task(browser, *task);
}

void tasks_finish(struct browser *browser)
{
	for (tasks_collect(browser, 0); browser->tasks.count; tasks_collect(browser, 0))
		poll(&(struct pollfd){browser->wake_up, POLLIN}, 1, 100);
}
