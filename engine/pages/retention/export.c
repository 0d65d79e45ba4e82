/* The heap, written for other tools. */
#include "analyses/hprof/hprof.h"
#include "pages/tables.h"

static struct cw_page *run_export(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"file"},	{"bytes"}, {"objects"},
						   {"classes"}, {"roots"}, {"threads"}};
	struct cw_hprof_totals totals = {0};
	struct cw_new_file file;
	struct cw_page *page = NULL;
	if (strcasecmp(request->arguments[0], "hprof") != 0)
		return cw_request_fail(request, CW_USAGE, "the only format is hprof, not %s", request->arguments[0]);
	if (!cw_needs_java(request, "heap") || !cw_request_new_file(request, request->arguments[1], &file))
		return NULL;
	if (!cw_hprof_write(request->model, file.stream, &totals, request->job, request->error)) {
		cw_new_file_abandon(&file);
	} else if (cw_new_file_commit(&file, request->error)) {
		page = CW_PAGE(request, columns, "export");
		cw_page_has_written(page, request->arguments[1]);
		struct cw_row *row = cw_page_add_row(page);
		cw_row_text(row, CW_ROLE_NAME, request->arguments[1]);
		cw_row_bytes(row, totals.bytes);
		cw_row_count(row, totals.objects);
		cw_row_count(row, totals.classes);
		cw_row_count(row, totals.roots);
		cw_row_count(row, totals.threads);
		cw_page_add_graph(page, &totals.wholeness);
	}
	cw_wholeness_deinit(&totals.wholeness);
	return page;
}

const struct cw_command cw_export_commands[] = {
	{"export", "FORMAT FILE [--overwrite]", "Write the heap for other tools; the format is hprof", run_export,
	 .effect = CW_EFFECT_FILE},
	{0},
};
