/* The list of roots. */
#include "pages/retention/holders.h"

static void fill_root(void *data, uint64_t index, struct cw_row *row)
{
	const struct cw_root *roots = data;
	const struct cw_root *root = &roots[index];

	cw_row_address(row, root->target);
	cw_row_text(row, CW_ROLE_NAME, cw_root_kind_name(root->kind));
	cw_row_text(row, root->strength == CW_STRONG ? CW_ROLE_PLAIN : CW_ROLE_DIM, cw_strength_name(root->strength));
	cw_row_text(row, root->is_possible ? CW_ROLE_GUESS : CW_ROLE_PLAIN, cw_root_words(row, root));
	cw_row_address(row, root->slot);
	cw_row_preview(row, root->target);
	cw_row_link_object(row, root->target);
}

static struct cw_page *run_roots(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"target"},
		{"kind"},
		{"strength", CW_COLUMN_OPTIONAL},
		{"holder", CW_COLUMN_MAIN},
		{"slot", CW_COLUMN_SCRIPT},
		{"preview", CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL, "object"},
	};
	const struct cw_edges *edges = cw_edges(request->model, request->job, request->error);
	if (!edges)
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "roots");
	page->supply = (struct cw_row_supply){
		.count = edges->roots.count, .fill = fill_root, .data = edges->roots.items, .is_shareable = true};

	if (edges->possible_roots)
		cw_page_warn(page, "%s roots were read conservatively, and may be no references",
			     cw_figure_count(edges->possible_roots).text);
	cw_page_add_damage(page, &edges->damage);
	if (cw_model_root_assumption(request->model))
		cw_page_warn(page, "%s", cw_model_root_assumption(request->model));
	return page;
}

const struct cw_command cw_root_commands[] = {
	{"roots", "", "List the roots, with their strength and holder", run_roots},
	{0},
};
