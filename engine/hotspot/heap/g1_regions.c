/* G1's regions, which a tag sorts into kinds: gc/g1/g1HeapRegionType.hpp, or heapRegionType.hpp up to JDK 22. */
#include "hotspot/heap/regions.h"

/* The numbers differ between releases. */
struct tags {
	uint64_t free, survivor, starts_humongous;
	uint64_t young_mask, humongous_mask, archive_mask;
};

/* JDK 8 exports neither the tag nor these. */
static const struct tags tags_of_jdk_8 = {
	.free = 0, .survivor = 3, .starts_humongous = 4, .young_mask = 2, .humongous_mask = 4};

static uint64_t tag_named(const struct cw_hs *hs, const char *name, struct cw_fault *fault)
{
	char names[96];
	snprintf(names, sizeof names, "G1HeapRegionType::%s|HeapRegionType::%s", name, name);

	struct cw_fault own = {0};
	uint64_t tag = cw_types_constant(hs->types, names, &own);
	return cw_failed(&own) ? cw_fail(fault, own.kind, 0, name) : tag;
}

static struct tags exported_tags(const struct cw_hs *hs, struct cw_fault *fault)
{
	struct tags tags = {
		.free = tag_named(hs, "FreeTag", fault),
		.starts_humongous = tag_named(hs, "StartsHumongousTag", fault),
		.young_mask = tag_named(hs, "YoungMask", fault),
		.humongous_mask = tag_named(hs, "HumongousMask", fault),
		.archive_mask = tag_named(hs, "ArchiveMask", CW_IGNORE_FAULT), /* gone from JDK 21 on */
	};
	tags.survivor = tags.young_mask + 1; /* as SurvTag is defined; not every release exports it */
	return tags;
}

/*
 * JDK 8's HeapRegion starts with a pointer, the region's index, a byte and the tag
 * (gc_implementation/g1/heapRegion.hpp). The index proves that layout.
 */
static uint64_t unexported_tag(const struct cw_hs *hs, struct cw_ptr descriptor, uint64_t index, struct cw_fault *fault)
{
	uint64_t index_at = descriptor.addr + cw_types_size_of(hs->types, "G1OffsetTableContigSpace", fault) + hs->word;
	if (cw_read_uint(hs->dump, index_at, 4, fault) != index)
		cw_fail(fault, CW_FAULT_CORRUPT, descriptor.addr, "a region that does not know its own index");
	return cw_read_uint(hs->dump, index_at + 8, 4, fault);
}

static enum cw_space space_of(const struct tags *tags, uint64_t tag)
{
	if (tag & tags->humongous_mask)
		return CW_SPACE_LARGE;
	if (tag & tags->archive_mask)
		return CW_SPACE_ARCHIVE;
	if (tag & tags->young_mask)
		return tag == tags->survivor ? CW_SPACE_SURVIVOR : CW_SPACE_EDEN;
	return tag == tags->free ? CW_SPACE_FREE : CW_SPACE_TENURED;
}

static void classify(struct cw_region *region, const struct tags *tags, uint64_t tag)
{
	region->type_flags = tag;
	region->space = space_of(tags, tag);
	region->kind = cw_space_name(region->space);

	if (region->space == CW_SPACE_LARGE) {
		bool is_start = tag == tags->starts_humongous;
		region->kind = is_start ? "humongous start" : "humongous continuation";
		region->walk_kind = is_start ? CW_HS_ONE_OBJECT : CW_HS_EMPTY;
	} else if (region->space == CW_SPACE_TENURED) {
		region->kind = "old";
		region->walk_flags = CW_HS_MAY_HOLD_ORPHANS;
	} else if (region->space == CW_SPACE_EDEN) {
		/* A pause retags the last one's survivors as eden before it copies: HeapRegion::set_eden_pre_gc. */
		region->walk_flags = CW_HS_COPIED_FROM;
	}
}

/* Objects that CDS mapped into the heap lie in ordinary old regions from JDK 21 on. */
static void mark_archived(const struct cw_hs *hs, struct cw_heap *heap)
{
	CW_EACH (region, &heap->regions) {
		if (!region->contains_objects)
			continue;
		const struct cw_segment *last = cw_dump_segment_at(hs->dump, region->walkable_high - 1);
		if (last && last->path && cw_ends_with(last->path, ".jsa"))
			region->space = CW_SPACE_ARCHIVE;
	}
}

void cw_hs_add_g1_regions(const struct cw_hs *hs, struct cw_heap *heap)
{
	static const char type_names[] = "G1HeapRegion|HeapRegion";
	const struct cw_type *type = cw_types_find(hs->types, type_names);
	struct cw_cursor table =
		cw_hs_open_region_table(hs, cw_ptr_member(hs->heap, "_hrm->_regions"), "_base", "_length");
	uint64_t region_size = cw_hs_static(hs, type_names, "GrainBytes", &table.fault);
	bool is_jdk_8 = cw_types_find(hs->types, "G1OffsetTableContigSpace");
	struct tags tags = is_jdk_8 ? tags_of_jdk_8 : exported_tags(hs, &table.fault);

	for (uint64_t index = 0; table.at < table.end && !cw_failed(&table.fault); index++) {
		struct cw_ptr descriptor = cw_ptr_to(type, cw_cursor_uint(&table, hs->word));
		if (!descriptor.addr)
			continue; /* never committed */

		struct cw_fault fault = {0};
		struct cw_region region = cw_hs_region_of(descriptor, &fault);
		classify(&region, &tags,
			 is_jdk_8 ? unexported_tag(hs, descriptor, index, &fault)
				  : cw_ptr_get(descriptor, "_type", &fault));

		/* JDK 8 stretches a humongous start over its continuations: HeapRegion::set_startsHumongous. */
		if (is_jdk_8 && region.walk_kind == CW_HS_ONE_OBJECT) {
			region.high = region.low + region_size;
			region.walkable_high = CW_MIN(region.walkable_high, region.high);
		}
		if (region.high - region.low != region_size)
			cw_fail(&fault, CW_FAULT_CORRUPT, descriptor.addr, "a region of the wrong size");
		cw_hs_add_region(heap, region, &fault);
	}
	cw_damage_note(&heap->damage, "region list", &table.fault);
	mark_archived(hs, heap);
}
