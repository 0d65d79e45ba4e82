/* One object, and lists of them. */
#include "analyses/graph/dominators.h"
#include "analyses/values/preview.h"
#include "model/collections.h"
#include "pages/objects/fields.h"

struct elements {
	struct cw_runtime *runtime;
	struct cw_object object;
	struct cw_array array;
};

static void fill_element(void *data, uint64_t index, struct cw_row *row)
{
	struct elements *elements = data;
	const struct cw_class *class = elements->object.class;
	struct cw_fault fault = {0};
	uint64_t addr = cw_array_element_address(elements->runtime, &elements->array, index, NULL, &fault);
	uint64_t value =
		cw_java_value_at(elements->runtime, addr, class->element, elements->array.element_size, &fault);
	cw_row_field_name(row, NULL, cw_arena_format(row->arena, "[%" PRIu64 "]", index),
			  class->element == 'L' ? "Ljava/lang/Object;" : (char[]){class->element, 0},
			  addr - elements->object.addr < elements->object.span ? (int64_t)(addr - elements->object.addr)
									       : -1);
	row->cells[4].kind = CW_CELL_EMPTY;
	row->selection = (struct cw_selection){addr, elements->array.element_size, elements->object.addr, class->addr};
	cw_row_field_value(row, class->element, value, &fault);
}

static uint64_t locate_element(void *data, uint64_t addr)
{
	struct elements *elements = data;
	struct cw_fault fault = {0};
	for (uint64_t first = 0, run = 0; first < elements->array.length && !cw_failed(&fault);
	     first += CW_MAX(run, 1)) {
		uint64_t start = cw_array_element_address(elements->runtime, &elements->array, first, &run, &fault);
		if ((addr - start) / elements->array.element_size < run)
			return first + (addr - start) / elements->array.element_size;
	}
	return UINT64_MAX;
}

static void add_elements(struct cw_page *page, const struct cw_object *object)
{
	struct elements elements = {&page->session->runtime, *object};
	struct cw_fault fault = {0};
	struct cw_row *row = cw_page_add_row(page);
	bool is_read = cw_array_of(elements.runtime, object, &elements.array, &fault);
	cw_row_field_name(row, NULL, "length", "I", is_read ? (int64_t)(elements.array.length_at - object->addr) : -1);
	row->flags = CW_ROW_SCREEN;
	row->selection = (struct cw_selection){elements.array.length_at, 4, object->addr, object->class->addr};
	cw_row_field_value(row, 'I', elements.array.length, &fault);
	if (is_read)
		page->supply = (struct cw_row_supply){elements.array.length, fill_element, NULL,
						      cw_arena_clone(&page->arena, &elements, 1, sizeof elements),
						      locate_element};
}

static void fill_item(void *data, uint64_t index, struct cw_row *row)
{
	struct cw_collection *collection = data;
	struct cw_fault fault = {0};
	struct cw_item item = {0};
	bool is_read = cw_collection_get(collection, index, &item, &fault);
	cw_row_skip(row);
	cw_row_skip(row);
	if (is_read && collection->is_map) {
		struct cw_fault key_fault = cw_row_preview(row, item.key);
		cw_page_add_fault(row->page, &key_fault);
	} else {
		cw_row_printf(row, CW_ROLE_NAME, "[%" PRIu64 "]", index);
	}
	cw_row_text(row, CW_ROLE_TYPE, "Ljava/lang/Object;");
	cw_row_skip(row);
	row->selection = (struct cw_selection){item.slot, row->page->session->runtime.encoding.reference_size};
	cw_row_field_value(row, 'L', item.value, &fault);
	if (item.key)
		cw_row_hint(row, "The key is at 0x%" PRIx64 ", and the value at 0x%" PRIx64, item.key, item.value);
}

/* Linked items can only be read in order, which no key should wait for. Returns how many can be shown at once. */
static uint64_t read_ahead(struct cw_request *request, struct cw_page *page, struct cw_collection *collection)
{
	enum { FIRST_ITEMS = 10000, ITEMS_AT_ONCE = 1000 };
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

static void destroy_items(void *collection)
{
	cw_collection_close(collection);
}

static void add_heading(struct cw_page *page, const struct cw_object *object, bool is_browsing)
{
	struct cw_runtime *runtime = &page->session->runtime;
	const struct cw_region *region = cw_heap_region_at(cw_heap(runtime), object->addr);
	const struct cw_dominators *tree = is_browsing ? cw_dominators_peek(runtime->model) : NULL;
	struct cw_row *row = cw_page_add_line(page, CW_ROLE_HEADING, "%s", object->class->name);
	uint32_t node = tree ? cw_node_at(tree, object->addr) : 0;
	cw_row_printf(row, CW_ROLE_DIM, "  %s bytes, %s%s%s", cw_figure_count(object->size).text,
		      region ? cw_space_name(region->space) : "outside the heap",
		      !tree				    ? ""
		      : node				    ? ", retains "
		      : cw_graph_is_whole(&tree->wholeness) ? ", garbage"
							    : ", " CW_NOT_REACHED,
		      node ? cw_figure_bytes(tree->retained[node]).text : "");
	row->selection = page->selection;
}

static void add_text(struct cw_page *page, uint64_t addr)
{
	enum { SHOWN = 2000 };
	struct cw_text text = {0};
	struct cw_fault fault = {0};
	uint64_t length = cw_string_read(page->session->model, addr, SHOWN, &text, &fault);
	if (cw_failed(&fault)) {
		cw_row_fault(cw_page_add_line(page, CW_ROLE_DIM, "its text is "), &fault);
	} else {
		struct cw_row *row = cw_page_add_line(page, CW_ROLE_STRING, "\"%s\"", cw_text_string(&text));
		row->selection = page->selection;
		row->selection.target = addr;
		if (length > SHOWN)
			cw_row_printf(row, CW_ROLE_DIM, "... (%s characters; `string` gives them all)",
				      cw_figure_count(length).text);
	}
	cw_text_deinit(&text);
}

static void add_fields(struct cw_page *page, const struct cw_object *object)
{
	struct cw_runtime *runtime = &page->session->runtime;
	const struct cw_layout *layout = cw_class_layout(runtime->model, object->class);
	const struct cw_class *mirrored = cw_class_mirrored_by(runtime->model, object->addr);
	if (cw_object_is(runtime->model, object->addr, "java.lang.String") ||
	    cw_object_is(runtime->model, object->addr, "java.lang.AbstractStringBuilder"))
		add_text(page, object->addr);
	if (mirrored)
		cw_row_link_class(cw_page_add_note(page, "Stands for", "%s", mirrored->name), mirrored);
	page->screen.first_selected = page->rows.count;
	for (size_t i = 0; i < layout->field_count; i++) {
		cw_page_add_field(page, object, &layout->fields[i]);
		if (layout->fields[i].flags & CW_FIELD_HEADER && page->screen.first_selected + 1 == page->rows.count &&
		    (i + 1 < layout->field_count || object->class->element))
			page->screen.first_selected++;
	}
	cw_page_add_layout(page, object->class);
	if (object->class->element)
		add_elements(page, object);
}

static struct cw_page *run_object(struct cw_request *request)
{
	struct cw_object object;
	struct cw_collection collection;
	if (!cw_argument_object(request, request->arguments[0], &object))
		return NULL;
	bool is_collection = cw_collection_open(request->model, object.addr, &collection);
	bool shows_items = cw_request_option(request, "items") ||
			   (is_collection && request->is_browsing && !cw_request_option(request, "raw") &&
			    !cw_failed(&collection.fault));
	if (shows_items && !is_collection)
		return cw_request_fail(request, CW_FAILED, "a %s is no list, set or map that corewalk knows",
				       object.class->name);
	struct cw_page *page = CW_PAGE(request, cw_field_columns, "%s 0x%" PRIx64,
				       cw_short_class_name(object.class->name), object.addr);
	page->screen.hides_header = true;
	page->selection = (struct cw_selection){object.addr, object.span, object.addr, object.class->addr};
	add_heading(page, &object, request->is_browsing);
	if (is_collection) {
		page->screen.other_view = cw_arena_format(&page->arena, "object 0x%" PRIx64 " --%s", object.addr,
							  shows_items ? "raw" : "items");
		struct cw_row *row =
			cw_page_add_line(page, CW_ROLE_DIM, "%s %s; --%s shows %s",
					 cw_figure_count(collection.size).text, collection.is_map ? "entries" : "items",
					 shows_items ? "raw" : "items", shows_items ? "its fields" : "them");
		row->link = page->screen.other_view;
	}
	if (!shows_items) {
		add_fields(page, &object);
		return page;
	}
	page->command = cw_arena_format(&page->arena, "object 0x%" PRIx64 " --items", object.addr);
	page->screen.first_selected = collection.size ? page->rows.count : 0;
	if (cw_failed(&collection.fault))
		cw_page_warn_partial(page, "its items cannot be read: %s", cw_fault_words(&collection.fault).text);
	uint64_t count = request->is_browsing ? read_ahead(request, page, &collection) : collection.size;
	page->supply = (struct cw_row_supply){count, fill_item, destroy_items,
					      cw_arena_clone(&page->arena, &collection, 1, sizeof collection)};
	return cw_request_finish(request, page);
}

static struct cw_page *run_string(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"value", CW_COLUMN_VALUE}};
	struct cw_object object;
	struct cw_text text = {0};
	struct cw_fault fault = {0};
	if (!cw_argument_object(request, request->arguments[0], &object))
		return NULL;
	cw_string_read(request->model, object.addr, UINT32_MAX, &text, &fault);
	struct cw_page *page = cw_failed(&fault) ? NULL : CW_PAGE(request, columns, "string 0x%" PRIx64, object.addr);
	if (page) {
		page->screen.hides_header = true;
		cw_row_text(cw_page_add_row(page), CW_ROLE_STRING, cw_text_string(&text));
	} else {
		cw_error_from_fault(request->error, "it as a string", &fault);
	}
	cw_text_deinit(&text);
	return page;
}

struct listing {
	struct cw_runtime *runtime;
	struct cw_instances *instances;
	uint64_t first;
};

/* A first look at the fields, so that instances can be told apart in a list. */
static void add_glance(struct cw_row *row, struct cw_runtime *runtime, const struct cw_object *object)
{
	enum { MOST_FIELDS = 4 };
	cw_row_preview(row, object->addr);
	struct cw_cell *cell = &row->cells[row->cell_count - 1];
	if (strcmp(cell->text, cw_short_class_name(object->class->name)) != 0)
		return;
	const struct cw_layout *layout = cw_class_layout(runtime->model, object->class);
	struct cw_text text = {0};
	cw_text_add(&text, cell->text);
	for (size_t i = 0, shown = 0; i < layout->field_count && shown < MOST_FIELDS; i++) {
		const struct cw_java_field *field = &layout->fields[i];
		struct cw_fault fault = {0};
		uint64_t value = cw_field_value(runtime->model, object->addr, field, &fault);
		bool is_reference = cw_is_reference(field->signature[0]);
		if (field->flags & CW_FIELD_HIDDEN || cw_failed(&fault) ||
		    (is_reference && !cw_object_is(runtime->model, value, "java.lang.String")))
			continue;
		cw_text_printf(&text, "%s%s=", shown++ ? ", " : "  ", field->name);
		if (is_reference)
			cw_object_preview(runtime->model, value, &text, CW_IGNORE_FAULT);
		else
			cw_java_value_words(field->signature[0], value, &text);
	}
	cell->text = cw_arena_copy(row->arena, text.bytes);
	cw_text_deinit(&text);
}

static void fill_instance(void *data, uint64_t index, struct cw_row *row)
{
	struct listing *listing = data;
	struct cw_object object = cw_instances_get(listing->instances, listing->first + index);
	if (!object.class) {
		cw_row_fault(row, &(struct cw_fault){CW_FAULT_TRUNCATED, object.addr});
		return;
	}
	cw_row_address(row, object.addr);
	cw_row_count(row, object.size);
	cw_row_address(row, object.class->addr);
	if (row->page->reader.is_script)
		return;
	add_glance(row, listing->runtime, &object);
	cw_row_link_object(row, object.addr);
	row->unfold = row->link;
}

static void destroy_listing(void *listing)
{
	cw_instances_destroy(((struct listing *)listing)->instances);
}

static bool descends_from(const struct cw_class *class, const struct cw_table *bases)
{
	while (class && !cw_table_get(bases, class->addr))
		class = class->super;
	return class;
}

static const struct cw_class **with_subclasses(struct cw_request *request, const struct cw_class **named, size_t *count)
{
	if (named[0]->flags & CW_CLASS_INTERFACE)
		return cw_request_fail(request, CW_USAGE,
				       "%s is an interface, and --subclasses follows only superclasses",
				       named[0]->name);
	const struct cw_classes *classes = cw_classes(request->model);
	const struct cw_class **found = cw_arena_alloc(&request->arena, classes->count, sizeof *found);
	struct cw_table bases = {0};
	for (size_t i = 0; i < *count; i++)
		cw_table_put(&bases, named[i]->addr, named[i]);
	*count = 0;
	for (size_t i = 0; i < classes->count; i++)
		if (descends_from(classes->list[i], &bases))
			found[(*count)++] = classes->list[i];
	cw_table_deinit(&bases);
	return found;
}

static struct cw_page *run_objects(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"address"}, {"size"}, {"class", CW_COLUMN_SCRIPT}, {"preview", CW_COLUMN_SCREEN | CW_COLUMN_TREE}};
	const struct cw_class **classes = NULL;
	size_t count = 0;
	uint64_t low = 0, high = UINT64_MAX;
	if (!cw_needs_java(request, "objects") || !cw_option_range(request, &low, &high) ||
	    (request->arguments[0] && !(classes = cw_argument_classes(request, request->arguments[0], &count))))
		return NULL;
	const char *name = classes ? cw_short_class_name(classes[0]->name) : "all";
	if (classes && cw_request_option(request, "subclasses") &&
	    !(classes = with_subclasses(request, classes, &count)))
		return NULL;
	const struct cw_inventory *inventory = cw_inventory(request->model, request->job, request->error);
	struct listing listing = {
		request->runtime,
		inventory ? cw_instances_create(inventory, classes, count, request->job, request->error) : NULL};
	if (!listing.instances)
		return NULL;
	listing.first = cw_instances_below(listing.instances, low);
	uint64_t end = high == UINT64_MAX ? cw_instances_count(listing.instances)
					  : cw_instances_below(listing.instances, CW_MAX(high, low));
	struct cw_page *page = CW_PAGE(request, columns, "%s instances", name);
	page->screen.if_empty = "No instances.";
	page->supply = (struct cw_row_supply){end - listing.first, fill_instance, destroy_listing,
					      cw_arena_clone(&page->arena, &listing, 1, sizeof listing)};
	cw_page_add_inventory(page, inventory);
	return page;
}

const struct cw_command cw_object_commands[] = {
	{"objects", "[CLASS] [--subclasses] [--from ADDR] [--to ADDR]", "List objects, live or dead", run_objects,
	 CW_SUBJECT_CLASS},
	{"object", "ADDR... [--items] [--all] [--raw]", "Show an object's fields, or a collection's items", run_object,
	 CW_SUBJECT_EXPRESSION},
	{"string", "ADDR...", "Give the whole text of a string", run_string, CW_SUBJECT_EXPRESSION},
	{0},
};
