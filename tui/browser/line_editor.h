/* One line of UTF-8 text with a caret, and the keys that edit it. */
#ifndef TUI_BROWSER_LINE_EDITOR_H
#define TUI_BROWSER_LINE_EDITOR_H

#include "base/text.h"

struct line_editor {
	struct cw_text text;
	size_t caret; /* in bytes */
};

void line_editor_deinit(struct line_editor *editor);
/* Each leaves the caret after the new text. */
void line_editor_replace(struct line_editor *editor, size_t from, size_t to, const char *with);
void line_editor_set(struct line_editor *editor, const char *text);
/* Ignores a key that has no meaning here. */
void line_editor_press(struct line_editor *editor, int key);

static inline bool is_continuation_byte(char byte)
{
	return (byte & 0xc0) == 0x80;
}

#endif
