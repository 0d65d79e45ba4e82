#include "browser/answers.h"

#include "base/scope.h"
#include "browser/command_task.h"
#include "browser/help.h"
#include "browser/state.h"
#include "pages/words.h"

static bool has_word(const struct cw_words *words, size_t index, const char *word)
{
	return index < words->list.count && strcasecmp(words->list.items[index].text, word) == 0;
}

/* The few commands that are about the browser itself. False if this is none of them. */
static bool run_own_command(struct browser *browser, const struct cw_words *words, struct cw_error *error)
{
	const char *argument = words->list.count > 1 ? words->list.items[1].text : NULL;
	bool is_trail = has_word(words, 0, "trail");
	bool is_theme = has_word(words, 0, "theme");

	if (has_word(words, 0, "q") || has_word(words, 0, "quit") || has_word(words, 0, "exit"))
		browser_quit(browser);
	else if (has_word(words, 0, "keys"))
		help_open(browser);
	else if ((is_trail || is_theme) && !argument)
		cw_error_set(error, CW_USAGE, "usage: trail FILE [--overwrite], or theme NAME");
	else if (is_trail)
		trail_save(browser, argument, has_word(words, 2, "--overwrite"));
	else if (is_theme)
		settings_set_theme(&browser->settings, argument, &browser->status, error);
	else
		return false;
	return true;
}

void answer_command(struct browser *browser, const char *line)
{
	CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
	struct cw_words words = {0};
	struct cw_error error = {0};
	bool has_words = cw_words_split(line, &arena, &words, &error) && words.list.count;
	if (has_words && !run_own_command(browser, &words, &error))
		trail_open(browser, "%s", line);

	if (error.status)
		status_complain(&browser->status, "%s", error.message);
	CW_VECTOR_DEINIT(&words.list);
}

void answer_go(struct browser *browser, const char *line)
{
	if (*line)
		trail_open(browser, "go %s", line);
}

void answer_search(struct browser *browser, const char *line)
{
	struct view *list = browser_list(browser);
	if (!list)
		return;

	list->cursor = browser->prompt.start_line;
	view_start_search(list, line, list->cursor, 1);
}

void answer_filter(struct browser *browser, const char *line)
{
	struct view *list = browser_list(browser);
	if (list)
		view_set_filter(list, line);
}

static const char *command_to_return_here(const struct browser *browser, struct cw_arena *arena)
{
	const struct step *step = trail_step(&browser->trail);
	uint64_t addr = browser->selection.addr;
	if (browser->focus != PANE_INSPECTOR || !step->is_replayable)
		return cw_arena_format(arena, "go 0x%" PRIx64, addr);
	return addr ? cw_arena_format(arena, "%s --at 0x%" PRIx64, step->command, addr) : step->command;
}

void answer_mark(struct browser *browser, const char *line)
{
	const struct step *step = trail_step(&browser->trail);
	if (!step)
		return;

	/* A mark with no name takes the page's title, and a number to tell it from others. */
	CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
	const char *name = cw_quoted(&arena, *line ? line : step->title);
	const char *place = cw_quoted(&arena, command_to_return_here(browser, &arena));
	command_run_quietly(&browser->tasks,
			    cw_arena_format(&arena, "mark %s%s %s", *line ? "" : "--numbered ", name, place));
}

void answer_type(struct browser *browser, const char *line)
{
	if (*line)
		trail_open(browser, "print (%s *)0x%" PRIx64, line, browser->selection.addr);
}
