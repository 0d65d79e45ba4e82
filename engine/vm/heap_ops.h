/* The heap from within: what each VM's walker implements, and how the census drives it. */
#ifndef CW_VM_HEAP_OPS_H
#define CW_VM_HEAP_OPS_H

#include "vm/census.h"
#include "vm/classes.h"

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

/* A copy whose gaps and damage are its own, and all else shared. It must not outlive the original. */
struct cw_heap cw_heap_borrow(const struct cw_heap *heap);
void cw_heap_give_back(struct cw_heap *borrowed);
/* After gaps were added: sorts them, and drops those that cannot be. */
void cw_heap_order_gaps(struct cw_heap *heap);

/* Where a walk stands. */
struct cw_walk_position {
	uint64_t at;
	bool is_lost; /* amid damage, so that it must first find an object */
};

/* What a walk of one chunk met besides objects. */
struct cw_chunk_outcome {
	struct cw_walk_position end;   /* where the next chunk's starts */
	uint64_t orphaned, free_bytes; /* as in cw_heap_cursor */
	bool is_damaged;
};
/* For the census itself: walks a chunk from its `start`, going on past damage. `visit` and `log` may be NULL. */
struct cw_chunk_outcome cw_walk_chunk(const struct cw_heap *heap, const struct cw_census_chunk *chunk,
				      cw_object_batch *visit, void *context, struct cw_damage_log *log);

#endif
