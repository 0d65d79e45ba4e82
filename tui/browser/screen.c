/* The layout of the panes, and all that stands around them. */
#include "browser/state.h"

enum { LEAST_WIDTH = 40, LEAST_HEIGHT = 10, WITH_TREE = 100, WITH_MAP = 120, WITH_HEX = 30, TOP = 2, FOOT = 2 };

/* Panes that have no room of their own take turns in the inspector's. */
struct layout {
	bool is_apart[PANE_COUNT];
	enum pane middle;
};

static struct layout lay_out(struct browser *browser)
{
	int width = browser->canvas.width, height = browser->canvas.height;
	bool has_room = !browser->is_zoomed;
	struct layout layout = {
		{has_room && width >= WITH_TREE, false, has_room && width >= WITH_MAP, has_room && height >= WITH_HEX}};
	layout.middle = layout.is_apart[browser->focus] ? PANE_INSPECTOR : browser->focus;
	struct area rest = {1, TOP + 1, width - 2, height - TOP - FOOT - 2}, *areas = browser->areas;
	memset(browser->areas, 0, sizeof browser->areas);
	if (layout.is_apart[PANE_HEX]) {
		int rows = CW_MIN(height / 4 - 1, 14);
		areas[PANE_HEX] = (struct area){1, rest.y + rest.height - rows, rest.width, rows};
		rest.height -= rows + 1;
	}
	if (layout.is_apart[PANE_TREE]) {
		areas[PANE_TREE] = (struct area){1, rest.y, CW_MIN(width / 4 - 1, 44), rest.height};
		rest.x += areas[PANE_TREE].width + 1;
		rest.width -= areas[PANE_TREE].width + 1;
	}
	if (layout.is_apart[PANE_MAP]) {
		int columns = width >= 180 ? 47 : width >= 140 ? 31 : 27;
		areas[PANE_MAP] = (struct area){width - 1 - columns, rest.y, columns, rest.height};
		rest.width -= columns + 1;
	}
	areas[layout.middle] = rest;
	return layout;
}

static bool is_border(const struct browser *browser, int x, int y)
{
	bool is_inside = false;
	for (int pane = 0; pane < PANE_COUNT; pane++)
		is_inside = is_inside || area_holds(browser->areas[pane], x, y);
	return !is_inside && x >= 0 && x < browser->canvas.width && y >= TOP && y < browser->canvas.height - FOOT;
}

static void draw_borders(struct browser *browser)
{
	/* By which of left, right, up and down have a border too. */
	static const char *const joints[] = {" ", "─", "─", "─", "│", "┘", "└", "┴",
					     "│", "┐", "┌", "┬", "│", "┤", "├", "┼"};
	struct area own = browser->areas[browser->focus], lit = {own.x - 1, own.y - 1, own.width + 2, own.height + 2};
	for (int y = TOP; y < browser->canvas.height - FOOT; y++) {
		for (int x = 0; x < browser->canvas.width; x++) {
			if (!is_border(browser, x, y))
				continue;
			unsigned joint = is_border(browser, x - 1, y) | is_border(browser, x + 1, y) << 1 |
					 is_border(browser, x, y - 1) << 2 | is_border(browser, x, y + 1) << 3;
			canvas_text(&browser->canvas, x, y, 1, area_holds(lit, x, y) ? ROLE_LINK : ROLE_BORDER,
				    canvas_pick(&browser->canvas, joints[joint],
						joint == 3    ? "-"
						: joint == 12 ? "|"
							      : "+"));
		}
	}
}

static void add_title(const struct browser *browser, enum pane pane, bool is_shown, struct cw_text *text)
{
	const struct view *view = pane == PANE_TREE	   ? browser->tree
				  : pane == PANE_INSPECTOR ? browser_page(browser)
							   : NULL;
	if (pane == PANE_MAP)
		cw_text_printf(text, "Map%s%s", is_shown ? ": " : "",
			       is_shown ? cw_overlay_name(browser->map.wanted.overlay) : "");
	else if (pane == PANE_HEX && is_shown && !cw_model_is_memory(browser->session->model))
		cw_text_add(text, "Hex: the file's bytes");
	else
		cw_text_add(text, pane == PANE_HEX			? "Hex"
				  : pane == PANE_INSPECTOR && !is_shown ? "Page"
				  : view				? view->page->title
									: "...");
	if (view && is_shown && view->filter)
		cw_text_printf(text, ", \"%s\": %s of %s", view->filter, cw_figure_count(view->order.count).text,
			       cw_figure_count(cw_page_row_count(view->page)).text);
	if (browser->is_pinned[pane])
		cw_text_add(text, ", pinned");
}

static int draw_title(struct browser *browser, enum pane pane, int x, int y, int room)
{
	struct cw_text title = {0};
	add_title(browser, pane, browser->areas[pane].width, &title);
	int width = canvas_raw(&browser->canvas, x, y, room,
			       pane == browser->focus	    ? ROLE_FOCUS
			       : browser->areas[pane].width ? CW_ROLE_PLAIN
							    : CW_ROLE_DIM,
			       pane == browser->focus ? " [ %s ] " : " %s ", title.bytes);
	CW_PUSH(&browser->hot_spots, (struct hot_spot){{x, y, width, 1}, true, pane});
	cw_text_deinit(&title);
	return width;
}

static void draw_titles(struct browser *browser, const struct layout *layout)
{
	enum { TAB_WIDTH = 9 };
	struct area middle = browser->areas[layout->middle];
	int x = middle.x + 1, tabs = 0;
	for (enum pane pane = 0; pane < PANE_COUNT; pane++)
		tabs += !layout->is_apart[pane];
	for (enum pane turn = 0; turn < PANE_COUNT; turn++) {
		enum pane pane = (turn + PANE_INSPECTOR) % PANE_COUNT;
		struct area area = browser->areas[pane];
		if (layout->is_apart[pane])
			draw_title(browser, pane, area.x + 1, area.y - 1, area.width - 2);
		else
			x += 1 + draw_title(browser, pane, x, middle.y - 1,
					    middle.x + middle.width - x - --tabs * TAB_WIDTH);
	}
}

static void draw_heading(struct browser *browser)
{
	struct canvas *canvas = &browser->canvas;
	const struct view *view = browser_page(browser);
	warning_list all = {0};
	bool is_partial = view && view_warnings(view, &all);
	size_t warnings = all.count;
	CW_VECTOR_DEINIT(&all);
	char note[64] = "";
	if (warnings)
		snprintf(note, sizeof note, " ! %s%zu warning%s ", is_partial ? "partial, " : "", warnings,
			 warnings > 1 ? "s" : "");
	canvas_fill(canvas, (struct area){0, 0, canvas->width, 1}, ROLE_TITLE, " ");
	canvas_raw(canvas, 1, 0, canvas->width - 2 - (int)strlen(note), ROLE_TITLE, "corewalk  %s",
		   cw_text_string(&browser->identity));
	canvas_text(canvas, canvas->width - (int)strlen(note), 0, canvas->width,
		    warnings && is_partial ? CW_ROLE_FAULT : ROLE_MATCH, note);
}

static void draw_crumbs(struct browser *browser)
{
	enum { WIDEST = 36 };
	struct canvas *canvas = &browser->canvas;
	size_t first = browser->step;
	for (int used = WIDEST + 4;
	     first &&
	     (used += CW_MIN(cw_text_width(browser->trail.items[first - 1].title), WIDEST) + 3) < canvas->width;)
		first--;
	int x = 1 + (first ? canvas_text(canvas, 1, 1, 4, CW_ROLE_DIM, canvas_pick(canvas, "… › ", "~ > ")) : 0);
	for (size_t i = first; i < browser->trail.count && i <= browser->step; i++) {
		int width = canvas_raw(canvas, x, 1, WIDEST, i == browser->step ? CW_ROLE_HEADING : CW_ROLE_DIM, "%s",
				       browser->trail.items[i].title);
		CW_PUSH(&browser->hot_spots, (struct hot_spot){{x, 1, width, 1}, false, i});
		x += width;
		x += canvas_text(canvas, x, 1, 3, CW_ROLE_DIM,
				 i + 1 < browser->trail.count ? canvas_pick(canvas, " › ", " > ") : "");
	}
}

/* Returns where it starts. */
static int draw_progress(struct browser *browser, int y)
{
	const struct task *chosen = NULL;
	const struct view *list = browser_list(browser);
	CW_EACH (task, &browser->tasks)
		if (!chosen || ((*task)->kind == TASK_PAGE && !(*task)->is_unwanted) ||
		    (!chosen->job.stage && chosen->kind != TASK_PAGE))
			chosen = *task;
	const char *stage = !chosen			? NULL
			    : chosen->job.stage		? chosen->job.stage
			    : chosen->kind == TASK_PAGE ? "reading"
							: NULL;
	uint64_t done = chosen ? chosen->job.done : 0, total = chosen ? chosen->job.total : 0;
	char text[128] = "";
	if (list && (list->is_arranging || list->search.left)) {
		stage = "looking through rows";
		total = cw_page_row_count(list->page);
		done = list->is_arranging ? list->next_to_arrange : total - CW_MIN(list->search.left, total);
	}
	if (stage && total)
		snprintf(text, sizeof text, " %s %.0f%%, Ctrl-C cancels ", stage,
			 100.0 * (double)CW_MIN(done, total) / (double)total);
	else if (stage)
		snprintf(text, sizeof text, " %s, Ctrl-C cancels ", stage);
	else if (list && view_count(list) > list->drawn.count)
		snprintf(text, sizeof text, " %s of %s ", cw_figure_count(list->cursor + 1).text,
			 cw_figure_count(view_count(list)).text);
	int x = CW_MAX(browser->canvas.width - (int)strlen(text), 0);
	canvas_text(&browser->canvas, x, y, browser->canvas.width, stage ? CW_ROLE_GUESS : CW_ROLE_DIM, text);
	return x;
}

/* A message that is too long for its line covers the foot of the panes. */
static void draw_message(struct browser *browser, int y)
{
	enum { TALLEST = 4 };
	struct canvas *canvas = &browser->canvas;
	struct cw_text safe = {0};
	cw_text_escape(&safe, browser->message.bytes, canvas->ascii ? CW_ESCAPE_ASCII : CW_ESCAPE_SCREEN);
	int room = canvas->width - 2, rows = CW_MIN((cw_text_width(safe.bytes) - 1) / room + 1, TALLEST);
	canvas_fill(canvas, (struct area){0, y + 1 - rows, canvas->width, rows}, CW_ROLE_PLAIN, " ");
	for (char *rest = safe.bytes; rows--;) {
		size_t length = rows ? text_fitting(rest, room) : strlen(rest);
		char after = rest[length];
		rest[length] = '\0';
		canvas_text(canvas, 1, y - rows, room, browser->is_complaint ? CW_ROLE_WARNING : CW_ROLE_GOOD, rest);
		*(rest += length) = after;
	}
	cw_text_deinit(&safe);
}

static void draw_status(struct browser *browser, int y)
{
	struct view *list = browser_list(browser);
	const struct cw_row *row = list ? view_line(list, list->cursor).row : NULL;
	int room = draw_progress(browser, y) - 2;
	struct cw_text text = {0};
	uint64_t addr = browser->focus == PANE_MAP ? browser->map.cursor : browser->hex.cursor;
	if (row && (row->hint || row->link)) {
		cw_text_printf(&text, "%s%s", row->hint ? "" : "Enter runs :", row->hint ? row->hint : row->link);
	} else if (browser->focus >= PANE_MAP) {
		uint64_t target = browser->focus == PANE_HEX ? hex_target(browser) : 0;
		cw_text_printf(&text, target ? "0x%" PRIx64 " points to 0x%" PRIx64 ", " : "0x%" PRIx64 ": ", addr,
			       target);
		if (!cw_whatis_briefly(browser->runtime, target ? target : addr, &browser->unexplained, &text))
			cw_text_add(&text, cw_model_is_memory(browser->session->model) ? "unmapped" : "no object");
	} else if (list && list->page->warnings.count) {
		cw_text_add(&text, list->page->warnings.items[0]);
	}
	canvas_raw(&browser->canvas, 1, y, room, CW_ROLE_DIM, "%s", cw_text_string(&text));
	cw_text_deinit(&text);
	if (browser->message.length)
		draw_message(browser, y);
}

void browser_draw(struct browser *browser, int width, int height)
{
	struct canvas *canvas = &browser->canvas;
	const struct area *areas = browser->areas;
	canvas_reset(canvas, width, height);
	browser->hot_spots.count = 0;
	if (width < LEAST_WIDTH || height < LEAST_HEIGHT) {
		canvas_raw(canvas, 0, 0, width, CW_ROLE_WARNING, "Needs %dx%d.", LEAST_WIDTH, LEAST_HEIGHT);
		return;
	}
	struct layout layout = lay_out(browser);
	if (areas[PANE_TREE].width && browser->tree)
		view_draw(browser->tree, canvas, areas[PANE_TREE], browser->focus == PANE_TREE,
			  browser->focus == PANE_TREE);
	if (areas[PANE_INSPECTOR].width && browser_page(browser))
		view_draw(browser_page(browser), canvas, areas[PANE_INSPECTOR], browser->focus == PANE_INSPECTOR, true);
	if (areas[PANE_MAP].width)
		map_draw(browser, areas[PANE_MAP]);
	if (areas[PANE_HEX].width)
		hex_draw(browser, areas[PANE_HEX]);
	draw_borders(browser);
	draw_titles(browser, &layout);
	draw_heading(browser);
	draw_crumbs(browser);
	draw_status(browser, height - 2);
	if (browser->prompt.kind)
		prompt_draw(browser, height - 1);
	else
		help_draw_hints(browser, height - 1);
	tasks_explain(browser);
}
