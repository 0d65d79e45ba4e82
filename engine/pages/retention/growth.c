/* What has grown since the baseline, in one of several views. */
#include "pages/retention/growth.h"

#include "pages/tables.h"
#include "session/baseline.h"

static const char *const view_names[] = {
	[CW_BY_CLASS] = "class",   [CW_BY_HOLDER] = "holder", [CW_BY_LOADER] = "loader",
	[CW_BY_THREAD] = "thread", [CW_BY_MEMORY] = "memory", [CW_GROWTH_VIEWS] = NULL,
};

/* People get a growth with its sign and unit, and scripts a number. */
static const struct cw_column columns[] = {
	{"growth", CW_COLUMN_SCREEN | CW_COLUMN_RIGHT | CW_COLUMN_BAR},
	{"share", CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL | CW_COLUMN_BAR},
	{"name", CW_COLUMN_SCRIPT},
	{"before", CW_COLUMN_OPTIONAL},
	{"after"},
	{"growth", CW_COLUMN_SCRIPT},
	{"count_before", CW_COLUMN_SCRIPT},
	{"count_after", CW_COLUMN_SCRIPT},
	{"address", CW_COLUMN_SCRIPT},
	{"count", CW_COLUMN_SCREEN | CW_COLUMN_RIGHT | CW_COLUMN_BAR},
	{"name", CW_COLUMN_SCREEN},
	{"counted", CW_COLUMN_SCRIPT},
	{"detail", CW_COLUMN_OPTIONAL},
};

struct table {
	const struct cw_growth *growth;
	enum cw_growth_view view;
};

static struct cw_figure figure_of(enum cw_growth_view view, uint64_t amount)
{
	return view == CW_BY_THREAD ? cw_figure_count(amount) : cw_figure_bytes(amount);
}

static const char *sign_of(const uint64_t pair[CW_SIDES])
{
	return cw_change(pair) > 0 ? "+" : cw_change(pair) ? "-" : "";
}

static void add_amount(struct cw_row *row, enum cw_growth_view view, uint64_t amount)
{
	if (view == CW_BY_THREAD)
		cw_row_count(row, amount);
	else
		cw_row_bytes(row, amount);
}

static void link_row(struct cw_row *row, enum cw_growth_view view, uint64_t addr)
{
	const struct cw_class *class =
		view == CW_BY_CLASS ? cw_class_at(cw_classes(row->page->session->model), addr) : NULL;
	if (class)
		cw_row_link_class(row, class);
	else if (view == CW_BY_THREAD && addr)
		cw_row_link(row, "stack 0x%" PRIx64, addr);
	else if (view == CW_BY_MEMORY && !addr)
		cw_row_link(row, "memory");
	else
		cw_row_link_object(row, addr);
}

static void add_script_cells(struct cw_row *row, const struct cw_growth_row *line)
{
	cw_row_integer(row, cw_change(line->amount));
	for (enum cw_side side = CW_BEFORE; side < CW_SIDES; side++) {
		if (line->counted || line->count[CW_BEFORE] || line->count[CW_AFTER])
			cw_row_count(row, line->count[side]);
		else
			cw_row_skip(row);
	}

	if (line->addr)
		cw_row_address(row, line->addr);
	else
		cw_row_skip(row);
}

static void fill_row(void *data, uint64_t index, struct cw_row *row)
{
	const struct table *table = data;
	const struct cw_growth_row *first = table->growth->rows.items, *line = first + index;
	int64_t change = cw_change(line->amount);

	cw_row_printf(row, change > 0 ? CW_ROLE_NUMBER : CW_ROLE_DIM, "%s%s", sign_of(line->amount),
		      figure_of(table->view, cw_size_of_change(line->amount)).text);
	cw_row_bar(row, CW_MAX(change, 0), CW_MAX(cw_change(first->amount), 1));
	cw_row_text(row, CW_ROLE_NAME, line->name);
	add_amount(row, table->view, line->amount[CW_BEFORE]);
	add_amount(row, table->view, line->amount[CW_AFTER]);
	add_script_cells(row, line);

	if (line->counted && cw_change(line->count) && table->view != CW_BY_THREAD)
		cw_row_printf(row, CW_ROLE_NUMBER, "%s%s", sign_of(line->count),
			      cw_figure_count(cw_size_of_change(line->count)).text);
	else
		cw_row_skip(row);

	bool names_class = table->view == CW_BY_CLASS || table->view == CW_BY_LOADER;
	cw_row_text(row, line->is_aside ? CW_ROLE_DIM : names_class ? CW_ROLE_TYPE : CW_ROLE_NAME, line->name);
	cw_row_text(row, CW_ROLE_DIM, line->counted);
	cw_row_text(row, CW_ROLE_DIM, line->detail);

	link_row(row, table->view, line->addr);
	if (line->counted)
		cw_row_hint(row, "from %s to %s %s", cw_figure_count(line->count[CW_BEFORE]).text,
			    cw_figure_count(line->count[CW_AFTER]).text, line->counted);
}

static void add_heading(struct cw_page *page, const struct table *table, bool are_cores)
{
	const char *const subjects[] = {
		[CW_BY_CLASS] = "The live heap",
		[CW_BY_HOLDER] = "The live heap",
		[CW_BY_LOADER] = are_cores ? "The live heap, with class metadata," : "The live heap",
		[CW_BY_THREAD] = "The number of threads",
		[CW_BY_MEMORY] = are_cores ? "The process's memory" : "The memory of direct buffers",
	};
	const uint64_t *total = table->growth->total;
	struct cw_row *heading = cw_page_add_line(page, CW_ROLE_HEADING, "%s went from %s to %s (%s%s)",
						  subjects[table->view], figure_of(table->view, total[CW_BEFORE]).text,
						  figure_of(table->view, total[CW_AFTER]).text, sign_of(total),
						  figure_of(table->view, cw_size_of_change(total)).text);

	const char *next = view_names[(table->view + 1) % CW_GROWTH_VIEWS];
	page->screen.other_view = heading->link = cw_arena_format(&page->arena, "growth --by %s", next);
	cw_row_printf(heading, CW_ROLE_DIM, "; see also `growth --by %s`", next);
}

static void add_side(struct cw_page *page, struct cw_model *model, const struct cw_growth *growth, enum cw_side side)
{
	if (growth->has_used_graph)
		cw_page_add_graph(page, &cw_dominators_peek(model)->wholeness);
	cw_page_add_damage(page, &growth->damage[side]);
}

void cw_page_add_growth(struct cw_page *page, struct cw_comparison *comparison, const struct cw_growth *growth)
{
	const char *doubt = cw_doubt_about_pair(comparison);
	if (doubt)
		cw_page_warn(page, "%s", doubt);
	if (growth->remark)
		cw_page_warn(page, "%s", growth->remark);
	if (growth->gap)
		cw_page_warn_partial(page, "%s", growth->gap);
	add_side(page, comparison->models[CW_AFTER], growth, CW_AFTER);

	/* The baseline's warnings are gathered on a page of its own, so that each can say which dump it is about. */
	struct cw_session *baseline = cw_session_baseline(page->session, NULL, NULL);
	struct cw_page *aside = cw_page_create(baseline, columns, CW_COUNT(columns), "baseline");
	add_side(aside, comparison->models[CW_BEFORE], growth, CW_BEFORE);
	if (cw_dump_has_shrunk(baseline->dump))
		cw_page_warn_partial(aside, "the file has shrunk since it was opened");

	CW_EACH (warning, &aside->warnings)
		cw_page_warn(page, "baseline: %s", *warning);
	page->is_partial |= aside->is_partial;
	cw_page_destroy(aside);
}

static struct cw_page *run_growth(struct cw_request *request)
{
	int view = cw_option_choice(request, "by", view_names);
	struct cw_comparison *comparison =
		view >= 0 ? cw_session_comparison(request->session, request->job, request->error) : NULL;
	if (!comparison)
		return NULL;

	struct table table = {cw_growth(comparison, view, request->job, request->error), view};
	if (!table.growth)
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "growth by %s", view_names[view]);
	add_heading(page, &table, cw_are_both_cores(comparison));
	page->screen.first_selected = page->rows.count;
	page->screen.if_empty = "Nothing has changed.";
	page->supply = (struct cw_row_supply){
		.count = table.growth->rows.count,
		.fill = fill_row,
		.data = cw_page_keep(page, &table, sizeof table),
	};
	cw_page_add_growth(page, comparison, table.growth);
	return page;
}

const struct cw_command cw_growth_commands[] = {
	{"growth", "[--by class|holder|loader|thread|memory]", "Rank what has grown since the dump given as --baseline",
	 run_growth, .effect = CW_EFFECT_INDEX},
	{0},
};
