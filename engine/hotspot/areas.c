/* The VM's memory outside the heap and its classes. */
#include "hotspot/cds.h"
#include "hotspot/threads/code.h"
#include "vm/anatomy.h"
#include "vm/explorer.h"

/* Its arenas are not exported, so it is known by the mappings in which classes lie. */
static void report_metaspace(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor)
{
	const struct cw_classes *classes = cw_classes(runtime->model);
	struct cw_table seen = {0};
	for (size_t i = 0; i < 2 * classes->count; i++) {
		const struct cw_class *class = classes->list[i / 2];
		const struct cw_segment *segment =
			cw_dump_segment_at(runtime->dump, i % 2 ? class->description : class->addr);
		if (segment && !(class->flags & CW_CLASS_SHARED) && cw_table_visit(&seen, segment->high))
			cw_extent_report(visitor,
					 (struct cw_extent){segment->low, segment->high, CW_PLACE_AREA,
							    .use = CW_MEMORY_CLASSES},
					 "a mapping that holds metaspace");
	}
	cw_table_deinit(&seen);
}

static void report_areas(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor,
			 struct cw_damage_log *damage)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_fault fault = {0};
	cw_addresses heaps = {0};
	uint64_t start = cw_ptr_get(hs->heap, "_reserved->_start", &fault),
		 words = cw_ptr_get(hs->heap, "_reserved->_word_size", &fault);
	cw_extent_report(visitor,
			 (struct cw_extent){start, start + words * hs->word, CW_PLACE_AREA, .use = CW_MEMORY_HEAP},
			 "reserved for the Java heap");
	cw_hs_list_code_heaps(hs, &heaps, &fault);
	CW_EACH (addr, &heaps) {
		cw_extent_report_area(visitor, cw_hs_ptr(hs, "CodeHeap", *addr), "_memory->_low_boundary",
				      "_memory->_high_boundary", CW_MEMORY_CODE, "code cache");
		cw_extent_report_area(visitor, cw_hs_ptr(hs, "CodeHeap", *addr), "_segmap->_low_boundary",
				      "_segmap->_high_boundary", CW_MEMORY_CODE, "the code cache's segment map");
	}
	cw_extent_report(visitor,
			 (struct cw_extent){cw_hs_static(hs, "PerfMemory", "_start", CW_IGNORE_FAULT),
					    cw_hs_static(hs, "PerfMemory", "_end", CW_IGNORE_FAULT), CW_PLACE_AREA},
			 "performance counters");
	report_metaspace(runtime, visitor);
	cw_hs_report_archive(hs, visitor);
	cw_damage_note(damage, "the VM's areas", &fault);
	CW_VECTOR_DEINIT(&heaps);
}

struct reporter {
	struct cw_runtime *runtime;
	const struct cw_extent_visitor *visitor;
};

static void report_blob(void *context, const struct cw_hs_blob *blob, struct cw_fault *fault)
{
	(void)fault;
	const struct reporter *reporter = context;
	struct cw_arena arena = {0};
	struct cw_method method;
	bool is_method =
		blob->method && cw_method_at(reporter->runtime, blob->method, &arena, &method, CW_IGNORE_FAULT);
	cw_extent_report(reporter->visitor,
			 (struct cw_extent){blob->block, blob->end,
					    is_method ? CW_PLACE_COMPILED_METHOD : CW_PLACE_STUB,
					    .use = CW_MEMORY_CODE},
			 "%s", is_method ? cw_method_title(&method, &arena) : blob->name);
	cw_extent_report(reporter->visitor,
			 (struct cw_extent){blob->header.addr, blob->header.addr + blob->header.type->size,
					    CW_PLACE_STRUCTURE, .type = blob->header.type},
			 "%s", blob->header.type->name);
	cw_arena_deinit(&arena);
}

/* The class walkers tell of metadata, and know its real types. */
static bool admit(struct cw_explorer *explorer, struct cw_ptr structure, const struct cw_field *via)
{
	(void)explorer, (void)via;
	const struct cw_type *root = structure.type;
	for (int depth = 0; root->super && depth < 16; depth++)
		root = root->super;
	return strcmp(root->name, "MetaspaceObj") != 0 && strcmp(root->name, "Metadata") != 0 &&
	       strcmp(root->name, "Symbol") != 0 && !strstr(root->name, "CodeBlob");
}

static void report_details(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor,
			   struct cw_damage_log *damage, struct cw_job *job)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_explorer explorer = {runtime, visitor, admit};
	struct cw_fault fault = {0};
	cw_addresses found = {0};
	cw_hs_list_code_heaps(hs, &found, &fault);
	cw_hs_each_blob(hs, report_blob, &(struct reporter){runtime, visitor}, &fault);
	CW_EACH (heap, &found)
		cw_explorer_add(&explorer, cw_hs_ptr(hs, "CodeHeap", *heap), NULL);
	found.count = 0;
	cw_hs_list_threads(hs, &found, damage);
	CW_EACH (thread, &found)
		cw_explorer_add(&explorer, cw_hs_ptr(hs, "JavaThread", *thread), NULL);
	cw_explorer_add(&explorer, hs->heap, NULL);
	CW_EACH (region, &cw_heap(runtime)->regions)
		cw_explorer_add(&explorer, cw_ptr_to(region->descriptor_type, region->descriptor), NULL);
	size_t count;
	const struct cw_type *const *types = cw_types_list(hs->types, &count);
	for (size_t i = 0; i < count; i++)
		for (const struct cw_field *field = types[i]->fields;
		     field && field < types[i]->fields + types[i]->field_count; field++)
			if (field->is_static && field->type->kind == CW_TYPE_POINTER)
				cw_explorer_add(&explorer, cw_ptr_load(cw_ptr_to(field->type, field->offset)), field);
	cw_explorer_run(&explorer, job);
	cw_damage_note(damage, "code cache", &fault);
	CW_VECTOR_DEINIT(&found);
}

const struct cw_memory_ops cw_hs_memory_ops = {.areas = report_areas, .details = report_details};
