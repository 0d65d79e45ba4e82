/* Finds the arenas and their heaps. A stripped libc has no symbols for them, so they are known by their shape. */
#include <elf.h>
#include <inttypes.h>

#include "base/scope.h"
#include "base/table.h"
#include "native/malloc/glibc.h"

enum { BIN_COUNT = 127, BIN_MAP_SIZE = 16 };

/* Of a malloc_state, counted from `top`, since only what lies before that has changed much. A bin is two links. */
static uint64_t last_bin_at(struct units unit)
{
	return BIN_COUNT * unit.prefix;
}

static uint64_t next_at(struct units unit)
{
	return last_bin_at(unit) + unit.prefix + BIN_MAP_SIZE;
}

/* Of its start: a lock and flags. */
enum { FLAGS_AT = 4, IS_IN_PIECES = 2 };

/* What the size of a word does not tell by itself. */
enum { START_COUNT = 4 };
static const struct build {
	/* With `have_fastchunks`, from 2.27; before that; and from 2.43, which has no fast bins. */
	struct arena_start {
		unsigned top_at, fast_bin_count;
		bool aligns_less; /* as a 32-bit one does before 2.26 */
	} starts[START_COUNT];
	unsigned short_heap_info, long_heap_info;
	uint64_t heap_alignment;
} wide_build = {{{96, 10}, {88, 10}, {8, 0}}, 32, 48, 64 << 20},
  narrow_build = {{{56, 11}, {52, 11}, {48, 10, true}, {8, 0}}, 24, 24, 1 << 20};

static const struct build *build_of(const struct cw_glibc *glibc)
{
	return glibc->unit.word == 8 ? &wide_build : &narrow_build;
}

/* Of a heap_info, in words; and the alignment of a heap with glibc.malloc.hugetlb=2. */
enum { HEAP_SIZE_AT = 2, HEAP_ACCESSIBLE_AT = 3, HUGE_PAGE_HEAP = 8 << 20 };

enum { MOST_ARENAS = 1 << 16 };

/* An empty bin links to itself, as if it were the links of a chunk. */
static bool is_empty_bin(const struct cw_dump *dump, uint64_t bin)
{
	struct units unit = units_of(dump->word_size);
	return probe(dump, bin) == bin - unit.prefix && probe(dump, bin + unit.word) == bin - unit.prefix;
}

static unsigned count_empty_bins(const struct cw_dump *dump, uint64_t first)
{
	struct units unit = units_of(dump->word_size);
	unsigned count = 0;
	for (uint64_t i = 0; i < BIN_COUNT; i++)
		count += is_empty_bin(dump, first + i * unit.prefix);
	return count;
}

/* No size belongs in the last bin, so it is always empty. */
static bool is_arena(const struct cw_dump *dump, uint64_t addr, unsigned top_at)
{
	struct units unit = units_of(dump->word_size);
	return is_empty_bin(dump, addr + top_at + last_bin_at(unit));
}

/* Whether the arena whose `top` lies there is the main one. If so, its link to the next tells how an arena starts. */
static bool recognise_main_arena(struct cw_glibc *glibc, uint64_t top)
{
	struct units unit = glibc->unit;
	enum { CONVINCING_EMPTY_BINS = 8 };
	const struct cw_dump *dump = glibc->dump;
	uint64_t last_bin = top + last_bin_at(unit);
	if (is_empty_bin(dump, last_bin + unit.prefix) || count_empty_bins(dump, last_bin + unit.prefix))
		return false;

	/* A start that is too short finds an earlier bin, which may be empty too; so the longest comes first. */
	uint64_t next = probe(dump, top + next_at(unit));
	const struct arena_start *starts = build_of(glibc)->starts, *start = starts;
	while (start < starts + START_COUNT && !(start->top_at && is_arena(dump, next, start->top_at)))
		start++;

	if (start == starts + START_COUNT) {
		if (count_empty_bins(dump, top + 2 * unit.word) < CONVINCING_EMPTY_BINS)
			return false;
		start = starts;
	}
	if (start->aligns_less) {
		glibc->malloc->not_walked = "the malloc of a 32-bit process is walked only from glibc 2.26";
		return false;
	}
	glibc->top_at = start->top_at;
	glibc->fast_bin_count = start->fast_bin_count;
	return true;
}

/* The address of the main arena, if it lies in the module's data; else 0. */
static uint64_t find_main_arena(struct cw_glibc *glibc, const struct cw_module *module)
{
	struct units unit = glibc->unit;
	struct cw_window window = {0};
	uint64_t at = module->data_low ? module->data_low : module->low;

	for (uint64_t end; cw_dump_next_data(glibc->dump, &at, &end, module->high); at = end) {
		for (at = CW_ALIGN_UP(at, unit.word); at < end; at += unit.word) {
			uint64_t link = cw_window_uint(glibc->dump, &window, at, unit.word, CW_IGNORE_FAULT);
			bool may_be_last_bin = link == at - unit.prefix && is_empty_bin(glibc->dump, at);
			if (may_be_last_bin && recognise_main_arena(glibc, at - last_bin_at(unit)))
				return at - last_bin_at(unit) - glibc->top_at;
		}
	}
	return 0;
}

/* From 2.23, and in some builds before, a count of threads comes first. No arena has a page's worth of those. */
static uint64_t system_bytes_at(const struct cw_glibc *glibc, uint64_t arena)
{
	uint64_t at = arena + glibc->top_at + next_at(glibc->unit) + 2 * glibc->unit.word;
	return probe(glibc->dump, at) < SMALLEST_PAGE ? at + glibc->unit.word : at;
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
	struct units unit = glibc->unit;
	enum { USUAL_MOST_MAPPED = 65536 };
	struct cw_cursor cursor = cw_cursor_at(glibc->dump, at, 5 * sizeof(int32_t) + 4 * unit.word);
	uint64_t count = cw_cursor_uint(&cursor, 4), most = cw_cursor_uint(&cursor, 4);
	cw_cursor_skip(&cursor, 4);
	uint64_t is_threshold_fixed = cw_cursor_uint(&cursor, 4);
	cw_cursor_skip(&cursor, at % unit.word);
	uint64_t bytes = cw_cursor_uint(&cursor, unit.word), peak_bytes = cw_cursor_uint(&cursor, unit.word);
	uint64_t base = cw_cursor_uint(&cursor, unit.word);
	if (!base)
		base = cw_cursor_uint(&cursor, unit.word);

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
	struct cw_malloc_range range = {low, high, high, .first_chunk = chunk_above(glibc->unit, low)};
	if (low < high)
		CW_PUSH(&glibc->malloc->ranges, range);
}

/* The main arena grows by sbrk. Once that has failed, it goes on in pieces from mmap, which are looked for later. */
static void find_main_heap(struct cw_glibc *glibc, uint64_t arena)
{
	const struct cw_dump *dump = glibc->dump;
	uint64_t bytes = system_bytes(glibc, arena);
	glibc->main_top = probe(dump, arena + glibc->top_at);

	uint64_t top_end = glibc->main_top + size_in(probe(dump, glibc->main_top + glibc->unit.word));
	uint64_t base = find_counters(glibc, arena, top_end - bytes);
	if (!base)
		base = top_end - bytes;

	const struct cw_segment *segment = cw_dump_segment_at(dump, base);
	if (!segment || !bytes)
		return;

	uint64_t end = base + bytes;
	if (cw_read_uint(dump, arena + FLAGS_AT, 4, CW_IGNORE_FAULT) & IS_IN_PIECES) {
		end = cw_glibc_piece_end(glibc, chunk_above(glibc->unit, base), &(uint64_t){UINT64_MAX});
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
	uint64_t link = main_arena + glibc->top_at + next_at(glibc->unit);
	for (uint64_t next; (next = probe(glibc->dump, link)) != main_arena;
	     link = next + glibc->top_at + next_at(glibc->unit)) {
		bool is_new = next && known->count < MOST_ARENAS && !cw_table_get(known, next);
		if (!is_new || !is_arena(glibc->dump, next, glibc->top_at)) {
			struct cw_malloc_flaw flaw = {
				link, .is_certain = !is_new ||
						    cw_readable(glibc->dump, next, glibc->unit.word, CW_IGNORE_FAULT)};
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
	uint64_t usual = build_of(glibc)->heap_alignment;
	CW_EACH (arena, &glibc->malloc->arenas) {
		uint64_t top = probe(glibc->dump, arena->addr + glibc->top_at);
		if (probe(glibc->dump, top & -usual) == arena->addr &&
		    arena->addr % usual <= build_of(glibc)->long_heap_info)
			continue;
		if (probe(glibc->dump, top & -(uint64_t)HUGE_PAGE_HEAP) == arena->addr)
			return HUGE_PAGE_HEAP;
	}
	return usual;
}

/* A heap starts with a pointer to its arena, which itself lies just after the start of its first heap. */
static void add_if_heap(struct cw_glibc *glibc, uint64_t heap, uint64_t alignment, struct cw_table *known)
{
	struct units unit = glibc->unit;
	const struct cw_dump *dump = glibc->dump;
	uint64_t arena = probe(dump, heap), info_size = arena % alignment;
	if (info_size != build_of(glibc)->short_heap_info && info_size != build_of(glibc)->long_heap_info)
		return;

	uint64_t size = probe(dump, heap + HEAP_SIZE_AT * unit.word),
		 accessible = probe(dump, heap + HEAP_ACCESSIBLE_AT * unit.word);
	bool has_sizes =
		size >= SMALLEST_PAGE && size % CHUNK_ALIGNMENT == 0 && size <= accessible && accessible <= alignment;
	if (!has_sizes || !is_arena(dump, arena, glibc->top_at))
		return;

	if (!cw_table_get(known, arena)) {
		cw_table_put(known, arena, (void *)(uintptr_t)glibc->malloc->arenas.count);
		add_arena(glibc, arena);
	}

	uint64_t arena_end = system_bytes_at(glibc, arena) + 2 * unit.word;
	struct cw_malloc_range range = {
		.low = heap,
		.high = heap + size,
		.reserved_high = heap + alignment,
		.arena = (uintptr_t)cw_table_get(known, arena),
		.first_chunk = arena == heap + info_size ? chunk_above(unit, arena_end) : heap + info_size,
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
		if (top >= range->first_chunk && top < range->high && range->high - top >= glibc->unit.smallest_chunk &&
		    top == chunk_above(glibc->unit, top))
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
	uint64_t main_arena = search_modules(glibc);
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
