/* Where the process's memory went: by the use of its mappings, by the VM's accounts, and by call site. */
#include "analyses/whatis/usage.h"
#include "pages/tables.h"

static const char *command_for_use(enum cw_memory_use use)
{
	switch (use) {
	case CW_MEMORY_DIRECT_BUFFERS:
		return "objects java.nio.DirectByteBuffer";
	case CW_MEMORY_HEAP:
		return "regions";
	default:
		return "maps";
	}
}

static void add_use(struct cw_page *page, const struct cw_memory_usage *usage, enum cw_memory_use use)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_PLAIN, "mappings");
	cw_row_text(row, CW_ROLE_NAME, cw_use_name(use));
	cw_row_bytes(row, usage->accessible[use]);
	cw_row_bar(row, usage->accessible[use], usage->all_accessible);
	cw_row_bytes(row, usage->reserved[use]);
	cw_row_link(row, "%s", command_for_use(use));
}

static void add_uses(struct cw_page *page, const struct cw_memory_usage *usage)
{
	cw_page_add_line(page, CW_ROLE_HEADING, "The process's mappings, by use: %s accessible",
			 cw_figure_bytes(usage->all_accessible).text);
	for (enum cw_memory_use use = CW_MEMORY_OTHER + 1; use < CW_MEMORY_USE_COUNT; use++)
		add_use(page, usage, use);
	add_use(page, usage, CW_MEMORY_OTHER);
}

static void add_category(struct cw_page *page, const struct cw_category *category, const struct cw_category *top)
{
	struct cw_row *row = cw_page_add_row(page);
	row->depth = category->depth;
	row->selection = (struct cw_selection){.addr = category->addr, .length = 1};

	cw_row_text(row, CW_ROLE_PLAIN, "category");
	cw_row_text(row, CW_ROLE_NAME, category->name);
	cw_row_bytes(row, category->bytes);
	cw_row_bar(row, category->bytes, top->bytes);
	cw_row_skip(row);
	cw_row_count(row, category->allocations);
	cw_row_integer(row, category->depth);
}

static void add_categories(struct cw_page *page, struct cw_runtime *runtime)
{
	CW_SCOPED(cw_categories_deinit) struct cw_categories categories = {0};
	if (!cw_runtime_categories(runtime, &categories))
		return;

	cw_page_add_line(page, CW_ROLE_PLAIN, "%s", "");
	cw_row_link(cw_page_add_line(page, CW_ROLE_HEADING, "The VM's own accounts (`allocations` lists call sites)"),
		    "allocations");
	CW_EACH (category, &categories.list)
		add_category(page, category, &categories.list.items[0]);

	CW_SCOPED(cw_damage_deinit) struct cw_damage_log damage = {0};
	cw_damage_note(&damage, "memory categories", &categories.fault);
	cw_page_add_damage(page, &damage);
}

static struct cw_page *run_memory(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"table", CW_COLUMN_SCRIPT},
		{"name", CW_COLUMN_TREE},
		{"bytes"},
		{"share", CW_COLUMN_BAR | CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
		{"reserved"},
		{"allocations"},
		{"depth", CW_COLUMN_SCRIPT},
	};
	struct cw_runtime *runtime = request->runtime;
	struct cw_error why;
	const struct cw_places *buffers = cw_runtime_has_heap(runtime) ? cw_buffers(runtime, request->job, &why) : NULL;
	if (!cw_job_goes_on(request->job, request->error))
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "memory");
	struct cw_memory_usage usage = cw_memory_usage(runtime, buffers);
	add_uses(page, &usage);

	if (runtime->vm_is_lost)
		cw_page_warn_partial(page, "the JVM's own memory is not told apart: %s", runtime->no_vm_reason.bytes);
	if (buffers) {
		cw_page_add_inventory(page, cw_inventory(runtime->model, NULL, NULL));
		cw_page_add_damage(page, &buffers->damage);
	} else if (cw_runtime_has_heap(runtime)) {
		cw_page_warn_partial(page, "direct buffers count as other: %s", why.message);
	}
	cw_page_add_damage(page, &cw_areas(runtime)->damage);

	add_categories(page, runtime);
	return page;
}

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

static struct cw_page *run_allocations(struct cw_request *request)
{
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

const struct cw_command cw_native_memory_commands[] = {
	{"memory", "", "Sum native memory by use, and by the VM's own categories", run_memory},
	{"allocations", "[SITE]", "Sum the VM's native allocations by call site, or list one site's", run_allocations},
	{0},
};
