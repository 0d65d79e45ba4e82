/*
 * What HotSpot has reserved, and how much of that is committed. It commits memory by making it accessible, so the
 * heap's mappings speak for themselves.
 */
#include "hotspot/memory/memory.h"
#include "hotspot/threads/code.h"

static void report_uncommitted_space(const struct cw_reservations *reservations, struct cw_ptr space,
				     struct cw_fault *fault)
{
	uint64_t committed_high = cw_ptr_get(space, "_high", fault);
	uint64_t high = cw_ptr_get(space, "_high_boundary", fault);
	if (!cw_failed(fault))
		cw_report_uncommitted(reservations, committed_high, high);
}

static void report_uncommitted_code(const struct cw_hs *hs, const struct cw_reservations *reservations)
{
	CW_SCOPED_MEMORY cw_addresses heaps = {0};
	struct cw_fault fault = {0};
	cw_hs_list_code_heaps(hs, &heaps, &fault);

	CW_EACH (addr, &heaps) {
		struct cw_ptr heap = cw_hs_ptr(hs, "CodeHeap", *addr);
		report_uncommitted_space(reservations, cw_ptr_member(heap, "_memory"), &fault);
		report_uncommitted_space(reservations, cw_ptr_member(heap, "_segmap"), &fault);
	}
	cw_damage_note(reservations->damage, "code cache", &fault);
}

/* One view of ZGC's heap. The same memory is committed only once, in the view that has the regions. */
static void report_z_view(const struct cw_hs *hs, const struct cw_reservations *reservations, uint64_t base)
{
	uint64_t end = base + hs->z.offset_mask + 1;
	const struct cw_segment *segment = cw_dump_segment_from(hs->dump, base);

	for (; segment && segment < hs->dump->segments + hs->dump->segment_count && segment->high <= end; segment++) {
		bool is_backed = segment->path && strstr(segment->path, "java_heap");
		bool is_reservation = !segment->path && !(segment->permissions & CW_WRITE);
		if (!is_backed && !is_reservation)
			continue;

		struct cw_extent extent = {segment->low, segment->high, CW_PLACE_AREA, .use = CW_MEMORY_HEAP};
		cw_extent_report(&reservations->areas, extent, "Java heap");
		if (base != hs->z.base)
			cw_report_uncommitted(reservations, segment->low, segment->high);
	}
}

/* With a single generation, ZGC maps its heap once for each of three colours (gc/z/zGlobals.hpp). */
static void report_z_heap(const struct cw_hs *hs, const struct cw_reservations *reservations)
{
	unsigned views = hs->collector == CW_HS_OLD_Z ? 3 : 1;
	for (unsigned i = 0; i < views; i++)
		report_z_view(hs, reservations, (hs->z.offset_mask + 1) << i);
}

void cw_hs_report_reservations(struct cw_runtime *runtime, const struct cw_reservations *reservations)
{
	const struct cw_hs *hs = runtime->vm;
	if (hs->collector == CW_HS_Z || hs->collector == CW_HS_OLD_Z)
		report_z_heap(hs, reservations);

	report_uncommitted_code(hs, reservations);
	cw_hs_report_uncommitted_metaspace(hs, reservations);
	cw_hs_report_collector_tables(hs, reservations);
}
