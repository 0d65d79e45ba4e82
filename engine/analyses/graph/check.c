#include "analyses/graph/check.h"

#include <inttypes.h>

#include "analyses/graph/referrers.h"
#include "base/limits.h"
#include "base/scope.h"

/* What is being checked. */
struct heap {
	struct cw_model *model;
	const struct cw_inventory *inventory;
	const struct cw_census *census; /* NULL unless the dump holds a VM's memory */
};

/* One thread's search for references that lead to no object. */
struct checker {
	const struct cw_dominators *tree;
	struct cw_edge_reader reader;
	const struct cw_object *batch, *holder;
	uint64_t bad_count;
	cw_referrers bad; /* the first of them */
};

static bool is_dangling(const struct checker *checker, uint64_t target)
{
	return cw_number_of(checker->tree->numbering, target) == CW_NO_OBJECT &&
	       !cw_model_may_omit(checker->tree->edges->model, target);
}

static void check_edge(void *context, const struct cw_edge *edge)
{
	struct checker *checker = context;
	if (!is_dangling(checker, edge->target) || edge->via == CW_VIA_POSSIBLE_FRAME)
		return;

	checker->bad_count++;
	if (checker->bad.count < CW_LIMIT_DAMAGE_REPORTS)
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
add_finding(struct cw_findings *findings, uint64_t addr, bool is_error, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	CW_PUSH(&findings->list,
		(struct cw_finding){addr, is_error, cw_arena_vformat(&findings->arena, format, arguments)});
	va_end(arguments);
}

static void blame_array(struct cw_findings *findings, struct cw_model *model, const struct cw_object *array,
			const char *sign)
{
	CW_EACH (finding, &findings->list)
		if (finding->addr == array->addr)
			return;

	add_finding(findings, array->addr, true, "the length of this %s, %" PRIu64 ", is probably wrong: %s",
		    array->class->name, cw_array_length(model, array->addr, CW_IGNORE_FAULT), sign);
}

/* Whether the walk passed over the address, which has been reported already. */
static bool is_lost(const struct heap *heap, uint64_t addr)
{
	const struct cw_census *census = heap->census;
	if (!census)
		return heap->inventory->damage.count || cw_model_may_omit(heap->model, addr);

	CW_EACH (report, &census->damage.reports)
		if (addr - report->low < report->skipped)
			return true;

	bool log_is_incomplete = census->damage.count > census->damage.reports.count;
	const struct cw_census_chunk *chunk = cw_census_chunk_at(census, addr);
	return log_is_incomplete && chunk && chunk->is_damaged;
}

static void add_bad_reference(struct cw_findings *findings, const struct heap *heap, uint64_t slot, const char *holder,
			      uint64_t target)
{
	struct cw_object inside, hidden;
	bool is_outside = heap->census && !cw_heap_region_at(heap->census->heap, target);
	if (is_lost(heap, target))
		return;

	if (!cw_inventory_object_holding(heap->inventory, target, &inside)) {
		add_finding(findings, slot, true, "%s points to 0x%" PRIx64 ", %s", holder, target,
			    is_outside ? "outside the heap" : "where the heap has no object");
		return;
	}

	add_finding(findings, slot, true, "%s points to 0x%" PRIx64 ", %" PRIu64 " bytes into the %s at 0x%" PRIx64,
		    holder, target, target - inside.addr, inside.class->name, inside.addr);
	if (inside.class->element && cw_object_at(heap->model, target, &hidden, CW_IGNORE_FAULT))
		blame_array(findings, heap->model, &inside, "it covers an object that is in use");
}

/* An array whose length is wrong sends the walk astray, so the damage seems to start where it ends. */
static void suspect_array_before(struct cw_findings *findings, const struct heap *heap, uint64_t addr)
{
	struct cw_object before;
	if (!cw_inventory_object_holding(heap->inventory, addr - 1, &before) || !before.class->element)
		return;

	uint64_t length = cw_array_length(heap->model, before.addr, CW_IGNORE_FAULT);
	add_finding(findings, before.addr, false,
		    "the walk breaks right after this %s, so its length of %" PRIu64 " may be wrong",
		    before.class->name, length);
}

static void add_report(struct cw_findings *findings, const struct heap *heap, const struct cw_damage *report)
{
	bool is_corrupt = report->fault.kind == CW_FAULT_CORRUPT;
	struct cw_fault_words cause = cw_fault_words(&report->fault);
	if (!report->skipped) {
		add_finding(findings, report->fault.addr, is_corrupt, "%s: %s", report->where, cause.text);
		return;
	}

	add_finding(findings, report->low, is_corrupt, "%s: %s; skipped %s", report->where, cause.text,
		    cw_figure_bytes(report->skipped).text);
	if (is_corrupt)
		suspect_array_before(findings, heap, report->low);
}

static void add_damage(struct cw_findings *findings, const struct heap *heap, const struct cw_damage_log *damage)
{
	/* Dangling references are found again, with their holders. */
	CW_EACH (report, &damage->reports)
		if (!cw_is_dangling_report(report))
			add_report(findings, heap, report);
	findings->left_out += damage->count - damage->reports.count;
}

static void add_bad_edge(struct cw_findings *findings, const struct heap *heap, const struct cw_referrer *bad)
{
	const struct cw_class *class = cw_object_class(heap->model, bad->from);
	CW_SCOPED(cw_text_deinit) struct cw_text holder = {0};
	cw_edge_name(&bad->edge, &holder);
	cw_text_printf(&holder, " of the %s at 0x%" PRIx64, class ? class->name : "object", bad->from);

	add_bad_reference(findings, heap, bad->edge.slot ? bad->edge.slot : bad->from, holder.bytes, bad->edge.target);
}

/* The first by address, so that the answer is the same for any number of threads. */
static void add_bad_edges(struct cw_findings *findings, const struct heap *heap, const struct checker *checkers,
			  unsigned workers)
{
	CW_SCOPED_MEMORY cw_referrers bad = {0};
	uint64_t total = 0;
	for (unsigned i = 0; i < workers; i++) {
		CW_EACH (referrer, &checkers[i].bad)
			CW_PUSH(&bad, *referrer);
		total += checkers[i].bad_count;
	}

	CW_SORT_BY_FIRST(&bad);
	bad.count = CW_MIN(bad.count, CW_LIMIT_DAMAGE_REPORTS);
	findings->left_out += total - bad.count;
	CW_EACH (referrer, &bad)
		add_bad_edge(findings, heap, referrer);
}

static void add_bad_roots(struct cw_findings *findings, const struct heap *heap, const struct cw_dominators *tree)
{
	/* A bad edge gives up to two findings, and roots get a share of the same size. */
	enum { MOST_FINDINGS = 3 * CW_LIMIT_DAMAGE_REPORTS };
	CW_EACH (root, &tree->edges->roots) {
		bool must_be_object = !root->is_possible && root->strength == CW_STRONG;
		bool is_object = cw_number_of(tree->numbering, root->target) != CW_NO_OBJECT;
		if (!must_be_object || is_object || is_lost(heap, root->target))
			continue;
		if (findings->list.count >= MOST_FINDINGS) {
			findings->left_out++;
			continue;
		}

		CW_SCOPED(cw_text_deinit) struct cw_text holder = {0};
		cw_text_printf(&holder, "the root (%s) ", cw_root_kind_name(root->kind));
		cw_root_describe(heap->model, root, &holder);
		add_bad_reference(findings, heap, root->slot ? root->slot : root->target, holder.bytes, root->target);
	}
}

static bool check_edges(struct cw_findings *findings, const struct heap *heap, const struct cw_dominators *tree,
			struct cw_job *job, struct cw_error *error)
{
	unsigned workers = cw_model_workers(tree->edges->model);
	CW_SCOPED_MEMORY struct checker *checkers = cw_alloc(workers, sizeof *checkers);
	for (unsigned i = 0; i < workers; i++)
		checkers[i] = (struct checker){.tree = tree, .reader.edges = tree->edges};

	bool is_done = cw_walk_numbered(tree->numbering->inventory, check_objects, checkers, "checking references", job,
					error);
	add_bad_edges(findings, heap, checkers, workers);

	for (unsigned i = 0; i < workers; i++) {
		CW_VECTOR_DEINIT(&checkers[i].bad);
		cw_edge_reader_deinit(&checkers[i].reader);
	}
	return is_done;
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

	const struct heap *heap = &(struct heap){runtime->model, tree->numbering->inventory, cw_census_peek(runtime)};
	if (!check_edges(findings, heap, tree, job, error))
		return false;
	add_bad_roots(findings, heap, tree);
	add_damage(findings, heap, &tree->wholeness.damage);

	/* Halfway through moving objects, a collector leaves just what damage would. */
	if (tree->numbering->inventory->unreliable)
		CW_EACH (finding, &findings->list)
			finding->is_error = false;

	cw_sort(findings->list.items, findings->list.count, sizeof *findings->list.items, by_place);
	return true;
}

void cw_findings_deinit(struct cw_findings *findings)
{
	CW_VECTOR_DEINIT(&findings->list);
	cw_arena_deinit(&findings->arena);
}
