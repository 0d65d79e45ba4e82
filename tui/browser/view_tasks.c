#include "browser/view_tasks.h"

#include "browser/command_task.h"
#include "browser/state.h"

/* The view may be gone by the time that the page comes, so it is known by its serial number. */
struct view_task {
	struct command_task command;
	uint64_t serial;
	uint64_t row;	 /* to unfold */
	uint64_t cursor; /* when a follow-up was started */
};

static struct view *view_of(const struct browser *browser, const struct task *task)
{
	uint64_t serial = ((const struct view_task *)task)->serial;
	for (enum pane pane = 0; pane < PANE_COUNT; pane++) {
		struct view *view = view_find(pane_list(browser, pane), serial);
		if (view)
			return view;
	}
	return trail_find_view(&browser->trail, serial);
}

static void place_nest(struct browser *browser, struct task *task, struct cw_page *page)
{
	struct view *view = view_of(browser, task);
	if (view)
		view_add_nest(view, ((struct view_task *)task)->row, page);
	else
		cw_page_destroy(page);
}

static void deliver_nest(struct browser *browser, struct task *task)
{
	command_task_deliver(browser, task, place_nest);
}

void view_tasks_unfold(struct browser *browser, const struct line *line)
{
	static const struct task_kind unfolding = {COMMAND_TASK_KIND, .deliver = deliver_nest, .is_awaited = true};

	struct view_task *task = cw_alloc(1, sizeof *task);
	task->serial = line->view->serial;
	task->row = line->index;
	command_task_start(&browser->tasks, &unfolding, &task->command, line->row->unfold);
}

static void place_follow_up(struct browser *browser, struct task *task, struct cw_page *page)
{
	struct view *view = view_of(browser, task);
	if (!view) {
		cw_page_destroy(page);
		return;
	}

	/* The cursor goes to a finding that has come late, unless the user has taken it elsewhere. */
	bool is_astray = !view->page->screen.first_selected && view->cursor == ((struct view_task *)task)->cursor;
	view_replace_page(view, page);
	if (is_astray && page->screen.first_selected)
		view_reveal(view, page->screen.first_selected);

	/* The fuller page may have yet more to come. */
	view->is_followed_up = strcmp(cw_or_empty(page->screen.follow_up), ((struct command_task *)task)->command) == 0;
}

static void deliver_follow_up(struct browser *browser, struct task *task)
{
	command_task_deliver(browser, task, place_follow_up);
}

static void allow_another_follow_up(struct browser *browser, struct task *task)
{
	struct view *view = view_of(browser, task);
	if (view)
		view->is_followed_up = false;
}

static const struct task_kind follow_up = {COMMAND_TASK_KIND, .deliver = deliver_follow_up,
					   .on_cancel = allow_another_follow_up};

static void start_follow_ups(struct browser *browser, struct view *view)
{
	if (!view)
		return;

	const char *command = view->page->screen.follow_up;
	if (command && !view->is_followed_up) {
		view->is_followed_up = true;
		struct view_task *task = cw_alloc(1, sizeof *task);
		task->serial = view->serial;
		task->cursor = view->cursor;
		command_task_start(&browser->tasks, &follow_up, &task->command, command);
	}

	CW_EACH (nest, &view->nests)
		start_follow_ups(browser, nest->view);
}

static bool is_for_a_pane(const struct browser *browser, const struct task *task)
{
	for (enum pane pane = 0; pane < PANE_COUNT; pane++)
		if (view_find(pane_list(browser, pane), ((const struct view_task *)task)->serial))
			return true;
	return false;
}

void view_tasks_follow_up(struct browser *browser)
{
	CW_EACH (each, &browser->tasks.running) {
		struct task *task = *each;
		bool only_fills_in = task->kind == &follow_up && task->effect == CW_EFFECT_NONE;
		if (only_fills_in && !is_for_a_pane(browser, task)) {
			task->is_unwanted = true;
			task_cancel(task);
		}
	}

	for (enum pane pane = 0; pane < PANE_COUNT; pane++)
		start_follow_ups(browser, pane_list(browser, pane));
}
