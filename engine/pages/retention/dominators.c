/* The dominator tree, one level at a time. */
#include "analyses/graph/retained_groups.h"
#include "analyses/graph/top_level.h"
#include "analyses/loaders/shares.h"
#include "pages/tables.h"

/* The browser's "other view" goes round them, and the chart. */
enum grouping { BY_OBJECT, BY_CLASS, BY_LOADER, GROUPING_COUNT };
static const char *const groupings[] = {[BY_OBJECT] = "object", [BY_CLASS] = "class", [BY_LOADER] = "loader", NULL};

struct level {
	const struct cw_dominators *tree;
	uint64_t parent; /* 0 for the top */
	uint32_t node;
	bool is_unreached; /* the parent is, and so has no children */
	struct cw_children children;

	const struct cw_top_level *kept; /* in place of all that */
};

static bool find_children(struct cw_request *request, struct level *level)
{
	return level->is_unreached ||
	       cw_children_init(&level->children, level->tree, level->node, request->job, request->error);
}

/* Puts the name of the parent's field before the preview, where it holds the child directly. */
static void name_edge(struct cw_row *row, const struct level *level, uint64_t child)
{
	/* Finding the edge takes a pass over the parent, for each row that is drawn. */
	enum { LARGEST_SEARCHED = 1 << 16 };
	struct cw_object parent;
	bool is_read = cw_object_at(level->tree->edges->model, level->parent, &parent, CW_IGNORE_FAULT);
	struct cw_edge edge;
	if (!is_read || parent.size >= LARGEST_SEARCHED ||
	    !cw_edge_between(level->tree->edges, parent.addr, child, &edge))
		return;

	CW_SCOPED(cw_text_deinit) struct cw_text name = {0};
	cw_edge_name(&edge, &name);
	struct cw_cell *preview = cw_row_last_cell(row);
	preview->text = cw_arena_format(row->arena, "%s: %s", name.bytes, preview->text);
}

static struct cw_retainer child_at(const struct level *level, uint64_t index)
{
	if (level->kept)
		return level->kept->children[index];

	const struct cw_dominators *tree = level->tree;
	uint32_t number = level->children.numbers[index];
	return (struct cw_retainer){cw_address_of(tree->numbering, number),
				    cw_node_retains(tree, tree->node_of[number])};
}

static void fill_child(void *data, uint64_t index, struct cw_row *row)
{
	const struct level *level = data;
	struct cw_retainer child = child_at(level, index);
	struct cw_object object = {.addr = child.addr};
	bool is_read = cw_object_at(row->page->session->model, object.addr, &object, CW_IGNORE_FAULT);

	cw_row_bytes(row, child.retained);
	cw_row_bar(row, child.retained,
		   level->kept ? level->kept->retained : cw_node_retains(level->tree, level->node));
	cw_row_text(row, CW_ROLE_TYPE, is_read ? object.class->name : NULL);
	cw_row_preview(row, object.addr);
	if (level->parent && !row->page->reader.is_script)
		name_edge(row, level, object.addr);
	cw_row_address(row, object.addr);
	cw_row_bytes(row, object.size);

	cw_row_link_object(row, object.addr);
	bool has_children = child.retained > object.size;
	if (has_children) {
		cw_row_link(row, "dominators 0x%" PRIx64, object.addr);
		row->unfold = row->link;
	}
}

static void release_level(void *data)
{
	struct level *level = data;
	cw_children_deinit(&level->children);
}

static void add_top_heading(struct cw_page *page, uint64_t retained, const struct cw_inventory *inventory)
{
	cw_page_add_line(page, CW_ROLE_HEADING, "%s is held strongly, of %s in the heap",
			 cw_figure_bytes(retained).text, cw_figure_bytes(inventory->total.bytes).text);
}

static void add_parent_heading(struct cw_page *page, const struct level *level)
{
	const struct cw_dominators *tree = level->tree;
	enum cw_strength strength = cw_node_strength(tree, level->node);
	struct cw_row *row = cw_page_add_line(page, CW_ROLE_HEADING, "%s is retained by ",
					      cw_figure_bytes(cw_node_retains(tree, level->node)).text);
	cw_row_preview(row, level->parent);
	if (strength != CW_STRONG)
		cw_row_printf(row, CW_ROLE_DIM, " (held by a %s link only)", cw_strength_name(strength));
	cw_row_link_object(row, level->parent);

	uint64_t above = cw_node_address(tree, tree->idom[level->node]);
	if (above) {
		row = cw_page_add_line(page, CW_ROLE_DIM, "which is dominated by ");
		cw_row_preview(row, above);
		cw_row_link(row, "dominators 0x%" PRIx64, above);
	} else {
		row = cw_page_add_line(page, CW_ROLE_DIM, "which is dominated by no single object");
		cw_row_link(row, "dominators");
	}
}

static const struct cw_column object_columns[] = {
	{"retained"},
	{"share", CW_COLUMN_BAR | CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
	{"name", CW_COLUMN_SCRIPT},
	{"object", CW_COLUMN_SCREEN | CW_COLUMN_TREE},
	{"address", CW_COLUMN_OPTIONAL},
	{"size", CW_COLUMN_OPTIONAL},
};

static void supply_children(struct cw_page *page, const struct level *level, size_t count)
{
	page->screen.first_selected = count ? page->rows.count : 0;
	page->supply = (struct cw_row_supply){
		.count = count,
		.fill = fill_child,
		.destroy = release_level,
		.data = cw_page_keep(page, level, sizeof *level),
	};
}

/* NULL unless an earlier run has left all the rows that are wanted in the cache. */
static struct cw_page *kept_top_page(struct cw_request *request)
{
	struct cw_page *page = CW_PAGE(request, object_columns, "dominators");
	const struct cw_top_level *top = cw_load_top_level(request->model, &page->arena, request->job);
	bool has_enough = top && (!top->left_out || (request->limit && request->limit < top->count));
	if (!has_enough) {
		cw_page_destroy(page);
		return NULL;
	}

	add_top_heading(page, top->retained, top->wholeness->inventory);
	supply_children(page, &(struct level){.kept = top}, top->count);
	cw_page_add_graph(page, top->wholeness);
	return page;
}

static struct cw_page *objects_page(struct cw_request *request, struct level level)
{
	if (!find_children(request, &level))
		return NULL;

	struct cw_page *page = CW_PAGE(request, object_columns, "dominators");
	if (!level.parent) {
		add_top_heading(page, cw_node_retains(level.tree, 0), level.tree->numbering->inventory);
		cw_keep_top_level(level.tree, &level.children, request->job);
	} else if (!level.is_unreached) {
		add_parent_heading(page, &level);
	}
	supply_children(page, &level, level.children.count);
	return page;
}

static const struct cw_column group_columns[] = {
	{"retained"},
	{"share", CW_COLUMN_BAR | CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
	{"count"},
	{"name"},
	{"address", CW_COLUMN_OPTIONAL},
	{"size", CW_COLUMN_OPTIONAL},
};

static struct cw_row *start_group(struct cw_page *page, const struct level *level, uint64_t retained, uint64_t count)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_bytes(row, retained);
	cw_row_bar(row, retained, cw_node_retains(level->tree, level->node));
	cw_row_count(row, count);
	return row;
}

static struct cw_page *classes_page(struct cw_request *request, struct level *level)
{
	if (!find_children(request, level))
		return NULL;
	CW_SCOPED_MEMORY cw_retained_groups groups = cw_group_dominated(level->tree, &level->children, request->job);
	cw_children_deinit(&level->children);
	if (!cw_job_goes_on(request->job, request->error))
		return NULL;

	struct cw_page *page = CW_PAGE(request, group_columns, "dominators by class");
	CW_EACH (group, &groups) {
		struct cw_row *row = start_group(page, level, group->retained, group->count);
		cw_row_text(row, CW_ROLE_TYPE, group->class->name);
		cw_row_address(row, group->class->addr);
		cw_row_bytes(row, group->size);
		cw_row_link_class(row, group->class);
	}
	return page;
}

static void add_share(struct cw_page *page, const struct level *level, const struct cw_shared_by_copies *item)
{
	struct cw_row *row = start_group(page, level, item->share.retained, item->share.count);
	const struct cw_class *class = cw_object_class(page->session->model, item->loader->object);
	bool are_copies = item->loaders > 1 && class;
	if (are_copies)
		cw_row_printf(row, CW_ROLE_NAME, "%s, %s copies", cw_short_class_name(class->name),
			      cw_figure_count(item->loaders).text);
	else
		cw_row_loader(row, item->loader);
	cw_row_address(row, item->loader->object);
	cw_row_bytes(row, item->share.size);

	cw_row_link_object(row, item->loader->object);
	if (are_copies)
		cw_row_link(row, "paths 0x%" PRIx64, class->addr);
}

static struct cw_page *loaders_page(struct cw_request *request, const struct level *level)
{
	CW_SCOPED_MEMORY struct cw_loader_share *shares =
		cw_loader_shares(level->tree, level->node, request->job, request->error);
	if (!shares)
		return NULL;

	CW_SCOPED_MEMORY cw_share_list list =
		level->is_unreached ? (cw_share_list){0} : cw_list_shares(request->model, shares);
	struct cw_page *page = CW_PAGE(request, group_columns, "dominators by loader");
	CW_EACH (item, &list)
		add_share(page, level, item);
	return page;
}

static struct cw_page *run_dominators(struct cw_request *request)
{
	struct cw_object parent = {0};
	int grouping = cw_option_choice(request, "by", groupings);
	if (grouping < 0 || !cw_needs_java(request, "heap"))
		return NULL;
	if (request->arguments[0] && !cw_argument_object(request, request->arguments[0], &parent))
		return NULL;

	/* The browser will want the rest of the tree with the next key. */
	bool needs_tree = parent.addr || grouping != BY_OBJECT || request->is_browsing;
	struct cw_page *page = needs_tree ? NULL : kept_top_page(request);
	if (page)
		return page;

	const struct cw_dominators *tree = cw_dominators(request->model, request->job, request->error);
	if (!tree)
		return NULL;

	struct level level = {.tree = tree, .parent = parent.addr, .node = cw_node_at(tree, parent.addr)};
	level.is_unreached = level.parent && !level.node;
	page = grouping == BY_OBJECT  ? objects_page(request, level)
	       : grouping == BY_CLASS ? classes_page(request, &level)
				      : loaders_page(request, &level);
	if (!page)
		return NULL;

	const char *next_grouping = groupings[grouping + 1];
	page->screen.other_view =
		next_grouping ? cw_arena_format(&page->arena, "dominators --by %s", next_grouping) : "chart";
	if (parent.addr) {
		page->title = cw_arena_format(&page->arena, "under %s", cw_short_class_name(parent.class->name));
		page->screen.other_view =
			cw_arena_format(&page->arena, "%s 0x%" PRIx64, page->screen.other_view, parent.addr);
	}
	if (parent.addr && level.is_unreached)
		cw_page_warn(page, "this %s is %s", parent.class->name,
			     cw_graph_is_whole(&tree->wholeness) ? "garbage, and retains nothing" : CW_NOT_REACHED);
	cw_page_add_graph(page, &tree->wholeness);
	return page;
}

const struct cw_command cw_dominator_commands[] = {
	{"dominators", "[ADDR...] [--by object|class|loader]", "Show what retains the most, or what one object retains",
	 run_dominators, CW_SUBJECT_EXPRESSION, CW_EFFECT_INDEX},
	{0},
};
