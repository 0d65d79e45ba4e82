/* What each key and click does. */
#include "browser/state.h"
#include "pages/format.h"
#include "vm/objects.h"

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

static void follow(struct browser *browser, enum action action)
{
	(void)action;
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
	else if (list && (action == DO_LEFT || action == DO_RIGHT || action == DO_FOLD))
		fold(browser, list, action);
	else if (list)
		view_move(list, (action == DO_UP || action == DO_PAGE_UP || action == DO_FIRST ? -1 : 1) *
					(action == DO_UP || action == DO_DOWN	   ? 1
					 : action == DO_FIRST || action == DO_LAST ? INT64_MAX / 2
										   : screen));
	browser_select_cursor(browser);
}

static void retrace(struct browser *browser, enum action action)
{
	if (action == DO_BACK ? browser->step : browser->step + 1 < browser->trail.count)
		trail_go(browser, action == DO_BACK ? browser->step - 1 : browser->step + 1);
	else
		browser_say(browser, false, "This is the %s page of the trail.", action == DO_BACK ? "first" : "last");
}

static void ask(struct browser *browser, enum action action)
{
	static const enum prompt_kind kinds[ACTION_COUNT] = {[DO_GO] = PROMPT_GO,
							     [DO_COMMAND] = PROMPT_COMMAND,
							     [DO_MARK] = PROMPT_MARK,
							     [DO_SEARCH] = PROMPT_SEARCH,
							     [DO_FILTER] = PROMPT_FILTER};
	prompt_open(browser, kinds[action]);
}

static void arrange(struct browser *browser, enum action action)
{
	struct view *list = browser_list(browser);
	const char *refusal = NULL;
	if (!list)
		refusal = "This pane has no rows yet.";
	else if (action == DO_SORT && !(refusal = view_sort_by_next(list)))
		browser_say(browser, false, "Sorted by %s.",
			    list->sort_column < 0 ? "the page's own order"
						  : list->page->columns[list->sort_column].name);
	else if (action == DO_OTHER_VIEW && list->page->screen.other_view)
		tasks_start(browser, (struct task){list == browser->tree ? TASK_TREE : TASK_PAGE},
			    list->page->screen.other_view);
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
		if (page->columns[i].flags & CW_COLUMN_VALUE)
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
	else if (line.row && cw_object_is(browser->runtime->model, string, "java.lang.String"))
		cw_string_read(browser->runtime->model, string, MOST_COPIED, &raw, &fault);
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

static void close_something(struct browser *browser, enum action action)
{
	(void)action;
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

static void cancel(struct browser *browser, enum action action)
{
	(void)action;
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

static void switch_pane(struct browser *browser, enum action action)
{
	focus_on(browser, (browser->focus + (action == DO_NEXT_PANE ? 1 : PANE_COUNT - 1)) % PANE_COUNT);
}

static void toggle(struct browser *browser, enum action action)
{
	bool *flag = action == DO_ZOOM ? &browser->is_zoomed : &browser->is_pinned[browser->focus];
	*flag = !*flag;
}

static void adjust_pane(struct browser *browser, enum action action)
{
	enum pane changed = action == DO_GROUP ? PANE_HEX : PANE_MAP;
	if (action == DO_GROUP)
		browser->hex.group = browser->hex.group * 2 % 15;
	else if (action == DO_OVERLAY)
		browser->map.wanted.overlay = (browser->map.wanted.overlay + 1) % CW_OVERLAY_COUNT;
	else
		map_zoom(browser, action == DO_CLOSER ? 1 : -1);
	if (!browser->areas[changed].width)
		browser->focus = changed;
}

/* The action has the command's name. */
static void open_page(struct browser *browser, enum action action)
{
	trail_open(browser, "%s", actions[action].name);
}

static void open_help(struct browser *browser, enum action action)
{
	(action == DO_HELP ? help_open : help_open_warnings)(browser);
}

static void quit(struct browser *browser, enum action action)
{
	(void)action;
	browser_quit(browser);
}

enum { LISTS = 1 << PANE_TREE | 1 << PANE_INSPECTOR, MAP = 1 << PANE_MAP, HEX = 1 << PANE_HEX };

const struct action_entry actions[ACTION_COUNT] = {
	[DO_FOLLOW] = {follow, "follow", "Enter", "Follow the selected link; 1 to 9 follow a numbered one"},
	[DO_BACK] = {retrace, "back", "[ Backspace", "Go back"},
	[DO_FORWARD] = {retrace, "forward", "]", "Go forward"},
	[DO_UP] = {move, "up", "Up k", "Move up"},
	[DO_DOWN] = {move, "down", "Down j", "Move down"},
	[DO_LEFT] = {move, "left", "Left h", "Fold, or move left"},
	[DO_RIGHT] = {move, "right", "Right l", "Unfold in place, or move right"},
	[DO_FOLD] = {move, "fold", "Space", "Fold or unfold", LISTS},
	[DO_PAGE_UP] = {move, "page-up", "PgUp Ctrl-B", "Move a screen up"},
	[DO_PAGE_DOWN] = {move, "page-down", "PgDn Ctrl-F", "Move a screen down"},
	[DO_FIRST] = {move, "first", "g Home", "Move to the start"},
	[DO_LAST] = {move, "last", "G End", "Move to the end"},
	[DO_GO] = {ask, "go", "@", "Go to an address, class, thread, symbol or expression"},
	[DO_COMMAND] = {ask, "command", ":", "Type a command; Tab completes, and Up recalls"},
	[DO_SEARCH] = {ask, "search", "/", "Search this pane; :find searches the dump", LISTS},
	[DO_NEXT] = {arrange, "next", "n", "Find the next match", LISTS},
	[DO_PREVIOUS] = {arrange, "previous", "N", "Find the previous match", LISTS},
	[DO_FILTER] = {ask, "filter", "\\", "Show only the rows that match", LISTS},
	[DO_SORT] = {arrange, "sort", "s", "Sort by the next column", LISTS},
	[DO_OTHER_VIEW] = {arrange, "view", "v", "Switch view: raw fields, native frames, grouping", LISTS},
	[DO_REFERRERS] = {ask_about_selection, "referrers", "x", "Show who points to the selection"},
	[DO_PATH] = {ask_about_selection, "path", "r", "Show why it is alive: a path from a root"},
	[DO_RETAINED] = {ask_about_selection, "retained", "d", "Show what it retains"},
	[DO_WHATIS] = {ask_about_selection, "whatis", "i", "Show what holds the selected byte"},
	[DO_AS_TYPE] = {ask_about_selection, "type", "t", "Read the selected address as a type"},
	[DO_SUMMARY] = {open_page, "summary", "S", "Open the summary"},
	[DO_THREADS] = {open_page, "threads", "T", "Open the threads"},
	[DO_HISTOGRAM] = {open_page, "histogram", "H", "Open the histogram"},
	[DO_DOMINATORS] = {open_page, "dominators", "D", "Open the dominator tree"},
	[DO_WARNINGS] = {open_help, "warnings", "!", "List this page's warnings"},
	[DO_NEXT_PANE] = {switch_pane, "next-pane", "Tab", "Move to the next pane"},
	[DO_PREVIOUS_PANE] = {switch_pane, "previous-pane", "Shift-Tab", "Move to the previous pane"},
	[DO_ZOOM] = {toggle, "zoom", "z", "Give the pane the whole screen, or take it back"},
	[DO_PIN] = {toggle, "pin", "p", "Stop the pane following the selection", 1 << PANE_TREE | MAP | HEX},
	[DO_CLOSER] = {adjust_pane, "closer", "+ =", "Zoom the map in"},
	[DO_FURTHER] = {adjust_pane, "further", "-", "Zoom the map out"},
	[DO_OVERLAY] = {adjust_pane, "overlay", "o", "Show the map's next overlay"},
	[DO_GROUP] = {adjust_pane, "group", "w", "Group the hex pane by 1, 2, 4 or 8 bytes"},
	[DO_MARK] = {ask, "mark", "m", "Mark this place"},
	[DO_MARKS] = {open_page, "marks", "'", "List the marks"},
	[DO_COPY] = {copy, "copy", "y", "Copy the selected value"},
	[DO_COPY_COMMAND] = {copy, "copy-command", "Y", "Copy the page's command"},
	[DO_HELP] = {open_help, "help", "?", "Show this help"},
	[DO_CLOSE] = {close_something, "close", "Esc", "Close the prompt, filter or help"},
	[DO_CANCEL] = {cancel, "cancel", "Ctrl-C", "Cancel long work"},
	[DO_QUIT] = {quit, "quit", "q", "Quit"},
};

static void act(struct browser *browser, enum action action)
{
	if (actions[action].panes && !(actions[action].panes >> browser->focus & 1))
		browser_say(browser, false, "This pane has no \"%s\".", actions[action].name);
	else
		actions[action].run(browser, action);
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
	if (press.key < PRESS_WHEEL_UP && list)
		view_click(list, press.y);
	if (press.key < PRESS_WHEEL_UP && pane >= PANE_MAP)
		(pane == PANE_MAP ? map_click : hex_click)(browser, press.x, press.y);
	browser_select_cursor(browser);
	if (press.key == PRESS_DOUBLE_CLICK)
		follow(browser, DO_FOLLOW);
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
