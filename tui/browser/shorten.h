/* Ways to fit a text into a narrow place that leave every name in it whole. The text must be escaped already. */
#ifndef TUI_BROWSER_SHORTEN_H
#define TUI_BROWSER_SHORTEN_H

#include "browser/canvas.h"

/* The one way of abbreviating: java.util.Map$Entry becomes Map$Entry, and a hidden class loses its address. */
void shorten_names(struct cw_text *text, enum cw_role role);
/* "Name.java:155" becomes ":155", since the frame beside it has the name. */
void shorten_place(struct cw_text *text);

/*
 * Ends it with an ellipsis between two words, or anywhere within quotes, if it is wider than `room`. False, with the
 * text unchanged, if that would leave less than its first `kept` bytes, or nothing.
 */
bool shorten_at_word(struct cw_text *text, int room, size_t kept, const struct canvas *canvas);
/* Puts an ellipsis in place of all but the first bytes. */
void shorten_after(struct cw_text *text, size_t kept, const struct canvas *canvas);
/* How many bytes of a name go on a row of `room` columns, so that it breaks between its parts. At least a character. */
size_t name_break(const char *name, int room);

/* As canvas_raw, but what does not fit is shortened in those ways before it is cut. */
int draw_shortened(struct canvas *canvas, int x, int y, int room, unsigned role, const char *raw);

#endif
