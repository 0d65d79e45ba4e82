/* The few large areas: segments, the collector's tables, and the shared class cache. */
#include "openj9/extents/extents.h"

struct reporter {
	const struct cw_j9 *j9;
	const struct cw_extent_visitor *visitor;
	struct cw_damage_log *damage;
	struct cw_fault fault;
};

/* "ROM ", "RAM " or "". */
static const char *class_segment_prefix(struct reporter *reporter, struct cw_ptr segment)
{
	const struct cw_types *types = reporter->j9->types;
	uint64_t type = cw_ptr_get(segment, "type", &reporter->fault);
	if (type & cw_types_constant(types, "MEMORY_TYPE_ROM_CLASS", &reporter->fault))
		return "ROM ";
	return type & cw_types_constant(types, "MEMORY_TYPE_RAM_CLASS", &reporter->fault) ? "RAM " : "";
}

/* `list` is a J9MemorySegmentList, and may be null. */
static void report_segments(struct reporter *reporter, struct cw_ptr list, enum cw_memory_use use, const char *what)
{
	if (!cw_ptr_address(list, &reporter->fault))
		return;

	/* The code cache keeps its segments' own descriptors among the code, which a core may well lack. */
	struct cw_damage_log *damage = use == CW_MEMORY_CODE ? NULL : reporter->damage;
	CW_WALK (segments, cw_ptr_follow(list, "nextSegment"), "nextSegment", damage, "segments") {
		struct cw_fault fault = {0};
		struct cw_extent extent = {
			.low = cw_ptr_get(segments.node, "heapBase", &fault),
			.high = cw_ptr_get(segments.node, "heapTop", &fault),
			.kind = CW_PLACE_SEGMENT,
			.use = use,
		};
		const char *prefix = use == CW_MEMORY_CLASSES ? class_segment_prefix(reporter, segments.node) : "";
		if (cw_failed(&fault))
			cw_j9_note_missing_name(reporter->damage, "segments", &fault);
		else
			cw_extent_report(reporter->visitor, extent, "%s%s", prefix, what);
	}
}

static void report_all_segments(struct reporter *reporter)
{
	struct cw_ptr vm = reporter->j9->vm;
	report_segments(reporter, cw_ptr_follow(vm, "classMemorySegments"), CW_MEMORY_CLASSES, "classes");
	report_segments(reporter, cw_ptr_follow(vm, "memorySegments"), CW_MEMORY_OTHER, "the VM's own, or the JIT's");

	struct cw_ptr jit = cw_ptr_follow(vm, "jitConfig");
	if (!cw_ptr_address(jit, &reporter->fault))
		return;
	report_segments(reporter, cw_ptr_follow(jit, "codeCacheList"), CW_MEMORY_CODE, "JIT code cache");
	report_segments(reporter, cw_ptr_follow(jit, "dataCacheList"), CW_MEMORY_CODE, "JIT data cache");
}

/* The path leads to an MM_MemoryHandle, or through a null pointer if this policy has no such table. */
static void report_handle(struct reporter *reporter, struct cw_ptr owner, const char *path, enum cw_memory_use use,
			  const char *what)
{
	struct cw_fault fault = {0};
	struct cw_ptr handle = cw_ptr_member(owner, path);
	cw_ptr_check(cw_ptr_member(handle, "_memoryBase"), &fault);
	cw_ptr_check(cw_ptr_member(handle, "_memoryTop"), &fault);
	cw_j9_note_missing_name(reporter->damage, "the collector's tables", &fault);
	cw_extent_report_area(reporter->visitor, handle, "_memoryBase", "_memoryTop", use, what);
}

static void report_mark_maps(struct reporter *reporter)
{
	const enum cw_memory_use use = CW_MEMORY_COLLECTOR;
	struct cw_ptr extensions = reporter->j9->extensions;
	struct cw_ptr collector = cw_ptr_follow(extensions, "_globalCollector");

	if (cw_ptr_get(extensions, "_isVLHGC", &reporter->fault)) {
		struct cw_ptr maps =
			cw_ptr_follow(cw_ptr_cast(collector, "MM_IncrementalGenerationalGC"), "_markMapManager");
		report_handle(reporter, maps, "_previousMarkMap->_heapMapMemoryHandle", use, "mark map");
		report_handle(reporter, maps, "_nextMarkMap->_heapMapMemoryHandle", use, "next mark map");
	} else if (cw_ptr_get(extensions, "_isStandardGC", &reporter->fault)) {
		report_handle(reporter, cw_ptr_cast(collector, "MM_ParallelGlobalGC"),
			      "_markingScheme->_markMap->_heapMapMemoryHandle", use, "mark map");
	} else {
		report_handle(reporter, extensions, "realtimeGC->_markingScheme->_markMap->_heapMapMemoryHandle", use,
			      "mark map");
	}
}

static void report_collector(struct reporter *reporter)
{
	struct cw_ptr extensions = reporter->j9->extensions;
	cw_extent_report_area(reporter->visitor, cw_j9_heap_memory(reporter->j9), "_memoryBase", "_memoryTop",
			      CW_MEMORY_HEAP, "reserved for the Java heap");
	cw_extent_report_area(reporter->visitor, extensions, "largeObjectVirtualMemory->_heapBase",
			      "largeObjectVirtualMemory->_heapTop", CW_MEMORY_HEAP, "elements of arrays off the heap");
	report_handle(reporter, extensions, "cardTable->_cardTableMemoryHandle", CW_MEMORY_COLLECTOR, "card table");
	report_mark_maps(reporter);
}

static void report_shared_cache(void *context, uint64_t low, uint64_t size)
{
	const struct reporter *reporter = context;
	struct cw_extent extent = {.low = low, .high = low + size, .kind = CW_PLACE_ARCHIVE, .use = CW_MEMORY_CLASSES};
	cw_extent_report(reporter->visitor, extent, "shared class cache");
}

static void list_areas(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor,
		       struct cw_damage_log *damage)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct reporter reporter = {.j9 = j9, .visitor = visitor, .damage = damage};
	report_all_segments(&reporter);
	report_collector(&reporter);
	cw_j9_each_shared_cache(j9, report_shared_cache, &reporter, damage);
	cw_j9_note_missing_name(damage, "the VM's areas", &reporter.fault);

	struct cw_extent blob = {.low = j9->blob, .high = j9->blob + j9->blob_size, .kind = CW_PLACE_TYPE_DATA};
	cw_extent_report(visitor, blob, "the VM's description of its structures (j9ddr.dat)");
}

const struct cw_memory_ops cw_j9_memory_ops = {
	.categories = cw_j9_list_categories,
	.allocations = cw_j9_list_allocations,
	.areas = list_areas,
	.details = cw_j9_list_details,
	.reservations = cw_j9_report_reservations,
	.metadata = cw_j9_measure_class_segments,
	.ledgers = {[CW_LEDGER_CODE] = cw_j9_list_code_kinds, [CW_LEDGER_SHARED_CACHE] = cw_j9_list_shared_cache},
};
