/* The steps of cw_map_draw. */
#ifndef CW_ANALYSES_MAP_DRAWING_H
#define CW_ANALYSES_MAP_DRAWING_H

#include "analyses/graph/dominators.h"
#include "analyses/map/map.h"

struct cw_map_drawing {
	struct cw_map *map;
	struct cw_runtime *runtime;
	struct cw_job *job;

	/* Each is NULL if the overlay does without, or it cannot be had. */
	const struct cw_inventory *inventory;
	const struct cw_dominators *tree;
	uint8_t *retained;
};

/* layout.c: places the cells and lines. */
void cw_map_lay_out(struct cw_runtime *runtime, struct cw_map *map);

/* sums.c. The first walks the objects in view; the second only shares out bytes that lie evenly over a range. */
void cw_map_sum_objects(const struct cw_map_drawing *drawing);
void cw_map_spread(struct cw_map *map, uint64_t low, uint64_t high, uint64_t bytes);

/* legend.c, once the cells have their marks. */
void cw_map_make_legend(struct cw_map *map);

static inline size_t cw_map_first_cell_from(const struct cw_map *map, uint64_t addr)
{
	return CW_FIRST_ABOVE(map->cells.items, map->cells.count, high, addr);
}

#endif
