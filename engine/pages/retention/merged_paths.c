/* The paths to all instances of a class, as one tree of classes and fields. */
#include "analyses/graph/paths.h"
#include "pages/tables.h"

enum { DEEPEST = 40, MOST_BRANCHES = 100000 };

struct branch {
	const struct cw_class *class;
	const char *via;
	uint64_t count, example;
	unsigned depth;
	struct branch *parent, *first_child, *next_sibling;
};

struct merger {
	const struct cw_paths *paths;
	struct cw_table by_number; /* the branch of each object met */
	struct cw_table by_key;
	struct branch top;
	bool is_too_deep, is_too_wide;
	struct cw_arena *arena;
};

static struct branch *branch_under(struct merger *merger, struct branch *parent, uint32_t number)
{
	const struct cw_paths *paths = merger->paths;
	uint64_t addr = cw_address_of(paths->numbering, number);
	const struct cw_class *class = cw_object_class(paths->edges->model, addr);
	const struct cw_root *root = parent->depth ? NULL : cw_root_of(paths->edges, addr);
	struct cw_edge edge = {0};
	uint64_t from = root ? 0 : cw_address_of(paths->numbering, paths->before[number]);
	/* Elements all count as one, and finding which it is would take a pass over the array. */
	if (!root && parent->class && !parent->class->element)
		cw_edge_between(paths->edges, from, addr, &edge);
	const char *via = root	       ? cw_root_kind_name(root->kind)
			  : edge.field ? edge.field->name
			  : edge.via   ? cw_via_name(edge.via)
				       : "[]";
	if (class == parent->class && parent->depth > 1)
		return parent;
	if (parent->depth == DEEPEST) {
		merger->is_too_deep = true;
		return parent;
	}
	bool is_class = cw_class_mirrored_by(paths->edges->model, addr);
	uint64_t key = (((uintptr_t)parent * 0x9e3779b97f4a7c15 ^ (uintptr_t)via) * 0x9e3779b97f4a7c15 ^
			(is_class ? addr : (uintptr_t) class)) |
		       1;
	struct branch *branch = cw_table_get(&merger->by_key, key);
	if (!branch && merger->by_key.count == MOST_BRANCHES) {
		merger->is_too_wide = true;
		return parent;
	}
	if (!branch) {
		branch = cw_arena_alloc(merger->arena, 1, sizeof *branch);
		*branch = (struct branch){class, via, 0, addr, parent->depth + 1, parent, NULL, parent->first_child};
		cw_table_put(&merger->by_key, key, parent->first_child = branch);
	}
	return branch;
}

static void merge(struct merger *merger, uint32_t number, cw_addresses *pending)
{
	struct branch *branch = NULL;
	for (; number != CW_FROM_ROOT && !(branch = cw_table_get(&merger->by_number, number + 1));
	     number = merger->paths->before[number])
		CW_PUSH(pending, number);
	branch = branch ? branch : &merger->top;
	while (pending->count) {
		number = pending->items[--pending->count];
		branch = branch_under(merger, branch, number);
		cw_table_put(&merger->by_number, number + 1, branch);
	}
	for (; branch; branch = branch->parent)
		branch->count++;
}

static int by_count(const void *left, const void *right)
{
	const struct branch *a = *(struct branch *const *)left, *b = *(struct branch *const *)right;
	return a->count != b->count ? CW_ORDER(b->count, a->count) : CW_ORDER(a->example, b->example);
}

static void add_branches(struct cw_page *page, const struct branch *parent, uint64_t total)
{
	CW_VECTOR(const struct branch *) children = {0};
	for (const struct branch *child = parent->first_child; child; child = child->next_sibling)
		CW_PUSH(&children, child);
	cw_sort(children.items, children.count, sizeof *children.items, by_count);
	CW_EACH (each, &children) {
		const struct branch *child = *each;
		const struct cw_class *mirrored = cw_class_mirrored_by(page->session->model, child->example);
		struct cw_row *row = cw_page_add_row(page);
		row->depth = child->depth - 1;
		row->flags = child->count < total / 10 ? CW_ROW_FOLDED : 0;
		cw_row_count(row, child->count);
		cw_row_integer(row, row->depth);
		cw_row_printf(row, CW_ROLE_NAME, "%s%s", row->depth ? "" : "root: ", child->via);
		cw_row_printf(row, CW_ROLE_TYPE, "%s%s", mirrored ? "class " : "",
			      mirrored	     ? mirrored->name
			      : child->class ? child->class->name
					     : "?");
		cw_row_address(row, child->example);
		cw_row_link_object(row, child->example);
		add_branches(page, child, total);
	}
	CW_VECTOR_DEINIT(&children);
}

static struct cw_page *run_paths(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"instances"},
						   {"depth", CW_COLUMN_SCRIPT},
						   {"via", CW_COLUMN_TREE},
						   {"name"},
						   {"example", CW_COLUMN_OPTIONAL}};
	size_t count;
	const struct cw_class **classes = cw_argument_classes(request, request->arguments[0], &count);
	struct merger merger = {classes ? cw_paths(request->model, request->job, request->error) : NULL,
				.arena = &request->arena};
	struct cw_instances *instances = merger.paths ? cw_instances_create(merger.paths->numbering->inventory, classes,
									    count, request->job, request->error)
						      : NULL;
	if (!instances)
		return NULL;
	cw_addresses pending = {0};
	uint64_t total = cw_instances_count(instances);
	cw_job_stage(request->job, "merging paths", total);
	for (uint64_t i = 0; i < total && !cw_job_cancelled(request->job); i++, cw_job_advance(request->job, 1)) {
		uint32_t number = cw_number_of(merger.paths->numbering, cw_instances_get(instances, i).addr);
		if (number != CW_NO_OBJECT && !(merger.paths->before[number] & CW_UNSEEN) &&
		    (!merger.paths->strength[number] || cw_request_option(request, "weak")))
			merge(&merger, number, &pending);
	}
	struct cw_page *page = CW_PAGE(request, columns, "paths to %s", cw_short_class_name(classes[0]->name));
	cw_page_add_line(page, CW_ROLE_HEADING, "%s of %s instances are held%s", cw_figure_count(merger.top.count).text,
			 cw_figure_count(total).text, cw_request_option(request, "weak") ? "" : " strongly");
	add_branches(page, &merger.top, merger.top.count);
	if (cw_job_cancelled(request->job))
		cw_page_warn_partial(page, "merging was cancelled");
	if (merger.is_too_deep)
		cw_page_warn(page, "paths are shown to a depth of %d; instances further down count at that depth",
			     DEEPEST);
	if (merger.is_too_wide)
		cw_page_warn_partial(
			page,
			"the tree stops at the limit of %s rows; other instances count further up, or only in "
			"the total",
			cw_figure_count(MOST_BRANCHES).text);
	cw_page_add_graph(page, &merger.paths->wholeness);
	cw_instances_destroy(instances);
	cw_table_deinit(&merger.by_number);
	cw_table_deinit(&merger.by_key);
	CW_VECTOR_DEINIT(&pending);
	return page;
}

const struct cw_command cw_merged_path_commands[] = {
	{"paths", "CLASS [--weak]", "Merge the paths to all instances of a class", run_paths, CW_SUBJECT_CLASS},
	{0},
};
