#include "hotspot/regions.h"

#include "base/limits.h"

static struct cw_region region_of(struct cw_ptr space, struct cw_fault *fault)
{
	return (struct cw_region){.descriptor = space.addr,
				  .descriptor_type = space.type,
				  .low = cw_ptr_get(space, "_bottom", fault),
				  .high = cw_ptr_get(space, "_end", fault),
				  .walkable_high = cw_ptr_has(space, "_top") ? cw_ptr_get(space, "_top", fault)
									     : cw_ptr_get(space, "_end", fault),
				  .age = -1};
}

static void add_region(struct cw_heap *heap, struct cw_region region, struct cw_fault *fault)
{
	if (!region.low)
		cw_fail(fault, CW_FAULT_CORRUPT, region.descriptor, "a blank region descriptor");
	if (region.space == CW_SPACE_FREE)
		region.walkable_high = region.low;
	region.contains_objects = region.walkable_high > region.low;
	if (!cw_damage_note(&heap->damage, "region list", fault))
		CW_PUSH(&heap->regions, region);
}

static void add_space(struct cw_heap *heap, struct cw_ptr owner, const char *member, const char *kind,
		      enum cw_space space)
{
	struct cw_fault fault = {0};
	struct cw_region region = region_of(cw_ptr_follow(owner, member), &fault);
	region.kind = kind;
	region.space = space;
	region.walk_data[0] = strcmp(member, "_cmsSpace") == 0 ? CW_HS_FREE_LISTS : CW_HS_LINEAR;
	/* A survivor space may have been sized to nothing. */
	if (space != CW_SPACE_SURVIVOR || !region.low || region.low != region.high)
		add_region(heap, region, &fault);
}

static void add_generations(const struct cw_hs *hs, struct cw_heap *heap)
{
	struct cw_ptr young = cw_ptr_follow(hs->heap, "_young_gen"), old = cw_ptr_follow(hs->heap, "_old_gen");
	if (cw_ptr_has(hs->heap, "_gens")) {
		young = cw_ptr_pointer_at(cw_ptr_member(hs->heap, "_gens"), 0);
		old = cw_ptr_pointer_at(cw_ptr_member(hs->heap, "_gens"), hs->word);
	}
	if (hs->collector != CW_HS_PARALLEL) {
		young = cw_ptr_cast(young, "DefNewGeneration");
		old = cw_ptr_cast(old,
				  hs->collector == CW_HS_CMS ? "ConcurrentMarkSweepGeneration" : "TenuredGeneration");
	}
	add_space(heap, young, "_eden_space", "eden", CW_SPACE_EDEN);
	add_space(heap, young, "_from_space", "from", CW_SPACE_SURVIVOR);
	add_space(heap, young, "_to_space", "to", CW_SPACE_SURVIVOR);
	add_space(heap, old, hs->collector == CW_HS_CMS ? "_cmsSpace" : "_object_space|_the_space|_space", "old",
		  CW_SPACE_TENURED);
}

static uint64_t g1_tag(const struct cw_hs *hs, const char *name, uint64_t otherwise)
{
	char names[96];
	snprintf(names, sizeof names, "G1HeapRegionType::%s|HeapRegionType::%s", name, name);
	return cw_types_constant_or(hs->types, names, otherwise);
}

static void classify_g1(const struct cw_hs *hs, struct cw_region *region, uint64_t tag)
{
	bool is_large = tag & g1_tag(hs, "HumongousMask", 0),
	     starts = tag == g1_tag(hs, "StartsHumongousTag", UINT64_MAX);
	region->type_flags = tag;
	region->space = is_large				   ? CW_SPACE_LARGE
			: tag & g1_tag(hs, "ArchiveMask", 0)	   ? CW_SPACE_ARCHIVE
			: tag == g1_tag(hs, "SurvTag", UINT64_MAX) ? CW_SPACE_SURVIVOR
			: tag & g1_tag(hs, "YoungMask", 0)	   ? CW_SPACE_EDEN
			: tag == g1_tag(hs, "FreeTag", 0)	   ? CW_SPACE_FREE
								   : CW_SPACE_TENURED;
	region->kind = starts				   ? "humongous start"
		       : is_large			   ? "humongous continuation"
		       : region->space == CW_SPACE_TENURED ? "old"
							   : cw_space_name(region->space);
	region->walk_data[0] = starts				   ? CW_HS_ONE_OBJECT
			       : is_large			   ? CW_HS_EMPTY
			       : region->space == CW_SPACE_TENURED ? CW_HS_UNSCRUBBED
								   : CW_HS_LINEAR;
}

/* JDK 8 does not export the tag, and stretches a humongous start over its continuations. */
static void classify_untagged(struct cw_region *region, uint64_t grain, uint64_t *large_end)
{
	bool starts = region->high - region->low > grain, continues = region->low < *large_end;
	if (starts)
		*large_end = region->high;
	region->high = region->low + grain;
	region->walkable_high = CW_MIN(region->walkable_high, region->high);
	region->space = starts || continues		      ? CW_SPACE_LARGE
			: region->walkable_high > region->low ? CW_SPACE_FLAT
							      : CW_SPACE_FREE;
	region->kind = starts	       ? "humongous start"
		       : continues     ? "humongous continuation"
		       : region->space ? "used"
				       : "free";
	region->walk_data[0] = starts ? CW_HS_ONE_OBJECT : continues ? CW_HS_EMPTY : CW_HS_UNSCRUBBED;
}

static struct cw_cursor open_table(const struct cw_hs *hs, struct cw_ptr owner, const char *base, const char *length)
{
	struct cw_fault fault = {0};
	uint64_t count = cw_ptr_get(owner, length, &fault);
	struct cw_cursor cursor = cw_cursor_at(hs->dump, cw_ptr_get(owner, base, &fault), count * hs->word);
	if (count > CW_LIMIT_REGIONS)
		cw_fail(&fault, CW_FAULT_CORRUPT, owner.addr, "more regions than the limit");
	cursor.fault = fault;
	return cursor;
}

static void add_g1(const struct cw_hs *hs, struct cw_heap *heap)
{
	struct cw_cursor table = open_table(hs, cw_ptr_member(hs->heap, "_hrm->_regions"), "_base", "_length");
	uint64_t grain = cw_hs_static(hs, "G1HeapRegion|HeapRegion", "GrainBytes", &table.fault), large_end = 0;
	const struct cw_type *type = cw_types_find(hs->types, "G1HeapRegion|HeapRegion");
	struct cw_region kinds[64] = {0}; /* by tag */
	while (table.at < table.end && !cw_failed(&table.fault)) {
		struct cw_ptr descriptor = cw_ptr_to(type, cw_cursor_uint(&table, hs->word));
		struct cw_fault fault = {0};
		if (!descriptor.addr)
			continue;
		struct cw_region region = region_of(descriptor, &fault);
		if (cw_ptr_has(descriptor, "_type")) {
			uint64_t tag = cw_ptr_get(descriptor, "_type", &fault);
			struct cw_region *known = &kinds[tag % CW_COUNT(kinds)];
			if (!known->kind || known->type_flags != tag)
				classify_g1(hs, known, tag);
			region.kind = known->kind;
			region.space = known->space;
			region.type_flags = tag;
			region.walk_data[0] = known->walk_data[0];
		} else {
			classify_untagged(&region, grain, &large_end);
		}
		if (region.high - region.low != grain)
			cw_fail(&fault, CW_FAULT_CORRUPT, descriptor.addr, "a region of the wrong size");
		add_region(heap, region, &fault);
	}
	cw_damage_note(&heap->damage, "region list", &table.fault);
}

static void add_shenandoah(const struct cw_hs *hs, struct cw_heap *heap)
{
	static const struct {
		const char *constant, *kind;
		enum cw_space space;
		enum cw_hs_walk walk;
	} states[] = {
		{"ShenandoahHeapRegion::_regular", "regular", CW_SPACE_FLAT, CW_HS_UNSCRUBBED},
		{"ShenandoahHeapRegion::_pinned", "pinned", CW_SPACE_FLAT, CW_HS_UNSCRUBBED},
		{"ShenandoahHeapRegion::_cset", "collection set", CW_SPACE_FLAT, CW_HS_UNSCRUBBED},
		{"ShenandoahHeapRegion::_pinned_cset", "collection set", CW_SPACE_FLAT, CW_HS_UNSCRUBBED},
		{"ShenandoahHeapRegion::_humongous_start", "humongous start", CW_SPACE_LARGE, CW_HS_ONE_OBJECT},
		{"ShenandoahHeapRegion::_pinned_humongous_start", "humongous start", CW_SPACE_LARGE, CW_HS_ONE_OBJECT},
		{"ShenandoahHeapRegion::_humongous_cont", "humongous continuation", CW_SPACE_LARGE, CW_HS_EMPTY},
		{"ShenandoahHeapRegion::_empty_committed", "free", CW_SPACE_FREE, CW_HS_EMPTY},
		{"ShenandoahHeapRegion::_empty_uncommitted", "free", CW_SPACE_FREE, CW_HS_EMPTY},
		{"ShenandoahHeapRegion::_trash", "trash", CW_SPACE_FREE, CW_HS_EMPTY},
	};
	struct cw_cursor table = open_table(hs, hs->heap, "_regions", "_num_regions");
	uint64_t numbers[CW_COUNT(states)];
	for (size_t i = 0; i < CW_COUNT(states); i++)
		numbers[i] = cw_types_constant(hs->types, states[i].constant, &table.fault);
	while (table.at < table.end && !cw_failed(&table.fault)) {
		struct cw_ptr descriptor = cw_hs_ptr(hs, "ShenandoahHeapRegion", cw_cursor_uint(&table, hs->word));
		struct cw_fault fault = {0};
		struct cw_region region = region_of(descriptor, &fault);
		region.type_flags = cw_ptr_get(descriptor, "_state", &fault);
		for (size_t i = 0; i < CW_COUNT(states); i++) {
			if (numbers[i] != region.type_flags)
				continue;
			region.kind = states[i].kind;
			region.space = states[i].space;
			region.walk_data[0] = states[i].walk;
		}
		if (!region.kind)
			cw_fail(&fault, CW_FAULT_CORRUPT, descriptor.addr, "a region in no known state");
		else if (strcmp(region.kind, "collection set") == 0)
			heap->collection = "a concurrent evacuation";
		add_region(heap, region, &fault);
	}
	cw_damage_note(&heap->damage, "region list", &table.fault);
}

static void add_z_page(const struct cw_hs *hs, struct cw_heap *heap, struct cw_ptr page)
{
	enum { SMALL, MEDIUM, LARGE, MEDIUM_SHARE = 32, LARGEST_MEDIUM = 32 << 20, MEDIUM_UNITS = 1 << 13 };
	static const char *const kinds[] = {"small page", "medium page", "large page"};
	struct cw_fault fault = {0};
	struct cw_ptr range = cw_ptr_member(page, "_virtual");
	struct cw_region region = {page.addr, page.type, hs->z.base + cw_ptr_get(range, "_start", &fault), .age = -1};
	region.high = cw_ptr_has(range, "_end") ? hs->z.base + cw_ptr_get(range, "_end", &fault)
						: region.low + cw_ptr_get(range, "_size", &fault);
	region.walkable_high = cw_ptr_has(page, "_top") ? hs->z.base + cw_ptr_get(page, "_top", &fault) : region.high;
	region.type_flags = cw_ptr_get(page, "_type", &fault);
	region.kind = kinds[CW_MIN(region.type_flags, LARGE)];
	region.space = region.type_flags == LARGE ? CW_SPACE_LARGE : CW_SPACE_FLAT;
	region.walk_data[0] = region.type_flags == LARGE ? CW_HS_ONE_OBJECT : CW_HS_UNSCRUBBED;
	if (region.type_flags == MEDIUM)
		region.walk_data[1] =
			(UINT64_C(1) << (63 -
					 __builtin_clzll(CW_MIN(heap->capacity / MEDIUM_SHARE, LARGEST_MEDIUM) | 1))) /
			MEDIUM_UNITS;
	if (cw_hs_is_relocating(hs, region.low))
		heap->unreliable = "ZGC was relocating objects, so some may be missed or counted twice";
	add_region(heap, region, &fault);
}

static void add_z(const struct cw_hs *hs, struct cw_heap *heap)
{
	struct cw_fault fault = {0};
	struct cw_table seen = {0};
	struct cw_window window = {0};
	struct cw_ptr map = cw_ptr_member(hs->heap, "_heap->_page_table|_pagetable->_map");
	uint64_t at = cw_ptr_has(map, "_map") ? cw_ptr_get(map, "_map", &fault) : cw_ptr_word_at(map, 0, &fault), end;
	/* Where the map has a length, it comes first. */
	uint64_t length = cw_ptr_member(map, "_map").addr > map.addr ? cw_ptr_word_at(map, 0, &fault) : hs->z.granules;
	uint64_t limit = at + CW_MIN(length, 4 * (uint64_t)CW_LIMIT_REGIONS) * hs->word;
	cw_readable(hs->dump, at, hs->word, &fault);
	while (!cw_failed(&fault) && at < limit && cw_dump_next_data(hs->dump, &at, &end, limit)) {
		for (; at < end; at += hs->word) {
			uint64_t page = cw_window_uint(hs->dump, &window, at, hs->word, &fault) & ~UINT64_C(1);
			if (page && cw_table_visit(&seen, page))
				add_z_page(hs, heap,
					   cw_hs_ptr(hs, hs->collector == CW_HS_OLD_Z ? "XPage|ZPage" : "ZPage", page));
		}
	}
	cw_damage_note(&heap->damage, "region list", &fault);
	cw_table_deinit(&seen);
}

/* The heap sampler pulls `_end` back. From JDK 11 on, the real end is the word after it, which is not exported. */
static uint64_t buffer_end(const struct cw_hs *hs, struct cw_ptr buffer, struct cw_fault *fault)
{
	struct cw_ptr end = cw_ptr_member(buffer, "_end");
	bool has_real_end = cw_ptr_member(buffer, "_desired_size").addr == end.addr + 2 * hs->word;
	uint64_t sampled = cw_ptr_value(end, fault), real = has_real_end ? cw_ptr_word_at(end, hs->word, fault) : 0;
	return CW_MAX(sampled, real);
}

static void add_buffers(const struct cw_hs *hs, struct cw_heap *heap)
{
	struct cw_fault fault = {0};
	struct cw_ptr least = cw_ptr_static(hs->types, "CollectedHeap", "_lab_alignment_reserve");
	uint64_t words = cw_hs_static(hs, "ThreadLocalAllocBuffer|Abstract_VM_Version",
				      "_reserve_for_allocation_prefetch", &fault);
	uint64_t filler = least.type
				  ? cw_ptr_value(least, &fault)
				  : CW_ALIGN_UP(CW_ALIGN_UP(hs->header_size + 4, hs->word), heap->alignment) / hs->word;
	uint64_t reserve = CW_MAX(words, filler) * hs->word;
	cw_addresses threads = {0};
	cw_hs_list_threads(hs, &threads, &heap->damage);
	CW_EACH (thread, &threads) {
		struct cw_ptr buffer = cw_ptr_member(cw_hs_ptr(hs, "JavaThread", *thread), "_tlab");
		uint64_t top = cw_ptr_get(buffer, "_top", &fault), end = buffer_end(hs, buffer, &fault);
		if (top && hs->collector != CW_HS_OLD_Z)
			CW_PUSH(&heap->gaps,
				(struct cw_heap_gap){top, end + reserve, *thread, "unused thread-local heap"});
	}
	cw_damage_note(&heap->damage, "thread-local heaps", &fault);
	CW_VECTOR_DEINIT(&threads);
}

static void mark_archived(const struct cw_hs *hs, struct cw_heap *heap)
{
	CW_EACH (region, &heap->regions) {
		const struct cw_segment *last =
			region->contains_objects ? cw_dump_segment_at(hs->dump, region->walkable_high - 1) : NULL;
		if (last && last->path && cw_ends_with(last->path, ".jsa"))
			region->space = CW_SPACE_ARCHIVE;
	}
}

void cw_hs_load_regions(const struct cw_hs *hs, struct cw_heap *heap)
{
	struct cw_fault fault = {0};
	heap->capacity = cw_hs_flag(hs, "MaxHeapSize", hs->word, &fault);
	cw_damage_note(&heap->damage, "heap size", &fault);
	switch (hs->collector) {
	case CW_HS_G1:
		add_g1(hs, heap);
		mark_archived(hs, heap);
		break;
	case CW_HS_SHENANDOAH:
		add_shenandoah(hs, heap);
		break;
	case CW_HS_Z:
	case CW_HS_OLD_Z:
		add_z(hs, heap);
		break;
	case CW_HS_EPSILON:
		add_space(heap, hs->heap, "_space", "heap", CW_SPACE_FLAT);
		break;
	default:
		add_generations(hs, heap);
	}
	add_buffers(hs, heap);
}
