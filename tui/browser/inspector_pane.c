/* The pane that shows the trail's current page. */
#include "browser/list_pane.h"
#include "browser/state.h"

static struct view *current_view(const struct browser *browser)
{
	return trail_view(&browser->trail);
}

static void add_title(const struct browser *browser, bool is_shown, struct cw_text *text)
{
	if (is_shown)
		list_pane_add_title(current_view(browser), true, text);
	else
		cw_text_add(text, "Page");
}

static void draw(struct browser *browser, struct area area)
{
	/* The margin stays without the focus too, so that the columns do not jump. */
	struct view_style style = {.is_focused = browser->focus == PANE_INSPECTOR, .has_link_margin = true};
	if (current_view(browser))
		view_draw(current_view(browser), &browser->canvas, area, style);
}

static const char *preview(const struct browser *browser)
{
	return list_pane_preview(current_view(browser));
}

const struct pane_ops inspector_pane_ops = {LIST_PANE_OPS, .list = current_view, .add_title = add_title, .draw = draw,
					    .preview = preview};
