/* The answer to an SQL statement. */
#include "base/limits.h"
#include "pages/query/catalogue.h"
#include "pages/query/terms.h"
#include "pages/tables.h"

/* Enter opens the row's first address. If it has several objects, unfolding it lists them all. */
static void link_row(struct cw_row *row)
{
	struct cw_model *model = row->page->session->model;
	CW_SCOPED(cw_text_deinit) struct cw_text objects = {0};
	unsigned object_count = 0;

	for (const struct cw_cell *cell = row->cells; cell < row->cells + row->cell_count; cell++) {
		if (cell->kind != CW_CELL_ADDRESS || !cell->number)
			continue;

		bool is_object = cw_object_class(model, cell->number);
		if (is_object)
			cw_text_printf(&objects, "%s0x%" PRIx64, object_count++ ? ", " : "", cell->number);
		if (!row->link && is_object)
			cw_row_link_object(row, cell->number);
		else if (!row->link)
			cw_row_link_address(row, cell->number, NULL);
	}

	if (object_count > 1)
		row->unfold = cw_arena_format(
			row->arena,
			"query SELECT address, preview(address) AS preview FROM objects WHERE address IN (%s)",
			objects.bytes);
	else if (object_count)
		row->unfold = cw_arena_format(row->arena, "object %s", objects.bytes);
}

static void fill_row(void *data, uint64_t index, struct cw_row *row)
{
	struct cw_answer *answer = data;
	for (size_t column = 0; column < answer->column_names.count; column++) {
		struct cw_term term = cw_answer_read(answer, index, column);
		cw_row_term(row, &term);
		cw_page_add_fault(row->page, &term.fault);
	}
	if (!row->page->reader.is_script)
		link_row(row);
}

static void release_answer(void *answer)
{
	cw_answer_destroy(answer);
}

static void add_doubts(struct cw_page *page, const struct cw_answer *answer)
{
	if (answer->wholeness)
		cw_page_add_graph(page, answer->wholeness);
	if (answer->inventory)
		cw_page_add_inventory(page, answer->inventory);
	cw_page_add_damage(page, &answer->damage);

	CW_EACH (remark, &answer->remarks) {
		if (remark->is_gap)
			cw_page_warn_partial(page, "%s", remark->text);
		else
			cw_page_warn(page, "%s", remark->text);
	}
}

static struct cw_page *page_of(struct cw_request *request, struct cw_answer *answer)
{
	struct cw_page *page = cw_page_create(request->session, NULL, answer->column_names.count, "query");
	struct cw_column *columns = cw_arena_alloc(&page->arena, page->column_count, sizeof *columns);
	for (unsigned i = 0; i < page->column_count; i++)
		columns[i] = (struct cw_column){answer->column_names.items[i], CW_COLUMN_VERBATIM};

	page->columns = columns;
	columns[0].flags |= CW_COLUMN_TREE;
	page->screen.if_empty = "No rows.";
	page->supply = (struct cw_row_supply){
		.count = CW_MIN(answer->row_count, CW_LIMIT_LIST_ITEMS),
		.fill = fill_row,
		.destroy = release_answer,
		.data = answer,
	};
	cw_page_align_numbers(page, columns);

	if (answer->row_count > CW_LIMIT_LIST_ITEMS)
		cw_page_warn_partial(page, "the query stopped at the limit of %s rows",
				     cw_figure_count(CW_LIMIT_LIST_ITEMS).text);
	add_doubts(page, answer);
	return page;
}

static struct cw_page *run_query(struct cw_request *request)
{
	CW_SCOPED(cw_page_catalogue_deinit) struct cw_page_catalogue pages = {.request = request};
	struct cw_catalogue catalogue = cw_catalogue_of(&pages);

	/* One more shows that rows were left out. */
	bool stops_early = request->limit && request->limit < CW_LIMIT_LIST_ITEMS;
	uint64_t most_rows = (stops_early ? request->limit : CW_LIMIT_LIST_ITEMS) + 1;
	struct cw_answer *answer = cw_query_run(request->model, request->arguments[0], most_rows, &catalogue,
						request->job, request->error);
	if (!answer)
		return NULL;

	struct cw_page *page = page_of(request, answer);
	cw_page_add_catalogue(page, &pages);
	return page;
}

const struct cw_command cw_query_commands[] = {
	{"query", "SQL...", "Ask in SQL, with a table for each class and page", run_query, CW_SUBJECT_SQL},
	{0},
};
