/* Findings: their sums by class and holder, and the choice of the largest. */
#include "analyses/waste/survey.h"

struct tally {
	struct cw_waste_finding finding;
	uint32_t holder;
	uint64_t example_waste;
};

/* The example is the most wasteful, and of those the lowest, however the threads shared the work. */
static void add_to(struct cw_waste_worker *worker, const struct tally *more)
{
	const struct cw_waste_finding *found = &more->finding;
	uint64_t key = (uint64_t)more->holder << 32 | (found->class->index * CW_WASTE_KINDS + found->kind + 1);
	struct tally *tally = cw_table_get(&worker->findings, key);
	if (!tally) {
		cw_table_put(&worker->findings, key, cw_arena_clone(&worker->arena, more, 1, sizeof *more));
		return;
	}

	tally->finding.count += found->count;
	tally->finding.wasted += found->wasted;
	bool is_as_large = more->example_waste == tally->example_waste;
	if (more->example_waste > tally->example_waste || (is_as_large && found->example < tally->finding.example)) {
		tally->example_waste = more->example_waste;
		tally->finding.example = found->example;
	}
}

void cw_waste_tally(const struct cw_waste_visit *visit, enum cw_waste_kind kind, uint64_t wasted)
{
	if (!wasted)
		return;

	const struct cw_object *object = visit->object;
	struct tally one = {
		.finding =
			{.kind = kind, .class = object->class, .count = 1, .wasted = wasted, .example = object->addr},
		.holder = cw_waste_holder_of(visit->survey, visit->number),
		.example_waste = wasted,
	};
	add_to(visit->worker, &one);
}

void cw_waste_gather_tallies(struct cw_waste_survey *survey)
{
	for (unsigned worker = 1; worker < cw_model_workers(survey->model); worker++) {
		const struct cw_table *table = &survey->workers[worker].findings;
		for (size_t i = 0; i < table->capacity; i++)
			if (table->entries[i].key)
				add_to(&survey->workers[0], table->entries[i].value);
	}

	const struct cw_table *all = &survey->workers[0].findings;
	for (size_t i = 0; i < all->capacity; i++) {
		struct tally *tally = all->entries[i].value;
		if (!tally)
			continue;
		tally->finding.held_by =
			cw_arena_copy(&survey->result->arena, survey->holder_names.items[tally->holder]);
		cw_waste_offer(survey->result, tally->finding);
	}
}

static int largest_first(const void *a, const void *b)
{
	const struct cw_waste_finding *x = a, *y = b;

	if (x->wasted != y->wasted)
		return CW_ORDER(y->wasted, x->wasted);
	return x->example != y->example ? CW_ORDER(x->example, y->example) : CW_ORDER(x->kind, y->kind);
}

void cw_waste_trim(struct cw_waste *waste)
{
	size_t of_kind[CW_WASTE_KINDS] = {0};
	size_t kept = 0;

	cw_sort(waste->findings.items, waste->findings.count, sizeof *waste->findings.items, largest_first);
	CW_EACH (finding, &waste->findings) {
		if (of_kind[finding->kind] == CW_WASTE_FINDINGS_KEPT)
			continue;
		waste->findings.items[kept++] = *finding;
		if (++of_kind[finding->kind] == CW_WASTE_FINDINGS_KEPT)
			waste->totals[finding->kind].least_kept = finding->wasted;
	}
	waste->findings.count = kept;
}

void cw_waste_offer(struct cw_waste *waste, struct cw_waste_finding finding)
{
	enum { MOST_UNSORTED = 4 * CW_WASTE_KINDS * CW_WASTE_FINDINGS_KEPT };
	struct cw_waste_total *total = &waste->totals[finding.kind];
	total->findings++;
	total->count += finding.count;
	total->wasted += finding.wasted;
	if (finding.wasted <= total->least_kept)
		return;

	CW_PUSH(&waste->findings, finding);
	if (waste->findings.count > MOST_UNSORTED)
		cw_waste_trim(waste);
}
