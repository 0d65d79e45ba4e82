/* What the program says on standard error. */
#ifndef TUI_CLI_MESSAGES_H
#define TUI_CLI_MESSAGES_H

#include "corewalk.h"

/* One line, escaped, since it may quote the dump. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Says the error, and returns its exit status. */
enum cw_status say_error(const struct cw_error *error);

#endif
