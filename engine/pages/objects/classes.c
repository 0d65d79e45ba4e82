/* Classes and their statics. */

#include "analyses/classes/footprint.h"
#include "analyses/classes/listing.h"
#include "analyses/expressions/lookup.h"
#include "analyses/values/preview.h"
#include "pages/objects/fields.h"

static void fill_class(void *data, uint64_t index, struct cw_row *row)
{
	const struct cw_class **classes = data;
	const struct cw_class *class = classes[index];
	bool has_super = class->super && !(class->flags & CW_CLASS_INTERFACE);
	const struct cw_loader *keeper = class->keeper ? class->keeper : class->loader;

	cw_row_address(row, class->addr);
	cw_row_text(row, CW_ROLE_TYPE, class->name);
	cw_row_address(row, has_super ? class->super->addr : 0);
	cw_row_address(row, keeper->object);
	cw_row_address(row, class->class_object);
	cw_row_address(row, class->description);
	cw_row_loader(row, class->loader);
	cw_row_link_class(row, class);
}

static struct cw_page *run_classes(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"class"},
		{"name"},
		{"super", CW_COLUMN_SCRIPT},
		{"loader_object", CW_COLUMN_SCRIPT},
		{"class_object", CW_COLUMN_SCRIPT},
		{"rom_class", CW_COLUMN_SCRIPT},
		{"loader", CW_COLUMN_OPTIONAL},
	};
	uint64_t loader = 0;
	if (!cw_needs_java(request, "classes") || !cw_option_address(request, "loader", &loader))
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "classes");
	const char *pattern = cw_as_type_name(cw_or_empty(request->arguments[0]), &request->arena);
	struct cw_class_list found = cw_classes_matching(request->model, pattern, loader, &page->arena);

	page->screen.if_empty = "No class matches.";
	page->supply = (struct cw_row_supply){.count = found.count, .fill = fill_class, .data = found.items};
	cw_page_add_damage(page, &cw_classes(request->model)->damage);
	return page;
}

static void add_static_value(struct cw_row *row, const struct cw_java_field *field)
{
	struct cw_fault fault = {0};
	uint64_t value = cw_field_value(row->page->session->model, 0, field, &fault);

	if (!field->offset) {
		cw_row_text(row, CW_ROLE_DIM, "no storage yet");
	} else if (cw_failed(&fault)) {
		cw_row_fault(row, &fault);
	} else if (cw_is_reference(field->signature[0])) {
		cw_row_address(row, value);
		cw_row_preview(row, value);
		cw_row_link_object(row, value);
	} else {
		cw_row_java_value(row, CW_ROLE_NUMBER, field->signature[0], value);
	}
}

static void add_statics(struct cw_page *page, const struct cw_class *class)
{
	struct cw_model *model = page->session->model;
	if (class->flags & CW_CLASS_DORMANT)
		return;

	const struct cw_layout *layout = cw_class_layout(model, class);
	for (size_t i = 0; i < layout->static_count; i++) {
		const struct cw_java_field *field = &layout->statics[i];
		struct cw_row *row = cw_page_add_row(page);
		row->selection =
			(struct cw_selection){cw_field_slot(model, 0, field), field->size, .class = class->addr};

		cw_row_address(row, class->addr);
		cw_row_text(row, CW_ROLE_TYPE, class->name);
		cw_row_text(row, CW_ROLE_NAME, field->name);
		cw_row_text(row, CW_ROLE_TYPE, field->signature);
		add_static_value(row, field);
	}
	cw_page_check_layout(page, class);
}

static struct cw_page *run_statics(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"class", CW_COLUMN_SCRIPT},	 {"name", CW_COLUMN_OPTIONAL}, {"field"},
		{"signature", CW_COLUMN_SCRIPT}, {"value", CW_COLUMN_VALUE},   {"preview"},
	};
	if (!cw_needs_java(request, "classes"))
		return NULL;

	const char *name = request->arguments[0];
	const struct cw_classes *all = cw_classes(request->model);
	struct cw_class_list classes = {(const struct cw_class **)all->list, all->count};
	if (name)
		classes.items = cw_argument_classes(request, name, &classes.count);
	if (name && !classes.items)
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "statics");
	page->screen.if_empty = "No static fields.";
	CW_EACH (class, &classes)
		add_statics(page, *class);
	if (!name)
		cw_page_add_damage(page, &all->damage);
	return page;
}

static void add_class_heading(struct cw_page *page, const struct cw_class *class)
{
	const char *adjective = "";
	if (class->flags & CW_CLASS_HIDDEN)
		adjective = "hidden ";
	else if (class->flags & CW_CLASS_ANONYMOUS)
		adjective = "anonymous ";

	const char *noun = class->flags & CW_CLASS_INTERFACE ? "interface" : "class";
	cw_page_add_line(page, CW_ROLE_HEADING, "%s%s %s", adjective, noun, class->name);
}

static void add_instances_note(struct cw_page *page, const struct cw_class *class, const struct cw_inventory *inventory,
			       const struct cw_error *why)
{
	page->screen.first_selected = page->rows.count;

	struct cw_row *row;
	if (inventory) {
		struct cw_tally tally = inventory->by_class[class->index];
		row = cw_page_add_note(page, "Instances", "%s%s, taking %s", inventory->damage.count ? "at least " : "",
				       cw_figure_count(tally.count).text, cw_figure_bytes(tally.bytes).text);
	} else {
		row = cw_page_add_note(page, "Instances", "%s", why->status ? "cannot be listed" : "counting...");
	}
	cw_row_link(row, "objects 0x%" PRIx64, class->addr);
	row->selection = page->selection;
	cw_page_add_counts(page, inventory, why);
}

/* The VM's own structures for the class, where the dump holds a VM's memory. */
static void add_anatomy_notes(struct cw_page *page, const struct cw_class *class)
{
	const struct cw_runtime *runtime = &page->session->runtime;
	struct cw_runtime_names names = cw_runtime_names(runtime);
	if (!names.class_type)
		return;

	struct cw_row *row = cw_page_add_note(page, "Methods", "with their bytecode");
	cw_row_link(row, "methods 0x%" PRIx64, class->addr);

	row = cw_page_add_note(page, cw_class_part_name(runtime, CW_CLASS_RAM), "%s 0x%" PRIx64, names.class_type,
			       class->addr);
	cw_row_link(row, "ramclass 0x%" PRIx64, class->addr);

	if (class->description) {
		row = cw_page_add_note(page, cw_class_part_name(runtime, CW_CLASS_ROM), "%s 0x%" PRIx64,
				       names.description_type, class->description);
		cw_row_link(row, "romclass 0x%" PRIx64, class->addr);
	}
}

static void add_relations(struct cw_page *page, const struct cw_class *class)
{
	if (class->component)
		cw_row_link_class(cw_page_add_note(page, "Array of", "%s", class->component->name), class->component);
	else if (class->super)
		cw_row_link_class(cw_page_add_note(page, "Extends", "%s", class->super->name), class->super);

	struct cw_row *row = cw_page_add_note(page, "Loader", "%s", "");
	cw_row_loader(row, class->loader);
	cw_row_link_object(row, class->loader->object);

	add_anatomy_notes(page, class);
	row = cw_page_add_note(page, "Object", "java.lang.Class 0x%" PRIx64, class->class_object);
	cw_row_link_object(row, class->class_object);
}

static void add_declared_field(struct cw_page *page, const struct cw_class *class, const struct cw_java_field *field)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_field_name(row, field->declared_in, field->name, field->signature, cw_offset_to_show(page, field));
	cw_row_skip(row);

	if (field->flags & CW_FIELD_HIDDEN)
		cw_row_text(row, CW_ROLE_DIM, "the VM's own");
	else if (field->declared_in != class)
		cw_row_printf(row, CW_ROLE_DIM, "from %s", field->declared_in->name);
	else
		cw_row_skip(row);
}

static void add_members(struct cw_page *page, const struct cw_class *class)
{
	const struct cw_layout *layout = cw_class_layout(page->session->model, class);
	if (layout->static_count)
		cw_page_add_line(page, CW_ROLE_HEADING, "Statics");
	for (size_t i = 0; i < layout->static_count; i++)
		cw_page_add_static(page, &layout->statics[i]);

	if (!cw_model_has_values(page->session->model)) {
		if (class->instance_size)
			cw_page_add_note(page, "Size", "%" PRIu64 " bytes each", class->instance_size);
		cw_page_add_line(page, CW_ROLE_DIM,
				 "This dump has no fields. Its object lists what the statics refer to.");
	} else if (class->instance_size) {
		cw_page_add_line(page, CW_ROLE_HEADING, "Fields, in %" PRIu64 " bytes", class->instance_size);
		for (size_t i = 0; i < layout->field_count; i++)
			add_declared_field(page, class, &layout->fields[i]);
	}
	cw_page_check_layout(page, class);
}

static struct cw_page *run_class(struct cw_request *request)
{
	const struct cw_class *class = cw_argument_class(request, request->arguments[0]);
	if (!class)
		return NULL;

	struct cw_error why = {0};
	const struct cw_inventory *inventory = cw_request_counts(request, &why);
	if (!cw_job_goes_on(request->job, request->error))
		return NULL;

	struct cw_page *page = CW_PAGE(request, cw_field_columns, "%s", cw_short_class_name(class->name));
	page->selection = cw_class_selection(page, class);
	page->screen.hides_header = true;
	if (!inventory && !why.status)
		page->screen.follow_up = cw_arena_format(&page->arena, "class 0x%" PRIx64 " --count", class->addr);

	add_class_heading(page, class);
	add_instances_note(page, class, inventory, &why);
	add_relations(page, class);
	add_members(page, class);
	return page;
}

const struct cw_command cw_class_commands[] = {
	{"classes", "[PATTERN] [--loader ADDR]", "List the loaded classes", run_classes, CW_SUBJECT_CLASS},
	{"class", "CLASS [--count]", "Show a class: instances, statics and field layout", run_class, CW_SUBJECT_CLASS},
	{"statics", "[CLASS]", "List static fields with their values", run_statics, CW_SUBJECT_CLASS},
	{0},
};
