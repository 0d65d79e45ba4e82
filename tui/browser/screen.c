#include "browser/screen.h"

#include "base/scope.h"
#include "browser/explainer.h"
#include "browser/help.h"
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

/* Returns its width. */
static int draw_title(struct browser *browser, enum pane pane, int x, int y, int room)
{
	CW_SCOPED(cw_text_deinit) struct cw_text title = {0};
	bool is_shown = layout_shows(&browser->layout, pane);
	panes[pane]->add_title(browser, is_shown, &title);
	if (browser->is_pinned[pane])
		cw_text_add(&title, ", pinned");

	int width;
	if (pane == browser->focus)
		width = canvas_raw(&browser->canvas, x, y, room, ROLE_FOCUS, " [ %s ] ", cw_text_string(&title));
	else
		width = canvas_raw(&browser->canvas, x, y, room, is_shown ? CW_ROLE_PLAIN : CW_ROLE_DIM, " %s ",
				   cw_text_string(&title));

	CW_PUSH(&browser->layout.hot_spots, (struct hot_spot){{x, y, width, 1}, SPOT_PANE_TITLE, pane});
	return width;
}

/* The panes that share the middle are tabs on its border, the inspector first. */
static void draw_titles(struct browser *browser)
{
	enum { LEAST_TAB_WIDTH = 9 };
	const struct layout *layout = &browser->layout;
	struct area middle = layout->areas[layout->middle];

	int tabs_to_come = 0;
	for (enum pane pane = 0; pane < PANE_COUNT; pane++)
		tabs_to_come += !layout->is_apart[pane];

	int x = middle.x + 1;
	for (int turn = 0; turn < PANE_COUNT; turn++) {
		enum pane pane = (PANE_INSPECTOR + turn) % PANE_COUNT;
		struct area area = layout->areas[pane];
		if (layout->is_apart[pane]) {
			draw_title(browser, pane, area.x + 1, area.y - 1, area.width - 2);
			continue;
		}

		tabs_to_come--;
		int room = middle.x + middle.width - x - tabs_to_come * LEAST_TAB_WIDTH;
		x += draw_title(browser, pane, x, middle.y - 1, room) + 1;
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

enum { WIDEST_CRUMB = 36, CRUMB_GAP = 3, ELISION_WIDTH = 4 };

static size_t first_crumb_that_fits(const struct trail *trail, int width)
{
	size_t first = trail->current;
	for (int used = ELISION_WIDTH + WIDEST_CRUMB; first; first--) {
		used += CW_MIN(cw_text_width(trail->steps.items[first - 1].title), WIDEST_CRUMB) + CRUMB_GAP;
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
		int width = canvas_raw(canvas, x, y, WIDEST_CRUMB, role, "%s", trail->steps.items[i].title);
		CW_PUSH(&browser->layout.hot_spots, (struct hot_spot){{x, y, width, 1}, SPOT_TRAIL_STEP, i});
		x += width;

		/* After the current step, this shows that there is a way forward. */
		if (i + 1 < trail->steps.count)
			x += canvas_text(canvas, x, y, CRUMB_GAP, CW_ROLE_DIM, canvas_pick(canvas, " › ", " > "));
	}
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

	layout_arrange(layout, width, height, browser->focus);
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
