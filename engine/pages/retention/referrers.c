/* What points to an address: roots, then objects, then raw words anywhere in memory. */
#include "analyses/graph/referrers.h"

#include "analyses/whatis/raw_referrers.h"
#include "analyses/whatis/whatis.h"
#include "base/limits.h"
#include "pages/native/offheap.h"
#include "pages/retention/holders.h"
#include "vm/heap.h"

struct found {
	cw_referrers objects;
	cw_addresses raw_words;
	uint64_t subject;
};

static void add_root(struct cw_page *page, const struct cw_root *root)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_address(row, root->slot);
	cw_row_text(row, CW_ROLE_GOOD, "root");
	if (root->strength == CW_STRONG)
		cw_row_printf(row, CW_ROLE_NAME, "root: %s", cw_root_kind_name(root->kind));
	else
		cw_row_printf(row, CW_ROLE_NAME, "%s root: %s", cw_strength_name(root->strength),
			      cw_root_kind_name(root->kind));
	cw_row_address(row, root->slot);
	cw_row_text(row, CW_ROLE_PLAIN, cw_root_words(row, root));
	cw_row_link_root(row, root);
}

static const char *edge_kind(const struct cw_edge *edge)
{
	if (edge->via == CW_VIA_SOME_FIELD || edge->via == CW_VIA_REFERENT)
		return "field";
	if (edge->via == CW_VIA_SOME_ELEMENT)
		return "element";
	if (edge->via != CW_VIA_MEMBER)
		return "vm";
	if (!edge->field)
		return "element";
	if (edge->field->flags & CW_FIELD_HIDDEN)
		return "vm";
	return edge->field->modifiers & CW_STATIC ? "static" : "field";
}

static void fill_object(struct cw_row *row, const struct cw_referrer *referrer)
{
	const struct cw_edge *edge = &referrer->edge;
	cw_row_address(row, referrer->from);
	cw_row_text(row, CW_ROLE_DIM, edge_kind(edge));
	cw_row_edge(row, edge);
	cw_row_address(row, edge->slot);
	cw_row_preview(row, referrer->from);

	/* The link opens the page that shows the slot, with the cursor on it. */
	const struct cw_class *mirrored = cw_class_mirrored_by(row->page->session->model, referrer->from);
	cw_row_link_object(row, referrer->from);
	if (mirrored && edge->field && edge->field->modifiers & CW_STATIC)
		cw_row_link_class(row, mirrored);
	cw_row_link(row, "%s%s --at 0x%" PRIx64, row->link, mirrored ? "" : " --raw", edge->slot);
}

static void fill_raw_word(struct cw_row *row, uint64_t addr, uint64_t subject)
{
	struct cw_runtime *runtime = &row->page->session->runtime;
	uint64_t word = cw_is_in_malloc(runtime, subject) ? cw_read_word(runtime->dump, addr, CW_IGNORE_FAULT) : 0;
	cw_row_address(row, addr);
	cw_row_text(row, CW_ROLE_GUESS, "raw");
	if (word > subject)
		cw_row_printf(row, CW_ROLE_GUESS, "a raw word, to +%" PRIu64, word - subject);
	else
		cw_row_text(row, CW_ROLE_GUESS, "a raw word");
	cw_row_address(row, addr);
	cw_row_whereabouts(row, addr);
	cw_row_link_address(row, addr, NULL);
}

static void fill_found(void *data, uint64_t index, struct cw_row *row)
{
	const struct found *found = data;
	if (index < found->objects.count)
		fill_object(row, &found->objects.items[index]);
	else
		fill_raw_word(row, found->raw_words.items[index - found->objects.count], found->subject);
}

static void release_found(void *data)
{
	struct found *found = data;
	CW_VECTOR_DEINIT(&found->objects);
	CW_VECTOR_DEINIT(&found->raw_words);
}

/* `edges` is NULL if the graph could not be walked. */
static void add_raw_words(struct cw_request *request, struct cw_page *page, uint64_t addr, const struct cw_edges *edges,
			  struct found *found)
{
	bool is_complete =
		cw_find_raw_referrers(request->runtime, addr, edges, &found->objects, &found->raw_words, request->job);
	cw_page_add_scan(page, !is_complete, CW_LIMIT_RAW_REFERRERS);
	if (found->raw_words.count)
		cw_whatis_prepare_if_quick(request->runtime, request->job);
}

static struct cw_page *run_referrers(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"from"}, {"kind", CW_COLUMN_SCRIPT}, {"via"}, {"slot", CW_COLUMN_SCRIPT}, {"holder"},
	};
	struct cw_model *model = request->model;
	uint64_t addr;
	if (!cw_argument_address(request, request->arguments[0], &addr))
		return NULL;

	struct found found = {.subject = addr};
	struct cw_error why = {0};
	CW_SCOPED(cw_wholeness_deinit) struct cw_wholeness wholeness = {0};
	bool is_walked = cw_model_has_java(model) && cw_prepare_referrers(model, request->job, &why) &&
			 cw_find_referrers(model, addr, addr + 1, &found.objects, &wholeness, request->job, &why);
	const struct cw_edges *edges = is_walked ? cw_edges(model, NULL, NULL) : NULL;

	struct cw_page *page = CW_PAGE(request, columns, "referrers of 0x%" PRIx64, addr);
	if (edges) {
		CW_EACH (root, &edges->roots)
			if (root->target == addr)
				add_root(page, root);
	} else if (cw_heap_region_at(cw_heap(request->runtime), addr)) {
		cw_page_warn_partial(page, "only raw words were searched: %s", why.message);
	}

	bool graph_can_answer = is_walked && cw_is_heap_object(request->runtime, addr);
	if (!cw_model_is_memory(model)) {
		page->screen.if_empty = "No object or root of the file points here.";
	} else if (graph_can_answer && !cw_request_option(request, "raw")) {
		page->screen.follow_up = cw_arena_format(&page->arena, "referrers 0x%" PRIx64 " --raw", addr);
		page->screen.if_empty = request->is_browsing
						? "No object or root points here; searching all other memory..."
						: "No object or root points here; --raw searches all other memory.";
	} else {
		add_raw_words(request, page, addr, edges, &found);
		page->screen.if_empty = "Nothing in the dump points here.";
	}

	page->supply = (struct cw_row_supply){
		.count = found.objects.count + found.raw_words.count,
		.fill = fill_found,
		.destroy = release_found,
		.is_shareable = !found.raw_words.count,
		.data = cw_page_keep(page, &found, sizeof found),
	};
	if (is_walked)
		cw_page_add_graph(page, &wholeness);
	return cw_request_finish(request, page);
}

const struct cw_command cw_referrer_commands[] = {
	{"referrers", "ADDR... [--raw]", "List what points to an address", run_referrers, CW_SUBJECT_EXPRESSION},
	{0},
};
