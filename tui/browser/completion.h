/* What Tab offers at the prompt. The first Tab takes what all offers share; further ones go through them. */
#ifndef TUI_BROWSER_COMPLETION_H
#define TUI_BROWSER_COMPLETION_H

#include "browser/canvas.h"
#include "browser/line_editor.h"

struct completion {
	CW_VECTOR(char *) offers; /* sorted */
	size_t start;		  /* of the word that they replace */
	size_t taken;		  /* how many have been put in the line so far */
};

/* Leaves it ready for another word. */
void completion_deinit(struct completion *completion);
/* The line is completed as if `prefix` stood before it. */
void completion_advance(struct completion *completion, struct cw_session *session, const char *prefix,
			struct line_editor *editor);
void completion_draw(const struct completion *completion, struct canvas *canvas, int y);

#endif
