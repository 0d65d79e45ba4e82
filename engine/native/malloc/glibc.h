/*
 * What the parts of the walker share. The layouts are those of glibc, from its malloc/malloc.c and
 * malloc/arena.c. A chunk is glibc's name for a block with the two words before it: the size of the chunk before, if
 * that one is free, and the header.
 */
#ifndef CW_NATIVE_MALLOC_GLIBC_H
#define CW_NATIVE_MALLOC_GLIBC_H

#include "native/malloc/malloc.h"
#include "native/modules.h"

enum { CHUNK_ALIGNMENT = 16, SMALLEST_PAGE = 4096 };

/* The sizes that follow from that of a word, in bytes. */
struct units {
	uint64_t word, prefix, smallest_chunk;
	uint64_t skew; /* it is the block that is aligned, so a chunk starts this far past an aligned address */
};

CW_HOT struct units units_of(uint64_t word)
{
	return (struct units){word, 2 * word, 4 * word, CHUNK_ALIGNMENT - 2 * word};
}

/* The first place for a chunk from `addr` up, and the last from there down. */
static inline uint64_t chunk_above(struct units unit, uint64_t addr)
{
	return CW_ALIGN_UP(addr + unit.prefix, CHUNK_ALIGNMENT) - unit.prefix;
}

static inline uint64_t chunk_below(struct units unit, uint64_t addr)
{
	return addr - (addr + unit.prefix) % CHUNK_ALIGNMENT;
}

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

/* A tcache_perthread_struct has a count and a link for each bin. */
enum { SMALL_CACHE_BINS = 64, LARGE_CACHE_BINS = 12 };
struct cache_shape {
	unsigned bin_count, count_size;
};

/* A chunk has one unit more than it needs if what was left over was too small to split off. */
CW_HOT bool fits_cache(uint64_t word, uint64_t chunk_size, struct cache_shape shape)
{
	uint64_t needed = CW_ALIGN_UP(shape.bin_count * (shape.count_size + word) + word, CHUNK_ALIGNMENT);
	return chunk_size - needed <= CHUNK_ALIGNMENT;
}

/* Which a chunk could be: from 2.26; from 2.30, with wider counts; from 2.42, with bins for large blocks; or none. */
CW_HOT struct cache_shape cache_shape_of(uint64_t word, uint64_t chunk_size)
{
	const struct cache_shape first = {SMALL_CACHE_BINS, 1}, wider = {SMALL_CACHE_BINS, 2},
				 larger = {SMALL_CACHE_BINS + LARGE_CACHE_BINS, 2};
	if (fits_cache(word, chunk_size, first))
		return first;
	if (fits_cache(word, chunk_size, wider))
		return wider;
	return fits_cache(word, chunk_size, larger) ? larger : (struct cache_shape){0};
}

/* A walk under way. */
struct cw_glibc {
	struct cw_runtime *runtime;
	const struct cw_dump *dump;
	struct cw_malloc *malloc;
	struct cw_job *job;
	pthread_mutex_t lock; /* of the flaws */

	struct units unit;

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
struct cw_block cw_glibc_mapped_block(struct units unit, const struct cw_malloc_range *range);

/* Puts the ranges in order, and drops those that overlap an earlier one. */
void cw_glibc_sort_ranges(struct cw_glibc *glibc);
/* Any thread may add one. `flaw` lacks its problem. `arena` is NULL unless a thread inside it could be the cause. */
void cw_glibc_add_flaw(struct cw_glibc *glibc, const struct cw_malloc_arena *arena, struct cw_malloc_flaw flaw,
		       const char *format, ...) __attribute__((format(printf, 4, 5)));

#endif
