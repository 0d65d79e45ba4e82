/* How much of its segments OpenJ9 has committed, and who uses them. */
#include "base/scope.h"
#include "openj9/extents/extents.h"
#include "openj9/threads/stack.h"

struct range {
	uint64_t low, high;
};
typedef CW_VECTOR(struct range) ranges;

static struct cw_ptr first_segment(struct cw_ptr owner, const char *member)
{
	struct cw_ptr list = cw_ptr_follow(owner, member);
	return cw_ptr_is_null(list) ? list : cw_ptr_follow(list, "nextSegment");
}

/*
 * The JIT maps room for all its code at once, and takes one code cache after another from that. Each has a table of its
 * methods, and those form a tree (runtime/util/jitlook.c).
 */
static void list_code_caches(const struct cw_j9 *j9, struct cw_ptr jit, ranges *caches, struct cw_fault *fault)
{
	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};
	CW_SCOPED_MEMORY cw_addresses pending = {0};

	CW_PUSH(&pending, cw_ptr_get(jit, "translationArtifacts->rootNode", fault));
	while (pending.count && !cw_failed(fault)) {
		uint64_t node = pending.items[--pending.count];
		if (!node || !cw_table_visit(&seen, node))
			continue;

		struct cw_ptr table = cw_j9_ptr(j9, "J9JITHashTable", node);
		struct range cache = {cw_ptr_get(table, "start", fault), cw_ptr_get(table, "end", fault)};
		if (cache.high <= cache.low)
			cw_fail(fault, CW_FAULT_CORRUPT, node, "an empty code cache");
		if (!cw_failed(fault))
			CW_PUSH(caches, cache);
		CW_PUSH(&pending, cw_j9_tree_child(j9, node, "leftChild", fault));
		CW_PUSH(&pending, cw_j9_tree_child(j9, node, "rightChild", fault));
	}
	CW_SORT_BY_FIRST(caches);
}

/* The descriptors of all but the first may lie among the code, which a core may well lack. */
static void list_code_segments(struct cw_ptr jit, ranges *segments, struct cw_damage_log *damage)
{
	CW_WALK (list, first_segment(jit, "codeCacheList"), "nextSegment", NULL, NULL) {
		struct cw_fault fault = {0};
		struct range segment = {cw_ptr_get(list.node, "heapBase", &fault),
					cw_ptr_get(list.node, "heapTop", &fault)};
		cw_j9_note_missing_name(damage, "code cache", &fault);
		if (!cw_failed(&fault) && segment.low < segment.high)
			CW_PUSH(segments, segment);
	}
}

/* Of the segment, the part that has been taken for code caches. */
static uint64_t end_of_caches(const ranges *caches, const struct range *segment)
{
	enum { PAGE = 4096 };
	uint64_t end = segment->low;
	CW_EACH (cache, caches)
		if (cache->low >= segment->low && cache->high <= segment->high)
			end = CW_MIN(CW_ALIGN_UP(cache->high, PAGE), segment->high);
	return end;
}

static void report_uncommitted_code(const struct cw_j9 *j9, struct cw_ptr jit,
				    const struct cw_reservations *reservations)
{
	CW_SCOPED_MEMORY ranges caches = {0};
	CW_SCOPED_MEMORY ranges segments = {0};
	struct cw_fault fault = {0};
	list_code_caches(j9, jit, &caches, &fault);
	list_code_segments(jit, &segments, reservations->damage);
	if (cw_damage_note(reservations->damage, "code cache", &fault))
		return;

	CW_EACH (segment, &segments)
		cw_report_uncommitted(reservations, end_of_caches(&caches, segment), segment->high);
}

/* With compressed references, classes and threads must lie low, and so come from heaps of the port library's own. */
static void report_low_heaps(const struct cw_j9 *j9, const struct cw_reservations *reservations)
{
	struct cw_ptr globals = cw_ptr_follow(j9->vm, "portLibrary->omrPortLibrary->portGlobals");
	struct cw_ptr first = cw_ptr_follow(globals, "platformGlobals->subAllocHeapMem32->firstHeapWrapper");

	/* They only get a name, and no other use, so one that is missed changes no sum. */
	CW_WALK (list, first, "nextHeapWrapper", NULL, NULL) {
		uint64_t low = cw_ptr_get(list.node, "vmemID->address", CW_IGNORE_FAULT);
		uint64_t size = cw_ptr_get(list.node, "vmemID->size", CW_IGNORE_FAULT);
		cw_extent_report(&reservations->areas, (struct cw_extent){low, low + size, CW_PLACE_AREA},
				 "the VM's room for structures below 4G");
	}
}

/* When the heap shrinks, its pages are given back but stay accessible. So only its regions count as committed. */
void cw_j9_report_reservations(struct cw_runtime *runtime, const struct cw_reservations *reservations)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_fault fault = {0};
	struct cw_ptr heap = cw_j9_heap_memory(j9);
	uint64_t low = cw_ptr_get(heap, "_memoryBase", &fault), high = cw_ptr_get(heap, "_memoryTop", &fault);
	if (!cw_failed(&fault) && !cw_heap(runtime)->damage.count)
		cw_report_uncommitted(reservations, low, high);

	report_low_heaps(j9, reservations);
	struct cw_ptr jit = cw_ptr_follow(j9->vm, "jitConfig");
	if (cw_ptr_address(jit, &fault))
		report_uncommitted_code(j9, jit, reservations);
	cw_damage_note(reservations->damage, "the VM's reservations", &fault);
}

static void add_class_segment(struct cw_metadata *metadata, const struct cw_loader *loader, uint64_t used,
			      uint64_t size)
{
	metadata->used += used;
	metadata->reserved = metadata->committed += size;
	if (!loader)
		return;

	struct cw_metadata_size *share = &metadata->by_loader[loader->index];
	share->used += used;
	share->reserved = share->committed += size;
}

static void collect_range(void *list, uint64_t low, uint64_t size)
{
	CW_PUSH((ranges *)list, (struct range){low, low + size});
}

static bool holds(const ranges *list, uint64_t addr)
{
	CW_EACH (range, list)
		if (addr >= range->low && addr < range->high)
			return true;
	return false;
}

/* The shared cache has segments in this list too, which are no loader's own. */
void cw_j9_measure_class_segments(struct cw_runtime *runtime, struct cw_metadata *metadata)
{
	const struct cw_j9 *j9 = runtime->vm;
	const struct cw_classes *classes = cw_classes(runtime->model);
	CW_SCOPED(cw_table_deinit) struct cw_table loaders = {0};
	for (size_t i = 0; i < classes->loader_count; i++)
		if (classes->loaders[i]->addr)
			cw_table_put(&loaders, classes->loaders[i]->addr, classes->loaders[i]);

	CW_SCOPED_MEMORY ranges shared = {0};
	cw_j9_each_shared_cache(j9, collect_range, &shared, &metadata->damage);

	CW_WALK (list, first_segment(j9->vm, "classMemorySegments"), "nextSegment", &metadata->damage, "segments") {
		struct cw_fault fault = {0};
		uint64_t low = cw_ptr_get(list.node, "heapBase", &fault);
		uint64_t used = cw_ptr_get(list.node, "heapAlloc", &fault) - low;
		uint64_t size = cw_ptr_get(list.node, "heapTop", &fault) - low;
		uint64_t loader = cw_ptr_get(list.node, "classLoader", &fault);
		if (used > size || size > UINT32_MAX)
			cw_fail(&fault, CW_FAULT_CORRUPT, list.node.addr, "a segment with impossible bounds");

		if (!cw_damage_note(&metadata->damage, "segments", &fault) && !holds(&shared, low))
			add_class_segment(metadata, cw_table_get(&loaders, loader), used, size);
	}
}

struct code_tally {
	const struct cw_j9 *j9;
	struct cw_account warm, cold, metadata;
	struct cw_damage_log *damage;
};

static void count_part(struct cw_account *account, uint32_t size)
{
	account->bytes += size;
	account->count += size > 0;
}

static void count_method(void *context, uint64_t addr)
{
	struct code_tally *tally = context;
	struct cw_fault fault = {0};
	struct cw_ptr method = cw_j9_ptr(tally->j9, "J9JITExceptionTable", addr);
	uint64_t warm_size = cw_ptr_get(method, "endWarmPC", &fault) - cw_ptr_get(method, "startPC", &fault);
	uint64_t cold = cw_ptr_get(method, "startColdPC", &fault), end = cw_ptr_get(method, "endPC", &fault);
	uint64_t metadata_size = cw_ptr_get(method, "size", &fault);
	if (cw_damage_note(tally->damage, "compiled methods", &fault))
		return;

	count_part(&tally->warm, warm_size);
	count_part(&tally->cold, cold ? end - cold : 0);
	count_part(&tally->metadata, metadata_size);
}

static struct cw_account measure_code_cache(const struct cw_j9 *j9, struct cw_ptr jit, struct cw_damage_log *damage)
{
	CW_SCOPED_MEMORY ranges caches = {0};
	CW_SCOPED_MEMORY ranges segments = {0};
	struct cw_fault fault = {0};
	list_code_caches(j9, jit, &caches, &fault);
	list_code_segments(jit, &segments, damage);
	cw_damage_note(damage, "code cache", &fault);

	/* The segment of each cache lies within that of the whole room. */
	struct cw_account account = {.name = "code cache"};
	uint64_t reached = 0;
	CW_SORT_BY_FIRST(&segments);
	CW_EACH (segment, &segments) {
		struct range rest = {CW_MAX(reached, segment->low), CW_MAX(reached, segment->high)};
		account.reserved += rest.high - rest.low;
		account.bytes += end_of_caches(&caches, &rest) - rest.low;
		reached = rest.high;
	}
	return account;
}

static struct cw_account measure_data_cache(struct cw_ptr jit, struct cw_damage_log *damage)
{
	struct cw_account account = {.name = "data cache"};
	struct cw_fault fault = {0};
	CW_WALK (list, first_segment(jit, "dataCacheList"), "nextSegment", damage, "segments")
		account.bytes += cw_ptr_get(list.node, "size", &fault);

	cw_damage_note(damage, "data cache", &fault);
	return account;
}

static void add_with_parts(struct cw_accounts *accounts, struct cw_account whole, const struct cw_account *parts,
			   size_t count)
{
	struct cw_account rest = {"the rest, and free", 1, whole.bytes};
	CW_PUSH(&accounts->list, whole);
	for (size_t i = 0; i < count; i++) {
		CW_PUSH(&accounts->list, parts[i]);
		rest.bytes -= CW_MIN(rest.bytes, parts[i].bytes);
	}
	CW_PUSH(&accounts->list, rest);
}

bool cw_j9_list_code_kinds(struct cw_runtime *runtime, struct cw_accounts *accounts)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_fault fault = {0};
	struct cw_ptr jit = cw_ptr_follow(j9->vm, "jitConfig");
	if (!cw_ptr_address(jit, &fault))
		return cw_damage_note(&accounts->damage, "code cache", &fault);

	struct code_tally tally = {
		.j9 = j9,
		.warm = {"compiled methods", 1},
		.cold = {"their cold parts", 1},
		.metadata = {"methods' metadata and stack maps", 1},
		.damage = &accounts->damage,
	};
	cw_j9_each_metadata(j9, count_method, &tally, &accounts->damage);

	const struct cw_account code[] = {tally.warm, tally.cold};
	add_with_parts(accounts, measure_code_cache(j9, jit, &accounts->damage), code, CW_COUNT(code));
	add_with_parts(accounts, measure_data_cache(jit, &accounts->damage), &tally.metadata, 1);
	return true;
}
