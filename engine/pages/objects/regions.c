/* The regions that a collector divides the heap into. */
#include "pages/tables.h"

static const struct cw_column columns[] = {
	{"region", CW_COLUMN_OPTIONAL},
	{"low"},
	{"high"},
	{"walkable_high", CW_COLUMN_OPTIONAL},
	{"size"},
	{"kind"},
	{"space", CW_COLUMN_OPTIONAL},
	{"type_flags", CW_COLUMN_SCRIPT},
	{"contains_objects", CW_COLUMN_SCRIPT},
	{"valid_mark_map", CW_COLUMN_SCRIPT},
	{"age", CW_COLUMN_OPTIONAL},
};

static void fill_region(void *regions, uint64_t index, struct cw_row *row)
{
	const struct cw_region *region = (const struct cw_region *)regions + index;
	cw_row_address(row, region->descriptor);
	cw_row_address(row, region->low);
	cw_row_address(row, region->high);
	cw_row_address(row, region->walkable_high);
	cw_row_bytes(row, region->high - region->low);
	cw_row_text(row, CW_ROLE_NAME, region->kind);
	cw_row_text(row, CW_ROLE_PLAIN, cw_space_name(region->space));
	cw_row_integer(row, (int64_t)region->type_flags);
	cw_row_bool(row, region->contains_objects);
	cw_row_bool(row, region->valid_mark_map);
	if (region->age >= 0)
		cw_row_integer(row, region->age);

	row->selection = (struct cw_selection){.addr = region->low, .length = 1};
	cw_row_link(row, "region 0x%" PRIx64, region->low);
}

static struct cw_page *run_regions(struct cw_request *request)
{
	const struct cw_heap *heap = cw_heap(request->runtime);
	if (!cw_needs_java(request, "heap"))
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "regions");
	page->supply =
		(struct cw_row_supply){.count = heap->regions.count, .fill = fill_region, .data = heap->regions.items};
	cw_page_add_damage(page, &heap->damage);
	if (heap->unwalkable)
		cw_page_warn(page, "%s", heap->unwalkable);
	return page;
}

static struct cw_row *add_fact(struct cw_page *page, const char *key)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_NAME, key);
	return row;
}

static struct cw_page *run_region(struct cw_request *request)
{
	static const struct cw_column fact_columns[] = {{"key"}, {"value", CW_COLUMN_VALUE}};
	uint64_t addr;
	if (!cw_needs_java(request, "heap") || !cw_argument_address(request, request->arguments[0], &addr))
		return NULL;

	const struct cw_region *region = cw_heap_region_at(cw_heap(request->runtime), addr);
	if (!region)
		return cw_request_fail(request, CW_FAILED, "0x%" PRIx64 " lies in no region of the heap", addr);

	struct cw_page *page = CW_PAGE(request, fact_columns, "region 0x%" PRIx64, region->low);
	page->screen.hides_header = true;
	page->selection = (struct cw_selection){.addr = addr, .length = 1};
	cw_page_add_line(page, CW_ROLE_HEADING, "%s region, %s", region->kind,
			 cw_figure_bytes(region->high - region->low).text);
	page->screen.first_selected = 1;

	struct cw_row *row = add_fact(page, "contains_objects");
	cw_row_bool(row, region->contains_objects);
	cw_row_link(row, "objects --from 0x%" PRIx64 " --to 0x%" PRIx64, region->low, region->high);

	cw_row_address(add_fact(page, "low"), region->low);
	cw_row_address(add_fact(page, "high"), region->high);
	cw_row_address(add_fact(page, "walkable_high"), region->walkable_high);
	cw_row_text(add_fact(page, "space"), CW_ROLE_PLAIN, cw_space_name(region->space));
	if (region->age >= 0)
		cw_row_integer(add_fact(page, "age"), region->age);
	cw_row_integer(add_fact(page, "type_flags"), (int64_t)region->type_flags);
	cw_row_bool(add_fact(page, "valid_mark_map"), region->valid_mark_map);

	row = add_fact(page, "descriptor");
	cw_row_address(row, region->descriptor);
	cw_row_link_address(row, region->descriptor, region->descriptor_type);
	return page;
}

const struct cw_command cw_region_commands[] = {
	{"regions", "", "List the heap's regions", run_regions},
	{"region", "ADDR...", "Show the region that holds an address", run_region, CW_SUBJECT_EXPRESSION},
	{0},
};
