/* The map of the heap and the address space, with its cursor and legend. map_parts.h has its insides. */
#ifndef TUI_BROWSER_MAP_PANE_H
#define TUI_BROWSER_MAP_PANE_H

#include "analyses/map/map.h"
#include "browser/pane.h"

struct map_pane {
	/* A task computes the map, so what is on screen may lag behind what was asked for, and that behind the keys. */
	struct cw_map_view wanted, asked;
	struct cw_map *drawn;
	enum cw_overlay drawn_for; /* the map's own may be one that it fell back on */

	uint64_t cursor;
	CW_VECTOR(struct cw_map_view) way_down; /* those that Enter has left, each with its cursor as the focus */

	enum cw_mark picked; /* the entry of the legend that the cells show alone; CW_MARK_NOTHING for none */
	bool is_on_legend;   /* the cursor has not moved since, so keys are about that entry */

	/* As last drawn. */
	unsigned grid_columns, grid_top;
	CW_VECTOR(struct map_spot {
		struct area area;
		enum { MAP_SPOT_CELLS, MAP_SPOT_KEY, MAP_SPOT_OVERLAY } kind;
		size_t target;	/* the first of the cells, the place in the legend, or the overlay */
		int cell_width; /* only cells have one */
	}) spots;
};

void map_pane_init(struct map_pane *pane);
void map_pane_deinit(struct map_pane *pane);
/* For when the task that was to compute it has been cancelled. */
void map_pane_ask_again(struct map_pane *pane);

/* `step` is 1 or -1. Overlays that this dump cannot have are passed over. */
void map_pane_next_overlay(struct browser *browser, int step);
void map_pane_zoom_in(struct browser *browser);
void map_pane_zoom_out(struct browser *browser);

#endif
