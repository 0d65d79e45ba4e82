/*
 * The tables that a collector keeps beside the heap. Few are exported, and each collector of each release keeps them
 * elsewhere. But all have an entry for every so many bytes of the heap, or of its old generation, which fixes their
 * sizes. So a table is known by a page's address that is followed by such a size, in the collector's own structures.
 */
#include "dump/elf_image.h"
#include "hotspot/memory/memory.h"

enum {
	WORDS_OF_A_STRUCTURE = 160, /* that are searched, as its real size is unknown */
	WORDS_OF_A_SMALL_ONE = 16,
	MOST_STRUCTURES = 1 << 16,
	LARGE_PAGE = 2 << 20,
	STACK_CHUNK_WORDS = 1024, /* G1 counts the size of its mark stack in these */
};

struct table_kind {
	uint64_t size;
	const char *name;
};

struct search {
	const struct cw_hs *hs;
	const struct cw_extent_visitor *visitor;
	CW_VECTOR(struct table_kind) kinds;
	uint64_t heap_low, heap_high, cards_low, cards_high;
	uint64_t stack_chunks; /* 0 but for G1 */
	uint64_t page_size;
	bool has_large_pages;
	struct cw_table seen;
};

static void expect(struct search *search, uint64_t size, const char *name)
{
	if (size)
		CW_PUSH(&search->kinds, (struct table_kind){size, name});
}

static void expect_tables(struct search *search, struct cw_fault *fault)
{
	enum { DEFAULT_CARD = 512, BITS = 8, LEAST_ALIGNMENT = 8 };
	const struct cw_hs *hs = search->hs;
	uint64_t heap = search->heap_high - search->heap_low;
	uint64_t old = heap - CW_MIN(heap, cw_hs_flag(hs, "MaxNewSize", hs->word, fault));
	uint64_t card = cw_hs_flag(hs, "GCCardSizeInBytes", 4, fault);
	card = card ? card : DEFAULT_CARD;
	uint64_t per_mark_byte = BITS * CW_MAX(cw_hs_flag(hs, "ObjectAlignmentInBytes", 4, fault), LEAST_ALIGNMENT);
	uint64_t mark_stack = cw_hs_flag(hs, "MarkStackSize", hs->word, fault) * hs->word;
	search->has_large_pages =
		cw_hs_flag(hs, "UseLargePages", 1, fault) || cw_hs_flag(hs, "UseTransparentHugePages", 1, fault);

	expect(search, heap / card, "table with a byte for each card");
	if (hs->collector != CW_HS_G1 && hs->collector != CW_HS_SHENANDOAH)
		expect(search, old / card, "the old generation's table of offsets");
	if (hs->collector != CW_HS_SERIAL)
		expect(search, (hs->collector == CW_HS_CMS ? old : heap) / per_mark_byte, "mark bitmap");

	/* Shenandoah, and Parallel up to JDK 22, have two bits for each place where an object may start. */
	if (hs->collector == CW_HS_SHENANDOAH || hs->collector == CW_HS_PARALLEL)
		expect(search, 2 * heap / per_mark_byte, "mark bitmap");

	/* Parallel has two bytes for each 128 words (psParallelCompact.hpp), which with 64 bits is one for each card.
	 */
	if (hs->collector == CW_HS_PARALLEL)
		expect(search, 2 * heap / 128 / hs->word, "table of blocks for compaction");
	if (hs->collector == CW_HS_G1 || hs->collector == CW_HS_CMS)
		expect(search, mark_stack, "mark stack");
	if (hs->collector == CW_HS_G1)
		search->stack_chunks = mark_stack / hs->word / STACK_CHUNK_WORDS;
}

/* Whether all of it is anonymous memory outside the heap and the card table. */
static bool may_be_table(const struct search *search, uint64_t low, uint64_t high)
{
	bool overlaps_heap = low < search->heap_high && high > search->heap_low;
	if (overlaps_heap || (low < search->cards_high && high > search->cards_low))
		return false;

	for (uint64_t at = low; at < high;) {
		const struct cw_segment *segment = cw_dump_segment_at(search->hs->dump, at);
		if (!segment || segment->path)
			return false;
		at = segment->high;
	}
	return low < high;
}

static void report_table(const struct cw_hs *hs, const struct cw_extent_visitor *visitor, uint64_t low, uint64_t size,
			 const char *name)
{
	struct cw_extent extent = {low, CW_ALIGN_UP(low + size, cw_page_size(hs->dump)), CW_PLACE_AREA,
				   .use = CW_MEMORY_COLLECTOR};
	cw_extent_report(visitor, extent, "%s", name);
}

/* It may be rounded up to pages, and a card table has one entry more as a guard. */
static bool is_size_of(const struct search *search, uint64_t size, const struct table_kind *kind)
{
	if (search->has_large_pages && size == CW_ALIGN_UP(kind->size, LARGE_PAGE))
		return true;
	return size >= kind->size && size <= CW_ALIGN_UP(kind->size + 1, search->page_size);
}

/*
 * `bound` is the end as a VirtualSpace has it, a number of chunks, or for Shenandoah the size in words of a MemRegion.
 * Other sizes would mislead: a thread has its stack's beside the stack's top, and G1 counts cards beside their table.
 */
static void test_pair(const struct search *search, uint64_t low, uint64_t bound)
{
	const uint64_t sizes[] = {bound - low, search->hs->collector == CW_HS_SHENANDOAH ? bound * search->hs->word : 0,
				  bound == search->stack_chunks ? bound * STACK_CHUNK_WORDS * search->hs->word : 0};

	for (size_t i = 0; i < CW_COUNT(sizes); i++) {
		CW_EACH (kind, &search->kinds) {
			if (is_size_of(search, sizes[i], kind) && may_be_table(search, low, low + sizes[i])) {
				report_table(search->hs, search->visitor, low, sizes[i], kind->name);
				return;
			}
		}
	}
}

/*
 * Newer releases let G1's mark stack grow by buckets, each as large as all before it. A ChunkAllocator starts with the
 * number of chunks in the first (gc/g1/g1ConcurrentMark.hpp).
 */
static void test_chunk_allocator(const struct search *search, uint64_t addr)
{
	enum { CAPACITY = 2, BUCKET_COUNT, BUCKETS = 5, MOST_BUCKETS = 32 };
	const struct cw_hs *hs = search->hs;
	struct cw_fault fault = {0};
	uint64_t capacity = cw_hs_word_of(hs, addr, CAPACITY, &fault);
	uint64_t count = cw_checked_count(cw_hs_word_of(hs, addr, BUCKET_COUNT, &fault), MOST_BUCKETS, addr, &fault);
	uint64_t buckets = cw_hs_word_of(hs, addr, BUCKETS, &fault);

	for (uint64_t i = 0, before = 0; i < count && before < capacity && !cw_failed(&fault); i++) {
		uint64_t low = cw_hs_word_of(hs, buckets, i, &fault);
		uint64_t chunks = CW_MIN(before ? before : search->stack_chunks, capacity - before);
		if (low % CW_PAGE_BYTES ||
		    !may_be_table(search, low, low + chunks * STACK_CHUNK_WORDS * search->hs->word))
			return;
		report_table(search->hs, search->visitor, low, chunks * STACK_CHUNK_WORDS * search->hs->word,
			     "mark stack");
		before += chunks;
	}
}

static bool may_be_structure(const struct search *search, uint64_t addr)
{
	const struct cw_module *library = search->hs->library;
	bool is_in_library = addr >= library->low && addr < library->high;
	return addr % search->hs->word == 0 && addr > CW_PAGE_BYTES && !is_in_library &&
	       may_be_table(search, addr, addr + 1);
}

/* Tests each pair of words, and appends to `next`, unless that is NULL, the structures that they may lead to. */
static void search_words(struct search *search, uint64_t addr, uint64_t count, cw_addresses *next)
{
	const struct cw_hs *hs = search->hs;
	struct cw_cursor cursor = cw_cursor_at(hs->dump, addr, count * hs->word);

	for (uint64_t before = 0, value; cursor.at < cursor.end && !cw_failed(&cursor.fault); before = value) {
		value = cw_cursor_uint(&cursor, hs->word);
		if (before && before % CW_PAGE_BYTES == 0 && value)
			test_pair(search, before, value);
		if (value && value == search->stack_chunks)
			test_chunk_allocator(search, cursor.at - hs->word);

		bool has_room = next && search->seen.count < MOST_STRUCTURES;
		if (has_room && may_be_structure(search, value) && cw_table_visit(&search->seen, value))
			CW_PUSH(next, value);
	}
}

/* The heap leads to its generations or managers, and those to the tables' descriptors. */
static void search_from_heap(struct search *search, struct cw_fault *fault)
{
	const struct cw_hs *hs = search->hs;
	CW_SCOPED_MEMORY cw_addresses parts = {0};
	CW_SCOPED_MEMORY cw_addresses descriptors = {0};

	search_words(search, hs->heap.addr, cw_ptr_target_size(hs->heap) / hs->word, &parts);
	if (hs->collector == CW_HS_PARALLEL)
		CW_PUSH(&parts, cw_hs_static(hs, "ParallelScavengeHeap", "_old_gen", fault));
	if (hs->collector == CW_HS_CMS) {
		struct cw_ptr collector =
			cw_ptr_load(cw_ptr_static(hs->types, "ConcurrentMarkSweepThread", "_collector"));
		if (cw_ptr_check(collector, fault))
			search_words(search, collector.addr, cw_ptr_target_size(collector) / hs->word, NULL);
	}

	CW_EACH (part, &parts)
		search_words(search, *part, WORDS_OF_A_STRUCTURE, &descriptors);
	CW_EACH (descriptor, &descriptors)
		search_words(search, *descriptor, WORDS_OF_A_SMALL_ONE, NULL);
}

/* Parallel keeps those for compaction in statics (gc/parallel/psParallelCompact.hpp). */
static void search_from_statics(struct search *search)
{
	const struct cw_module *library = search->hs->library;
	CW_SCOPED_MEMORY cw_addresses descriptors = {0};

	if (library->data_low)
		search_words(search, library->data_low, (library->high - library->data_low) / search->hs->word,
			     &descriptors);
	CW_EACH (descriptor, &descriptors)
		search_words(search, *descriptor, WORDS_OF_A_SMALL_ONE, NULL);
}

/* In JDK 8 the barrier set is the card table. */
static void report_card_table(struct search *search, struct cw_fault *fault)
{
	const struct cw_hs *hs = search->hs;
	struct cw_ptr table;
	if (cw_hs_should_have(hs, "CollectedHeap", "_barrier_set", CW_HS_UP_TO(9))) {
		table = cw_ptr_cast(cw_ptr_follow(hs->heap, "_barrier_set"), "CardTableModRefBS");
	} else {
		struct cw_ptr barriers = cw_ptr_load(cw_ptr_static(hs->types, "BarrierSet", "_barrier_set"));
		table = cw_ptr_follow(cw_ptr_cast(barriers, "CardTableBarrierSet"), "_card_table");
	}

	uint64_t low = cw_ptr_get(table, "_byte_map", fault), size = cw_ptr_get(table, "_byte_map_size", fault);
	if (cw_failed(fault))
		return;
	report_table(search->hs, search->visitor, low, size, "card table");
	search->cards_low = low;
	search->cards_high = low + size;
}

/*
 * Up to JDK 24 the heap holds a ZMarkStackSpace for each generation: the start of a reservation whose size a flag
 * sets, and how much of it is used and committed (gc/z/zMarkStackAllocator.hpp).
 */
static void report_z_mark_stacks(const struct cw_hs *hs, const struct cw_reservations *reservations,
				 struct cw_fault *fault)
{
	enum { START, TOP, END, GROWTH = 32 << 20 };
	const struct search search = {.hs = hs};
	uint64_t limit = cw_hs_flag(hs, "ZMarkStackSpaceLimit", hs->word, fault);

	for (uint64_t at = hs->heap.addr; limit && at < hs->heap.addr + cw_ptr_target_size(hs->heap); at += hs->word) {
		uint64_t start = cw_hs_word_of(hs, at, START, CW_IGNORE_FAULT);
		uint64_t used = cw_hs_word_of(hs, at, TOP, CW_IGNORE_FAULT) - start;
		uint64_t committed = cw_hs_word_of(hs, at, END, CW_IGNORE_FAULT) - start;

		bool has_the_shape = start % CW_PAGE_BYTES == 0 && used <= committed && committed <= limit &&
				     committed % GROWTH == 0;
		if (start && has_the_shape && may_be_table(&search, start, start + limit))
			report_table(hs, &reservations->areas, start, limit, "mark stack");
	}
}

/* ZGC's tables cover its address space, with a word for each granule. */
static void report_z_tables(const struct cw_hs *hs, const struct cw_reservations *reservations, struct cw_fault *fault)
{
	struct cw_ptr map = cw_ptr_member(hs->heap, "_heap->_page_table|_pagetable->_map");
	uint64_t pages = cw_ptr_has(map, "_map") ? cw_ptr_get(map, "_map", fault) : cw_ptr_word_at(map, 0, fault);
	uint64_t size = hs->z.granules * hs->word;

	report_table(hs, &reservations->areas, pages, size, "page table");
	for (size_t i = 0; i < CW_COUNT(hs->z.forwardings); i++)
		report_table(hs, &reservations->areas, hs->z.forwardings[i], size, "forwarding table");
}

void cw_hs_report_collector_tables(const struct cw_hs *hs, const struct cw_reservations *reservations)
{
	struct cw_fault fault = {0};
	if (hs->collector == CW_HS_Z || hs->collector == CW_HS_OLD_Z) {
		report_z_tables(hs, reservations, &fault);
		report_z_mark_stacks(hs, reservations, &fault);
	} else if (hs->collector != CW_HS_EPSILON) {
		struct search search = {.hs = hs, .visitor = &reservations->areas, .page_size = cw_page_size(hs->dump)};
		if (hs->collector != CW_HS_SHENANDOAH)
			report_card_table(&search, &fault);

		search.heap_low = cw_ptr_get(hs->heap, "_reserved->_start", &fault);
		search.heap_high = search.heap_low + cw_ptr_get(hs->heap, "_reserved->_word_size", &fault) * hs->word;
		expect_tables(&search, &fault);
		search_from_heap(&search, &fault);
		if (hs->collector == CW_HS_PARALLEL)
			search_from_statics(&search);

		CW_VECTOR_DEINIT(&search.kinds);
		cw_table_deinit(&search.seen);
	}
	cw_damage_note(reservations->damage, "the collector's tables", &fault);
}
