/* The findings of the heap check. */
#include "analyses/graph/check.h"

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

static struct cw_page *run_check(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"address"}, {"severity"}, {"problem"}};
	CW_SCOPED(cw_findings_deinit) struct cw_findings findings = {0};
	if (!cw_needs_java(request, "heap") ||
	    !cw_check_heap(request->runtime, &findings, request->job, request->error))
		return NULL;

	const struct cw_inventory *inventory = cw_inventory_peek(request->model);
	struct cw_page *page = CW_PAGE(request, columns, "check");
	page->screen.if_empty = cw_arena_format(&page->arena, "No faults in %s objects and the roots.",
						cw_figure_count(inventory->total.count).text);
	CW_EACH (finding, &findings.list)
		add_finding(page, finding);

	uint64_t total = findings.list.count + findings.left_out;
	if (findings.list.count)
		cw_page_warn_partial(page, "the check has %s finding%s%s", cw_figure_count(total).text,
				     total > 1 ? "s" : "", findings.left_out ? "; only the first are listed" : "");
	cw_page_add_inventory(page, inventory);
	return page;
}

const struct cw_command cw_check_commands[] = {
	{"check", "", "Verify the heap's headers, sizes and references", run_check},
	{0},
};
