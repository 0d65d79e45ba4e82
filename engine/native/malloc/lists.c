/*
 * Freed blocks that look used, since they wait on a list for the next request of their size: in a fast bin of their
 * arena, or in the cache of a thread.
 */
#include <inttypes.h>

#include "native/malloc/glibc.h"

struct list {
	uint64_t head;	    /* where its first link lies */
	uint64_t size;	    /* of its chunks; 0 if they are of any large size */
	unsigned link_bias; /* from where a link points to the block */
	bool is_masked;	    /* from 2.32, a link within a block is mixed with its own address (PROTECT_PTR) */

	/* What following it found. */
	uint64_t length;
	uint64_t broken_link; /* where one lies that leads astray, or 0 */
	bool loops;
};

static uint64_t cache_bin_size(const struct cw_glibc *glibc, unsigned bin)
{
	return glibc->unit.smallest_chunk + (uint64_t)bin * CHUNK_ALIGNMENT;
}

static bool belongs(const struct cw_glibc *glibc, const struct list *list, uint64_t block)
{
	const struct cw_malloc_range *range = cw_malloc_range_from(glibc->malloc, block);
	if (block % CHUNK_ALIGNMENT || !range || block < range->low)
		return false;

	uint64_t size = size_in(probe(glibc->dump, block - glibc->unit.word));
	return list->size ? size == list->size : size >= cache_bin_size(glibc, SMALL_CACHE_BINS) && size <= UINT32_MAX;
}

/* The block that the link at `at` leads to, or 0. */
static uint64_t follow(const struct cw_glibc *glibc, const struct list *list, uint64_t at)
{
	uint64_t link = probe(glibc->dump, at);
	if (list->is_masked && at != list->head)
		link ^= at >> 12;
	return link ? link + list->link_bias : 0;
}

/* A loop is found by Brent's method: the list comes back to a block that was noted at a power of two. */
static struct list measured_as(const struct cw_glibc *glibc, struct list list, bool is_masked)
{
	list.is_masked = is_masked;
	uint64_t noted = 0;
	for (uint64_t at = list.head, block; (block = follow(glibc, &list, at)); at = block) {
		list.loops = block == noted;
		if (list.loops || !belongs(glibc, &list, block)) {
			list.broken_link = at;
			break;
		}
		list.length++;
		if (!(list.length & (list.length - 1)))
			noted = block;
	}
	return list;
}

/* A masked list that ends properly cannot be chance. */
static struct list measured(const struct cw_glibc *glibc, struct list list)
{
	struct list masked = measured_as(glibc, list, true);
	if (!masked.broken_link)
		return masked;

	struct list plain = measured_as(glibc, list, false);
	return !plain.broken_link || plain.length > masked.length ? plain : masked;
}

static void report_broken(struct cw_glibc *glibc, const struct list *list, const char *kind)
{
	uint64_t at = list->broken_link;
	struct cw_malloc_flaw flaw = {at, .is_certain = true};

	/* The list may only lead to where the core has been cut off, or to a header that is reported by itself. */
	uint64_t target = follow(glibc, list, at);
	const struct cw_malloc_range *range = cw_malloc_range_from(glibc->malloc, target);
	const struct cw_malloc_run *run = cw_malloc_run_from(glibc->malloc, target);
	if (range && range->low <= target && range->sums.unreadable && (!run || run->low > target))
		return;

	if (list->loops)
		cw_glibc_add_flaw(glibc, NULL, flaw,
				  "%s loops at the malloc block at 0x%" PRIx64 ": a block was freed twice", kind, at);
	else if (at == list->head)
		cw_glibc_add_flaw(glibc, NULL, flaw, "%s starts at 0x%" PRIx64 ", which is no block of its size", kind,
				  target);
	else
		cw_glibc_add_flaw(glibc, NULL, flaw,
				  "the freed malloc block at 0x%" PRIx64 ", in %s, has a broken link (0x%" PRIx64
				  "): it may have been written to after it was freed",
				  at, kind, probe(glibc->dump, at));
}

static bool take(struct cw_glibc *glibc, const struct list *list, enum cw_block_state state)
{
	struct cw_malloc *malloc = glibc->malloc;
	if (list->broken_link)
		report_broken(glibc, list, state == CW_BLOCK_CACHED ? "a thread's cache" : "a fast bin");

	/* Only lists that run into one another can have more than there are blocks, even with their loops. */
	if (malloc->listed.count > glibc->dump->file_size / glibc->unit.word)
		return true;
	if (!CW_TRY_RESERVE(&malloc->listed, list->length))
		return false;

	uint64_t block = list->head;
	for (uint64_t i = 0; i < list->length; i++) {
		block = follow(glibc, list, block);
		malloc->listed.items[malloc->listed.count++] =
			(struct cw_listed_block){block, size_in(probe(glibc->dump, block - glibc->unit.word)), state};
	}
	return true;
}

static bool take_fast_bins(struct cw_glibc *glibc, uint64_t arena)
{
	struct units unit = glibc->unit;
	uint64_t bins = arena + glibc->top_at - glibc->fast_bin_count * unit.word;
	for (unsigned bin = 0; bin < glibc->fast_bin_count; bin++) {
		struct list list = measured(glibc, (struct list){bins + bin * unit.word,
								 unit.smallest_chunk + bin * unit.prefix, unit.prefix});
		if (!take(glibc, &list, CW_BLOCK_FREE))
			return false;
	}
	return true;
}

/*
 * Only a thread's own storage points to its cache, so a cache is known by its contents: a count for each bin, and then
 * for each a list of that many blocks of the bin's size. From 2.42 the count is of the room that is left.
 */
static bool take_if_cache(struct cw_glibc *glibc, uint64_t block)
{
	struct units unit = glibc->unit;
	enum { MOST_ODD_BINS = 2 };
	struct cache_shape shape = cache_shape_of(unit.word, size_in(probe(glibc->dump, block - unit.word)));
	uint64_t count_size = shape.count_size;
	unsigned bin_count = shape.bin_count;
	uint64_t heads = block + bin_count * count_size;

	/* The quick way past a block of zeroes, and past a cache with nothing in it. */
	static const uint8_t no_heads[(SMALL_CACHE_BINS + LARGE_CACHE_BINS) * sizeof(uint64_t)];
	const uint8_t *bytes = cw_read_in_place(glibc->dump, heads, bin_count * unit.word, CW_IGNORE_FAULT);
	if (bytes && memcmp(bytes, no_heads, bin_count * unit.word) == 0)
		return true;

	/* The last large bin is as good as never used, so it has all its room. */
	uint64_t room = bin_count > SMALL_CACHE_BINS ? cw_read_uint(glibc->dump, heads - 2, 2, CW_IGNORE_FAULT) : 0;
	struct list lists[SMALL_CACHE_BINS + LARGE_CACHE_BINS];
	unsigned right = 0, odd = 0;
	for (unsigned bin = 0; bin < bin_count && odd <= MOST_ODD_BINS; bin++) {
		uint64_t count = cw_read_uint(glibc->dump, block + bin * count_size, count_size, CW_IGNORE_FAULT);
		struct list list = {heads + bin * unit.word, bin < SMALL_CACHE_BINS ? cache_bin_size(glibc, bin) : 0};
		lists[bin] = measured(glibc, list);

		bool agrees = !lists[bin].broken_link && lists[bin].length == (room ? room - count : count);
		right += agrees && lists[bin].length;
		odd += !agrees;
	}

	/* A thread may have been between a list and its count, or a list may be broken. */
	if (!right || odd > CW_MIN(right, MOST_ODD_BINS))
		return true;
	for (unsigned bin = 0; bin < bin_count; bin++)
		if (!take(glibc, &lists[bin], CW_BLOCK_CACHED))
			return false;
	return true;
}

static void move_block(struct cw_block_sums *sums, uint64_t bytes, enum cw_block_state state)
{
	sums->bytes[CW_BLOCK_USED] -= bytes;
	sums->counts[CW_BLOCK_USED]--;
	sums->bytes[state] += bytes;
	sums->counts[state]++;
}

static bool has_used(const struct cw_block_sums *sums, uint64_t bytes)
{
	return sums->counts[CW_BLOCK_USED] && sums->bytes[CW_BLOCK_USED] >= bytes;
}

/* The walk counted them as used. Keeps those that lie where it went, once each, and corrects its sums. */
static void correct_sums(struct cw_malloc *malloc)
{
	struct cw_malloc_run *run = malloc->runs.items, *end = run + malloc->runs.count;
	uint64_t reached = 0;
	size_t kept = 0;

	CW_EACH (block, &malloc->listed) {
		while (run < end && run->high <= block->addr)
			run++;
		if (run == end || block->addr < CW_MAX(run->low, reached))
			continue;

		struct cw_malloc_range *range = &malloc->ranges.items[run->range];
		struct cw_block_sums *of_size =
			&malloc->by_size[cw_size_class(block->chunk_size - malloc->dump->word_size)];
		uint64_t bytes = block->chunk_size;
		if (!malloc->arenas.items[range->arena].addr || run->used < bytes || !has_used(&range->sums, bytes) ||
		    !has_used(of_size, bytes))
			continue;

		run->used -= bytes;
		move_block(&range->sums, bytes, block->state);
		move_block(of_size, bytes, block->state);
		reached = block->addr + bytes;
		malloc->listed.items[kept++] = *block;
	}
	malloc->listed.count = kept;
}

bool cw_glibc_find_listed(struct cw_glibc *glibc)
{
	CW_EACH (arena, &glibc->malloc->arenas)
		if (arena->addr && !cw_job_cancelled(glibc->job) && !take_fast_bins(glibc, arena->addr))
			return false;
	CW_EACH (block, &glibc->possible_caches)
		if (!cw_job_cancelled(glibc->job) && !take_if_cache(glibc, *block))
			return false;

	CW_SORT_BY_FIRST(&glibc->malloc->listed);
	correct_sums(glibc->malloc);
	return true;
}
