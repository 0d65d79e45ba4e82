/*
 * The file has no roots. The JDK's loaders and their classes are roots in any JVM. As for what they do not reach, the
 * VM collects before it writes a dump (the agent's "prepwalk" and "compact"), so a stack or the VM itself must hold it.
 * The fewest objects that reach all of that are assumed to be roots: those that nothing refers to, and one of each
 * cycle that nothing leads into.
 */
#include "base/flat.h"
#include "heapfile/phd/contents.h"

static const char kept_name[] = "roots";

void cw_phd_visit_roots(struct cw_model *model, const struct cw_root_visitor *visitor, struct cw_damage_log *damage)
{
	cw_heap_file_visit_permanent(model, visitor);
	const struct cw_record_index *index = cw_record_index(model->state, CW_IGNORE_FAULT);
	if (index)
		cw_record_index_note_repeats(index, damage);
}

/*
 * A search starts from each object that none before has reached, and so makes it a candidate. Only a later candidate
 * can reach an earlier one, so the same again in the reverse order leaves just those that none reaches.
 */
enum mark {
	REACHED = 1 << 30,
	REACHED_AGAIN = 1 << 29,
	CANDIDATE = 1 << 28,
	CLASS_INDEX = CANDIDATE - 1,
};
enum { HOLDERS_AT_ONCE = 128 };

struct search {
	const struct cw_numbering *numbering;
	struct cw_edge_reader reader;
	uint32_t *marks; /* by number */
	bool *is_likely; /* by class: such an object is the one that stands for its cycle */

	uint32_t sets; /* the marks that the search under way leaves, and stops at */
	CW_VECTOR(struct cw_holder) waiting;
	uint32_t next_number;
	bool lacks_memory;
	struct cw_job *job;
};

CW_HOT void reach(struct search *search, uint64_t addr, uint32_t number)
{
	if (number == CW_NO_OBJECT || search->marks[number] & search->sets)
		return;

	search->marks[number] |= search->sets;
	struct cw_holder holder = {.addr = addr, .class_index = search->marks[number] & CLASS_INDEX};
	if (cw_plan_has_edges(&search->reader.edges->plans[holder.class_index]))
		search->lacks_memory |= !CW_TRY_PUSH(&search->waiting, holder);
}

/* What a weak reference still leads to after a collection has some other holder. */
static void reach_targets(void *context, const struct cw_target *targets, size_t count)
{
	struct search *search = context;
	for (const struct cw_target *target = targets; target < targets + count; target++)
		if (target->strength <= CW_SOFT)
			reach(search, target->addr, cw_number_of(search->numbering, target->addr));
}

static void search_from(struct search *search, uint64_t addr, uint32_t number)
{
	reach(search, addr, number);
	while (search->waiting.count && !cw_job_cancelled(search->job)) {
		struct cw_holder holders[HOLDERS_AT_ONCE];
		size_t count = CW_MIN(search->waiting.count, HOLDERS_AT_ONCE);
		search->waiting.count -= count;
		memcpy(holders, search->waiting.items + search->waiting.count, count * sizeof *holders);
		cw_visit_targets(&search->reader, holders, count, reach_targets, search);
	}
}

static void note_classes(void *context, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	(void)worker;
	uint32_t *marks = context;
	for (size_t i = 0; i < count; i++)
		marks[first + i] = objects[i].class->index;
}

static void nominate(struct search *search, uint64_t addr, uint32_t number)
{
	search->marks[number] |= CANDIDATE;
	search_from(search, addr, number);
}

static void nominate_batch(void *context, const struct cw_object *objects, size_t count)
{
	struct search *search = context;
	for (size_t i = 0; i < count; i++, search->next_number++)
		if (!(search->marks[search->next_number] & REACHED))
			nominate(search, objects[i].addr, search->next_number);
}

/* Most chunks have been, and need not be read. */
static bool is_all_reached(const struct search *search, const struct cw_chunk *chunk)
{
	uint32_t common = REACHED;
	for (uint64_t number = chunk->first; number < CW_MIN(chunk->first + chunk->count, search->numbering->count);
	     number++)
		common &= search->marks[number];
	return common;
}

static void find_candidates(struct search *search)
{
	const struct cw_numbering *numbering = search->numbering;
	search->sets = REACHED;
	for (uint32_t number = 0; number < numbering->count; number++)
		if (!(search->marks[number] & REACHED) && search->is_likely[search->marks[number] & CLASS_INDEX])
			nominate(search, cw_address_of(numbering, number), number);

	for (size_t i = 0; i < numbering->inventory->chunks.count && !cw_job_cancelled(search->job); i++) {
		const struct cw_chunk *chunk = &numbering->inventory->chunks.items[i];
		search->next_number = chunk->first;
		if (!is_all_reached(search, chunk))
			cw_inventory_walk(numbering->inventory, i, nominate_batch, search);
		cw_job_advance(search->job, 1);
	}
}

static void confirm_candidates(struct search *search, bool are_likely, cw_addresses *roots)
{
	search->sets = REACHED_AGAIN;
	for (uint32_t number = search->numbering->count; number--;) {
		uint32_t mark = search->marks[number];
		if ((mark & (CANDIDATE | REACHED_AGAIN)) != CANDIDATE ||
		    search->is_likely[mark & CLASS_INDEX] != are_likely)
			continue;

		uint64_t addr = cw_address_of(search->numbering, number);
		search->lacks_memory |= !CW_TRY_PUSH(roots, addr);
		search_from(search, addr, number);
	}
}

static void search_all(struct search *search, cw_addresses *roots)
{
	const struct cw_edges *edges = search->reader.edges;
	const struct cw_classes *classes = cw_classes(edges->model);
	search->is_likely = cw_alloc(classes->count, sizeof *search->is_likely);
	for (size_t i = 0; i < classes->count; i++)
		search->is_likely[i] = cw_class_extends(classes->list[i], "java.lang.Thread") ||
				       cw_class_extends(classes->list[i], "java.lang.ClassLoader");

	cw_job_stage(search->job, "looking for roots", search->numbering->inventory->chunks.count);
	search->sets = REACHED | REACHED_AGAIN;
	CW_EACH (root, &edges->roots)
		search_from(search, root->target, cw_number_of(search->numbering, root->target));

	find_candidates(search);
	confirm_candidates(search, false, roots);
	confirm_candidates(search, true, roots);
	free(search->is_likely);
}

static bool find_roots(const struct cw_edges *edges, cw_addresses *roots, struct cw_job *job, struct cw_error *error)
{
	struct search search = {.numbering = cw_numbering(edges->model, job, error), .reader.edges = edges, .job = job};
	if (!search.numbering)
		return false;

	size_t size = search.numbering->count * sizeof *search.marks;
	search.marks = cw_flat_alloc(size, size, error);
	bool has_marks = search.marks && cw_walk_numbered(search.numbering->inventory, note_classes, search.marks,
							  "reading classes", job, error);
	if (has_marks)
		search_all(&search, roots);

	cw_flat_free(search.marks);
	cw_edge_reader_deinit(&search.reader);
	CW_VECTOR_DEINIT(&search.waiting);
	if (search.lacks_memory)
		return cw_error_no_memory(error, "the search for roots");
	return has_marks && cw_job_goes_on(job, error);
}

static bool add_roots(struct cw_edges *edges, struct cw_kept_array found, struct cw_error *error)
{
	const uint64_t *targets = found.items;
	size_t count = found.size / sizeof *targets;
	if (!CW_TRY_RESERVE(&edges->roots, count))
		return cw_error_no_memory(error, "the list of roots");

	while (count--)
		CW_PUSH(&edges->roots, (struct cw_root){.target = targets[count], .kind = CW_ROOT_ASSUMED});
	return true;
}

bool cw_phd_assume_roots(struct cw_edges *edges, struct cw_job *job, struct cw_error *error)
{
	const struct cw_index_cache *cache = edges->model->index_cache;
	struct cw_kept_index kept = {0};
	cw_addresses roots = {0};

	bool has_roots = cw_index_cache_load(cache, kept_name, &kept);
	if (!has_roots && find_roots(edges, &roots, job, error)) {
		has_roots = true;
		kept.arrays[0] = CW_KEPT_VECTOR(&roots);
		cw_index_cache_keep(cache, kept_name, &kept);
	}

	bool is_done = has_roots && add_roots(edges, kept.arrays[0], error);
	cw_kept_index_deinit(&kept);
	CW_VECTOR_DEINIT(&roots);
	return is_done;
}
