/* What live objects waste: a total for each kind, and the largest findings. */
#include "analyses/waste/waste.h"

#include "pages/tables.h"

enum { EVERY_KIND = -1 };

static void add_totals(struct cw_page *page, const struct cw_waste *waste, int only)
{
	uint64_t wasted = 0;
	for (int kind = 0; kind < CW_WASTE_KINDS; kind++)
		if (only == EVERY_KIND || kind == only)
			wasted += waste->totals[kind].wasted;
	cw_page_add_line(page, CW_ROLE_HEADING, "Up to %s could be saved, of a live heap of %s",
			 cw_figure_bytes(wasted).text, cw_figure_bytes(waste->live_bytes).text);

	for (int kind = 0; only == EVERY_KIND && kind < CW_WASTE_KINDS; kind++) {
		const struct cw_waste_total *total = &waste->totals[kind];
		struct cw_row *row = cw_page_add_line(page, CW_ROLE_PLAIN, "%6s  %s, in %s objects",
						      cw_figure_bytes(total->wasted).text, cw_waste_kind_names[kind],
						      cw_figure_count(total->count).text);
		cw_row_link(row, "waste --kind %s", cw_waste_kind_names[kind]);
	}
}

static void add_finding(struct cw_page *page, const struct cw_waste_finding *finding)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_PLAIN, cw_waste_kind_names[finding->kind]);
	if (cw_is_duplication(finding->kind))
		cw_row_preview(row, finding->example);
	else
		cw_row_text(row, CW_ROLE_TYPE, finding->class->name);
	cw_row_count(row, finding->count);
	cw_row_bytes(row, finding->wasted);
	cw_row_text(row, CW_ROLE_TYPE, finding->held_by);
	cw_row_address(row, finding->example);
	cw_row_link_object(row, finding->example);
}

/* So that the rows of a kind add up to its total. */
static void add_rest(struct cw_page *page, const struct cw_waste *waste, enum cw_waste_kind kind)
{
	struct cw_waste_total rest = waste->totals[kind];
	CW_EACH (finding, &waste->findings) {
		if (finding->kind != kind)
			continue;
		rest.findings--;
		rest.count -= finding->count;
		rest.wasted -= finding->wasted;
	}
	if (!rest.findings)
		return;

	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_DIM, cw_waste_kind_names[kind]);
	cw_row_printf(row, CW_ROLE_DIM, "(%s smaller)", cw_figure_count(rest.findings).text);
	cw_row_count(row, rest.count);
	cw_row_bytes(row, rest.wasted);
}

static struct cw_page *run_waste(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"kind"},
		{"name"},
		{"count"},
		{"wasted"},
		{"held_by", CW_COLUMN_BELOW},
		{"example", CW_COLUMN_OPTIONAL},
	};
	int choice = cw_option_choice(request, "kind", cw_waste_kind_names);
	if (choice < 0 || !cw_needs_java(request, "heap"))
		return NULL;
	const struct cw_waste *waste = cw_waste(request->model, request->job, request->error);
	if (!waste)
		return NULL;

	int only = cw_request_option(request, "kind") ? choice : EVERY_KIND;
	struct cw_page *page =
		CW_PAGE(request, columns, "%s", only == EVERY_KIND ? "waste" : cw_waste_kind_names[only]);
	add_totals(page, waste, only);
	page->screen.first_selected = page->rows.count;

	CW_EACH (finding, &waste->findings)
		if (only == EVERY_KIND || (int)finding->kind == only)
			add_finding(page, finding);
	for (int kind = 0; kind < CW_WASTE_KINDS; kind++)
		if (only == EVERY_KIND || kind == only)
			add_rest(page, waste, kind);

	cw_page_add_graph(page, waste->wholeness);
	if (cw_failed(&waste->fault))
		cw_page_warn_partial(page, "objects that could not be read are left out: %s",
				     cw_fault_words(&waste->fault).text);
	if (waste->odd_collections)
		cw_page_warn(page, "collections that were being changed, or have an unknown layout, are left out: %s",
			     cw_figure_count(waste->odd_collections).text);
	return page;
}

const struct cw_command cw_waste_commands[] = {
	{"waste", "[--kind KIND]", "Rank duplicates, empty collections and the like by the bytes that could be saved",
	 run_waste, .effect = CW_EFFECT_INDEX},
	{0},
};
