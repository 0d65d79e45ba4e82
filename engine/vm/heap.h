/* The Java heap: its regions, the walk over them, and single objects. */
#ifndef CW_VM_HEAP_H
#define CW_VM_HEAP_H

#include "vm/classes.h"

enum cw_space {
	CW_SPACE_FREE,
	CW_SPACE_EDEN,
	CW_SPACE_SURVIVOR,
	CW_SPACE_TENURED,
	CW_SPACE_LARGE,	  /* given to one object, or to part of one */
	CW_SPACE_ARCHIVE, /* mapped from a CDS archive */
	CW_SPACE_FLAT,	  /* of a collector with no generations */
};
/* "free", "eden", "survivor", "tenured", "large", "archive" or "heap". */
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

/* An instance of the heap's `filler_lookalike`. */
struct cw_lookalike {
	uint64_t low, high;
	bool is_filler;
};

/* A stretch of one region, being walked. The caller sets the first three members, and leaves the rest 0. */
struct cw_heap_cursor {
	const struct cw_region *region;
	uint64_t at;	       /* the start of an object, a hole or a gap */
	uint64_t limit;	       /* stop once `at` is here or beyond; an object that starts below it is taken whole */
	struct cw_fault fault; /* set when what lies at `at` is none of those */

	bool is_trial;	       /* it only tests a place, and must not look for another */
	bool wants_old_copies; /* of forwarded objects, each at its old address; for the VM's own `survey` */
	uint64_t orphaned;     /* the bytes passed over as dead objects of unloaded classes */
	uint64_t free_bytes;   /* and as free chunks, where the heap `has_fillers` */

	/* These only make it fast: vm/walker.h. */
	uint64_t next_gap;
	struct cw_window window;
	const struct cw_shape *next_shapes[64];
};

struct cw_heap_ops {
	/* Fills in the heap, in any order: the caller sorts regions and gaps. Never walks objects. */
	void (*load)(struct cw_runtime *runtime, struct cw_heap *heap);
	void (*release)(void *walker);
	/*
	 * The one walker. Stores up to `capacity` objects and moves the cursor past them; returns how many. It stops
	 * early only at the limit or with a fault. What it yields from a place depends on nothing but that place, so
	 * that threads can share a region. Holes, gaps and the old copies of forwarded objects are passed over.
	 */
	size_t (*walk)(const struct cw_heap *heap, struct cw_heap_cursor *cursor, struct cw_object *objects,
		       size_t capacity);
	/*
	 * Moves the cursor up to the first place, at or after `at`, from which a walk makes sense for some way on; or
	 * to the limit if there is none. Used to go on after damage, where it must invent no object, and to guess where
	 * a thread can start, where the guess is checked.
	 */
	void (*resume)(const struct cw_heap *heap, struct cw_heap_cursor *cursor);
	/* Decodes the header at `addr`, following forwarding. An unknown class or an impossible size is corrupt. */
	bool (*object)(const struct cw_heap *heap, uint64_t addr, struct cw_object *object, struct cw_fault *fault);
	bool (*array)(const struct cw_heap *heap, const struct cw_object *object, struct cw_array *array,
		      struct cw_fault *fault);
	/* Appends what a CW_FIELD_HEADER field holding `raw` means, such as "age 3, hashed" or "unlocked". */
	void (*describe_header)(const struct cw_heap *heap, const struct cw_object *object,
				const struct cw_java_field *field, uint64_t raw, struct cw_text *text);

	/*
	 * Before the census, on its own copy of the heap: adds the gaps that only a walk can find, in any order, and
	 * may call the heap unreliable. May be NULL.
	 */
	void (*survey)(struct cw_heap *heap, struct cw_job *job);
	/* After it, if there is a `filler_lookalike`: marks the sure fillers among suspects that are in order. */
	void (*pick_fillers)(const struct cw_heap *heap, struct cw_lookalike *suspects, size_t count);
};

/* Loaded on first use. Never NULL: with no JVM it is empty and unwalkable. */
const struct cw_heap *cw_heap(struct cw_runtime *runtime);
/* A copy whose gaps and damage are its own, and all else shared. It must not outlive the original. */
struct cw_heap cw_heap_borrow(const struct cw_heap *heap);
void cw_heap_give_back(struct cw_heap *borrowed);
/* After gaps were added: sorts them, and drops those that cannot be. */
void cw_heap_order_gaps(struct cw_heap *heap);

/* The bytes that a walk has to cover. */
uint64_t cw_heap_extent(const struct cw_heap *heap);
/* NULL if none holds the address. */
const struct cw_region *cw_heap_region_at(const struct cw_heap *heap, uint64_t addr);
/* The first gap that ends above `addr`, or NULL. */
const struct cw_heap_gap *cw_heap_gap_from(const struct cw_heap *heap, uint64_t addr);

#endif
