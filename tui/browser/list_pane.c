#include "browser/list_pane.h"

#include "browser/state.h"
#include "browser/view_tasks.h"

static void fold(struct browser *browser, struct view *list, enum action move)
{
	struct line line = view_line(list, list->cursor);
	bool closes = line.fold == UNFOLDED && move != DO_RIGHT;
	bool opens = line.fold == FOLDED && move != DO_LEFT;

	if (opens && line.row->unfold) {
		view_tasks_unfold(browser, &line);
	} else if (opens || closes) {
		view_set_folded(line.view, line.index, closes);
	} else if (move == DO_LEFT && line.indent) {
		uint64_t parent = view_parent(list, list->cursor);
		if (parent != NO_LINE)
			list->cursor = parent;
	} else if (line.fold == LEAF) {
		status_say(&browser->status, "This row has nothing to fold or unfold.");
	}
}

static int64_t lines_of(enum action move, int pane_height)
{
	if (move == DO_UP || move == DO_DOWN)
		return 1;
	if (move == DO_FIRST || move == DO_LAST)
		return INT64_MAX / 2;
	return CW_MAX(pane_height - 2, 1);
}

void list_pane_move(struct browser *browser, enum action move)
{
	struct view *list = browser_list(browser);
	if (!list)
		return;

	if (move == DO_LEFT || move == DO_RIGHT || move == DO_FOLD) {
		fold(browser, list, move);
		return;
	}
	int64_t lines = lines_of(move, browser->layout.areas[browser->focus].height);
	view_move(list, move_is_backward(move) ? -lines : lines);
}

void list_pane_click(struct browser *browser, int x, int y)
{
	(void)x;
	struct view *list = browser_list(browser);
	if (list)
		view_click(list, y);
}

void list_pane_follow(struct browser *browser)
{
	struct view *list = browser_list(browser);
	if (!list)
		return;

	struct line line = view_line(list, list->cursor);
	if (line.row && line.row->link)
		trail_open(browser, "%s", line.row->link);
	else if (line.fold != LEAF)
		view_set_folded(line.view, line.index, line.fold == UNFOLDED);
	else
		status_say(&browser->status, "This row leads nowhere.");
}

bool list_pane_follow_number(struct browser *browser, size_t index)
{
	struct view *list = browser_list(browser);
	if (!list || index >= list->drawn.links.count)
		return false;

	list->cursor = list->drawn.links.items[index];
	list_pane_follow(browser);
	return true;
}

void list_pane_describe_cursor(struct browser *browser, struct cw_text *text)
{
	struct view *list = browser_list(browser);
	if (!list)
		return;

	const struct cw_row *row = view_line(list, list->cursor).row;
	if (row && row->hint)
		cw_text_add(text, row->hint);
	else if (row && row->link)
		cw_text_printf(text, "Enter runs :%s", row->link);
	else if (list->page->warnings.count)
		cw_text_add(text, list->page->warnings.items[0]);
}

const char *list_pane_preview(struct view *list)
{
	static char command[sizeof "object 0x" + 16];
	const struct cw_row *row = list ? view_line(list, list->cursor).row : NULL;
	if (row_preview(row) || !row_has_preview(row))
		return row_preview(row);

	snprintf(command, sizeof command, "object 0x%" PRIx64, row->selection.object);
	return command;
}

void list_pane_add_title(const struct view *list, bool is_shown, struct cw_text *text)
{
	cw_text_add(text, list ? list->page->title : "...");
	if (list && is_shown && list->filter)
		cw_text_printf(text, ", \"%s\": %s of %s", list->filter, cw_figure_count(list->order.count).text,
			       cw_figure_count(cw_page_row_count(list->page)).text);
}
