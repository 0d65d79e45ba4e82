#include "base/alloc.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "corewalk.h"

/* exit() rather than abort(), so that the terminal is restored. */
static void *or_exit(void *block)
{
	if (!block) {
		fputs("corewalk: out of memory\n", stderr);
		exit(CW_FAILED);
	}
	return block;
}

void *cw_alloc(size_t count, size_t size)
{
	return or_exit(calloc(CW_MAX(count, 1), CW_MAX(size, 1)));
}

void *cw_resize(void *block, size_t count, size_t size)
{
	return or_exit(reallocarray(block, CW_MAX(count, 1), CW_MAX(size, 1)));
}

char *cw_copy(const char *text)
{
	return or_exit(strdup(text));
}

char *cw_new_string(const char *format, ...)
{
	char *text;
	va_list arguments;
	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return or_exit(length < 0 ? NULL : text);
}

void cw_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, size, compare);
}

void *cw_vector_grow(void *items, size_t count, size_t *capacity, size_t size)
{
	if (count < *capacity)
		return items;
	*capacity = CW_MAX(8, count + count / 2 + 1);
	return cw_resize(items, *capacity, size);
}

struct cw_arena_block {
	struct cw_arena_block *older;
	size_t used, size;
	alignas(max_align_t) char bytes[];
};

enum { FIRST_BLOCK_BYTES = 1024, LARGEST_BLOCK_BYTES = 256 * 1024 };

static char *carve(struct cw_arena *arena, size_t size, size_t alignment)
{
	struct cw_arena_block *block = arena->newest;
	size_t start = block ? CW_ALIGN_UP(block->used, alignment) : 0;
	if (!block || start > block->size || size > block->size - start) {
		size_t usual = block ? CW_MIN(block->size * 2, (size_t)LARGEST_BLOCK_BYTES) : FIRST_BLOCK_BYTES;
		size_t room = CW_MAX(size, usual);
		block = or_exit(room > SIZE_MAX / 2 ? NULL : malloc(sizeof *block + room));
		*block = (struct cw_arena_block){.older = arena->newest, .size = room};
		arena->newest = block;
		start = 0;
	}
	block->used = start + size;
	return block->bytes + start;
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
