/* The process's mappings, modules and symbols. */
#include "analyses/memory/layout.h"
#include "dump/captured.h"
#include "dump/mapped_files.h"
#include "native/modules.h"
#include "pages/native/native_memory.h"
#include "pages/tables.h"

static void add_permissions(struct cw_row *row, unsigned permissions)
{
	cw_row_printf(row, CW_ROLE_PLAIN, "%c%c%c", permissions & CW_READ ? 'r' : '-',
		      permissions & CW_WRITE ? 'w' : '-', permissions & CW_EXECUTE ? 'x' : '-');
}

struct listing {
	const struct cw_dump *dump;
	cw_pieces pieces;
	uint64_t *touched; /* of each; NULL if that was not measured */
};

static void destroy_listing(void *data)
{
	struct listing *listing = data;
	CW_VECTOR_DEINIT(&listing->pieces);
	free(listing->touched);
}

static void fill_piece(void *data, uint64_t index, struct cw_row *row)
{
	const struct listing *listing = data;
	const struct cw_piece *piece = &listing->pieces.items[index];
	const struct cw_segment *segment = piece->segment;
	uint64_t size = piece->high - piece->low, saved = cw_piece_saved(piece);
	bool is_cut_off = saved < size && piece->low + saved < segment->low + segment->promised;

	cw_row_address(row, piece->low);
	cw_row_address(row, piece->high);
	add_permissions(row, segment->permissions);
	cw_row_bytes(row, size);
	cw_row_bytes(row, saved);
	if (is_cut_off)
		cw_row_last_cell(row)->role = CW_ROLE_FAULT;
	cw_row_text(row, CW_ROLE_DIM, piece->use == CW_MEMORY_OTHER ? NULL : cw_use_name(piece->use));
	cw_row_text(row, CW_ROLE_NAME, segment->path);

	cw_row_text(row, piece->is_committed ? CW_ROLE_PLAIN : CW_ROLE_DIM,
		    piece->is_committed ? "committed" : "reserved");
	if (listing->touched && cw_piece_may_be_touched(piece) && saved)
		cw_row_bytes(row, listing->touched[index]);
	else
		cw_row_skip(row);
	cw_row_text(row, CW_ROLE_NAME, piece->what);
	cw_row_address(row, segment->low);
	if (cw_dump_knows_resident(listing->dump))
		cw_row_bytes(row, cw_dump_resident(listing->dump, piece->low, piece->high));
	else
		cw_row_skip(row);
	cw_row_text(row, CW_ROLE_NAME, segment->path ? segment->path : piece->what);

	row->selection = (struct cw_selection){.addr = piece->low, .length = 1};
	cw_row_link(row, "hex 0x%" PRIx64 " %" PRIu64, piece->low, CW_MIN(size, UINT32_MAX));
}

static uint64_t locate_piece(void *data, uint64_t addr)
{
	const cw_pieces *pieces = &((const struct listing *)data)->pieces;
	size_t index = CW_FIRST_ABOVE(pieces->items, pieces->count, high, addr);
	return index < pieces->count && pieces->items[index].low <= addr ? index : pieces->count;
}

/* The enum cw_memory_use that --use names; -1, with the error set, if it names none. */
static int chosen_use(struct cw_request *request)
{
	const char *names[CW_MEMORY_USE_COUNT + 1] = {0};
	for (enum cw_memory_use use = 0; use < CW_MEMORY_USE_COUNT; use++)
		names[use] = cw_use_name(use);
	return cw_option_choice(request, "use", names);
}

/* Those that make up one row of `memory`. */
static void list_pieces_of_use(struct cw_request *request, struct cw_page *page, enum cw_memory_use use,
			       cw_pieces *pieces)
{
	bool may_hold_buffers = use == CW_MEMORY_DIRECT_BUFFERS || use == CW_MEMORY_MALLOC || use == CW_MEMORY_OTHER;
	cw_list_pieces(request->runtime, may_hold_buffers ? cw_page_take_buffers(page, request) : NULL, pieces);
	cw_page_add_layout(page);

	size_t kept = 0;
	CW_EACH (piece, pieces)
		if (piece->use == use)
			pieces->items[kept++] = *piece;
	pieces->count = kept;
}

static struct cw_page *create_maps_page(struct cw_request *request, bool shows_touched, const char *title)
{
	const struct cw_column columns[] = {
		{"low"},
		{"high", CW_COLUMN_OPTIONAL},
		{"permissions", CW_COLUMN_OPTIONAL},
		{"size"},
		{"saved", CW_COLUMN_OPTIONAL},
		{"use", CW_COLUMN_OPTIONAL},
		{"name", CW_COLUMN_SCRIPT},
		{"state"},
		{"touched", shows_touched ? 0 : CW_COLUMN_SCRIPT},
		{"what", CW_COLUMN_SCRIPT},
		{"mapping", CW_COLUMN_SCRIPT},
		{"resident", cw_dump_knows_resident(request->session->dump) ? 0 : CW_COLUMN_SCRIPT},
		{"holds", CW_COLUMN_SCREEN | CW_COLUMN_MAIN},
	};
	struct cw_page *page = CW_PAGE(request, columns, "%s", title);
	page->columns = cw_page_keep(page, columns, sizeof columns);
	page->screen.if_empty = "No mapping has that use.";
	return page;
}

static struct cw_page *run_maps(struct cw_request *request)
{
	bool has_use = cw_request_option(request, "use"), shows_touched = cw_request_option(request, "touched");
	int use = chosen_use(request);
	if (use < 0)
		return NULL;

	const struct cw_dump *dump = request->session->dump;
	struct cw_page *page = create_maps_page(request, shows_touched, has_use ? cw_use_name(use) : "mappings");
	struct listing listing = {dump};
	if (has_use)
		list_pieces_of_use(request, page, use, &listing.pieces);
	else
		cw_list_pieces(request->runtime, NULL, &listing.pieces);

	if (!has_use && cw_layout_damage(request->runtime)->count)
		cw_page_warn(page, "some mappings may lack their use, or have the wrong one; `memory` says why");

	if (shows_touched)
		listing.touched = cw_measure_touched(request->runtime, &listing.pieces, request->job);
	else if (has_use)
		page->screen.follow_up = cw_arena_format(&page->arena, "maps --use %s --touched",
							 cw_quoted(&page->arena, cw_use_name(use)));
	page->supply = (struct cw_row_supply){
		.count = listing.pieces.count,
		.fill = fill_piece,
		.destroy = destroy_listing,
		.data = cw_page_keep(page, &listing, sizeof listing),
		.locate = locate_piece,
	};

	cw_page_add_damage(page, &dump->damage);
	if (!dump->names_all_files && dump->names_all_libraries)
		cw_page_warn(page, "the core has no list of mapped files, which the kernel leaves out when it is long: "
				   "only the program and its libraries are named");
	if (dump->promised_size > dump->file_size)
		cw_page_warn_partial(page, "the core is cut off: %s that its headers promise are missing",
				     cw_figure_bytes(dump->promised_size - dump->file_size).text);
	return cw_request_finish(request, page);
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
	{"maps", "[--use USE] [--touched]", "List the process's mappings, split by what lies in them", run_maps},
	{"modules", "", "List the program and its libraries", run_modules},
	{"symbols", "MODULE [PATTERN]", "List a module's variables and functions", run_symbols},
	{0},
};
