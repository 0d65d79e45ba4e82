/* Objects and bytes by class. */
#include "analyses/tallies/histogram.h"

#include "analyses/expressions/lookup.h"
#include "analyses/graph/dominators.h"
#include "pages/tables.h"

static const struct cw_column plain_columns[] = {
	{"class", CW_COLUMN_SCRIPT},
	{"bytes"},
	{"share", CW_COLUMN_BAR | CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
	{"count"},
	{"name"},
};
static const struct cw_column retained_columns[] = {
	{"class", CW_COLUMN_SCRIPT},
	{"bytes"},
	{"share", CW_COLUMN_BAR | CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
	{"count"},
	{"live"},
	{"dead", CW_COLUMN_OPTIONAL},
	{"live_bytes", CW_COLUMN_SCRIPT},
	{"retained"},
	{"name"},
};

struct table {
	struct cw_histogram histogram;
	/* Only with --retained. */
	const struct cw_dominators *tree;
	const uint64_t *retained;
};

static void fill_line(void *data, uint64_t index, struct cw_row *row)
{
	const struct table *table = data;
	const struct cw_histogram_line *largest = table->histogram.lines, *line = &table->histogram.lines[index];

	cw_row_address(row, line->class->addr);
	cw_row_bytes(row, line->tally.bytes);
	cw_row_bar(row, line->tally.bytes, largest->tally.bytes);
	cw_row_count(row, line->tally.count);
	if (table->tree) {
		struct cw_tally live = table->tree->live[line->class->index];
		cw_row_count(row, live.count);
		cw_row_count(row, line->tally.count - live.count);
		cw_row_bytes(row, live.bytes);
		cw_row_bytes(row, table->retained[line->class->index]);
	}
	cw_row_text(row, CW_ROLE_TYPE, line->class->name);
	cw_row_link_class(row, line->class);
}

static void add_use_line(struct cw_page *page, const struct cw_inventory *inventory, uint64_t live)
{
	uint64_t dead = inventory->in_use - CW_MIN(inventory->in_use, live + inventory->filler_bytes);
	struct cw_row *line =
		cw_page_add_line(page, CW_ROLE_DIM, "In use: %s = %s live + %s dead + %s in fillers and unused buffers",
				 cw_figure_bytes(inventory->in_use).text, cw_figure_bytes(live).text,
				 cw_figure_bytes(dead).text, cw_figure_bytes(inventory->filler_bytes).text);
	if (inventory->filler_lookalike)
		cw_row_printf(line, CW_ROLE_DIM, "; some dead %s may be fillers too",
			      inventory->filler_lookalike->name);
}

static void add_heading(struct cw_page *page, const struct cw_inventory *inventory, const struct cw_dominators *tree,
			bool is_browsing)
{
	struct cw_row *heading = cw_page_add_line(
		page, CW_ROLE_HEADING, "%s%s objects take %s", inventory->damage.count ? "At least " : "",
		cw_figure_count(inventory->total.count).text, cw_figure_bytes(inventory->total.bytes).text);
	if (!tree) {
		cw_row_printf(heading, CW_ROLE_DIM, "; %s adds live, dead and retained",
			      is_browsing ? "the other view" : "--retained");
		heading->link = page->screen.other_view;
		return;
	}

	cw_row_printf(heading, CW_ROLE_HEADING, "; %s of that is live", cw_figure_bytes(tree->total_live.bytes).text);
	if (inventory->in_use && cw_graph_is_whole(&tree->wholeness))
		add_use_line(page, inventory, tree->total_live.bytes);
	else if (!cw_model_is_memory(inventory->model) && inventory->filler_lookalike)
		cw_row_printf(heading, CW_ROLE_DIM, "; some dead %s may be the collector's fillers",
			      inventory->filler_lookalike->name);
}

static const char *other_view(struct cw_arena *arena, const char *pattern, bool shows_retained)
{
	const char *option = shows_retained ? "" : " --retained";
	if (!*pattern)
		return cw_arena_format(arena, "histogram%s", option);
	return cw_arena_format(arena, "histogram %s%s", cw_quoted(arena, pattern), option);
}

static struct cw_page *run_histogram(struct cw_request *request)
{
	if (!cw_needs_java(request, "heap"))
		return NULL;
	const struct cw_inventory *inventory = cw_inventory(request->model, request->job, request->error);
	if (!inventory)
		return NULL;

	struct table table = {0};
	if (cw_request_option(request, "retained")) {
		table.retained = cw_retained_by_class(request->model, request->job, request->error);
		if (!table.retained)
			return NULL;
		table.tree = cw_dominators_peek(request->model);
	}

	struct cw_page *page = table.tree ? CW_PAGE(request, retained_columns, "histogram")
					  : CW_PAGE(request, plain_columns, "histogram");
	const char *pattern = cw_as_type_name(cw_or_empty(request->arguments[0]), &request->arena);
	page->screen.other_view = other_view(&page->arena, pattern, table.tree);
	page->screen.if_empty = "No class with instances matches.";
	add_heading(page, inventory, table.tree, request->is_browsing);
	page->screen.first_selected = page->rows.count;

	table.histogram = cw_make_histogram(inventory, pattern, &page->arena);
	page->supply = (struct cw_row_supply){
		.count = table.histogram.count,
		.fill = fill_line,
		.data = cw_page_keep(page, &table, sizeof table),
	};

	if (table.tree)
		cw_page_add_graph(page, &table.tree->wholeness);
	else
		cw_page_add_inventory(page, inventory);
	return page;
}

const struct cw_command cw_histogram_commands[] = {
	{"histogram", "[PATTERN] [--retained]", "Count objects and bytes by class", run_histogram, CW_SUBJECT_CLASS,
	 CW_EFFECT_INDEX},
	{0},
};
