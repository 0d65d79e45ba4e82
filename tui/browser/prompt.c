/* The line editor at the foot of the screen, with history and completion. */
#include "base/limits.h"
#include "browser/state.h"
#include "pages/command.h"
#include "pages/words.h"

static const struct {
	const char *label, *command; /* the command whose argument is being typed */
} kinds[PROMPT_KINDS] = {
	[PROMPT_COMMAND] = {":", ""},	      [PROMPT_GO] = {"Go to: ", "go "},
	[PROMPT_SEARCH] = {"Search: "},	      [PROMPT_FILTER] = {"Filter: "},
	[PROMPT_MARK] = {"Name this mark: "}, [PROMPT_TYPE] = {"Read as type: ", "type "},
};

static void drop_offers(struct prompt *prompt)
{
	CW_EACH (offer, &prompt->offers)
		free(*offer);
	prompt->offers.count = prompt->next_offer = 0;
}

void prompt_deinit(struct prompt *prompt)
{
	drop_offers(prompt);
	CW_VECTOR_DEINIT(&prompt->offers);
	for (size_t i = 0; i < PROMPT_KINDS; i++) {
		CW_EACH (line, &prompt->history[i])
			free(*line);
		CW_VECTOR_DEINIT(&prompt->history[i]);
	}
	cw_text_deinit(&prompt->text);
}

static void replace(struct prompt *prompt, size_t from, size_t to, const char *with)
{
	char *rest = cw_copy(cw_text_string(&prompt->text) + to);
	cw_text_truncate(&prompt->text, from);
	cw_text_printf(&prompt->text, "%s%s", with, rest);
	prompt->at = from + strlen(with);
	free(rest);
}

void prompt_open(struct browser *browser, enum prompt_kind kind)
{
	struct prompt *prompt = &browser->prompt;
	const struct view *list = browser_list(browser);
	prompt->kind = kind;
	prompt->recalled = prompt->history[kind].count;
	prompt->start_line = list ? list->cursor : 0;
	replace(prompt, 0, prompt->text.length, kind == PROMPT_FILTER && list ? cw_or_empty(list->filter) : "");
}

static void keep_offer(void *context, const char *word)
{
	enum { MOST_OFFERS = 5000 };
	struct prompt *prompt = context;
	if (prompt->offers.count < MOST_OFFERS)
		CW_PUSH(&prompt->offers, cw_copy(word));
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void gather_offers(struct browser *browser)
{
	struct prompt *prompt = &browser->prompt;
	const char *command = kinds[prompt->kind].command;
	char *line = cw_new_string("%s%.*s", command, (int)prompt->at, cw_text_string(&prompt->text));
	prompt->offer_start = cw_command_complete(browser->session, line, keep_offer, prompt) - strlen(command);
	free(line);
	cw_sort(prompt->offers.items, prompt->offers.count, sizeof *prompt->offers.items, by_text);
	size_t kept = 0;
	CW_EACH (offer, &prompt->offers)
		if (kept && strcmp(prompt->offers.items[kept - 1], *offer) == 0)
			free(*offer);
		else
			prompt->offers.items[kept++] = *offer;
	prompt->offers.count = kept;
}

/* The first Tab takes what all offers share; further ones go through them. */
static void complete(struct browser *browser)
{
	struct prompt *prompt = &browser->prompt;
	if (prompt->offers.count) {
		replace(prompt, prompt->offer_start, prompt->at,
			prompt->offers.items[prompt->next_offer++ % prompt->offers.count]);
		return;
	}
	gather_offers(browser);
	if (!prompt->offers.count)
		return;
	const char *first = prompt->offers.items[0], *last = prompt->offers.items[prompt->offers.count - 1];
	size_t shared = 0;
	while (first[shared] && first[shared] == last[shared])
		shared++;
	while ((first[shared] & 0xc0) == 0x80 && shared)
		shared--;
	bool is_command = prompt->offers.count == 1 && prompt->kind == PROMPT_COMMAND && !prompt->offer_start;
	char *word = cw_new_string("%.*s%s", (int)shared, first, is_command ? " " : "");
	if (shared >= prompt->at - prompt->offer_start)
		replace(prompt, prompt->offer_start, prompt->at, word);
	free(word);
	if (prompt->offers.count == 1)
		drop_offers(prompt);
}

/* The few commands that are about the browser itself. */
static void run_command(struct browser *browser, const char *line)
{
	struct cw_arena arena = {0};
	struct cw_words words = {0};
	struct cw_error error = {0};
	size_t count = cw_words_split(line, &arena, &words, &error) ? words.list.count : 0;
	const char *name = count ? words.list.items[0].text : "",
		   *argument = count > 1 ? words.list.items[1].text : NULL;
	if (strcasecmp(name, "q") == 0 || strcasecmp(name, "quit") == 0 || strcasecmp(name, "exit") == 0)
		browser_quit(browser);
	else if (strcasecmp(name, "keys") == 0)
		help_open(browser);
	else if (strcasecmp(name, "trail") == 0 && argument)
		trail_save(browser, argument, count > 2 && strcasecmp(words.list.items[2].text, "--overwrite") == 0);
	else if (strcasecmp(name, "theme") == 0 && argument)
		browser_set_theme(browser, argument, &error);
	else if (strcasecmp(name, "trail") == 0 || strcasecmp(name, "theme") == 0)
		cw_error_set(&error, CW_USAGE, "usage: trail FILE [--overwrite], or theme NAME");
	else if (count)
		trail_open(browser, "%s", line);
	if (error.status)
		browser_say(browser, true, "%s", error.message);
	CW_VECTOR_DEINIT(&words.list);
	cw_arena_deinit(&arena);
}

static void mark_place(struct browser *browser, const char *name, struct cw_arena *arena)
{
	const struct step *step = &browser->trail.items[browser->step];
	uint64_t addr = browser->selection.addr;
	const char *command = browser->focus != PANE_INSPECTOR || !step->is_replayable
				      ? cw_arena_format(arena, "go 0x%" PRIx64, addr)
			      : addr ? cw_arena_format(arena, "%s --at 0x%" PRIx64, step->command, addr)
				     : step->command;
	tasks_start(browser, (struct task){TASK_QUIET},
		    cw_arena_format(arena, "mark %s%s %s", *name ? "" : "--numbered ",
				    cw_quoted(arena, *name ? name : step->title), cw_quoted(arena, command)));
}

static void accept_line(struct browser *browser, enum prompt_kind kind)
{
	struct prompt *prompt = &browser->prompt;
	struct cw_arena arena = {0};
	const char *line = cw_text_string(&prompt->text);
	if (*line)
		CW_PUSH(&prompt->history[kind], cw_copy(line));
	if (kind == PROMPT_COMMAND)
		run_command(browser, line);
	else if (kind == PROMPT_GO && *line)
		trail_open(browser, "go %s", line);
	else if (kind == PROMPT_TYPE && *line)
		trail_open(browser, "print (%s *)0x%" PRIx64, line, browser->selection.addr);
	else if (kind == PROMPT_MARK && browser->trail.count)
		mark_place(browser, line, &arena);
	cw_arena_deinit(&arena);
}

static size_t step_from(const struct prompt *prompt, int direction)
{
	size_t at = prompt->at;
	while (direction < 0 ? at : at < prompt->text.length)
		if ((prompt->text.bytes[at += direction] & 0xc0) != 0x80)
			break;
	return at;
}

static void edit(struct prompt *prompt, int key)
{
	enum { CTRL_A = 1, CTRL_E = 5, CTRL_U = 21, CTRL_W = 23 };
	struct cw_text typed = {0};
	size_t word = step_from(prompt, -1), count = prompt->history[prompt->kind].count;
	while (word && prompt->text.bytes[word - 1] != ' ')
		word--;
	if (key == PRESS_LEFT || key == PRESS_RIGHT) {
		prompt->at = step_from(prompt, key == PRESS_LEFT ? -1 : 1);
	} else if (key == PRESS_HOME || key == CTRL_A || key == PRESS_END || key == CTRL_E) {
		prompt->at = key == PRESS_HOME || key == CTRL_A ? 0 : prompt->text.length;
	} else if (key == PRESS_BACKSPACE || key == CTRL_U || key == CTRL_W) {
		replace(prompt, key == CTRL_U ? 0 : key == CTRL_W ? word : step_from(prompt, -1), prompt->at, "");
	} else if (key == PRESS_DELETE) {
		replace(prompt, prompt->at, step_from(prompt, 1), "");
	} else if (key == PRESS_UP ? prompt->recalled : key == PRESS_DOWN && prompt->recalled < count) {
		prompt->recalled += key == PRESS_UP ? -1 : 1;
		replace(prompt, 0, prompt->text.length,
			prompt->recalled < count ? prompt->history[prompt->kind].items[prompt->recalled] : "");
	} else if (key >= ' ' && key < PRESS_UP && prompt->text.length < CW_LIMIT_COMMAND_BYTES) {
		cw_text_add_character(&typed, key);
		replace(prompt, prompt->at, prompt->at, typed.bytes);
	}
	cw_text_deinit(&typed);
}

void prompt_press(struct browser *browser, int key)
{
	struct prompt *prompt = &browser->prompt;
	enum prompt_kind kind = prompt->kind;
	struct view *list = browser_list(browser);
	bool is_dropped =
		key == PRESS_ESCAPE || key == PRESS_CANCEL || (key == PRESS_BACKSPACE && !prompt->text.length);
	if (key == PRESS_TAB) {
		if (kinds[kind].command)
			complete(browser);
		return;
	}
	drop_offers(prompt);
	if (key == PRESS_ENTER || is_dropped)
		prompt->kind = PROMPT_NONE;
	if (key == PRESS_ENTER) {
		accept_line(browser, kind);
		return;
	}
	if (is_dropped)
		replace(prompt, 0, prompt->text.length, "");
	else
		edit(prompt, key);
	if (list && kind == PROMPT_FILTER)
		view_set_filter(list, cw_text_string(&prompt->text));
	if (list && kind == PROMPT_SEARCH)
		view_start_search(list, cw_text_string(&prompt->text), list->cursor = prompt->start_line, 1);
}

void prompt_draw(struct browser *browser, int y)
{
	struct prompt *prompt = &browser->prompt;
	struct canvas *canvas = &browser->canvas;
	const char *text = cw_text_string(&prompt->text);
	int x = 1 + canvas_text(canvas, 1, y, canvas->width, ROLE_KEY, kinds[prompt->kind].label);
	size_t start = prompt->at - CW_MIN(prompt->at, (size_t)CW_MAX(canvas->width - x - 2, 1));
	while ((text[start] & 0xc0) == 0x80)
		start++;
	x += canvas_raw(canvas, x, y, canvas->width, CW_ROLE_PLAIN, "%.*s",
			(int)(prompt->at - CW_MIN(start, prompt->at)), text + start);
	canvas->cursor_x = x;
	canvas->cursor_y = y;
	canvas_raw(canvas, x, y, canvas->width, CW_ROLE_PLAIN, "%s", text + prompt->at);
	char *name = cw_new_string("%.*s", (int)strcspn(text, " "), text);
	const struct cw_command *command = prompt->kind == PROMPT_COMMAND ? cw_command_named(name) : NULL;
	free(name);
	if (prompt->offers.count || command)
		canvas_fill(canvas, (struct area){0, y - 1, canvas->width, 1}, CW_ROLE_PLAIN, " ");
	if (command && !prompt->offers.count)
		canvas_raw(canvas, 1, y - 1, canvas->width - 2, CW_ROLE_DIM, "%s %s  (%s)", command->name,
			   command->usage, command->help);
	size_t first = prompt->next_offer ? (prompt->next_offer - 1) % prompt->offers.count : 0;
	x = 1;
	for (size_t i = first; i < prompt->offers.count && x < canvas->width; i++)
		x += 2 + canvas_raw(canvas, x, y - 1, canvas->width,
				    prompt->next_offer && i == first ? ROLE_FOCUS : CW_ROLE_DIM, "%s",
				    prompt->offers.items[i]);
}
