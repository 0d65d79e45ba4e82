/* The regions of Serial, Parallel, CMS, Epsilon and Shenandoah. Paths in comments are under src/hotspot/share/. */
#include "hotspot/heap/regions.h"

#include "base/limits.h"

struct cw_region cw_hs_region_of(struct cw_ptr descriptor, struct cw_fault *fault)
{
	return (struct cw_region){.descriptor = descriptor.addr,
				  .descriptor_type = descriptor.type,
				  .low = cw_ptr_get(descriptor, "_bottom", fault),
				  .high = cw_ptr_get(descriptor, "_end", fault),
				  .walkable_high = cw_ptr_get(descriptor, "_top", fault),
				  .age = -1};
}

void cw_hs_add_region(struct cw_heap *heap, struct cw_region region, struct cw_fault *fault)
{
	if (!region.low)
		cw_fail(fault, CW_FAULT_CORRUPT, region.descriptor, "a blank region descriptor");
	if (cw_damage_note(&heap->damage, "region list", fault))
		return;

	if (region.space == CW_SPACE_FREE)
		region.walkable_high = region.low;
	region.contains_objects = region.walkable_high > region.low;
	CW_PUSH(&heap->regions, region);
}

struct cw_cursor cw_hs_open_region_table(const struct cw_hs *hs, struct cw_ptr owner, const char *base,
					 const char *length)
{
	struct cw_fault fault = {0};
	uint64_t count = cw_ptr_get(owner, length, &fault);
	if (count > CW_LIMIT_REGIONS)
		cw_fail(&fault, CW_FAULT_CORRUPT, owner.addr, "more regions than the limit");

	struct cw_cursor table = cw_cursor_at(hs->dump, cw_ptr_get(owner, base, &fault), count * hs->word);
	table.fault = fault;
	return table;
}

/* A space that is filled from the bottom up: gc/shared/space.hpp, gc/parallel/mutableSpace.hpp. */
static void add_space(struct cw_heap *heap, struct cw_ptr descriptor, const char *kind, enum cw_space space,
		      unsigned walk_flags)
{
	struct cw_fault fault = {0};
	struct cw_region region = cw_hs_region_of(descriptor, &fault);
	region.kind = kind;
	region.space = space;
	region.walk_flags = walk_flags;

	bool is_sized_to_nothing = space == CW_SPACE_SURVIVOR && region.low && region.low == region.high;
	if (!is_sized_to_nothing)
		cw_hs_add_region(heap, region, &fault);
}

/* It has no top, as its free chunks lie anywhere: gc/cms/compactibleFreeListSpace.hpp, up to JDK 13. */
static void add_cms_space(struct cw_heap *heap, struct cw_ptr descriptor)
{
	struct cw_fault fault = {0};
	struct cw_region region = {.descriptor = descriptor.addr,
				   .descriptor_type = descriptor.type,
				   .low = cw_ptr_get(descriptor, "_bottom", &fault),
				   .high = cw_ptr_get(descriptor, "_end", &fault),
				   .kind = "old",
				   .space = CW_SPACE_TENURED,
				   .age = -1,
				   .walk_kind = CW_HS_FREE_LISTS,
				   .walk_flags = CW_HS_MAY_HOLD_ORPHANS};
	region.walkable_high = region.high;
	cw_hs_add_region(heap, region, &fault);
}

static struct cw_ptr untyped_generation(const struct cw_hs *hs, bool is_old)
{
	/* JDK 8 keeps them in an array: memory/genCollectedHeap.hpp. */
	if (cw_ptr_has(hs->heap, "_gens"))
		return cw_ptr_pointer_at(cw_ptr_member(hs->heap, "_gens"), is_old ? hs->word : 0);
	return cw_ptr_follow(hs->heap, is_old ? "_old_gen" : "_young_gen");
}

struct cw_ptr cw_hs_generation(const struct cw_hs *hs, bool is_old)
{
	struct cw_ptr generation = untyped_generation(hs, is_old);
	if (hs->collector == CW_HS_PARALLEL)
		return generation;
	if (!is_old)
		return cw_ptr_cast(generation, "DefNewGeneration");
	return cw_ptr_cast(generation,
			   hs->collector == CW_HS_CMS ? "ConcurrentMarkSweepGeneration" : "TenuredGeneration");
}

static void add_generations(const struct cw_hs *hs, struct cw_heap *heap)
{
	struct cw_ptr young = cw_hs_generation(hs, false);
	add_space(heap, cw_ptr_follow(young, "_eden_space"), "eden", CW_SPACE_EDEN, CW_HS_COPIED_FROM);
	add_space(heap, cw_ptr_follow(young, "_from_space"), "from", CW_SPACE_SURVIVOR, CW_HS_COPIED_FROM);
	add_space(heap, cw_ptr_follow(young, "_to_space"), "to", CW_SPACE_SURVIVOR, 0);

	struct cw_ptr old = cw_hs_generation(hs, true);
	if (hs->collector == CW_HS_CMS)
		add_cms_space(heap, cw_ptr_follow(old, "_cmsSpace"));
	else
		add_space(heap, cw_ptr_follow(old, "_object_space|_the_space|_space"), "old", CW_SPACE_TENURED, 0);
}

/* RegionState, in gc/shenandoah/shenandoahHeapRegion.hpp. */
static const struct shenandoah_state {
	const char *constant, *kind;
	enum cw_space space;
	enum cw_hs_walk walk;
	bool is_being_emptied;
} shenandoah_states[] = {
	{"ShenandoahHeapRegion::_regular", "regular", CW_SPACE_FLAT, CW_HS_LINEAR},
	{"ShenandoahHeapRegion::_pinned", "pinned", CW_SPACE_FLAT, CW_HS_LINEAR},
	{"ShenandoahHeapRegion::_cset", "collection set", CW_SPACE_FLAT, CW_HS_LINEAR, .is_being_emptied = true},
	{"ShenandoahHeapRegion::_pinned_cset", "collection set", CW_SPACE_FLAT, CW_HS_LINEAR, .is_being_emptied = true},
	{"ShenandoahHeapRegion::_humongous_start", "humongous start", CW_SPACE_LARGE, CW_HS_ONE_OBJECT},
	{"ShenandoahHeapRegion::_pinned_humongous_start", "humongous start", CW_SPACE_LARGE, CW_HS_ONE_OBJECT},
	{"ShenandoahHeapRegion::_humongous_cont", "humongous continuation", CW_SPACE_LARGE, CW_HS_EMPTY},
	{"ShenandoahHeapRegion::_empty_committed", "free", CW_SPACE_FREE, CW_HS_EMPTY},
	{"ShenandoahHeapRegion::_empty_uncommitted", "free", CW_SPACE_FREE, CW_HS_EMPTY},
	{"ShenandoahHeapRegion::_trash", "trash", CW_SPACE_FREE, CW_HS_EMPTY},
};

/* `numbers` has this VM's value for each of the states above. */
static void add_shenandoah_region(struct cw_heap *heap, struct cw_ptr descriptor, const uint64_t *numbers)
{
	struct cw_fault fault = {0};
	struct cw_region region = cw_hs_region_of(descriptor, &fault);
	region.type_flags = cw_ptr_get(descriptor, "_state", &fault);

	const struct shenandoah_state *state = NULL;
	for (size_t i = 0; i < CW_COUNT(shenandoah_states); i++)
		if (numbers[i] == region.type_flags)
			state = &shenandoah_states[i];

	if (state) {
		region.kind = state->kind;
		region.space = state->space;
		region.walk_kind = state->walk;
		region.walk_flags = CW_HS_MAY_HOLD_ORPHANS | (state->is_being_emptied ? CW_HS_COPIED_FROM : 0);
	} else {
		cw_fail(&fault, CW_FAULT_CORRUPT, descriptor.addr, "a region in no known state");
	}
	cw_hs_add_region(heap, region, &fault);
}

static void add_shenandoah_regions(const struct cw_hs *hs, struct cw_heap *heap)
{
	struct cw_cursor table = cw_hs_open_region_table(hs, hs->heap, "_regions", "_num_regions");
	uint64_t numbers[CW_COUNT(shenandoah_states)];
	for (size_t i = 0; i < CW_COUNT(shenandoah_states); i++)
		numbers[i] = cw_types_constant(hs->types, shenandoah_states[i].constant, &table.fault);

	while (table.at < table.end && !cw_failed(&table.fault))
		add_shenandoah_region(heap, cw_hs_ptr(hs, "ShenandoahHeapRegion", cw_cursor_uint(&table, hs->word)),
				      numbers);
	cw_damage_note(&heap->damage, "region list", &table.fault);
}

void cw_hs_load_regions(const struct cw_hs *hs, struct cw_heap *heap)
{
	struct cw_fault fault = {0};
	heap->capacity = cw_hs_flag(hs, "MaxHeapSize", hs->word, &fault);
	cw_damage_note(&heap->damage, "heap size", &fault);

	switch (hs->collector) {
	case CW_HS_SERIAL:
	case CW_HS_PARALLEL:
	case CW_HS_CMS:
		add_generations(hs, heap);
		break;
	case CW_HS_G1:
		cw_hs_add_g1_regions(hs, heap);
		break;
	case CW_HS_SHENANDOAH:
		add_shenandoah_regions(hs, heap);
		break;
	case CW_HS_Z:
	case CW_HS_OLD_Z:
		cw_hs_add_z_pages(hs, heap);
		break;
	case CW_HS_EPSILON:
		add_space(heap, cw_ptr_follow(hs->heap, "_space"), "heap", CW_SPACE_FLAT, 0);
		break;
	}
}
