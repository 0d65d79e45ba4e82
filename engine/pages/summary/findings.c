/* The findings of the verdict's detectors, each with its evidence. */
#include "pages/summary/summary.h"
#include "session/baseline.h"

static const char *label_of(const struct cw_finding *finding)
{
	static const char *const labels[] = {
		[CW_RANK_GROWTH] = "Growth", [CW_RANK_SHORTAGE] = "Ran out", [CW_RANK_CRASH] = "Crash",
		[CW_RANK_HANG] = "Hang",     [CW_RANK_STRAIN] = "Limit",     [CW_RANK_PILE_UP] = "Pile-up",
		[CW_RANK_LEAK] = "Leak",
	};
	return finding->label ? finding->label : labels[finding->rank];
}

/* The doubt is part of the sentence, so that it goes wherever that is copied. */
static const char *doubt_of(const struct cw_finding *finding)
{
	static const char *const doubts[] = {
		[CW_CERTAIN] = "", [CW_LIKELY] = " (likely)", [CW_POSSIBLE] = " (a guess)"};
	return doubts[finding->certainty];
}

static void link_row(struct cw_row *row, const char *link)
{
	if (link)
		cw_row_link(row, "%s", link);
}

static void add_finding(struct cw_summary *summary, const struct cw_finding *finding)
{
	enum cw_role role = finding->certainty == CW_CERTAIN ? CW_ROLE_WARNING : CW_ROLE_GUESS;
	link_row(cw_summary_line(summary, label_of(finding), role, "%s%s", finding->text, doubt_of(finding)),
		 finding->link);
	if (finding->link && !summary->page->screen.first_selected)
		summary->page->screen.first_selected = summary->page->rows.count - 1;

	cw_summary_key(summary, "finding", "%s%s", finding->text, doubt_of(finding));
	cw_summary_key(summary, "finding_certainty", "%s", cw_certainty_name(finding->certainty));
	cw_summary_key(summary, "finding_link", "%s", cw_or_empty(finding->link));

	for (unsigned i = 0; i < finding->evidence_count; i++) {
		const struct cw_evidence *evidence = &finding->evidence[i];
		link_row(cw_summary_line(summary, "", CW_ROLE_PLAIN, "%s", evidence->text), evidence->link);
		cw_summary_key(summary, "finding_evidence", "%s", evidence->text);
	}
}

void cw_summary_inquire(struct cw_summary *summary)
{
	/* The browser gets the slow findings from the follow-up; a script has only this one answer. */
	struct cw_request *request = summary->request;
	bool has_run_out = summary->verdict.cause.reason == CW_REASON_OUT_OF_MEMORY;
	summary->inquiry = (struct cw_inquiry){
		.model = request->model,
		.runtime = request->runtime,
		.verdict = &summary->verdict,
		.may_walk_heap = summary->is_full || (has_run_out && !request->is_browsing),
		.job = request->job,
	};

	if (cw_session_baseline_path(request->session) && (summary->is_full || !request->is_browsing)) {
		summary->inquiry.baseline =
			cw_session_comparison(request->session, request->job, &summary->why_no_baseline);
		summary->inquiry.may_walk_heap = true;
	}
	cw_inquire(&summary->inquiry);
}

/* So that an empty list is not taken for more than it is. */
static void add_extent(struct cw_summary *summary)
{
	const struct cw_inquiry *inquiry = &summary->inquiry;
	bool has_run_all = inquiry->may_walk_heap || !cw_model_has_java(inquiry->model);
	cw_summary_key(summary, "checks", "%s", has_run_all ? "all" : "quick");
	if (inquiry->findings.count)
		return;

	const char *extent = "none";
	if (!has_run_all && summary->request->is_browsing)
		extent = "none so far; searching the heap...";
	else if (!has_run_all)
		extent = "none from the quick checks; `summary --full` also searches the heap and native memory";
	summary->pending_heading = "";
	cw_summary_line(summary, "Findings", CW_ROLE_DIM, "%s", extent);
}

void cw_summary_add_findings(struct cw_summary *summary)
{
	const struct cw_inquiry *inquiry = &summary->inquiry;
	CW_EACH (finding, &inquiry->findings) {
		summary->pending_heading = "";
		add_finding(summary, *finding);
	}

	add_extent(summary);
	cw_summary_key(summary, "exhausted", "%s", cw_resource_name(inquiry->exhausted));
	cw_page_add_damage(summary->page, &inquiry->damage);
}
