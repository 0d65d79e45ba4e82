/*
 * A typed pointer may be stale, never set, or in use as the link of a free list, and one false structure leads to
 * thousands more. So a structure is believed only if no nearer one has its bytes, and if its own pointers make sense.
 */
#include "vm/explorer.h"

#include "base/limits.h"
#include "vm/heap.h"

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

/* The pointers that one structure holds. */
struct survey {
	const struct cw_dump *dump;
	CW_VECTOR(struct cw_discovery) leads;
	uint64_t sound, wild;
};

static void note_pointer(struct survey *survey, struct cw_ptr ptr, const struct cw_field *via)
{
	struct cw_ptr target = cw_ptr_load(ptr);
	if (!cw_ptr_is_set(target))
		return;
	bool is_mapped = cw_dump_segment_at(survey->dump, target.addr);
	survey->sound += is_mapped;
	survey->wild += !is_mapped;
	if (is_mapped && ptr.type->target->kind == CW_TYPE_STRUCT)
		CW_PUSH(&survey->leads, (struct cw_discovery){target, via});
}

static void survey_members(struct survey *survey, struct cw_ptr ptr, const struct cw_field *via, unsigned depth)
{
	enum { DEEPEST = 4, LONGEST_ARRAY = 4096 };
	if (!ptr.type || depth > DEEPEST)
		return;
	if (ptr.type->kind == CW_TYPE_POINTER)
		note_pointer(survey, ptr, via);
	for (uint64_t i = 0; depth < DEEPEST - 1 && ptr.type->kind == CW_TYPE_ARRAY && ptr.type->target->size >= 4 &&
			     i < CW_MIN(ptr.type->length, LONGEST_ARRAY);
	     i++)
		survey_members(survey, cw_ptr_index(ptr, (int64_t)i), via, DEEPEST - 1);
	const struct cw_type *type = ptr.type->kind == CW_TYPE_STRUCT ? ptr.type : NULL;
	for (unsigned level = 0; type && level < CW_LIMIT_TYPE_DEPTH; level++, type = type->super)
		for (size_t i = 0; i < cw_type_complete(type)->field_count; i++)
			if (!type->fields[i].is_static)
				survey_members(survey, cw_ptr_field(ptr, &type->fields[i]), &type->fields[i],
					       depth + 1);
}

/* Whether any whole word of the structure was claimed before. It is claimed now if `takes` says so. */
static bool claim(struct cw_explorer *explorer, struct cw_ptr structure, bool takes)
{
	bool was_claimed = false;
	for (uint64_t word = (structure.addr + 7) / 8, end = (structure.addr + structure.type->size) / 8; word < end;) {
		uint64_t count = CW_MIN(end - word, 64 - word % 64), mask = UINT64_MAX >> (64 - count) << word % 64;
		uint64_t *bits = cw_table_get(&explorer->claimed, word / 64 + 1);
		was_claimed = was_claimed || (bits && *bits & mask);
		if (takes && !bits)
			cw_table_put(&explorer->claimed, word / 64 + 1,
				     bits = cw_arena_alloc(&explorer->arena, 1, sizeof *bits));
		if (takes)
			*bits |= mask;
		word += count;
	}
	return was_claimed;
}

static void report(const struct cw_explorer *explorer, struct cw_discovery found)
{
	const struct cw_type *type = found.structure.type;
	struct cw_extent extent = {found.structure.addr, found.structure.addr + type->size, CW_PLACE_STRUCTURE,
				   .type = type};
	if (found.via)
		cw_extent_report(explorer->visitor, extent, "%s, from %s.%s", type->name, found.via->owner->name,
				 found.via->name);
	else
		cw_extent_report(explorer->visitor, extent, "%s", type->name);
}

void cw_explorer_run(struct cw_explorer *explorer, struct cw_job *job)
{
	struct survey survey = {explorer->runtime->dump};
	for (size_t next = 0; next < explorer->queue.count && !cw_job_cancelled(job); next++) {
		struct cw_discovery found = explorer->queue.items[next];
		if (found.via && claim(explorer, found.structure, false))
			continue;
		survey.leads.count = survey.sound = survey.wild = 0;
		survey_members(&survey, found.structure, NULL, 0);
		if ((found.via && survey.wild > survey.sound) || !explorer->admit(explorer, found.structure, found.via))
			continue;
		claim(explorer, found.structure, true);
		report(explorer, found);
		CW_EACH (lead, &survey.leads)
			cw_explorer_add(explorer, lead->structure, lead->via);
	}
	CW_VECTOR_DEINIT(&survey.leads);
	CW_VECTOR_DEINIT(&explorer->queue);
	cw_table_deinit(&explorer->seen);
	cw_table_deinit(&explorer->claimed);
	cw_arena_deinit(&explorer->arena);
}
