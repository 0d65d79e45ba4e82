#include "openj9/regions.h"

#include "base/limits.h"

static const struct region_type {
	const char *name;
	bool contains_objects;
	enum cw_j9_walk walk;
} region_types[] = {
	{"RESERVED", false, CW_J9_EMPTY},
	{"FREE", false, CW_J9_EMPTY},
	{"SEGREGATED_SMALL", true, CW_J9_CELLS},
	{"SEGREGATED_LARGE", true, CW_J9_ONE_OBJECT},
	{"ARRAYLET_LEAF", false, CW_J9_EMPTY},
	{"ADDRESS_ORDERED", true, CW_J9_LINEAR},
	{"ADDRESS_ORDERED_IDLE", false, CW_J9_EMPTY},
	{"ADDRESS_ORDERED_MARKED", true, CW_J9_MARKED},
	{"BUMP_ALLOCATED", true, CW_J9_LINEAR},
	{"BUMP_ALLOCATED_IDLE", false, CW_J9_EMPTY},
	{"BUMP_ALLOCATED_MARKED", true, CW_J9_MARKED},
};

static bool is_on(const struct cw_j9 *j9, const char *setting)
{
	return cw_ptr_get(j9->extensions, setting, CW_IGNORE_FAULT);
}

static void find_space(const struct cw_j9 *j9, struct cw_ptr descriptor, struct cw_region *region,
		       struct cw_fault *fault)
{
	struct cw_ptr subspace = cw_ptr_follow(descriptor, "_memorySubSpace");
	uint64_t memory_type = cw_ptr_address(subspace, fault) ? cw_ptr_get(subspace, "_memoryType", fault) : 0;
	region->type_flags = subspace.addr ? memory_type | cw_types_constant(j9->types, "MEMORY_TYPE_RAM", fault) : 0;
	if (region->walk_data[0] == CW_J9_ONE_OBJECT || strcmp(region->kind, "ARRAYLET_LEAF") == 0) {
		region->space = CW_SPACE_LARGE;
	} else if (!region->contains_objects) {
		region->space = CW_SPACE_FREE;
	} else if (is_on(j9, "_isVLHGC")) {
		region->age = (int)(cw_ptr_get(cw_ptr_cast(descriptor, "MM_HeapRegionDescriptorVLHGC"),
					       "_age|_logicalAge", fault) &
				    UINT8_MAX);
		bool is_young = (uint64_t)region->age <=
				cw_ptr_get(j9->extensions,
					   "tarokNurseryMaxAge._valueSpecified|tarokNurseryMaxAge->_valueSpecified",
					   CW_IGNORE_FAULT);
		region->space = !region->age && !region->valid_mark_map ? CW_SPACE_EDEN
				: is_young				? CW_SPACE_SURVIVOR
									: CW_SPACE_TENURED;
	} else if (memory_type & cw_types_constant(j9->types, "MEMORY_TYPE_NEW", fault)) {
		struct cw_ptr halves = cw_ptr_cast(cw_ptr_follow(subspace, "_parent"), "MM_MemorySubSpaceSemiSpace");
		region->space = cw_ptr_get(halves, "_memorySubSpaceSurvivor", fault) == subspace.addr
					? CW_SPACE_SURVIVOR
					: CW_SPACE_EDEN;
	} else {
		region->space = is_on(j9, "scavengerEnabled") ? CW_SPACE_TENURED : CW_SPACE_FLAT;
	}
}

/* What the descriptor of a region says, as MM_HeapRegionDescriptorHelper gives it. */
static struct cw_region region_described_by(const struct cw_j9 *j9, struct cw_ptr descriptor, struct cw_fault *fault)
{
	struct cw_region region = {
		.descriptor = descriptor.addr, .descriptor_type = descriptor.type, .age = -1, .kind = "unknown"};
	region.low = cw_ptr_get(descriptor, "_lowAddress", fault);
	region.walkable_high = region.high =
		region.low + (cw_ptr_get(descriptor, "_highAddress", fault) - region.low) *
				     CW_MAX(cw_ptr_get(descriptor, "_regionsInSpan", fault), 1);
	struct cw_ptr type = cw_ptr_member(descriptor, "_regionType");
	const char *name = cw_type_constant_name(type.type, (int64_t)cw_ptr_value(type, fault));
	const struct region_type *known = region_types;
	while (known < region_types + CW_COUNT(region_types) && strcmp(known->name, cw_or_empty(name)) != 0)
		known++;
	if (known == region_types + CW_COUNT(region_types)) {
		cw_fail(fault, CW_FAULT_UNSUPPORTED, descriptor.addr, "a region of an unknown type");
		return region;
	}
	region.kind = known->name;
	region.contains_objects = known->contains_objects;
	region.valid_mark_map = known->walk == CW_J9_MARKED;
	region.walk_data[0] = known->walk;
	if (known->contains_objects && cw_starts_with(name, "BUMP"))
		region.walkable_high =
			cw_ptr_get(cw_ptr_cast(cw_ptr_follow(descriptor, "_memoryPool"), "MM_MemoryPoolBumpPointer"),
				   "_allocatePointer", fault);
	if (known->walk == CW_J9_CELLS) {
		struct cw_ptr cells = cw_ptr_cast(descriptor, "MM_HeapRegionDescriptorSegregated");
		struct cw_ptr sizes = cw_ptr_member(cells, "_segregatedSizeClasses->smallCellSizes");
		region.walk_data[1] =
			cw_ptr_value(cw_ptr_index(sizes, (uint16_t)cw_ptr_get(cells, "_sizeClass", fault)), fault);
		if (region.walk_data[1] < 8 || region.walk_data[1] % 8 ||
		    region.walk_data[1] > region.high - region.low)
			cw_fail(fault, CW_FAULT_CORRUPT, descriptor.addr, "an impossible cell size");
	}
	find_space(j9, descriptor, &region, fault);
	return region;
}

static void add_region(const struct cw_j9 *j9, struct cw_heap *heap, struct cw_ptr descriptor)
{
	struct cw_fault fault = {0};
	struct cw_region region = region_described_by(j9, descriptor, &fault);
	/* Between scavenges this half is one hole. What lies under its header is stale, and must never be revived. */
	if (region.space == CW_SPACE_SURVIVOR && region.age < 0 && !heap->collection)
		region.walk_data[0] = CW_J9_EMPTY;
	if (!cw_damage_note(&heap->damage, "region list", &fault))
		CW_PUSH(&heap->regions, region);
}

static void add_table(const struct cw_j9 *j9, struct cw_heap *heap, struct cw_ptr manager)
{
	struct cw_fault fault = {0};
	struct cw_ptr table = cw_ptr_follow(manager, "_regionTable");
	uint64_t count = cw_ptr_address(table, &fault) ? cw_ptr_get(manager, "_tableRegionCount", &fault) : 0;
	uint64_t stride = cw_ptr_get(manager, "_tableDescriptorSize", &fault);
	if (count && (count > CW_LIMIT_REGIONS || stride < table.type->size))
		cw_fail(&fault, CW_FAULT_CORRUPT, manager.addr, "a region table of impossible size");
	if (is_on(j9, "_isVLHGC"))
		table = cw_ptr_cast(table, "MM_HeapRegionDescriptorVLHGC");
	for (uint64_t i = 0; i < count && !cw_failed(&fault);) {
		struct cw_ptr descriptor = cw_ptr_add_bytes(table, (int64_t)(i * stride));
		if (cw_ptr_get(descriptor, "_isAllocated", &fault))
			add_region(j9, heap, descriptor);
		else if (cw_ptr_get(descriptor, "_highAddress", &fault) <=
			 cw_ptr_get(descriptor, "_lowAddress", &fault))
			cw_damage_note(
				&heap->damage, "region list",
				&(struct cw_fault){CW_FAULT_CORRUPT, descriptor.addr, "a blank region descriptor"});
		i += CW_MAX(CW_MIN(cw_ptr_get(descriptor, "_regionsInSpan", &fault), count), 1);
	}
	cw_damage_note(&heap->damage, "region list", &fault);
}

static void add_gap(struct cw_heap *heap, struct cw_ptr thread, uint64_t low, uint64_t high, const char *what)
{
	if (low && low < high)
		CW_PUSH(&heap->gaps, (struct cw_heap_gap){low, high, thread.addr, what});
}

static void add_local_heap(struct cw_heap *heap, struct cw_ptr thread, const char *const names[static 3],
			   struct cw_fault *fault)
{
	struct cw_ptr saved = cw_ptr_member(thread, names[2]);
	uint64_t low = cw_ptr_get(thread, names[0], fault), high = cw_ptr_get(thread, names[1], fault);
	/* To switch inline allocation off, the VM makes the two equal and keeps the real one aside. */
	if (low == high && cw_ptr_has(saved, "realHeapTop"))
		high = cw_ptr_get(saved, "realHeapTop", fault);
	else if (low == high)
		low = cw_ptr_get(saved, "realHeapAlloc", fault);
	add_gap(heap, thread, low, high, "unused thread-local heap");
}

static void add_thread_gaps(const struct cw_j9 *j9, struct cw_heap *heap, struct cw_ptr thread)
{
	static const char *const copy_caches[] = {"_survivorCopyScanCache", "_tenureCopyScanCache"};
	struct cw_fault fault = {0};
	if (is_on(j9, "_isSegregatedHeap")) {
		struct cw_ptr caches = cw_ptr_follow(thread, "segregatedAllocationCache");
		uint64_t last =
			cw_types_constant(j9->types, "J9VMGC_SIZECLASSES_NUM_SMALL|OMR_SIZECLASSES_NUM_SMALL", &fault);
		for (uint64_t i = 0; cw_ptr_address(caches, &fault) && i <= CW_MIN(last, UINT8_MAX); i++)
			add_gap(heap, thread, cw_ptr_get(cw_ptr_index(caches, (int64_t)i), "current", &fault),
				cw_ptr_get(cw_ptr_index(caches, (int64_t)i), "top", &fault), "unused allocation cache");
	} else {
		add_local_heap(heap, thread, (const char *[]){"heapAlloc", "heapTop", "allocateThreadLocalHeap"},
			       &fault);
		if (cw_ptr_has(thread, "nonZeroHeapAlloc"))
			add_local_heap(heap, thread,
				       (const char *[]){"nonZeroHeapAlloc", "nonZeroHeapTop",
							"nonZeroAllocateThreadLocalHeap"},
				       &fault);
	}
	struct cw_ptr environment = cw_ptr_cast(cw_ptr_follow(thread, "gcExtensions"), "MM_EnvironmentStandard");
	for (size_t i = 0; is_on(j9, "scavengerEnabled") && !cw_ptr_is_null(environment) && i < CW_COUNT(copy_caches);
	     i++) {
		struct cw_ptr cache = cw_ptr_follow(environment, copy_caches[i]);
		if (cw_ptr_address(cache, &fault))
			add_gap(heap, thread, cw_ptr_get(cache, "cacheAlloc", &fault),
				cw_ptr_get(cache, "cacheTop", &fault), "unused copy cache");
	}
	cw_damage_note(&heap->damage, "thread-local heaps", &fault);
}

static void note_collection(const struct cw_j9 *j9, struct cw_j9_collection *collection, struct cw_ptr thread)
{
	static const char *const phases[][2] = {
		{"OMRVMSTATE_GC_SCAVENGE|J9VMSTATE_GC_SCAVENGE", "a scavenge"},
		{"OMRVMSTATE_GC_MARK", "marking"},
		{"OMRVMSTATE_GC_SWEEP", "a sweep"},
		{"OMRVMSTATE_GC_COMPACT", "a compaction"},
	};
	enum { MAJOR_STATE = ~0xffff, COMPACTION = 3 };
	uint64_t state = cw_ptr_get(thread, "omrVMThread->vmState", CW_IGNORE_FAULT);
	if ((state & (uint64_t)MAJOR_STATE) != cw_types_constant_or(j9->types, "J9VMSTATE_GC", 0x20000))
		return;
	for (size_t i = 0; i < CW_COUNT(phases); i++)
		if (state == cw_j9_flag(j9, phases[i][0]))
			collection->name = phases[i][1];
	collection->is_compacting |= collection->name == phases[COMPACTION][1];
	if (!collection->name && cw_ptr_get(thread, "omrVMThread->exclusiveCount", CW_IGNORE_FAULT))
		collection->name = "a collection";
}

struct cw_j9_collection cw_j9_collection(const struct cw_j9 *j9)
{
	struct cw_j9_collection collection = {0};
	CW_J9_EACH_THREAD (threads, j9, NULL)
		note_collection(j9, &collection, threads.node);
	if (!collection.name && is_on(j9, "concurrentScavenger") &&
	    cw_ptr_get(j9->extensions, "scavenger->_concurrentPhase|_concurrentState", CW_IGNORE_FAULT))
		collection.name = "a concurrent scavenge";
	return collection;
}

void cw_j9_load_regions(const struct cw_j9 *j9, struct cw_heap *heap)
{
	struct cw_j9_collection collection = cw_j9_collection(j9);
	heap->collection = collection.name;
	heap->unreliable = collection.is_compacting ? "objects were being moved by a compaction" : NULL;
	CW_J9_EACH_THREAD (threads, j9, &heap->damage)
		add_thread_gaps(j9, heap, threads.node);
	struct cw_ptr manager = cw_ptr_follow(j9->extensions, "heapRegionManager");
	CW_WALK (list, cw_ptr_follow(manager, "_auxRegionDescriptorList"), "_nextRegion", &heap->damage, "region list")
		add_region(j9, heap, list.node);
	add_table(j9, heap, manager);
	heap->capacity = cw_ptr_get(j9->extensions, "memoryMax", CW_IGNORE_FAULT);
	if (!heap->regions.count && !heap->damage.count)
		cw_damage_note(&heap->damage, "region list",
			       &(struct cw_fault){CW_FAULT_CORRUPT, manager.addr, "a heap with no regions"});
}
