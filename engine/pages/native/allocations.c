/* The VM's native allocations, by call site. */
#include "analyses/memory/allocations.h"
#include "pages/tables.h"

static void add_block(void *page, const struct cw_extent *block)
{
	struct cw_row *row = cw_page_add_row(page);
	row->selection = (struct cw_selection){.addr = block->low, .length = block->high - block->low};

	cw_row_bytes(row, block->high - block->low);
	cw_row_count(row, 1);
	cw_row_address(row, block->low);
	cw_row_text(row, CW_ROLE_NAME, block->what);
	cw_row_link(row, "go 0x%" PRIx64, block->low);
}

static void add_site(struct cw_page *page, const struct cw_total *site)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_bytes(row, site->bytes);
	cw_row_count(row, site->count);
	cw_row_skip(row);
	cw_row_text(row, CW_ROLE_NAME, site->name);
	cw_row_link(row, "allocations %s", cw_quoted(row->arena, site->name));
}

/* The blocks of the sites that were named, or else a sum for each site. False if the VM records no sites. */
static bool add_allocations(struct cw_page *page, struct cw_request *request)
{
	const char *pattern = request->arguments[0];
	if (pattern)
		return cw_visit_allocations(request->runtime, pattern, &(struct cw_extent_visitor){add_block, page},
					    request->job);

	CW_SCOPED(cw_totals_deinit) struct cw_totals sites = {0};
	if (!cw_sum_allocations(request->runtime, &sites, request->job))
		return false;
	CW_EACH (site, &sites.list)
		add_site(page, *site);
	return true;
}

static void add_call_site(struct cw_page *page, const struct cw_call_site *site)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_bytes(row, site->bytes);
	cw_row_count(row, site->count);
	cw_row_skip(row);
	cw_row_text(row, CW_ROLE_NAME, site->name);
	cw_row_text(row, CW_ROLE_PLAIN, site->category);
	cw_row_text(row, CW_ROLE_DIM, site->is_mapped ? "mmap" : "malloc");
	cw_row_text(row, CW_ROLE_NAME, site->name);
	if (site->pc)
		cw_row_link(row, "whatis 0x%" PRIx64, site->pc);
}

/* For a VM that keeps sums, and no record of each block. A site is several functions, so it comes last on a screen. */
static struct cw_page *page_of_call_sites(struct cw_request *request, const struct cw_call_sites *sites)
{
	static const struct cw_column columns[] = {{"bytes"},
						   {"count"},
						   {"address", CW_COLUMN_SCRIPT},
						   {"site", CW_COLUMN_SCRIPT},
						   {"category"},
						   {"source", CW_COLUMN_OPTIONAL},
						   {"callers", CW_COLUMN_SCREEN}};
	struct cw_page *page = CW_PAGE(request, columns, "allocations");
	page->screen.if_empty = "No such allocations.";

	CW_EACH (site, &sites->list)
		add_call_site(page, site);
	cw_page_add_damage(page, &sites->damage);
	return page;
}

static struct cw_page *run_allocations(struct cw_request *request)
{
	CW_SCOPED(cw_call_sites_deinit) struct cw_call_sites sites = {0};
	if (cw_sum_call_sites(request->runtime, request->arguments[0], &sites))
		return page_of_call_sites(request, &sites);
	if (sites.obstacle)
		return cw_request_fail(request, CW_FAILED, "%s", sites.obstacle);

	static const struct cw_column columns[] = {{"bytes"}, {"count"}, {"address"}, {"site"}};
	struct cw_page *page = CW_PAGE(request, columns, "allocations");
	page->screen.if_empty = "No such allocations.";
	if (!add_allocations(page, request)) {
		cw_page_destroy(page);
		cw_runtime_lacks(request->runtime, "record of native allocations", request->error);
		return NULL;
	}

	const struct cw_dump *dump = request->runtime->dump;
	bool is_cut_off = dump->promised_size > dump->file_size;
	if (is_cut_off || cw_job_cancelled(request->job))
		cw_page_warn_partial(page, "not all of the process's memory was searched");
	return page;
}

const struct cw_command cw_allocation_commands[] = {
	{"allocations", "[SITE]", "Sum the VM's native allocations by call site, or list one site's", run_allocations},
	{0},
};
