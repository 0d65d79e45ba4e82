#include "openj9/regions.h"

#include "base/limits.h"
#include "openj9/collection.h"

/* MM_HeapRegionDescriptor::RegionType (omr gc/base/HeapRegionDescriptor.hpp). */
static const struct region_type {
	const char *name;
	enum cw_j9_walk walk;
	bool is_part_of_one_object;
	bool has_bump_pointer; /* as balanced's regions had in older releases */
} region_types[] = {
	{"RESERVED", CW_J9_EMPTY},
	{"FREE", CW_J9_EMPTY},
	{"SEGREGATED_SMALL", CW_J9_CELLS},
	{"SEGREGATED_LARGE", CW_J9_ONE_OBJECT, .is_part_of_one_object = true},
	{"ARRAYLET_LEAF", CW_J9_EMPTY, .is_part_of_one_object = true},
	{"ADDRESS_ORDERED", CW_J9_LINEAR},
	{"ADDRESS_ORDERED_IDLE", CW_J9_EMPTY},
	{"ADDRESS_ORDERED_MARKED", CW_J9_MARKED},
	{"BUMP_ALLOCATED", CW_J9_LINEAR, .has_bump_pointer = true},
	{"BUMP_ALLOCATED_IDLE", CW_J9_EMPTY},
	{"BUMP_ALLOCATED_MARKED", CW_J9_MARKED, .has_bump_pointer = true},
};

struct loader {
	const struct cw_j9 *j9;
	struct cw_heap *heap;
	bool is_balanced, has_nursery;
	struct cw_fault fault; /* of what only describes regions, and so costs none of them */
};

static const struct region_type *type_of(struct cw_ptr descriptor, struct cw_fault *fault)
{
	struct cw_ptr type = cw_ptr_member(descriptor, "_regionType");
	const char *name = cw_type_constant_name(type.type, (int64_t)cw_ptr_value(type, fault));
	for (size_t i = 0; name && i < CW_COUNT(region_types); i++)
		if (strcmp(region_types[i].name, name) == 0)
			return &region_types[i];

	cw_fail(fault, CW_FAULT_UNSUPPORTED, descriptor.addr, "a region of an unknown type");
	return NULL;
}

/* omr gc/base/segregated/HeapRegionDescriptorSegregated.hpp */
static uint64_t cell_size_of(struct cw_ptr descriptor, const struct cw_region *region, struct cw_fault *fault)
{
	struct cw_ptr segregated = cw_ptr_cast(descriptor, "MM_HeapRegionDescriptorSegregated");
	struct cw_ptr sizes = cw_ptr_member(segregated, "_segregatedSizeClasses->smallCellSizes");
	uint16_t size_class = cw_ptr_get(segregated, "_sizeClass", fault);
	uint64_t size = cw_ptr_value(cw_ptr_index(sizes, size_class), fault);

	if (size < 8 || size % 8 || size > region->high - region->low)
		cw_fail(fault, CW_FAULT_CORRUPT, descriptor.addr, "an impossible cell size");
	return size;
}

/* Balanced has ages in place of spaces (runtime/gc_vlhgc/HeapRegionDescriptorVLHGC.hpp). */
static enum cw_space balanced_space(struct loader *loader, struct cw_ptr descriptor, struct cw_region *region)
{
	region->age = (uint8_t)cw_ptr_get(descriptor, "_age|_logicalAge", &loader->fault);
	if (!region->age && !region->valid_mark_map)
		return CW_SPACE_EDEN;

	uint64_t oldest_young =
		cw_ptr_get(loader->j9->extensions, "tarokNurseryMaxAge->_valueSpecified", &loader->fault);
	return (uint64_t)region->age <= oldest_young ? CW_SPACE_SURVIVOR : CW_SPACE_TENURED;
}

/* The two halves swap roles in each scavenge (flip in omr gc/base/MemorySubSpaceSemiSpace.cpp). */
static enum cw_space nursery_space(struct loader *loader, struct cw_ptr subspace)
{
	struct cw_ptr halves = cw_ptr_cast(cw_ptr_follow(subspace, "_parent"), "MM_MemorySubSpaceSemiSpace");
	bool is_survivor = cw_ptr_get(halves, "_memorySubSpaceSurvivor", &loader->fault) == subspace.addr;
	return is_survivor ? CW_SPACE_SURVIVOR : CW_SPACE_EDEN;
}

static void find_space(struct loader *loader, struct cw_ptr descriptor, const struct region_type *type,
		       struct cw_region *region)
{
	const struct cw_types *types = loader->j9->types;
	struct cw_fault *fault = &loader->fault;
	struct cw_ptr subspace = cw_ptr_follow(descriptor, "_memorySubSpace");
	if (cw_ptr_address(subspace, fault))
		region->type_flags =
			cw_ptr_get(subspace, "_memoryType", fault) | cw_types_constant(types, "MEMORY_TYPE_RAM", fault);

	if (type->is_part_of_one_object)
		region->space = CW_SPACE_LARGE;
	else if (!region->contains_objects)
		region->space = CW_SPACE_FREE;
	else if (loader->is_balanced)
		region->space = balanced_space(loader, descriptor, region);
	else if (region->type_flags & cw_types_constant(types, "MEMORY_TYPE_NEW", fault))
		region->space = nursery_space(loader, subspace);
	else
		region->space = loader->has_nursery ? CW_SPACE_TENURED : CW_SPACE_FLAT;
}

/* Bounds and walk: all that a region cannot do without. */
static const struct region_type *read_region(struct cw_ptr descriptor, struct cw_region *region, struct cw_fault *fault)
{
	/* The first descriptor of a span stands for them all, but has only its own bounds. */
	uint64_t spanned = cw_ptr_get(descriptor, "_regionsInSpan", fault);
	region->low = cw_ptr_get(descriptor, "_lowAddress", fault);
	region->high = region->low + (cw_ptr_get(descriptor, "_highAddress", fault) - region->low) * CW_MAX(spanned, 1);
	region->walkable_high = region->high;

	const struct region_type *type = type_of(descriptor, fault);
	if (!type)
		return NULL;
	region->kind = type->name;
	region->contains_objects = type->walk != CW_J9_EMPTY;
	region->valid_mark_map = type->walk == CW_J9_MARKED;
	region->walk_kind = type->walk;

	if (type->walk == CW_J9_CELLS)
		region->cell_size = cell_size_of(descriptor, region, fault);
	if (type->has_bump_pointer) {
		struct cw_ptr pool = cw_ptr_cast(cw_ptr_follow(descriptor, "_memoryPool"), "MM_MemoryPoolBumpPointer");
		region->walkable_high = cw_ptr_get(pool, "_allocatePointer", fault);
	}
	return type;
}

/*
 * A partial collection clears the marks of the regions that it has chosen, and sets them again as it goes; those of
 * copies wait in each thread's cache (runtime/gc_vlhgc/CopyForwardScheme.cpp). A global mark writes to the other map.
 */
static bool is_being_marked_anew(struct loader *loader, struct cw_ptr descriptor)
{
	const struct cw_j9_collection *collection = loader->j9->collection;
	if (!loader->is_balanced || !collection->name)
		return false;

	/* The blob gives the members of a nameless structure to its owner. */
	return collection->is_scavenging || cw_ptr_get(descriptor, "_markData._shouldMark", &loader->fault);
}

static void add_region(struct loader *loader, struct cw_ptr descriptor)
{
	struct cw_heap *heap = loader->heap;
	struct cw_fault fault = {0};
	struct cw_region region = {.descriptor = descriptor.addr, .descriptor_type = descriptor.type, .age = -1};
	const struct region_type *type = read_region(descriptor, &region, &fault);
	if (cw_damage_note(&heap->damage, "region list", &fault) || !type)
		return;
	find_space(loader, descriptor, type, &region);

	/* Between scavenges this half is one hole. What lies under its header is stale, and must never be revived. */
	bool is_idle_half = region.space == CW_SPACE_SURVIVOR && !loader->is_balanced && !heap->collection;
	if (is_idle_half)
		region.walk_kind = CW_J9_EMPTY;

	if (!heap->unreliable && is_being_marked_anew(loader, descriptor))
		heap->unreliable = "the collector was rebuilding its mark map, so some objects may be missed";
	CW_PUSH(&heap->regions, region);
}

static void check_unused_descriptor(struct loader *loader, struct cw_ptr descriptor, struct cw_fault *fault)
{
	/* Even an unused one has bounds, so this tells one that was wiped. */
	if (cw_ptr_get(descriptor, "_highAddress", fault) > cw_ptr_get(descriptor, "_lowAddress", fault))
		return;
	struct cw_fault blank = {
		.kind = CW_FAULT_CORRUPT, .addr = descriptor.addr, .what = "a blank region descriptor"};
	cw_damage_note(&loader->heap->damage, "region list", &blank);
}

/* Its entries are of a subclass, and may be followed by more data, so only the manager knows their size. */
static void add_table(struct loader *loader, struct cw_ptr manager)
{
	struct cw_fault fault = {0};
	struct cw_ptr table = cw_ptr_follow(manager, "_regionTable");
	uint64_t count = cw_ptr_address(table, &fault) ? cw_ptr_get(manager, "_tableRegionCount", &fault) : 0;
	uint64_t stride = cw_ptr_get(manager, "_tableDescriptorSize", &fault);
	if (count && (count > CW_LIMIT_REGIONS || stride < table.type->size))
		cw_fail(&fault, CW_FAULT_CORRUPT, manager.addr, "a region table of impossible size");
	if (loader->is_balanced)
		table = cw_ptr_cast(table, "MM_HeapRegionDescriptorVLHGC");

	for (uint64_t i = 0; i < count && !cw_failed(&fault);) {
		struct cw_ptr descriptor = cw_ptr_add_bytes(table, (int64_t)(i * stride));
		if (cw_ptr_get(descriptor, "_isAllocated", &fault))
			add_region(loader, descriptor);
		else
			check_unused_descriptor(loader, descriptor, &fault);

		uint64_t spanned = cw_ptr_get(descriptor, "_regionsInSpan", &fault);
		i += spanned ? CW_MIN(spanned, count) : 1;
	}
	cw_damage_note(&loader->heap->damage, "region list", &fault);
}

void cw_j9_load_regions(const struct cw_j9 *j9, struct cw_heap *heap)
{
	heap->collection = j9->collection->name;
	heap->unreliable = j9->collection->unreliable;
	cw_damage_merge(&heap->damage, &j9->collection->damage);

	struct loader loader = {.j9 = j9, .heap = heap};
	loader.is_balanced = cw_ptr_get(j9->extensions, "_isVLHGC", &loader.fault);
	loader.has_nursery = cw_ptr_get(j9->extensions, "scavengerEnabled", &loader.fault);
	heap->capacity = cw_ptr_get(j9->extensions, "memoryMax", &loader.fault);

	/* Balanced and metronome use the table, the other policies the list (omr gc/base/HeapRegionManager.hpp). */
	struct cw_ptr manager = cw_ptr_follow(j9->extensions, "heapRegionManager");
	CW_WALK (list, cw_ptr_follow(manager, "_auxRegionDescriptorList"), "_nextRegion", &heap->damage, "region list")
		add_region(&loader, list.node);
	add_table(&loader, manager);

	if (!heap->regions.count && !heap->damage.count)
		cw_fail(&loader.fault, CW_FAULT_CORRUPT, manager.addr, "a heap with no regions");
	cw_damage_note(&heap->damage, "region list", &loader.fault);
}
