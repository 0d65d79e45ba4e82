/* What the summary says of the baseline, whether or not anything has grown enough to be a finding. */
#include "session/baseline.h"

#include "pages/retention/growth.h"
#include "pages/summary/summary.h"

static void add_totals(struct cw_summary *summary, const char *name, const struct cw_growth *growth)
{
	struct cw_row *row = cw_summary_line(
		summary, "Baseline", CW_ROLE_PLAIN, "since %s, the live heap went from %s to %s", name,
		cw_figure_bytes(growth->total[CW_BEFORE]).text, cw_figure_bytes(growth->total[CW_AFTER]).text);
	cw_row_link(row, "growth --by holder");
	cw_summary_key(summary, "heap_growth", "%" PRId64, cw_change(growth->total));
	cw_page_add_growth(summary->page, summary->inquiry.baseline, growth);
}

void cw_summary_add_baseline(struct cw_summary *summary)
{
	struct cw_request *request = summary->request;
	const char *path = cw_session_baseline_path(request->session);
	if (!path)
		return;

	cw_summary_key(summary, "baseline", "%s", path);
	if (!summary->inquiry.may_walk_heap) {
		cw_row_link(
			cw_summary_line(summary, "Baseline", CW_ROLE_DIM, "comparing with %s...", cw_base_name(path)),
			"growth --by holder");

		/* The cursor waits here, and moves to the finding when that comes. */
		if (!summary->page->screen.first_selected)
			summary->page->screen.first_selected = summary->page->rows.count - 1;
		return;
	}

	/* The heap has been walked, so the lines that follow may as well say all. */
	summary->is_full = true;

	struct cw_error *why = &summary->why_no_baseline;
	struct cw_comparison *comparison = summary->inquiry.baseline;
	const struct cw_growth *growth = comparison ? cw_growth(comparison, CW_BY_HOLDER, request->job, why) : NULL;
	if (growth)
		add_totals(summary, cw_base_name(path), growth);
	else
		cw_page_warn_partial(summary->page, "the heaps were not compared: %s", why->message);
}
