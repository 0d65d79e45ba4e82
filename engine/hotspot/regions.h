/* Each collector's regions, and how to walk them. */
#ifndef CW_HOTSPOT_REGIONS_H
#define CW_HOTSPOT_REGIONS_H

#include "hotspot/hotspot.h"

/* A region's walk_data[0]. Its walk_data[1] is the alignment of its objects, where that is not the heap's. */
enum cw_hs_walk {
	CW_HS_LINEAR,
	CW_HS_UNSCRUBBED, /* dead objects of unloaded classes may lie between the others */
	CW_HS_FREE_LISTS,
	CW_HS_ONE_OBJECT, /* which may go on into the next regions */
	CW_HS_EMPTY,
};

/* Adds the regions, and the gaps of thread-local buffers. */
void cw_hs_load_regions(const struct cw_hs *hs, struct cw_heap *heap);

#endif
