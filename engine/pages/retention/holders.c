/* Who holds what: roots, referrers and paths. */
#include "analyses/graph/paths.h"
#include "analyses/graph/referrers.h"
#include "analyses/whatis/whatis.h"
#include "base/limits.h"
#include "dump/scan.h"
#include "pages/tables.h"

static const char *root_text(struct cw_row *row, const struct cw_root *root)
{
	struct cw_text text = {0};
	cw_root_describe(row->page->session->model, root, &text);
	const char *copy = cw_arena_copy(row->arena, cw_text_string(&text));
	cw_text_deinit(&text);
	return copy;
}

static const char *edge_text(struct cw_row *row, const struct cw_edge *edge)
{
	struct cw_text text = {0};
	cw_edge_name(edge, &text);
	if (edge->strength)
		cw_text_printf(&text, " (%s)", cw_strength_name(edge->strength));
	const char *copy = cw_arena_copy(row->arena, text.bytes);
	cw_text_deinit(&text);
	return copy;
}

static void link_root(struct cw_row *row, const struct cw_root *root)
{
	if (root->thread)
		cw_row_link(row, "slots 0x%" PRIx64 " --at 0x%" PRIx64, root->thread, root->slot);
	else
		cw_row_link_address(row, root->slot, NULL);
	row->selection = (struct cw_selection){root->slot, row->page->session->dump->word_size, .target = root->target};
}

static void fill_root(void *roots, uint64_t index, struct cw_row *row)
{
	const struct cw_root *root = (const struct cw_root *)roots + index;
	cw_row_address(row, root->target);
	cw_row_text(row, CW_ROLE_NAME, cw_root_kind_name(root->kind));
	cw_row_text(row, root->strength ? CW_ROLE_DIM : CW_ROLE_PLAIN, cw_strength_name(root->strength));
	cw_row_text(row, root->is_possible ? CW_ROLE_GUESS : CW_ROLE_PLAIN, root_text(row, root));
	cw_row_address(row, root->slot);
	cw_row_preview(row, root->target);
	cw_row_link_object(row, root->target);
}

static struct cw_page *run_roots(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"target"},
						   {"kind"},
						   {"strength", CW_COLUMN_OPTIONAL},
						   {"holder"},
						   {"slot", CW_COLUMN_SCRIPT},
						   {"preview", CW_COLUMN_SCREEN}};
	const struct cw_edges *edges = cw_edges(request->model, request->job, request->error);
	if (!edges)
		return NULL;
	struct cw_page *page = CW_PAGE(request, columns, "roots");
	size_t possible = 0;
	CW_EACH (root, &edges->roots)
		possible += root->is_possible;
	if (possible)
		cw_page_warn(page, "%s roots were read conservatively, and may be no references",
			     cw_figure_count(possible).text);
	page->supply = (struct cw_row_supply){edges->roots.count, fill_root, NULL, edges->roots.items};
	cw_page_add_damage(page, &edges->damage);
	return page;
}

struct holders {
	struct cw_runtime *runtime;
	cw_referrers list;
	cw_addresses raw;
};

static void fill_holder(void *data, uint64_t index, struct cw_row *row)
{
	struct holders *holders = data;
	if (index >= holders->list.count) {
		uint64_t addr = holders->raw.items[index - holders->list.count];
		cw_row_address(row, addr);
		cw_row_text(row, CW_ROLE_GUESS, "raw");
		cw_row_text(row, CW_ROLE_GUESS, "a raw word");
		cw_row_address(row, addr);
		cw_row_whereabouts(row, addr);
		cw_row_link_address(row, addr, NULL);
		return;
	}
	const struct cw_referrer *referrer = &holders->list.items[index];
	const struct cw_java_field *field = referrer->edge.field;
	cw_row_address(row, referrer->from);
	cw_row_text(row, CW_ROLE_DIM,
		    referrer->edge.via || (field && field->flags & CW_FIELD_HIDDEN) ? "vm"
		    : !field							    ? "element"
		    : field->modifiers & CW_STATIC				    ? "static"
										    : "field");
	cw_row_text(row, CW_ROLE_NAME, edge_text(row, &referrer->edge));
	cw_row_address(row, referrer->edge.slot);
	cw_row_preview(row, referrer->from);
	cw_row_link_object(row, referrer->from);
	const struct cw_class *class = cw_class_mirrored_by(holders->runtime->model, referrer->from);
	if (class && field && field->modifiers & CW_STATIC)
		cw_row_link_class(row, class);
	cw_row_link(row, "%s%s --at 0x%" PRIx64, row->link, class ? "" : " --raw", referrer->edge.slot);
}

static void destroy_holders(void *data)
{
	free(((struct holders *)data)->list.items);
	free(((struct holders *)data)->raw.items);
}

/* Words equal to the address, or to its compressed form, that are none of the known slots. */
static void find_raw_words(struct cw_request *request, struct cw_page *page, uint64_t addr, bool is_object,
			   struct cw_table *known, struct holders *holders)
{
	size_t most = CW_LIMIT_RAW_REFERRERS + 1 + known->count;
	const struct cw_dump *dump = request->session->dump;
	const struct cw_encoding *encoding = &request->runtime->encoding;
	uint64_t narrow = (addr - encoding->reference_base) >> encoding->reference_shift;
	uint8_t bytes[8];
	cw_addresses found = {0};
	struct cw_pattern pattern = cw_pattern_of_number(dump, addr, dump->word_size, bytes);
	cw_scan(dump, &pattern, 0, UINT64_MAX, most, &found, request->job);
	if (is_object && encoding->reference_size < dump->word_size) {
		pattern = cw_pattern_of_number(dump, narrow, encoding->reference_size, bytes);
		cw_scan(dump, &pattern, 0, UINT64_MAX, most + found.count, &found, request->job);
	}
	CW_SORT_BY_FIRST(&found);
	CW_EACH (place, &found)
		if (cw_table_visit(known, *place))
			CW_PUSH(&holders->raw, *place);
	CW_VECTOR_DEINIT(&found);
	cw_page_add_scan(page, holders->raw.count > CW_LIMIT_RAW_REFERRERS, CW_LIMIT_RAW_REFERRERS);
	holders->raw.count = CW_MIN(holders->raw.count, CW_LIMIT_RAW_REFERRERS);
	if (holders->raw.count)
		cw_whatis_prepare_if_quick(request->runtime, request->job);
}

static void add_holding_roots(struct cw_page *page, const struct cw_edges *edges, uint64_t addr, struct cw_table *known)
{
	CW_EACH (root, &edges->roots) {
		if (root->target != addr)
			continue;
		struct cw_row *row = cw_page_add_row(page);
		cw_row_address(row, root->slot);
		cw_row_text(row, CW_ROLE_GOOD, "root");
		cw_row_printf(row, CW_ROLE_NAME, "%s%sroot: %s", root->strength ? cw_strength_name(root->strength) : "",
			      root->strength ? " " : "", cw_root_kind_name(root->kind));
		cw_row_address(row, root->slot);
		cw_row_text(row, CW_ROLE_PLAIN, root_text(row, root));
		link_root(row, root);
		cw_table_put(known, root->slot | !root->slot, root);
	}
}

static struct cw_page *run_referrers(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"from"}, {"kind", CW_COLUMN_SCRIPT}, {"via"}, {"slot", CW_COLUMN_SCRIPT}, {"holder"}};
	struct cw_runtime *runtime = request->runtime;
	struct holders holders = {runtime};
	struct cw_wholeness wholeness = {0};
	struct cw_table known = {0};
	struct cw_error why = {0};
	uint64_t addr;
	if (!cw_argument_address(request, request->arguments[0], &addr))
		return NULL;
	bool is_in_heap = cw_heap_region_at(cw_heap(runtime), addr),
	     is_object = is_in_heap && cw_object_class(runtime->model, addr);
	bool is_walked = runtime->ops->roots && cw_find_referrers(runtime->model, addr, addr + 1, &holders.list,
								  &wholeness, request->job, &why);
	struct cw_page *page = CW_PAGE(request, columns, "referrers of 0x%" PRIx64, addr);
	if (is_walked)
		add_holding_roots(page, cw_edges(runtime->model, NULL, NULL), addr, &known);
	else if (is_in_heap)
		cw_page_warn_partial(page, "only raw words were searched: %s", why.message);
	bool wants_raw = !is_object || !is_walked || cw_request_option(request, "raw");
	if (wants_raw) {
		CW_EACH (referrer, &holders.list)
			cw_table_put(&known, referrer->edge.slot | !referrer->edge.slot, referrer);
		find_raw_words(request, page, addr, is_in_heap, &known, &holders);
	}
	const char *raw_command = cw_arena_format(&page->arena, "referrers 0x%" PRIx64 " --raw", addr);
	page->screen.follow_up = wants_raw ? NULL : raw_command;
	page->screen.if_empty = wants_raw ? "Nothing in the dump points here."
					  : "No object or root points here; --raw searches all other memory.";
	page->supply = (struct cw_row_supply){holders.list.count + holders.raw.count, fill_holder, destroy_holders,
					      cw_arena_clone(&page->arena, &holders, 1, sizeof holders)};
	if (is_walked)
		cw_page_add_graph(page, &wholeness);
	cw_wholeness_deinit(&wholeness);
	cw_table_deinit(&known);
	return cw_request_finish(request, page);
}

struct path {
	const struct cw_paths *paths;
	CW_VECTOR(uint32_t) numbers; /* from the object back to the root */
	struct cw_table far_edges;   /* by number + 1, the edge that leads to it from a large holder */
};

static uint64_t holder_of(const struct cw_paths *paths, uint32_t number)
{
	return cw_address_of(paths->numbering, paths->before[number]);
}

/* Finding an edge takes a pass over its holder, which for a large table is too long to make whenever a row is drawn. */
static void find_far_edges(struct path *path, struct cw_arena *arena, struct cw_job *job)
{
	enum { LARGE = 4096 };
	const struct cw_paths *paths = path->paths;
	for (size_t i = 0; i + 1 < path->numbers.count && !cw_job_cancelled(job); i++) {
		uint32_t number = path->numbers.items[i];
		struct cw_object holder;
		struct cw_edge edge;
		if (cw_object_at(paths->edges->model, holder_of(paths, number), &holder, CW_IGNORE_FAULT) &&
		    holder.size >= LARGE &&
		    cw_edge_between(paths->edges, holder.addr, cw_address_of(paths->numbering, number), &edge))
			cw_table_put(&path->far_edges, number + 1, cw_arena_clone(arena, &edge, 1, sizeof edge));
	}
}

static void add_step(struct cw_row *row, const struct path *path, uint32_t number)
{
	const struct cw_paths *paths = path->paths;
	const struct cw_edge *far = cw_table_get(&path->far_edges, number + 1);
	uint64_t addr = cw_address_of(paths->numbering, number);
	const struct cw_root *root = paths->before[number] == CW_FROM_ROOT ? cw_root_of(paths->edges, addr) : NULL;
	const struct cw_class *class = cw_object_class(paths->edges->model, addr);
	struct cw_edge edge;
	cw_row_address(row, addr);
	cw_row_text(row, CW_ROLE_TYPE, class ? class->name : NULL);
	if (root)
		cw_row_printf(row, CW_ROLE_GOOD, "root: %s %s", cw_root_kind_name(root->kind), root_text(row, root));
	else if (far || cw_edge_between(paths->edges, holder_of(paths, number), addr, &edge))
		cw_row_text(row, CW_ROLE_NAME, edge_text(row, far ? far : &edge));
	else
		cw_row_skip(row);
	cw_row_preview(row, addr);
	cw_row_link_object(row, addr);
	if (root && root->thread)
		link_root(row, root);
}

static void fill_step(void *data, uint64_t index, struct cw_row *row)
{
	struct path *path = data;
	add_step(row, path, path->numbers.items[path->numbers.count - 1 - index]);
}

static void destroy_path(void *path)
{
	free(((struct path *)path)->numbers.items);
	cw_table_deinit(&((struct path *)path)->far_edges);
}

static struct cw_page *run_path(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"address"}, {"name", CW_COLUMN_SCRIPT}, {"via"}, {"preview", CW_COLUMN_SCREEN}};
	static const char *const adverbs[] = {"strongly", "softly", "weakly", "for finalization",
					      "by phantom references"};
	struct cw_object object;
	uint64_t addr;
	if (!cw_needs_java(request, "objects") || !cw_argument_address(request, request->arguments[0], &addr))
		return NULL;
	struct path path = {cw_paths(request->model, request->job, request->error)};
	if (!path.paths)
		return NULL;
	const struct cw_class *class = cw_class_at(cw_classes(request->model), addr);
	if (!cw_inventory_object_holding(path.paths->numbering->inventory, class ? class->class_object : addr, &object))
		return cw_request_fail(request, CW_FAILED, "no object at 0x%" PRIx64 "; `whatis` says what is there",
				       addr);
	uint32_t number = cw_number_of(path.paths->numbering, object.addr);
	struct cw_page *page = CW_PAGE(request, columns, "path to 0x%" PRIx64, object.addr);
	bool is_garbage = number == CW_NO_OBJECT || path.paths->before[number] & CW_UNSEEN;
	enum cw_strength strength = is_garbage ? CW_STRONG : path.paths->strength[number];
	bool is_sure = cw_graph_is_whole(&path.paths->wholeness);
	cw_page_add_graph(page, &path.paths->wholeness);
	if (is_garbage) {
		cw_page_warn(page, "this %s is %s", object.class->name,
			     is_sure ? "garbage: no root reaches it" : CW_NOT_REACHED);
	} else if (strength && !cw_request_option(request, "weak")) {
		cw_page_warn(page, "this %s is only held %s; --weak shows how", object.class->name, adverbs[strength]);
		page->screen.other_view = cw_arena_format(&page->arena, "path 0x%" PRIx64 " --weak", object.addr);
		cw_page_add_line(page, CW_ROLE_PLAIN, "Only held %s: no strong path.", adverbs[strength])->link =
			page->screen.other_view;
	} else {
		for (; number != CW_FROM_ROOT; number = path.paths->before[number])
			CW_PUSH(&path.numbers, number);
		find_far_edges(&path, &page->arena, request->job);
	}
	page->screen.if_empty = !is_garbage ? NULL
				: is_sure   ? "Garbage: no root reaches it."
					    : "It is " CW_NOT_REACHED ".";
	page->supply = (struct cw_row_supply){path.numbers.count, fill_step, destroy_path,
					      cw_arena_clone(&page->arena, &path, 1, sizeof path)};
	return cw_request_finish(request, page);
}

const struct cw_command cw_root_commands[] = {
	{"roots", "", "List the roots, with their strength and holder", run_roots},
	{"referrers", "ADDR... [--raw]", "List what points to an address", run_referrers, CW_SUBJECT_EXPRESSION},
	{"path", "ADDR... [--weak]", "Show why an object is alive: a shortest path from a root", run_path,
	 CW_SUBJECT_EXPRESSION, CW_EFFECT_INDEX},
	{0},
};
