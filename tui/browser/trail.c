/* The pages that led to this one. */
#include "browser/state.h"
#include "pages/outputs.h"

enum { VIEWS_KEPT = 40 };

void trail_open(struct browser *browser, const char *command, ...)
{
	struct cw_text line = {0};
	va_list arguments;
	va_start(arguments, command);
	cw_text_vprintf(&line, command, arguments);
	va_end(arguments);
	tasks_start(browser, (struct task){TASK_PAGE}, cw_text_string(&line));
	cw_text_deinit(&line);
}

void trail_push(struct browser *browser, struct cw_page *page, bool is_replayable, enum pane focus)
{
	while (browser->trail.count > browser->step + 1) {
		struct step *dropped = &browser->trail.items[--browser->trail.count];
		view_destroy(dropped->view);
		free(dropped->command);
		free(dropped->title);
	}
	struct step *old =
		browser->trail.count >= VIEWS_KEPT ? &browser->trail.items[browser->trail.count - VIEWS_KEPT] : NULL;
	if (old && old->view && old->is_replayable) {
		old->cursor = old->view->cursor;
		view_destroy(old->view);
		old->view = NULL;
	}
	CW_PUSH(&browser->trail, (struct step){cw_copy(page->command), cw_copy(page->title), view_create(page, false),
					       0, is_replayable});
	browser->step = browser->trail.count - 1;
	browser->focus = focus;
	tasks_resume(browser);
	browser_select_cursor(browser);
}

void trail_go(struct browser *browser, size_t step)
{
	tasks_supersede(browser, TASK_PAGE);
	browser->step = step;
	browser->focus = PANE_INSPECTOR;
	if (!browser_page(browser))
		tasks_start(browser, (struct task){TASK_PAGE, .row = step + 1}, browser->trail.items[step].command);
	tasks_resume(browser);
	browser_select_cursor(browser);
}

void trail_save(struct browser *browser, const char *path, bool may_replace)
{
	struct cw_new_file file;
	struct cw_error error;
	size_t count = 0;
	if (!cw_output_open(&file, path, may_replace, cw_session_inputs(browser->session), &error)) {
		browser_say(browser, true, "%s", error.message);
		return;
	}
	fputs("# A corewalk trail. Replay it with: corewalk DUMP < THIS-FILE\n", file.stream);
	for (size_t i = 0; i < browser->trail.count && i <= browser->step; i++) {
		char *line = cw_printable(browser->trail.items[i].command);
		if (browser->trail.items[i].is_replayable)
			count += fprintf(file.stream, "%s\n", line) > 0;
		free(line);
	}
	if (cw_new_file_commit(&file, &error))
		browser_say(browser, false, "Saved %zu commands to %s.", count, path);
	else
		browser_say(browser, true, "%s", error.message);
}
