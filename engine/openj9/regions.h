/* Heap regions, and the stretches in them that threads hold for allocation. */
#ifndef CW_OPENJ9_REGIONS_H
#define CW_OPENJ9_REGIONS_H

#include "openj9/openj9.h"

/* How a region is walked: cw_region.walk_data[0]. The second word is the cell size. */
enum cw_j9_walk { CW_J9_LINEAR, CW_J9_CELLS, CW_J9_ONE_OBJECT, CW_J9_MARKED, CW_J9_EMPTY };

struct cw_j9_collection {
	const char *name; /* as cw_heap.collection; NULL if none is under way */
	bool is_compacting;
};
struct cw_j9_collection cw_j9_collection(const struct cw_j9 *j9);

void cw_j9_load_regions(const struct cw_j9 *j9, struct cw_heap *heap);

#endif
