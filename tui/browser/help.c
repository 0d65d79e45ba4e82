/* The browser's own pages and its line of hints, all made from the table of actions. */
#include "browser/state.h"

static const struct cw_column columns[] = {{"keys"}, {"action"}};

static void add_keys(const struct browser *browser, enum action action, unsigned most, struct cw_text *text)
{
	for (unsigned i = 0; i < MOST_KEYS && most; i++) {
		if (!browser->bindings.keys[action][i])
			continue;
		cw_text_add(text, text->length ? " " : "");
		key_spell(browser->bindings.keys[action][i], text);
		most--;
	}
}

static struct cw_page *own_page(struct browser *browser, const char *title)
{
	struct cw_page *page = cw_page_create(browser->session, columns, CW_COUNT(columns), "%s", title);
	page->command = page->title;
	page->screen.hides_header = true;
	return page;
}

static void add_entry(struct cw_page *page, const char *keys, const char *help, const char *link)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_ADDRESS, keys);
	cw_row_text(row, CW_ROLE_PLAIN, help);
	row->link = link;
}

void help_open(struct browser *browser)
{
	static const char *const starts[][2] = {
		{"stack", "Why did it crash or hang? Every thread's frames"},
		{"deadlocks", "Who waits for whom"},
		{"leaks", "What filled the heap"},
		{"memory", "Where native memory went"},
		{"check", "Whether the heap is sound"},
		{"help", "All commands"},
	};
	struct cw_page *page = own_page(browser, "keys");
	cw_page_add_line(page, CW_ROLE_HEADING, "Places to start");
	for (size_t i = 0; i < CW_COUNT(starts); i++)
		add_entry(page, cw_arena_format(&page->arena, ":%s", starts[i][0]), starts[i][1], starts[i][0]);
	cw_page_add_line(page, CW_ROLE_PLAIN, "%s", "");
	cw_page_add_line(page, CW_ROLE_HEADING, "Keys; Esc closes this");
	for (enum action action = 0; action < ACTION_COUNT; action++) {
		struct cw_text keys = {0};
		add_keys(browser, action, MOST_KEYS, &keys);
		if (keys.length && (!actions[action].panes || actions[action].panes >> browser->focus & 1))
			add_entry(page, keys.bytes, actions[action].help, NULL);
		cw_text_deinit(&keys);
	}
	add_entry(page, ":trail FILE", "Save the way here as commands that replay in batch", NULL);
	add_entry(page, ":theme NAME", "Switch to dark, light, colour-blind, mono or your own", NULL);
	page->screen.first_selected = 1;
	trail_push(browser, page, false, PANE_INSPECTOR);
}

void help_open_warnings(struct browser *browser)
{
	const struct view *view = browser_page(browser);
	warning_list warnings = {0};
	if (view)
		view_warnings(view, &warnings);
	if (!warnings.count) {
		browser_say(browser, false, "This page has no warnings.");
		return;
	}
	struct cw_page *page = own_page(browser, "warnings");
	CW_EACH (warning, &warnings)
		cw_page_add_line(page, CW_ROLE_WARNING, "%s", *warning);
	CW_VECTOR_DEINIT(&warnings);
	trail_push(browser, page, false, PANE_INSPECTOR);
}

void help_draw_hints(struct browser *browser, int y)
{
	enum { KEPT_FOR_HELP = 16 };
	static const enum action hints[PANE_COUNT][14] = {
		[PANE_TREE] = {DO_FOLLOW, DO_FOLD, DO_SEARCH, DO_FILTER, DO_OTHER_VIEW, DO_NEXT_PANE, DO_GO,
			       DO_COMMAND},
		[PANE_INSPECTOR] = {DO_FOLLOW, DO_BACK, DO_NEXT_PANE, DO_GO, DO_COMMAND, DO_OTHER_VIEW, DO_REFERRERS,
				    DO_PATH, DO_THREADS, DO_HISTOGRAM, DO_SEARCH, DO_FILTER, DO_MARK},
		[PANE_MAP] = {DO_FOLLOW, DO_CLOSER, DO_FURTHER, DO_OVERLAY, DO_NEXT_PANE, DO_ZOOM, DO_PIN},
		[PANE_HEX] = {DO_FOLLOW, DO_GROUP, DO_AS_TYPE, DO_WHATIS, DO_NEXT_PANE, DO_REFERRERS, DO_ZOOM, DO_PIN},
	};
	const struct view *list = browser_list(browser);
	struct canvas *canvas = &browser->canvas;
	struct cw_text key = {0};
	for (int i = 0, x = 1, count = CW_COUNT(*hints); i < count + 2; i++) {
		enum action action = i < count ? hints[browser->focus][i] : i == count ? DO_HELP : DO_QUIT;
		cw_text_truncate(&key, 0);
		add_keys(browser, action, 1, &key);
		int width = (int)(key.length + strlen(actions[action].name)) + 3;
		if (!key.length || (i && action == DO_FOLLOW) ||
		    (action == DO_OTHER_VIEW && !(list && list->page->screen.other_view)) ||
		    (i < count && x + width + KEPT_FOR_HELP > canvas->width))
			continue;
		x += canvas_text(canvas, x, y, width, ROLE_KEY, key.bytes) + 1;
		x += canvas_text(canvas, x, y, width, CW_ROLE_DIM,
				 action == DO_NEXT_PANE ? "pane" : actions[action].name) +
		     2;
	}
	cw_text_deinit(&key);
}
