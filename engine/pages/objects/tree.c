/* The class tree. With no JVM it lists modules. */
#include "analyses/classes/class_tree.h"
#include "native/modules.h"
#include "pages/tables.h"

static const struct cw_column columns[] = {
	{"name", CW_COLUMN_TREE},
	{"instances", .heading = "objects"},
	{"depth", CW_COLUMN_SCRIPT},
	{"class", CW_COLUMN_SCRIPT},
};

/* The browser's "other view" goes through them in this order. */
enum { BY_MODULE = CW_CLASSES_BY_SUPER + 1 };
static const char *const groupings[] = {
	[CW_CLASSES_BY_LOADER] = "loader",
	[CW_CLASSES_BY_PACKAGE] = "package",
	[CW_CLASSES_BY_SUPER] = "super",
	[BY_MODULE] = "module",
	NULL,
};

static void add_loader_name(struct cw_row *row, const struct cw_class_node *node)
{
	const struct cw_loader *loader = node->class->loader;
	if (node->loaders) {
		const struct cw_class *class = cw_object_class(row->page->session->model, loader->object);
		cw_row_printf(row, CW_ROLE_NAME, "%s %ss", cw_figure_count(node->loaders).text,
			      cw_short_class_name(class->name));
		return;
	}

	/* The row above has named its class. */
	if (node->depth)
		cw_row_printf(row, CW_ROLE_NAME, "loader #%" PRIu32 "%s", loader->index,
			      loader->is_dead ? ", dead" : "");
	else
		cw_row_loader(row, loader);
	cw_row_link_object(row, loader->object);
}

static void add_group_name(struct cw_row *row, const struct cw_class_node *node, enum cw_class_grouping grouping)
{
	const struct cw_class *member = node->class;
	int length_with_dot = (int)(cw_short_class_name(member->name) - member->name);
	if (grouping == CW_CLASSES_BY_LOADER) {
		add_loader_name(row, node);
	} else if (length_with_dot) {
		cw_row_printf(row, CW_ROLE_NAME, "%.*s", length_with_dot - 1, member->name);
	} else {
		cw_row_text(row, CW_ROLE_NAME, "(no package)");
	}
}

static void add_node(struct cw_page *page, const struct cw_class_node *node, enum cw_class_grouping grouping,
		     bool is_counted)
{
	const struct cw_class *class = node->class;
	bool is_first = !page->rows.count;
	struct cw_row *row = cw_page_add_row(page);
	row->depth = node->depth;
	row->flags = node->is_group && !is_first ? CW_ROW_FOLDED : 0;

	if (node->is_group)
		add_group_name(row, node, grouping);
	else
		cw_row_text(row, CW_ROLE_TYPE,
			    grouping == CW_CLASSES_BY_PACKAGE ? cw_short_class_name(class->name) : class->name);

	if (is_counted)
		cw_row_count(row, node->instances);
	else
		cw_row_skip(row);
	if (!node->instances)
		cw_row_last_cell(row)->role = CW_ROLE_DIM;

	cw_row_integer(row, node->depth);
	if (!node->is_group) {
		cw_row_address(row, class->addr);
		cw_row_link_class(row, class);
	}
}

static struct cw_page *class_tree(struct cw_request *request, enum cw_class_grouping grouping)
{
	struct cw_error why = {0};
	const struct cw_inventory *inventory = cw_request_counts(request, &why);
	if (!cw_job_goes_on(request->job, request->error))
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "Classes");
	page->screen.hides_header = !request->is_browsing;
	page->screen.other_view = cw_arena_format(&page->arena, "tree --by %s", groupings[grouping + 1]);
	if (!inventory && !why.status)
		page->screen.follow_up = cw_arena_format(&page->arena, "tree --by %s --count", groupings[grouping]);

	CW_SCOPED_MEMORY cw_class_tree tree =
		cw_arrange_classes(request->model, grouping, request->is_browsing, inventory);
	CW_EACH (node, &tree)
		add_node(page, node, grouping, inventory);

	cw_page_add_counts(page, inventory, &why);
	cw_page_add_damage(page, &cw_classes(request->model)->damage);
	return page;
}

static struct cw_page *module_tree(struct cw_request *request)
{
	struct cw_page *page = CW_PAGE(request, columns, "Modules");
	page->screen.hides_header = true;
	page->screen.if_empty = "No modules.";
	page->screen.other_view = cw_model_has_java(request->model) ? "tree --by loader" : NULL;

	CW_EACH (module, &cw_modules(request->runtime)->list) {
		struct cw_row *row = cw_page_add_row(page);
		cw_row_text(row, CW_ROLE_NAME, (*module)->name);
		cw_row_link(row, "symbols 0x%" PRIx64, (*module)->low);
		row->unfold = row->link;
		row->selection = (struct cw_selection){.addr = (*module)->low, .length = 1};
	}
	return page;
}

static struct cw_page *run_tree(struct cw_request *request)
{
	int grouping = cw_option_choice(request, "by", groupings);
	if (grouping < 0)
		return NULL;

	if (grouping == BY_MODULE || !cw_model_has_java(request->model))
		return module_tree(request);
	return class_tree(request, grouping);
}

const struct cw_command cw_tree_commands[] = {
	{"tree", "[--by loader|package|super|module] [--count]", "Show the classes as a tree, with instance counts",
	 run_tree, .effect = CW_EFFECT_INDEX},
	{0},
};
