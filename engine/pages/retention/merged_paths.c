/* The paths to all instances of a class, as one tree. */
#include "analyses/graph/merged_paths.h"

#include "pages/tables.h"

static void add_branch(struct cw_page *page, const struct cw_merged_branch *branch, uint64_t held)
{
	struct cw_row *row = cw_page_add_row(page);
	row->depth = branch->depth;
	row->flags = branch->instances < held / 10 ? CW_ROW_FOLDED : 0;
	cw_row_count(row, branch->instances);
	cw_row_integer(row, branch->depth);
	cw_row_printf(row, CW_ROLE_NAME, "%s%s", branch->depth ? "" : "root: ", branch->via);

	const struct cw_class *mirrored = cw_class_mirrored_by(page->session->model, branch->example);
	if (mirrored)
		cw_row_printf(row, CW_ROLE_TYPE, "class %s", mirrored->name);
	else
		cw_row_text(row, CW_ROLE_TYPE, branch->class->name);

	cw_row_address(row, branch->example);
	cw_row_link_object(row, branch->example);
}

static struct cw_page *run_paths(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"instances"}, {"depth", CW_COLUMN_SCRIPT},	{"via", CW_COLUMN_TREE},
		{"name"},      {"example", CW_COLUMN_OPTIONAL},
	};
	size_t count;
	const struct cw_class **classes = cw_argument_classes(request, request->arguments[0], &count);
	bool takes_weak = cw_request_option(request, "weak");
	CW_SCOPED(cw_merged_paths_deinit) struct cw_merged_paths merged = {0};
	if (!classes ||
	    !cw_merge_paths(request->model, classes, count, takes_weak, &merged, request->job, request->error))
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "paths to %s", cw_short_class_name(classes[0]->name));
	cw_page_add_line(page, CW_ROLE_HEADING, "%s of %s instances are held%s", cw_figure_count(merged.held).text,
			 cw_figure_count(merged.total).text, takes_weak ? "" : " strongly");
	CW_EACH (branch, &merged.branches)
		add_branch(page, branch, merged.held);

	if (cw_job_cancelled(request->job))
		cw_page_warn_partial(page, "merging was cancelled");
	if (merged.is_too_deep)
		cw_page_warn(page, "paths are shown to a depth of %d; instances further down count at that depth",
			     CW_MERGED_DEEPEST);
	if (merged.is_too_wide)
		cw_page_warn_partial(page,
				     "the tree stops at the limit of %s rows; "
				     "other instances count further up, or only in the total",
				     cw_figure_count(CW_MERGED_MOST_BRANCHES).text);
	cw_page_add_graph(page, merged.wholeness);
	return page;
}

const struct cw_command cw_merged_path_commands[] = {
	{"paths", "CLASS [--weak]", "Merge the paths to all instances of a class", run_paths, CW_SUBJECT_CLASS},
	{0},
};
