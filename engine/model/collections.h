/* The lists, sets, queues and maps of the JDK, Guava and Caffeine, with their wrappers and views, read as items. */
#ifndef CW_MODEL_COLLECTIONS_H
#define CW_MODEL_COLLECTIONS_H

#include "model/inspector.h"

struct cw_item {
	uint64_t key, value; /* `key` only in a map */
	uint64_t slot;	     /* where the value is stored; 0 if nowhere, as in a set of bits */
};

/* How far a walk of the innermost collection has come. */
struct cw_collection_cursor {
	uint64_t given;		   /* items */
	uint64_t index, node;	   /* the next slot of the array, and the next node */
	uint64_t second_node;	   /* the chain that follows that one, where a bucket has been split in two */
	uint64_t slots_left;	   /* of `table` */
	struct cw_object table;	   /* of the segment that is being walked */
	uint64_t steps, milestone; /* from node to node, and a node that has been passed */
};

/* For one thread at a time. */
struct cw_collection {
	struct cw_model *model;
	bool is_map;
	bool is_entry_set; /* `is_map` too, since its items have keys */
	bool is_view;	   /* its items are those of another collection, which is an object of its own */
	uint64_t size;
	bool has_more;		/* than `size`, where a peek stopped counting */
	uint64_t object, array; /* the innermost collection; and the array that backs it, or 0 */
	uint64_t capacity;	/* the items or buckets that this array has room for */
	uint64_t first_node;	/* of a chain, or the root of a tree; or 0 */
	struct cw_fault fault;

	CW_VECTOR(struct cw_item) read; /* the first items of the innermost collection, if they are linked */

	/* The rest is for the files of model/collections/. */
	const struct cw_collection_kind *kind;
	struct cw_inspector inspector;
	struct cw_object backing, keys; /* arrays; the second only where keys lie apart */
	uint64_t start;			/* where the items begin, in the terms of the shape */
	uint64_t null_mask;		/* an object that stands in for null */
	bool runs_backwards;		/* through the array */
	bool has_rough_size;
	uint64_t longest_walk; /* in items */

	uint64_t first; /* the lowest index of the innermost collection that is in view */
	bool is_reversed, shows_keys, has_cache_nodes;
	struct cw_collection_cursor cursor;
};

/* Whether its instances can be opened, or most of them. */
bool cw_class_is_collection(struct cw_model *model, const struct cw_class *class);

/*
 * False if the object is no collection that corewalk knows, or a view of one. This reads only the size, which takes a
 * walk where the collection keeps none. It allocates nothing.
 */
bool cw_collection_open(struct cw_model *model, uint64_t addr, struct cw_collection *collection);
/* The same for a preview: no walk goes far. It may set `has_more`, and be false for a view of a large collection. */
bool cw_collection_peek(struct cw_model *model, uint64_t addr, struct cw_collection *collection);
void cw_collection_close(struct cw_collection *collection);

/*
 * A concurrent collection counts an item a moment after it adds it, so the size of a busy one may be a few off. This
 * makes it exact, by a walk if need be. Call it first, where every item matters.
 */
void cw_collection_settle(struct cw_collection *collection);

/* Items come in the order of iteration; getting one reads and keeps those before it only where they are linked. */
bool cw_collection_get(struct cw_collection *collection, uint64_t index, struct cw_item *item, struct cw_fault *fault);
/* The same for one pass with rising indexes, which keeps nothing. Do not mix the two. */
bool cw_collection_pass(struct cw_collection *collection, uint64_t index, struct cw_item *item, struct cw_fault *fault);

/*
 * Gives up to `most` entries of the bucket for a key with that hashCode(), and returns how many. It is only a short
 * cut: most kinds of map give none, and damage ends it without a word.
 */
size_t cw_map_bucket(const struct cw_collection *map, uint32_t hash, struct cw_item *items, size_t most);

#endif
