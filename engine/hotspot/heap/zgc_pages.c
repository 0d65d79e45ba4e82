/* ZGC's pages, which are its regions: gc/z/zPage.hpp. */
#include "base/limits.h"
#include "hotspot/heap/regions.h"
#include "hotspot/heap/zgc.h"

enum page_type { SMALL, MEDIUM, LARGE };

/* A medium page has 8,192 places for objects, and its size follows the heap's: ZHeuristics::set_medium_page_size. */
static uint64_t medium_alignment(const struct cw_heap *heap)
{
	enum { PAGES_IN_HEAP = 32, LARGEST_PAGE = 32 << 20, PLACES_IN_PAGE = 1 << 13 };
	uint64_t most = CW_MIN(heap->capacity / PAGES_IN_HEAP, LARGEST_PAGE);
	uint64_t page_size = UINT64_C(1) << (63 - __builtin_clzll(most | 1));
	return page_size / PLACES_IN_PAGE;
}

static struct cw_region bounds_of(const struct cw_hs *hs, struct cw_ptr page, struct cw_fault *fault)
{
	struct cw_ptr range = cw_ptr_member(page, "_virtual");
	struct cw_region region = {.descriptor = page.addr,
				   .descriptor_type = page.type,
				   .low = hs->z.base + cw_ptr_get(range, "_start", fault),
				   .age = -1};

	/* JDK 25 has a size in place of the end. */
	if (cw_ptr_has(range, "_end"))
		region.high = hs->z.base + cw_ptr_get(range, "_end", fault);
	else
		region.high = region.low + cw_ptr_get(range, "_size", fault);

	bool lacks_top = hs->collector == CW_HS_OLD_Z && !cw_ptr_has(page, "_top"); /* JDK 11 */
	region.walkable_high = lacks_top ? region.high : hs->z.base + cw_ptr_get(page, "_top", fault);
	return region;
}

static void note_relocation(const struct cw_hs *hs, struct cw_heap *heap, struct cw_region *region)
{
	enum cw_hs_z_relocation relocation = cw_hs_z_relocation_at(hs, region->low);
	if (relocation == CW_HS_Z_SETTLED)
		return;
	if (relocation == CW_HS_Z_EMPTIED) {
		heap->unreliable = "ZGC had just emptied a page, so some objects may be counted twice";
		return;
	}

	region->walk_kind = CW_HS_RELOCATING;
	region->walk_flags |= CW_HS_COPIED_FROM;
	if (relocation == CW_HS_Z_IN_PLACE)
		heap->unreliable = "ZGC was relocating a page in place, so some objects may be missed or counted twice";
}

static void add_page(const struct cw_hs *hs, struct cw_heap *heap, struct cw_ptr page)
{
	static const char *const kinds[] = {[SMALL] = "small page", [MEDIUM] = "medium page", [LARGE] = "large page"};
	struct cw_fault fault = {0};
	struct cw_region region = bounds_of(hs, page, &fault);
	region.type_flags = cw_ptr_get(page, "_type", &fault);
	region.kind = kinds[CW_MIN(region.type_flags, LARGE)];
	region.walk_flags = CW_HS_MAY_HOLD_ORPHANS;

	if (region.type_flags == LARGE) {
		region.space = CW_SPACE_LARGE;
		region.walk_kind = CW_HS_ONE_OBJECT;
	} else {
		region.space = CW_SPACE_FLAT;
		region.cell_size = region.type_flags == MEDIUM ? medium_alignment(heap) : 0;
		note_relocation(hs, heap, &region);
	}
	cw_hs_add_region(heap, region, &fault);
}

/* The page table has a pointer for each granule of the address space, so nearly all of it is holes in the core. */
void cw_hs_add_z_pages(const struct cw_hs *hs, struct cw_heap *heap)
{
	struct cw_fault fault = {0};
	struct cw_ptr map = cw_ptr_member(hs->heap, "_heap->_page_table|_pagetable->_map");
	uint64_t at = cw_ptr_has(map, "_map") ? cw_ptr_get(map, "_map", &fault) : cw_ptr_word_at(map, 0, &fault);
	bool starts_with_length = cw_ptr_member(map, "_map").addr > map.addr;
	uint64_t length = starts_with_length ? cw_ptr_word_at(map, 0, &fault) : hs->z.granules;
	uint64_t limit = at + CW_MIN(length, 4 * (uint64_t)CW_LIMIT_REGIONS) * hs->word;
	cw_readable(hs->dump, at, hs->word, &fault);

	const char *type = hs->collector == CW_HS_OLD_Z ? "XPage|ZPage" : "ZPage";
	if (hs->collector == CW_HS_OLD_Z && !cw_member_find(hs->types, type, "_top").field)
		heap->unwalkable = "this early, single-generation ZGC does not say how full its pages are; objects can "
				   "still be reached from classes and threads";

	struct cw_table seen = {0};
	struct cw_window window = {0};
	uint64_t end;
	while (!cw_failed(&fault) && at < limit && cw_dump_next_data(hs->dump, &at, &end, limit)) {
		for (; at < end; at += hs->word) {
			uint64_t page = cw_window_uint(hs->dump, &window, at, hs->word, &fault) &
					~(uint64_t)CW_HS_Z_RELOCATING_BIT;
			if (page && cw_table_visit(&seen, page))
				add_page(hs, heap, cw_hs_ptr(hs, type, page));
		}
	}
	cw_table_deinit(&seen);

	cw_damage_note(&heap->damage, "region list", &fault);
	if (!heap->unwalkable)
		cw_damage_note(&heap->damage, "ZGC", &hs->z.fault);
}
