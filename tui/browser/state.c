#include "browser/state.h"

#include "base/scope.h"
#include "browser/chart_view.h"
#include "browser/explainer.h"
#include "browser/view_tasks.h"
#include "heapfile/heap_file.h"

static void describe_dump(struct cw_runtime *runtime, struct cw_text *text)
{
	CW_SCOPED(cw_facts_deinit) struct cw_facts facts = {0};
	if (runtime->dump->is_core)
		cw_model_facts(runtime->model, CW_FACTS_VM, &facts, NULL, NULL);

	const char *version = cw_facts_value(&facts, "java_version");
	const char *machine = cw_heap_file_of(runtime) ? "heap dump" : cw_dump_machine_name(runtime->dump);
	cw_text_printf(text, "%s  %s", cw_base_name(runtime->dump->path), cw_runtime_names(runtime).title);
	if (version)
		cw_text_printf(text, " %s", version);
	cw_text_printf(text, "  %s  %s", machine, cw_or_empty(cw_facts_value(&facts, "gc")));
}

struct browser *browser_create(struct cw_session *session, const struct browser_options *options,
			       struct cw_error *error)
{
	struct browser *browser = cw_alloc(1, sizeof *browser);
	*browser = (struct browser){.session = session, .runtime = &session->runtime, .focus = PANE_INSPECTOR};
	layout_init(&browser->layout);
	hex_pane_init(&browser->hex);
	map_pane_init(&browser->map);
	tasks_init(&browser->tasks, browser);
	if (!settings_load(&browser->settings, options, &browser->status, error)) {
		browser_destroy(browser);
		return NULL;
	}
	browser->canvas.ascii = browser->settings.ascii;
	describe_dump(browser->runtime, &browser->identity);

	trail_open(browser, "summary");
	tree_pane_load(browser, "tree");
	explainer_prepare(browser);
	return browser;
}

void browser_destroy(struct browser *browser)
{
	/* Tasks go first, since they refer to the other parts. */
	browser->is_quitting = true;
	tasks_deinit(&browser->tasks);

	tree_pane_deinit(&browser->tree);
	trail_deinit(&browser->trail);
	preview_pane_deinit(&browser->preview);
	map_pane_deinit(&browser->map);
	hex_pane_deinit(&browser->hex);
	prompt_deinit(&browser->prompt);
	status_deinit(&browser->status);
	layout_deinit(&browser->layout);
	canvas_deinit(&browser->canvas);
	cw_text_deinit(&browser->identity);
	cw_text_deinit(&browser->clipboard);
	free(browser);
}

void browser_quit(struct browser *browser)
{
	if (!trail_warn_of_unfinished_file(browser))
		browser->is_quitting = true;
}

bool browser_can_paint(const struct browser *browser)
{
	return browser->settings.theme.has_colours && !browser->canvas.has_few_colours && !browser->canvas.ascii;
}

struct view *browser_list(const struct browser *browser)
{
	return pane_list(browser, browser->focus);
}

void browser_focus(struct browser *browser, enum pane pane)
{
	browser->focus = pane;
	if (pane == PANE_INSPECTOR || pane == PANE_PREVIEW)
		browser_select_cursor(browser);
}

void browser_switch_pane(struct browser *browser, enum pane pane)
{
	bool is_hiding = layout_is_apart(&browser->layout, pane);
	layout_switch(&browser->layout, pane);
	if (is_hiding && browser->focus == pane)
		browser_focus(browser, browser->layout.middle);
}

void browser_select(struct browser *browser, struct cw_selection selection)
{
	struct cw_selection before = browser->selection;
	if (selection.addr != before.addr)
		browser_resume(browser);
	browser->selection = selection;

	hex_pane_mark_selection(browser);
	for (enum pane pane = 0; pane < PANE_COUNT; pane++)
		if (pane_follows_selection(browser, pane) && panes[pane]->show_selection)
			panes[pane]->show_selection(browser, &before);
}

void browser_select_cursor(struct browser *browser)
{
	if (browser->focus == PANE_INSPECTOR && chart_shown(browser))
		chart_select_cursor(browser);

	struct view *list = browser_list(browser);
	if (!list)
		return;

	const struct cw_row *row = view_line(list, list->cursor).row;
	browser_select(browser, row && row->selection.addr ? row->selection : list->page->selection);
}

void browser_resume(struct browser *browser)
{
	view_tasks_follow_up(browser);
	if (!tasks_take_interruption(&browser->tasks))
		return;

	map_pane_ask_again(&browser->map);
	explainer_prepare(browser);
	if (!browser->tree.view)
		tree_pane_load(browser, "tree");
}

static void tell_order(struct browser *browser, const struct view *list)
{
	CW_SCOPED(cw_text_deinit) struct cw_text heading = {0};
	column_add_heading(&list->page->columns[list->sort_column], &heading);
	status_say(&browser->status, "Sorted by %s.", cw_text_string(&heading));
}

bool browser_work(struct browser *browser)
{
	bool has_more = false;
	for (enum pane pane = 0; pane < PANE_COUNT; pane++) {
		struct view *list = pane_list(browser, pane);
		if (!list || !view_is_busy(list))
			continue;

		switch (view_work(list)) {
		case VIEW_BUSY:
			break;
		case VIEW_NOT_FOUND:
			status_complain(&browser->status, "No row here has \"%s\"; :find searches the whole dump.",
					list->search.pattern.text);
			break;
		case VIEW_LACKS_MEMORY:
			status_complain(&browser->status, "There is too little memory to arrange so many rows.");
			break;
		case VIEW_SORTED:
			tell_order(browser, list);
			browser_select_cursor(browser);
			break;
		case VIEW_IDLE:
			browser_select_cursor(browser);
			break;
		}
		has_more |= view_is_busy(list);
	}
	return has_more;
}
