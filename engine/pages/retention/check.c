/* The findings of the checks of the heap and of malloc's blocks. */
#include "analyses/graph/check.h"

#include "base/limits.h"
#include "native/malloc/malloc.h"
#include "pages/tables.h"

static void add_finding(struct cw_page *page, const struct cw_finding *finding)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_address(row, finding->addr);
	if (finding->is_error)
		cw_row_text(row, CW_ROLE_FAULT, "error");
	else
		cw_row_text(row, CW_ROLE_WARNING, "warning");
	cw_row_text(row, CW_ROLE_PLAIN, finding->problem);

	/* A narrow pane cuts the problem short. */
	row->hint = cw_row_last_cell(row)->text;
	cw_row_link_address(row, finding->addr, NULL);
}

static void note_flaw(void *context, const struct cw_malloc_flaw *flaw)
{
	struct cw_findings *findings = context;
	if (findings->list.count >= 2 * CW_LIMIT_DAMAGE_REPORTS)
		findings->left_out++;
	else
		CW_PUSH(&findings->list, (struct cw_finding){flaw->addr, flaw->is_certain,
							     cw_arena_copy(&findings->arena, flaw->problem)});
}

/* Either may be NULL, if it was not checked. */
static const char *all_is_well(struct cw_page *page, const struct cw_inventory *inventory,
			       const struct cw_malloc *malloc)
{
	struct cw_figure objects = cw_figure_count(inventory ? inventory->total.count : 0);
	if (!malloc)
		return cw_arena_format(&page->arena, "No faults in %s objects and the roots.", objects.text);

	struct cw_figure blocks =
		cw_figure_count(malloc->total.counts[CW_BLOCK_USED] + malloc->total.counts[CW_BLOCK_CACHED] +
				malloc->total.counts[CW_BLOCK_FREE]);
	if (!inventory)
		return cw_arena_format(&page->arena, "No faults in %s malloc blocks.", blocks.text);
	return cw_arena_format(&page->arena, "No faults in %s objects and the roots, nor in %s malloc blocks.",
			       objects.text, blocks.text);
}

static struct cw_page *run_check(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"address"}, {"severity"}, {"problem"}};
	const struct cw_malloc *malloc = cw_malloc(request->runtime, request->job, request->error);
	if (!malloc)
		return NULL;

	CW_SCOPED(cw_findings_deinit) struct cw_findings findings = {0};
	bool has_only_malloc =
		!malloc->not_walked && !cw_model_has_java(request->model) && !request->runtime->vm_is_lost;
	if (!has_only_malloc && (!cw_needs_java(request, "heap") ||
				 !cw_check_heap(request->runtime, &findings, request->job, request->error)))
		return NULL;
	cw_malloc_check(malloc, note_flaw, &findings, request->job);
	findings.left_out += malloc->flaw_count - malloc->flaws.count;

	const struct cw_inventory *inventory = has_only_malloc ? NULL : cw_inventory_peek(request->model);
	struct cw_page *page = CW_PAGE(request, columns, "check");
	page->screen.if_empty = all_is_well(page, inventory, malloc->not_walked ? NULL : malloc);
	CW_EACH (finding, &findings.list)
		add_finding(page, finding);

	uint64_t total = findings.list.count + findings.left_out;
	if (findings.list.count)
		cw_page_warn_partial(page, "the check has %s finding%s%s", cw_figure_count(total).text,
				     total > 1 ? "s" : "", findings.left_out ? "; only the first are listed" : "");
	if (inventory)
		cw_page_add_inventory(page, inventory);
	return cw_request_finish(request, page);
}

const struct cw_command cw_check_commands[] = {
	{"check", "", "Verify the heap's objects and references, and malloc's blocks", run_check},
	{0},
};
