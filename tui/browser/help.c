#include "browser/help.h"

#include "base/scope.h"
#include "browser/chart_view.h"
#include "browser/state.h"

/* Spells the first `most` keys of the action. */
static void add_keys(const struct bindings *bindings, enum action action, unsigned most, struct cw_text *text)
{
	for (unsigned i = 0; i < MOST_KEYS && most; i++) {
		int key = bindings->keys[action][i];
		if (!key)
			continue;
		cw_text_add(text, text->length ? " " : "");
		key_spell(key, text);
		most--;
	}
}

static struct cw_page *create_page(struct browser *browser, const char *title)
{
	static const struct cw_column columns[] = {{"keys"}, {"action"}};

	struct cw_page *page = cw_page_create(browser->session, columns, CW_COUNT(columns), "%s", title);
	page->command = page->title;
	page->screen.hides_header = true;
	return page;
}

static struct cw_row *add_entry(struct cw_page *page, const char *keys, const char *help)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_ADDRESS, keys);
	cw_row_text(row, CW_ROLE_PLAIN, help);
	return row;
}

static void add_places_to_start(struct cw_page *page)
{
	static const struct {
		const char *command, *help;
	} places[] = {
		{"stack", "Why did it crash or hang? Every thread's frames"},
		{"deadlocks", "Who waits for whom"},
		{"leaks", "What filled the heap"},
		{"chart", "What holds the heap, as a picture"},
		{"memory", "Where native memory went"},
		{"check", "Whether the heap is sound"},
		{"help", "All commands"},
	};

	cw_page_add_line(page, CW_ROLE_HEADING, "Places to start; Esc closes this");
	for (size_t i = 0; i < CW_COUNT(places); i++) {
		const char *keys = cw_arena_format(&page->arena, ":%s", places[i].command);
		add_entry(page, keys, places[i].help)->link = places[i].command;
	}
}

/* Of the section that starts with this action; or NULL. */
static const char *heading_before(enum action action)
{
	static const char *const headings[ACTION_COUNT] = {
		[DO_FOLLOW] = "Moving",	   [DO_GO] = "Finding and arranging", [DO_REFERRERS] = "About the selection",
		[DO_SUMMARY] = "Pages",	   [DO_NEXT_PANE] = "Panes",	      [DO_CLOSER] = "The map and the hex pane",
		[DO_MARK] = "Taking away", [DO_HELP] = "Help, and stopping",
	};
	return headings[action];
}

static void add_heading(struct cw_page *page, const char *heading)
{
	cw_page_add_line(page, CW_ROLE_PLAIN, "%s", "");
	cw_page_add_line(page, CW_ROLE_HEADING, "%s", heading);
}

static void add_mouse(struct cw_page *page)
{
	add_heading(page, "The mouse");
	add_entry(page, "Click", "Select a row, a pane or a step of the trail; twice, follow it");
	add_entry(page, "Drag", "Move a border; the mark at a pane's corner hides it");
}

void help_open(struct browser *browser)
{
	struct cw_page *page = create_page(browser, "keys");
	add_places_to_start(page);

	for (enum action action = 0; action < ACTION_COUNT; action++) {
		if (heading_before(action))
			add_heading(page, heading_before(action));

		CW_SCOPED(cw_text_deinit) struct cw_text keys = {0};
		add_keys(&browser->settings.bindings, action, MOST_KEYS, &keys);
		if (keys.length && action_works_in(action, browser->focus))
			add_entry(page, keys.bytes, actions[action].help);
	}

	add_heading(page, "At the prompt");
	add_entry(page, ":trail FILE", "Save the way here as commands that replay in batch");
	add_entry(page, ":theme NAME", "Switch to dark, light, colour-blind, mono or your own");
	if (browser->settings.uses_mouse)
		add_mouse(page);

	page->screen.first_selected = 1;
	trail_show(browser, page);
}

void help_open_warnings(struct browser *browser)
{
	const struct view *view = trail_view(&browser->trail);
	CW_SCOPED_MEMORY warning_list warnings = {0};
	if (view)
		view_warnings(view, &warnings);
	if (!warnings.count) {
		status_say(&browser->status, "This page has no warnings.");
		return;
	}

	struct cw_page *page = create_page(browser, "warnings");
	CW_EACH (warning, &warnings)
		cw_page_add_line(page, CW_ROLE_WARNING, "%s", *warning);
	trail_show(browser, page);
}

static const char *hint_name(enum action action)
{
	static const char *const names[ACTION_COUNT] = {
		[DO_NEXT_PANE] = "pane", [DO_OTHER_VIEW] = "other view",     [DO_FULL_ROW] = "in full",
		[DO_PATH] = "why alive", [DO_SCROLL_RIGHT] = "more columns",
	};
	return names[action] ? names[action] : actions[action].name;
}

/* Whether the key would do something useful here. */
static bool is_worth_a_hint(const struct browser *browser, enum action action)
{
	const struct view *list = browser_list(browser);
	const struct cw_selection *selection = &browser->selection;
	const struct cw_model *model = browser->session->model;

	switch (action) {
	case DO_BACK:
		return browser->trail.current > 0 || (browser->focus == PANE_MAP && browser->map.way_down.count);
	case DO_FULL_ROW:
		return browser->focus == PANE_MAP || (list && list->drawn.is_cursor_cut);
	case DO_SCROLL_RIGHT:
		return list && list->columns.has_more;
	case DO_OTHER_VIEW:
		return list && list->page->screen.other_view;
	case DO_THREADS:
		return cw_model_is_memory(model) || cw_model_has_values(model);
	case DO_HISTOGRAM:
	case DO_DOMINATORS:
		return cw_model_has_java(model);
	case DO_PATH:
	case DO_REFERRERS:
		return selection->object || browser->focus == PANE_HEX;
	default:
		return true;
	}
}

/* Draws nothing for an action that has no key, or that would pass `right`. Returns where the next hint goes. */
static int draw_hint(struct browser *browser, enum action action, int x, int y, int right)
{
	CW_SCOPED(cw_text_deinit) struct cw_text key = {0};
	add_keys(&browser->settings.bindings, action, 1, &key);
	const char *name = hint_name(action);
	int width = (int)(key.length + strlen(name)) + 3;
	if (!key.length || x + width > right)
		return x;

	x += canvas_text(&browser->canvas, x, y, width, ROLE_KEY, key.bytes) + 1;
	return x + canvas_text(&browser->canvas, x, y, width, CW_ROLE_DIM, name) + 2;
}

void help_draw_hints(struct browser *browser, int y)
{
	enum { KEPT_FOR_HELP_AND_QUIT = 16, MOST_HINTS = 18 };
	/* The most useful first. Each list ends with ACTION_COUNT. */
	static const enum action hints[PANE_COUNT][MOST_HINTS + 1] = {
		[PANE_TREE] = {DO_FOLLOW, DO_FOLD, DO_SEARCH, DO_FILTER, DO_OTHER_VIEW, DO_NEXT_PANE, DO_GO, DO_COMMAND,
			       ACTION_COUNT},
		[PANE_INSPECTOR] = {DO_FOLLOW, DO_BACK, DO_FULL_ROW, DO_OTHER_VIEW, DO_PATH, DO_REFERRERS, DO_THREADS,
				    DO_HISTOGRAM, DO_MAP, DO_CHART, DO_NEXT_PANE, DO_SCROLL_RIGHT, DO_DOMINATORS,
				    DO_COMMAND, DO_GO, DO_SEARCH, DO_FILTER, DO_MARK, ACTION_COUNT},
		[PANE_PREVIEW] = {DO_FOLLOW, DO_FULL_ROW, DO_FOLD, DO_NEXT_PANE, DO_ZOOM, DO_GROW, DO_SHRINK, DO_HIDE,
				  DO_SEARCH, ACTION_COUNT},
		[PANE_MAP] = {DO_FOLLOW, DO_BACK, DO_OVERLAY, DO_CLOSER, DO_FURTHER, DO_NEXT_PANE, DO_ZOOM, DO_CHART,
			      DO_FULL_ROW, DO_EXPORT, DO_PIN, ACTION_COUNT},
		[PANE_HEX] = {DO_FOLLOW, DO_GROUP, DO_AS_TYPE, DO_WHATIS, DO_NEXT_PANE, DO_REFERRERS, DO_ZOOM, DO_PIN,
			      ACTION_COUNT},
	};

	static const enum action chart_hints[] = {DO_FOLLOW, DO_BACK, DO_FULL_ROW, DO_PATH,	DO_OTHER_VIEW,
						  DO_EXPORT, DO_MAP,  DO_COMMAND,  ACTION_COUNT};
	bool is_chart = browser->focus == PANE_INSPECTOR && chart_shown(browser);

	int x = 1;
	for (const enum action *hint = is_chart ? chart_hints : hints[browser->focus]; *hint != ACTION_COUNT; hint++)
		if (is_chart || is_worth_a_hint(browser, *hint))
			x = draw_hint(browser, *hint, x, y, browser->canvas.width - KEPT_FOR_HELP_AND_QUIT);

	x = draw_hint(browser, DO_HELP, x, y, INT32_MAX);
	draw_hint(browser, DO_QUIT, x, y, INT32_MAX);
}
