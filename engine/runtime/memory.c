#include "runtime/memory.h"

#include "base/limits.h"
#include "runtime/heap.h"

void cw_extent_report(const struct cw_extent_visitor *visitor, struct cw_extent extent, const char *what, ...)
{
	struct cw_text text = {0};
	if (!extent.low || extent.high <= extent.low || extent.high - extent.low > CW_LIMIT_UNPACKED_BYTES)
		return;
	va_list arguments;
	va_start(arguments, what);
	cw_text_vprintf(&text, what, arguments);
	va_end(arguments);
	extent.what = cw_text_string(&text);
	visitor->visit(visitor->context, &extent);
	cw_text_deinit(&text);
}

void cw_extent_report_area(const struct cw_extent_visitor *visitor, struct cw_ptr owner, const char *low,
			   const char *high, enum cw_memory_use use, const char *what)
{
	cw_extent_report(visitor,
			 (struct cw_extent){cw_ptr_get(owner, low, CW_IGNORE_FAULT),
					    cw_ptr_get(owner, high, CW_IGNORE_FAULT), "area", .use = use},
			 "%s", what);
}

void cw_explorer_add(struct cw_explorer *explorer, struct cw_ptr structure, const struct cw_field *via)
{
	if (!cw_ptr_is_set(structure) || structure.type->kind != CW_TYPE_STRUCT || !structure.type->size ||
	    structure.addr % 4 || explorer->queue.count >= CW_LIMIT_LIST_ITEMS / 10 ||
	    !cw_readable(explorer->runtime->dump, structure.addr, structure.type->size, CW_IGNORE_FAULT) ||
	    cw_heap_region_at(cw_heap(explorer->runtime), structure.addr))
		return;
	if (cw_table_visit(&explorer->seen, structure.addr))
		CW_PUSH(&explorer->queue, (struct cw_discovery){structure, via});
}

static void follow_members(struct cw_explorer *explorer, struct cw_ptr ptr, const struct cw_field *via, unsigned depth)
{
	enum { DEEPEST = 4, LONGEST_ARRAY = 4096 };
	if (!ptr.type || depth > DEEPEST)
		return;
	if (ptr.type->kind == CW_TYPE_POINTER && ptr.type->target->kind == CW_TYPE_STRUCT)
		cw_explorer_add(explorer, cw_ptr_load(ptr), via);
	for (uint64_t i = 0; depth < DEEPEST - 1 && ptr.type->kind == CW_TYPE_ARRAY && ptr.type->target->size >= 4 &&
			     i < CW_MIN(ptr.type->length, LONGEST_ARRAY);
	     i++)
		follow_members(explorer, cw_ptr_index(ptr, (int64_t)i), via, DEEPEST - 1);
	const struct cw_type *type = ptr.type->kind == CW_TYPE_STRUCT ? ptr.type : NULL;
	for (unsigned level = 0; type && level < CW_LIMIT_TYPE_DEPTH; level++, type = type->super)
		for (size_t i = 0; i < cw_type_complete(type)->field_count; i++)
			if (!type->fields[i].is_static)
				follow_members(explorer, cw_ptr_field(ptr, &type->fields[i]), &type->fields[i],
					       depth + 1);
}

void cw_explorer_run(struct cw_explorer *explorer, struct cw_job *job)
{
	for (size_t next = 0; next < explorer->queue.count && !cw_job_cancelled(job); next++) {
		struct cw_discovery found = explorer->queue.items[next];
		struct cw_ptr structure = found.structure;
		if (!explorer->admit(explorer, structure, found.via))
			continue;
		struct cw_extent extent = {structure.addr, structure.addr + structure.type->size, "structure",
					   .type = structure.type};
		if (found.via)
			cw_extent_report(explorer->visitor, extent, "%s, from %s.%s", structure.type->name,
					 found.via->owner->name, found.via->name);
		else
			cw_extent_report(explorer->visitor, extent, "%s", structure.type->name);
		follow_members(explorer, structure, NULL, 0);
	}
	free(explorer->queue.items);
	cw_table_deinit(&explorer->seen);
}
