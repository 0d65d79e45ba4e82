/* The browser as the sum of its parts. Each part's header says what it offers. */
#ifndef TUI_BROWSER_STATE_H
#define TUI_BROWSER_STATE_H

#include "browser/browser.h"
#include "browser/hex_pane.h"
#include "browser/layout.h"
#include "browser/map_pane.h"
#include "browser/preview_pane.h"
#include "browser/prompt.h"
#include "browser/settings.h"
#include "browser/status.h"
#include "browser/tasks.h"
#include "browser/trail.h"
#include "browser/tree_pane.h"
#include "browser/view.h"

struct browser {
	struct cw_session *session;
	struct cw_runtime *runtime;
	struct cw_text identity; /* the dump and its VM, for the heading */
	struct settings settings;
	bool is_quitting;

	/* The focused pane writes the selection, and the others follow it unless they are pinned. */
	enum pane focus;
	struct cw_selection selection;
	bool is_pinned[PANE_COUNT];

	struct tree_pane tree;
	struct trail trail; /* the inspector shows its current step */
	struct preview_pane preview;
	struct map_pane map;
	struct hex_pane hex;
	struct prompt prompt;
	struct status status;

	struct tasks tasks;
	struct cw_deferral unexplained; /* what drawing could not explain without waiting */

	struct layout layout;
	struct canvas canvas;
	struct cw_text clipboard; /* still to be sent to the terminal */
};

/* NULL, with the reason, if the theme that was asked for cannot be loaded. */
struct browser *browser_create(struct cw_session *session, const struct browser_options *options,
			       struct cw_error *error);
void browser_destroy(struct browser *browser);
/* Unless a file is being written: then it says so, once. */
void browser_quit(struct browser *browser);

/* Whether pictures can go by colour alone. Else they are made of letters. */
bool browser_can_paint(const struct browser *browser);

/* The view of the focused pane; NULL if it is no list, or has none yet. */
struct view *browser_list(const struct browser *browser);
void browser_focus(struct browser *browser, enum pane pane);
/* Hides a pane that stands apart, or gives one that does not a place of its own. */
void browser_switch_pane(struct browser *browser, enum pane pane);
void browser_select(struct browser *browser, struct cw_selection selection);
void browser_select_cursor(struct browser *browser);

/* Starts whatever work the panes still lack, and ends that for pages which were left. */
void browser_resume(struct browser *browser);
/* Does a little of what needs no thread. True if there is more. */
bool browser_work(struct browser *browser);

#endif
