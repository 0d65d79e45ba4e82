/* The leak suspects: a sentence for people, and a row for scripts. */
#include "analyses/graph/leaks.h"

#include "pages/tables.h"

static void add_sentence(struct cw_page *page, const struct cw_leaks *leaks, const struct cw_suspect *suspect)
{
	CW_SCOPED(cw_text_deinit) struct cw_text sentence = {0};
	cw_suspect_describe(leaks, suspect, &sentence);
	struct cw_row *row = cw_page_add_line(page, CW_ROLE_GUESS, "%s", sentence.bytes);

	/* The object is what the other panes show, and Enter opens a collection. Of anything else it asks what is
	 * inside. */
	cw_row_link_object(row, suspect->addr);
	if (!suspect->entries)
		cw_row_link(row, "dominators 0x%" PRIx64, suspect->addr);
}

static void add_figures(struct cw_page *page, const struct cw_suspect *suspect)
{
	struct cw_row *row = cw_page_add_row(page);
	row->flags = CW_ROW_SCRIPT;
	cw_row_address(row, suspect->addr);
	cw_row_text(row, CW_ROLE_TYPE, suspect->class->name);
	cw_row_bytes(row, suspect->retained);
	cw_row_text(row, CW_ROLE_PLAIN, suspect->held_by);
	cw_row_count(row, suspect->instances);
	if (suspect->entries)
		cw_row_count(row, suspect->entries);
	else
		cw_row_skip(row);
	cw_row_text(row, CW_ROLE_PLAIN, suspect->contents);
	cw_row_text(row, CW_ROLE_PLAIN, suspect->also_held_by);
}

static struct cw_page *run_leaks(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"address"},	  {"name"},    {"retained"}, {"held_by"},
						   {"instances"}, {"entries"}, {"contents"}, {"also_held_by"}};
	if (!cw_needs_java(request, "heap"))
		return NULL;
	const struct cw_leaks *leaks = cw_leaks(request->model, request->job, request->error);
	if (!leaks)
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "leaks");
	struct cw_figure live = cw_figure_bytes(leaks->total);
	if (leaks->list.count) {
		cw_page_add_line(page, CW_ROLE_HEADING, "Suspects, in a live heap of %s", live.text);
		page->screen.first_selected = page->rows.count;
	} else {
		cw_page_add_line(page, CW_ROLE_HEADING, "Nothing holds a tenth of the live heap of %s", live.text);
	}

	CW_EACH (suspect, &leaks->list) {
		add_sentence(page, leaks, suspect);
		add_figures(page, suspect);
	}
	cw_page_add_graph(page, leaks->wholeness);
	return page;
}

const struct cw_command cw_leak_commands[] = {
	{"leaks", "", "Name the few places that hold most of the heap", run_leaks, .effect = CW_EFFECT_INDEX},
	{0},
};
