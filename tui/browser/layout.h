/* Where each pane stands, and what else on the screen can be clicked. */
#ifndef TUI_BROWSER_LAYOUT_H
#define TUI_BROWSER_LAYOUT_H

#include "browser/page_kinds.h"
#include "browser/pane.h"

enum { HEAD_ROWS = 2, FOOT_ROWS = 2 };

struct hot_spot {
	struct area area;
	enum { SPOT_PANE_TITLE, SPOT_PANE_SWITCH, SPOT_TRAIL_STEP } kind;
	size_t target; /* the pane, or the step */
};

/* Of the middle. */
enum side { SIDE_NONE, SIDE_LEFT, SIDE_RIGHT, SIDE_BOTTOM };

/* What the user has asked for one pane. All zero leaves it to the layout. */
struct pane_wish {
	enum { WISH_NONE, WISH_APART, WISH_HIDDEN } place;
	double share; /* of the screen's width, or at the bottom of its height */
};

struct layout {
	bool is_zoomed;
	struct pane_wish wishes[ROOM_KINDS][PANE_COUNT];
	enum pane dragged; /* whose border the mouse holds; PANE_COUNT if none */

	/* As last arranged. Panes that have no side of their own take turns in the middle, except the preview. */
	enum room room;
	int width, height;
	enum side sides[PANE_COUNT];
	enum pane middle;
	struct area areas[PANE_COUNT]; /* inside the borders; empty for one that is hidden */
	CW_VECTOR(struct hot_spot) hot_spots;
};

void layout_init(struct layout *layout);
void layout_deinit(struct layout *layout);

/* Places all but the preview. A pinned pane stays in sight whatever the page. */
void layout_arrange(struct layout *layout, int width, int height, enum room room, enum pane focus,
		    const bool is_pinned[PANE_COUNT]);
/* Takes its room from the middle: at the side if that leaves the width that is needed, and else beneath. */
void layout_add_preview(struct layout *layout, int needed_width, int needed_height);

/* Each gives PANE_COUNT if there is none. The border is the one that faces the middle. */
enum pane layout_pane_at(const struct layout *layout, int x, int y);
enum pane layout_border_at(const struct layout *layout, int x, int y);

/* These hold for every page that gets the same kind of room as this one. */
void layout_switch(struct layout *layout, enum pane pane);
/* By a number of steps, which may be negative. The middle grows at a neighbour's cost; false if it has none. */
bool layout_grow(struct layout *layout, enum pane pane, int steps);
void layout_drag_to(struct layout *layout, int x, int y);

static inline bool layout_shows(const struct layout *layout, enum pane pane)
{
	return layout->areas[pane].width != 0;
}

static inline bool layout_is_apart(const struct layout *layout, enum pane pane)
{
	return layout->sides[pane] != SIDE_NONE;
}

#endif
