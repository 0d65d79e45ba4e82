/* How many columns of a terminal escaped text takes. */
#ifndef CW_PAGES_WIDTH_H
#define CW_PAGES_WIDTH_H

#include <wchar.h>

/* Steps over one character. One that the locale has no width for becomes a question mark. */
wchar_t cw_next_character(const char **text, int *width);
int cw_text_width(const char *text);

#endif
