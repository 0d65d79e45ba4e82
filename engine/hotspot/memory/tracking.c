/* The summary of native memory tracking, added up as MemSummaryReporter does it (memReporter.cpp). */
#include "hotspot/memory/tracking.h"

#include "dump/elf_image.h"

/* The level in force is not exported, and its numbers differ between releases. */
enum cw_hs_tracking_level cw_hs_tracking_level(const struct cw_hs *hs, struct cw_fault *fault)
{
	enum { LONGEST = 32 };
	CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
	uint64_t addr = cw_hs_flag(hs, "NativeMemoryTracking", hs->word, fault);

	/* The default is a constant of the library, which the core may lack. */
	bool is_default = addr >= hs->library->low && addr < hs->library->high;
	const char *level =
		addr ? cw_read_string(hs->dump, addr, LONGEST, &arena, is_default ? CW_IGNORE_FAULT : fault) : NULL;
	if (strcmp(cw_or_empty(level), "detail") == 0)
		return CW_HS_TRACKING_DETAIL;
	return strcmp(cw_or_empty(level), "summary") == 0 ? CW_HS_TRACKING_SUMMARY : CW_HS_TRACKING_OFF;
}

/* A list of names, or from JDK 19 on of pairs whose second is the one for people (nmtCommon.hpp). */
static bool read_categories(struct cw_hs_tracking *tracking, struct cw_arena *arena, struct cw_fault *fault)
{
	enum { LONGEST = 64 };
	const struct cw_hs *hs = tracking->hs;
	const struct cw_symbol *pairs = cw_module_symbol_named(hs->library, "NMTUtil::_strings");
	const struct cw_symbol *names =
		pairs ? pairs : cw_module_symbol_named(hs->library, "NMTUtil::_memory_type_names");
	if (!names)
		return false;

	unsigned stride = pairs ? 2 : 1;
	tracking->category_count =
		cw_checked_count(names->size / hs->word / stride, CW_HS_MOST_CATEGORIES, names->low, fault);
	for (unsigned i = 0; i < tracking->category_count; i++) {
		uint64_t name = cw_hs_word_of(hs, names->low, (i + 1) * stride - 1, fault);
		tracking->categories[i] = cw_or_empty(cw_read_string(hs->dump, name, LONGEST, arena, fault));
	}
	return tracking->category_count > 0;
}

/* Newer releases count the file behind ZGC's heap apart. A MemoryFile has its name first (memoryFileTracker.hpp). */
static uint64_t summary_of_heap_file(const struct cw_hs *hs, struct cw_fault *fault)
{
	const struct cw_symbol *device =
		hs->collector == CW_HS_Z ? cw_module_symbol_named(hs->library, "ZNMT::_device") : NULL;
	uint64_t file = device ? cw_read_word(hs->dump, device->low, fault) : 0;
	return file ? file + hs->word : 0;
}

const char *cw_hs_open_tracking(const struct cw_hs *hs, struct cw_hs_tracking *tracking, struct cw_arena *arena)
{
	*tracking = (struct cw_hs_tracking){.hs = hs};
	struct cw_fault fault = {0};
	const struct cw_symbol *mallocs = cw_module_symbol_named(hs->library, "MallocMemorySummary::_snapshot");
	const struct cw_symbol *mappings = cw_module_symbol_named(hs->library, "VirtualMemorySummary::_snapshot");

	if (!mallocs || !mappings || !read_categories(tracking, arena, &fault)) {
		const char *problem = cw_module_file_problem(hs->library, arena);
		return cw_arena_format(
			arena, "native memory tracking was on, but reading it needs the symbols of %s: %s",
			hs->library->name, problem ? problem : "this one is stripped, or of an unknown kind");
	}
	tracking->file_summary = summary_of_heap_file(hs, &fault);
	if (cw_failed(&fault))
		return cw_arena_format(arena, "the categories of native memory tracking cannot be read: %s",
				       cw_fault_words(&fault).text);

	/*
	 * Each category has a counter for malloc and one for arenas, and one for all blocks follows
	 * (mallocTracker.hpp). Where the static is an array of words, it has one to spare.
	 */
	tracking->malloc_summary = mallocs->low;
	tracking->mapping_summary = mappings->low;
	tracking->counter_words = mallocs->size / hs->word / (2 * tracking->category_count + 1);
	tracking->mapping_counter_words = mappings->size / hs->word / tracking->category_count;

	bool is_known = (tracking->counter_words == 2 || tracking->counter_words == 4) &&
			(tracking->mapping_counter_words == 2 || tracking->mapping_counter_words == 3);
	return is_known ? NULL : "native memory tracking was on, but this VM lays out its counters in an unknown way";
}

static bool is_named(const struct cw_hs_tracking *tracking, unsigned category, const char *name)
{
	return strcmp(tracking->categories[category], name) == 0;
}

/*
 * The VM asks the kernel which pages of a stack are resident only when it is asked for a report, so its own figure is
 * stale or 0. A stack is used from the top down to its lowest page that has been written to.
 */
static uint64_t depth_of_stack(const struct cw_dump *dump, const struct cw_hs_tracked_region *stack)
{
	static const uint8_t zeroes[CW_PAGE_BYTES];
	uint64_t low = stack->low, high;

	for (; cw_dump_next_data(dump, &low, &high, stack->high); low = high) {
		for (uint64_t page = cw_page_of(low); page < high; page += CW_PAGE_BYTES) {
			const uint8_t *bytes = cw_read_in_place(dump, page, CW_PAGE_BYTES, CW_IGNORE_FAULT);
			if (bytes && memcmp(bytes, zeroes, CW_PAGE_BYTES) != 0)
				return stack->high - CW_MAX(page & -cw_page_size(dump), stack->low);
		}
	}
	return 0;
}

/*
 * In words: virtualMemoryTracker.hpp, and utilities/linkedlist.hpp. A list has a vtable, its head and an arena. A node
 * has its element, and then the next one.
 */
enum { LIST_HEAD = 1, LIST_WORDS = 3, REGION_BASE = 0, REGION_SIZE, REGION_WORDS };

/* A NativeCallStack ends with a hash up to JDK 16 (utilities/nativeCallStack.hpp). */
static unsigned stack_words(const struct cw_hs *hs)
{
	return CW_HS_TRACKED_FRAMES + cw_hs_is_release(hs, CW_HS_UP_TO(16));
}

/* Of what lies below `limit`. */
static uint64_t sum_committed(const struct cw_hs *hs, uint64_t region, uint64_t limit, struct cw_table *seen,
			      struct cw_fault *fault)
{
	uint64_t sum = 0, next = REGION_WORDS + stack_words(hs);
	for (uint64_t node = cw_hs_word_of(hs, region, REGION_WORDS + LIST_HEAD, fault);
	     node && !cw_failed(fault) && cw_hs_is_new_node(seen, node, fault);
	     node = cw_hs_word_of(hs, node, next, fault)) {
		uint64_t low = cw_hs_word_of(hs, node, REGION_BASE, fault);
		uint64_t size = cw_hs_word_of(hs, node, REGION_SIZE, fault);
		sum += low < limit ? CW_MIN(size, limit - low) : 0;
	}
	return sum;
}

static struct cw_hs_tracked_region read_region(const struct cw_hs_tracking *tracking, uint64_t node,
					       struct cw_table *seen, struct cw_fault *fault)
{
	const struct cw_hs *hs = tracking->hs;
	struct cw_hs_tracked_region region = {
		.low = cw_hs_word_of(hs, node, REGION_BASE, fault),
		.callers = node + (uint64_t)(REGION_WORDS + LIST_WORDS) * hs->word,
	};
	uint64_t size = cw_hs_word_of(hs, node, REGION_SIZE, fault);
	uint64_t category_at = region.callers + (uint64_t)stack_words(hs) * hs->word;
	region.high = region.low + size;
	region.category = cw_hs_tracked_category(tracking, category_at, fault);

	/* Below the part of a stack that is in use lie its guard pages, which the VM counts as committed. */
	bool is_stack =
		!cw_failed(fault) && region.high > region.low && is_named(tracking, region.category, "Thread Stack");
	uint64_t depth = is_stack ? depth_of_stack(hs->dump, &region) : 0;
	region.committed = depth + sum_committed(hs, node, is_stack ? region.high - depth : UINT64_MAX, seen, fault);

	/* JDK 8 has a flag after the category for a region that is committed whole, as it takes each stack to be. */
	if (cw_hs_is_release(hs, CW_HS_UP_TO(10)) && cw_read_uint(hs->dump, category_at + 4, 1, fault))
		region.committed = size;
	if (region.high <= region.low || region.committed > size)
		cw_fail(fault, CW_FAULT_CORRUPT, node, "no tracked region");
	return region;
}

/* It is an int in JDK 17, and a byte by 21 (memory/allocation.hpp). Only on a big-endian machine does that show. */
unsigned cw_hs_tracked_category(const struct cw_hs_tracking *tracking, uint64_t addr, struct cw_fault *fault)
{
	const struct cw_hs *hs = tracking->hs;
	uint64_t category = cw_read_uint(hs->dump, addr, 1, fault);

	if (!category && hs->dump->big_endian && cw_hs_is_release(hs, CW_HS_UP_TO(20))) {
		uint64_t as_int = cw_read_uint(hs->dump, addr, sizeof(int32_t), fault);
		category = as_int < tracking->category_count ? as_int : 0;
	}
	return category < tracking->category_count ? category : cw_fail(fault, CW_FAULT_CORRUPT, addr, "no category");
}

void cw_hs_list_tracked_regions(const struct cw_hs_tracking *tracking, cw_hs_tracked_regions *regions,
				struct cw_fault *fault)
{
	const struct cw_hs *hs = tracking->hs;
	const struct cw_symbol *list = cw_module_symbol_named(hs->library, "VirtualMemoryTracker::_reserved_regions");
	if (!list) {
		cw_fail(fault, CW_FAULT_NO_FIELD, 0, "VirtualMemoryTracker::_reserved_regions");
		return;
	}

	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};
	uint64_t next = REGION_WORDS + LIST_WORDS + stack_words(hs) + 1;
	uint64_t node = cw_hs_word_of(hs, cw_read_word(hs->dump, list->low, fault), LIST_HEAD, fault);
	for (; node && !cw_failed(fault) && cw_hs_is_new_node(&seen, node, fault);
	     node = cw_hs_word_of(hs, node, next, fault)) {
		struct cw_hs_tracked_region region = read_region(tracking, node, &seen, fault);
		if (!cw_failed(fault))
			CW_PUSH(regions, region);
	}
}

enum { COUNT, SIZE };

/* Counter 2n is of category n's blocks from malloc, and the next of its arenas. */
static uint64_t malloc_figure(const struct cw_hs_tracking *tracking, unsigned counter, unsigned figure,
			      struct cw_fault *fault)
{
	return cw_hs_word_of(tracking->hs, tracking->malloc_summary, counter * tracking->counter_words + figure, fault);
}

static struct cw_account read_account(const struct cw_hs_tracking *tracking, unsigned category, struct cw_fault *fault)
{
	enum { RESERVED, COMMITTED };
	const struct cw_hs *hs = tracking->hs;
	uint64_t offset = (uint64_t)category * tracking->mapping_counter_words * hs->word;
	uint64_t mappings = tracking->mapping_summary + offset;
	uint64_t in_file =
		tracking->file_summary ? cw_hs_word_of(hs, tracking->file_summary + offset, COMMITTED, fault) : 0;
	uint64_t from_malloc = malloc_figure(tracking, 2 * category, SIZE, fault) +
			       malloc_figure(tracking, 2 * category + 1, SIZE, fault);

	return (struct cw_account){
		.name = tracking->categories[category],
		.depth = 1,
		.bytes = from_malloc + in_file + cw_hs_word_of(hs, mappings, COMMITTED, fault),
		.reserved = from_malloc + cw_hs_word_of(hs, mappings, RESERVED, fault),
		.count = malloc_figure(tracking, 2 * category, COUNT, fault),
	};
}

/*
 * What the tracker puts around each block (mallocHeader.hpp). The last counter is of just that where counters have no
 * peaks; later it is of the blocks themselves, and from JDK 24 on a block's footer counts too.
 */
static uint64_t tracking_overhead(const struct cw_hs_tracking *tracking, struct cw_fault *fault)
{
	enum { HEADER = 16, FOOTER = 2 };
	unsigned last = 2 * tracking->category_count;
	uint64_t blocks = malloc_figure(tracking, last, COUNT, fault),
		 size = malloc_figure(tracking, last, SIZE, fault);

	if (tracking->counter_words == 2 && size <= 2 * blocks * HEADER)
		return size;
	return blocks * (cw_hs_is_release(tracking->hs, CW_HS_FROM(24)) ? HEADER + FOOTER : HEADER);
}

static uint64_t committed_stacks(const struct cw_hs_tracking *tracking, struct cw_fault *fault)
{
	CW_SCOPED_MEMORY cw_hs_tracked_regions regions = {0};
	cw_hs_list_tracked_regions(tracking, &regions, fault);

	uint64_t sum = 0;
	CW_EACH (region, &regions)
		if (is_named(tracking, region->category, "Thread Stack"))
			sum += region->committed;
	return sum;
}

static void add_to(struct cw_account *account, uint64_t committed, uint64_t reserved)
{
	account->bytes += committed;
	account->reserved += reserved;
}

/* Stacks count as "Thread". Arenas are made of chunks, which then count for the arena's category alone. */
static void adjust(const struct cw_hs_tracking *tracking, struct cw_account *accounts, struct cw_damage_log *damage)
{
	struct cw_fault fault = {0};
	struct cw_account stacks = {0};
	uint64_t in_arenas = 0;
	for (unsigned i = 0; i < tracking->category_count; i++) {
		in_arenas += malloc_figure(tracking, 2 * i + 1, SIZE, &fault);
		if (is_named(tracking, i, "Thread Stack")) {
			stacks = accounts[i];
			accounts[i] = (struct cw_account){0};
		}
	}

	uint64_t overhead = tracking_overhead(tracking, &fault);
	uint64_t stacks_now = committed_stacks(tracking, &fault);
	cw_damage_note(damage, "tracked stacks", &fault);

	for (unsigned i = 0; i < tracking->category_count; i++) {
		if (is_named(tracking, i, "Thread"))
			add_to(&accounts[i], CW_MAX(stacks.bytes, stacks_now), stacks.reserved);
		if (is_named(tracking, i, "Native Memory Tracking"))
			add_to(&accounts[i], overhead, overhead);
		if (is_named(tracking, i, "Arena Chunk"))
			accounts[i].reserved = accounts[i].bytes -= CW_MIN(in_arenas, accounts[i].bytes);
	}
}

static int largest_first(const void *left, const void *right)
{
	const struct cw_account *a = left, *b = right;
	return a->bytes != b->bytes ? CW_ORDER(b->bytes, a->bytes) : strcmp(cw_or_empty(a->name), cw_or_empty(b->name));
}

bool cw_hs_list_tracked(struct cw_runtime *runtime, struct cw_accounts *accounts)
{
	struct cw_fault fault = {0};
	if (cw_hs_tracking_level(runtime->vm, &fault) == CW_HS_TRACKING_OFF)
		return cw_damage_note(&accounts->damage, "the level of native memory tracking", &fault);

	struct cw_hs_tracking tracking;
	accounts->obstacle = cw_hs_open_tracking(runtime->vm, &tracking, &accounts->arena);
	if (accounts->obstacle)
		return true;

	struct cw_account categories[CW_HS_MOST_CATEGORIES];
	for (unsigned i = 0; i < tracking.category_count; i++)
		categories[i] = read_account(&tracking, i, &fault);
	if (cw_damage_note(&accounts->damage, "native memory tracking", &fault))
		return true;
	adjust(&tracking, categories, &accounts->damage);
	cw_sort(categories, tracking.category_count, sizeof *categories, largest_first);

	CW_PUSH(&accounts->list, (struct cw_account){.name = "Total"});
	for (const struct cw_account *category = categories; category < categories + tracking.category_count;
	     category++) {
		if (!category->reserved)
			continue;
		CW_PUSH(&accounts->list, *category);
		add_to(&accounts->list.items[0], category->bytes, category->reserved);
		accounts->list.items[0].count += category->count;
	}
	return true;
}
