/* The files that a user asks to have written. None may be one that is being read. */
#ifndef CW_PAGES_OUTPUTS_H
#define CW_PAGES_OUTPUTS_H

#include "base/files.h"
#include "session/session.h"

struct cw_inputs {
	const char *dump;
	const struct cw_settings *settings;
	const char *commands;		/* the file that they come from, or NULL */
	_Atomic(const char *) baseline; /* or NULL */
};

/* Whoever reads commands from a file sets `commands`, before running any. */
struct cw_inputs *cw_session_inputs(struct cw_session *session);

/* False, saying so, if the path is one of the inputs. */
bool cw_output_is_allowed(const char *path, const struct cw_inputs *inputs, struct cw_error *error);
bool cw_output_open(struct cw_new_file *file, const char *path, bool may_replace, const struct cw_inputs *inputs,
		    struct cw_error *error);

#endif
