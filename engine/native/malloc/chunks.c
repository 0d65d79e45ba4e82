/* The walk of each range, from one header to the next. It sums the blocks, cuts them into runs, and passes damage. */
#include <inttypes.h>

#include "base/scope.h"
#include "native/malloc/glibc.h"

enum {
	RUN_BYTES = 16 << 10,
	READ_AHEAD_BYTES = 2 << 20,
	PREFETCH_BYTES = 2048,
	MISALIGNED = CHUNK_ALIGNMENT / 2, /* in a header */
};

/* What the walk of one range gives. */
struct harvest {
	CW_VECTOR(struct cw_malloc_run) runs;
	cw_addresses possible_caches;
	bool lacks_memory;
};

struct walk {
	struct cw_glibc *glibc;
	const struct cw_dump *dump;
	struct cw_malloc_range *range;
	struct cw_block_sums *by_size;
	struct harvest *harvest;
	struct units unit;

	uint64_t limit;		 /* where the ordinary chunks end */
	uint64_t forbidden_bits; /* of a header */
	uint64_t previous;	 /* the last sound chunk, or 0 */
	uint64_t read_ahead;	 /* how far that has been asked for */
	struct cw_window window;
};

CW_HOT uint64_t word_at(struct walk *walk, struct units unit, uint64_t addr)
{
	return cw_window_uint(walk->dump, &walk->window, addr, unit.word, CW_IGNORE_FAULT);
}

CW_HOT bool is_sound(const struct walk *walk, struct units unit, uint64_t chunk, uint64_t header)
{
	return !(header & walk->forbidden_bits) && size_in(header) >= unit.smallest_chunk &&
	       size_in(header) <= walk->limit - chunk;
}

/* Two chunks with only a prefix end a piece of the main arena, and one ends a full heap of any other (sysmalloc). */
static bool is_fence(const struct cw_dump *dump, uint64_t chunk)
{
	struct units unit = units_of(dump->word_size);
	return size_in(probe(dump, chunk + unit.word)) == unit.prefix;
}

/* Past the fences, if the main arena's lie at `chunk`; else 0. What was left of the top may look like a third. */
static uint64_t past_fences(const struct cw_dump *dump, uint64_t chunk)
{
	struct units unit = units_of(dump->word_size);
	if (!is_fence(dump, chunk) || !is_fence(dump, chunk + unit.prefix))
		return 0;
	bool has_third =
		!unit.skew && (chunk + 2 * unit.prefix) % SMALLEST_PAGE && is_fence(dump, chunk + 2 * unit.prefix);
	return chunk + (has_third ? 3 : 2) * unit.prefix + unit.skew;
}

uint64_t cw_glibc_piece_end(const struct cw_glibc *glibc, uint64_t chunk, uint64_t *steps_left)
{
	struct walk walk = {.dump = glibc->dump,
			    .unit = glibc->unit,
			    .limit = UINT64_MAX,
			    .forbidden_bits = MISALIGNED | IS_MAPPED | IS_IN_OTHER_ARENA};
	for (; *steps_left; --*steps_left) {
		uint64_t header = word_at(&walk, glibc->unit, chunk + glibc->unit.word);

		/* The top ends with its page, and so in a 32-bit process has a size that no other chunk may. */
		if (chunk == glibc->main_top)
			return chunk + size_in(header);
		if (!is_sound(&walk, glibc->unit, chunk, header))
			return past_fences(glibc->dump, chunk);
		chunk += size_in(header);
	}
	return 0;
}

static const struct cw_malloc_arena *arena_of(const struct walk *walk)
{
	return &walk->glibc->malloc->arenas.items[walk->range->arena];
}

/* "the block of 24 bytes at 0x10", for a sound chunk. */
struct block_words {
	char text[96];
};

static struct block_words block_words(struct walk *walk, uint64_t chunk)
{
	struct units unit = walk->unit;
	struct block_words words;
	snprintf(words.text, sizeof words.text, "the block of %s bytes at 0x%" PRIx64,
		 cw_figure_count(size_in(word_at(walk, unit, chunk + unit.word)) - unit.word).text,
		 chunk + unit.prefix);
	return words;
}

CW_COLD void report_bad_footer(struct walk *walk, uint64_t chunk, uint64_t next)
{
	struct cw_malloc_flaw flaw = {next, .is_certain = true};
	cw_glibc_add_flaw(walk->glibc, arena_of(walk), flaw,
			  "the header at 0x%" PRIx64 " calls %s free, but that ends with 0x%" PRIx64
			  " and not with its size: it was overrun, or written to after it was freed",
			  next + walk->unit.word, block_words(walk, chunk).text, word_at(walk, walk->unit, next));
}

/* Walks sound chunks from `chunk`, as far as one run goes. Returns where it stopped. Inlined for each size of word. */
CW_HOT uint64_t walk_run(struct walk *walk, uint64_t chunk, struct units unit)
{
	struct cw_malloc_run run = {.low = chunk + unit.word, .range = walk->range - walk->glibc->malloc->ranges.items};
	uint64_t stop = chunk + CW_MIN(RUN_BYTES, walk->limit - chunk);
	uint64_t header = word_at(walk, unit, chunk + unit.word), previous = walk->previous, free_count = 0;

	while (chunk < stop && is_sound(walk, unit, chunk, header)) {
		uint64_t size = size_in(header), next = chunk + size;
		header = word_at(walk, unit, next + unit.word);
		if (next + PREFETCH_BYTES < walk->window.high && next >= walk->window.low)
			__builtin_prefetch(walk->window.bytes + (next - walk->window.low) + PREFETCH_BYTES);

		/* Only the next header tells that a chunk is free. */
		bool is_free = !(header & PREVIOUS_IS_USED);
		if (is_free && CW_RARELY(word_at(walk, unit, next) != size)) {
			is_free = false;
			if (next == walk->limit ? !arena_of(walk)->is_locked : is_sound(walk, unit, next, header))
				report_bad_footer(walk, chunk, next);
		}

		struct cw_block_sums *sums = &walk->by_size[cw_size_class(size - unit.word)];
		enum cw_block_state state = is_free ? CW_BLOCK_FREE : CW_BLOCK_USED;
		sums->bytes[state] += size;
		sums->counts[state]++;
		run.used += is_free ? 0 : size;
		run.count++;
		free_count += is_free;

		if (CW_RARELY(cache_shape_of(unit.word, size).bin_count) && !is_free)
			walk->harvest->lacks_memory |=
				!CW_TRY_PUSH(&walk->harvest->possible_caches, chunk + unit.prefix);
		previous = chunk;
		chunk = next;
	}
	if (!run.count)
		return chunk;

	run.high = chunk + unit.word;
	walk->previous = previous;
	walk->range->sums.bytes[CW_BLOCK_USED] += run.used;
	walk->range->sums.counts[CW_BLOCK_USED] += run.count - free_count;
	walk->range->sums.bytes[CW_BLOCK_FREE] += run.high - run.low - run.used;
	walk->range->sums.counts[CW_BLOCK_FREE] += free_count;
	walk->harvest->lacks_memory |= !CW_TRY_PUSH(&walk->harvest->runs, run);

	/* Among large blocks, most pages are never looked at. */
	enum { DENSE_RUN = 8 };
	if (run.count >= DENSE_RUN && chunk >= walk->read_ahead) {
		walk->read_ahead = chunk + CW_MIN(READ_AHEAD_BYTES, walk->limit - chunk);
		cw_dump_will_read(walk->dump, chunk, walk->read_ahead);
	}
	return chunk;
}

/* Whether several sound chunks follow one another from there, or as many as there is room for. */
static bool starts_chain(struct walk *walk, uint64_t chunk)
{
	struct units unit = walk->unit;
	enum { CONVINCING_LENGTH = 8 };
	uint64_t size = 0;
	for (unsigned length = 0; length < CONVINCING_LENGTH && chunk != walk->limit; length++) {
		uint64_t header = word_at(walk, unit, chunk + unit.word);
		bool agrees = !length || header & PREVIOUS_IS_USED || word_at(walk, unit, chunk) == size;
		if (!agrees || !is_sound(walk, unit, chunk, header))
			return false;
		size = size_in(header);
		chunk += size;
	}
	return true;
}

/* The next place from which the walk can go on, or the limit. */
static uint64_t find_chain(struct walk *walk, uint64_t from)
{
	uint64_t first = chunk_above(walk->unit, from - from % CHUNK_ALIGNMENT);
	for (uint64_t end; cw_dump_next_data(walk->dump, &from, &end, walk->limit); from = end) {
		for (uint64_t chunk = CW_MAX(first, chunk_below(walk->unit, from)); chunk < end;
		     chunk += CHUNK_ALIGNMENT)
			if (starts_chain(walk, chunk))
				return chunk;
		if (cw_job_cancelled(walk->glibc->job))
			break;
	}
	return walk->limit;
}

static void report_bad_header(struct walk *walk, uint64_t chunk, uint64_t resumed)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	struct cw_fault fault = {0};
	uint64_t header = cw_read_word(walk->dump, chunk + walk->unit.word, &fault);
	if (cw_failed(&fault))
		cw_text_printf(&text, "malloc's blocks cannot be read: %s", cw_fault_words(&fault).text);
	else
		cw_text_printf(&text, "the header of the malloc block at 0x%" PRIx64 " is broken (0x%" PRIx64 ")",
			       chunk + walk->unit.prefix, header);

	if (walk->previous && !cw_failed(&fault))
		cw_text_printf(&text, "; it follows %s, which may have been overrun",
			       block_words(walk, walk->previous).text);
	if (resumed > chunk && resumed < walk->limit)
		cw_text_printf(&text, "; the next sound one is %s", block_words(walk, resumed).text);
	else if (resumed > chunk)
		cw_text_printf(&text, "; no other was found before 0x%" PRIx64, resumed);

	struct cw_malloc_flaw flaw = {chunk + walk->unit.word, resumed - chunk, .is_certain = !cw_failed(&fault)};
	cw_glibc_add_flaw(walk->glibc, cw_failed(&fault) ? NULL : arena_of(walk), flaw, "%s", text.bytes);
}

/* Returns where the walk goes on, after a chunk that is not sound. */
static uint64_t pass_obstacle(struct walk *walk, uint64_t chunk)
{
	/* After the main arena's fences comes what someone else took with sbrk. */
	uint64_t foreign = walk->range->arena ? 0 : past_fences(walk->dump, chunk);
	if (foreign)
		return foreign < walk->limit ? find_chain(walk, foreign) : walk->limit;

	/* A thread that cuts a block from the top has moved the top, and is yet to write the block's size. */
	bool is_former_top = walk->range->top &&
			     chunk + size_in(word_at(walk, walk->unit, chunk + walk->unit.word)) == walk->range->high;
	if (is_former_top && arena_of(walk)->is_locked)
		return walk->limit;

	uint64_t resumed = find_chain(walk, chunk + CHUNK_ALIGNMENT);
	report_bad_header(walk, chunk, resumed);
	walk->range->sums.unreadable += resumed - chunk;
	walk->previous = 0;
	return resumed;
}

static void add_single(struct walk *walk, struct cw_block block, uint64_t bytes)
{
	struct cw_malloc_run run = {
		.low = block.addr - walk->unit.word,
		.high = block.addr + block.size,
		.used = block.state == CW_BLOCK_USED ? bytes : 0,
		.count = 1,
		.range = walk->range - walk->glibc->malloc->ranges.items,
	};
	struct cw_block_sums one = {0};
	one.bytes[block.state] = bytes;
	one.counts[block.state] = 1;

	cw_block_sums_add(&walk->range->sums, &one);
	cw_block_sums_add(&walk->by_size[cw_size_class(block.size)], &one);
	walk->harvest->lacks_memory |= !CW_TRY_PUSH(&walk->harvest->runs, run);
}

static void add_top(struct walk *walk)
{
	struct units unit = walk->unit;
	uint64_t top = walk->range->top, size = walk->range->high - top;
	uint64_t stated = size_in(word_at(walk, unit, top + unit.word));
	/* A thread is often stopped in the page fault or the system call by which it moves the top. */
	enum { LARGEST_MOVE = 64 << 20 };
	bool may_be_moving = arena_of(walk)->is_locked && stated <= size + LARGEST_MOVE;
	if (!may_be_moving && (stated > size || size - stated >= CHUNK_ALIGNMENT))
		report_bad_header(walk, top, top);
	add_single(walk, (struct cw_block){top + unit.prefix, size - unit.prefix, CW_BLOCK_TOP}, size);
}

/* The ordinary chunks end at the top, or at the fences of a full heap. */
static uint64_t limit_of(const struct cw_dump *dump, const struct cw_malloc_range *range)
{
	struct units unit = units_of(dump->word_size);
	uint64_t end = chunk_below(unit, range->high);
	if (range->top)
		return range->top;
	if (!range->arena)
		return end - 2 * unit.prefix;

	/* The last header has no size, and the word before it has that of the fence. */
	bool has_long_fence = probe(dump, end - unit.prefix) == 2 * unit.prefix;
	return end - unit.prefix - (has_long_fence ? 2 * unit.prefix : unit.prefix);
}

static void walk_heap(struct walk *walk)
{
	struct cw_malloc_range *range = walk->range;
	walk->limit = limit_of(walk->dump, range);
	walk->forbidden_bits = MISALIGNED | IS_MAPPED | (range->arena ? 0 : IS_IN_OTHER_ARENA);

	uint64_t chunk = range->first_chunk;
	while (chunk < walk->limit && !cw_job_cancelled(walk->glibc->job)) {
		uint64_t reached =
			walk->unit.word == 8 ? walk_run(walk, chunk, units_of(8)) : walk_run(walk, chunk, units_of(4));
		chunk = reached > chunk ? reached : pass_obstacle(walk, chunk);
	}
	if (range->top)
		add_top(walk);

	uint64_t known = cw_used_bytes(&range->sums) + cw_free_bytes(&range->sums) + range->sums.unreadable;
	range->sums.overhead = range->high - range->low - known;
}

struct walks {
	struct cw_glibc *glibc;
	struct harvest *harvests;			      /* by range */
	struct cw_block_sums (*by_size)[CW_SIZE_CLASS_COUNT]; /* by worker */
};

static void walk_range(void *context, unsigned worker, size_t index)
{
	struct walks *walks = context;
	struct cw_glibc *glibc = walks->glibc;
	struct cw_malloc_range *range = &glibc->malloc->ranges.items[index];
	struct walk walk = {glibc, glibc->dump, range, walks->by_size[worker], &walks->harvests[index], glibc->unit};

	if (arena_of(&walk)->addr)
		walk_heap(&walk);
	else
		add_single(&walk, cw_glibc_mapped_block(glibc->unit, range), range->high - range->low);
	cw_job_advance(glibc->job, 1);
}

static bool gather(struct cw_glibc *glibc, const struct harvest *harvest)
{
	struct cw_malloc *malloc = glibc->malloc;
	if (harvest->lacks_memory || !CW_TRY_RESERVE(&malloc->runs, harvest->runs.count) ||
	    !CW_TRY_RESERVE(&glibc->possible_caches, harvest->possible_caches.count))
		return false;

	CW_EACH (run, &harvest->runs)
		malloc->runs.items[malloc->runs.count++] = *run;
	CW_EACH (addr, &harvest->possible_caches)
		glibc->possible_caches.items[glibc->possible_caches.count++] = *addr;
	return true;
}

bool cw_glibc_walk(struct cw_glibc *glibc)
{
	struct cw_malloc *malloc = glibc->malloc;
	unsigned workers = glibc->runtime->workers;
	struct walks walks = {glibc, cw_alloc(malloc->ranges.count, sizeof *walks.harvests),
			      cw_alloc(workers, sizeof *walks.by_size)};
	cw_job_stage(glibc->job, "walking malloc's blocks", malloc->ranges.count);
	cw_parallel(workers, malloc->ranges.count, walk_range, &walks, glibc->job);

	bool has_memory = true;
	for (size_t i = 0; i < malloc->ranges.count; i++) {
		has_memory = has_memory && gather(glibc, &walks.harvests[i]);
		CW_VECTOR_DEINIT(&walks.harvests[i].runs);
		CW_VECTOR_DEINIT(&walks.harvests[i].possible_caches);
	}
	for (unsigned worker = 0; worker < workers; worker++)
		for (unsigned rank = 0; rank < CW_SIZE_CLASS_COUNT; rank++)
			cw_block_sums_add(&malloc->by_size[rank], &walks.by_size[worker][rank]);

	free(walks.harvests);
	free(walks.by_size);
	return has_memory;
}
