#include "browser/line_editor.h"

#include "base/alloc.h"
#include "base/limits.h"
#include "base/scope.h"
#include "browser/keys.h"

void line_editor_deinit(struct line_editor *editor)
{
	cw_text_deinit(&editor->text);
}

void line_editor_replace(struct line_editor *editor, size_t from, size_t to, const char *with)
{
	CW_SCOPED_MEMORY char *rest = cw_copy(cw_text_string(&editor->text) + to);
	cw_text_truncate(&editor->text, from);
	cw_text_printf(&editor->text, "%s%s", with, rest);
	editor->caret = from + strlen(with);
}

void line_editor_set(struct line_editor *editor, const char *text)
{
	line_editor_replace(editor, 0, editor->text.length, text);
}

static size_t previous_character(const struct line_editor *editor)
{
	size_t at = editor->caret ? editor->caret - 1 : 0;
	while (at && is_continuation_byte(editor->text.bytes[at]))
		at--;
	return at;
}

static size_t next_character(const struct line_editor *editor)
{
	size_t at = CW_MIN(editor->caret + 1, editor->text.length);
	while (at < editor->text.length && is_continuation_byte(editor->text.bytes[at]))
		at++;
	return at;
}

static size_t previous_word(const struct line_editor *editor)
{
	size_t at = previous_character(editor);
	while (at && editor->text.bytes[at - 1] != ' ')
		at--;
	return at;
}

static void type(struct line_editor *editor, int key)
{
	bool is_character = key >= ' ' && key < PRESS_UP;
	if (!is_character || editor->text.length >= CW_LIMIT_COMMAND_BYTES)
		return;

	CW_SCOPED(cw_text_deinit) struct cw_text typed = {0};
	cw_text_add_character(&typed, key);
	line_editor_replace(editor, editor->caret, editor->caret, typed.bytes);
}

void line_editor_press(struct line_editor *editor, int key)
{
	switch (key) {
	case PRESS_LEFT:
		editor->caret = previous_character(editor);
		break;
	case PRESS_RIGHT:
		editor->caret = next_character(editor);
		break;
	case PRESS_HOME:
	case PRESS_CONTROL('A'):
		editor->caret = 0;
		break;
	case PRESS_END:
	case PRESS_CONTROL('E'):
		editor->caret = editor->text.length;
		break;
	case PRESS_BACKSPACE:
		line_editor_replace(editor, previous_character(editor), editor->caret, "");
		break;
	case PRESS_CONTROL('W'):
		line_editor_replace(editor, previous_word(editor), editor->caret, "");
		break;
	case PRESS_CONTROL('U'):
		line_editor_replace(editor, 0, editor->caret, "");
		break;
	case PRESS_DELETE:
		line_editor_replace(editor, editor->caret, next_character(editor), "");
		break;
	default:
		type(editor, key);
	}
}
