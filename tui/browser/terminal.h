/* The only code that knows ncurses. */
#ifndef TUI_BROWSER_TERMINAL_H
#define TUI_BROWSER_TERMINAL_H

#include "browser/canvas.h"
#include "browser/keys.h"

/* From here until terminal_stop, a fatal signal or an exit restores the terminal too. */
bool terminal_start(bool uses_mouse, struct cw_error *error);
void terminal_stop(void);
void terminal_size(int *width, int *height);
bool terminal_has_few_colours(void);
void terminal_show(const struct canvas *canvas, const struct theme *theme);
/* False if no key is waiting. */
bool terminal_read(struct press *press);
/* By OSC 52, which nothing confirms. */
void terminal_copy(const char *text);
/* By a clock that never goes back. */
int64_t terminal_milliseconds(void);

#endif
