/* The process's mappings, modules and symbols. */
#include "analyses/whatis/places.h"
#include "dump/mapped_files.h"
#include "native/modules.h"
#include "pages/tables.h"

static void add_permissions(struct cw_row *row, unsigned permissions)
{
	cw_row_printf(row, CW_ROLE_PLAIN, "%c%c%c", permissions & CW_READ ? 'r' : '-',
		      permissions & CW_WRITE ? 'w' : '-', permissions & CW_EXECUTE ? 'x' : '-');
}

static void fill_mapping(void *data, uint64_t index, struct cw_row *row)
{
	struct cw_runtime *runtime = data;
	const struct cw_segment *segment = &runtime->dump->segments[index];
	enum cw_memory_use use = cw_segment_use(runtime, segment);
	uint64_t size = segment->high - segment->low;

	cw_row_address(row, segment->low);
	cw_row_address(row, segment->high);
	add_permissions(row, segment->permissions);
	cw_row_bytes(row, size);
	cw_row_bytes(row, segment->saved);
	if (segment->saved < segment->promised)
		cw_row_last_cell(row)->role = CW_ROLE_FAULT;
	cw_row_text(row, CW_ROLE_DIM, use == CW_MEMORY_OTHER ? NULL : cw_use_name(use));
	cw_row_text(row, CW_ROLE_NAME, segment->path);

	row->selection = (struct cw_selection){.addr = segment->low, .length = 1};
	cw_row_link(row, "hex 0x%" PRIx64 " %" PRIu64, segment->low, CW_MIN(size, UINT32_MAX));
}

static struct cw_page *run_maps(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"low"},
						   {"high", CW_COLUMN_OPTIONAL},
						   {"permissions", CW_COLUMN_OPTIONAL},
						   {"size"},
						   {"saved"},
						   {"use"},
						   {"name"}};
	const struct cw_dump *dump = request->session->dump;
	struct cw_page *page = CW_PAGE(request, columns, "mappings");
	page->supply =
		(struct cw_row_supply){.count = dump->segment_count, .fill = fill_mapping, .data = request->runtime};

	cw_page_add_damage(page, &dump->damage);
	if (!dump->names_all_files && dump->names_all_libraries)
		cw_page_warn(page, "the core has no list of mapped files, which the kernel leaves out when it is long: "
				   "only the program and its libraries are named");
	if (dump->promised_size > dump->file_size)
		cw_page_warn_partial(page, "the core is cut off: %s that its headers promise are missing",
				     cw_figure_bytes(dump->promised_size - dump->file_size).text);
	return page;
}

static void add_module(struct cw_page *page, struct cw_module *module)
{
	const struct cw_mapped_file *file = cw_mapped_file(module->dump, module->path);
	struct cw_row *row = cw_page_add_row(page);

	cw_row_address(row, module->low);
	cw_row_address(row, module->high);
	cw_row_text(row, CW_ROLE_NAME, module->path);
	cw_row_text(row, CW_ROLE_DIM, module->build_id);
	if (!file->found_at)
		cw_row_text(row, CW_ROLE_DIM, "not here");
	else
		cw_row_text(row, file->is_on_trust ? CW_ROLE_GUESS : CW_ROLE_GOOD,
			    strcmp(file->found_at, module->path) == 0 ? "here" : file->found_at);
	cw_row_link(row, "symbols 0x%" PRIx64, module->low);
	row->selection = (struct cw_selection){.addr = module->low, .length = 1};

	if (file->refusal || file->is_on_trust)
		cw_page_warn(page, "%s", cw_module_file_problem(module, &page->arena));
}

static struct cw_page *run_modules(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"low"}, {"high", CW_COLUMN_SCRIPT}, {"name"}, {"build_id", CW_COLUMN_OPTIONAL}, {"file"}};
	struct cw_page *page = CW_PAGE(request, columns, "modules");
	const struct cw_modules *modules = cw_modules(request->runtime);

	page->screen.if_empty = "The core names no mapped files.";
	CW_EACH (module, &modules->list)
		add_module(page, *module);
	cw_page_add_damage(page, &request->runtime->dump->damage);
	return page;
}

static void fill_symbol(void *data, uint64_t index, struct cw_row *row)
{
	const cw_symbol_list *list = data;
	const struct cw_symbol *symbol = list->items[index];
	CW_SCOPED(cw_text_deinit) struct cw_text name = {0};
	cw_demangle(symbol->name, &name);

	cw_row_text(row, symbol->is_function ? CW_ROLE_PLAIN : CW_ROLE_NAME, name.bytes);
	cw_row_address(row, symbol->low);
	cw_row_bytes(row, symbol->size);
	cw_row_text(row, CW_ROLE_DIM, symbol->is_function ? "function" : "variable");

	row->selection = (struct cw_selection){.addr = symbol->low, .length = CW_MAX(symbol->size, 1)};
	cw_row_link(row, "%s 0x%" PRIx64, symbol->is_function ? "whatis" : "go", symbol->low);
}

static void destroy_symbols(void *data)
{
	cw_symbol_list *list = data;
	CW_VECTOR_DEINIT(list);
}

static uint64_t locate_symbol(void *data, uint64_t addr)
{
	const cw_symbol_list *list = data;
	uint64_t index = 0;
	while (index < list->count && addr - list->items[index]->low >= list->items[index]->size)
		index++;
	return index;
}

/* By its name, or by any address in it. */
static struct cw_module *argument_module(struct cw_request *request, const char *text)
{
	struct cw_module *module = cw_module_named(request->runtime, text);
	uint64_t addr;
	if (!module && cw_parse_address(text, &addr))
		module = cw_module_at(request->runtime, addr);
	return module ? module : cw_request_fail(request, CW_FAILED, "no module named %s; `modules` lists them", text);
}

static void warn_of_missing_files(struct cw_page *page, struct cw_module *module)
{
	const char *source = cw_module_symbols(module)->source;
	const char *problem = cw_module_file_problem(module, &page->arena);
	if (problem)
		cw_page_warn(page, "%s; symbols come from %s", problem, source ? source : "nowhere else");
	if (cw_module_debug_problem(module))
		cw_page_warn(page, "%s", cw_module_debug_problem(module));
}

static struct cw_page *run_symbols(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"name", CW_COLUMN_TREE},
		{"address", CW_COLUMN_OPTIONAL},
		{"size", CW_COLUMN_OPTIONAL},
		{"kind", CW_COLUMN_OPTIONAL},
	};
	struct cw_module *module = argument_module(request, request->arguments[0]);
	if (!module)
		return NULL;

	cw_symbol_list list = cw_module_symbols_matching(module, request->arguments[1]);
	struct cw_page *page = CW_PAGE(request, columns, "%s", module->name);
	page->screen.if_empty = "No symbols.";
	page->supply = (struct cw_row_supply){
		.count = list.count,
		.fill = fill_symbol,
		.destroy = destroy_symbols,
		.data = cw_page_keep(page, &list, sizeof list),
		.locate = locate_symbol,
	};

	warn_of_missing_files(page, module);
	return page;
}

const struct cw_command cw_mapping_commands[] = {
	{"maps", "", "List the process's mappings", run_maps},
	{"modules", "", "List the program and its libraries", run_modules},
	{"symbols", "MODULE [PATTERN]", "List a module's variables and functions", run_symbols},
	{0},
};
