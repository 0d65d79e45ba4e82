/* The dominator tree and the leak suspects. */
#include "analyses/graph/leaks.h"
#include "pages/tables.h"

struct children {
	const struct cw_dominators *tree;
	cw_dominated_list list;
	uint64_t parent, whole;
};

static void fill_child(void *data, uint64_t index, struct cw_row *row)
{
	enum { WIDEST_SEARCHED = 1 << 16 };
	const struct children *children = data;
	const struct cw_dominated *child = &children->list.items[index];
	struct cw_model *model = children->tree->edges->model;
	struct cw_object object = {cw_address_of(children->tree->numbering, child->number)}, parent;
	bool is_read = cw_object_at(model, object.addr, &object, CW_IGNORE_FAULT);
	cw_row_bytes(row, child->retained);
	cw_row_bar(row, child->retained, children->whole);
	cw_row_text(row, CW_ROLE_TYPE, is_read ? object.class->name : NULL);
	cw_row_preview(row, object.addr);
	struct cw_edge edge;
	struct cw_text via = {0};
	if (!row->page->reader.is_script && cw_object_at(model, children->parent, &parent, CW_IGNORE_FAULT) &&
	    parent.size < WIDEST_SEARCHED && cw_edge_between(children->tree->edges, parent.addr, object.addr, &edge)) {
		cw_edge_name(&edge, &via);
		row->cells[3].text = cw_arena_format(row->arena, "%s: %s", via.bytes, row->cells[3].text);
	}
	cw_text_deinit(&via);
	cw_row_address(row, object.addr);
	cw_row_bytes(row, object.size);
	cw_row_link_object(row, object.addr);
	if (child->retained > object.size) {
		cw_row_link(row, "dominators 0x%" PRIx64, object.addr);
		row->unfold = row->link;
	}
}

static void destroy_children(void *children)
{
	free(((struct children *)children)->list.items);
}

struct group {
	uint64_t retained, size, count;
	const struct cw_class *class;
};

static int by_retained(const void *left, const void *right)
{
	const struct group *a = left, *b = right;
	return a->retained != b->retained || !a->count ? CW_ORDER(b->retained, a->retained)
						       : CW_ORDER(a->class->index, b->class->index);
}

/* A class, as an object, goes with the loader that defined it, and a loader with itself. */
static const struct cw_class *class_for_loader(struct cw_runtime *runtime, const struct cw_object *object,
					       const struct cw_table *by_loader)
{
	const struct cw_class *class = cw_table_get(by_loader, object->addr);
	class = class ? class : cw_class_mirrored_by(runtime->model, object->addr);
	return class ? class : object->class;
}

static struct cw_page *grouped_page(struct cw_request *request, const struct children *children, bool by_loader)
{
	static const struct cw_column columns[] = {{"retained"},
						   {"share", CW_COLUMN_BAR | CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
						   {"count"},
						   {"name"},
						   {"address", CW_COLUMN_OPTIONAL},
						   {"size", CW_COLUMN_OPTIONAL}};
	const struct cw_classes *classes = cw_classes(request->model);
	size_t count = by_loader ? classes->loader_count : classes->count;
	struct group *groups = cw_arena_alloc(&request->arena, count, sizeof *groups);
	struct cw_table loaders = {0};
	for (size_t i = 0; by_loader && i < classes->count; i++)
		cw_table_put(&loaders, classes->list[i]->loader->object | !classes->list[i]->loader->object,
			     classes->list[i]);
	CW_EACH (child, &children->list) {
		struct cw_object object;
		if (!cw_object_at(request->model, cw_address_of(children->tree->numbering, child->number), &object,
				  CW_IGNORE_FAULT))
			continue;
		const struct cw_class *class =
			by_loader ? class_for_loader(request->runtime, &object, &loaders) : object.class;
		struct group *group = &groups[by_loader ? class->loader->index : class->index];
		*group = (struct group){group->retained + child->retained, group->size + object.size, group->count + 1,
					class};
	}
	cw_table_deinit(&loaders);
	cw_sort(groups, count, sizeof *groups, by_retained);
	struct cw_page *page = CW_PAGE(request, columns, "dominators by %s", by_loader ? "loader" : "class");
	for (const struct group *group = groups; group < groups + count && group->count; group++) {
		struct cw_row *row = cw_page_add_row(page);
		cw_row_bytes(row, group->retained);
		cw_row_bar(row, group->retained, children->whole);
		cw_row_count(row, group->count);
		if (by_loader) {
			cw_row_loader(row, group->class->loader);
			cw_row_link_object(row, group->class->loader->object);
		} else {
			cw_row_text(row, CW_ROLE_TYPE, group->class->name);
			cw_row_link_class(row, group->class);
		}
		cw_row_address(row, by_loader ? group->class->loader->object : group->class->addr);
		cw_row_bytes(row, group->size);
	}
	return page;
}

static void add_heading(struct cw_page *page, const struct children *children, uint32_t node)
{
	const struct cw_dominators *tree = children->tree;
	if (!children->parent) {
		cw_page_add_line(page, CW_ROLE_HEADING, "%s is held strongly, of %s in the heap",
				 cw_figure_bytes(children->whole).text,
				 cw_figure_bytes(tree->numbering->inventory->total.bytes).text);
		return;
	}
	struct cw_row *row =
		cw_page_add_line(page, CW_ROLE_HEADING, "%s is retained by ", cw_figure_bytes(children->whole).text);
	cw_row_preview(row, children->parent);
	if (cw_node_strength(tree, node))
		cw_row_printf(row, CW_ROLE_DIM, " (held by a %s link only)",
			      cw_strength_name(cw_node_strength(tree, node)));
	cw_row_link_object(row, children->parent);
	uint64_t above = cw_node_address(tree, tree->idom[node]);
	row = cw_page_add_line(page, CW_ROLE_DIM, "which is dominated by %s", above ? "" : "no single object");
	if (above)
		cw_row_preview(row, above);
	cw_row_link(row, above ? "dominators 0x%" PRIx64 : "dominators", above);
}

static struct cw_page *run_dominators(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"retained"},
						   {"share", CW_COLUMN_BAR | CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
						   {"name", CW_COLUMN_SCRIPT},
						   {"object", CW_COLUMN_SCREEN | CW_COLUMN_TREE},
						   {"address", CW_COLUMN_OPTIONAL},
						   {"size", CW_COLUMN_OPTIONAL}};
	static const char *const groupings[] = {"object", "class", "loader", NULL};
	struct cw_object object = {0};
	int grouping = cw_option_choice(request, "by", groupings);
	if (grouping < 0 || !cw_needs_java(request, "heap") ||
	    (request->arguments[0] && !cw_argument_object(request, request->arguments[0], &object)))
		return NULL;
	struct children children = {cw_dominators(request->model, request->job, request->error), .parent = object.addr};
	if (!children.tree)
		return NULL;
	uint32_t node = cw_node_at(children.tree, object.addr);
	bool is_garbage = object.addr && !node;
	children.list = is_garbage ? children.list : cw_dominated_by(children.tree, node, 0);
	children.whole = children.tree->retained[node];
	struct cw_page *page =
		grouping ? grouped_page(request, &children, grouping == 2) : CW_PAGE(request, columns, "dominators");
	if (object.addr)
		page->title = cw_arena_format(&page->arena, "under %s", cw_short_class_name(object.class->name));
	page->screen.other_view =
		cw_arena_format(&page->arena, object.addr ? "dominators --by %s 0x%" PRIx64 : "dominators --by %s",
				groupings[(grouping + 1) % 3], object.addr);
	if (is_garbage)
		cw_page_warn(page, "this %s is %s", object.class->name,
			     cw_graph_is_whole(&children.tree->wholeness) ? "garbage, and retains nothing"
									  : CW_NOT_REACHED);
	else if (!grouping)
		add_heading(page, &children, node);
	page->screen.first_selected = grouping || !children.list.count ? 0 : page->rows.count;
	page->supply = (struct cw_row_supply){grouping ? 0 : children.list.count, fill_child, destroy_children,
					      cw_arena_clone(&page->arena, &children, 1, sizeof children)};
	cw_page_add_graph(page, &children.tree->wholeness);
	return page;
}

static struct cw_page *run_leaks(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"address"}, {"name"}, {"retained"}, {"held_by"}, {"instances"}};
	const struct cw_leaks *leaks =
		cw_needs_java(request, "heap") ? cw_leaks(request->model, request->job, request->error) : NULL;
	if (!leaks)
		return NULL;
	struct cw_page *page = CW_PAGE(request, columns, "leaks");
	cw_page_add_line(page, CW_ROLE_HEADING,
			 leaks->list.count ? "Suspects, in a live heap of %s"
					   : "Nothing holds a tenth of the live heap of %s",
			 cw_figure_bytes(leaks->tree->retained[0]).text);
	page->screen.first_selected = leaks->list.count ? 1 : 0;
	CW_EACH (suspect, &leaks->list) {
		struct cw_text sentence = {0};
		cw_suspect_describe(leaks, suspect, &sentence);
		struct cw_row *row = cw_page_add_line(page, CW_ROLE_GUESS, "%s", sentence.bytes);
		cw_row_link_object(row, suspect->addr);
		cw_row_link(row, suspect->instances > 1 ? "paths 0x%" PRIx64 : "dominators 0x%" PRIx64,
			    suspect->instances > 1 ? suspect->class->addr : suspect->addr);
		cw_text_deinit(&sentence);
		row = cw_page_add_row(page);
		row->flags = CW_ROW_SCRIPT;
		cw_row_address(row, suspect->addr);
		cw_row_text(row, CW_ROLE_TYPE, suspect->class->name);
		cw_row_bytes(row, suspect->retained);
		cw_row_text(row, CW_ROLE_PLAIN, suspect->held_by);
		cw_row_count(row, suspect->instances);
	}
	cw_page_add_graph(page, &leaks->tree->wholeness);
	return page;
}

const struct cw_command cw_dominator_commands[] = {
	{"dominators", "[ADDR...] [--by object|class|loader]", "Show what retains the most, or what one object retains",
	 run_dominators, CW_SUBJECT_EXPRESSION, CW_EFFECT_INDEX},
	{"leaks", "", "Name the few places that hold most of the heap", run_leaks, .effect = CW_EFFECT_INDEX},
	{0},
};
