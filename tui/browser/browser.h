/* The interactive browser. */
#ifndef TUI_BROWSER_BROWSER_H
#define TUI_BROWSER_BROWSER_H

#include "session/session.h"

struct browser_options {
	const char *theme; /* a name or a file; NULL for the user's setting */
	bool ascii;
	bool no_mouse;
};

/* Takes over the terminal until the user quits, and restores it. False, with the reason, if it cannot start. */
bool browser_run(struct cw_session *session, const struct browser_options *options, struct cw_error *error);

#endif
