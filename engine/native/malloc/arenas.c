/* Finds the arenas and their heaps. A stripped libc has no symbols for them, so they are known by their shape. */
#include <elf.h>
#include <inttypes.h>

#include "base/scope.h"
#include "base/table.h"
#include "native/malloc/glibc.h"

/* Of a malloc_state, counted from `top`, since only what lies before that has changed much. */
enum {
	BIN_COUNT = 127,
	BIN_SIZE = 2 * WORD,
	LAST_BIN_AT = 2 * WORD + (BIN_COUNT - 1) * BIN_SIZE,
	NEXT_AT = LAST_BIN_AT + BIN_SIZE + 16,
	AFTER_FREE_LINK_AT = NEXT_AT + 2 * WORD,
};

/* Of its start: a lock and flags. */
enum { FLAGS_AT = 4, IS_IN_PIECES = 2 };

/* With `have_fastchunks`, from 2.27; before that; and from 2.43, which has no fast bins. */
static const struct arena_start {
	unsigned top_at, fast_bin_count;
} arena_starts[] = {{96, 10}, {88, 10}, {8, 0}};

/* A heap_info, and the alignment of a heap: the second is for glibc.malloc.hugetlb=2. */
enum { HEAP_SIZE_AT = 2 * WORD, HEAP_ACCESSIBLE_AT = 3 * WORD, SHORT_HEAP_INFO = 32, LONG_HEAP_INFO = 48 };
enum { USUAL_HEAP = 64 << 20, HUGE_PAGE_HEAP = 8 << 20 };

enum { MOST_ARENAS = 1 << 16 };

/* An empty bin links to itself, as if it were the links of a chunk. */
static bool is_empty_bin(const struct cw_dump *dump, uint64_t bin)
{
	return probe(dump, bin) == bin - CHUNK_PREFIX && probe(dump, bin + WORD) == bin - CHUNK_PREFIX;
}

static unsigned count_empty_bins(const struct cw_dump *dump, uint64_t first)
{
	unsigned count = 0;
	for (uint64_t i = 0; i < BIN_COUNT; i++)
		count += is_empty_bin(dump, first + i * BIN_SIZE);
	return count;
}

/* No size belongs in the last bin, so it is always empty. */
static bool is_arena(const struct cw_dump *dump, uint64_t addr, unsigned top_at)
{
	return is_empty_bin(dump, addr + top_at + LAST_BIN_AT);
}

/* Whether the arena whose `top` lies there is the main one. If so, its link to the next tells how an arena starts. */
static bool recognise_main_arena(struct cw_glibc *glibc, uint64_t top)
{
	enum { CONVINCING_EMPTY_BINS = 8 };
	const struct cw_dump *dump = glibc->dump;
	uint64_t last_bin = top + LAST_BIN_AT;
	if (is_empty_bin(dump, last_bin + BIN_SIZE) || count_empty_bins(dump, last_bin + BIN_SIZE))
		return false;

	/* A start that is too short finds an earlier bin, which may be empty too; so the longest comes first. */
	uint64_t next = probe(dump, top + NEXT_AT);
	const struct arena_start *start = arena_starts;
	while (start < arena_starts + CW_COUNT(arena_starts) && !is_arena(dump, next, start->top_at))
		start++;

	if (start == arena_starts + CW_COUNT(arena_starts)) {
		if (count_empty_bins(dump, top + 2 * WORD) < CONVINCING_EMPTY_BINS)
			return false;
		start = arena_starts;
	}
	glibc->top_at = start->top_at;
	glibc->fast_bin_count = start->fast_bin_count;
	return true;
}

/* The address of the main arena, if it lies in the module's data; else 0. */
static uint64_t find_main_arena(struct cw_glibc *glibc, const struct cw_module *module)
{
	struct cw_window window = {0};
	uint64_t at = module->data_low ? module->data_low : module->low;

	for (uint64_t end; cw_dump_next_data(glibc->dump, &at, &end, module->high); at = end) {
		for (at = CW_ALIGN_UP(at, WORD); at < end; at += WORD) {
			uint64_t word = cw_window_uint(glibc->dump, &window, at, WORD, CW_IGNORE_FAULT);
			bool may_be_last_bin = word == at - CHUNK_PREFIX && is_empty_bin(glibc->dump, at);
			if (may_be_last_bin && recognise_main_arena(glibc, at - LAST_BIN_AT))
				return at - LAST_BIN_AT - glibc->top_at;
		}
	}
	return 0;
}

/* From 2.23, and in some builds before, a count of threads comes first. No arena has a page's worth of those. */
static uint64_t system_bytes_at(const struct cw_glibc *glibc, uint64_t arena)
{
	uint64_t at = arena + glibc->top_at + AFTER_FREE_LINK_AT;
	return probe(glibc->dump, at) < SMALLEST_PAGE ? at + WORD : at;
}

static uint64_t system_bytes(const struct cw_glibc *glibc, uint64_t arena)
{
	return probe(glibc->dump, system_bytes_at(glibc, arena));
}

static void add_arena(struct cw_glibc *glibc, uint64_t addr)
{
	struct cw_malloc_arena arena = {addr, .is_locked = cw_read_uint(glibc->dump, addr, 4, CW_IGNORE_FAULT)};
	CW_PUSH(&glibc->malloc->arenas, arena);
}

/*
 * Reads the counters of malloc_par, if they lie at `at`: four ints, from n_mmaps on; mmapped_mem and its peak; before
 * 2.24 an unused word; and sbrk_base, which is returned. `expected` is what the main arena implies that to be.
 */
static uint64_t read_counters(struct cw_glibc *glibc, uint64_t at, uint64_t expected)
{
	enum { USUAL_MOST_MAPPED = 65536 };
	struct cw_cursor cursor = cw_cursor_at(glibc->dump, at, 7 * WORD);
	uint64_t count = cw_cursor_uint(&cursor, 4), most = cw_cursor_uint(&cursor, 4);
	cw_cursor_skip(&cursor, 4);
	uint64_t is_threshold_fixed = cw_cursor_uint(&cursor, 4);
	cw_cursor_skip(&cursor, at % WORD);
	uint64_t bytes = cw_cursor_uint(&cursor, WORD), peak_bytes = cw_cursor_uint(&cursor, WORD);
	uint64_t base = cw_cursor_uint(&cursor, WORD);
	if (!base)
		base = cw_cursor_uint(&cursor, WORD);

	bool is_sound = is_threshold_fixed <= 1 && (bytes | peak_bytes) % CHUNK_ALIGNMENT == 0 && base &&
			cw_dump_segment_at(glibc->dump, base);
	/* Any change to the limit also fixes the threshold. */
	bool is_telling = most == USUAL_MOST_MAPPED || (base == expected && is_threshold_fixed);
	if (!is_sound || !is_telling)
		return 0;

	glibc->has_counters = true;
	glibc->mapped_count = count;
	glibc->mapped_bytes = bytes;
	return base;
}

/* Returns where the main arena starts, or 0. */
static uint64_t find_counters(struct cw_glibc *glibc, uint64_t arena, uint64_t expected)
{
	/* Both are initialised data of one source file. */
	enum { REACH = 8192 };
	for (uint64_t at = arena - REACH; at != arena + REACH; at += sizeof(int32_t)) {
		uint64_t base = read_counters(glibc, at, expected);
		if (base)
			return base;
	}
	return 0;
}

static void add_main_range(struct cw_glibc *glibc, uint64_t low, uint64_t high)
{
	struct cw_malloc_range range = {low, high, high, .first_chunk = CW_ALIGN_UP(low, CHUNK_ALIGNMENT)};
	if (low < high)
		CW_PUSH(&glibc->malloc->ranges, range);
}

/* The main arena grows by sbrk. Once that has failed, it goes on in pieces from mmap, which are looked for later. */
static void find_main_heap(struct cw_glibc *glibc, uint64_t arena)
{
	const struct cw_dump *dump = glibc->dump;
	uint64_t bytes = system_bytes(glibc, arena);
	glibc->main_top = probe(dump, arena + glibc->top_at);

	uint64_t top_end = glibc->main_top + size_in(probe(dump, glibc->main_top + WORD));
	uint64_t base = find_counters(glibc, arena, top_end - bytes);
	if (!base)
		base = top_end - bytes;

	const struct cw_segment *segment = cw_dump_segment_at(dump, base);
	if (!segment || !bytes)
		return;

	uint64_t end = base + bytes;
	if (cw_read_uint(dump, arena + FLAGS_AT, 4, CW_IGNORE_FAULT) & IS_IN_PIECES) {
		end = cw_glibc_piece_end(glibc, CW_ALIGN_UP(base, CHUNK_ALIGNMENT), &(uint64_t){UINT64_MAX});
		end = end ? end : CW_MIN(segment->high, base + bytes);
		glibc->main_unplaced = bytes - CW_MIN(bytes, end - base);
	} else if (end <= base || !cw_dump_segment_at(dump, end - 1)) {
		end = segment->high;
	}
	add_main_range(glibc, base, end);
}

/* The arenas form a ring, in which each new one follows the main one. */
static void follow_ring(struct cw_glibc *glibc, uint64_t main_arena, struct cw_table *known)
{
	uint64_t link = main_arena + glibc->top_at + NEXT_AT;
	for (uint64_t next; (next = probe(glibc->dump, link)) != main_arena; link = next + glibc->top_at + NEXT_AT) {
		bool is_new = next && known->count < MOST_ARENAS && !cw_table_get(known, next);
		if (!is_new || !is_arena(glibc->dump, next, glibc->top_at)) {
			struct cw_malloc_flaw flaw = {
				link, .is_certain = !is_new || cw_readable(glibc->dump, next, WORD, CW_IGNORE_FAULT)};
			cw_glibc_add_flaw(glibc, NULL, flaw,
					  "the list of arenas leads to 0x%" PRIx64 ", where no new arena can be read",
					  next);
			return;
		}
		cw_table_put(known, next, (void *)(uintptr_t)glibc->malloc->arenas.count);
		add_arena(glibc, next);
	}
}

static uint64_t heap_alignment(const struct cw_glibc *glibc)
{
	CW_EACH (arena, &glibc->malloc->arenas) {
		uint64_t top = probe(glibc->dump, arena->addr + glibc->top_at);
		if (probe(glibc->dump, top & -(uint64_t)USUAL_HEAP) == arena->addr &&
		    arena->addr % USUAL_HEAP <= LONG_HEAP_INFO)
			continue;
		if (probe(glibc->dump, top & -(uint64_t)HUGE_PAGE_HEAP) == arena->addr)
			return HUGE_PAGE_HEAP;
	}
	return USUAL_HEAP;
}

/* A heap starts with a pointer to its arena, which itself lies just after the start of its first heap. */
static void add_if_heap(struct cw_glibc *glibc, uint64_t heap, uint64_t alignment, struct cw_table *known)
{
	const struct cw_dump *dump = glibc->dump;
	uint64_t arena = probe(dump, heap), info_size = arena % alignment;
	if (info_size != SHORT_HEAP_INFO && info_size != LONG_HEAP_INFO)
		return;

	uint64_t size = probe(dump, heap + HEAP_SIZE_AT), accessible = probe(dump, heap + HEAP_ACCESSIBLE_AT);
	bool has_sizes =
		size >= SMALLEST_PAGE && size % CHUNK_ALIGNMENT == 0 && size <= accessible && accessible <= alignment;
	if (!has_sizes || !is_arena(dump, arena, glibc->top_at))
		return;

	if (!cw_table_get(known, arena)) {
		cw_table_put(known, arena, (void *)(uintptr_t)glibc->malloc->arenas.count);
		add_arena(glibc, arena);
	}

	uint64_t arena_end = system_bytes_at(glibc, arena) + 2 * WORD;
	struct cw_malloc_range range = {
		.low = heap,
		.high = heap + size,
		.reserved_high = heap + alignment,
		.arena = (uintptr_t)cw_table_get(known, arena),
		.first_chunk = arena == heap + info_size ? CW_ALIGN_UP(arena_end, CHUNK_ALIGNMENT) : heap + info_size,
	};
	CW_PUSH(&glibc->malloc->ranges, range);
}

/* Every aligned address is tried, rather than the links between heaps, so that one broken link loses nothing. */
static void find_heaps(struct cw_glibc *glibc, struct cw_table *known)
{
	uint64_t alignment = heap_alignment(glibc);
	for (size_t i = 0; i < glibc->dump->segment_count; i++) {
		const struct cw_segment *segment = &glibc->dump->segments[i];
		for (uint64_t at = -segment->low % alignment; at < segment->saved; at += alignment)
			add_if_heap(glibc, segment->low + at, alignment, known);
	}
}

static void name_arenas(struct cw_malloc *malloc)
{
	malloc->arenas.items[0].name = "main";
	for (size_t i = 1; i < malloc->arenas.count; i++)
		malloc->arenas.items[i].name = cw_arena_format(&malloc->text, "arena %zu", i);
}

/* Gives each arena's top to the range that has it, and holds the ranges against the arena's own count. */
static void settle_arenas(struct cw_glibc *glibc)
{
	struct cw_malloc *malloc = glibc->malloc;
	CW_SCOPED_MEMORY uint64_t *found = cw_alloc(malloc->arenas.count, sizeof *found);
	found[0] = glibc->main_unplaced;

	CW_EACH (range, &malloc->ranges) {
		uint64_t top = probe(glibc->dump, malloc->arenas.items[range->arena].addr + glibc->top_at);
		if (top >= range->first_chunk && top < range->high && range->high - top >= SMALLEST_CHUNK &&
		    top % CHUNK_ALIGNMENT == 0)
			range->top = top;
		found[range->arena] += range->high - range->low;
	}

	for (size_t i = 0; i < malloc->arenas.count; i++) {
		struct cw_malloc_arena *arena = &malloc->arenas.items[i];
		uint64_t expected = system_bytes(glibc, arena->addr);
		if (found[i] < expected)
			cw_glibc_add_flaw(glibc, arena, (struct cw_malloc_flaw){arena->addr},
					  "this arena counts %s, but its heaps that were found have %s",
					  cw_figure_bytes(expected).text, cw_figure_bytes(found[i]).text);
	}
}

/* In libc; or, if that was linked in, in the program. */
static uint64_t search_modules(struct cw_glibc *glibc)
{
	CW_EACH (module, &cw_modules(glibc->runtime)->list) {
		uint64_t arena = cw_is_glibc(*module) ? find_main_arena(glibc, *module) : 0;
		if (arena)
			return arena;
	}

	uint64_t entry = 0;
	cw_dump_auxv(glibc->dump, AT_ENTRY, &entry);
	const struct cw_module *program = cw_module_at(glibc->runtime, entry);
	return program ? find_main_arena(glibc, program) : 0;
}

bool cw_glibc_find_arenas(struct cw_glibc *glibc)
{
	uint64_t main_arena = glibc->dump->word_size == WORD ? search_modules(glibc) : 0;
	if (!main_arena)
		return false;

	add_arena(glibc, main_arena);
	find_main_heap(glibc, main_arena);

	/* From an arena's address to its index, which is not 0, since the main one has no such heaps. */
	CW_SCOPED(cw_table_deinit) struct cw_table known = {0};
	follow_ring(glibc, main_arena, &known);
	find_heaps(glibc, &known);

	name_arenas(glibc->malloc);
	cw_glibc_sort_ranges(glibc);
	settle_arenas(glibc);
	return true;
}
