/* Classes, their statics and their loaders. */
#include "analyses/expressions/lookup.h"
#include "analyses/values/preview.h"
#include "pages/objects/fields.h"

static void fill_class(void *data, uint64_t index, struct cw_row *row)
{
	const struct cw_class *class = ((const struct cw_class **)data)[index];
	cw_row_address(row, class->addr);
	cw_row_text(row, CW_ROLE_TYPE, class->name);
	cw_row_address(row, class->super && !(class->flags & CW_CLASS_INTERFACE) ? class->super->addr : 0);
	cw_row_address(row, (class->keeper ? class->keeper : class->loader)->object);
	cw_row_address(row, class->class_object);
	cw_row_address(row, class->description);
	cw_row_loader(row, class->loader);
	cw_row_link_class(row, class);
}

static int by_name(const void *left, const void *right)
{
	const struct cw_class *a = *(const struct cw_class *const *)left, *b = *(const struct cw_class *const *)right;
	int order = strcmp(a->name, b->name);
	return order ? order : CW_ORDER(a->addr, b->addr);
}

static struct cw_page *run_classes(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"class"},
						   {"name"},
						   {"super", CW_COLUMN_SCRIPT},
						   {"loader_object", CW_COLUMN_SCRIPT},
						   {"class_object", CW_COLUMN_SCRIPT},
						   {"rom_class", CW_COLUMN_SCRIPT},
						   {"loader", CW_COLUMN_OPTIONAL}};
	const struct cw_classes *classes = cw_classes(request->model);
	const char *loader_text = cw_request_option(request, "loader");
	uint64_t loader = 0;
	if (!cw_needs_java(request, "classes") || (loader_text && !cw_argument_address(request, loader_text, &loader)))
		return NULL;
	struct cw_page *page = CW_PAGE(request, columns, "classes");
	const struct cw_class **list = cw_arena_alloc(&page->arena, classes->count, sizeof *list);
	const char *pattern = cw_as_type_name(cw_or_empty(request->arguments[0]), &request->arena);
	size_t count = 0;
	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		if (!(class->flags & CW_CLASS_DORMANT) && cw_name_matches(pattern, class->name) &&
		    (!loader || class->loader->addr == loader || class->loader->object == loader))
			list[count++] = class;
	}
	cw_sort(list, count, sizeof *list, by_name);
	page->screen.if_empty = "No class matches.";
	page->supply = (struct cw_row_supply){count, fill_class, NULL, list};
	cw_page_add_damage(page, &classes->damage);
	return page;
}

static void add_statics(struct cw_page *page, const struct cw_class *class)
{
	struct cw_runtime *runtime = &page->session->runtime;
	const struct cw_layout *layout = cw_class_layout(runtime->model, class);
	struct cw_text text = {0};
	for (const struct cw_java_field *field = layout->statics; field < layout->statics + layout->static_count;
	     field++) {
		struct cw_row *row = cw_page_add_row(page);
		struct cw_fault fault = {0};
		uint64_t value = cw_field_value(runtime->model, 0, field, &fault);
		cw_text_truncate(&text, 0);
		cw_java_value_text(field->signature[0], value, &text);
		cw_row_address(row, class->addr);
		cw_row_text(row, CW_ROLE_TYPE, class->name);
		cw_row_text(row, CW_ROLE_NAME, field->name);
		cw_row_text(row, CW_ROLE_TYPE, field->signature);
		row->selection = (struct cw_selection){field->offset, field->size, 0, class->addr};
		if (!field->offset) {
			cw_row_text(row, CW_ROLE_DIM, "no storage yet");
		} else if (cw_failed(&fault)) {
			cw_row_fault(row, &fault);
		} else if (!cw_is_reference(field->signature[0])) {
			cw_row_text(row, CW_ROLE_NUMBER, text.bytes);
		} else {
			cw_row_address(row, value);
			cw_row_preview(row, value);
			cw_row_link_object(row, value);
		}
	}
	cw_page_add_layout(page, class);
	cw_text_deinit(&text);
}

static struct cw_page *run_statics(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"class", CW_COLUMN_SCRIPT},	 {"name", CW_COLUMN_OPTIONAL}, {"field"},
		{"signature", CW_COLUMN_SCRIPT}, {"value", CW_COLUMN_VALUE},   {"preview"}};
	const struct cw_classes *all = cw_classes(request->model);
	const struct cw_class **classes = (const struct cw_class **)all->list;
	size_t count = all->count;
	if (!cw_needs_java(request, "classes") ||
	    (request->arguments[0] && !(classes = cw_argument_classes(request, request->arguments[0], &count))))
		return NULL;
	struct cw_page *page = CW_PAGE(request, columns, "statics");
	page->screen.if_empty = "No static fields.";
	for (size_t i = 0; i < count; i++)
		if (!(classes[i]->flags & CW_CLASS_DORMANT))
			add_statics(page, classes[i]);
	if (!request->arguments[0])
		cw_page_add_damage(page, &all->damage);
	return page;
}

static void add_instances_note(struct cw_page *page, const struct cw_class *class, const struct cw_inventory *inventory,
			       const struct cw_error *why)
{
	const struct cw_tally *tally = inventory ? &inventory->by_class[class->index] : NULL;
	page->screen.first_selected = page->rows.count;
	struct cw_row *row =
		tally ? cw_page_add_note(page, "Instances", "%s%s, taking %s",
					 inventory->damage.count ? "at least " : "", cw_figure_count(tally->count).text,
					 cw_figure_bytes(tally->bytes).text)
		      : cw_page_add_note(page, "Instances", "%s", why->status ? "cannot be listed" : "counting...");
	cw_row_link(row, "objects 0x%" PRIx64, class->addr);
	row->selection = page->selection;
	if (inventory)
		cw_page_add_inventory(page, inventory);
	else if (why->status)
		cw_page_warn_partial(page, "instances are not counted: %s", why->message);
}

static void add_relations(struct cw_page *page, const struct cw_class *class)
{
	const struct cw_class *above = class->component ? class->component : class->super;
	if (above)
		cw_row_link_class(cw_page_add_note(page, class->component ? "Array of" : "Extends", "%s", above->name),
				  above);
	struct cw_row *row = cw_page_add_note(page, "Loader", "%s", "");
	cw_row_loader(row, class->loader);
	cw_row_link_object(row, class->loader->object);
	cw_row_link(cw_page_add_note(page, "Methods", "with their bytecode"), "methods 0x%" PRIx64, class->addr);
	const struct cw_class_ops *ops = page->session->runtime.ops->classes;
	cw_row_link(cw_page_add_note(page, "RAM class", "%s 0x%" PRIx64, ops->class_type, class->addr),
		    "ramclass 0x%" PRIx64, class->addr);
	if (class->description)
		cw_row_link(
			cw_page_add_note(page, "ROM class", "%s 0x%" PRIx64, ops->description_type, class->description),
			"romclass 0x%" PRIx64, class->addr);
	cw_row_link_object(cw_page_add_note(page, "Object", "java.lang.Class 0x%" PRIx64, class->class_object),
			   class->class_object);
}

static struct cw_page *run_class(struct cw_request *request)
{
	struct cw_runtime *runtime = request->runtime;
	const struct cw_class *class = cw_argument_class(request, request->arguments[0]);
	if (!class)
		return NULL;
	bool counts = !request->is_browsing || cw_request_option(request, "count");
	struct cw_error why = {0};
	const struct cw_inventory *inventory =
		counts ? cw_inventory(runtime->model, request->job, &why) : cw_inventory_peek(runtime->model);
	if (!cw_job_goes_on(request->job, request->error))
		return NULL;
	const struct cw_layout *layout = cw_class_layout(runtime->model, class);
	struct cw_page *page = CW_PAGE(request, cw_field_columns, "%s", cw_short_class_name(class->name));
	page->screen.hides_header = true;
	page->selection =
		(struct cw_selection){class->addr, runtime->dump->word_size, 0, class->addr, class->class_object};
	if (!inventory && !counts)
		page->screen.follow_up = cw_arena_format(&page->arena, "class 0x%" PRIx64 " --count", class->addr);
	cw_page_add_line(page, CW_ROLE_HEADING, "%s%s %s",
			 class->flags & CW_CLASS_HIDDEN	     ? "hidden "
			 : class->flags & CW_CLASS_ANONYMOUS ? "anonymous "
							     : "",
			 class->flags & CW_CLASS_INTERFACE ? "interface" : "class", class->name);
	add_instances_note(page, class, inventory, &why);
	add_relations(page, class);
	if (layout->static_count)
		cw_page_add_line(page, CW_ROLE_HEADING, "Statics");
	for (size_t i = 0; i < layout->static_count; i++)
		cw_page_add_field(page, NULL, &layout->statics[i]);
	if (class->instance_size)
		cw_page_add_line(page, CW_ROLE_HEADING, "Fields, in %" PRIu64 " bytes", class->instance_size);
	for (const struct cw_java_field *field = layout->fields;
	     class->instance_size && field < layout->fields + layout->field_count; field++) {
		struct cw_row *row = cw_page_add_row(page);
		cw_row_field_name(row, field->declared_in, field->name, field->signature, (int64_t)field->offset);
		cw_row_skip(row);
		cw_row_text(row, CW_ROLE_DIM,
			    field->flags & CW_FIELD_HIDDEN ? "the VM's own"
			    : field->declared_in == class  ? NULL
							   : cw_arena_format(row->arena, "from %s",
									     field->declared_in->name));
	}
	cw_page_add_layout(page, class);
	return page;
}

static struct cw_page *run_loaders(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"loader", CW_COLUMN_OPTIONAL}, {"object"}, {"classes"}, {"name"}};
	const struct cw_classes *classes = cw_classes(request->model);
	if (!cw_needs_java(request, "class loaders"))
		return NULL;
	struct cw_page *page = CW_PAGE(request, columns, "loaders");
	uint64_t *counts = cw_arena_alloc(&request->arena, classes->loader_count, sizeof *counts);
	for (size_t i = 0; i < classes->count; i++)
		counts[classes->list[i]->loader->index] += !(classes->list[i]->flags & CW_CLASS_DORMANT);
	for (size_t i = 0; i < classes->loader_count; i++) {
		const struct cw_loader *loader = classes->loaders[i];
		struct cw_row *row = cw_page_add_row(page);
		cw_row_address(row, loader->addr);
		cw_row_address(row, loader->object);
		cw_row_count(row, counts[i]);
		cw_row_loader(row, loader);
		cw_row_link_object(row, loader->object);
		cw_row_link(row, "classes --loader 0x%" PRIx64, loader->addr);
	}
	cw_page_add_damage(page, &classes->damage);
	return page;
}

const struct cw_command cw_class_commands[] = {
	{"classes", "[PATTERN] [--loader ADDR]", "List the loaded classes", run_classes, CW_SUBJECT_CLASS},
	{"class", "CLASS [--count]", "Show a class: instances, statics and field layout", run_class, CW_SUBJECT_CLASS},
	{"statics", "[CLASS]", "List static fields with their values", run_statics, CW_SUBJECT_CLASS},
	{"loaders", "", "List the class loaders", run_loaders},
	{0},
};
