/* The Java heap as memory: its regions and their gaps. All of it is read-only, and lives as long as the runtime. */
#ifndef CW_VM_HEAP_H
#define CW_VM_HEAP_H

#include "model/inventory.h"
#include "vm/runtime.h"

enum cw_space {
	CW_SPACE_FREE,
	CW_SPACE_EDEN,
	CW_SPACE_SURVIVOR,
	CW_SPACE_TENURED,
	CW_SPACE_LARGE,	  /* given to one object, or to part of one */
	CW_SPACE_ARCHIVE, /* mapped from a CDS archive */
	CW_SPACE_FLAT,	  /* of a collector with no generations */
};
/* Static text: "free", "eden", "survivor", "tenured", "large", "archive" or "heap". */
const char *cw_space_name(enum cw_space space);

struct cw_region {
	uint64_t descriptor; /* the VM's structure for it */
	const struct cw_type *descriptor_type;
	uint64_t low, high;
	uint64_t walkable_high; /* no object starts at or above it */
	const char *kind;	/* the VM's own word */
	enum cw_space space;
	int age; /* -1 if the collector keeps none */
	uint64_t type_flags;
	bool contains_objects, valid_mark_map;
	unsigned walk_kind, walk_flags; /* how to walk it, as the VM's regions.h defines */
	uint64_t cell_size;		/* if not 0, objects start only at multiples of it */
};

/* Bytes inside a region that hold no object and that the walk passes over, such as an unused thread-local heap. */
struct cw_heap_gap {
	uint64_t low, high;
	uint64_t thread; /* that it belongs to, or 0 */
	const char *what;
};

struct cw_heap {
	CW_VECTOR(struct cw_region) regions; /* by address */
	CW_VECTOR(struct cw_heap_gap) gaps;  /* by address */
	unsigned alignment;		     /* of objects: a power of two, 8 or more */
	uint64_t capacity;		     /* the most that the heap may grow to; 0 if unknown */
	const char *collection;		     /* the collection under way, such as "a scavenge"; else NULL */
	const char *unwalkable;		     /* why objects cannot be listed at all; else NULL */
	const char *unreliable;		     /* why a walk may be wrong, as in a compaction; else NULL */
	struct cw_damage_log damage;

	bool has_fillers;			 /* what the walk passes over counts as in use, but for free chunks */
	const struct cw_class *filler_lookalike; /* a class that fillers share with the program's objects, or NULL */
	uint64_t least_eden_filler;		 /* in bytes: a smaller instance of it in eden is no suspect */

	struct cw_runtime *runtime;
	void *walker; /* the implementation's own, freed by its `release` */
	const struct cw_heap_ops *ops;
};

/* Where an array's elements are. */
struct cw_array {
	uint64_t length;
	uint64_t length_at; /* the address of the length word */
	unsigned element_size;
	uint64_t data;	    /* element 0, if they lie together; else 0 */
	uint64_t leaves;    /* else a row of reference-sized pointers, each to `leaf_size` bytes of them */
	uint64_t leaf_size; /* a power of two */
};

/* Loaded on first use. Never NULL: with no JVM it is empty and unwalkable. Failures are in its `damage`. */
const struct cw_heap *cw_heap(struct cw_runtime *runtime);

/* The bytes of its regions, in use or not, but for those that the VM has given back. */
uint64_t cw_heap_committed(const struct cw_heap *heap);
/* The bytes that a walk has to cover. */
uint64_t cw_heap_extent(const struct cw_heap *heap);
/* NULL if none holds the address. */
const struct cw_region *cw_heap_region_at(const struct cw_heap *heap, uint64_t addr);
/* The first gap that ends above `addr`, or NULL. */
const struct cw_heap_gap *cw_heap_gap_from(const struct cw_heap *heap, uint64_t addr);

#endif
