/* What each action does, and the one table of them. */
#include "browser/clipboard.h"
#include "browser/full_row.h"
#include "browser/help.h"
#include "browser/state.h"
#include "pages/exports/exports.h"

static void follow(struct browser *browser, enum action action)
{
	(void)action;
	panes[browser->focus]->follow(browser);
}

static void move(struct browser *browser, enum action action)
{
	panes[browser->focus]->move(browser, action);
	browser_select_cursor(browser);
}

static void retrace(struct browser *browser, enum action action)
{
	const struct trail *trail = &browser->trail;
	if (action == DO_BACK && trail->current > 0)
		trail_go(browser, trail->current - 1);
	else if (action == DO_FORWARD && trail->current + 1 < trail->steps.count)
		trail_go(browser, trail->current + 1);
	else
		status_say(&browser->status, "This is the %s page of the trail.", action == DO_BACK ? "first" : "last");
}

static void ask(struct browser *browser, enum action action)
{
	static const enum prompt_kind kinds[ACTION_COUNT] = {
		[DO_GO] = PROMPT_GO,	     [DO_COMMAND] = PROMPT_COMMAND, [DO_MARK] = PROMPT_MARK,
		[DO_SEARCH] = PROMPT_SEARCH, [DO_FILTER] = PROMPT_FILTER,
	};
	prompt_open(browser, kinds[action]);
}

static struct view *list_or_refuse(struct browser *browser)
{
	struct view *list = browser_list(browser);
	if (!list)
		status_say(&browser->status, "This pane has no rows yet.");
	return list;
}

static void search_again(struct browser *browser, enum action action)
{
	struct view *list = list_or_refuse(browser);
	if (!list)
		return;

	/* Searches count lines modulo their number, so adding it keeps the line before the first in range. */
	int step = action == DO_NEXT ? 1 : -1;
	if (view_has_search(list))
		view_start_search(list, list->search.pattern.text, list->cursor + view_count(list) + step, step);
	else
		status_say(&browser->status, "Nothing has been searched for yet.");
}

static void sort(struct browser *browser, enum action action)
{
	(void)action;
	struct view *list = list_or_refuse(browser);
	if (!list)
		return;

	if (!view_sort_by_next(list))
		status_say(&browser->status, "This page has too many rows to sort.");
	else if (list->sort_column == UNSORTED)
		status_say(&browser->status, "Sorted by the page's own order.");
}

static void show_full_row(struct browser *browser, enum action action)
{
	(void)action;
	full_row_open(browser);
}

static void scroll_columns(struct browser *browser, enum action action)
{
	struct view *list = list_or_refuse(browser);
	if (list && !columns_scroll(&list->columns, list->page, action == DO_SCROLL_LEFT))
		status_say(&browser->status, "There are no more columns that way.");
}

static void switch_view(struct browser *browser, enum action action)
{
	(void)action;
	struct view *list = list_or_refuse(browser);
	if (!list)
		return;

	const char *command = list->page->screen.other_view;
	if (!command)
		status_say(&browser->status, "This page has no other view.");
	else if (browser->focus == PANE_TREE)
		tree_pane_load(browser, command);
	else
		trail_open(browser, "%s", command);
}

/* A question about a reference is about what it points to, and one about any other field is about its object. */
static uint64_t subject_of(const struct cw_selection *selection)
{
	if (selection->target)
		return selection->target;
	return selection->object ? selection->object : selection->addr;
}

static void ask_about_selection(struct browser *browser, enum action action)
{
	const struct cw_selection *selection = &browser->selection;
	uint64_t subject = subject_of(selection);
	bool is_class = selection->addr == selection->class;

	if (!subject)
		status_say(&browser->status, "Select something that has an address first.");
	else if (action == DO_AS_TYPE)
		prompt_open(browser, PROMPT_TYPE);
	else if (action == DO_WHATIS)
		trail_open(browser, "whatis 0x%" PRIx64, selection->addr);
	else if (action == DO_REFERRERS)
		trail_open(browser, "referrers 0x%" PRIx64, subject);
	else if (action == DO_RETAINED)
		trail_open(browser, "dominators 0x%" PRIx64, subject);
	else if (is_class)
		trail_open(browser, "paths 0x%" PRIx64, selection->class);
	else
		trail_open(browser, "path 0x%" PRIx64, subject);
}

static void copy(struct browser *browser, enum action action)
{
	if (action == DO_COPY_COMMAND)
		clipboard_copy_command(browser);
	else
		clipboard_copy_value(browser);
}

/* The command is only offered, so that the file can be given another name. */
static void offer_export(struct browser *browser, enum action action)
{
	(void)action;
	CW_SCOPED(cw_text_deinit) struct cw_text command = {0};
	if (!cw_export_offer(browser->session->model, &browser->selection, &command)) {
		status_say(&browser->status, "Select a class, an object, or an array of primitives first.");
		return;
	}

	prompt_open(browser, PROMPT_COMMAND);
	line_editor_set(&browser->prompt.editor, command.bytes);
}

static void close_innermost(struct browser *browser, enum action action)
{
	(void)action;
	struct view *list = browser_list(browser);
	const struct trail *trail = &browser->trail;
	bool is_on_passing_page = trail->current > 0 && !trail_step(trail)->is_replayable;

	if (list && list->filter)
		view_set_filter(list, "");
	else if (list && view_has_search(list))
		view_start_search(list, "", 0, 1);
	else if (is_on_passing_page)
		trail_go(browser, trail->current - 1);
	else
		browser->layout.is_zoomed = false;
}

static void cancel(struct browser *browser, enum action action)
{
	(void)action;
	struct view *list = browser_list(browser);
	bool is_busy = browser->tasks.running.count || (list && view_is_busy(list));
	status_say(&browser->status, is_busy ? "Cancelled." : "Nothing is running; q quits.");

	tasks_interrupt(&browser->tasks);
	if (list)
		view_stop_work(list);
}

static void switch_pane(struct browser *browser, enum action action)
{
	int step = action == DO_NEXT_PANE ? 1 : PANE_COUNT - 1;
	enum pane next = (browser->focus + step) % PANE_COUNT;

	/* The preview is no tab, and in this order it comes after the page alone. */
	const struct layout *layout = &browser->layout;
	if (next == PANE_PREVIEW && !(layout_shows(layout, next) && layout->middle == PANE_INSPECTOR))
		next = (next + step) % PANE_COUNT;
	browser_focus(browser, next);
}

static void resize_pane(struct browser *browser, enum action action)
{
	if (!layout_grow(&browser->layout, browser->focus, action == DO_GROW ? 1 : -1))
		status_say(&browser->status, "This pane has the whole screen already.");
}

static void hide_pane(struct browser *browser, enum action action)
{
	enum pane pane = action == DO_PREVIEW ? PANE_PREVIEW : browser->focus;
	const struct view *middle = pane_list(browser, browser->layout.middle);
	bool has_previews = panes[browser->layout.middle]->preview && (!middle || middle->has_previews);

	if (pane == PANE_INSPECTOR)
		status_say(&browser->status, "The page cannot be hidden; move to the pane that is to go.");
	else if (pane == PANE_PREVIEW && !has_previews)
		status_say(&browser->status, "Nothing here has a preview.");
	else
		browser_switch_pane(browser, pane);
}

static void toggle(struct browser *browser, enum action action)
{
	bool *flag = action == DO_ZOOM ? &browser->layout.is_zoomed : &browser->is_pinned[browser->focus];
	*flag = !*flag;
}

/* These keys work from any pane, so the one that they change may be hidden. */
static void bring_into_sight(struct browser *browser, enum pane pane)
{
	if (!layout_shows(&browser->layout, pane))
		browser->focus = pane;
}

static void adjust_map(struct browser *browser, enum action action)
{
	if (action == DO_OVERLAY || action == DO_PREVIOUS_OVERLAY)
		map_pane_next_overlay(browser, action == DO_OVERLAY ? 1 : -1);
	else if (action == DO_CLOSER)
		map_pane_zoom_in(browser);
	else
		map_pane_zoom_out(browser);
	bring_into_sight(browser, PANE_MAP);
}

static void open_map(struct browser *browser, enum action action)
{
	(void)action;
	browser_focus(browser, PANE_MAP);
}

/* From the list of what one object retains, it is the chart of that. */
static void open_chart(struct browser *browser, enum action action)
{
	(void)action;
	const struct step *step = trail_step(&browser->trail);
	const char *list = "dominators 0x";
	if (browser->focus == PANE_INSPECTOR && step && cw_starts_with(step->command, list))
		trail_open(browser, "chart 0x%llx", strtoull(step->command + strlen(list), NULL, 16));
	else
		trail_open(browser, "chart");
}

static void regroup_hex(struct browser *browser, enum action action)
{
	(void)action;
	hex_pane_next_group(&browser->hex);
	bring_into_sight(browser, PANE_HEX);
}

/* The action has the command's name. */
static void open_page(struct browser *browser, enum action action)
{
	trail_open(browser, "%s", actions[action].name);
}

static void open_help(struct browser *browser, enum action action)
{
	if (action == DO_HELP)
		help_open(browser);
	else
		help_open_warnings(browser);
}

static void quit(struct browser *browser, enum action action)
{
	(void)action;
	browser_quit(browser);
}

enum { TREE = 1 << PANE_TREE, MAP = 1 << PANE_MAP, HEX = 1 << PANE_HEX };
enum { LISTS = TREE | 1 << PANE_INSPECTOR | 1 << PANE_PREVIEW };

const struct action_entry actions[ACTION_COUNT] = {
	[DO_FOLLOW] = {follow, "follow", "Enter", "Follow the selected link; 1 to 9 follow a numbered one"},
	[DO_BACK] = {retrace, "back", "[ Backspace", "Go back"},
	[DO_FORWARD] = {retrace, "forward", "]", "Go forward"},
	[DO_UP] = {move, "up", "Up k", "Move up"},
	[DO_DOWN] = {move, "down", "Down j", "Move down"},
	[DO_LEFT] = {move, "left", "Left h", "Fold, or move left"},
	[DO_RIGHT] = {move, "right", "Right l", "Unfold in place, or move right"},
	[DO_FOLD] = {move, "fold", "Space", "Fold or unfold; in the map, pick from the legend", LISTS | MAP},
	[DO_PAGE_UP] = {move, "page-up", "PgUp Ctrl-B", "Move a screen up"},
	[DO_PAGE_DOWN] = {move, "page-down", "PgDn Ctrl-F", "Move a screen down"},
	[DO_FIRST] = {move, "first", "g Home", "Move to the start"},
	[DO_LAST] = {move, "last", "G End", "Move to the end"},
	[DO_GO] = {ask, "go", "@", "Go to an address, class, thread, symbol or expression"},
	[DO_COMMAND] = {ask, "command", ":", "Type a command; Tab completes, and Up recalls"},
	[DO_SEARCH] = {ask, "search", "/", "Search this pane; :find searches the dump", LISTS},
	[DO_NEXT] = {search_again, "next", "n", "Find the next match", LISTS},
	[DO_PREVIOUS] = {search_again, "previous", "N", "Find the previous match", LISTS},
	[DO_FILTER] = {ask, "filter", "\\", "Show only the rows that match", LISTS},
	[DO_SORT] = {sort, "sort", "s", "Sort by the next column", LISTS},
	[DO_SCROLL_LEFT] = {scroll_columns, "scroll-left", "< ,", "Scroll a wide table back", LISTS},
	[DO_SCROLL_RIGHT] = {scroll_columns, "scroll-right", "> .", "Scroll a wide table on", LISTS},
	[DO_FULL_ROW] = {show_full_row, "full", "f", "Show the selected row in full, or the page of a cell or box",
			 LISTS | MAP},
	[DO_OTHER_VIEW] = {switch_view, "view", "v", "Switch view: raw fields, native frames, grouping", LISTS},
	[DO_REFERRERS] = {ask_about_selection, "referrers", "x", "Show who points to the selection"},
	[DO_PATH] = {ask_about_selection, "path", "r", "Show why it is alive: a path from a root"},
	[DO_RETAINED] = {ask_about_selection, "retained", "d", "Show what it retains"},
	[DO_WHATIS] = {ask_about_selection, "whatis", "i", "Show what holds the selected byte"},
	[DO_AS_TYPE] = {ask_about_selection, "type", "t", "Read the selected address as a type"},
	[DO_SUMMARY] = {open_page, "summary", "S", "Open the summary"},
	[DO_THREADS] = {open_page, "threads", "T", "Open the threads"},
	[DO_HISTOGRAM] = {open_page, "histogram", "H", "Open the histogram"},
	[DO_DOMINATORS] = {open_page, "dominators", "D", "Open the dominator tree"},
	[DO_CHART] = {open_chart, "chart", "C", "Open the dominator tree as a chart"},
	[DO_MAP] = {open_map, "map", "M", "Move to the map of the heap"},
	[DO_WARNINGS] = {open_help, "warnings", "!", "List this page's warnings"},
	[DO_NEXT_PANE] = {switch_pane, "next-pane", "Tab", "Move to the next pane"},
	[DO_PREVIOUS_PANE] = {switch_pane, "previous-pane", "Shift-Tab", "Move to the previous pane"},
	[DO_ZOOM] = {toggle, "zoom", "z", "Give the pane the whole screen, or take it back"},
	[DO_GROW] = {resize_pane, "grow", "}", "Make the pane larger"},
	[DO_SHRINK] = {resize_pane, "shrink", "{", "Make the pane smaller"},
	[DO_HIDE] = {hide_pane, "hide", "X", "Hide the pane, or keep it beside the page"},
	[DO_PREVIEW] = {hide_pane, "preview", "P", "Show or hide the preview of the selected row"},
	[DO_PIN] = {toggle, "pin", "p", "Stop the pane following the selection", TREE | MAP | HEX},
	[DO_CLOSER] = {adjust_map, "closer", "+ =", "Zoom the map in"},
	[DO_FURTHER] = {adjust_map, "further", "-", "Zoom the map out"},
	[DO_OVERLAY] = {adjust_map, "overlay", "o", "Show the map's next overlay"},
	[DO_PREVIOUS_OVERLAY] = {adjust_map, "previous-overlay", "O", "Show the map's previous overlay"},
	[DO_GROUP] = {regroup_hex, "group", "w", "Group the hex pane by 1, 2, 4 or 8 bytes"},
	[DO_MARK] = {ask, "mark", "m", "Mark this place"},
	[DO_MARKS] = {open_page, "marks", "'", "List the marks"},
	[DO_COPY] = {copy, "copy", "y", "Copy the selected value"},
	[DO_COPY_COMMAND] = {copy, "copy-command", "Y", "Copy the page's command"},
	[DO_EXPORT] = {offer_export, "export", "e",
		       "Save the selected array, string, buffer, class or picture to a file"},
	[DO_HELP] = {open_help, "help", "?", "Show this help"},
	[DO_CLOSE] = {close_innermost, "close", "Esc", "Close the prompt, filter or help"},
	[DO_CANCEL] = {cancel, "cancel", "Ctrl-C", "Cancel long work"},
	[DO_QUIT] = {quit, "quit", "q", "Quit"},
};

bool action_works_in(enum action action, enum pane pane)
{
	return !actions[action].panes || actions[action].panes & 1U << pane;
}
