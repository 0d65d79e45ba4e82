#include "browser/tree_pane.h"

#include "browser/command_task.h"
#include "browser/list_pane.h"
#include "browser/state.h"

void tree_pane_deinit(struct tree_pane *tree)
{
	view_destroy(tree->view);
}

static void place_tree(struct browser *browser, struct task *task, struct cw_page *page)
{
	(void)task;
	view_destroy(browser->tree.view);
	browser->tree.view = view_create(page);
}

static void deliver_tree(struct browser *browser, struct task *task)
{
	command_task_deliver(browser, task, place_tree);
}

void tree_pane_load(struct browser *browser, const char *command)
{
	static const struct task_kind loading = {COMMAND_TASK_KIND, .deliver = deliver_tree};

	tasks_supersede(&browser->tasks, &loading);
	command_task_start(&browser->tasks, &loading, cw_alloc(1, sizeof(struct command_task)), command);
}

static struct view *tree_view(const struct browser *browser)
{
	return browser->tree.view;
}

static void add_title(const struct browser *browser, bool is_shown, struct cw_text *text)
{
	list_pane_add_title(browser->tree.view, is_shown, text);
}

static void draw(struct browser *browser, struct area area)
{
	bool is_focused = browser->focus == PANE_TREE;
	struct view_style style = {.is_focused = is_focused, .has_link_margin = is_focused};
	if (browser->tree.view)
		view_draw(browser->tree.view, &browser->canvas, area, style);
}

static void show_selection(struct browser *browser, const struct cw_selection *before)
{
	struct view *view = browser->tree.view;
	uint64_t class = browser->selection.class;
	if (!view || !class || class == before->class)
		return;

	for (size_t i = 0; i < view->page->rows.count; i++)
		if (view->page->rows.items[i]->selection.addr == class)
			view_reveal(view, i);
}

static const char *preview(const struct browser *browser)
{
	return list_pane_preview(browser->tree.view);
}

const struct pane_ops tree_pane_ops = {
	LIST_PANE_OPS,	   .list = tree_view, .add_title = add_title, .draw = draw, .show_selection = show_selection,
	.preview = preview};
