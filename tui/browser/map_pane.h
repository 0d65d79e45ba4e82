/* The region map, with its cursor and legend. */
#ifndef TUI_BROWSER_MAP_PANE_H
#define TUI_BROWSER_MAP_PANE_H

#include "analyses/map/map.h"
#include "browser/pane.h"

struct map_pane {
	/* A task computes the map, so what is on screen may lag behind what was asked for, and that behind the keys. */
	struct cw_map_view wanted, asked;
	struct cw_map *drawn;

	uint64_t cursor;
	int cells_x, cells_y; /* where the first cell was last drawn */
};

void map_pane_init(struct map_pane *pane);
void map_pane_deinit(struct map_pane *pane);
/* For when the task that was to compute it has been cancelled. */
void map_pane_ask_again(struct map_pane *pane);
void map_pane_next_overlay(struct map_pane *pane);
void map_pane_zoom_in(struct browser *browser);
void map_pane_zoom_out(struct browser *browser);

#endif
