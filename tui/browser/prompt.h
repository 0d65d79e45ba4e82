/* The question at the foot of the screen, with its history. */
#ifndef TUI_BROWSER_PROMPT_H
#define TUI_BROWSER_PROMPT_H

#include "browser/completion.h"

struct browser;

enum prompt_kind {
	PROMPT_NONE,
	PROMPT_COMMAND,
	PROMPT_GO,
	PROMPT_SEARCH,
	PROMPT_FILTER,
	PROMPT_MARK,
	PROMPT_TYPE,
	PROMPT_KINDS
};

struct prompt {
	enum prompt_kind kind;
	struct line_editor editor;
	struct completion completion;
	uint64_t start_line; /* the list's cursor when it opened, from which each letter of a search starts anew */

	CW_VECTOR(char *) history[PROMPT_KINDS];
	size_t recalled; /* a place in this kind's history; its count for a new line */
};

void prompt_deinit(struct prompt *prompt);
void prompt_open(struct browser *browser, enum prompt_kind kind);
void prompt_press(struct browser *browser, int key);
/* May cover the line above too. */
void prompt_draw(const struct prompt *prompt, struct canvas *canvas, int y);

static inline bool prompt_is_open(const struct prompt *prompt)
{
	return prompt->kind != PROMPT_NONE;
}

#endif
