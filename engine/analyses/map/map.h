/* Memory as a grid of cells, from the whole address space down to single words. */
#ifndef CW_ANALYSES_MAP_MAP_H
#define CW_ANALYSES_MAP_MAP_H

#include "analyses/graph/wholeness.h"
#include "vm/census.h"
#include "vm/extents.h"

enum cw_overlay {
	CW_OVERLAY_OCCUPANCY,
	CW_OVERLAY_KIND,
	CW_OVERLAY_AGE,
	CW_OVERLAY_FRAGMENTATION,
	CW_OVERLAY_CLASS,
	CW_OVERLAY_LIVE,
	CW_OVERLAY_RETAINED,
	CW_OVERLAY_SAVED,
	CW_OVERLAY_COUNT,
};
const char *cw_overlay_name(enum cw_overlay overlay);

enum { CW_MAP_LEVELS = 4, CW_MAP_AGES = 10 };

/* What a cell shows. Those from CW_MARK_SPACE follow enum cw_space, and from CW_MARK_USE, enum cw_memory_use. */
enum cw_mark {
	CW_MARK_NOTHING,
	CW_MARK_EMPTY,
	CW_MARK_LEVEL, /* the first of them; they rise */
	CW_MARK_START = CW_MARK_LEVEL + CW_MAP_LEVELS,
	CW_MARK_SPACE,
	CW_MARK_USE = CW_MARK_SPACE + CW_SPACE_FLAT + 1,
	CW_MARK_AGE = CW_MARK_USE + CW_MEMORY_USE_COUNT,
	CW_MARK_UNMATCHED = CW_MARK_AGE + CW_MAP_AGES,
	CW_MARK_MISSING,
	CW_MARK_DAMAGED,
	CW_MARK_COUNT,
};

struct cw_mark_look {
	const char *glyph, *ascii;
	const char *role; /* in a theme */
	const char *colour;
};
struct cw_mark_look cw_mark_look(enum cw_mark mark);

enum { CW_ZOOM_SPACE, CW_ZOOM_HEAP /* each further step makes a cell a quarter the size */ };

struct cw_map_view {
	unsigned zoom, columns, rows;
	enum cw_overlay overlay;
	uint64_t focus; /* an address that a closer view must show */
	const struct cw_class *class;
	uint64_t holder; /* the object whose retained set is shown */
};

struct cw_map {
	struct cw_map_view view;
	CW_VECTOR(struct cw_map_cell {
		uint64_t low, high;
		enum cw_mark mark;
	}) cells; /* by address */
	/* A line is a title, or a run of cells. */
	CW_VECTOR(struct cw_map_line {
		const char *title;
		size_t first, count;
	}) lines;
	uint64_t cell_size; /* 0 where they differ */
	bool is_closest;    /* a cell is one word */
	bool is_partial;
	/* What it was drawn from; each is NULL if there was no walk of the heap, or of the graph. */
	const struct cw_inventory *inventory;
	const struct cw_wholeness *wholeness;
	const char *remark; /* why it shows less than was asked, or NULL */
	struct cw_arena arena;
};

/* May walk the heap; if that fails, the map's own view has the overlay that it fell back on. NULL if cancelled. */
struct cw_map *cw_map_draw(struct cw_runtime *runtime, struct cw_map_view view, struct cw_job *job,
			   struct cw_error *error);
void cw_map_destroy(struct cw_map *map);
/* The cell that holds the address, or NULL. */
const struct cw_map_cell *cw_map_cell_at(const struct cw_map *map, uint64_t addr);
/* Gives the legend: each meaning that the map uses, with its marks. */
void cw_map_legend(const struct cw_map *map,
		   void (*visit)(void *context, enum cw_mark first, unsigned count, const char *meaning),
		   void *context);
void cw_map_write_svg(const struct cw_map *map, const char *title, FILE *stream);

/* The regions that a map shows: the VM's, or where a heap file has objects. It has none until that is indexed. */
const struct cw_heap *cw_map_heap(struct cw_runtime *runtime);

/* For cw_map_draw: places the cells and lines. */
void cw_map_lay_out(struct cw_runtime *runtime, struct cw_map *map);

#endif
