/* Native memory by kind and holder. */
#include "pages/native/offheap.h"

#include "pages/native/malloc.h"
#include "pages/tables.h"
#include "vm/heap.h"

void cw_page_add_offheap(struct cw_page *page, const struct cw_offheap *offheap)
{
	if (offheap->malloc->not_walked)
		cw_page_warn_partial(page, "only what Java objects are known to own is listed: %s",
				     offheap->malloc->not_walked);
	if (offheap->java_problem)
		cw_page_warn_partial(page, "what Java objects own counts as unowned: %s", offheap->java_problem);
	if (offheap->wholeness)
		cw_page_add_graph(page, offheap->wholeness);
	cw_page_add_damage(page, &offheap->damage);
	cw_page_add_malloc(page, offheap->malloc);
	cw_page_add_scan(page, false, 0);
}

static void add_heading(struct cw_page *page, struct cw_runtime *runtime, const struct cw_offheap *offheap)
{
	uint64_t mapped = offheap->bytes[CW_OFFHEAP_MAPPED_BUFFER] + offheap->bytes[CW_OFFHEAP_DEAD_MAPPING];
	const char *files =
		mapped ? cw_arena_format(&page->arena, " and %s of mapped files", cw_figure_bytes(mapped).text) : "";
	const char *heap = cw_runtime_has_heap(runtime)
				   ? cw_arena_format(&page->arena, ", beside a heap of %s",
						     cw_figure_bytes(cw_heap_committed(cw_heap(runtime))).text)
				   : "";
	cw_row_link(cw_page_add_line(page, CW_ROLE_HEADING, "%s of native memory%s%s",
				     cw_figure_bytes(offheap->anonymous_bytes).text, files, heap),
		    "malloc");

	if (!offheap->malloc->not_walked)
		cw_page_add_line(page, CW_ROLE_DIM,
				 "Matching by address is conservative: a stale word can give a block a wrong owner.");
}

static struct cw_row *add_row(struct cw_page *page, const struct cw_offheap *offheap,
			      const struct cw_offheap_group *group)
{
	bool is_exact = cw_is_owned_by_java(group->kind) && group->kind != CW_OFFHEAP_LONG_FIELD;
	bool is_file = group->kind == CW_OFFHEAP_MAPPED_BUFFER || group->kind == CW_OFFHEAP_DEAD_MAPPING;
	struct cw_row *row = cw_page_add_row(page);

	cw_row_text(row, group->kind == CW_OFFHEAP_UNOWNED ? CW_ROLE_WARNING : CW_ROLE_PLAIN,
		    cw_offheap_kind_name(group->kind));
	cw_row_count(row, group->count);
	cw_row_bytes(row, group->bytes);
	cw_row_bar(row, is_file ? 0 : group->bytes, offheap->anonymous_bytes);
	cw_row_text(row, is_exact ? CW_ROLE_NAME : CW_ROLE_GUESS, group->held_by);
	if (group->example)
		cw_row_address(row, group->example);
	else
		cw_row_skip(row);
	cw_row_text(row, CW_ROLE_DIM, group->what);

	/* On a screen, those two share a column. */
	cw_row_printf(row, is_exact ? CW_ROLE_NAME : CW_ROLE_GUESS, "%s%s%s", cw_or_empty(group->held_by),
		      group->held_by && group->what ? ": " : "", cw_or_empty(group->what));
	row->hint = cw_row_last_cell(row)->text;
	return row;
}

static void add_group(struct cw_page *page, const struct cw_offheap *offheap, const struct cw_offheap_group *group)
{
	struct cw_row *row = add_row(page, offheap, group);
	size_t number = group - offheap->groups.items + 1;
	cw_row_integer(row, number);

	if (cw_object_class(page->session->model, group->example) && cw_is_owned_by_java(group->kind)) {
		cw_row_link_object(row, group->example);
		cw_row_link(row, "path 0x%" PRIx64 " --weak", group->example);
	} else {
		row->selection = (struct cw_selection){.addr = group->example, .length = 1};
		cw_row_link(row, "blocks --group %zu", number);
	}
}

/* It overlaps the rows, so it is none. */
static void add_netty_counter(struct cw_page *page, const struct cw_offheap *offheap)
{
	struct cw_figure counter = cw_figure_bytes(offheap->netty_counter);
	if (offheap->netty_unowned)
		cw_page_add_line(page, CW_ROLE_WARNING,
				 "Netty's own counter says %s, and no buffer stands for %s of that.", counter.text,
				 cw_figure_bytes(offheap->netty_unowned).text);
	else
		cw_page_add_line(page, CW_ROLE_PLAIN, "Netty's own counter says %s, all of it in the buffers below.",
				 counter.text);
}

static struct cw_page *run_offheap(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"kind"},
		{"count"},
		{"bytes"},
		{"share", CW_COLUMN_BAR | CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
		{"held_by", CW_COLUMN_SCRIPT},
		{"example", CW_COLUMN_SCRIPT},
		{"what", CW_COLUMN_SCRIPT},
		{"holder", CW_COLUMN_SCREEN},
		{"group", CW_COLUMN_SCRIPT},
	};
	const struct cw_offheap *offheap = cw_offheap(request->runtime, request->job, request->error);
	if (!offheap)
		return NULL;
	if (offheap->malloc->not_walked && !cw_model_has_java(request->model))
		return cw_request_fail(request, CW_FAILED, "%s", offheap->malloc->not_walked);

	struct cw_page *page = CW_PAGE(request, columns, "offheap");
	add_heading(page, request->runtime, offheap);
	if (offheap->netty_counter)
		add_netty_counter(page, offheap);
	page->screen.first_selected = page->rows.count;

	CW_EACH (group, &offheap->groups)
		add_group(page, offheap, group);
	cw_page_add_offheap(page, offheap);
	return page;
}

const struct cw_command cw_offheap_commands[] = {
	{"offheap", "", "Say who owns the memory outside the Java heap", run_offheap, .effect = CW_EFFECT_INDEX},
	{0},
};
