#include "browser/layout.h"

enum { WIDTH_FOR_TREE = 100, WIDTH_FOR_MAP = 120, HEIGHT_FOR_HEX = 30, WIDEST_TREE = 44, TALLEST_HEX = 14 };

void layout_deinit(struct layout *layout)
{
	CW_VECTOR_DEINIT(&layout->hot_spots);
}

static int map_width(int screen_width)
{
	if (screen_width >= 180)
		return 47;
	return screen_width >= 140 ? 31 : 27;
}

void layout_arrange(struct layout *layout, int width, int height, enum pane focus)
{
	layout->is_apart[PANE_TREE] = !layout->is_zoomed && width >= WIDTH_FOR_TREE;
	layout->is_apart[PANE_MAP] = !layout->is_zoomed && width >= WIDTH_FOR_MAP;
	layout->is_apart[PANE_HEX] = !layout->is_zoomed && height >= HEIGHT_FOR_HEX;
	layout->middle = layout->is_apart[focus] ? PANE_INSPECTOR : focus;

	/* Each pane that stands apart takes its room, and a border, from what is left. */
	struct area rest = {1, HEAD_ROWS + 1, width - 2, height - HEAD_ROWS - FOOT_ROWS - 2};
	memset(layout->areas, 0, sizeof layout->areas);
	if (layout->is_apart[PANE_HEX]) {
		int rows = CW_MIN(height / 4 - 1, TALLEST_HEX);
		layout->areas[PANE_HEX] = (struct area){rest.x, rest.y + rest.height - rows, rest.width, rows};
		rest.height -= rows + 1;
	}
	if (layout->is_apart[PANE_TREE]) {
		int columns = CW_MIN(width / 4 - 1, WIDEST_TREE);
		layout->areas[PANE_TREE] = (struct area){rest.x, rest.y, columns, rest.height};
		rest.x += columns + 1;
		rest.width -= columns + 1;
	}
	if (layout->is_apart[PANE_MAP]) {
		int columns = map_width(width);
		layout->areas[PANE_MAP] = (struct area){rest.x + rest.width - columns, rest.y, columns, rest.height};
		rest.width -= columns + 1;
	}
	layout->areas[layout->middle] = rest;
}

enum pane layout_pane_at(const struct layout *layout, int x, int y)
{
	enum pane pane = 0;
	while (pane < PANE_COUNT && !area_holds(layout->areas[pane], x, y))
		pane++;
	return pane;
}
