/* Allocation, growable vectors and arenas. */
#ifndef CW_BASE_ALLOC_H
#define CW_BASE_ALLOC_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define CW_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CW_MAX(a, b) ((a) > (b) ? (a) : (b))
/* `unit` is a power of two. */
#define CW_ALIGN_UP(value, unit) (((value) + (unit)-1) & ~((__typeof__(value))(unit)-1))
/* -1, 0 or 1, for qsort. */
#define CW_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* For the few loops that run once for each object. */
#define CW_HOT static inline __attribute__((always_inline))
#define CW_COLD static __attribute__((noinline, cold))
#define CW_RARELY(condition) __builtin_expect(!!(condition), 0)

/*
 * What happens when one of the library's small allocations fails. The handler may free some memory and return true, to
 * have it tried again; or leave by a means of its own. If it returns false, or there is none, the process ends with a
 * message and status 1. Whatever grows with the size of a heap fails as an error instead, and never comes here.
 * It is one setting for the whole process, and may be called on any thread. NULL takes it away.
 */
void cw_set_out_of_memory_handler(bool (*handler)(void));

/* These never fail (see above), so check a size that a dump chose before passing it. Release with free(). */
void *cw_alloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc)); /* zeroed */
void *cw_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *cw_copy(const char *text) __attribute__((returns_nonnull));
char *cw_new_string(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* qsort that accepts an empty, null array. */
void cw_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* In an array sorted by a uint64_t member, the index of the first item whose member exceeds `key`; else `count`. */
#define CW_FIRST_ABOVE(items, count, member, key)                                                                      \
	cw_first_above(items, count, sizeof *(items), offsetof(__typeof__(*(items)), member), key)
static inline size_t cw_first_above(const void *items, size_t count, size_t size, size_t member, uint64_t key)
{
	size_t low = 0;
	while (low < count) {
		size_t middle = low + (count - low) / 2;
		if (*(const uint64_t *)((const char *)items + middle * size + member) > key)
			count = middle;
		else
			low = middle + 1;
	}
	return low;
}
/* Sorts a vector of uint64_t, or of structures that start with one. */
#define CW_SORT_BY_FIRST(vector) cw_sort((vector)->items, (vector)->count, sizeof *(vector)->items, cw_order_by_first)
int cw_order_by_first(const void *a, const void *b);

/* A growable array. Starts as `{0}`; release with CW_VECTOR_DEINIT, which leaves it empty. */
#define CW_VECTOR(...)                                                                                                 \
	struct {                                                                                                       \
		__VA_ARGS__ *items;                                                                                    \
		size_t count, capacity;                                                                                \
	}
/* This and cw_vector_try_grow serve the macros. Growing may move the items, so keep no pointer to one. */
void *cw_vector_grow(void *items, size_t count, size_t *capacity, size_t size) __attribute__((returns_nonnull));
#define CW_PUSH(vector, ...)                                                                                           \
	((vector)->items = cw_vector_grow((vector)->items, (vector)->count, &(vector)->capacity,                       \
					  sizeof(__typeof__(*(vector)->items))),                                       \
	 (vector)->items[(vector)->count] = (__VA_ARGS__), (void)(vector)->count++)
/* Makes room for `more` items, to be stored at `items[count++]`. */
#define CW_RESERVE(vector, more)                                                                                       \
	(CW_RARELY((vector)->capacity - (vector)->count < (more))                                                      \
		 ? (void)((vector)->items = cw_vector_grow((vector)->items, (vector)->count + (more),                  \
							   &(vector)->capacity, sizeof(__typeof__(*(vector)->items)))) \
		 : (void)0)
/* The same for a vector that grows with the heap. False, leaving it as it was, if there is no memory. */
#define CW_TRY_RESERVE(vector, more)                                                                                   \
	(!CW_RARELY((vector)->capacity - (vector)->count < (more)) ||                                                  \
	 cw_vector_try_grow(&(vector)->items, (vector)->count + (more), &(vector)->capacity,                           \
			    sizeof(__typeof__(*(vector)->items))))
bool cw_vector_try_grow(void *items_member, size_t count, size_t *capacity, size_t size);
#define CW_TRY_PUSH(vector, ...)                                                                                       \
	(CW_TRY_RESERVE(vector, 1) && ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))
#define CW_VECTOR_DEINIT(vector)                                                                                       \
	(free((vector)->items), (vector)->items = NULL, (void)((vector)->count = (vector)->capacity = 0))
#define CW_EACH(item, vector)                                                                                          \
	for (__typeof__(*(vector)->items) *item = (vector)->items; item && item < (vector)->items + (vector)->count;   \
	     item++)

typedef CW_VECTOR(uint64_t) cw_addresses;

/* Many small blocks with one lifetime, which ends with cw_arena_deinit. Starts as `{0}`; not thread-safe. */
struct cw_arena {
	struct cw_arena_block *newest;
};
/* What these give belongs to the arena: never free it. Like cw_alloc, they do not fail. */
void *cw_arena_alloc(struct cw_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull)); /* zeroed */
void *cw_arena_clone(struct cw_arena *arena, const void *items, size_t count, size_t size)
	__attribute__((returns_nonnull));
char *cw_arena_copy(struct cw_arena *arena, const char *text) __attribute__((returns_nonnull));
char *cw_arena_copy_bytes(struct cw_arena *arena, const void *bytes, size_t length) __attribute__((returns_nonnull));
char *cw_arena_format(struct cw_arena *arena, const char *format, ...)
	__attribute__((format(printf, 2, 3), returns_nonnull));
char *cw_arena_vformat(struct cw_arena *arena, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0), returns_nonnull));
/* Frees every block; the arena can be used again. */
void cw_arena_deinit(struct cw_arena *arena);

#endif
