/* One object: its fields, or a collection's items. */
#include "analyses/graph/dominators.h"
#include "model/collections.h"
#include "pages/objects/contents.h"
#include "pages/objects/fields.h"

static void add_retention(struct cw_text *text, const struct cw_dominators *tree, uint64_t addr)
{
	uint32_t node = cw_node_at(tree, addr);
	if (node)
		cw_text_printf(text, ", retains %s", cw_figure_bytes(cw_node_retains(tree, node)).text);
	else
		cw_text_add(text, cw_graph_is_whole(&tree->wholeness) ? ", garbage" : ", " CW_NOT_REACHED);
}

static void add_heading(struct cw_request *request, struct cw_page *page, const struct cw_object *object)
{
	CW_SCOPED(cw_text_deinit) struct cw_text details = {0};
	cw_text_printf(&details, "  %s bytes", cw_figure_count(object->size).text);

	const struct cw_heap *heap = cw_heap(request->runtime);
	const struct cw_region *region = cw_heap_region_at(heap, object->addr);
	if (cw_runtime_has_heap(request->runtime))
		cw_text_printf(&details, ", %s", region ? cw_space_name(region->space) : "outside the heap");

	/* A script's answer must not depend on which commands came before. */
	const struct cw_dominators *tree = request->is_browsing ? cw_dominators_peek(request->model) : NULL;
	if (tree)
		add_retention(&details, tree, object->addr);

	struct cw_row *row = cw_page_add_line(page, CW_ROLE_HEADING, "%s", object->class->name);
	cw_row_text(row, CW_ROLE_DIM, details.bytes);
	row->selection = page->selection;
}

/* The cursor starts past the header, unless nothing follows it. */
static size_t first_field_of_interest(const struct cw_layout *layout, bool is_array)
{
	size_t row_count = layout->field_count + is_array;
	size_t first = 0;
	while (first + 1 < row_count && layout->fields[first].flags & CW_FIELD_HEADER)
		first++;
	return first;
}

static void add_fields(struct cw_page *page, const struct cw_object *object)
{
	struct cw_model *model = page->session->model;
	const struct cw_class *class = object->class;
	cw_page_add_value(page, object);

	const struct cw_class *mirrored = cw_class_mirrored_by(model, object->addr);
	if (mirrored)
		cw_row_link_class(cw_page_add_note(page, "Stands for", "%s", mirrored->name), mirrored);

	if (!cw_model_has_values(model)) {
		cw_page_add_unnamed(page, object);
		return;
	}
	if (!cw_object_has_fields(model, object->addr)) {
		cw_page_add_line(page, CW_ROLE_DIM, "Its own fields need a core: a heap dump has only the statics.");
		return;
	}

	const struct cw_layout *layout = cw_class_layout(model, class);
	page->screen.first_selected = page->rows.count + first_field_of_interest(layout, class->element);
	for (size_t i = 0; i < layout->field_count; i++)
		cw_page_add_field(page, object, &layout->fields[i]);
	cw_page_check_layout(page, class);

	if (class->element)
		cw_page_add_elements(page, object);
}

static void fill_item(void *data, uint64_t index, struct cw_row *row)
{
	struct cw_collection *collection = data;
	struct cw_fault fault = {0};
	struct cw_item item = {0};
	bool is_read = cw_collection_get(collection, index, &item, &fault);

	/* A key, or an index, stands where a field's name would. */
	cw_row_skip(row);
	cw_row_skip(row);
	if (is_read && collection->is_map) {
		struct cw_fault key_fault = cw_row_glance_at(row, item.key);
		cw_page_add_fault(row->page, &key_fault);
	} else {
		cw_row_printf(row, CW_ROLE_NAME, "[%" PRIu64 "]", index);
	}
	cw_row_text(row, CW_ROLE_TYPE, "Ljava/lang/Object;");
	cw_row_skip(row);

	row->selection = (struct cw_selection){
		.addr = item.slot, .length = CW_MAX(row->page->session->runtime.encoding.reference_size, 4)};
	cw_row_field_value(row, 'L', item.value, &fault);
	if (item.key)
		cw_row_hint(row, "The key is at 0x%" PRIx64 ", and the value at 0x%" PRIx64, item.key, item.value);
}

static void release_items(void *collection)
{
	cw_collection_close(collection);
}

enum { FIRST_ITEMS = 10000, ITEMS_AT_ONCE = 1000 };

/* Linked items can only be read in order, which no key should wait for. Returns how many can be shown at once. */
static uint64_t read_ahead(struct cw_request *request, struct cw_page *page, struct cw_collection *collection)
{
	uint64_t count = cw_request_option(request, "all") ? collection->size : CW_MIN(collection->size, FIRST_ITEMS);
	struct cw_fault fault = {0};

	cw_job_stage(request->job, "reading items", count);
	for (uint64_t done = 0; done < count && !cw_failed(&fault) && !cw_job_cancelled(request->job);) {
		done = CW_MIN(done + ITEMS_AT_ONCE, count);
		cw_collection_get(collection, done - 1, &(struct cw_item){0}, &fault);
		cw_job_advance(request->job, ITEMS_AT_ONCE);
	}

	bool is_linked = collection->read.count;
	if (count == collection->size || !is_linked || cw_failed(&fault))
		return collection->size;

	page->screen.follow_up = cw_arena_format(&page->arena, "%s --all", page->command);
	cw_page_warn_partial(page, "only the first %s items have been read so far", cw_figure_count(count).text);
	return count;
}

/* The page reads from its own copy of `opened`, from which nothing has been read yet. */
static void add_items(struct cw_request *request, struct cw_page *page, const struct cw_collection *opened)
{
	struct cw_collection *collection = cw_page_keep(page, opened, sizeof *opened);
	if (!request->is_browsing || cw_request_option(request, "all") || collection->size <= FIRST_ITEMS)
		cw_collection_settle(collection);

	page->command = cw_arena_format(&page->arena, "object 0x%" PRIx64 " --items", page->selection.object);
	page->screen.first_selected = collection->size ? page->rows.count : 0;
	if (cw_failed(&collection->fault))
		cw_page_warn_partial(page, "its items cannot be read: %s", cw_fault_words(&collection->fault).text);

	page->supply = (struct cw_row_supply){
		.count = request->is_browsing ? read_ahead(request, page, collection) : collection->size,
		.fill = fill_item,
		.destroy = release_items,
		.data = collection,
	};
}

static void offer_other_view(struct cw_request *request, struct cw_page *page, const struct cw_collection *collection,
			     bool shows_items)
{
	const char *option = shows_items ? "raw" : "items";
	page->screen.other_view =
		cw_arena_format(&page->arena, "object 0x%" PRIx64 " --%s", page->selection.object, option);

	static const char *const nouns[2][2] = {{"items", "item"}, {"entries", "entry"}};
	struct cw_row *row = cw_page_add_line(page, CW_ROLE_DIM, "%s %s; ", cw_figure_count(collection->size).text,
					      nouns[collection->is_map][collection->size == 1]);
	if (request->is_browsing)
		cw_row_text(row, CW_ROLE_DIM, "the other view");
	else
		cw_row_printf(row, CW_ROLE_DIM, "--%s", option);
	cw_row_printf(row, CW_ROLE_DIM, " shows %s", shows_items ? "its fields" : "them");
	row->link = page->screen.other_view;
}

static struct cw_page *run_object(struct cw_request *request)
{
	struct cw_object object;
	if (!cw_argument_object(request, request->arguments[0], &object))
		return NULL;

	struct cw_collection collection;
	bool is_collection =
		cw_model_has_values(request->model) && cw_collection_open(request->model, object.addr, &collection);
	bool prefers_items = request->is_browsing && !cw_request_option(request, "raw");
	bool shows_items = cw_request_option(request, "items") ||
			   (prefers_items && is_collection && !cw_failed(&collection.fault));
	if (shows_items && !cw_model_has_values(request->model))
		return cw_request_fail(request, CW_FAILED, "--items needs a core: this dump has no fields");
	if (shows_items && !is_collection)
		return cw_request_fail(request, CW_FAILED, "a %s is no list, set or map that corewalk knows",
				       object.class->name);

	struct cw_page *page = CW_PAGE(request, cw_field_columns, "%s 0x%" PRIx64,
				       cw_short_class_name(object.class->name), object.addr);
	page->selection = cw_object_selection(&object);
	page->screen.hides_header = true;
	add_heading(request, page, &object);
	if (is_collection)
		offer_other_view(request, page, &collection, shows_items);

	if (!shows_items) {
		add_fields(page, &object);
		cw_page_show_bytes(request, page, &object);
		return page;
	}
	add_items(request, page, &collection);
	return cw_request_finish(request, page);
}

const struct cw_command cw_object_commands[] = {
	{"object", "ADDR... [--items] [--all] [--raw]", "Show an object's fields, or a collection's items", run_object,
	 CW_SUBJECT_EXPRESSION},
	{0},
};
