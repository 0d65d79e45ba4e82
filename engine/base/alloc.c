#include "base/alloc.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "corewalk.h"

static _Atomic(bool (*)(void)) out_of_memory_handler;

void cw_set_out_of_memory_handler(bool (*handler)(void))
{
	out_of_memory_handler = handler;
}

/* Returns only if it is worth trying again. */
static void out_of_memory(void)
{
	bool (*handler)(void) = out_of_memory_handler;
	if (handler && handler())
		return;

	/* exit() rather than abort(), so that the terminal is restored. */
	fputs("corewalk: out of memory\n", stderr);
	exit(CW_FAILED);
}

void *cw_alloc(size_t count, size_t size)
{
	for (;; out_of_memory()) {
		void *block = calloc(CW_MAX(count, 1), CW_MAX(size, 1));
		if (block)
			return block;
	}
}

void *cw_resize(void *block, size_t count, size_t size)
{
	for (;; out_of_memory()) {
		void *resized = reallocarray(block, CW_MAX(count, 1), CW_MAX(size, 1));
		if (resized)
			return resized;
	}
}

char *cw_copy(const char *text)
{
	size_t size = strlen(text) + 1;
	return memcpy(cw_resize(NULL, size, 1), text, size);
}

char *cw_new_string(const char *format, ...)
{
	struct cw_text text = {0};
	va_list arguments;
	va_start(arguments, format);
	cw_text_vprintf(&text, format, arguments);
	va_end(arguments);
	return cw_text_take(&text);
}

void cw_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, size, compare);
}

static size_t capacity_above(size_t count)
{
	return CW_MAX(8, count + count / 2 + 1);
}

void *cw_vector_grow(void *items, size_t count, size_t *capacity, size_t size)
{
	if (count < *capacity)
		return items;
	*capacity = capacity_above(count);
	return cw_resize(items, *capacity, size);
}

bool cw_vector_try_grow(void *items_member, size_t count, size_t *capacity, size_t size)
{
	/* The member is a pointer of some other type, so it is read and written as bytes. */
	void *items;
	memcpy(&items, items_member, sizeof items);
	items = reallocarray(items, capacity_above(count), size);
	if (!items)
		return false;

	memcpy(items_member, &items, sizeof items);
	*capacity = capacity_above(count);
	return true;
}

struct cw_arena_block {
	struct cw_arena_block *older;
	size_t used, size;
	alignas(max_align_t) char bytes[];
};

/* The first is small enough for the cache that glibc keeps for each thread, since many arenas last for only one row. */
enum { FIRST_BLOCK_BYTES = 1000, LARGEST_BLOCK_BYTES = 256 * 1024 };

/* Blocks double, so that a small arena stays small and a large one seldom asks for more. */
static void add_block(struct cw_arena *arena, size_t least)
{
	size_t usual = arena->newest ? CW_MIN(arena->newest->size * 2, (size_t)LARGEST_BLOCK_BYTES) : FIRST_BLOCK_BYTES;
	size_t room = CW_MIN(CW_MAX(least, usual), SIZE_MAX / 2);

	struct cw_arena_block *block = cw_resize(NULL, sizeof *block + room, 1);
	*block = (struct cw_arena_block){.older = arena->newest, .size = room};
	arena->newest = block;
}

static char *carve(struct cw_arena *arena, size_t size, size_t alignment)
{
	const struct cw_arena_block *block = arena->newest;
	size_t start = block ? CW_ALIGN_UP(block->used, alignment) : 0;
	bool fits = block && start <= block->size && size <= block->size - start;
	if (!fits) {
		add_block(arena, size);
		start = 0;
	}

	arena->newest->used = start + size;
	return arena->newest->bytes + start;
}

void *cw_arena_alloc(struct cw_arena *arena, size_t count, size_t size)
{
	size_t total;
	if (__builtin_mul_overflow(count, size, &total))
		total = SIZE_MAX;
	return memset(carve(arena, total, alignof(max_align_t)), 0, total);
}

void *cw_arena_clone(struct cw_arena *arena, const void *items, size_t count, size_t size)
{
	void *clone = cw_arena_alloc(arena, count, size);
	return count ? memcpy(clone, items, count * size) : clone;
}

char *cw_arena_copy(struct cw_arena *arena, const char *text)
{
	return cw_arena_copy_bytes(arena, text, strlen(text));
}

char *cw_arena_copy_bytes(struct cw_arena *arena, const void *bytes, size_t length)
{
	char *copy = carve(arena, length + 1, 1);
	if (length)
		memcpy(copy, bytes, length);
	copy[length] = '\0';
	return copy;
}

char *cw_arena_format(struct cw_arena *arena, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = cw_arena_vformat(arena, format, arguments);
	va_end(arguments);
	return text;
}

char *cw_arena_vformat(struct cw_arena *arena, const char *format, va_list arguments)
{
	char brief[256];
	va_list again;
	va_copy(again, arguments);
	int length = vsnprintf(brief, sizeof brief, format, again);
	va_end(again);
	if (length < (int)sizeof brief)
		return cw_arena_copy_bytes(arena, brief, CW_MAX(length, 0));

	char *text = carve(arena, (size_t)length + 1, 1);
	vsnprintf(text, (size_t)length + 1, format, arguments);
	return text;
}

void cw_arena_deinit(struct cw_arena *arena)
{
	while (arena->newest) {
		struct cw_arena_block *block = arena->newest;
		arena->newest = block->older;
		free(block);
	}
}

int cw_order_by_first(const void *a, const void *b)
{
	return CW_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}
