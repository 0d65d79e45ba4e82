/* What the files of the map pane share. All that draw need a `drawn` map. */
#ifndef TUI_BROWSER_MAP_PARTS_H
#define TUI_BROWSER_MAP_PARTS_H

#include "browser/state.h"

/* map_asking.c */
/* Starts work on the wanted map, unless it is the one that was last asked for. */
void map_ask(struct browser *browser);
bool map_is_coming(const struct browser *browser);
/* Fills in the overlays that this dump can have, most useful first, and returns how many. */
size_t map_list_overlays(const struct browser *browser, enum cw_overlay overlays[CW_OVERLAY_COUNT]);
void map_set_overlay(struct map_pane *pane, enum cw_overlay overlay);

/* map_shades.c: how cells look, in colour alone or as letters. */
struct shade {
	struct paint paint;
	const char *glyph;
	unsigned role;	  /* of the glyph */
	bool keeps_glyph; /* even among colours: it is a fault */
};
struct shades {
	struct shade marks[CW_MARK_COUNT];
	const struct cw_map_key *picked; /* or NULL */
	bool has_colour;
};
void map_mix_shades(const struct browser *browser, struct shades *shades);
struct shade map_cell_shade(const struct shades *shades, const struct cw_map_cell *cell);
struct shade map_object_shade(const struct shades *shades, enum cw_mark mark);

/* map_cells.c, map_grid.c. Each returns how many rows it took. */
enum { LEAST_LABELLED_WIDTH = 56 }; /* a narrower map does without addresses */
int map_label_width(const struct browser *browser, const struct cw_map_view *view);
int map_draw_cells(struct browser *browser, const struct shades *shades, struct area area);
int map_draw_grid(struct browser *browser, const struct shades *shades, struct area area);

/* map_legend.c */
/* The rows to keep for the legend of the wanted map, which is not known yet. */
int map_legend_height(const struct browser *browser, int width);
void map_draw_legend(struct browser *browser, const struct shades *shades, struct area area);
/* NULL if there is none. */
const struct cw_map_key *map_picked_key(const struct map_pane *pane);

/* map_keys.c: members of map_pane_ops. */
void map_move(struct browser *browser, enum action move);
void map_click(struct browser *browser, int x, int y);
void map_follow(struct browser *browser);
bool map_pick(struct browser *browser, size_t index);
bool map_take_action(struct browser *browser, enum action action);

#endif
