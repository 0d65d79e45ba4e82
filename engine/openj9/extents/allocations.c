/* The port library's allocator: the tags around each block, and its accounts by category. */
#include <inttypes.h>

#include "base/limits.h"
#include "dump/scan.h"
#include "openj9/extents/extents.h"

/* The words of a sound tag, and of its own address, cancel out (checkTagSumCheck in omr port/common). */
static bool is_sound_tag(const struct cw_j9 *j9, struct cw_ptr tag)
{
	struct cw_fault fault = {0};
	uint32_t sum = (uint32_t)(tag.addr ^ tag.addr >> 32);
	for (uint64_t at = 0; at < cw_ptr_target_size(tag); at += 4)
		sum ^= cw_read_uint(j9->dump, tag.addr + at, 4, &fault);
	return tag.type && !sum && !cw_failed(&fault);
}

/* The name lies in a library's read-only data. */
static const char *call_site_of(struct cw_ptr tag, struct cw_arena *arena)
{
	const char *site = cw_ptr_get_string(tag, "callSite", arena, CW_IGNORE_FAULT);
	if (site && *site)
		return site;
	return cw_arena_format(arena, "call site 0x%" PRIx64 ", whose name is not in the core",
			       cw_ptr_get(tag, "callSite", CW_IGNORE_FAULT));
}

static struct cw_extent tag_extent(struct cw_ptr tag, uint64_t addr)
{
	return (struct cw_extent){
		.low = addr, .high = addr + tag.type->size, .kind = CW_PLACE_STRUCTURE, .type = tag.type};
}

/* A second tag follows the block, after padding (wrapBlockAndSetTags in omr port/common/omrmemtag.c). */
static void report_block(struct cw_ptr tag, const struct cw_extent_visitor *visitor)
{
	struct cw_arena arena = {0};
	const char *site = call_site_of(tag, &arena);
	uint64_t body = cw_ptr_add(tag, 1).addr;
	uint64_t size = cw_ptr_get(tag, "allocSize", CW_IGNORE_FAULT);

	/* Direct buffers get their memory through Unsafe (runtime/jcl/common/unsafe_mem.c). */
	enum cw_memory_use use = strstr(site, "unsafe_mem") ? CW_MEMORY_DIRECT_BUFFERS : CW_MEMORY_OTHER;
	struct cw_extent block = {.low = body, .high = body + size, .kind = CW_PLACE_ALLOCATION, .use = use};
	cw_extent_report(visitor, block, "%s", site);
	cw_extent_report(visitor, tag_extent(tag, tag.addr), "J9MemTag before a block from %s", site);
	cw_extent_report(visitor, tag_extent(tag, body + CW_ALIGN_UP(size, 8)), "J9MemTag after a block from %s", site);
	cw_arena_deinit(&arena);
}

static void scan_outside_heap(const struct cw_j9 *j9, const struct cw_pattern *pattern, cw_addresses *found,
			      struct cw_job *job)
{
	const size_t most = CW_LIMIT_LIST_ITEMS / 10;
	uint64_t low = 0;
	CW_EACH (region, &cw_heap(j9->runtime)->regions) {
		if (low < region->low)
			cw_scan(j9->dump, pattern, low, region->low, most, found, job);
		low = region->high;
	}
	cw_scan(j9->dump, pattern, low, UINT64_MAX, most, found, job);
}

/* Nothing links the blocks, so they are found by the eyecatcher that starts each. */
void cw_j9_list_allocations(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor, struct cw_job *job)
{
	const uint64_t eyecatcher_in_every_release = 0xb1234567;
	const struct cw_j9 *j9 = runtime->vm;
	uint64_t eyecatcher =
		cw_types_constant_or(j9->types, "J9MEMTAG_EYECATCHER_ALLOC_HEADER", eyecatcher_in_every_release);
	uint8_t bytes[8];
	struct cw_pattern pattern = cw_pattern_of_number(j9->dump, eyecatcher, 4, bytes);

	cw_addresses found = {0};
	scan_outside_heap(j9, &pattern, &found, job);
	CW_EACH (addr, &found) {
		struct cw_ptr tag = cw_j9_ptr(j9, "J9MemTag", *addr);
		if (is_sound_tag(j9, tag))
			report_block(tag, visitor);
	}
	CW_VECTOR_DEINIT(&found);
}

struct accounts {
	const struct cw_j9 *j9;
	struct cw_ptr globals; /* the port library's */
	struct cw_categories *categories;
};

/* omrmem_get_category in omr port/common/omrmemcategories.c */
static struct cw_ptr category_of(const struct accounts *accounts, uint32_t code)
{
	static const char *const embedded[] = {"unknownMemoryCategory", "portLibraryMemoryCategory",
					       "unusedAllocate32HeapRegionsMemoryCategory"};
	struct cw_fault fault = {0};
	for (size_t i = 0; i < CW_COUNT(embedded); i++) {
		if (!cw_ptr_has(accounts->globals, embedded[i]))
			continue;
		struct cw_ptr category = cw_ptr_member(accounts->globals, embedded[i]);
		if (cw_ptr_get(category, "categoryCode", &fault) == code && !cw_failed(&fault))
			return category;
	}

	/* The code's top bit tells OMR's table from the language's. */
	const char *table = code > INT32_MAX ? "control->omr_memory_categories" : "control->language_memory_categories";
	struct cw_ptr set = cw_ptr_member(accounts->globals, table);
	uint32_t index = code & INT32_MAX;
	if (index >= cw_ptr_get(set, "numberOfCategories", &fault))
		cw_fail(&fault, CW_FAULT_CORRUPT, set.addr, "a memory category that is not in its table");
	if (cw_failed(&fault))
		return cw_ptr_failed(&fault);
	return cw_ptr_cast(cw_ptr_load(cw_ptr_index(cw_ptr_follow(set, "categories"), index)), "OMRMemCategory");
}

/* Adds it and then its children, whose figures the VM does not count in its own. */
static void add_category(const struct accounts *accounts, uint32_t code, unsigned depth)
{
	enum { DEEPEST = 16, MOST = 10000 };
	struct cw_categories *all = accounts->categories;
	struct cw_fault *fault = &all->fault;
	struct cw_ptr category = category_of(accounts, code);
	if (depth == DEEPEST || all->list.count == MOST)
		cw_fail(fault, CW_FAULT_CORRUPT, category.addr, "memory categories that loop");
	if (!cw_ptr_nonnull_address(category, fault) || cw_failed(fault))
		return;

	const char *name = cw_ptr_get_string(category, "name", &all->arena, CW_IGNORE_FAULT);
	struct cw_category own = {
		.name = name && *name ? name : "(its name is not in the core)",
		.depth = depth,
		.addr = category.addr,
		.bytes = cw_ptr_get(category, "liveBytes", fault),
		.allocations = cw_ptr_get(category, "liveAllocations", fault),
	};
	size_t index = all->list.count;
	CW_PUSH(&all->list, own);

	uint8_t child_count = cw_ptr_get(category, "numberOfChildren", fault);
	uint64_t codes = cw_ptr_get(category, "children", fault);
	for (uint64_t i = 0; i < child_count; i++) {
		size_t child = all->list.count;
		add_category(accounts, cw_read_uint(accounts->j9->dump, codes + 4 * i, 4, fault), depth + 1);
		if (child == all->list.count)
			continue;
		all->list.items[index].bytes += all->list.items[child].bytes;
		all->list.items[index].allocations += all->list.items[child].allocations;
	}
}

void cw_j9_list_categories(struct cw_runtime *runtime, struct cw_categories *categories)
{
	enum { ROOT_IN_EVERY_RELEASE = 0 };
	const struct cw_j9 *j9 = runtime->vm;
	struct accounts accounts = {
		.j9 = j9,
		.globals = cw_ptr_follow(j9->vm, "portLibrary->omrPortLibrary->portGlobals"),
		.categories = categories,
	};
	add_category(&accounts, cw_types_constant_or(j9->types, "J9MEM_CATEGORY_JRE", ROOT_IN_EVERY_RELEASE), 0);
}
