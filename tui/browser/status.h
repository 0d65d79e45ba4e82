/* The line beneath the panes: a message if there is one, or else what is under the cursor and what is running. */
#ifndef TUI_BROWSER_STATUS_H
#define TUI_BROWSER_STATUS_H

#include "base/text.h"
#include "corewalk.h"

struct browser;

struct status {
	struct cw_text message; /* lasts until the next key */
	bool is_complaint;
};

void status_deinit(struct status *status);
void status_clear(struct status *status);
void status_say(struct status *status, const char *format, ...) __attribute__((format(printf, 2, 3)));
void status_complain(struct status *status, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* A complaint, unless the user cancelled the work. */
void status_tell_error(struct status *status, const struct cw_error *error);
void status_draw(struct browser *browser, int y);

#endif
