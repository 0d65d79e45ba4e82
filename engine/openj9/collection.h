/* What the collector was doing when the dump was taken, and the objects that it had moved by then. */
#ifndef CW_OPENJ9_COLLECTION_H
#define CW_OPENJ9_COLLECTION_H

#include "openj9/openj9.h"

struct cw_j9_collection {
	const char *name;	    /* as cw_heap.collection; NULL if none is under way */
	const char *unreliable;	    /* as cw_heap.unreliable */
	bool is_scavenging;	    /* in a pause or concurrently; balanced's copy-forward counts */
	bool has_allocating_thread; /* one that is in the VM's slow path, which also makes objects outside any buffer */
	CW_VECTOR(struct cw_heap_gap) copy_buffers; /* the parts that the scavenger has yet to fill, by address */
	struct cw_damage_log damage;
};

/* Sets j9->collection. If one is under way, the encoding leads from then on to the new copy of each moved object. */
void cw_j9_learn_collection(struct cw_j9 *j9);
void cw_j9_collection_destroy(struct cw_j9_collection *collection);

/* Where the forwarding pointer in an object's first eight bytes leads. */
uint64_t cw_j9_forwarded_to(const struct cw_j9 *j9, const uint8_t *bytes);
/* Whether a thread was still writing the copy at `addr`. */
bool cw_j9_is_unfinished_copy(const struct cw_j9 *j9, uint64_t addr);

#endif
