#include "browser/input.h"

#include "browser/state.h"

enum { WHEEL_LINES = 3 };

static void act(struct browser *browser, enum action action)
{
	const struct pane_ops *pane = panes[browser->focus];
	if (pane->take_action && pane->take_action(browser, action))
		return;

	if (action_works_in(action, browser->focus))
		actions[action].run(browser, action);
	else
		status_say(&browser->status, "This pane has no \"%s\".", actions[action].name);
}

static void follow_number(struct browser *browser, size_t index)
{
	const struct pane_ops *pane = panes[browser->focus];
	bool is_followed = pane->follow_number && pane->follow_number(browser, index);
	if (!is_followed)
		status_say(&browser->status, "No link here has the number %zu.", index + 1);
}

static void click_hot_spots(struct browser *browser, int x, int y)
{
	CW_EACH (spot, &browser->layout.hot_spots) {
		if (!area_holds(spot->area, x, y))
			continue;
		if (spot->kind == SPOT_PANE_TITLE)
			browser_focus(browser, spot->target);
		else if (spot->kind == SPOT_PANE_SWITCH)
			browser_switch_pane(browser, spot->target);
		else if (spot->target < browser->trail.steps.count)
			trail_go(browser, spot->target);
	}
}

static void use_mouse(struct browser *browser, struct press press)
{
	if (press.key == PRESS_CLICK)
		click_hot_spots(browser, press.x, press.y);

	bool is_click = press.key == PRESS_CLICK || press.key == PRESS_DOUBLE_CLICK;
	if (is_click)
		browser->layout.dragged = layout_border_at(&browser->layout, press.x, press.y);

	enum pane pane = layout_pane_at(&browser->layout, press.x, press.y);
	if (pane == PANE_COUNT)
		return;
	browser->focus = pane;

	if (press.key == PRESS_WHEEL_UP || press.key == PRESS_WHEEL_DOWN) {
		for (int i = 0; i < WHEEL_LINES; i++)
			act(browser, press.key == PRESS_WHEEL_UP ? DO_UP : DO_DOWN);
		return;
	}

	panes[pane]->click(browser, press.x, press.y);
	browser_select_cursor(browser);
	if (press.key == PRESS_DOUBLE_CLICK)
		panes[pane]->follow(browser);
}

void input_press(struct browser *browser, struct press press)
{
	if (press.key == PRESS_REDRAW)
		return;
	if (press.key == PRESS_DRAG) {
		layout_drag_to(&browser->layout, press.x, press.y);
		return;
	}
	browser->layout.dragged = PANE_COUNT;
	status_clear(&browser->status);

	enum action action = bindings_find(&browser->settings.bindings, press.key);
	if (prompt_is_open(&browser->prompt))
		prompt_press(browser, press.key);
	else if (press.key >= PRESS_CLICK && press.key <= PRESS_WHEEL_DOWN)
		use_mouse(browser, press);
	else if (action != ACTION_COUNT)
		act(browser, action);
	else if (press.key >= '1' && press.key <= '9')
		follow_number(browser, press.key - '1');
	else
		status_say(&browser->status, "That key does nothing; ? lists those that do.");
}
