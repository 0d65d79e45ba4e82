/* The lists, sets and maps of the JDK, read as their items. */
#ifndef CW_MODEL_COLLECTIONS_H
#define CW_MODEL_COLLECTIONS_H

#include "model/objects.h"

struct cw_item {
	uint64_t key, value; /* `key` only in a map */
	uint64_t slot;	     /* where the value is stored */
};

/* For one thread at a time. */
struct cw_collection {
	struct cw_model *model;
	bool is_map;
	uint64_t size;
	struct cw_fault fault;

	const struct cw_collection_kind *kind;
	bool keys_only;
	uint64_t object, array, start, length; /* the innermost object, and the array that backs it */
	uint64_t next_index, next_node;
	CW_VECTOR(struct cw_item) read;
};

/* False if the object is no collection that corewalk knows. Reads only its size. */
bool cw_collection_open(struct cw_model *model, uint64_t addr, struct cw_collection *collection);
void cw_collection_close(struct cw_collection *collection);
/* Items come in the order of iteration; getting one reads those before it only where they are linked. */
bool cw_collection_get(struct cw_collection *collection, uint64_t index, struct cw_item *item, struct cw_fault *fault);

#endif
