/*
 * Threads' stacks, by their shape: an inaccessible guard, and above it memory at whose top the C library keeps the
 * thread's descriptor. That has the address and the size of the whole, side by side: `stackblock` and
 * `stackblock_size` in glibc (nptl/descr.h). This needs no registers, so it also finds the stacks that the library
 * keeps for reuse when their threads have ended.
 */
#include <elf.h>

#include "analyses/memory/layout.h"

enum {
	LARGEST_GUARD = 1 << 20,
	DESCRIPTOR_BYTES = 4096, /* more than any has */
	SIZE_STEP = 64 << 10,	 /* of the sizes that are tried where the mapping does not end with the stack */
	LARGEST_TRIED = 16 << 20,
};

static bool ends_at(const struct cw_dump *dump, uint64_t low, uint64_t top)
{
	const unsigned word = dump->word_size;
	const uint8_t *bytes = cw_read_in_place(dump, top - DESCRIPTOR_BYTES, DESCRIPTOR_BYTES, CW_IGNORE_FAULT);

	for (unsigned at = 0; bytes && at + 2 * word <= DESCRIPTOR_BYTES; at += word)
		if (cw_load(bytes + at, word, dump->swapped) == low &&
		    cw_load(bytes + at + word, word, dump->swapped) == top - low)
			return true;
	return false;
}

/* 0 if the two are no stack. A size that was asked for may or may not include the guard. */
static uint64_t top_of_stack(const struct cw_dump *dump, const struct cw_segment *guard, const struct cw_segment *body)
{
	if (ends_at(dump, guard->low, body->high))
		return body->high;

	for (uint64_t size = SIZE_STEP; size <= LARGEST_TRIED && size < body->high - guard->low; size += SIZE_STEP) {
		if (ends_at(dump, guard->low, guard->low + size))
			return guard->low + size;
		if (ends_at(dump, guard->low, body->low + size))
			return body->low + size;
	}
	return 0;
}

static void add_stack(struct cw_places *places, uint64_t low, uint64_t high, const char *what)
{
	cw_places_add(places, (struct cw_place){low, high, CW_PLACE_AREA, what, .use = CW_MEMORY_STACKS});
}

void cw_find_native_stacks(const struct cw_dump *dump, struct cw_places *places)
{
	for (size_t i = 1; i < dump->segment_count; i++) {
		const struct cw_segment *guard = &dump->segments[i - 1], *body = &dump->segments[i];
		bool has_the_shape = guard->high == body->low && guard->high - guard->low <= LARGEST_GUARD &&
				     !body->path && body->permissions & CW_WRITE && cw_is_inaccessible(dump, guard);
		if (has_the_shape)
			add_stack(places, guard->low, top_of_stack(dump, guard, body), "stack of a native thread");
	}

	/* The kernel puts these bytes on the stack that the process starts with. */
	uint64_t random_bytes = 0;
	cw_dump_auxv(dump, AT_RANDOM, &random_bytes);
	const struct cw_segment *first = cw_dump_segment_at(dump, random_bytes);
	if (first)
		add_stack(places, first->low, first->high, "stack of the first thread");
}
