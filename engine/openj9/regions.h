/* The regions of the heap. */
#ifndef CW_OPENJ9_REGIONS_H
#define CW_OPENJ9_REGIONS_H

#include "openj9/openj9.h"

/* cw_region.walk_kind: how the objects of a region are found. */
enum cw_j9_walk {
	CW_J9_LINEAR,	  /* objects and holes follow one another */
	CW_J9_CELLS,	  /* likewise, but each takes whole cells of one size */
	CW_J9_ONE_OBJECT, /* at its start */
	CW_J9_MARKED,	  /* by the mark map alone: what lies between may be of classes that are gone */
	CW_J9_EMPTY,
};

/* Also sets the heap's capacity, and what it says of a collection under way. */
void cw_j9_load_regions(const struct cw_j9 *j9, struct cw_heap *heap);

#endif
