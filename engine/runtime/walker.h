/* What the heap walkers of all VMs share. */
#ifndef CW_RUNTIME_WALKER_H
#define CW_RUNTIME_WALKER_H

#include "runtime/heap.h"

#define CW_HOT static inline __attribute__((always_inline))
#define CW_RARELY(condition) __builtin_expect(!!(condition), 0)

/* All that a walk needs to know of a class, in half a cache line. */
struct cw_shape {
	uint64_t key; /* the class as an object's header spells it */
	const struct cw_class *class;
	uint32_t size;	/* of an instance, or of an array's header */
	uint32_t extra; /* the walker's own */
	uint8_t kind;	/* likewise */
	uint8_t element_shift;
	uint8_t follower; /* its place in cw_heap_cursor.followers */
};

/* Starts as `{0}`. */
struct cw_shapes {
	struct cw_table by_key;
	struct cw_arena arena;
};
void cw_shapes_add(struct cw_shapes *shapes, struct cw_shape shape);
void cw_shapes_deinit(struct cw_shapes *shapes);

/*
 * The shape for `key`, or NULL. Programs allocate in patterns, so the shape that last followed this one is tried first.
 * A right guess is a predicted branch, and the processor goes on without waiting for the header to arrive.
 */
CW_HOT const struct cw_shape *cw_shape_guess(const struct cw_shapes *shapes, const struct cw_shape **follower,
					     uint64_t key)
{
	if (CW_RARELY(!*follower || (*follower)->key != key))
		*follower = cw_table_get(&shapes->by_key, key);
	return *follower;
}

/* What a decoder finds at one place. */
enum cw_found { CW_FOUND_OBJECT, CW_FOUND_SPACE, CW_FOUND_FAULT };

static inline enum cw_found cw_found_corrupt(struct cw_fault *fault, uint64_t addr, const char *what)
{
	cw_fail(fault, CW_FAULT_CORRUPT, addr, what);
	return CW_FOUND_FAULT;
}

enum { CW_HEADER_BYTES = 24 };
const uint8_t *cw_header_bytes_slowly(const struct cw_dump *dump, struct cw_window *window, uint64_t addr,
				      uint8_t spare[static CW_HEADER_BYTES], struct cw_fault *fault);

/* The first CW_HEADER_BYTES at `addr`, or at least eight where the mapping ends first; else NULL. */
CW_HOT const uint8_t *cw_header_bytes(const struct cw_dump *dump, struct cw_window *window, uint64_t addr,
				      uint8_t spare[static CW_HEADER_BYTES], struct cw_fault *fault)
{
	if (CW_RARELY(!cw_window_holds(window, addr, CW_HEADER_BYTES)))
		return cw_header_bytes_slowly(dump, window, addr, spare, fault);
	return window->bytes + (addr - window->low);
}

/* Moves the cursor over any gap that it stands in, and returns how far the walk can go before the next or the limit. */
uint64_t cw_walk_stretch(const struct cw_heap *heap, struct cw_heap_cursor *cursor);

/* cw_heap_ops.resume for a region in which objects follow one another. */
void cw_walk_resume_linear(const struct cw_heap *heap, struct cw_heap_cursor *cursor);

#endif
