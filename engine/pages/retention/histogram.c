#include "analyses/expressions/lookup.h"
#include "analyses/graph/dominators.h"
#include "pages/tables.h"

static const struct cw_column columns[] = {{"class", CW_COLUMN_SCRIPT},
					   {"bytes"},
					   {"share", CW_COLUMN_BAR | CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
					   {"count"},
					   {"name"}};
static const struct cw_column full_columns[] = {{"class", CW_COLUMN_SCRIPT},
						{"bytes"},
						{"share", CW_COLUMN_BAR | CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
						{"count"},
						{"live"},
						{"dead", CW_COLUMN_OPTIONAL},
						{"live_bytes", CW_COLUMN_SCRIPT},
						{"retained"},
						{"name"}};

struct line {
	struct cw_tally tally;
	const struct cw_class *class;
};

struct lines {
	CW_VECTOR(struct line) list;
	const struct cw_dominators *tree;
	const uint64_t *retained;
};

static void fill_line(void *data, uint64_t index, struct cw_row *row)
{
	const struct lines *lines = data;
	const struct line *line = &lines->list.items[index];
	cw_row_address(row, line->class->addr);
	cw_row_bytes(row, line->tally.bytes);
	cw_row_bar(row, line->tally.bytes, lines->list.items->tally.bytes);
	cw_row_count(row, line->tally.count);
	if (lines->retained) {
		const struct cw_tally *live = &lines->tree->live[line->class->index];
		cw_row_count(row, live->count);
		cw_row_count(row, line->tally.count - live->count);
		cw_row_bytes(row, live->bytes);
		cw_row_bytes(row, lines->retained[line->class->index]);
	}
	cw_row_text(row, CW_ROLE_TYPE, line->class->name);
	cw_row_link_class(row, line->class);
}

static void destroy_lines(void *lines)
{
	free(((struct lines *)lines)->list.items);
}

static int by_bytes(const void *left, const void *right)
{
	const struct line *a = left, *b = right;
	return a->tally.bytes != b->tally.bytes ? CW_ORDER(b->tally.bytes, a->tally.bytes)
						: CW_ORDER(a->class->addr, b->class->addr);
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
	page->screen.first_selected++;
}

static struct cw_page *run_histogram(struct cw_request *request)
{
	struct cw_runtime *runtime = request->runtime;
	const struct cw_inventory *inventory =
		cw_needs_java(request, "heap") ? cw_inventory(runtime->model, request->job, request->error) : NULL;
	bool is_full = cw_request_option(request, "retained");
	const char *pattern = cw_as_type_name(cw_or_empty(request->arguments[0]), &request->arena);
	struct lines lines = {0};
	if (!inventory ||
	    (is_full && !(lines.retained = cw_retained_by_class(runtime->model, request->job, request->error))))
		return NULL;
	const struct cw_classes *classes = cw_classes(runtime->model);
	for (size_t i = 0; i < classes->count; i++)
		if (inventory->by_class[i].count && cw_name_matches(pattern, classes->list[i]->name))
			CW_PUSH(&lines.list, (struct line){inventory->by_class[i], classes->list[i]});
	cw_sort(lines.list.items, lines.list.count, sizeof *lines.list.items, by_bytes);
	struct cw_page *page =
		is_full ? CW_PAGE(request, full_columns, "histogram") : CW_PAGE(request, columns, "histogram");
	struct cw_row *heading = cw_page_add_line(
		page, CW_ROLE_HEADING, "%s%s objects take %s", inventory->damage.count ? "At least " : "",
		cw_figure_count(inventory->total.count).text, cw_figure_bytes(inventory->total.bytes).text);
	page->screen.other_view =
		cw_arena_format(&page->arena, "histogram%s%s%s", *pattern ? " " : "",
				*pattern ? cw_quoted(&request->arena, pattern) : "", is_full ? "" : " --retained");
	page->screen.if_empty = "No class with instances matches.";
	page->screen.first_selected = 1;
	cw_page_add_inventory(page, inventory);
	if (is_full) {
		lines.tree = cw_dominators_peek(runtime->model);
		cw_row_printf(heading, CW_ROLE_HEADING, "; %s of that is live",
			      cw_figure_bytes(lines.tree->total_live.bytes).text);
		if (inventory->in_use && cw_graph_is_whole(&lines.tree->wholeness))
			add_use_line(page, inventory, lines.tree->total_live.bytes);
		cw_page_add_damage(page, &lines.tree->wholeness.damage);
	} else {
		cw_row_text(heading, CW_ROLE_DIM, "; --retained adds live, dead and retained");
		heading->link = page->screen.other_view;
	}
	page->supply = (struct cw_row_supply){lines.list.count, fill_line, destroy_lines,
					      cw_arena_clone(&page->arena, &lines, 1, sizeof lines)};
	return page;
}

const struct cw_command cw_histogram_commands[] = {
	{"histogram", "[PATTERN] [--retained]", "Count objects and bytes by class", run_histogram, CW_SUBJECT_CLASS,
	 CW_EFFECT_INDEX},
	{0},
};
