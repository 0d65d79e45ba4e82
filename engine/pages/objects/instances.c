/* Lists of objects. */
#include "analyses/classes/listing.h"
#include "pages/tables.h"

struct listing {
	struct cw_instances *instances;
	uint64_t first;
};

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

	cw_row_glance(row, &object);
	cw_row_link_object(row, object.addr);
	row->unfold = row->link;
}

static void release_listing(void *data)
{
	struct listing *listing = data;
	cw_instances_destroy(listing->instances);
}

/* With no argument the list stays empty, which stands for all. */
static bool parse_classes(struct cw_request *request, struct cw_class_list *classes, const char **title)
{
	if (!request->arguments[0])
		return true;
	classes->items = cw_argument_classes(request, request->arguments[0], &classes->count);
	if (!classes->items)
		return false;

	const struct cw_class *named = classes->items[0];
	*title = cw_short_class_name(named->name);
	if (!cw_request_option(request, "subclasses"))
		return true;

	if (named->flags & CW_CLASS_INTERFACE)
		return cw_error_set(request->error, CW_USAGE,
				    "%s is an interface, and --subclasses follows only superclasses", named->name);
	*classes = cw_with_subclasses(request->model, *classes, &request->arena);
	return true;
}

static struct cw_page *run_objects(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"address"},
		{"size"},
		{"class", CW_COLUMN_SCRIPT},
		{"preview", CW_COLUMN_SCREEN | CW_COLUMN_TREE},
	};
	struct cw_class_list classes = {0};
	const char *title = "all";
	uint64_t low = 0, high = UINT64_MAX;
	if (!cw_needs_java(request, "objects") || !cw_option_range(request, &low, &high) ||
	    !parse_classes(request, &classes, &title))
		return NULL;

	const struct cw_inventory *inventory = cw_inventory(request->model, request->job, request->error);
	if (!inventory)
		return NULL;
	struct cw_instances *instances =
		cw_instances_create(inventory, classes.items, classes.count, request->job, request->error);
	if (!instances)
		return NULL;

	struct listing listing = {instances, .first = cw_instances_below(instances, low)};
	uint64_t end =
		high == UINT64_MAX ? cw_instances_count(instances) : cw_instances_below(instances, CW_MAX(high, low));

	struct cw_page *page = CW_PAGE(request, columns, "%s instances", title);
	page->screen.if_empty = "No instances.";
	page->supply = (struct cw_row_supply){
		.count = end - listing.first,
		.fill = fill_instance,
		.destroy = release_listing,
		.data = cw_page_keep(page, &listing, sizeof listing),
	};
	cw_page_add_inventory(page, inventory);
	return page;
}

const struct cw_command cw_instance_commands[] = {
	{"objects", "[CLASS] [--subclasses] [--from ADDR] [--to ADDR]", "List objects, live or dead", run_objects,
	 CW_SUBJECT_CLASS},
	{0},
};
