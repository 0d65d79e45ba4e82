/* What keys and clicks do in the chart. */
#include "browser/chart_view.h"
#include "browser/state.h"
#include "pages/links.h"

void chart_select_cursor(struct browser *browser)
{
	const struct cw_chart_page *shown = chart_shown(browser);
	uint64_t addr = shown->selected.skipped ? 0 : shown->chart->nodes.items[shown->selected.node].largest;

	struct cw_object object;
	bool is_read = addr && cw_object_at(browser->runtime->model, addr, &object, CW_IGNORE_FAULT);
	browser_select(browser, is_read ? cw_object_selection(&object) : (struct cw_selection){0});
}

static void select_box(struct browser *browser, const struct cw_chart_box *box)
{
	chart_shown(browser)->selected = box->part;
	chart_select_cursor(browser);
}

static void open_object(struct browser *browser, struct cw_chart_part part)
{
	uint64_t addr = part.skipped ? 0 : chart_shown(browser)->chart->nodes.items[part.node].largest;
	if (addr)
		trail_open(browser, "object 0x%" PRIx64, addr);
	else
		status_say(&browser->status, "This box is no one object.");
}

/* It then fills the chart. If it does so already, or retains nothing else, its object is all that is left to show. */
static void open_part(struct browser *browser, struct cw_chart_part part)
{
	const struct cw_chart_page *shown = chart_shown(browser);
	bool is_top = part.node == shown->top.node && part.skipped == shown->top.skipped;
	if (!is_top && shown->chart->nodes.items[part.node].child_count)
		trail_add(browser, cw_chart_page_at(trail_view(&browser->trail)->page, part));
	else
		open_object(browser, part);
}

void chart_follow(struct browser *browser)
{
	CW_SCOPED(chart_plan_deinit) struct chart_plan plan = chart_plan(browser);
	open_part(browser, plan.selected->part);
}

bool chart_follow_number(struct browser *browser, size_t index)
{
	CW_SCOPED(chart_plan_deinit) struct chart_plan plan = chart_plan(browser);
	struct cw_chart_part part;
	bool is_listed = chart_listed_part(&plan, index, &part);
	if (is_listed)
		open_part(browser, part);
	return is_listed;
}

void chart_click(struct browser *browser, int x, int y)
{
	CW_SCOPED(chart_plan_deinit) struct chart_plan plan = chart_plan(browser);
	CW_EACH (box, &plan.boxes)
		if (area_holds(chart_box_area(&plan, box), x, y))
			select_box(browser, box);

	struct cw_chart_part part;
	if (y > plan.list.y && chart_listed_part(&plan, y - plan.list.y - 1, &part))
		plan.shown->selected = part;
}

/* Back along the trail, if that is how the user came down. */
static void go_up(struct browser *browser, const struct cw_chart_page *shown)
{
	const struct trail *trail = &browser->trail;
	const struct view *before = trail->current ? trail->steps.items[trail->current - 1].view : NULL;
	const struct cw_chart_page *wider = before ? cw_chart_of_page(before->page) : NULL;
	struct cw_chart_part top = shown->top;

	if (wider && wider->chart == shown->chart && wider->top.node <= top.node) {
		trail_go(browser, trail->current - 1);
	} else if (top.node || top.skipped) {
		struct cw_chart_part above = {top.skipped ? top.node : shown->chart->nodes.items[top.node].parent};
		struct cw_page *page = cw_chart_page_at(trail_view(trail)->page, above);
		cw_chart_of_page(page)->selected = top;
		trail_add(browser, page);
	} else {
		status_say(&browser->status, "This is the top of the chart.");
	}
}

static void go_down(struct browser *browser, const struct chart_plan *plan)
{
	const struct cw_chart_box *selected = plan->selected;
	for (const struct cw_chart_box *box = selected + 1; box < plan->boxes.items + plan->boxes.count; box++) {
		if (&plan->boxes.items[box->parent] == selected) {
			select_box(browser, box);
			return;
		}
	}

	/* Its children are too narrow or too far down to have boxes. */
	if (selected->level && plan->shown->chart->nodes.items[selected->part.node].child_count)
		open_part(browser, selected->part);
	else
		status_say(&browser->status, "It retains nothing else.");
}

static void go_sideways(struct browser *browser, const struct chart_plan *plan, enum action move)
{
	size_t at = plan->selected - plan->boxes.items, step = move_is_backward(move) ? SIZE_MAX : 1;
	size_t steps = move == DO_LEFT || move == DO_RIGHT ? 1 : plan->boxes.count;
	while (steps-- && at + step < plan->boxes.count && plan->boxes.items[at + step].level == plan->selected->level)
		at += step;
	select_box(browser, &plan->boxes.items[at]);
}

/* By the largest children, as far as they have boxes. */
static void go_to_foot(struct browser *browser, const struct chart_plan *plan)
{
	const struct cw_chart_box *foot = plan->selected;
	CW_EACH (box, &plan->boxes)
		if (&plan->boxes.items[box->parent] == foot)
			foot = box;
	select_box(browser, foot);
}

static void move(struct browser *browser, const struct chart_plan *plan, enum action move)
{
	if (move == DO_UP && !plan->selected->level)
		go_up(browser, plan->shown);
	else if (move == DO_UP)
		select_box(browser, &plan->boxes.items[plan->selected->parent]);
	else if (move == DO_DOWN)
		go_down(browser, plan);
	else if (move == DO_PAGE_UP)
		select_box(browser, plan->boxes.items);
	else if (move == DO_PAGE_DOWN)
		go_to_foot(browser, plan);
	else
		go_sideways(browser, plan, move);
}

static void offer_picture(struct browser *browser)
{
	CW_SCOPED(cw_text_deinit) struct cw_text command = {0};
	cw_chart_page_command(chart_shown(browser), &command);
	cw_text_add(&command, " --svg chart.svg");
	prompt_open(browser, PROMPT_COMMAND);
	line_editor_set(&browser->prompt.editor, command.bytes);
}

bool chart_take_action(struct browser *browser, enum action action)
{
	CW_SCOPED(chart_plan_deinit) struct chart_plan plan = chart_plan(browser);
	switch (action) {
	case DO_UP:
	case DO_DOWN:
	case DO_LEFT:
	case DO_RIGHT:
	case DO_PAGE_UP:
	case DO_PAGE_DOWN:
	case DO_FIRST:
	case DO_LAST:
		move(browser, &plan, action);
		return true;
	case DO_FOLD:
		open_part(browser, plan.selected->part);
		return true;
	case DO_FULL_ROW:
		open_object(browser, plan.selected->part);
		return true;
	case DO_EXPORT:
		offer_picture(browser);
		return true;
	case DO_OTHER_VIEW:
		trail_open(browser, "%s", trail_view(&browser->trail)->page->screen.other_view);
		return true;
	case DO_SEARCH:
	case DO_NEXT:
	case DO_PREVIOUS:
	case DO_FILTER:
	case DO_SORT:
	case DO_SCROLL_LEFT:
	case DO_SCROLL_RIGHT:
		status_say(&browser->status, "A chart has no rows; its other view is a list.");
		return true;
	default:
		return false;
	}
}
