/* Each collector's regions, and how to walk them. */
#ifndef CW_HOTSPOT_HEAP_REGIONS_H
#define CW_HOTSPOT_HEAP_REGIONS_H

#include "hotspot/hotspot.h"

/* A region's `walk_kind`. */
enum cw_hs_walk {
	CW_HS_LINEAR,	  /* each object starts where the one before it ends */
	CW_HS_FREE_LISTS, /* so does each free chunk between them: CMS's old space */
	CW_HS_RELOCATING, /* linear, but only a table tells which objects have left: a page that ZGC is emptying */
	CW_HS_ONE_OBJECT, /* which may go on into the next regions */
	CW_HS_EMPTY,
};

/* A region's `walk_flags`. */
enum {
	CW_HS_MAY_HOLD_ORPHANS = 1 << 0, /* dead objects stay here after their class has been unloaded */
	CW_HS_COPIED_FROM = 1 << 1,	 /* an evacuation, if one is under way, empties it */
};

void cw_hs_load_regions(const struct cw_hs *hs, struct cw_heap *heap);
/* Of Serial, Parallel or CMS. */
struct cw_ptr cw_hs_generation(const struct cw_hs *hs, bool is_old);

/* For the collectors that have files of their own. A region whose `fault` is set is logged instead. */
void cw_hs_add_region(struct cw_heap *heap, struct cw_region region, struct cw_fault *fault);
/* The bounds of a space or region that has `_bottom`, `_top` and `_end`. */
struct cw_region cw_hs_region_of(struct cw_ptr descriptor, struct cw_fault *fault);
/* A table of pointers to regions, given by two members of `owner`. */
struct cw_cursor cw_hs_open_region_table(const struct cw_hs *hs, struct cw_ptr owner, const char *base,
					 const char *length);
void cw_hs_add_g1_regions(const struct cw_hs *hs, struct cw_heap *heap);
void cw_hs_add_z_pages(const struct cw_hs *hs, struct cw_heap *heap);

#endif
