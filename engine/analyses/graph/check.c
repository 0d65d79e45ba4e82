#include "analyses/graph/check.h"

#include <inttypes.h>

#include "analyses/graph/referrers.h"
#include "base/limits.h"

struct checker {
	const struct cw_dominators *tree;
	struct cw_edge_reader reader;
	const struct cw_object *batch, *holder;
	uint64_t count;
	cw_referrers bad;
};

static bool is_dangling(const struct checker *checker, uint64_t target)
{
	return cw_number_of(checker->tree->numbering, target) == CW_NO_OBJECT;
}

static void check_edge(void *context, const struct cw_edge *edge)
{
	struct checker *checker = context;
	bool is_bad = is_dangling(checker, edge->target) && edge->via != CW_VIA_POSSIBLE_FRAME;
	if (is_bad && checker->count++ < CW_LIMIT_DAMAGE_REPORTS)
		CW_PUSH(&checker->bad, (struct cw_referrer){checker->holder->addr, *edge});
}

/* Only a holder with a bad target is read again, for the names of its edges. */
static void check_targets(void *context, const struct cw_target *targets, size_t count)
{
	struct checker *checker = context;
	for (const struct cw_target *target = targets; target < targets + count; target++) {
		const struct cw_object *holder = &checker->batch[target->tag];
		if (!CW_RARELY(is_dangling(checker, target->addr)) || holder == checker->holder)
			continue;
		checker->holder = holder;
		cw_edges_of(&checker->reader, holder, check_edge, checker);
	}
}

static bool is_surely_in_use(const struct cw_dominators *tree, uint32_t node)
{
	return node < tree->sure_end || (node >= tree->ends[CW_STRONG] && node < tree->ends[CW_SOFT]);
}

static void check_objects(void *checkers, unsigned worker, uint32_t first, const struct cw_object *objects,
			  size_t count)
{
	struct checker *checker = (struct checker *)checkers + worker;
	const struct cw_dominators *tree = checker->tree;

	/* Garbage has stale references, so it takes each run of objects that are in use. */
	for (size_t start = 0, end = 0; start < count; start = ++end) {
		while (end < count && is_surely_in_use(tree, tree->node_of[first + end]))
			end++;
		checker->batch = objects + start;
		checker->holder = NULL;
		cw_visit_targets_of(&checker->reader, checker->batch, end - start, check_targets, checker);
	}
}

static void __attribute__((format(printf, 4, 5)))
add(struct cw_findings *findings, uint64_t addr, bool is_error, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	CW_PUSH(&findings->list,
		(struct cw_finding){addr, is_error, cw_arena_vformat(&findings->arena, format, arguments)});
	va_end(arguments);
}

static void blame_array(struct cw_findings *findings, struct cw_runtime *runtime, const struct cw_object *array,
			const char *sign)
{
	CW_EACH (finding, &findings->list)
		if (finding->addr == array->addr)
			return;
	add(findings, array->addr, true, "the length of this %s, %" PRIu64 ", is probably wrong: %s",
	    array->class->name, cw_array_length(runtime->model, array->addr, CW_IGNORE_FAULT), sign);
}

static bool is_lost(const struct cw_census *census, uint64_t addr)
{
	CW_EACH (report, &census->damage.reports)
		if (addr - report->low < report->skipped)
			return true;
	const struct cw_census_chunk *chunk = cw_census_chunk_at(census, addr);
	return chunk && chunk->is_damaged && census->damage.count > census->damage.reports.count;
}

static void add_bad_reference(struct cw_findings *findings, const struct cw_census *census, uint64_t slot,
			      const char *holder, uint64_t target)
{
	struct cw_object inside, hidden;
	const struct cw_region *region = cw_heap_region_at(census->heap, target);
	if (is_lost(census, target))
		return;
	if (!cw_census_object_holding(census, target, &inside)) {
		add(findings, slot, true, "%s points to 0x%" PRIx64 ", %s", holder, target,
		    region ? "where the heap has no object" : "outside the heap");
		return;
	}
	add(findings, slot, true, "%s points to 0x%" PRIx64 ", %" PRIu64 " bytes into the %s at 0x%" PRIx64, holder,
	    target, target - inside.addr, inside.class->name, inside.addr);
	if (inside.class->element && cw_object_at(census->runtime->model, target, &hidden, CW_IGNORE_FAULT))
		blame_array(findings, census->runtime, &inside, "it covers an object that is in use");
}

static void add_damage(struct cw_findings *findings, const struct cw_census *census, const struct cw_dominators *tree)
{
	CW_EACH (report, &tree->wholeness.damage.reports) {
		/* Those are found again above, with their holders. */
		if (cw_is_dangling_report(report))
			continue;
		struct cw_object before;
		bool is_corrupt = report->fault.kind == CW_FAULT_CORRUPT;
		add(findings, report->skipped ? report->low : report->fault.addr, is_corrupt, "%s: %s%s%s",
		    report->where, cw_fault_words(&report->fault).text, report->skipped ? "; skipped " : "",
		    report->skipped ? cw_figure_bytes(report->skipped).text : "");
		if (!is_corrupt || !report->skipped || !cw_census_object_holding(census, report->low - 1, &before) ||
		    !before.class->element)
			continue;
		add(findings, before.addr, false,
		    "the walk breaks right after this %s, so its length of %" PRIu64 " may be wrong",
		    before.class->name, cw_array_length(census->runtime->model, before.addr, CW_IGNORE_FAULT));
	}
	findings->left_out += tree->wholeness.damage.count - tree->wholeness.damage.reports.count;
}

static void add_references(struct cw_findings *findings, const struct cw_census *census,
			   const struct cw_dominators *tree, struct checker *checkers)
{
	struct cw_text holder = {0};
	cw_referrers bad = {0};
	for (struct checker *checker = checkers; checker < checkers + census->runtime->workers; checker++) {
		CW_EACH (referrer, &checker->bad)
			CW_PUSH(&bad, *referrer);
		findings->left_out += checker->count;
		CW_VECTOR_DEINIT(&checker->bad);
		cw_edge_reader_deinit(&checker->reader);
	}
	CW_SORT_BY_FIRST(&bad);
	bad.count = CW_MIN(bad.count, CW_LIMIT_DAMAGE_REPORTS);
	findings->left_out -= bad.count;
	CW_EACH (referrer, &bad) {
		const struct cw_class *class = cw_object_class(census->runtime->model, referrer->from);
		cw_text_truncate(&holder, 0);
		cw_edge_name(&referrer->edge, &holder);
		cw_text_printf(&holder, " of the %s at 0x%" PRIx64, class ? class->name : "object", referrer->from);
		add_bad_reference(findings, census, referrer->edge.slot ? referrer->edge.slot : referrer->from,
				  holder.bytes, referrer->edge.target);
	}
	CW_EACH (root, &tree->edges->roots) {
		if (root->is_possible || root->strength ||
		    cw_number_of(tree->numbering, root->target) != CW_NO_OBJECT || is_lost(census, root->target))
			continue;
		if (findings->list.count >= 3 * (size_t)CW_LIMIT_DAMAGE_REPORTS) {
			findings->left_out++;
			continue;
		}
		cw_text_truncate(&holder, 0);
		cw_text_printf(&holder, "the root (%s) ", cw_root_kind_name(root->kind));
		cw_root_describe(census->runtime->model, root, &holder);
		add_bad_reference(findings, census, root->slot ? root->slot : root->target, holder.bytes, root->target);
	}
	CW_VECTOR_DEINIT(&bad);
	cw_text_deinit(&holder);
}

static int by_place(const void *left, const void *right)
{
	const struct cw_finding *a = left, *b = right;
	return a->addr != b->addr ? CW_ORDER(a->addr, b->addr) : strcmp(a->problem, b->problem);
}

bool cw_check_heap(struct cw_runtime *runtime, struct cw_findings *findings, struct cw_job *job, struct cw_error *error)
{
	const struct cw_dominators *tree = cw_dominators(runtime->model, job, error);
	if (!tree)
		return false;
	struct checker *checkers = cw_alloc(runtime->workers, sizeof *checkers);
	for (unsigned i = 0; i < runtime->workers; i++)
		checkers[i] = (struct checker){tree, {tree->edges}};
	bool is_done = cw_walk_numbered(tree->numbering->inventory, check_objects, checkers, "checking references", job,
					error);
	add_references(findings, cw_census_peek(runtime), tree, checkers);
	add_damage(findings, cw_census_peek(runtime), tree);

	/* Halfway through moving objects, a collector leaves just what damage would. */
	if (tree->numbering->inventory->unreliable)
		CW_EACH (finding, &findings->list)
			finding->is_error = false;
	cw_sort(findings->list.items, findings->list.count, sizeof *findings->list.items, by_place);
	free(checkers);
	return is_done;
}

void cw_findings_deinit(struct cw_findings *findings)
{
	CW_VECTOR_DEINIT(&findings->list);
	cw_arena_deinit(&findings->arena);
}
