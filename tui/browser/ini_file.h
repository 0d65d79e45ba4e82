/* Settings and themes as people type them: with quotes, comments after a value, and spaces pasted from the web. */
#ifndef TUI_BROWSER_INI_FILE_H
#define TUI_BROWSER_INI_FILE_H

#include <stdbool.h>
#include <stdio.h>

/* False, having changed nothing, if it cannot use the line. It may then be offered the value in a plainer form. */
typedef bool ini_file_take(void *context, const char *section, const char *name, const char *value);

/* The first line that was of no use, or 0. `cause` is NULL if `take` refused it. */
struct ini_flaw {
	int line;
	const char *cause;
	char refused[80]; /* then the start of its "name = value" */
};
struct ini_flaw ini_file_read(FILE *stream, ini_file_take *take, void *context);

#endif
