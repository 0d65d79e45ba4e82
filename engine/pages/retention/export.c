/* The heap, or a piece of it, written for other tools. */
#include "analyses/hprof/hprof.h"
#include "model/traits.h"
#include "pages/exports/exports.h"
#include "pages/tables.h"

static bool write_file(struct cw_request *request, const char *path, struct cw_hprof_totals *totals)
{
	struct cw_new_file file;
	if (!cw_request_new_file(request, path, &file))
		return false;

	enum cw_hprof_detail detail = cw_request_option(request, "redact") ? CW_HPROF_REDACTED : CW_HPROF_IN_FULL;
	if (cw_hprof_write(request->model, detail, file.stream, totals, request->job, request->error))
		return cw_new_file_commit(&file, request->error);
	cw_new_file_abandon(&file);
	return false;
}

static struct cw_page *export_heap(struct cw_request *request, const char *path)
{
	static const struct cw_column columns[] = {
		{"file"}, {"bytes"}, {"objects"}, {"classes"}, {"roots"}, {"threads"},
	};
	CW_SCOPED(cw_hprof_totals_deinit) struct cw_hprof_totals totals = {0};
	if (!cw_needs_java(request, "heap") || !write_file(request, path, &totals))
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "export");
	cw_page_has_written(page, path);
	cw_page_add_graph(page, &totals.wholeness);
	if (!cw_model_has_values(request->model))
		cw_page_warn(page, "this dump has no fields or values: references are written as ref1, ref2 and so on, "
				   "or at the start of their array, and all else as zero");

	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_NAME, path);
	cw_row_bytes(row, totals.bytes);
	cw_row_count(row, totals.objects);
	cw_row_count(row, totals.classes);
	cw_row_count(row, totals.roots);
	cw_row_count(row, totals.threads);
	return page;
}

static struct cw_page *run_export(struct cw_request *request)
{
	const char *format = request->arguments[0], *path = request->arguments[1];
	const char *subject = cw_request_option(request, "of");

	if (strcasecmp(format, "hprof") == 0)
		return subject ? cw_request_fail(request, CW_USAGE,
						 "`export hprof` writes the whole heap, and takes no --of")
			       : export_heap(request, path);

	bool is_class = strcasecmp(format, "class") == 0;
	if (!is_class && strcasecmp(format, "bytes") != 0)
		return cw_request_fail(request, CW_USAGE, "the formats are hprof, class and bytes, not %s", format);
	if (cw_request_option(request, "redact"))
		return cw_request_fail(request, CW_USAGE, "only `export hprof` takes --redact");
	if (!subject)
		return cw_request_fail(request, CW_USAGE, "`export %s` needs --of %s", format,
				       is_class ? "CLASS" : "ADDR");
	return is_class ? cw_export_class(request, path, subject) : cw_export_bytes(request, path, subject);
}

const struct cw_command cw_export_commands[] = {
	{"export", "FORMAT FILE [--of WHAT] [--redact] [--overwrite]",
	 "Write the heap as hprof, a class as class, or an array, string or buffer as bytes", run_export,
	 .effect = CW_EFFECT_FILE},
	{0},
};
