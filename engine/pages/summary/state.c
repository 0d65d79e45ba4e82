/* What the summary says of the heap, the collector and the search for deadlocks. */
#include "analyses/graph/leaks.h"
#include "analyses/threads/hangs.h"
#include "pages/summary/summary.h"
#include "vm/heap.h"

static struct cw_row *add_heap_size(struct cw_summary *summary, const struct cw_heap *heap)
{
	uint64_t committed = cw_heap_committed(heap), bytes = 0;
	CW_EACH (region, &heap->regions)
		bytes += region->high - region->low;

	struct cw_row *row = cw_summary_line(summary, "Heap", CW_ROLE_PLAIN, "%s in %s regions",
					     cw_figure_bytes(bytes).text, cw_figure_count(heap->regions.count).text);
	if (committed < bytes)
		cw_row_printf(row, CW_ROLE_PLAIN, ", of which %s is committed", cw_figure_bytes(committed).text);
	return row;
}

static struct cw_row *add_heap_use(struct cw_summary *summary, const struct cw_heap *heap,
				   const struct cw_inventory *inventory)
{
	struct cw_tally total = inventory->total;
	uint64_t capacity = CW_MAX(cw_heap_committed(heap), heap->capacity);
	struct cw_row *row = cw_summary_line(summary, "Heap", CW_ROLE_PLAIN, "%s%s in %s objects",
					     inventory->damage.count ? "at least " : "",
					     cw_figure_bytes(total.bytes).text, cw_figure_count(total.count).text);
	if (capacity) {
		cw_row_printf(row, CW_ROLE_PLAIN, ", of %s  ", cw_figure_bytes(capacity).text);
		cw_row_bar(row, total.bytes, capacity);
	}

	cw_summary_key(summary, "objects", "%" PRIu64, total.count);
	cw_summary_key(summary, "heap_used", "%" PRIu64, total.bytes);
	if (inventory->in_use)
		cw_summary_key(summary, "heap_fillers", "%" PRIu64, inventory->filler_bytes);
	cw_page_add_inventory(summary->page, inventory);
	return row;
}

static void add_no_suspect(struct cw_summary *summary, const char *reason)
{
	cw_row_link(cw_summary_line(summary, "Suspect", CW_ROLE_DIM, "%s", reason), "dominators");
}

/* A finding about a full heap has named the suspect already, and only scripts get it again. */
static void add_suspect(struct cw_summary *summary, bool is_in_finding)
{
	struct cw_error why = {0};
	const struct cw_leaks *leaks = cw_leaks(summary->request->model, summary->request->job, &why);
	if (!leaks) {
		add_no_suspect(summary, why.message);
		return;
	}

	/* From then on, the browser shows what each object retains. */
	if (summary->request->is_browsing)
		cw_dominators(summary->request->model, summary->request->job, NULL);

	cw_page_add_damage(summary->page, &leaks->wholeness->damage);
	if (cw_model_root_assumption(summary->request->model))
		cw_page_warn(summary->page, "%s", cw_model_root_assumption(summary->request->model));
	if (!leaks->list.count) {
		add_no_suspect(summary, "nothing holds a tenth of the heap");
		return;
	}

	CW_SCOPED(cw_text_deinit) struct cw_text sentence = {0};
	cw_suspect_describe(leaks, &leaks->list.items[0], &sentence);
	if (!is_in_finding)
		cw_row_link(cw_summary_line(summary, "Suspect", CW_ROLE_GUESS, "%s", sentence.bytes), "leaks");
	cw_summary_key(summary, "suspect", "%s", sentence.bytes);
}

static void add_heap(struct cw_summary *summary, const struct cw_heap *heap)
{
	struct cw_request *request = summary->request;
	bool is_exhausted = summary->inquiry.shortage && summary->inquiry.exhausted == CW_RESOURCE_HEAP;
	bool may_walk = summary->inquiry.may_walk_heap;
	struct cw_error why = {0};
	const struct cw_inventory *inventory = may_walk ? cw_inventory(request->model, request->job, &why) : NULL;

	/* A heap file was counted when it was read, and has no regions to fall back on. */
	bool is_memory = cw_model_is_memory(request->model);
	const struct cw_inventory *counts = is_memory ? inventory : cw_inventory_peek(request->model);
	struct cw_row *row = counts ? add_heap_use(summary, heap, counts) : add_heap_size(summary, heap);
	cw_row_link(row, is_memory && heap->unwalkable ? "regions" : "histogram");

	/* A PHD gives no cause, but is nearly always written for a full heap. */
	bool may_be_exhausted = is_exhausted || !cw_model_has_values(request->model);
	if (may_be_exhausted && inventory)
		add_suspect(summary, is_exhausted);
	else if (is_exhausted)
		add_no_suspect(summary, why.status ? why.message : "looking...");
	else if (may_be_exhausted)
		cw_row_link(cw_summary_line(summary, "Suspect", CW_ROLE_DIM, "`leaks` looks for one"), "leaks");
}

/* A heap file does not say who owns a monitor. */
static void add_blocked(struct cw_summary *summary, const struct cw_threads *threads)
{
	size_t blocked = 0;
	CW_EACH (thread, &threads->list)
		blocked += thread->state == CW_THREAD_BLOCKED;
	if (blocked > 1)
		cw_row_link(cw_summary_line(summary, "Blocked", CW_ROLE_GUESS,
					    "%s threads wait for monitors; only a core can tell if that is a deadlock",
					    cw_figure_count(blocked).text),
			    "threads");
}

static void add_deadlocks(struct cw_summary *summary)
{
	struct cw_model *model = summary->request->model;
	if (!cw_model_has_values(model)) {
		cw_summary_key(summary, "deadlocks", "%s", "");
		return;
	}

	const struct cw_threads *threads =
		cw_threads_for(summary->request, summary->page, summary->inquiry.may_walk_heap);
	const struct cw_hangs *hangs = cw_hangs(model, summary->inquiry.may_walk_heap, summary->request->job);
	if (!hangs)
		return;
	cw_summary_key(summary, "deadlocks", "%zu", hangs->deadlock_count);

	if (!cw_model_is_memory(model)) {
		cw_summary_key(summary, "deadlocks_among", "java.util.concurrent locks");
		if (!hangs->list.count)
			add_blocked(summary, threads);
		return;
	}

	bool has_all = cw_threads_are_all_listed(model) || threads != cw_threads(model);
	cw_summary_key(summary, "deadlocks_among", "%s", has_all ? "all threads" : "platform and mounted threads");
	if (!has_all && !summary->is_full)
		cw_page_warn(summary->page,
			     "unmounted virtual threads were not searched for deadlocks; `summary --full` does that");
}

static void add_collector(struct cw_summary *summary, const struct cw_heap *heap)
{
	if (heap->collection) {
		struct cw_row *row = cw_summary_line(summary, "Collector", CW_ROLE_WARNING,
						     "the dump was taken during %s", heap->collection);
		cw_row_link(row, "regions");
		cw_summary_key(summary, "collection", "in progress: %s", heap->collection);
	}
	if (heap->unwalkable)
		cw_page_warn(summary->page, "%s", heap->unwalkable);
	cw_page_add_damage(summary->page, &heap->damage);
}

void cw_summary_add_state(struct cw_summary *summary)
{
	const struct cw_heap *heap = cw_heap(summary->request->runtime);
	bool has_java = cw_model_has_java(summary->request->model);
	if (has_java)
		add_heap(summary, heap);

	summary->pending_heading = "Also found";
	add_deadlocks(summary);
	if (has_java && cw_model_is_memory(summary->request->model))
		add_collector(summary, heap);
}
