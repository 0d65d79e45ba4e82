/* What the files of this folder share: how each class of collection keeps its items. */
#ifndef CW_MODEL_COLLECTIONS_KINDS_H
#define CW_MODEL_COLLECTIONS_KINDS_H

#include "model/collections.h"

/* One way to keep items. Faults go to the collection's inspector, whose subject is the collection. */
struct cw_collection_shape {
	/* Finds the storage, and may correct the size. */
	void (*open)(struct cw_collection *collection);
	/* It has one of these: any item at once; or the next, from a cursor that starts zeroed, and false at the end.
	 */
	struct cw_item (*at)(struct cw_collection *collection, uint64_t index);
	bool (*next)(struct cw_collection *collection, struct cw_item *item);
};

/* arrays.c */
extern const struct cw_collection_shape cw_shape_row, cw_shape_ring, cw_shape_two_lists, cw_shape_fields,
	cw_shape_copies, cw_shape_empty, cw_shape_partition, cw_shape_probed, cw_shape_salted, cw_shape_enum_map,
	cw_shape_enum_set;
/* nodes.c */
extern const struct cw_collection_shape cw_shape_chain, cw_shape_lock_free_chain, cw_shape_buckets,
	cw_shape_concurrent_buckets, cw_shape_segments, cw_shape_tree;

/* What a view shows of the collection in its `store`. */
enum cw_view {
	CW_VIEW_NONE,
	CW_VIEW_ALL,
	CW_VIEW_KEYS,
	CW_VIEW_VALUES,
	CW_VIEW_ENTRIES,
	CW_VIEW_REVERSED,
	CW_VIEW_SUBLIST, /* `size` items from the index `link` on */
	CW_VIEW_SUBMAP,
	CW_VIEW_DESCENDING_SUBMAP,
	CW_VIEW_CACHE_NODES, /* a map whose values are Caffeine's nodes, which have the real keys and values */
};

enum cw_kind_flag {
	CW_KIND_BACKWARDS = 1 << 0,  /* its iterator starts at the end of the array */
	CW_KIND_ROUGH_SIZE = 1 << 1, /* see cw_collection_settle() */
	CW_KIND_WEAK_KEYS = 1 << 2,
	CW_KIND_SPREAD = 1 << 3, /* it picks a bucket as HashMap does */
};

/* Each name is a path for cw_inspect(). A class is of the kind if it has the fields of `store` and `size`. */
struct cw_collection_kind {
	const char *names; /* of classes, less the package, separated by spaces */
	const struct cw_collection_shape *shape;
	const char *store, *size;
	const char *link;	 /* to the next node; or what the shape says */
	const char *key, *value; /* in a node. Only a map has the first */
	enum cw_view view;
	unsigned flags;
	const char *null_mask; /* a static */
};

/* nodes.c: leaves the cursor at the first node of the bucket for that hashCode(). */
void cw_collection_seek(struct cw_collection *collection, uint32_t hash);

/* kinds.c: its row is a cw_collection_kind. */
cw_matcher cw_match_collection;

/* items.c */
/* The item in a node's fields. `key` may be NULL. */
struct cw_item cw_item_in_fields(struct cw_collection *collection, uint64_t node, const char *key, const char *value);
struct cw_item cw_item_in_array(struct cw_collection *collection, const struct cw_object *array, uint64_t index);
/* Makes the array, which may be null, the one that backs the collection. */
void cw_collection_back_with(struct cw_collection *collection, uint64_t array);
/* Finds the size by a walk. */
void cw_collection_count(struct cw_collection *collection);
void cw_collection_rewind(struct cw_collection *collection);

/* ranges.c: finds which items of the opened map the submap shows. False if only the program could compare them. */
bool cw_find_range(struct cw_collection *map, uint64_t submap, uint64_t *first, uint64_t *count);

#endif
