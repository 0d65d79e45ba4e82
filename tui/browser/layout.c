#include "browser/layout.h"

/* The screens from which each pane comes unasked. */
enum { WIDTH_FOR_TREE = 100, WIDTH_FOR_MAP = 120, HEIGHT_FOR_HEX = 30, HEIGHT_FOR_PREVIEW = 30 };
enum { NARROW_TREE = 34, WIDE_TREE = 52, NARROW_MAP = 27, TALL_HEX = 14, NARROW_PREVIEW = 72 };
/* No wish makes a pane smaller than this. */
enum { NARROWEST_PANE = 16, LOWEST_PANE = 2, NARROWEST_MIDDLE = 30, LOWEST_MIDDLE = 4 };

void layout_init(struct layout *layout)
{
	*layout = (struct layout){.dragged = PANE_COUNT, .middle = PANE_INSPECTOR};
}

void layout_deinit(struct layout *layout)
{
	CW_VECTOR_DEINIT(&layout->hot_spots);
}

static struct pane_wish *wish_for(struct layout *layout, enum pane pane)
{
	return &layout->wishes[layout->room][pane];
}

static int screen_extent(const struct layout *layout, enum side side)
{
	return side == SIDE_BOTTOM ? layout->height : layout->width;
}

/* Takes the pane's room, and a border, from `rest`; unless too little would be left. */
static void set_apart(struct layout *layout, enum pane pane, enum side side, int size, struct area *rest)
{
	double share = wish_for(layout, pane)->share;
	if (share > 0)
		size = (int)(share * screen_extent(layout, side) + 0.5);

	int least = side == SIDE_BOTTOM ? LOWEST_PANE : NARROWEST_PANE;
	int most = side == SIDE_BOTTOM ? rest->height - LOWEST_MIDDLE - 1 : rest->width - NARROWEST_MIDDLE - 1;
	if (most < least)
		return;
	size = CW_MIN(CW_MAX(size, least), most);

	struct area area = *rest;
	if (side == SIDE_BOTTOM) {
		area.height = size;
		rest->height -= size + 1;
		area.y += rest->height + 1;
	} else {
		area.width = size;
		rest->width -= size + 1;
		if (side == SIDE_LEFT)
			rest->x += size + 1;
		else
			area.x += rest->width + 1;
	}
	layout->areas[pane] = area;
	layout->sides[pane] = side;
}

static bool is_wanted(struct layout *layout, enum pane pane, bool comes_unasked)
{
	const struct pane_wish *wish = wish_for(layout, pane);
	return !layout->is_zoomed && (wish->place == WISH_NONE ? comes_unasked : wish->place == WISH_APART);
}

void layout_arrange(struct layout *layout, int width, int height, enum room room, enum pane focus,
		    const bool is_pinned[PANE_COUNT])
{
	layout->room = room;
	layout->width = width;
	layout->height = height;
	memset(layout->areas, 0, sizeof layout->areas);
	memset(layout->sides, 0, sizeof layout->sides);

	bool is_shared = room == ROOM_SHARED;
	struct area rest = {1, HEAD_ROWS + 1, width - 2, height - HEAD_ROWS - FOOT_ROWS - 2};
	if (is_wanted(layout, PANE_HEX, (is_shared || is_pinned[PANE_HEX]) && height >= HEIGHT_FOR_HEX))
		set_apart(layout, PANE_HEX, SIDE_BOTTOM, CW_MIN(height / 4 - 1, TALL_HEX), &rest);
	if (is_wanted(layout, PANE_TREE, (is_shared || is_pinned[PANE_TREE]) && width >= WIDTH_FOR_TREE))
		set_apart(layout, PANE_TREE, SIDE_LEFT, CW_MIN(CW_MAX(width / 4, NARROW_TREE), WIDE_TREE), &rest);
	if (is_wanted(layout, PANE_MAP, (is_shared || is_pinned[PANE_MAP]) && width >= WIDTH_FOR_MAP))
		set_apart(layout, PANE_MAP, SIDE_RIGHT, NARROW_MAP + CW_MAX(width - WIDTH_FOR_MAP, 0) / 3, &rest);

	/* The preview is of what is in the middle, so that stays there while the user looks into it. */
	if (focus != PANE_PREVIEW || layout->is_zoomed)
		layout->middle = focus;
	if (layout_is_apart(layout, layout->middle) || (layout->middle == PANE_PREVIEW && !layout->is_zoomed))
		layout->middle = PANE_INSPECTOR;
	layout->areas[layout->middle] = rest;
}

void layout_add_preview(struct layout *layout, int needed_width, int needed_height)
{
	struct area *middle = &layout->areas[layout->middle];
	int spare = middle->width - needed_width - 1;
	bool is_beside = spare >= NARROW_PREVIEW;
	bool has_room = is_beside || layout->height >= HEIGHT_FOR_PREVIEW;
	if (!is_wanted(layout, PANE_PREVIEW, layout->room == ROOM_WIDE && has_room))
		return;

	/* What a short page leaves is better spent on the preview. */
	int left_over = middle->height - CW_MAX(needed_height + 1, middle->height / 4) - 1;
	if (is_beside)
		set_apart(layout, PANE_PREVIEW, SIDE_RIGHT, CW_MIN(spare, middle->width * 9 / 20), middle);
	else
		set_apart(layout, PANE_PREVIEW, SIDE_BOTTOM, CW_MAX(middle->height * 2 / 5, left_over), middle);
}

enum pane layout_pane_at(const struct layout *layout, int x, int y)
{
	enum pane pane = 0;
	while (pane < PANE_COUNT && !area_holds(layout->areas[pane], x, y))
		pane++;
	return pane;
}

static struct area inner_border(const struct layout *layout, enum pane pane)
{
	struct area area = layout->areas[pane];
	if (layout->sides[pane] == SIDE_BOTTOM)
		return (struct area){area.x, area.y - 1, area.width, 1};
	return (struct area){layout->sides[pane] == SIDE_LEFT ? area.x + area.width : area.x - 1, area.y, 1,
			     area.height};
}

enum pane layout_border_at(const struct layout *layout, int x, int y)
{
	enum pane pane = 0;
	while (pane < PANE_COUNT && !(layout_is_apart(layout, pane) && area_holds(inner_border(layout, pane), x, y)))
		pane++;
	return pane;
}

void layout_switch(struct layout *layout, enum pane pane)
{
	wish_for(layout, pane)->place = layout_is_apart(layout, pane) ? WISH_HIDDEN : WISH_APART;
	layout->is_zoomed = false;
}

static void resize_by(struct layout *layout, enum pane pane, int change)
{
	enum side side = layout->sides[pane];
	int size = side == SIDE_BOTTOM ? layout->areas[pane].height : layout->areas[pane].width;
	wish_for(layout, pane)->share = (double)CW_MAX(size + change, 1) / screen_extent(layout, side);
}

bool layout_grow(struct layout *layout, enum pane pane, int steps)
{
	enum { STEP_COLUMNS = 4, STEP_ROWS = 2 };
	static const enum pane neighbours[] = {PANE_PREVIEW, PANE_MAP, PANE_TREE, PANE_HEX};

	for (size_t i = 0; i < CW_COUNT(neighbours) && !layout_is_apart(layout, pane); i++) {
		if (layout_is_apart(layout, neighbours[i])) {
			pane = neighbours[i];
			steps = -steps;
		}
	}
	if (!layout_is_apart(layout, pane))
		return false;

	resize_by(layout, pane, steps * (layout->sides[pane] == SIDE_BOTTOM ? STEP_ROWS : STEP_COLUMNS));
	return true;
}

void layout_drag_to(struct layout *layout, int x, int y)
{
	enum pane pane = layout->dragged;
	if (pane == PANE_COUNT || !layout_is_apart(layout, pane))
		return;

	struct area border = inner_border(layout, pane);
	if (layout->sides[pane] == SIDE_BOTTOM)
		resize_by(layout, pane, border.y - y);
	else
		resize_by(layout, pane, layout->sides[pane] == SIDE_LEFT ? x - border.x : border.x - x);
}
