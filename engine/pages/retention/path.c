/* Why one object is alive. */
#include "analyses/graph/paths.h"
#include "pages/native/offheap.h"
#include "pages/retention/holders.h"

static void add_root(struct cw_row *row, const struct cw_root *root)
{
	const char *kind = cw_root_kind_name(root->kind), *words = cw_root_words(row, root);
	if (root->kind == CW_ROOT_THREAD && cw_starts_with(words, "thread "))
		cw_row_printf(row, CW_ROLE_GOOD, "root: %s", words);
	else
		cw_row_printf(row, CW_ROLE_GOOD, "root: %s %s", kind, words);
}

static void fill_step(void *path, uint64_t index, struct cw_row *row)
{
	struct cw_path_step step = cw_path_step(path, index);
	const struct cw_class *class = cw_object_class(row->page->session->model, step.addr);

	cw_row_address(row, step.addr);
	cw_row_text(row, CW_ROLE_TYPE, class ? class->name : NULL);
	if (step.root)
		add_root(row, step.root);
	else if (step.edge.target)
		cw_row_edge(row, &step.edge);
	else
		cw_row_skip(row);
	cw_row_preview(row, step.addr);

	if (step.root && step.root->thread)
		cw_row_link_root(row, step.root);
	else
		cw_row_link_object(row, step.addr);
}

static void release_path(void *path)
{
	cw_path_deinit(path);
}

static void say_unreached(struct cw_page *page, const struct cw_object *object, bool is_sure)
{
	cw_page_warn(page, "this %s is %s", object->class->name,
		     is_sure ? "garbage: no root reaches it" : CW_NOT_REACHED);
	page->screen.if_empty = is_sure ? "Garbage: no root reaches it." : "It is " CW_NOT_REACHED ".";

	const char *doubt = cw_model_unrecorded_holders(page->session->model);
	if (is_sure && doubt) {
		cw_page_warn(page, "%s", doubt);
		page->screen.if_empty = "No root of the file reaches it, so it is probably garbage.";
	}
}

static void offer_weak_path(struct cw_page *page, const struct cw_object *object, enum cw_strength strength,
			    bool is_browsing)
{
	static const char *const adverbs[] = {
		[CW_SOFT] = "softly",
		[CW_WEAK] = "weakly",
		[CW_FINAL] = "for finalization",
		[CW_PHANTOM] = "by phantom references",
	};
	cw_page_warn(page, "this %s is only held %s; %s shows how", object->class->name, adverbs[strength],
		     is_browsing ? "the other view" : "--weak");
	page->screen.other_view = cw_arena_format(&page->arena, "path 0x%" PRIx64 " --weak", object->addr);

	struct cw_row *row = cw_page_add_line(page, CW_ROLE_PLAIN, "Only held %s: no strong path.", adverbs[strength]);
	row->link = page->screen.other_view;
}

static struct cw_page *run_path(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"address", CW_COLUMN_OPTIONAL},
		{"name", CW_COLUMN_SCRIPT},
		{"via", CW_COLUMN_MAIN},
		{"preview", CW_COLUMN_SCREEN, "object"},
	};
	uint64_t addr;
	if (!cw_argument_address(request, request->arguments[0], &addr))
		return NULL;

	/* OpenJ9 may keep a class in a block of malloc's. */
	const struct cw_class *class = cw_class_at(cw_classes(request->model), addr);
	if (!class && cw_is_in_malloc(request->runtime, addr))
		return cw_block_path_page(request, addr, columns, CW_COUNT(columns));
	if (!cw_needs_java(request, "objects"))
		return NULL;
	const struct cw_paths *paths = cw_paths(request->model, request->job, request->error);
	if (!paths)
		return NULL;

	struct cw_object object;
	const struct cw_inventory *inventory = paths->numbering->inventory;
	if (!cw_inventory_object_holding(inventory, class ? class->class_object : addr, &object))
		return cw_request_fail(request, CW_FAILED, "no object at 0x%" PRIx64 "%s; `whatis` says what is there",
				       addr,
				       inventory->damage.count ? ", in the parts of the heap that could be read" : "");

	struct cw_page *page = CW_PAGE(request, columns, "path to 0x%" PRIx64, object.addr);
	struct cw_path *path = cw_arena_alloc(&page->arena, 1, sizeof *path);
	cw_path_init(path, paths, object.addr, request->job);
	page->supply = (struct cw_row_supply){.fill = fill_step, .destroy = release_path, .data = path};
	cw_page_add_graph(page, &paths->wholeness);

	if (!path->length)
		say_unreached(page, &object, cw_graph_is_whole(&paths->wholeness));
	else if (path->strength != CW_STRONG && !cw_request_option(request, "weak"))
		offer_weak_path(page, &object, path->strength, request->is_browsing);
	else
		page->supply.count = path->length;
	return cw_request_finish(request, page);
}

const struct cw_command cw_path_commands[] = {
	{"path", "ADDR... [--weak]", "Show why an object or malloc block is alive: a path from a root", run_path,
	 CW_SUBJECT_EXPRESSION, CW_EFFECT_INDEX},
	{0},
};
