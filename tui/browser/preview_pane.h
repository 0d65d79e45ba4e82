/* The page that Enter would open, shown beside the row that leads to it. */
#ifndef TUI_BROWSER_PREVIEW_PANE_H
#define TUI_BROWSER_PREVIEW_PANE_H

#include "browser/pane.h"

struct preview_pane {
	char *asked;	  /* the command that was last started; NULL if the row has none */
	int64_t asked_at; /* in milliseconds */
	bool is_answered;

	/* The last answer, which stays for a moment after the cursor has left, so that the pane does not flash. */
	struct view *view;
	struct cw_error error; /* if there is no view */
};

void preview_pane_deinit(struct preview_pane *preview);

#endif
