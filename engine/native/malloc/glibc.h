/*
 * What the parts of the walker share. The layouts are those of a 64-bit glibc, from its malloc/malloc.c and
 * malloc/arena.c. A chunk is glibc's name for a block with the two words before it: the size of the chunk before, if
 * that one is free, and the header.
 */
#ifndef CW_NATIVE_MALLOC_GLIBC_H
#define CW_NATIVE_MALLOC_GLIBC_H

#include "native/malloc/malloc.h"
#include "native/modules.h"

enum {
	WORD = 8,
	CHUNK_PREFIX = 2 * WORD,
	CHUNK_ALIGNMENT = 16,
	SMALLEST_CHUNK = 32,
	SMALLEST_PAGE = 4096,
};

/* The low bits of a header. */
enum { PREVIOUS_IS_USED = 1, IS_MAPPED = 2, IS_IN_OTHER_ARENA = 4, HEADER_FLAGS = 7 };

static inline uint64_t size_in(uint64_t header)
{
	return header & ~(uint64_t)HEADER_FLAGS;
}

/* A word that is only probed. One that cannot be read gives 0, which is neither a header nor a link. */
static inline uint64_t probe(const struct cw_dump *dump, uint64_t addr)
{
	return cw_read_word(dump, addr, CW_IGNORE_FAULT);
}

/* The chunk of a tcache_perthread_struct: from 2.26; from 2.30, with wider counts; from 2.42, with bins for large
 * blocks. */
enum { FIRST_CACHE = 0x250, WIDER_CACHE = 0x290, LARGER_CACHE = 0x300 };

/* Which of those a chunk could be, or 0. It has one unit more if what was left over was too small to split off. */
static inline uint64_t cache_size_of(uint64_t chunk_size)
{
	if (chunk_size - FIRST_CACHE <= CHUNK_ALIGNMENT)
		return FIRST_CACHE;
	if (chunk_size - WIDER_CACHE <= CHUNK_ALIGNMENT)
		return WIDER_CACHE;
	return chunk_size - LARGER_CACHE <= CHUNK_ALIGNMENT ? LARGER_CACHE : 0;
}

/* A walk under way. */
struct cw_glibc {
	struct cw_runtime *runtime;
	const struct cw_dump *dump;
	struct cw_malloc *malloc;
	struct cw_job *job;
	pthread_mutex_t lock; /* of the flaws */

	/* Of a malloc_state: where `top` lies in it, and how many fast bins come just before that. */
	unsigned top_at, fast_bin_count;
	uint64_t main_top;
	uint64_t main_unplaced; /* bytes that the main arena has, in pieces that nothing points to */

	/* From malloc_par, if it was found. */
	bool has_counters;
	uint64_t mapped_count, mapped_bytes;

	cw_addresses possible_caches; /* used blocks of the size of a thread's cache */
};

/* The steps, in order. Those that can fail do so for want of memory, but the first when there is no arena. */
bool cw_glibc_find_arenas(struct cw_glibc *glibc);
void cw_glibc_find_mapped(struct cw_glibc *glibc);
bool cw_glibc_walk(struct cw_glibc *glibc);
bool cw_glibc_find_listed(struct cw_glibc *glibc);

/* Sets `allocator`, `also` and `not_walked`. */
void cw_name_allocator(struct cw_runtime *runtime, struct cw_malloc *malloc);
bool cw_is_glibc(const struct cw_module *module);

/* Where the piece of the main arena that starts at `chunk` ends, by its chunks; 0 if they lead to no proper end. */
uint64_t cw_glibc_piece_end(const struct cw_glibc *glibc, uint64_t chunk, uint64_t *steps_left);
/* The singly mapped block in a range. */
struct cw_block cw_glibc_mapped_block(const struct cw_malloc_range *range);

/* Puts the ranges in order, and drops those that overlap an earlier one. */
void cw_glibc_sort_ranges(struct cw_glibc *glibc);
/* Any thread may add one. `flaw` lacks its problem. `arena` is NULL unless a thread inside it could be the cause. */
void cw_glibc_add_flaw(struct cw_glibc *glibc, const struct cw_malloc_arena *arena, struct cw_malloc_flaw flaw,
		       const char *format, ...) __attribute__((format(printf, 4, 5)));

#endif
