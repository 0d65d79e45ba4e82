/* What every pane does. Keys, clicks and the screen reach the panes through this table. */
#ifndef TUI_BROWSER_PANE_H
#define TUI_BROWSER_PANE_H

#include <inttypes.h>

#include "browser/keys.h"
#include "browser/view.h"

struct pane_ops {
	/* The rows that it shows. Only lists have this. */
	struct view *(*list)(const struct browser *browser);
	/* A pane that is not shown is a tab, with little room. */
	void (*add_title)(const struct browser *browser, bool is_shown, struct cw_text *text);
	void (*draw)(struct browser *browser, struct area area);
	/* Optional: catches up with a selection that another pane made. */
	void (*show_selection)(struct browser *browser, const struct cw_selection *before);
	/* Optional: the command whose page previews what is under the cursor, or NULL. It lasts until the next call. */
	const char *(*preview)(const struct browser *browser);

	/* The rest are called only while it has the focus. A move is an action such as DO_UP or DO_LAST. */
	/* Optional: does an action in its own way. False leaves it to the table of actions. */
	bool (*take_action)(struct browser *browser, enum action action);
	void (*move)(struct browser *browser, enum action move);
	void (*click)(struct browser *browser, int x, int y);
	void (*follow)(struct browser *browser);
	/* Optional. Counts from 0; false if it drew no such link. */
	bool (*follow_number)(struct browser *browser, size_t index);
	/* For the status line. */
	void (*describe_cursor)(struct browser *browser, struct cw_text *text);
};

extern const struct pane_ops tree_pane_ops, inspector_pane_ops, preview_pane_ops, map_pane_ops, hex_pane_ops;
extern const struct pane_ops *const panes[PANE_COUNT];

/* NULL if the pane is no list, or has none yet. */
struct view *pane_list(const struct browser *browser, enum pane pane);
bool pane_follows_selection(const struct browser *browser, enum pane pane);

#endif
