/*
 * Threads' stacks, by their shape: an inaccessible guard, and above it memory at whose top the C library keeps the
 * thread's descriptor. That has the address and the size of the whole, side by side: `stackblock` and
 * `stackblock_size` in glibc (nptl/descr.h). This needs no registers, so it also finds the stacks that the library
 * keeps for reuse when their threads have ended.
 */
#include "analyses/memory/layout.h"
#include "dump/elf_image.h"

enum {
	LARGEST_GUARD = 1 << 20,
	/* On ARM and POWER, thread-local variables lie above the descriptor; and HotSpot asks for 8K less than 2M. */
	SEARCHED_BYTES = 16 << 10,
	SIZE_STEP = 64 << 10, /* of the sizes that are tried where the mapping does not end with the stack */
	LARGEST_TRIED = 16 << 20,
};

/* The top of the stack that starts at `low`, if its descriptor lies a little below `end`; else 0. */
static uint64_t top_near(const struct cw_dump *dump, const struct cw_segment *body, uint64_t low, uint64_t end)
{
	const unsigned word = dump->word_size;
	uint64_t size = end > body->low ? CW_MIN(end - body->low, SEARCHED_BYTES) : 0, start = end - size;
	const uint8_t *bytes = cw_read_in_place(dump, start, size, CW_IGNORE_FAULT);

	for (uint64_t after = size; bytes && after >= 2 * word; after -= word) {
		if (cw_load(bytes + after - 2 * word, word, dump->swapped) != low)
			continue;

		uint64_t top = low + cw_load(bytes + after - word, word, dump->swapped);
		if (top >= start + after && top <= end && top % CW_PAGE_BYTES == 0)
			return top;
	}
	return 0;
}

/* 0 if the two are no stack. A size that was asked for may or may not include the guard. */
static uint64_t top_of_stack(const struct cw_dump *dump, const struct cw_segment *guard, const struct cw_segment *body)
{
	uint64_t top = top_near(dump, body, guard->low, body->high);

	for (uint64_t size = SIZE_STEP; !top && size <= LARGEST_TRIED && size < body->high - guard->low;
	     size += SIZE_STEP) {
		top = top_near(dump, body, guard->low, CW_MIN(guard->high + size, body->high));
		if (!top && guard->high - guard->low > SEARCHED_BYTES / 2)
			top = top_near(dump, body, guard->low, guard->low + size);
	}
	return top;
}

static bool is_guard_of(const struct cw_dump *dump, const struct cw_segment *guard, const struct cw_segment *above)
{
	return guard->high == above->low && guard->high - guard->low <= LARGEST_GUARD &&
	       cw_is_inaccessible(dump, guard);
}

static void add_stack(struct cw_places *places, uint64_t low, uint64_t high, const char *what)
{
	cw_places_add(places, (struct cw_place){low, high, CW_PLACE_AREA, what, .use = CW_MEMORY_STACKS});
}

void cw_find_native_stacks(const struct cw_dump *dump, struct cw_places *places)
{
	for (size_t i = 1; i < dump->segment_count; i++) {
		const struct cw_segment *guard = &dump->segments[i - 1], *body = &dump->segments[i];
		if (body->path || !(body->permissions & CW_WRITE) || !is_guard_of(dump, guard, body))
			continue;

		/* On ARM and POWER, HotSpot's own guard comes on top of the library's. */
		const struct cw_segment *outer = i > 1 && is_guard_of(dump, guard - 1, guard) ? guard - 1 : NULL;
		uint64_t top = outer ? top_of_stack(dump, outer, body) : 0;
		if (top)
			add_stack(places, outer->low, top, "stack of a native thread");
		else
			add_stack(places, guard->low, top_of_stack(dump, guard, body), "stack of a native thread");
	}

	/* The kernel puts these bytes on the stack that the process starts with. */
	uint64_t random_bytes = 0;
	cw_dump_auxv(dump, AT_RANDOM, &random_bytes);
	const struct cw_segment *first = cw_dump_segment_at(dump, random_bytes);
	if (first)
		add_stack(places, first->low, first->high, "stack of the first thread");
}
