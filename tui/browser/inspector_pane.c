/* The pane that shows the trail's current page: a list, or a chart. */
#include "browser/chart_view.h"
#include "browser/list_pane.h"
#include "browser/state.h"

static struct view *current_view(const struct browser *browser)
{
	return chart_shown(browser) ? NULL : trail_view(&browser->trail);
}

static void add_title(const struct browser *browser, bool is_shown, struct cw_text *text)
{
	if (is_shown)
		list_pane_add_title(trail_view(&browser->trail), true, text);
	else
		cw_text_add(text, "Page");
}

static void draw(struct browser *browser, struct area area)
{
	/* The margin stays without the focus too, so that the columns do not jump. */
	struct view_style style = {.is_focused = browser->focus == PANE_INSPECTOR, .has_link_margin = true};
	if (chart_shown(browser))
		chart_draw(browser);
	else if (current_view(browser))
		view_draw(current_view(browser), &browser->canvas, area, style);
}

static const char *preview(const struct browser *browser)
{
	return list_pane_preview(current_view(browser));
}

static bool take_action(struct browser *browser, enum action action)
{
	return chart_shown(browser) && chart_take_action(browser, action);
}

static void click(struct browser *browser, int x, int y)
{
	(chart_shown(browser) ? chart_click : list_pane_click)(browser, x, y);
}

static void follow(struct browser *browser)
{
	(chart_shown(browser) ? chart_follow : list_pane_follow)(browser);
}

static bool follow_number(struct browser *browser, size_t index)
{
	return (chart_shown(browser) ? chart_follow_number : list_pane_follow_number)(browser, index);
}

static void describe_cursor(struct browser *browser, struct cw_text *text)
{
	(chart_shown(browser) ? chart_describe_cursor : list_pane_describe_cursor)(browser, text);
}

const struct pane_ops inspector_pane_ops = {
	.list = current_view,
	.add_title = add_title,
	.draw = draw,
	.preview = preview,
	.take_action = take_action,
	.move = list_pane_move,
	.click = click,
	.follow = follow,
	.follow_number = follow_number,
	.describe_cursor = describe_cursor,
};
