/*
 * HotSpot's heap, as its files here share it. Paths in their comments are under upstream's src/hotspot/share/.
 *
 * A region is a row of objects. Each starts with a header that names its class, and the class gives its size, so the
 * walk (walk.c) steps from one to the next. What it needs of a class is a "shape", which heap.c makes for each and
 * vm/walker.h looks up. regions.c lists each collector's regions, and references.c follows an object that has moved;
 * g1_*.c and zgc_*.c do what is peculiar to those two. The rest of this folder is about where the row is broken though
 * nothing is wrong:
 *
 *   buffers.c    each thread has reserved a stretch to allocate in, whose unused end holds stale bytes;
 *   survey.c     so has each collector thread that is copying objects;
 *   recovery.c   an object has no header yet, for which hands.c has the evidence;
 *   orphans.c    an object is dead, and has outlasted its class;
 *   fillers.c    the VM has plugged the unused end of a buffer with what looks like an int[].
 */
#ifndef CW_HOTSPOT_HEAP_HEAP_H
#define CW_HOTSPOT_HEAP_HEAP_H

#include "hotspot/heap/regions.h"
#include "vm/walker.h"

/* Where an object's class is. */
enum cw_hs_header {
	CW_HS_NARROW_CLASS, /* in 32 bits after the mark word */
	CW_HS_COMPACT,	    /* in the top of the mark word */
	CW_HS_WIDE_CLASS,   /* in a whole word after it */
};

/* A cw_shape's `kind`: what besides the class decides an object's size. */
enum cw_hs_shape_kind {
	CW_HS_INSTANCE, /* nothing */
	CW_HS_ARRAY,	/* its length */
	CW_HS_MIRROR,	/* a java.lang.Class holds its class's statics; its size in words is at the shape's `extra` */
	CW_HS_CHUNK,	/* a StackChunk holds frames; so is their size */
	CW_HS_DOUBTFUL, /* nothing, but it may be an impostor (orphans.c) */
};

enum cw_hs_unloading { CW_HS_NONE_UNLOADED, CW_HS_SOME_UNLOADED, CW_HS_PERHAPS_UNLOADED };

/* The threads' allocation buffers, or TLABs. */
struct cw_hs_buffers {
	cw_addresses starts; /* of those in use, in order */
	cw_addresses sizes;  /* in bytes, that threads ask for; in order, each once */
	uint64_t least_size; /* that G1 gives when its region is all but full */
	uint64_t reserve;    /* the bytes at the end of each that are never allocated */
};

/* A cw_heap's `walker`. */
struct cw_hs_heap {
	const struct cw_hs *hs;
	const struct cw_dump *dump;
	struct cw_shapes shapes;
	enum cw_hs_header header;
	uint64_t alignment;
	enum cw_hs_unloading unloading;
	bool is_evacuating; /* old copies name their new places, and the collector's buffers are open */
	bool is_relocating; /* ZGC is emptying pages */
	struct cw_hs_buffers buffers;
	cw_addresses in_hand; /* the values in running threads' registers and C++ frames, in order. Set by the survey */
	/* From a new copy of an array to the old, where only that has the right length. Set once, by the survey. */
	_Atomic(struct cw_table *) shortened_arrays;
};

/* heap.c: a class as the headers of its instances spell it. */
uint64_t cw_hs_shape_key(const struct cw_hs_heap *walker, uint64_t klass);

/* walk.c: these are described in cw_heap_ops. */
size_t cw_hs_walk_heap(const struct cw_heap *heap, struct cw_heap_cursor *cursor, struct cw_object *objects,
		       size_t capacity);
void cw_hs_resume_walk(const struct cw_heap *heap, struct cw_heap_cursor *cursor);
bool cw_hs_object_at(const struct cw_heap *heap, uint64_t addr, struct cw_object *object, struct cw_fault *fault);
/* The address of the word that has an array's true length. */
uint64_t cw_hs_length_address(const struct cw_hs_heap *walker, uint64_t array);

/* buffers.c: fills in `walker->buffers`, and adds the unused end of each as a gap. The regions come first. */
void cw_hs_load_buffers(struct cw_hs_heap *walker, struct cw_heap *heap);

/* hands.c: fills in the walker's `in_hand`, and adds gaps for what a collection has allocated for waiting threads. */
void cw_hs_look_at_hands(struct cw_heap *heap);
bool cw_hs_is_in_hand(const struct cw_hs_heap *walker, uint64_t value);
/* Whether a thread has `addr` or one a little below: a stale header may take a walk some way into a new object. */
bool cw_hs_has_hand_near(const struct cw_hs_heap *walker, uint64_t addr);

/* orphans.c. Whether the class may lie where an unloaded one did; and whether the object at `addr` is of that one. */
bool cw_hs_may_have_impostors(const struct cw_hs_heap *walker, const struct cw_class *class);
bool cw_hs_is_impostor(const struct cw_hs_heap *walker, const struct cw_heap_cursor *cursor, uint64_t addr,
		       const struct cw_class *class);
/* For a cursor with a fault: whether what it could not read is a dead object of an unloaded class. */
bool cw_hs_stands_at_orphan(const struct cw_hs_heap *walker, const struct cw_heap_cursor *cursor);

/* recovery.c. For a cursor with a fault: if that is no damage, clears it and moves on to the next object. */
void cw_hs_recover(const struct cw_heap *heap, struct cw_heap_cursor *cursor);
/* Walks [low, high) of a region. Returns `high` if objects that have not moved fill it; else where that ends. */
uint64_t cw_hs_sound_up_to(const struct cw_heap *heap, const struct cw_region *region, uint64_t low, uint64_t high);
/* The first place in [low, high) from which the row is sound up to `high`; else `high`. */
uint64_t cw_hs_sound_from(const struct cw_heap *heap, const struct cw_region *region, uint64_t low, uint64_t high);

/* survey.c, fillers.c: described in cw_heap_ops. */
void cw_hs_survey(struct cw_heap *heap, struct cw_job *job);
void cw_hs_pick_fillers(const struct cw_heap *heap, struct cw_lookalike *suspects, size_t count);

static inline bool cw_hs_holds_value(const cw_addresses *sorted, uint64_t value)
{
	size_t above = cw_first_above(sorted->items, sorted->count, sizeof *sorted->items, 0, value);
	return above && sorted->items[above - 1] == value;
}

#endif
