/*
 * A typed pointer may be stale, never set, or in use as the link of a free list, and one false structure leads to
 * thousands more. So a structure is believed only if no nearer one has its bytes, and if its own pointers make sense.
 */
#include "vm/explorer.h"

#include "base/limits.h"
#include "vm/heap_ops.h"

static bool can_be_structure(struct cw_runtime *runtime, struct cw_ptr ptr)
{
	if (!cw_ptr_is_set(ptr) || ptr.type->kind != CW_TYPE_STRUCT || !ptr.type->size || ptr.addr % 4)
		return false;
	return cw_readable(runtime->dump, ptr.addr, ptr.type->size, CW_IGNORE_FAULT) &&
	       !cw_heap_region_at(cw_heap(runtime), ptr.addr);
}

void cw_explorer_add(struct cw_explorer *explorer, struct cw_ptr structure, const struct cw_field *via)
{
	if (explorer->queue.count >= CW_LIMIT_LIST_ITEMS / 10 || !can_be_structure(explorer->runtime, structure))
		return;

	bool is_new = cw_table_visit(&explorer->seen, structure.addr);
	if (is_new)
		CW_PUSH(&explorer->queue, (struct cw_discovery){.structure = structure, .via = via});
}

/* The pointers that one structure holds. */
struct survey {
	const struct cw_dump *dump;
	CW_VECTOR(struct cw_discovery) leads; /* those to other structures */
	uint64_t mapped, wild;
};

static void survey_pointer(struct survey *survey, struct cw_ptr pointer, const struct cw_field *via)
{
	struct cw_ptr target = cw_ptr_load(pointer);
	if (!cw_ptr_is_set(target))
		return;
	if (!cw_dump_segment_at(survey->dump, target.addr)) {
		survey->wild++;
		return;
	}

	survey->mapped++;
	if (pointer.type->target->kind == CW_TYPE_STRUCT)
		CW_PUSH(&survey->leads, (struct cw_discovery){.structure = target, .via = via});
}

/* Of structures within structures. An array's elements are at the last depth that has members, and hold no arrays. */
enum { DEEPEST = 4, ELEMENT_DEPTH = DEEPEST - 1 };

static void survey_part(struct survey *survey, struct cw_ptr part, const struct cw_field *via, unsigned depth);

static void survey_elements(struct survey *survey, struct cw_ptr array, const struct cw_field *via)
{
	enum { MOST_ELEMENTS = 4096, LEAST_POINTER_SIZE = 4 };
	if (array.type->target->size < LEAST_POINTER_SIZE)
		return;
	for (uint64_t i = 0; i < CW_MIN(array.type->length, MOST_ELEMENTS); i++)
		survey_part(survey, cw_ptr_index(array, (int64_t)i), via, ELEMENT_DEPTH);
}

static void survey_members(struct survey *survey, struct cw_ptr structure, unsigned depth)
{
	const struct cw_type *type = structure.type;
	for (unsigned level = 0; type && level < CW_LIMIT_TYPE_DEPTH; level++, type = type->super) {
		cw_type_complete(type);
		for (size_t i = 0; i < type->field_count; i++)
			if (!type->fields[i].is_static)
				survey_part(survey, cw_ptr_field(structure, &type->fields[i]), &type->fields[i],
					    depth + 1);
	}
}

static void survey_part(struct survey *survey, struct cw_ptr part, const struct cw_field *via, unsigned depth)
{
	if (!part.type || depth > DEEPEST)
		return;

	if (part.type->kind == CW_TYPE_POINTER)
		survey_pointer(survey, part, via);
	else if (part.type->kind == CW_TYPE_ARRAY && depth < ELEMENT_DEPTH)
		survey_elements(survey, part, via);
	else if (part.type->kind == CW_TYPE_STRUCT)
		survey_members(survey, part, depth);
}

/* Steps through the entries of `claimed` that a structure touches. Only its whole words count. */
struct word_run {
	uint64_t next, end; /* indexes of words */
	uint64_t key, mask; /* of the entry that it stands at */
};

static struct word_run words_of(struct cw_ptr structure)
{
	return (struct word_run){.next = (structure.addr + 7) / 8, .end = (structure.addr + structure.type->size) / 8};
}

static bool next_entry(struct word_run *run)
{
	if (run->next >= run->end)
		return false;

	uint64_t first_bit = run->next % 64;
	uint64_t count = CW_MIN(run->end - run->next, 64 - first_bit);
	run->key = run->next / 64 + 1; /* since 0 is no key */
	run->mask = UINT64_MAX >> (64 - count) << first_bit;
	run->next += count;
	return true;
}

static bool overlaps_claimed(const struct cw_explorer *explorer, struct cw_ptr structure)
{
	for (struct word_run run = words_of(structure); next_entry(&run);) {
		const uint64_t *bits = cw_table_get(&explorer->claimed, run.key);
		if (bits && *bits & run.mask)
			return true;
	}
	return false;
}

static void claim(struct cw_explorer *explorer, struct cw_ptr structure)
{
	for (struct word_run run = words_of(structure); next_entry(&run);) {
		uint64_t *bits = cw_table_get(&explorer->claimed, run.key);
		if (!bits) {
			bits = cw_arena_alloc(&explorer->arena, 1, sizeof *bits);
			cw_table_put(&explorer->claimed, run.key, bits);
		}
		*bits |= run.mask;
	}
}

static void report(const struct cw_explorer *explorer, struct cw_discovery found)
{
	const struct cw_type *type = found.structure.type;
	uint64_t addr = found.structure.addr;
	struct cw_extent extent = {.low = addr, .high = addr + type->size, .kind = CW_PLACE_STRUCTURE, .type = type};

	if (found.via)
		cw_extent_report(explorer->visitor, extent, "%s, from %s.%s", type->name, found.via->owner->name,
				 found.via->name);
	else
		cw_extent_report(explorer->visitor, extent, "%s", type->name);
}

/* If it is believed, `survey` has its leads. */
static bool is_believed(struct cw_explorer *explorer, struct cw_discovery found, struct survey *survey)
{
	bool is_vouched_for = !found.via;
	if (!is_vouched_for && overlaps_claimed(explorer, found.structure))
		return false;

	survey->leads.count = 0;
	survey->mapped = 0;
	survey->wild = 0;
	survey_part(survey, found.structure, NULL, 0);
	if (!is_vouched_for && survey->wild > survey->mapped)
		return false;
	return explorer->admit(explorer, found.structure, found.via);
}

void cw_explorer_run(struct cw_explorer *explorer, struct cw_job *job)
{
	struct survey survey = {.dump = explorer->runtime->dump};

	/* The queue grows meanwhile, and may move. */
	for (size_t next = 0; next < explorer->queue.count && !cw_job_cancelled(job); next++) {
		struct cw_discovery found = explorer->queue.items[next];
		if (!is_believed(explorer, found, &survey))
			continue;

		claim(explorer, found.structure);
		report(explorer, found);
		CW_EACH (lead, &survey.leads)
			cw_explorer_add(explorer, lead->structure, lead->via);
	}
	CW_VECTOR_DEINIT(&survey.leads);
}

void cw_explorer_deinit(struct cw_explorer *explorer)
{
	CW_VECTOR_DEINIT(&explorer->queue);
	cw_table_deinit(&explorer->seen);
	cw_table_deinit(&explorer->claimed);
	cw_arena_deinit(&explorer->arena);
}
