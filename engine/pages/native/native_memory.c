/* Where the process's memory went. */
#include "analyses/tallies/totals.h"
#include "analyses/whatis/places.h"
#include "pages/tables.h"
#include "vm/census.h"

enum { USES = CW_MEMORY_USE_COUNT };

static void sum_mappings(struct cw_runtime *runtime, const struct cw_places *buffers, uint64_t mapped[USES],
			 uint64_t reserved[USES])
{
	const struct cw_dump *dump = runtime->dump;
	for (const struct cw_segment *segment = dump->segments; segment < dump->segments + dump->segment_count;
	     segment++) {
		for (uint64_t at = segment->low, until; at < segment->high; at = until) {
			until = segment->high;
			const struct cw_place *buffer = buffers ? cw_place_at(buffers, at, &until) : NULL;
			enum cw_memory_use use = cw_use_at(runtime, cw_areas(runtime), at, &until);
			(segment->permissions ? mapped : reserved)[buffer ? buffer->use : use] += until - at;
		}
	}
}

static void add_categories(struct cw_runtime *runtime, struct cw_page *page)
{
	struct cw_categories categories = {0};
	struct cw_damage_log damage = {0};
	if (!cw_runtime_categories(runtime, &categories))
		return;

	cw_page_add_line(page, CW_ROLE_PLAIN, "%s", "");
	cw_row_link(cw_page_add_line(page, CW_ROLE_HEADING, "The VM's own accounts (`allocations` lists call sites)"),
		    "allocations");
	CW_EACH (category, &categories.list) {
		struct cw_row *row = cw_page_add_row(page);
		row->depth = category->depth;
		cw_row_text(row, CW_ROLE_PLAIN, "category");
		cw_row_text(row, CW_ROLE_NAME, category->name);
		cw_row_bytes(row, category->bytes);
		cw_row_bar(row, category->bytes, categories.list.items->bytes);
		cw_row_skip(row);
		cw_row_count(row, category->allocations);
		cw_row_integer(row, category->depth);
		row->selection = (struct cw_selection){category->addr, 1};
	}
	cw_damage_note(&damage, "memory categories", &categories.fault);
	cw_page_add_damage(page, &damage);
	cw_damage_deinit(&damage);
	CW_VECTOR_DEINIT(&categories.list);
	cw_arena_deinit(&categories.arena);
}

static struct cw_page *run_memory(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"table", CW_COLUMN_SCRIPT},
						   {"name", CW_COLUMN_TREE},
						   {"bytes"},
						   {"share", CW_COLUMN_BAR | CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
						   {"reserved"},
						   {"allocations"},
						   {"depth", CW_COLUMN_SCRIPT}};
	struct cw_runtime *runtime = request->runtime;
	uint64_t mapped[USES] = {0}, reserved[USES] = {0}, total = 0;
	struct cw_error why;
	const struct cw_places *buffers = cw_runtime_has_heap(runtime) ? cw_buffers(runtime, request->job, &why) : NULL;
	if (!cw_job_goes_on(request->job, request->error))
		return NULL;
	sum_mappings(runtime, buffers, mapped, reserved);
	for (int use = 0; use < USES; use++)
		total += mapped[use];
	struct cw_page *page = CW_PAGE(request, columns, "memory");
	if (runtime->vm_is_lost)
		cw_page_warn_partial(page, "the JVM's own memory is not told apart: %s", runtime->no_vm_reason.bytes);
	cw_page_add_line(page, CW_ROLE_HEADING, "The process's mappings, by use: %s accessible",
			 cw_figure_bytes(total).text);
	for (int i = 1; i <= USES; i++) {
		struct cw_row *row = cw_page_add_row(page);
		cw_row_text(row, CW_ROLE_PLAIN, "mappings");
		cw_row_text(row, CW_ROLE_NAME, cw_use_name(i % USES));
		cw_row_bytes(row, mapped[i % USES]);
		cw_row_bar(row, mapped[i % USES], total);
		cw_row_bytes(row, reserved[i % USES]);
		cw_row_link(row, i == CW_MEMORY_DIRECT_BUFFERS ? "objects java.nio.DirectByteBuffer"
				 : i == CW_MEMORY_HEAP	       ? "regions"
							       : "maps");
	}
	if (buffers) {
		cw_page_add_inventory(page, cw_inventory(runtime->model, NULL, NULL));
		cw_page_add_damage(page, &buffers->damage);
	} else if (cw_runtime_has_heap(runtime)) {
		cw_page_warn_partial(page, "direct buffers count as other: %s", why.message);
	}
	cw_page_add_damage(page, &cw_areas(runtime)->damage);
	add_categories(runtime, page);
	return page;
}

struct sites {
	struct cw_page *page;
	const char *wanted;
	struct cw_totals totals;
};

static void add_site_row(struct cw_page *page, struct cw_total site, uint64_t addr)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_bytes(row, site.bytes);
	cw_row_count(row, site.count);
	if (addr) {
		cw_row_address(row, addr);
		row->selection = (struct cw_selection){addr, site.bytes};
		cw_row_link(row, "go 0x%" PRIx64, addr);
	} else {
		cw_row_skip(row);
		cw_row_link(row, "allocations %s", cw_quoted(row->arena, site.name));
	}
	cw_row_text(row, CW_ROLE_NAME, site.name);
}

static void count_block(void *context, const struct cw_extent *block)
{
	struct sites *sites = context;
	if (block->kind != CW_PLACE_ALLOCATION)
		return;
	if (!sites->wanted)
		cw_totals_add(&sites->totals, block->what, block->high - block->low);
	else if (cw_name_matches(sites->wanted, block->what))
		add_site_row(sites->page, (struct cw_total){block->high - block->low, 1, block->what}, block->low);
}

static struct cw_page *run_allocations(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"bytes"}, {"count"}, {"address"}, {"site"}};
	struct cw_runtime *runtime = request->runtime;
	struct sites sites = {CW_PAGE(request, columns, "allocations"), request->arguments[0]};
	sites.page->screen.if_empty = "No such allocations.";
	if (!cw_runtime_allocations(runtime, &(struct cw_extent_visitor){count_block, &sites}, request->job)) {
		cw_page_destroy(sites.page);
		cw_runtime_lacks(runtime, "record of native allocations", request->error);
		return NULL;
	}

	cw_totals_sort(&sites.totals);
	CW_EACH (site, &sites.totals.list)
		add_site_row(sites.page, **site, 0);
	if (cw_job_cancelled(request->job) || runtime->dump->promised_size > runtime->dump->file_size)
		cw_page_warn_partial(sites.page, "not all of the process's memory was searched");
	cw_totals_deinit(&sites.totals);
	return sites.page;
}

const struct cw_command cw_native_memory_commands[] = {
	{"memory", "", "Sum native memory by use, and by the VM's own categories", run_memory},
	{"allocations", "[SITE]", "Sum the VM's native allocations by call site, or list one site's", run_allocations},
	{0},
};
