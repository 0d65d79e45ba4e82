#include "analyses/graph/check.h"

#include "pages/tables.h"

static struct cw_page *run_check(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"address"}, {"severity"}, {"problem"}};
	struct cw_findings findings = {0};
	struct cw_page *page = NULL;
	if (cw_needs_java(request, "heap") &&
	    cw_check_heap(request->runtime, &findings, request->job, request->error)) {
		const struct cw_inventory *inventory = cw_inventory_peek(request->model);
		page = CW_PAGE(request, columns, "check");
		page->screen.if_empty = cw_arena_format(&page->arena, "No faults in %s objects and the roots.",
							cw_figure_count(inventory->total.count).text);
		if (findings.list.count)
			cw_page_warn_partial(page, "the check has %s finding%s%s",
					     cw_figure_count(findings.list.count + findings.left_out).text,
					     findings.list.count + findings.left_out > 1 ? "s" : "",
					     findings.left_out ? "; only the first are listed" : "");
		cw_page_add_inventory(page, inventory);
	}
	for (size_t i = 0; page && i < findings.list.count; i++) {
		const struct cw_finding *finding = &findings.list.items[i];
		struct cw_row *row = cw_page_add_row(page);
		cw_row_address(row, finding->addr);
		cw_row_text(row, finding->is_error ? CW_ROLE_FAULT : CW_ROLE_WARNING,
			    finding->is_error ? "error" : "warning");
		cw_row_text(row, CW_ROLE_PLAIN, finding->problem);
		cw_row_link_address(row, finding->addr, NULL);
		row->hint = row->cells[2].text;
	}
	cw_findings_deinit(&findings);
	return page;
}

const struct cw_command cw_check_commands[] = {
	{"check", "", "Verify the heap's headers, sizes and references", run_check},
	{0},
};
