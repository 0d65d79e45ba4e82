/* Where the process's memory went: by the use of its mappings, and by the VM's own accounts. */
#include "pages/native/native_memory.h"

#include "analyses/classes/footprint.h"
#include "analyses/memory/usage.h"
#include "pages/native/malloc.h"
#include "pages/tables.h"
#include "vm/accounts.h"

const struct cw_places *cw_page_take_buffers(struct cw_page *page, struct cw_request *request)
{
	if (!cw_runtime_has_heap(request->runtime))
		return NULL;

	struct cw_error why;
	const struct cw_places *buffers = cw_buffers(request->runtime, request->job, &why);
	if (buffers) {
		cw_page_add_inventory(page, cw_inventory(request->model, NULL, NULL));
		cw_page_add_damage(page, &buffers->damage);
	} else {
		cw_page_warn_partial(page, "direct buffers count as whatever they lie in: %s", why.message);
	}
	return buffers;
}

void cw_page_add_layout(struct cw_page *page)
{
	struct cw_runtime *runtime = cw_session_runtime(page->session);
	if (runtime->vm_is_lost)
		cw_page_warn_partial(page, "the JVM's own memory is not told apart: %s", runtime->no_vm_reason.bytes);
	cw_page_add_damage(page, cw_layout_damage(runtime));

	const struct cw_malloc *malloc = cw_malloc_outline(runtime);
	if (malloc->not_walked && runtime->dump->is_core)
		cw_page_warn(page, "malloc's memory counts as other: %s", malloc->not_walked);
	else
		cw_page_add_malloc(page, malloc);
}

/* One of the page's tables, as it is being added. */
struct table {
	struct cw_request *request;
	struct cw_page *page;
	const char *name;
	bool is_alone; /* it was asked for by name */
};

static void add_heading(const struct table *table, const char *heading, const char *link)
{
	if (table->page->rows.count)
		cw_page_add_line(table->page, CW_ROLE_PLAIN, "%s", "");
	struct cw_row *row = cw_page_add_line(table->page, CW_ROLE_HEADING, "%s", heading);
	if (link)
		cw_row_link(row, "%s", link);
}

static struct cw_row *start_row(const struct table *table, unsigned depth)
{
	struct cw_row *row = cw_page_add_row(table->page);
	row->depth = depth;
	cw_row_text(row, CW_ROLE_PLAIN, table->name);
	return row;
}

static void add_bytes_if(struct cw_row *row, bool applies, uint64_t bytes)
{
	if (applies)
		cw_row_bytes(row, bytes);
	else
		cw_row_skip(row);
}

/* The cells that follow the name. */
static void add_figures(struct cw_row *row, const struct cw_account *account, uint64_t whole)
{
	add_bytes_if(row, !account->is_only_a_count, account->bytes);
	cw_row_bar(row, account->bytes, whole);
	add_bytes_if(row, account->reserved, account->reserved);
	if (account->count || account->is_only_a_count)
		cw_row_count(row, account->count);
	else
		cw_row_skip(row);
	cw_row_integer(row, account->depth);
	cw_row_skip(row);
	add_bytes_if(row, account->used, account->used);
}

static struct cw_row *add_account(const struct table *table, const struct cw_account *account, uint64_t whole)
{
	struct cw_row *row = start_row(table, account->depth);
	cw_row_text(row, CW_ROLE_NAME, account->name);
	add_figures(row, account, whole);
	return row;
}

static struct cw_row *add_share(const struct table *table, const char *name, const struct cw_memory_share *share,
				const struct cw_memory_usage *usage)
{
	struct cw_row *row = start_row(table, 0);
	cw_row_text(row, CW_ROLE_NAME, name);
	cw_row_bytes(row, share->committed);
	cw_row_bar(row, share->committed, usage->all.committed);
	cw_row_bytes(row, share->reserved);
	cw_row_skip(row);
	cw_row_skip(row);

	bool lacks_all = share->writable && share->unsaved == share->writable;
	add_bytes_if(row, usage->has_touched && !lacks_all, share->touched);
	cw_row_skip(row);
	cw_row_skip(row);
	add_bytes_if(row, usage->has_resident, share->resident);
	if (share->unsaved)
		cw_row_hint(row, "%s of it is not in the core, and does not count as touched",
			    cw_figure_bytes(share->unsaved).text);
	return row;
}

static void add_use(const struct table *table, const struct cw_memory_usage *usage, enum cw_memory_use use)
{
	struct cw_row *row = add_share(table, cw_use_name(use), &usage->by_use[use], usage);
	cw_row_link(row, "maps --use %s", cw_quoted(row->arena, cw_use_name(use)));
}

/* The browser first shows what takes no reading of the heap or of each page. */
static void add_uses(const struct table *table)
{
	struct cw_request *request = table->request;
	struct cw_page *page = table->page;
	struct cw_memory_usage usage;
	if (request->is_browsing && !cw_request_option(request, "touched")) {
		usage = cw_memory_usage(request->runtime, NULL);
		page->screen.follow_up = table->is_alone ? "memory mappings --touched" : "memory --touched";
	} else {
		usage = cw_memory_usage_touched(request->runtime, cw_page_take_buffers(page, request), request->job);
	}

	add_heading(table, "The process's mappings, by use: bytes committed, and reserved beyond those", "maps");
	page->screen.first_selected = page->rows.count;
	for (enum cw_memory_use use = CW_MEMORY_OTHER + 1; use < CW_MEMORY_USE_COUNT; use++)
		if (use != CW_MEMORY_DIRECT_BUFFERS || !page->screen.follow_up)
			add_use(table, &usage, use);
	add_use(table, &usage, CW_MEMORY_OTHER);

	struct cw_row *total = add_share(table, "total", &usage.all, &usage);
	total->flags |= CW_ROW_SCREEN;
	cw_row_link(total, "maps");
	if (usage.by_use[CW_MEMORY_MALLOC].committed)
		cw_row_link(cw_page_add_line(page, CW_ROLE_DIM, "`malloc` tells its used blocks from its free ones."),
			    "malloc");

	const struct cw_dump *dump = request->runtime->dump;
	if (dump->promised_size > dump->file_size)
		cw_page_warn_partial(page, "the core is cut off, and what it lacks does not count as touched");
	cw_page_add_layout(page);
}

static void add_categories(const struct table *table)
{
	CW_SCOPED(cw_categories_deinit) struct cw_categories categories = {0};
	if (!cw_runtime_categories(table->request->runtime, &categories))
		return;

	add_heading(table, "The VM's own accounts (`allocations` lists call sites)", "allocations");
	CW_EACH (category, &categories.list) {
		struct cw_row *row = start_row(table, category->depth);
		row->selection = (struct cw_selection){.addr = category->addr, .length = 1};
		cw_row_text(row, CW_ROLE_NAME, category->name);
		cw_row_bytes(row, category->bytes);
		cw_row_bar(row, category->bytes, categories.list.items[0].bytes);
		cw_row_skip(row);
		cw_row_count(row, category->allocations);
		cw_row_integer(row, category->depth);
	}

	CW_SCOPED(cw_damage_deinit) struct cw_damage_log damage = {0};
	cw_damage_note(&damage, "memory categories", &categories.fault);
	cw_page_add_damage(table->page, &damage);
}

static void add_ledger(const struct table *table, enum cw_ledger ledger, const char *heading, const char *link)
{
	CW_SCOPED(cw_accounts_deinit) struct cw_accounts accounts = {0};
	if (!cw_runtime_accounts(table->request->runtime, ledger, &accounts))
		return;

	if (accounts.list.count)
		add_heading(table, heading, link);
	uint64_t whole = 0;
	CW_EACH (account, &accounts.list) {
		whole = CW_MAX(whole, account->bytes);
		struct cw_row *row = add_account(table, account, whole);
		bool is_category = ledger == CW_LEDGER_TRACKING && account->depth;
		cw_row_link(row, "%s%s%s", link, is_category ? " " : "",
			    is_category ? cw_quoted(row->arena, account->name) : "");
	}

	if (accounts.obstacle)
		cw_page_warn_partial(table->page, "%s", accounts.obstacle);
	cw_page_add_damage(table->page, &accounts.damage);
}

static void add_tracking(const struct table *table)
{
	add_ledger(table, CW_LEDGER_TRACKING, "Native memory tracking (from here on, reserved includes committed)",
		   "allocations");
}

static void add_code(const struct table *table)
{
	add_ledger(table, CW_LEDGER_CODE, "Compiled code, by kind", "maps --use code");
}

static void add_shared_cache(const struct table *table)
{
	add_ledger(table, CW_LEDGER_SHARED_CACHE, "The shared class cache", "maps --use classes");
}

static struct cw_row *add_loader(const struct table *table, const struct cw_metadata *metadata,
				 const struct cw_loader *loader)
{
	const struct cw_metadata_size *size = &metadata->by_loader[loader->index];
	struct cw_row *row = start_row(table, 1);
	cw_row_loader(row, loader);
	add_figures(row, &(struct cw_account){.depth = 1, .bytes = size->committed, .used = size->used},
		    metadata->committed);
	cw_row_address(row, loader->addr);
	cw_row_link(row, "footprint --loader 0x%" PRIx64, loader->addr);
	return row;
}

/* Scripts get a row for every loader, and a screen only if it asks for this table alone. Gives the sum of them all. */
static uint64_t add_loaders(const struct table *table, const struct cw_metadata *metadata)
{
	enum { MOST_SHOWN = 8 };
	size_t count;
	const struct cw_loader **loaders =
		cw_loaders_by_metadata(table->request->runtime, &table->request->arena, &count);
	size_t shown = table->is_alone || count <= MOST_SHOWN + 1 ? count : MOST_SHOWN;
	struct cw_account rest = {.depth = 1};
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++) {
		const struct cw_metadata_size *size = &metadata->by_loader[loaders[i]->index];
		struct cw_row *row = add_loader(table, metadata, loaders[i]);
		sum += size->committed;
		if (i >= shown) {
			row->flags |= CW_ROW_SCRIPT;
			rest.bytes += size->committed;
			rest.used += size->used;
		}
	}

	if (shown < count) {
		rest.name =
			cw_arena_format(&table->request->arena, "%s more loaders", cw_figure_count(count - shown).text);
		struct cw_row *row = add_account(table, &rest, metadata->committed);
		row->flags |= CW_ROW_SCREEN;
		cw_row_link(row, "memory %s", table->name);
	}
	return sum;
}

static void add_metadata(const struct table *table)
{
	const struct cw_metadata *metadata = cw_metadata(table->request->runtime);
	if (!metadata)
		return;
	cw_page_add_damage(table->page, &metadata->damage);
	cw_page_add_damage(table->page, &cw_classes(table->request->model)->damage);
	if (!metadata->committed)
		return;

	add_heading(table, "Class metadata, by loader", "loaders");
	struct cw_account whole = {"all metadata", 0, metadata->committed, metadata->reserved, metadata->used};
	cw_row_link(add_account(table, &whole, whole.bytes), "maps --use classes");

	uint64_t of_loaders = add_loaders(table, metadata);
	if (of_loaders < whole.bytes && !metadata->damage.count)
		add_account(table, &(struct cw_account){"free", 1, whole.bytes - of_loaders}, whole.bytes);

	const struct cw_metadata_size *space = &metadata->class_space;
	struct cw_account part = {"of it, class space", 0, space->committed, space->reserved, space->used};
	if (part.reserved)
		cw_row_link(add_account(table, &part, whole.bytes), "maps --use classes");
}

static const struct {
	const char *name;
	void (*add)(const struct table *table);
	const char *if_absent;
} tables[] = {
	{"mappings", add_uses, "mappings"},
	{"nmt", add_tracking, "native memory tracking, which HotSpot does with -XX:NativeMemoryTracking=summary"},
	{"category", add_categories, "memory categories, which only OpenJ9 keeps"},
	{"metaspace", add_metadata, "class metadata"},
	{"code", add_code, "code cache"},
	{"shared-cache", add_shared_cache, "shared class cache of OpenJ9's"},
};

static struct cw_page *run_memory(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"table", CW_COLUMN_SCRIPT},
		{"name", CW_COLUMN_TREE},
		{"bytes"},
		{"share", CW_COLUMN_BAR | CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
		{"reserved"},
		{"allocations", CW_COLUMN_OPTIONAL},
		{"depth", CW_COLUMN_SCRIPT},
		{"touched"},
		{"used", CW_COLUMN_OPTIONAL},
		{"address", CW_COLUMN_SCRIPT},
		{"resident"},
	};
	const char *wanted = request->arguments[0];
	size_t first = 0;
	while (wanted && first < CW_COUNT(tables) && strcasecmp(wanted, tables[first].name) != 0)
		first++;
	if (first == CW_COUNT(tables))
		return cw_request_fail(
			request, CW_USAGE,
			"the tables are mappings, nmt, category, metaspace, code and shared-cache, not %s", wanted);

	struct cw_page *page = CW_PAGE(request, columns, "%s", wanted ? tables[first].name : "memory");
	size_t end = wanted ? first + 1 : CW_COUNT(tables);
	for (size_t i = first; i < end && !cw_job_cancelled(request->job); i++)
		tables[i].add(&(struct table){request, page, tables[i].name, wanted != NULL});

	if (!page->rows.count && !page->is_partial && !cw_job_cancelled(request->job)) {
		cw_page_destroy(page);
		return cw_request_fail(request, CW_FAILED, "this dump has no %s", tables[first].if_absent);
	}
	return cw_request_finish(request, page);
}

const struct cw_command cw_native_memory_commands[] = {
	{"memory", "[TABLE] [--touched]", "Sum the process's memory by use, and by the VM's own accounts", run_memory},
	{0},
};
