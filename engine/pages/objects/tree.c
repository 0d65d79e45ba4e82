/* The class tree. With no JVM it lists modules. */
#include "native/modules.h"
#include "pages/tables.h"

enum grouping { BY_LOADER, BY_PACKAGE, BY_SUPER };

static const struct cw_column columns[] = {
	{"name", CW_COLUMN_TREE}, {"instances"}, {"depth", CW_COLUMN_SCRIPT}, {"class", CW_COLUMN_SCRIPT}};

struct entry {
	const struct cw_class *class;
	const char *key; /* sorts the class into its place; a byte of 1 parts its levels */
	uint64_t group;
	unsigned depth;
};

static struct entry place_class(const struct cw_class *class, enum grouping grouping, struct cw_arena *arena)
{
	enum { DEEPEST = 24 };
	struct entry entry = {class, .depth = grouping != BY_SUPER};
	if (grouping == BY_PACKAGE) {
		entry.key = cw_arena_format(arena, "%.*s\1%s", (int)(cw_short_class_name(class->name) - class->name),
					    class->name, class->name);
		return entry;
	}
	/* Lambdas and their like go last. */
	entry.key = cw_arena_format(arena, "%s%s\2%" PRIx32,
				    class->flags & (CW_CLASS_HIDDEN | CW_CLASS_ANONYMOUS) ? "\xff" : "", class->name,
				    class->index);
	for (const struct cw_class *above = class->super; above && entry.depth < DEEPEST;
	     above = above->super, entry.depth++) {
		if (grouping == BY_LOADER && (above->loader != class->loader || !above->super))
			break;
		entry.key = cw_arena_format(arena, "%s\2%" PRIx32 "\1%s", above->name, above->index, entry.key);
	}
	/* The program's own classes come first. */
	enum cw_loader_role role = class->loader->role;
	if (grouping == BY_LOADER)
		entry.group = (uint64_t)(!role ? 1 : role == CW_LOADER_APP ? 0 : 2) << 32 | class->loader->index;
	return entry;
}

static int by_key(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	return a->group != b->group ? CW_ORDER(a->group, b->group) : strcmp(a->key, b->key);
}

static void finish_row(struct cw_row *row, const struct cw_inventory *inventory, unsigned depth)
{
	row->depth = depth;
	if (inventory)
		cw_row_count(row, 0);
	else
		cw_row_skip(row);
	cw_row_integer(row, depth);
}

static void add_group(struct cw_page *page, const struct entry *entry, enum grouping grouping,
		      const struct cw_inventory *inventory)
{
	struct cw_row *row = cw_page_add_row(page);
	int length = (int)strcspn(entry->key, "\1");
	if (grouping == BY_LOADER) {
		cw_row_loader(row, entry->class->loader);
		cw_row_link_object(row, entry->class->loader->object);
	} else {
		cw_row_printf(row, CW_ROLE_NAME, "%.*s", length ? length - 1 : INT8_MAX,
			      length ? entry->key : "(no package)");
	}
	row->flags = page->rows.count > 1 ? CW_ROW_FOLDED : 0;
	finish_row(row, inventory, 0);
}

/* A row counts the instances of all beneath it too. */
static void add_entries(struct cw_page *page, const struct entry *entries, size_t count, enum grouping grouping,
			const struct cw_inventory *inventory)
{
	struct cw_row *open[32] = {0};
	for (const struct entry *entry = entries; entry < entries + count; entry++) {
		bool is_new = entry == entries || entry->group != entry[-1].group ||
			      (grouping == BY_PACKAGE &&
			       strncmp(entry->key, entry[-1].key, strcspn(entry->key, "\1") + 1) != 0);
		if (is_new && grouping != BY_SUPER) {
			add_group(page, entry, grouping, inventory);
			open[0] = page->rows.items[page->rows.count - 1];
		}
		struct cw_row *row = open[entry->depth] = cw_page_add_row(page);
		cw_row_text(row, CW_ROLE_TYPE,
			    grouping == BY_PACKAGE ? cw_short_class_name(entry->class->name) : entry->class->name);
		finish_row(row, inventory, entry->depth);
		cw_row_address(row, entry->class->addr);
		cw_row_link_class(row, entry->class);
		for (unsigned level = 0; inventory && level <= entry->depth; level++)
			if (open[level])
				open[level]->cells[1].number += inventory->by_class[entry->class->index].count;
	}
	CW_EACH (row, &page->rows)
		(*row)->cells[1].role = (*row)->cells[1].number ? CW_ROLE_NUMBER : CW_ROLE_DIM;
}

static struct cw_page *module_tree(struct cw_request *request)
{
	struct cw_page *page = CW_PAGE(request, columns, "Modules");
	page->screen.hides_header = true;
	page->screen.if_empty = "No modules.";
	CW_EACH (module, &cw_modules(request->runtime)->list) {
		struct cw_row *row = cw_page_add_row(page);
		cw_row_text(row, CW_ROLE_NAME, (*module)->name);
		cw_row_link(row, "symbols 0x%" PRIx64, (*module)->low);
		row->unfold = row->link;
		row->selection = (struct cw_selection){(*module)->low, 1};
	}
	return page;
}

static struct cw_page *run_tree(struct cw_request *request)
{
	static const char *const groupings[] = {"loader", "package", "super", "module", NULL};
	struct cw_runtime *runtime = request->runtime;
	int grouping = cw_option_choice(request, "by", groupings);
	if (grouping < 0)
		return NULL;
	if (!runtime->ops->classes || grouping > BY_SUPER) {
		struct cw_page *page = module_tree(request);
		page->screen.other_view = runtime->ops->classes ? "tree --by loader" : NULL;
		return page;
	}
	bool counts = !request->is_browsing || cw_request_option(request, "count");
	struct cw_error why = {0};
	const struct cw_inventory *inventory =
		counts ? cw_inventory(runtime->model, request->job, &why) : cw_inventory_peek(runtime->model);
	if (!cw_job_goes_on(request->job, request->error))
		return NULL;
	const struct cw_classes *classes = cw_classes(runtime->model);
	struct entry *entries = cw_arena_alloc(&request->arena, classes->count, sizeof *entries);
	size_t count = 0;
	for (size_t i = 0; i < classes->count; i++)
		if (!(classes->list[i]->flags & CW_CLASS_DORMANT))
			entries[count++] = place_class(classes->list[i], grouping, &request->arena);
	cw_sort(entries, count, sizeof *entries, by_key);
	struct cw_page *page = CW_PAGE(request, columns, "Classes");
	page->screen.hides_header = true;
	page->screen.other_view = cw_arena_format(&page->arena, "tree --by %s", groupings[grouping + 1]);
	if (!inventory && !counts)
		page->screen.follow_up = cw_arena_format(&page->arena, "tree --by %s --count", groupings[grouping]);
	add_entries(page, entries, count, grouping, inventory);
	if (inventory)
		cw_page_add_inventory(page, inventory);
	else if (counts)
		cw_page_warn_partial(page, "instances are not counted: %s", why.message);
	cw_page_add_damage(page, &classes->damage);
	return page;
}

const struct cw_command cw_tree_commands[] = {
	{"tree", "[--by loader|package|super|module] [--count]", "Show the classes as a tree, with instance counts",
	 run_tree, .effect = CW_EFFECT_INDEX},
	{0},
};
