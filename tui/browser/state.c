#include "browser/state.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "heapfile/heap_file.h"

static void describe_dump(struct browser *browser)
{
	struct cw_runtime *runtime = browser->runtime;
	struct cw_facts facts = {0};
	const char *name = cw_base_name(runtime->dump->path);
	if (runtime->dump->is_core)
		runtime->ops->facts(runtime, CW_FACTS_VM, &facts, NULL, NULL);
	const char *version = cw_facts_value(&facts, "java_version"), *gc = cw_facts_value(&facts, "gc");
	cw_text_printf(&browser->identity, "%s  %s%s%s  %s  %s", name, runtime->ops->title, version ? " " : "",
		       cw_or_empty(version),
		       cw_heap_file_of(runtime) ? "heap dump" : cw_dump_machine_name(runtime->dump), cw_or_empty(gc));
	cw_facts_deinit(&facts);
}

struct browser *browser_create(struct cw_session *session, const struct browser_options *options,
			       struct cw_error *error)
{
	struct browser *browser = cw_alloc(1, sizeof *browser);
	*browser = (struct browser){session,
				    &session->runtime,
				    .focus = PANE_INSPECTOR,
				    .hex.group = 1,
				    .map.wanted.zoom = CW_ZOOM_HEAP,
				    .wake_up = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
	if (!browser_load_settings(browser, options, error)) {
		browser_destroy(browser);
		return NULL;
	}
	describe_dump(browser);
	trail_open(browser, "summary");
	tasks_start(browser, (struct task){TASK_TREE}, "tree");
	tasks_start(browser, (struct task){TASK_INDEX}, "");
	return browser;
}

void browser_destroy(struct browser *browser)
{
	tasks_cancel(browser);
	tasks_finish(browser);
	CW_EACH (step, &browser->trail) {
		view_destroy(step->view);
		free(step->command);
		free(step->title);
	}
	view_destroy(browser->tree);
	cw_map_destroy(browser->map.drawn);
	prompt_deinit(&browser->prompt);
	cw_hex_deinit(&browser->hex.bytes);
	void *blocks[] = {browser->trail.items,	    browser->tasks.items,    browser->hot_spots.items,
			  browser->hex.links.items, browser->canvas.glyphs,  browser->identity.bytes,
			  browser->message.bytes,   browser->clipboard.bytes};
	for (size_t i = 0; i < CW_COUNT(blocks); i++)
		free(blocks[i]);
	close(browser->wake_up);
	free(browser);
}

struct view *browser_page(const struct browser *browser)
{
	return browser->trail.count ? browser->trail.items[browser->step].view : NULL;
}

struct view *browser_list(const struct browser *browser)
{
	return browser->focus == PANE_TREE	  ? browser->tree
	       : browser->focus == PANE_INSPECTOR ? browser_page(browser)
						  : NULL;
}

void browser_say(struct browser *browser, bool is_complaint, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	cw_text_truncate(&browser->message, 0);
	cw_text_vprintf(&browser->message, format, arguments);
	va_end(arguments);
	browser->is_complaint = is_complaint;
}

void browser_quit(struct browser *browser)
{
	CW_EACH (each, &browser->tasks) {
		struct task *task = *each;
		/* A mark takes no time, and is finished even on the way out. */
		if (task->kind == TASK_PAGE && task->effect == CW_EFFECT_FILE && !task->job.cancel &&
		    !task->has_delayed_quit) {
			browser_say(browser, true, "`%s` has not ended; quit again to abandon it.", task->command);
			task->has_delayed_quit = true;
			return;
		}
	}
	browser->is_quitting = true;
}

static bool follows(const struct browser *browser, enum pane pane)
{
	return pane != browser->focus && !browser->is_pinned[pane];
}

/* Returns where the selection's bytes start; 0 if the dump has none. */
static uint64_t mark_bytes(struct browser *browser, const struct cw_selection *selection)
{
	struct cw_heap_file *file = cw_heap_file_of(browser->runtime);
	uint64_t low = selection->addr, high = low + selection->length;
	if (file && !cw_is_file_place(low) && !cw_heap_file_record_of(file, selection->addr, &low, &high))
		low = high = 0;

	browser->hex.marked = low;
	browser->hex.marked_length = high - low;
	return low;
}

void browser_select(struct browser *browser, struct cw_selection selection)
{
	bool has_new_class = selection.class && selection.class != browser->selection.class;
	if (selection.addr != browser->selection.addr)
		tasks_resume(browser);
	browser->selection = selection;
	/* In a heap file, the hex pane shows records and the map shows objects. */
	uint64_t bytes = mark_bytes(browser, &selection);
	uint64_t place = cw_is_file_place(selection.addr) ? selection.object : selection.addr;
	if (bytes && follows(browser, PANE_HEX))
		browser->hex.cursor = bytes;
	if (place && follows(browser, PANE_MAP))
		browser->map.cursor = place;
	const struct cw_page *tree =
		browser->tree && has_new_class && follows(browser, PANE_TREE) ? browser->tree->page : NULL;
	for (size_t i = 0; tree && i < tree->rows.count; i++)
		if (tree->rows.items[i]->selection.addr == selection.class)
			view_reveal(browser->tree, i);
}

void browser_select_cursor(struct browser *browser)
{
	struct view *view = browser_list(browser);
	const struct cw_row *row = view ? view_line(view, view->cursor).row : NULL;
	if (view)
		browser_select(browser, row && row->selection.addr ? row->selection : view->page->selection);
}

bool browser_work(struct browser *browser)
{
	struct view *views[] = {browser->tree, browser_page(browser)};
	bool has_more = false;
	for (size_t i = 0; i < CW_COUNT(views); i++) {
		if (!views[i] || (!views[i]->is_arranging && !views[i]->search.left))
			continue;
		enum view_work outcome = view_work(views[i]);
		has_more = has_more || outcome == VIEW_BUSY;
		if (outcome == VIEW_NOT_FOUND)
			browser_say(browser, true, "No row here has \"%s\"; :find searches the whole dump.",
				    views[i]->search.text);
		if (outcome == VIEW_IDLE)
			browser_select_cursor(browser);
	}
	return has_more;
}
