/* The dominator tree as a chart: an outline in text, or a picture. */
#include "pages/retention/chart.h"

#include "pages/tables.h"

/* The outline leaves out what has less than one part in so many. */
enum { LEAST_SHARE = 200 };

static const struct cw_column columns[] = {
	{"retained"},
	{"share", CW_COLUMN_BAR | CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
	{"what", CW_COLUMN_TREE},
	{"name", CW_COLUMN_SCRIPT},
	{"count", CW_COLUMN_SCRIPT},
	{"address", CW_COLUMN_OPTIONAL},
	{"depth", CW_COLUMN_SCRIPT},
	{"box", CW_COLUMN_OPTIONAL},
};

struct cw_chart_loan {
	struct cw_chart *chart;
	unsigned pages;
};

struct cw_chart_page *cw_chart_of_page(const struct cw_page *page)
{
	return page->columns == columns ? page->supply.data : NULL;
}

static void add_box_name(struct cw_chart_part part, struct cw_text *text)
{
	cw_text_printf(text, "%u", part.node);
	if (part.skipped)
		cw_text_printf(text, "+%u", part.skipped);
}

void cw_chart_page_command(const struct cw_chart_page *shown, struct cw_text *command)
{
	cw_text_add(command, "chart");
	if (shown->object)
		cw_text_printf(command, " 0x%" PRIx64, shown->object);
	if (shown->top.node || shown->top.skipped) {
		cw_text_add(command, " --box ");
		add_box_name(shown->top, command);
	}
}

static void add_part(struct cw_page *page, const struct cw_chart_page *shown, struct cw_chart_part part, unsigned depth)
{
	const struct cw_chart *chart = shown->chart;
	const struct cw_chart_node *node = &chart->nodes.items[part.node];
	uint64_t bytes = cw_chart_part_bytes(chart, part), total = cw_chart_part_bytes(chart, shown->top);
	CW_SCOPED(cw_text_deinit) struct cw_text name = {0}, box = {0};
	cw_chart_part_name(chart, part, "x", &name);
	add_box_name(part, &box);

	struct cw_row *row = cw_page_add_row(page);
	row->depth = depth;
	cw_row_bytes(row, bytes);
	cw_row_bar(row, bytes, total);
	cw_row_text(row, part.skipped ? CW_ROLE_DIM : CW_ROLE_PLAIN, name.bytes);
	cw_row_text(row, CW_ROLE_TYPE, node->class && !part.skipped ? node->class->name : NULL);
	if (part.skipped)
		cw_row_skip(row);
	else
		cw_row_count(row, node->count);
	if (part.skipped || !node->largest)
		cw_row_skip(row);
	else
		cw_row_address(row, node->largest);
	cw_row_integer(row, depth);
	cw_row_text(row, CW_ROLE_DIM, box.bytes);
	cw_row_link_object(row, part.skipped ? 0 : node->largest);
	if (part.skipped && depth)
		return;

	for (uint32_t place = part.skipped; place < node->child_count; place++) {
		uint32_t child = cw_chart_child(chart, part.node, place);
		bool is_small = chart->nodes.items[child].bytes <= total / LEAST_SHARE;
		if (is_small && place == part.skipped && depth)
			return;

		bool is_tail = is_small && place > part.skipped && place + 1 < node->child_count;
		add_part(page, shown,
			 is_tail ? (struct cw_chart_part){part.node, place} : (struct cw_chart_part){child}, depth + 1);
		if (is_tail)
			return;
	}
}

static bool parse_box(struct cw_request *request, struct cw_chart_page *shown)
{
	const char *text = cw_request_option(request, "box");
	if (!text)
		return true;

	char *skipped_text = cw_arena_copy(&request->arena, text);
	const char *node_text = strsep(&skipped_text, "+");
	uint64_t node, skipped = 0;
	bool is_sound = cw_parse_count(node_text, &node) && node < shown->chart->nodes.count &&
			(!skipped_text || (cw_parse_count(skipped_text, &skipped) &&
					   skipped < shown->chart->nodes.items[node].child_count));
	if (!is_sound)
		return cw_error_set(request->error, CW_USAGE, "this chart has no box %s; its last column names them",
				    text);

	shown->top = (struct cw_chart_part){node, skipped};
	return true;
}

static bool find_chart(struct cw_request *request, struct cw_chart_page *shown)
{
	if (!request->arguments[0]) {
		shown->chart = cw_chart(request->model, request->job, request->error);
		return shown->chart;
	}

	struct cw_object object;
	if (!cw_argument_object(request, request->arguments[0], &object))
		return false;
	const struct cw_dominators *tree = cw_dominators(request->model, request->job, request->error);
	if (!tree)
		return false;

	uint32_t node = cw_node_at(tree, object.addr);
	if (!node)
		return cw_error_set(request->error, CW_FAILED, "this %s is %s", object.class->name,
				    cw_graph_is_whole(&tree->wholeness) ? "garbage, and retains nothing"
									: CW_NOT_REACHED);
	struct cw_chart *chart = cw_chart_create(tree, node, request->job, request->error);
	if (!chart)
		return false;

	*shown = (struct cw_chart_page){chart, cw_alloc(1, sizeof *shown->loan), object.addr};
	*shown->loan = (struct cw_chart_loan){chart, 1};
	return true;
}

static bool write_picture(struct cw_request *request, const struct cw_page *page, const char *path)
{
	const struct cw_chart_page *shown = cw_chart_of_page(page);
	const char *remark =
		page->is_partial ? cw_arena_format(&request->arena, "Partial: %s", page->warnings.items[0]) : NULL;

	struct cw_new_file file;
	if (!cw_request_new_file(request, path, &file))
		return false;
	cw_chart_write_svg(shown->chart, shown->top, remark, file.stream);
	return cw_new_file_commit(&file, request->error);
}

static void release_chart(void *data)
{
	struct cw_chart_loan *loan = ((struct cw_chart_page *)data)->loan;
	if (loan && !--loan->pages) {
		cw_chart_destroy(loan->chart);
		free(loan);
	}
}

static struct cw_page *chart_page(struct cw_session *session, struct cw_chart_page shown)
{
	CW_SCOPED(cw_text_deinit) struct cw_text title = {0}, command = {0};
	if (shown.top.node || shown.top.skipped || shown.object)
		cw_chart_part_name(shown.chart, shown.top, "x", &title);
	cw_chart_page_command(&shown, &command);

	struct cw_page *page = cw_page_create(session, columns, CW_COUNT(columns), "chart%s%s",
					      title.length ? " of " : "", cw_text_string(&title));
	page->command = cw_arena_copy(&page->arena, command.bytes);
	const struct cw_chart_node *top = &shown.chart->nodes.items[shown.top.node];
	page->screen.other_view =
		top->largest ? cw_arena_format(&page->arena, "dominators 0x%" PRIx64, top->largest) : "dominators";

	shown.selected = shown.top;
	page->supply =
		(struct cw_row_supply){.destroy = release_chart, .data = cw_page_keep(page, &shown, sizeof shown)};

	add_part(page, &shown, shown.top, 0);
	cw_page_add_graph(page, &shown.chart->tree->wholeness);
	return page;
}

struct cw_page *cw_chart_page_at(const struct cw_page *page, struct cw_chart_part top)
{
	struct cw_chart_page shown = *cw_chart_of_page(page);
	shown.top = top;
	if (shown.loan)
		shown.loan->pages++;
	return chart_page(page->session, shown);
}

static struct cw_page *run_chart(struct cw_request *request)
{
	struct cw_chart_page shown = {0};
	if (!cw_needs_java(request, "heap") || !find_chart(request, &shown) || !parse_box(request, &shown)) {
		release_chart(&shown);
		return NULL;
	}

	struct cw_page *page = chart_page(request->session, shown);
	const char *path = cw_request_option(request, "svg");
	if (path && !write_picture(request, page, path)) {
		cw_page_destroy(page);
		return NULL;
	}
	if (path)
		cw_page_has_written(page, path);
	return page;
}

const struct cw_command cw_chart_commands[] = {
	{"chart", "[ADDR...] [--box BOX] [--svg FILE] [--overwrite]",
	 "Draw the dominator tree as a chart, with small objects summed by class", run_chart, CW_SUBJECT_EXPRESSION,
	 CW_EFFECT_INDEX, .file_option = "svg"},
	{0},
};
