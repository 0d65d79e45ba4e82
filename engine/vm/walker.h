/* What the heap walkers of all VMs share. */
#ifndef CW_VM_WALKER_H
#define CW_VM_WALKER_H

#include "vm/heap_ops.h"

/* All that a walk needs to know of a class, in half a cache line. */
struct cw_shape {
	uint64_t key; /* the class as an object's header spells it */
	const struct cw_class *class;
	uint32_t size;	/* of an instance, or of an array's header */
	uint32_t extra; /* the walker's own */
	uint8_t kind;	/* likewise */
	uint8_t element_shift;
	uint8_t guess_index; /* where in a cursor's `next_shapes` is the shape that last came after this one */
};

/* Starts as `{0}`. */
struct cw_shapes {
	struct cw_table by_key;
	struct cw_arena arena;
};
void cw_shapes_add(struct cw_shapes *shapes, struct cw_shape shape);
void cw_shapes_deinit(struct cw_shapes *shapes);

/*
 * What one step of a walk leaves for the next. It is a local that no call sees, so it stays in registers. Starts as
 * `{0}`.
 */
struct cw_stride {
	uint64_t low, room;   /* a whole header can be read at `room` places from `low` on */
	const uint8_t *bytes; /* those at `low` */
	size_t guess_index;   /* of the last object's shape */
};

/*
 * The shape for `key`, or NULL. Programs allocate in patterns, so the shape that last followed this one is tried first.
 * A right guess is a predicted branch, and the processor goes on without waiting for the header to arrive.
 */
CW_HOT const struct cw_shape *cw_shape_guess(const struct cw_shapes *shapes, struct cw_heap_cursor *cursor,
					     struct cw_stride *stride, uint64_t key)
{
	const struct cw_shape *shape = cursor->next_shapes[stride->guess_index];
	if (CW_RARELY(!shape) || CW_RARELY(shape->key != key)) {
		shape = cw_table_get(&shapes->by_key, key);
		if (!shape)
			return NULL;
		cursor->next_shapes[stride->guess_index] = shape;
	}
	stride->guess_index = shape->guess_index;
	return shape;
}

/* What a decoder finds at one place. */
enum cw_found {
	CW_FOUND_OBJECT,
	CW_FOUND_SPACE, /* a hole or an old copy, which the walk steps over */
	CW_FOUND_FAULT,
};

/* Readies a cursor for decoding one header outside any walk. Clearing all of it would cost more than the decoding. */
static inline void cw_cursor_init_for_one(struct cw_heap_cursor *cursor)
{
	memset(cursor, 0, offsetof(struct cw_heap_cursor, next_shapes[1]));
}

static inline enum cw_found cw_found_corrupt(struct cw_fault *fault, uint64_t addr, const char *what)
{
	cw_fail(fault, CW_FAULT_CORRUPT, addr, what);
	return CW_FOUND_FAULT;
}

enum { CW_HEADER_BYTES = 24 };
/* The first CW_HEADER_BYTES at `addr`, or at least eight where the mapping ends first; else NULL. */
const uint8_t *cw_header_bytes(const struct cw_dump *dump, struct cw_window *window, uint64_t addr,
			       uint8_t spare[static CW_HEADER_BYTES], struct cw_fault *fault);

/* The same for the next header of a walk. */
CW_HOT bool cw_next_header(const struct cw_dump *dump, struct cw_heap_cursor *cursor, struct cw_stride *stride,
			   uint64_t addr, uint8_t spare[static CW_HEADER_BYTES], const uint8_t **bytes)
{
	enum { AHEAD = 2048 };
	if (CW_RARELY(addr - stride->low >= stride->room)) {
		*bytes = cw_header_bytes(dump, &cursor->window, addr, spare, &cursor->fault);

		uint64_t size = cursor->window.high - cursor->window.low;
		stride->low = cursor->window.low;
		stride->room = size - CW_MIN(size, CW_HEADER_BYTES - 1);
		stride->bytes = cursor->window.bytes;
		return *bytes;
	}

	*bytes = stride->bytes + (addr - stride->low);
	/* The processor's own prefetching stops at the end of each page. A prefetch cannot fault. */
	__builtin_prefetch((const void *)((uintptr_t)*bytes + AHEAD));
	return true;
}

/*
 * Moves the cursor over any gap that it stands in, and sets its `next_gap` to the start of the next, or to UINT64_MAX.
 * Returns how far the walk can go before that or the limit.
 */
uint64_t cw_walk_stretch(const struct cw_heap *heap, struct cw_heap_cursor *cursor);

/* cw_heap_ops.resume for a region in which objects follow one another. */
void cw_walk_resume_linear(const struct cw_heap *heap, struct cw_heap_cursor *cursor);

#endif
