/* The VM's memory outside objects and classes: large areas first, and the structures in them on demand. */
#include "hotspot/cds.h"
#include "hotspot/memory/memory.h"
#include "hotspot/threads/code.h"
#include "vm/anatomy.h"
#include "vm/explorer.h"

static void report_heap(const struct cw_hs *hs, const struct cw_extent_visitor *visitor, struct cw_fault *fault)
{
	uint64_t start = cw_ptr_get(hs->heap, "_reserved->_start", fault);
	uint64_t size = cw_ptr_get(hs->heap, "_reserved->_word_size", fault) * hs->word;
	struct cw_extent extent = {.low = start, .high = start + size, .kind = CW_PLACE_AREA, .use = CW_MEMORY_HEAP};
	cw_extent_report(visitor, extent, "reserved for the Java heap");
}

/* Each CodeHeap has its blobs, and a byte for each segment of them that leads to the blob's start: memory/heap.hpp. */
static void report_code_cache(const struct cw_hs *hs, const struct cw_extent_visitor *visitor, struct cw_fault *fault)
{
	CW_SCOPED_MEMORY cw_addresses heaps = {0};
	cw_hs_list_code_heaps(hs, &heaps, fault);

	CW_EACH (addr, &heaps) {
		struct cw_ptr heap = cw_hs_ptr(hs, "CodeHeap", *addr);
		cw_ptr_check(cw_ptr_member(heap, "_memory->_low_boundary"), fault);
		cw_ptr_check(cw_ptr_member(heap, "_segmap->_high_boundary"), fault);

		cw_extent_report_area(visitor, heap, "_memory->_low_boundary", "_memory->_high_boundary",
				      CW_MEMORY_CODE, "code cache");
		cw_extent_report_area(visitor, heap, "_segmap->_low_boundary", "_segmap->_high_boundary",
				      CW_MEMORY_CODE, "the code cache's segment map");
	}
}

/* The VM may keep none: runtime/perfMemory.hpp. */
static void report_counters(const struct cw_hs *hs, const struct cw_extent_visitor *visitor)
{
	struct cw_extent extent = {.low = cw_hs_static(hs, "PerfMemory", "_start", CW_IGNORE_FAULT),
				   .high = cw_hs_static(hs, "PerfMemory", "_end", CW_IGNORE_FAULT),
				   .kind = CW_PLACE_AREA};
	cw_extent_report(visitor, extent, "performance counters");
}

static void report_metaspace_mapping(const struct cw_hs *hs, const struct cw_extent_visitor *visitor, uint64_t metadata,
				     struct cw_table *seen)
{
	const struct cw_segment *mapping = cw_dump_segment_at(hs->dump, metadata);
	if (!mapping || !cw_table_visit(seen, mapping->high))
		return;

	struct cw_extent extent = {
		.low = mapping->low, .high = mapping->high, .kind = CW_PLACE_AREA, .use = CW_MEMORY_CLASSES};
	cw_extent_report(visitor, extent, "a mapping that holds metaspace");
}

/* Where the VM's own list cannot be read, the mappings in which classes and their constant pools lie must do. */
static void report_metaspace_by_classes(const struct cw_hs *hs, const struct cw_extent_visitor *visitor)
{
	const struct cw_classes *classes = cw_classes(hs->runtime->model);
	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};

	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		if (class->flags & CW_CLASS_SHARED)
			continue;
		report_metaspace_mapping(hs, visitor, class->addr, &seen);
		report_metaspace_mapping(hs, visitor, class->description, &seen);
	}
}

static void report_metaspace(const struct cw_hs *hs, const struct cw_extent_visitor *visitor)
{
	CW_SCOPED_MEMORY cw_hs_metaspace_nodes nodes = {0};
	struct cw_fault fault = {0};
	cw_hs_list_metaspace_nodes(hs, &nodes, &fault);

	CW_EACH (node, &nodes) {
		struct cw_extent extent = {node->low, node->high, CW_PLACE_AREA, .use = CW_MEMORY_CLASSES};
		cw_extent_report(visitor, extent, "%s", node->is_class_space ? "compressed class space" : "Metaspace");
	}
	if (cw_failed(&fault))
		report_metaspace_by_classes(hs, visitor);
}

static void report_areas(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor,
			 struct cw_damage_log *damage)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_fault fault = {0};

	report_heap(hs, visitor, &fault);
	report_code_cache(hs, visitor, &fault);
	report_counters(hs, visitor);
	report_metaspace(hs, visitor);
	cw_hs_report_archive(hs, visitor);

	/* Stacks are told of by the threads, which would have none. */
	cw_member_offset(cw_member_find(hs->types, "JavaThread", "_stack_base"), &fault);
	cw_member_offset(cw_member_find(hs->types, "JavaThread", "_stack_size"), &fault);
	cw_damage_note(damage, "the VM's areas", &fault);
}

/* The blob, and within it the C++ object that it starts with. */
static void report_blob(void *context, const struct cw_hs_blob *blob, struct cw_fault *fault)
{
	(void)fault;
	const struct cw_explorer *explorer = context;
	CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
	struct cw_method method;
	bool is_method =
		blob->method && cw_method_at(explorer->runtime, blob->method, &arena, &method, CW_IGNORE_FAULT);

	struct cw_extent whole = {.low = blob->block,
				  .high = blob->end,
				  .kind = is_method ? CW_PLACE_COMPILED_METHOD : CW_PLACE_STUB,
				  .use = CW_MEMORY_CODE};
	cw_extent_report(explorer->visitor, whole, "%s", is_method ? cw_method_title(&method, &arena) : blob->name);

	const struct cw_type *type = blob->header.type;
	struct cw_extent header = {.low = blob->header.addr,
				   .high = blob->header.addr + type->size,
				   .kind = CW_PLACE_STRUCTURE,
				   .type = type};
	cw_extent_report(explorer->visitor, header, "%s", type->name);
}

/* Blobs are told of above, and metadata by the class walkers, which know its real types. */
static bool is_worth_exploring(struct cw_explorer *explorer, struct cw_ptr structure, const struct cw_field *via)
{
	enum { DEEPEST_HIERARCHY = 16 };
	(void)explorer, (void)via;
	const struct cw_type *base = structure.type;
	for (int depth = 0; base->super && depth < DEEPEST_HIERARCHY; depth++)
		base = base->super;

	bool is_metadata = strcmp(base->name, "MetaspaceObj") == 0 || strcmp(base->name, "Metadata") == 0 ||
			   strcmp(base->name, "Symbol") == 0;
	return !is_metadata && !strstr(base->name, "CodeBlob");
}

static void explore_each(struct cw_explorer *explorer, const char *type, const cw_addresses *structures)
{
	CW_EACH (addr, structures)
		cw_explorer_add(explorer, cw_hs_ptr(explorer->runtime->vm, type, *addr), NULL);
}

static void explore_static_pointers(struct cw_explorer *explorer)
{
	size_t count;
	const struct cw_type *const *types = cw_types_list(explorer->runtime->types, &count);

	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < types[i]->field_count; j++) {
			const struct cw_field *field = &types[i]->fields[j];
			if (field->is_static && field->type->kind == CW_TYPE_POINTER)
				cw_explorer_add(explorer, cw_ptr_load(cw_ptr_to(field->type, field->offset)), field);
		}
	}
}

static void report_details(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor,
			   struct cw_damage_log *damage, struct cw_job *job)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_explorer explorer = {.runtime = runtime, .visitor = visitor, .admit = is_worth_exploring};
	struct cw_fault fault = {0};

	CW_SCOPED_MEMORY cw_addresses code_heaps = {0};
	cw_hs_list_code_heaps(hs, &code_heaps, &fault);
	cw_hs_each_blob(hs, report_blob, &explorer, &fault);
	explore_each(&explorer, "CodeHeap", &code_heaps);

	CW_SCOPED_MEMORY cw_addresses threads = {0};
	cw_hs_list_threads(hs, &threads, damage);
	explore_each(&explorer, "JavaThread", &threads);

	cw_explorer_add(&explorer, hs->heap, NULL);
	CW_EACH (region, &cw_heap(runtime)->regions)
		cw_explorer_add(&explorer, cw_ptr_to(region->descriptor_type, region->descriptor), NULL);

	explore_static_pointers(&explorer);
	cw_explorer_run(&explorer, job);
	cw_explorer_deinit(&explorer);
	cw_damage_note(damage, "code cache", &fault);
}

const struct cw_memory_ops cw_hs_memory_ops = {
	.areas = report_areas,
	.details = report_details,
	.reservations = cw_hs_report_reservations,
	.metadata = cw_hs_measure_metaspace,
	.ledgers = {[CW_LEDGER_TRACKING] = cw_hs_list_tracked, [CW_LEDGER_CODE] = cw_hs_list_code_kinds},
	.call_sites = cw_hs_list_call_sites,
};
