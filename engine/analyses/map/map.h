/* Memory as a grid of cells, from the whole address space down to single words. */
#ifndef CW_ANALYSES_MAP_MAP_H
#define CW_ANALYSES_MAP_MAP_H

#include "analyses/map/groups.h"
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
	CW_OVERLAY_CLASSES,
	CW_OVERLAY_HOLDERS,
	CW_OVERLAY_GROWTH,
	CW_OVERLAY_REGIONS, /* a cell for each, whatever its size */
	CW_OVERLAY_COUNT,
};
const char *cw_overlay_name(enum cw_overlay overlay);
/* Whether it is about regions or mappings, which a heap file does not have. */
bool cw_overlay_needs_core(enum cw_overlay overlay);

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
	CW_MARK_GROUP = CW_MARK_AGE + CW_MAP_AGES,
	CW_MARK_UNMATCHED = CW_MARK_GROUP + CW_GROUP_COUNT,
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

/* Each step from the heap makes a cell a quarter the size, until it is one word. */
enum { CW_ZOOM_SPACE, CW_ZOOM_HEAP, CW_ZOOM_WORDS = 32 };

struct cw_map_view {
	unsigned zoom, columns, rows;
	enum cw_overlay overlay;
	uint64_t focus;			/* an address that a closer view must show */
	const struct cw_region *region; /* at CW_ZOOM_HEAP: this alone is shown; or NULL */
	const struct cw_class *class;
	uint64_t holder;		  /* the object whose retained set is shown */
	struct cw_comparison *comparison; /* for growth */

	bool fills_room;       /* at the cost of round addresses, and for some overlays, of unused parts */
	bool pairs_lines;      /* two of `rows` are drawn as one, except for titles and single words */
	unsigned word_columns; /* in place of `columns` where a cell is one word; or 0 */
};

struct cw_map_cell {
	uint64_t low, high;
	enum cw_mark mark;
	const struct cw_region *region; /* at its middle, or else the first that it touches; or NULL */

	/* An object's bytes are shared out among the cells that it covers. */
	uint64_t object_bytes, chosen_bytes; /* the second are those that the overlay picks out, such as the live */
	uint64_t *group_bytes;		     /* by group; NULL unless the map has groups */
	uint64_t objects, holes;	     /* that start in it */

	/* The class with the most bytes here, and its first object. NULL if there was no need to look. */
	const struct cw_class *main_class;
	uint64_t main_bytes, example;
};

struct cw_map {
	struct cw_map_view view;
	CW_VECTOR(struct cw_map_cell) cells; /* by address */
	/* A line is a title, or a run of cells. */
	CW_VECTOR(struct cw_map_line {
		const char *title;
		size_t first, count;
	}) lines;
	uint64_t cell_size;   /* 0 where they differ */
	uint64_t left_out;    /* bytes of the heap that hold no objects, and gave their room to those that do */
	unsigned closer_zoom; /* the next that has smaller cells */
	bool is_closest;      /* a cell is one word */
	bool is_grid;	      /* a cell is one region */
	bool shows_only_uses; /* of mappings, with the heap as one of them */
	bool is_partial;

	/* In the closest view only, by address. */
	CW_VECTOR(struct cw_map_object {
		uint64_t low, high;
		const struct cw_class *class;
		enum cw_mark mark;
	}) objects;

	/* Each meaning that the map uses, with its run of marks. */
	CW_VECTOR(struct cw_map_key {
		enum cw_mark first;
		unsigned count;
		const char *meaning, *figures; /* the second may be empty */
		const struct cw_group *group;  /* or NULL */
	}) legend;

	/* What it was drawn from; each is NULL if there was no walk of the heap, or of the graph. */
	const struct cw_inventory *inventory;
	const struct cw_wholeness *wholeness;
	const struct cw_groups *groups; /* NULL unless the overlay has some */
	const char *remark;		/* why it shows less than was asked, or NULL */
	struct cw_arena arena;
};

static inline bool cw_map_is_address_space(const struct cw_map *map)
{
	return !map->cell_size && !map->is_grid;
}

/* No object lies in its region, but an array's elements fill it. */
static inline bool cw_map_holds_only_elements(const struct cw_map_cell *cell)
{
	const struct cw_region *region = cell->region;
	return region && region->space == CW_SPACE_LARGE && !region->contains_objects && !cell->object_bytes;
}

/* May walk the heap; if that fails, the map's own view has the overlay that it fell back on. NULL if cancelled. */
struct cw_map *cw_map_draw(struct cw_runtime *runtime, struct cw_map_view view, struct cw_job *job,
			   struct cw_error *error);
void cw_map_destroy(struct cw_map *map);
/* The cell that holds the address, or NULL. */
const struct cw_map_cell *cw_map_cell_at(const struct cw_map *map, uint64_t addr);
/* The same among the objects of the closest view. */
const struct cw_map_object *cw_map_object_at(const struct cw_map *map, uint64_t addr);
/* Appends raw text: where the cell is, how full, and with what. */
void cw_map_describe_cell(const struct cw_map *map, const struct cw_map_cell *cell, struct cw_text *text);
/* How much of the cell's objects the legend's entry stands for, from 0 to 1. */
double cw_map_share_of(const struct cw_map_cell *cell, const struct cw_map_key *key);
void cw_map_write_svg(const struct cw_map *map, const char *title, FILE *stream);

/* The regions that a map shows: the VM's, or where a heap file has objects. It has none until that is indexed. */
const struct cw_heap *cw_map_heap(struct cw_runtime *runtime);

#endif
