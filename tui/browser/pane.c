#include "browser/pane.h"

#include "browser/state.h"

const struct pane_ops *const panes[PANE_COUNT] = {
	[PANE_TREE] = &tree_pane_ops,	    [PANE_INSPECTOR] = &inspector_pane_ops,
	[PANE_PREVIEW] = &preview_pane_ops, [PANE_MAP] = &map_pane_ops,
	[PANE_HEX] = &hex_pane_ops,
};

struct view *pane_list(const struct browser *browser, enum pane pane)
{
	return panes[pane]->list ? panes[pane]->list(browser) : NULL;
}

bool pane_follows_selection(const struct browser *browser, enum pane pane)
{
	return pane != browser->focus && !browser->is_pinned[pane];
}
