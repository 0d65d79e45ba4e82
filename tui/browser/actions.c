/* What each key and click does. */
#include "browser/state.h"
#include "pages/format.h"
#include "runtime/objects.h"

enum { WHEEL_LINES = 3, MOST_COPIED = 1 << 16 };

static void follow_line(struct browser *browser, struct view *list, uint64_t number)
{
	struct line line = view_line(list, number);
	list->cursor = number;
	if (line.row && line.row->link)
		trail_open(browser, "%s", line.row->link);
	else if (line.fold)
		view_set_folded(line.view, line.index, line.fold == UNFOLDED);
	else
		browser_say(browser, false, "This row leads nowhere.");
}

static void follow(struct browser *browser)
{
	struct view *list = browser_list(browser);
	if (list)
		follow_line(browser, list, list->cursor);
	else if (browser->focus == PANE_MAP)
		map_follow(browser);
	else if (browser->focus == PANE_HEX)
		trail_open(browser, "go 0x%" PRIx64, hex_target(browser) ? hex_target(browser) : browser->hex.cursor);
}

static void follow_number(struct browser *browser, size_t index)
{
	struct view *list = browser_list(browser);
	if (list && index < list->numbered.count)
		follow_line(browser, list, list->numbered.items[index]);
	else if (browser->focus == PANE_HEX && index < browser->hex.links.count)
		trail_open(browser, "go 0x%" PRIx64, browser->hex.links.items[index]);
	else
		browser_say(browser, false, "No link here has the number %zu.", index + 1);
}

static void fold(struct browser *browser, struct view *list, enum action action)
{
	struct line line = view_line(list, list->cursor);
	if (line.fold == UNFOLDED && action != DO_RIGHT) {
		view_set_folded(line.view, line.index, true);
	} else if (line.fold == FOLDED && action != DO_LEFT && line.row->unfold) {
		tasks_start(browser, (struct task){TASK_NEST, .serial = line.view->serial, .row = line.index},
			    line.row->unfold);
	} else if (line.fold == FOLDED && action != DO_LEFT) {
		view_set_folded(line.view, line.index, false);
	} else if (action == DO_LEFT && line.indent) {
		uint64_t parent = view_parent(list, list->cursor);
		list->cursor = parent == UINT64_MAX ? list->cursor : parent;
	} else if (!line.fold) {
		browser_say(browser, false, "This row has nothing to fold or unfold.");
	}
}

static void move(struct browser *browser, enum action action)
{
	struct view *list = browser_list(browser);
	int64_t screen = CW_MAX(browser->areas[browser->focus].height - 2, 1);
	if (browser->focus == PANE_MAP)
		map_move(browser, action);
	else if (browser->focus == PANE_HEX)
		hex_move(browser, action);
	else if (list && action >= DO_LEFT && action <= DO_FOLD)
		fold(browser, list, action);
	else if (list)
		view_move(list, (action == DO_UP || action == DO_PAGE_UP || action == DO_FIRST ? -1 : 1) *
					(action <= DO_DOWN	  ? 1
					 : action <= DO_PAGE_DOWN ? screen
								  : INT64_MAX / 2));
}

static void arrange(struct browser *browser, struct view *list, enum action action)
{
	const char *refusal = NULL;
	if (action == DO_SEARCH || action == DO_FILTER)
		prompt_open(browser, action == DO_SEARCH ? PROMPT_SEARCH : PROMPT_FILTER);
	else if (action == DO_SORT && !(refusal = view_sort_by_next(list)))
		browser_say(browser, false, "Sorted by %s.",
			    list->sort_column < 0 ? "the page's own order"
						  : list->page->columns[list->sort_column].name);
	else if (action == DO_OTHER_VIEW && list->page->other_view)
		tasks_start(browser, (struct task){list == browser->tree ? TASK_TREE : TASK_PAGE},
			    list->page->other_view);
	else if (action == DO_OTHER_VIEW)
		refusal = "This page has no other view.";
	else if (action != DO_SORT && list->search.text && *list->search.text)
		view_start_search(list, list->search.text,
				  list->cursor + view_count(list) + (action == DO_NEXT ? 1 : -1),
				  action == DO_NEXT ? 1 : -1);
	else if (action != DO_SORT)
		refusal = "Nothing has been searched for yet.";
	if (refusal)
		browser_say(browser, false, "%s", refusal);
}

static void ask_about_selection(struct browser *browser, enum action action)
{
	const struct cw_selection *selection = &browser->selection;
	uint64_t subject = selection->target   ? selection->target
			   : selection->object ? selection->object
					       : selection->addr;
	if (!subject)
		browser_say(browser, false, "Select something that has an address first.");
	else if (action == DO_AS_TYPE)
		prompt_open(browser, PROMPT_TYPE);
	else if (action == DO_WHATIS)
		trail_open(browser, "whatis 0x%" PRIx64, selection->addr);
	else if (action == DO_PATH && selection->addr == selection->class)
		trail_open(browser, "paths 0x%" PRIx64, selection->class);
	else
		trail_open(browser, "%s 0x%" PRIx64,
			   action == DO_REFERRERS ? "referrers"
			   : action == DO_PATH	  ? "path"
						  : "dominators",
			   subject);
}

static void add_row_value(const struct cw_page *page, const struct cw_row *row, struct cw_text *text)
{
	bool is_line = row->flags & CW_ROW_LINE;
	for (unsigned i = 0; !is_line && i < page->column_count; i++)
		if (strcmp(page->columns[i].name, "value") == 0)
			cw_cell_for_script(&row->cells[i], text);
	for (unsigned i = 0, count = text->length ? 0 : row->cell_count; i < count; i++) {
		if (!is_line && (i >= page->column_count || page->columns[i].flags & CW_COLUMN_SCRIPT ||
				 row->cells[i].kind == CW_CELL_BAR))
			continue;
		cw_text_add(text, text->length && !is_line ? "  " : "");
		cw_cell_for_screen(&row->cells[i], false, text);
	}
}

static void copy(struct browser *browser, enum action action)
{
	struct view *list = browser_list(browser);
	struct line line = list ? view_line(list, list->cursor) : (struct line){0};
	struct cw_text raw = {0}, *copied = &browser->clipboard;
	uint64_t string = browser->selection.target ? browser->selection.target : browser->selection.addr;
	struct cw_fault fault = {0};
	cw_text_truncate(copied, 0);
	if (action == DO_COPY_COMMAND && browser->trail.count)
		cw_text_add(&raw, browser->trail.items[browser->step].command);
	else if (line.row && cw_object_is(browser->runtime, string, "java.lang.String"))
		cw_string_read(browser->runtime, string, MOST_COPIED, &raw, &fault);
	else if (line.row)
		add_row_value(line.view->page, line.row, copied);
	else
		cw_text_printf(&raw, "0x%" PRIx64, browser->selection.addr);
	if (cw_failed(&fault)) {
		browser_say(browser, true, "Nothing was copied: the string is unreadable (%s).",
			    cw_fault_words(&fault).text);
		cw_text_deinit(&raw);
		return;
	}
	cw_text_escape(copied, cw_text_string(&raw), CW_ESCAPE_SCREEN);
	bool is_cut = copied->length >= MOST_COPIED;
	cw_text_truncate(copied, text_fitting(cw_text_string(copied), MOST_COPIED));
	browser_say(browser, false, "Sent to the clipboard%s: %.60s", is_cut ? ", cut at 64K" : "",
		    cw_text_string(copied));
	cw_text_deinit(&raw);
}

static void close_something(struct browser *browser)
{
	struct view *list = browser_list(browser);
	if (list && list->filter)
		view_set_filter(list, "");
	else if (list && list->search.text && *list->search.text)
		view_start_search(list, "", 0, 1);
	else if (browser->step && !browser->trail.items[browser->step].is_replayable)
		trail_go(browser, browser->step - 1);
	else
		browser->is_zoomed = false;
}

static void cancel(struct browser *browser)
{
	struct view *list = browser_list(browser);
	bool is_busy = browser->tasks.count || (list && (list->is_arranging || list->search.left));
	browser_say(browser, false, is_busy ? "Cancelled." : "Nothing is running; q quits.");
	tasks_interrupt(browser);
	if (list)
		view_stop_work(list);
}

static void focus_on(struct browser *browser, enum pane pane)
{
	browser->focus = pane;
	if (pane == PANE_INSPECTOR)
		browser_select_cursor(browser);
}

static void act_on_panes(struct browser *browser, enum action action)
{
	switch (action) {
	case DO_NEXT_PANE:
	case DO_PREVIOUS_PANE:
		focus_on(browser, (browser->focus + (action == DO_NEXT_PANE ? 1 : PANE_COUNT - 1)) % PANE_COUNT);
		break;
	case DO_ZOOM:
		browser->is_zoomed = !browser->is_zoomed;
		break;
	case DO_PIN:
		browser->is_pinned[browser->focus] = !browser->is_pinned[browser->focus];
		break;
	case DO_GROUP:
		browser->hex.group = browser->hex.group * 2 % 15;
		break;
	case DO_OVERLAY:
		browser->map.wanted.overlay = (browser->map.wanted.overlay + 1) % CW_OVERLAY_COUNT;
		break;
	default:
		map_zoom(browser, action == DO_CLOSER ? 1 : -1);
	}
	enum pane changed = action == DO_GROUP ? PANE_HEX : PANE_MAP;
	if (action >= DO_CLOSER && !browser->areas[changed].width)
		browser->focus = changed;
}

static void act(struct browser *browser, enum action action)
{
	struct view *list = browser_list(browser);
	if (actions[action].panes && !(actions[action].panes >> browser->focus & 1))
		browser_say(browser, false, "This pane has no \"%s\".", actions[action].name);
	else if (action == DO_FOLLOW)
		follow(browser);
	else if (action == DO_BACK ? browser->step : action == DO_FORWARD && browser->step + 1 < browser->trail.count)
		trail_go(browser, action == DO_BACK ? browser->step - 1 : browser->step + 1);
	else if (action <= DO_FORWARD)
		browser_say(browser, false, "This is the %s page of the trail.", action == DO_BACK ? "first" : "last");
	else if (action <= DO_LAST)
		move(browser, action);
	else if (action == DO_GO || action == DO_COMMAND || action == DO_MARK)
		prompt_open(browser, action == DO_GO ? PROMPT_GO : action == DO_COMMAND ? PROMPT_COMMAND : PROMPT_MARK);
	else if (action <= DO_OTHER_VIEW && list)
		arrange(browser, list, action);
	else if (action >= DO_REFERRERS && action <= DO_AS_TYPE)
		ask_about_selection(browser, action);
	else if ((action >= DO_SUMMARY && action <= DO_DOMINATORS) || action == DO_MARKS)
		trail_open(browser, "%s", actions[action].name);
	else if (action == DO_WARNINGS || action == DO_HELP)
		(action == DO_HELP ? help_open : help_open_warnings)(browser);
	else if (action >= DO_NEXT_PANE && action <= DO_GROUP)
		act_on_panes(browser, action);
	else if (action == DO_COPY || action == DO_COPY_COMMAND)
		copy(browser, action);
	else if (action == DO_CLOSE || action == DO_CANCEL)
		(action == DO_CLOSE ? close_something : cancel)(browser);
	else if (action == DO_QUIT)
		browser_quit(browser);
	if (action >= DO_UP && action <= DO_LAST)
		browser_select_cursor(browser);
}

static void click(struct browser *browser, struct press press)
{
	CW_EACH (spot, &browser->hot_spots) {
		if (press.key == PRESS_CLICK && area_holds(spot->area, press.x, press.y) && spot->is_tab)
			focus_on(browser, spot->target);
		else if (press.key == PRESS_CLICK && area_holds(spot->area, press.x, press.y) &&
			 spot->target < browser->trail.count)
			trail_go(browser, spot->target);
	}
	enum pane pane = 0;
	while (pane < PANE_COUNT && !area_holds(browser->areas[pane], press.x, press.y))
		pane++;
	if (pane == PANE_COUNT)
		return;
	browser->focus = pane;
	struct view *list = browser_list(browser);
	for (int i = 0; press.key >= PRESS_WHEEL_UP && i < WHEEL_LINES; i++)
		move(browser, press.key == PRESS_WHEEL_UP ? DO_UP : DO_DOWN);
	if (press.key < PRESS_WHEEL_UP && list && (size_t)(press.y - list->first_y) < list->drawn.count)
		list->cursor = list->drawn.items[press.y - list->first_y];
	if (press.key < PRESS_WHEEL_UP && pane >= PANE_MAP)
		(pane == PANE_MAP ? map_click : hex_click)(browser, press.x, press.y);
	browser_select_cursor(browser);
	if (press.key == PRESS_DOUBLE_CLICK)
		follow(browser);
}

void browser_press(struct browser *browser, struct press press)
{
	enum action action = bindings_find(&browser->bindings, press.key);
	if (press.key == PRESS_RESIZE)
		return;
	cw_text_truncate(&browser->message, 0);
	if (press.key >= PRESS_CLICK && !browser->prompt.kind)
		click(browser, press);
	else if (browser->prompt.kind)
		prompt_press(browser, press.key);
	else if (action < ACTION_COUNT)
		act(browser, action);
	else if (press.key >= '1' && press.key <= '9')
		follow_number(browser, press.key - '1');
	else
		browser_say(browser, false, "That key does nothing; ? lists those that do.");
}
