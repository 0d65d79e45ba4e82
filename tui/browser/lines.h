/* The lines of a file that a person wrote. */
#ifndef TUI_BROWSER_LINES_H
#define TUI_BROWSER_LINES_H

#include <stdio.h>

#include "base/text.h"

enum line_outcome { LINE_READ, LINE_END, LINE_TOO_LONG, LINE_NOT_TEXT };

/* Replaces `line` with the next one, less its end, which is LF, CR or both. */
enum line_outcome line_read(FILE *input, struct cw_text *line);

#endif
