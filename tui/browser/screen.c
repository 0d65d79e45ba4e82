#include "browser/screen.h"

#include "base/scope.h"
#include "browser/explainer.h"
#include "browser/help.h"
#include "browser/shorten.h"
#include "browser/state.h"

enum { LEAST_WIDTH = 40, LEAST_HEIGHT = 10 };

static bool is_border(const struct browser *browser, int x, int y)
{
	struct area body = {0, HEAD_ROWS, browser->canvas.width, browser->canvas.height - HEAD_ROWS - FOOT_ROWS};
	return area_holds(body, x, y) && layout_pane_at(&browser->layout, x, y) == PANE_COUNT;
}

static const char *border_glyph(const struct browser *browser, int x, int y)
{
	/* By which of its neighbours are borders too. */
	enum { LEFT = 1, RIGHT = 2, UP = 4, DOWN = 8 };
	static const char *const joints[] = {" ", "─", "─", "─", "│", "┘", "└", "┴",
					     "│", "┐", "┌", "┬", "│", "┤", "├", "┼"};
	unsigned joint = LEFT * is_border(browser, x - 1, y) | RIGHT * is_border(browser, x + 1, y) |
			 UP * is_border(browser, x, y - 1) | DOWN * is_border(browser, x, y + 1);

	if (!browser->canvas.ascii)
		return joints[joint];
	if (joint == (LEFT | RIGHT))
		return "-";
	return joint == (UP | DOWN) ? "|" : "+";
}

static void draw_borders(struct browser *browser)
{
	struct canvas *canvas = &browser->canvas;
	struct area focused = browser->layout.areas[browser->focus];
	struct area lit = {focused.x - 1, focused.y - 1, focused.width + 2, focused.height + 2};

	for (int y = HEAD_ROWS; y < canvas->height - FOOT_ROWS; y++)
		for (int x = 0; x < canvas->width; x++)
			if (is_border(browser, x, y))
				canvas_text(canvas, x, y, 1, area_holds(lit, x, y) ? ROLE_LINK : ROLE_BORDER,
					    border_glyph(browser, x, y));
}

static int put_title(struct browser *browser, enum pane pane, int x, int y, int room, const char *title)
{
	struct canvas *canvas = &browser->canvas;
	bool is_focused = pane == browser->focus;
	unsigned role = layout_shows(&browser->layout, pane) ? CW_ROLE_PLAIN : CW_ROLE_DIM;
	if (is_focused)
		role = ROLE_FOCUS;

	int edge = canvas_text(canvas, x, y, room, role, is_focused ? " [ " : " ");
	int width = edge + draw_shortened(canvas, x + edge, y, room - 2 * edge, role, title);
	return width + canvas_text(canvas, x + width, y, room - width, role, is_focused ? " ] " : " ");
}

/* Returns its width. */
static int draw_title(struct browser *browser, enum pane pane, int x, int y, int room)
{
	CW_SCOPED(cw_text_deinit) struct cw_text title = {0};
	panes[pane]->add_title(browser, layout_shows(&browser->layout, pane), &title);
	if (browser->is_pinned[pane])
		cw_text_add(&title, ", pinned");

	int width = put_title(browser, pane, x, y, room, cw_text_string(&title));
	CW_PUSH(&browser->layout.hot_spots, (struct hot_spot){{x, y, width, 1}, SPOT_PANE_TITLE, pane});
	return width;
}

/* At the end of the pane's top border, for the mouse. Returns its width. */
static int draw_switch(struct browser *browser, enum pane pane)
{
	enum { SWITCH_WIDTH = 3 };
	struct canvas *canvas = &browser->canvas;
	struct area area = browser->layout.areas[pane];
	struct area spot = {area.x + area.width - SWITCH_WIDTH, area.y - 1, SWITCH_WIDTH, 1};
	bool is_apart = layout_is_apart(&browser->layout, pane);
	bool has_a_side = pane == PANE_TREE || pane == PANE_MAP || pane == PANE_HEX;
	if (!browser->settings.uses_mouse || !(is_apart || has_a_side))
		return 0;

	canvas_text(canvas, spot.x, spot.y, spot.width, CW_ROLE_DIM,
		    is_apart ? canvas_pick(canvas, " × ", " x ") : " + ");
	CW_PUSH(&browser->layout.hot_spots, (struct hot_spot){spot, SPOT_PANE_SWITCH, pane});
	return SWITCH_WIDTH;
}

static bool is_tab(const struct layout *layout, enum pane pane)
{
	return pane == layout->middle || (pane != PANE_PREVIEW && !layout_is_apart(layout, pane));
}

/* The panes that share the middle are tabs on its border, the inspector first. */
static void draw_titles(struct browser *browser)
{
	enum { LEAST_TAB_WIDTH = 9 };
	const struct layout *layout = &browser->layout;
	struct area middle = layout->areas[layout->middle];
	int end = middle.x + middle.width - draw_switch(browser, layout->middle);

	int tabs_to_come = 0;
	for (enum pane pane = 0; pane < PANE_COUNT; pane++)
		tabs_to_come += is_tab(layout, pane);

	int x = middle.x + 1;
	for (int turn = 0; turn < PANE_COUNT; turn++) {
		enum pane pane = (PANE_INSPECTOR + turn) % PANE_COUNT;
		struct area area = layout->areas[pane];
		if (layout_is_apart(layout, pane))
			draw_title(browser, pane, area.x + 1, area.y - 1, area.width - 1 - draw_switch(browser, pane));
		if (!is_tab(layout, pane))
			continue;

		tabs_to_come--;
		x += draw_title(browser, pane, x, middle.y - 1, end - x - tabs_to_come * LEAST_TAB_WIDTH) + 1;
	}
}

static void draw_heading(struct browser *browser)
{
	struct canvas *canvas = &browser->canvas;
	const struct view *view = trail_view(&browser->trail);
	CW_SCOPED_MEMORY warning_list warnings = {0};
	bool is_partial = view && view_warnings(view, &warnings);

	char note[64] = "";
	if (warnings.count)
		snprintf(note, sizeof note, " ! %s%zu warning%s ", is_partial ? "partial, " : "", warnings.count,
			 warnings.count > 1 ? "s" : "");
	int note_x = canvas->width - (int)strlen(note);

	canvas_fill(canvas, (struct area){0, 0, canvas->width, 1}, ROLE_TITLE, " ");
	canvas_raw(canvas, 1, 0, note_x - 2, ROLE_TITLE, "corewalk  %s", cw_text_string(&browser->identity));
	canvas_text(canvas, note_x, 0, canvas->width, is_partial ? CW_ROLE_FAULT : ROLE_MATCH, note);
}

enum { WIDEST_CRUMB = 72, CRUMB_GAP = 3, ELISION_WIDTH = 4 };

static int crumb_width(const struct trail *trail, size_t step)
{
	return step < trail->steps.count
		       ? CW_MIN(cw_text_width(trail->steps.items[step].title), WIDEST_CRUMB) + CRUMB_GAP
		       : 0;
}

static size_t first_crumb_that_fits(const struct trail *trail, int width)
{
	size_t first = trail->current;
	for (int used = ELISION_WIDTH + crumb_width(trail, first); first; first--) {
		used += crumb_width(trail, first - 1);
		if (used >= width)
			break;
	}
	return first;
}

static void draw_crumbs(struct browser *browser, int y)
{
	const struct trail *trail = &browser->trail;
	struct canvas *canvas = &browser->canvas;
	size_t first = first_crumb_that_fits(trail, canvas->width);
	int x = 1;
	if (first)
		x += canvas_text(canvas, x, y, ELISION_WIDTH, CW_ROLE_DIM, canvas_pick(canvas, "… › ", "~ > "));

	for (size_t i = first; i < trail->steps.count && i <= trail->current; i++) {
		unsigned role = i == trail->current ? CW_ROLE_HEADING : CW_ROLE_DIM;
		int width = draw_shortened(canvas, x, y, WIDEST_CRUMB, role, trail->steps.items[i].title);
		CW_PUSH(&browser->layout.hot_spots, (struct hot_spot){{x, y, width, 1}, SPOT_TRAIL_STEP, i});
		x += width;

		/* After the current step, this shows that there is a way forward. */
		if (i + 1 < trail->steps.count)
			x += canvas_text(canvas, x, y, CRUMB_GAP, CW_ROLE_DIM, canvas_pick(canvas, " › ", " > "));
	}
}

static void arrange(struct browser *browser, int width, int height)
{
	struct layout *layout = &browser->layout;
	const struct step *step = trail_step(&browser->trail);
	layout_arrange(layout, width, height, room_for(step ? step->command : NULL), browser->focus,
		       browser->is_pinned);

	/* Help and the like are only read. */
	bool is_passing = layout->middle == PANE_INSPECTOR && step && !step->is_replayable;

	/* A pane that is no list leaves its preview a third of the width. */
	const struct pane_ops *middle = panes[layout->middle];
	struct view *list = pane_list(browser, layout->middle);
	struct area area = layout->areas[layout->middle];
	int needed_width = list ? view_needed_width(list, &browser->canvas) : width * 2 / 3;
	if (middle->preview && !is_passing && (list ? list->has_previews : !middle->list))
		layout_add_preview(layout, needed_width,
				   list ? view_needed_height(list, &browser->canvas, area) : area.height);

	if (!layout_shows(layout, browser->focus))
		browser->focus = layout->middle;
}

void screen_draw(struct browser *browser, int width, int height)
{
	struct layout *layout = &browser->layout;
	canvas_reset(&browser->canvas, width, height);
	layout->hot_spots.count = 0;
	if (width < LEAST_WIDTH || height < LEAST_HEIGHT) {
		canvas_raw(&browser->canvas, 0, 0, width, CW_ROLE_WARNING, "Needs %dx%d.", LEAST_WIDTH, LEAST_HEIGHT);
		return;
	}

	arrange(browser, width, height);
	for (enum pane pane = 0; pane < PANE_COUNT; pane++)
		if (layout_shows(layout, pane))
			panes[pane]->draw(browser, layout->areas[pane]);
	draw_borders(browser);
	draw_titles(browser);

	draw_heading(browser);
	draw_crumbs(browser, 1);
	status_draw(browser, height - 2);
	if (prompt_is_open(&browser->prompt))
		prompt_draw(&browser->prompt, &browser->canvas, height - 1);
	else
		help_draw_hints(browser, height - 1);

	explainer_catch_up(browser);
}
