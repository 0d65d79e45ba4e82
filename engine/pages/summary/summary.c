/* The first screen: why the dump exists, the evidence, and what else was found. */
#include "pages/summary/summary.h"

void cw_summary_key(struct cw_summary *summary, const char *key, const char *format, ...)
{
	struct cw_row *row = cw_page_add_row(summary->page);
	row->flags = CW_ROW_SCRIPT;
	cw_row_text(row, CW_ROLE_NAME, key);

	va_list arguments;
	va_start(arguments, format);
	cw_row_text(row, CW_ROLE_PLAIN, cw_arena_vformat(row->arena, format, arguments));
	va_end(arguments);
}

static void add_pending_heading(struct cw_summary *summary)
{
	if (!summary->pending_heading)
		return;

	cw_page_add_line(summary->page, CW_ROLE_PLAIN, "%s", "");
	if (*summary->pending_heading)
		cw_page_add_line(summary->page, CW_ROLE_HEADING, "%s", summary->pending_heading);
	summary->pending_heading = NULL;
}

struct cw_row *cw_summary_line(struct cw_summary *summary, const char *label, enum cw_role role, const char *format,
			       ...)
{
	add_pending_heading(summary);
	struct cw_row *row = cw_page_add_line(summary->page, CW_ROLE_DIM, "%-10s", label);
	row->flags |= CW_ROW_HANGING;

	va_list arguments;
	va_start(arguments, format);
	cw_row_text(row, role, cw_arena_vformat(row->arena, format, arguments));
	va_end(arguments);
	return row;
}

/* The browser's status line has room for only one. */
static void repeat_warnings(struct cw_summary *summary)
{
	const struct cw_dump *dump = summary->request->session->dump;
	bool is_cut_off = dump->promised_size > dump->file_size;

	CW_EACH (warning, &summary->page->warnings)
		cw_row_link(cw_summary_line(summary, "Warning", CW_ROLE_WARNING, "%s", *warning),
			    is_cut_off ? "maps" : "check");
}

static struct cw_page *run_summary(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"key"}, {"value", CW_COLUMN_VALUE}};
	struct cw_page *page = CW_PAGE(request, columns, "summary");
	struct cw_summary summary = {.request = request, .page = page, .is_full = cw_request_option(request, "full")};
	if (!summary.is_full && cw_model_has_java(request->model))
		page->screen.follow_up = "summary --full";

	if (cw_summary_stands_in(&summary))
		return page;
	if (!cw_model_prepare(request->model, CW_READY_INDEXED, request->job, request->error)) {
		cw_page_destroy(page);
		return NULL;
	}

	cw_verdict_init(&summary.verdict, request->runtime);
	cw_summary_inquire(&summary);

	cw_summary_add_verdict(&summary);
	cw_summary_add_findings(&summary);
	cw_summary_add_cause(&summary);
	cw_summary_add_baseline(&summary);
	cw_summary_add_state(&summary);
	cw_summary_add_contention(&summary);
	if (cw_model_is_memory(request->model))
		cw_summary_add_identity(&summary);
	else
		cw_summary_add_heap_file(&summary);
	cw_summary_add_losses(&summary);
	cw_inquiry_deinit(&summary.inquiry);
	cw_verdict_deinit(&summary.verdict);

	if (cw_request_option(request, "wait"))
		page->command = "summary";
	if (request->is_browsing)
		repeat_warnings(&summary);
	return cw_request_finish(request, page);
}

const struct cw_command cw_summary_commands[] = {
	{"summary", "[--full] [--wait]", "Say why the dump exists, and what it is", run_summary,
	 .effect = CW_EFFECT_INDEX},
	{0},
};
