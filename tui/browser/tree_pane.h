/* The tree of loaders, packages and classes. */
#ifndef TUI_BROWSER_TREE_PANE_H
#define TUI_BROWSER_TREE_PANE_H

#include "browser/pane.h"

struct tree_pane {
	struct view *view; /* NULL until it is loaded */
};

void tree_pane_deinit(struct tree_pane *tree);
/* Starts the command whose page is to be the tree. */
void tree_pane_load(struct browser *browser, const char *command);

#endif
