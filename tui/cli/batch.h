/* Running commands without the browser. */
#ifndef TUI_CLI_BATCH_H
#define TUI_CLI_BATCH_H

#include "base/files.h"
#include "cli/options.h"

struct batch {
	const struct options *options;
	FILE *input; /* NULL for a single command */
	FILE *output;
	struct cw_new_file new_file;
};

/* Opens the command and output files, so that a mistake in either is told before a long unpacking. */
bool batch_open(struct batch *batch, const struct options *options, struct cw_error *error);
/* Goes on past a command that fails, and returns the worst exit status. */
enum cw_status batch_run(struct batch *batch, struct cw_session *session);
/* Returns `status`, or CW_FAILED if the output could not be kept. */
enum cw_status batch_close(struct batch *batch, enum cw_status status, bool keep_output);

#endif
