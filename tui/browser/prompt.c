#include "browser/prompt.h"

#include "base/scope.h"
#include "browser/answers.h"
#include "browser/state.h"

static const struct question {
	const char *label;
	const char *completes_as; /* what Tab takes to stand before the line; NULL if Tab does nothing */
	void (*on_edit)(struct browser *browser, const char *line);
	void (*on_enter)(struct browser *browser, const char *line);
} questions[PROMPT_KINDS] = {
	[PROMPT_COMMAND] = {":", .completes_as = "", .on_enter = answer_command},
	[PROMPT_GO] = {"Go to: ", .completes_as = "go ", .on_enter = answer_go},
	[PROMPT_SEARCH] = {"Search: ", .on_edit = answer_search},
	[PROMPT_FILTER] = {"Filter: ", .on_edit = answer_filter},
	[PROMPT_MARK] = {"Name this mark: ", .on_enter = answer_mark},
	[PROMPT_TYPE] = {"Read as type: ", .completes_as = "type ", .on_enter = answer_type},
};

void prompt_deinit(struct prompt *prompt)
{
	for (size_t kind = 0; kind < PROMPT_KINDS; kind++) {
		CW_EACH (line, &prompt->history[kind])
			free(*line);
		CW_VECTOR_DEINIT(&prompt->history[kind]);
	}
	completion_deinit(&prompt->completion);
	line_editor_deinit(&prompt->editor);
}

void prompt_open(struct browser *browser, enum prompt_kind kind)
{
	struct prompt *prompt = &browser->prompt;
	const struct view *list = browser_list(browser);
	prompt->kind = kind;
	prompt->recalled = prompt->history[kind].count;
	prompt->start_line = list ? list->cursor : 0;
	line_editor_set(&prompt->editor, kind == PROMPT_FILTER && list ? cw_or_empty(list->filter) : "");
}

static void recall(struct prompt *prompt, bool is_older)
{
	size_t count = prompt->history[prompt->kind].count;
	if (prompt->recalled == (is_older ? 0 : count))
		return;

	prompt->recalled += is_older ? -1 : 1;
	bool is_new_line = prompt->recalled == count;
	line_editor_set(&prompt->editor, is_new_line ? "" : prompt->history[prompt->kind].items[prompt->recalled]);
}

static void accept_line(struct browser *browser)
{
	struct prompt *prompt = &browser->prompt;
	const struct question *question = &questions[prompt->kind];
	const char *line = cw_text_string(&prompt->editor.text);
	if (*line)
		CW_PUSH(&prompt->history[prompt->kind], cw_copy(line));

	prompt->kind = PROMPT_NONE;
	if (question->on_enter)
		question->on_enter(browser, line);
}

void prompt_press(struct browser *browser, int key)
{
	struct prompt *prompt = &browser->prompt;
	const struct question *question = &questions[prompt->kind];
	if (key == PRESS_TAB) {
		if (question->completes_as)
			completion_advance(&prompt->completion, browser->session, question->completes_as,
					   &prompt->editor);
		return;
	}

	completion_deinit(&prompt->completion);
	if (key == PRESS_ENTER) {
		accept_line(browser);
		return;
	}

	bool backs_out = key == PRESS_BACKSPACE && !prompt->editor.text.length;
	if (key == PRESS_ESCAPE || key == PRESS_CANCEL || backs_out) {
		prompt->kind = PROMPT_NONE;
		line_editor_set(&prompt->editor, "");
	} else if (key == PRESS_UP || key == PRESS_DOWN) {
		recall(prompt, key == PRESS_UP);
	} else {
		line_editor_press(&prompt->editor, key);
	}
	if (question->on_edit)
		question->on_edit(browser, cw_text_string(&prompt->editor.text));
}

/* A long line loses its start, so that the caret stays in sight. */
static void draw_editor(const struct line_editor *editor, struct canvas *canvas, int x, int y)
{
	const char *text = cw_text_string(&editor->text);
	size_t room = CW_MAX(canvas->width - x - 2, 1);
	size_t start = editor->caret - CW_MIN(editor->caret, room);
	while (start < editor->caret && is_continuation_byte(text[start]))
		start++;

	x += canvas_raw(canvas, x, y, canvas->width, CW_ROLE_PLAIN, "%.*s", (int)(editor->caret - start), text + start);
	canvas->cursor_x = x;
	canvas->cursor_y = y;
	canvas_raw(canvas, x, y, canvas->width, CW_ROLE_PLAIN, "%s", text + editor->caret);
}

/* NULL if no command is being typed. */
static const struct cw_command *typed_command(const struct prompt *prompt)
{
	const char *text = cw_text_string(&prompt->editor.text);
	CW_SCOPED_MEMORY char *name = cw_new_string("%.*s", (int)strcspn(text, " "), text);
	return prompt->kind == PROMPT_COMMAND ? cw_command_named(name) : NULL;
}

void prompt_draw(const struct prompt *prompt, struct canvas *canvas, int y)
{
	int label_width = canvas_text(canvas, 1, y, canvas->width, ROLE_KEY, questions[prompt->kind].label);
	draw_editor(&prompt->editor, canvas, 1 + label_width, y);

	const struct cw_command *command = typed_command(prompt);
	bool has_offers = prompt->completion.offers.count;
	if (!has_offers && !command)
		return;

	canvas_fill(canvas, (struct area){0, y - 1, canvas->width, 1}, CW_ROLE_PLAIN, " ");
	if (has_offers)
		completion_draw(&prompt->completion, canvas, y - 1);
	else
		canvas_raw(canvas, 1, y - 1, canvas->width - 2, CW_ROLE_DIM, "%s %s  (%s)", command->name,
			   command->usage, command->help);
}
