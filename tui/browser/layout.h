/* Where each pane stands, and what else on the screen can be clicked. */
#ifndef TUI_BROWSER_LAYOUT_H
#define TUI_BROWSER_LAYOUT_H

#include "browser/pane.h"

enum { HEAD_ROWS = 2, FOOT_ROWS = 2 };

struct hot_spot {
	struct area area;
	enum { SPOT_PANE_TITLE, SPOT_TRAIL_STEP } kind;
	size_t target; /* the pane, or the step */
};

struct layout {
	bool is_zoomed;

	/* Panes that have no room of their own take turns in the middle. */
	bool is_apart[PANE_COUNT];
	enum pane middle;
	struct area areas[PANE_COUNT]; /* inside the borders; empty for one that is hidden */
	CW_VECTOR(struct hot_spot) hot_spots;
};

void layout_deinit(struct layout *layout);
void layout_arrange(struct layout *layout, int width, int height, enum pane focus);
/* PANE_COUNT if there is none. */
enum pane layout_pane_at(const struct layout *layout, int x, int y);

static inline bool layout_shows(const struct layout *layout, enum pane pane)
{
	return layout->areas[pane].width != 0;
}

#endif
