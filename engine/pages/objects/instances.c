/* Lists of objects: each in a few words, or with a column for each field. */
#include "analyses/query/class_table.h"
#include "analyses/values/value.h"
#include "model/traits.h"
#include "pages/query/terms.h"
#include "pages/tables.h"

struct listing {
	struct cw_instances *instances;
	uint64_t first;
	struct cw_class_table table; /* all zero if every object is listed */
	struct cw_term_reader reader;
	bool has_fields, is_browsing;
};

static void add_field(struct listing *listing, struct cw_row *row, const struct cw_object *object, size_t column)
{
	if (!cw_row_wants_cell(row)) {
		cw_row_skip(row);
		return;
	}

	struct cw_term term = cw_class_table_read(&listing->table, &listing->reader, object, column);
	if (term.kind == CW_TERM_BOOLEAN && row->page->reader.is_script)
		term.kind = CW_TERM_INTEGER;
	cw_row_term(row, &term);
	if (!cw_failed(&term.fault))
		return;

	/* The browser cannot wait to learn whether the object is garbage. It marks the cell. */
	cw_row_last_cell(row)->role = CW_ROLE_FAULT;
	bool is_harmless = listing->is_browsing ? term.fault.kind != CW_FAULT_TRUNCATED
						: cw_is_stale(listing->table.model, object->addr, &term.fault, NULL);
	if (!is_harmless)
		cw_page_add_fault(row->page, &term.fault);
}

static void add_fields(struct listing *listing, struct cw_row *row, const struct cw_object *object)
{
	bool tells_classes_apart = object->class != listing->table.named;
	cw_row_text(row, CW_ROLE_TYPE, tells_classes_apart ? cw_short_class_name(object->class->name) : NULL);
	for (size_t column = 0; column < listing->table.columns.count; column++)
		add_field(listing, row, object, column);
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
	if (listing->has_fields)
		add_fields(listing, row, &object);
	else
		cw_row_address(row, object.class->addr);
	if (row->page->reader.is_script)
		return;

	if (!listing->has_fields)
		cw_row_glance(row, &object);
	cw_row_link_object(row, object.addr);
	row->unfold = row->link;
}

static uint64_t locate_instance(void *data, uint64_t addr)
{
	struct listing *listing = data;
	return cw_instances_below(listing->instances, addr) - listing->first;
}

static void release_listing(void *data)
{
	struct listing *listing = data;
	cw_instances_destroy(listing->instances);
	cw_class_table_deinit(&listing->table);
	cw_term_reader_deinit(&listing->reader);
}

static void *copy_listing(const void *data, struct cw_page *twin)
{
	const struct listing *listing = data;
	struct listing *copy = cw_page_keep(twin, listing, sizeof *listing);
	copy->instances = cw_instances_copy(listing->instances);
	copy->table = listing->has_fields ? cw_class_table_copy(&listing->table) : (struct cw_class_table){0};
	copy->reader = (struct cw_term_reader){.model = listing->reader.model};
	return copy;
}

/* A preview says more of a string, a number or an array than its fields do. */
static bool is_better_as_fields(const struct cw_class_table *table)
{
	return table->columns.count && !(table->named->flags & CW_CLASS_ARRAY) &&
	       !cw_class_has_value(table->model, table->named);
}

static bool choose_classes(struct cw_request *request, struct listing *listing)
{
	bool wants_fields = cw_request_option(request, "fields"), wants_brief = cw_request_option(request, "brief");
	if (wants_fields && wants_brief)
		return cw_error_set(request->error, CW_USAGE, "give --fields or --brief, not both");
	if (wants_fields && !cw_model_has_values(request->model))
		return cw_error_set(request->error, CW_FAILED,
				    "this dump has no fields, but only sizes and references");
	if (!request->arguments[0])
		return !wants_fields || cw_error_set(request->error, CW_USAGE, "--fields needs a class");

	size_t count;
	const struct cw_class **classes = cw_argument_classes(request, request->arguments[0], &count);
	if (!classes)
		return false;

	cw_class_table_init(&listing->table, request->model, classes, count, cw_request_option(request, "subclasses"));
	listing->has_fields =
		wants_fields || (request->is_browsing && !wants_brief && is_better_as_fields(&listing->table));
	return true;
}

static bool find_instances(struct cw_request *request, const struct cw_inventory *inventory, struct listing *listing)
{
	const struct cw_classes *all = cw_classes(request->model);
	const struct cw_class **members = cw_arena_alloc(&request->arena, all->count, sizeof *members);
	size_t count = 0;
	for (size_t i = 0; listing->table.is_member && i < all->count; i++)
		if (listing->table.is_member[i])
			members[count++] = all->list[i];

	listing->instances = cw_instances_create(inventory, members, count, request->job, request->error);
	return listing->instances;
}

static void set_field_columns(struct cw_page *page, const struct cw_class_table *table)
{
	static const struct cw_column first[] = {
		{"address", CW_COLUMN_TREE},
		{"size", CW_COLUMN_OPTIONAL},
		{"subclass", CW_COLUMN_SCREEN},
	};
	page->column_count = CW_COUNT(first) + table->columns.count;
	struct cw_column *columns = cw_arena_alloc(&page->arena, page->column_count, sizeof *columns);
	memcpy(columns, first, sizeof first);

	for (size_t i = 0; i < table->columns.count; i++) {
		const char *name = table->columns.items[i].name;
		bool is_taken = strcmp(name, "address") == 0 || strcmp(name, "size") == 0;
		columns[CW_COUNT(first) + i].name = is_taken ? cw_arena_format(&page->arena, "this.%s", name) : name;
		columns[CW_COUNT(first) + i].flags = CW_COLUMN_VERBATIM;
	}
	page->columns = columns;
	cw_page_align_numbers(page, columns);
}

static void offer_other_view(struct cw_request *request, struct cw_page *page, bool has_fields)
{
	CW_SCOPED(cw_text_deinit) struct cw_text command = {0};
	cw_text_printf(&command, "objects %s --%s", cw_quoted(&request->arena, request->arguments[0]),
		       has_fields ? "brief" : "fields");

	CW_EACH (option, &request->options) {
		if (strcasecmp(option->name, "subclasses") == 0)
			cw_text_add(&command, " --subclasses");
		else if (strcasecmp(option->name, "from") == 0 || strcasecmp(option->name, "to") == 0)
			cw_text_printf(&command, " --%s %s", option->name, cw_quoted(&request->arena, option->value));
	}
	page->screen.other_view = cw_arena_copy(&page->arena, command.bytes);
}

static void add_doubts(struct cw_page *page, const struct listing *listing)
{
	const struct cw_class_table *table = &listing->table;
	cw_page_add_damage(page, &table->doubts.damage);
	if (table->doubts.unrecorded)
		cw_page_warn_partial(page, "%s: %s", table->named->name, table->doubts.unrecorded);
	if (listing->has_fields && cw_failed(&table->layout_fault))
		cw_page_warn_partial(page, "some fields of %s are missing: %s", table->named->name,
				     cw_fault_words(&table->layout_fault).text);
}

static struct cw_page *run_objects(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"address"},
		{"size"},
		{"class", CW_COLUMN_SCRIPT},
		{"preview", CW_COLUMN_SCREEN | CW_COLUMN_TREE},
	};
	struct listing listing = {.reader = {.model = request->model}, .is_browsing = request->is_browsing};
	uint64_t low = 0, high = UINT64_MAX;
	if (!cw_needs_java(request, "objects") || !cw_option_range(request, &low, &high) ||
	    !choose_classes(request, &listing))
		return NULL;

	const struct cw_inventory *inventory = cw_inventory(request->model, request->job, request->error);
	if (!inventory || !find_instances(request, inventory, &listing)) {
		release_listing(&listing);
		return NULL;
	}
	listing.first = cw_instances_below(listing.instances, low);
	uint64_t end = high == UINT64_MAX ? cw_instances_count(listing.instances)
					  : cw_instances_below(listing.instances, CW_MAX(high, low));

	const struct cw_class *named = listing.table.named;
	struct cw_page *page =
		CW_PAGE(request, columns, "%s instances", named ? cw_short_class_name(named->name) : "all");
	page->screen.if_empty = "No instances.";
	page->supply = (struct cw_row_supply){
		.count = end - listing.first,
		.fill = fill_instance,
		.destroy = release_listing,
		.data = cw_page_keep(page, &listing, sizeof listing),
		.locate = locate_instance,
		.copy = copy_listing,
	};
	if (listing.has_fields)
		set_field_columns(page, &listing.table);
	if (listing.table.columns.count)
		offer_other_view(request, page, listing.has_fields);

	cw_page_add_inventory(page, inventory);
	add_doubts(page, &listing);
	return page;
}

const struct cw_command cw_instance_commands[] = {
	{"objects", "[CLASS] [--subclasses] [--fields] [--brief] [--from ADDR] [--to ADDR]",
	 "List objects, live or dead", run_objects, CW_SUBJECT_CLASS},
	{0},
};
