/* The program's arguments. */
#ifndef TUI_CLI_OPTIONS_H
#define TUI_CLI_OPTIONS_H

#include "browser/browser.h"
#include "pages/format.h"

struct options {
	const char *dump;
	const char *baseline; /* an earlier dump, or NULL */
	const char *command;  /* as one line; NULL if none was given */
	const char *command_file, *output_file;
	int pid;		  /* of the process to capture, or 0 */
	const char *capture_file; /* where `capture` puts it; NULL with --pid */
	bool saves_all_files;
	bool overwrite, append;
	bool wants_help, wants_version, has_format;
	struct cw_settings settings;
	struct cw_print_options print;
	struct browser_options browser;
	struct cw_arena arena;
};

/* The program's own options may stand anywhere. After a command's name, any that it takes, or any other, is its own. */
bool options_parse(struct options *options, char **arguments, struct cw_error *error);
void options_deinit(struct options *options);
bool options_dump_is_piped(const struct options *options);
void options_print_help(FILE *stream);

#endif
