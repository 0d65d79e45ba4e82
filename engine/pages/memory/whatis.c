/* From an address or a name to what it is. */
#include "analyses/whatis/whatis.h"

#include "analyses/expressions/expression.h"
#include "analyses/expressions/lookup.h"
#include "analyses/memory/coverage.h"
#include "base/file_places.h"
#include "native/modules.h"
#include "pages/tables.h"
#include "vm/census.h"

/* The name of a command that takes the place's subject, or NULL. */
static const char *subject_command(const struct cw_place *place)
{
	static const char *const commands[CW_PLACE_KIND_COUNT] = {
		[CW_PLACE_REGION] = "region", [CW_PLACE_OBJECT] = "object",	   [CW_PLACE_ARRAY_ELEMENTS] = "object",
		[CW_PLACE_BUFFER] = "object", [CW_PLACE_RAM_CLASS] = "ramclass",   [CW_PLACE_ROM_CLASS] = "romclass",
		[CW_PLACE_STACK] = "slots",   [CW_PLACE_INSTRUCTION] = "bytecode",
	};
	return commands[place->kind];
}

/* The command that shows the place with `addr` selected, or NULL. */
static const char *command_for(struct cw_model *model, const struct cw_place *place, uint64_t addr,
			       struct cw_arena *arena)
{
	const char *name = subject_command(place);
	if (name) {
		/* A collection would otherwise show its items, and not the field that was asked for. */
		bool is_in_object =
			place->owner == CW_OWNER_OBJECT && addr != place->low && cw_object_class(model, place->subject);
		return cw_arena_format(arena, "%s 0x%" PRIx64 "%s --at 0x%" PRIx64, name, place->subject,
				       is_in_object ? " --raw" : "", addr);
	}
	if (place->type && place->type->size) {
		uint64_t start = addr - (addr - place->low) % place->type->size;
		return cw_arena_format(arena, "print %s --at 0x%" PRIx64, cw_typed_address(arena, place->type, start),
				       addr);
	}
	if (place->kind == CW_PLACE_VARIABLE)
		return cw_arena_format(arena, "print %s --at 0x%" PRIx64, cw_quoted(arena, place->what), addr);
	if (place->kind == CW_PLACE_MODULE)
		return cw_arena_format(arena, "symbols %s --at 0x%" PRIx64, cw_quoted(arena, place->what), addr);
	return NULL;
}

static struct cw_row *add_holder(struct cw_page *page, const char *kind, uint64_t low, uint64_t high, const char *what)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_NAME, kind);
	cw_row_address(row, low);
	cw_row_address(row, high);
	cw_row_bytes(row, high - low);
	cw_row_text(row, CW_ROLE_PLAIN, what);
	row->selection = (struct cw_selection){.addr = low, .length = high - low};
	return row;
}

static void add_chain(struct cw_request *request, struct cw_page *page, uint64_t addr, const struct cw_places *chain)
{
	CW_EACH (place, &chain->list) {
		page->screen.first_selected = page->rows.count;
		struct cw_row *row =
			add_holder(page, cw_place_kind_name(place->kind), place->low, place->high, place->what);
		row->link = command_for(request->model, place, addr, row->arena);
		if (place->owner == CW_OWNER_BLOCK && place->kind == CW_PLACE_ALLOCATION)
			cw_row_link(row, "path 0x%" PRIx64, place->subject);
		row->selection.addr = addr;
		row->selection.length = CW_MIN(place->high - addr, request->runtime->dump->word_size);

		if (place->kind == CW_PLACE_DAMAGE)
			cw_page_warn_partial(page, "the heap is damaged here");
	}
}

static void warn_if_unreadable(struct cw_page *page, const struct cw_dump *dump, uint64_t addr)
{
	struct cw_fault fault = {0};
	if (cw_readable(dump, addr, 1, &fault))
		return;

	if (fault.kind == CW_FAULT_TRUNCATED)
		cw_page_warn_partial(page, "%s", cw_fault_words(&fault).text);
	else
		cw_page_warn(page, "%s", cw_fault_words(&fault).text);
}

static struct cw_page *whatis_page(struct cw_request *request, uint64_t addr, const struct cw_places *chain)
{
	static const struct cw_column columns[] = {
		{"kind"}, {"low"}, {"high", CW_COLUMN_OPTIONAL}, {"size", CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
		{"what"},
	};
	struct cw_runtime *runtime = request->runtime;
	struct cw_object object;
	uint64_t decoded = cw_whatis_as_reference(runtime, addr);
	bool is_reference = decoded != addr && cw_object_at(request->model, decoded, &object, CW_IGNORE_FAULT);
	if (!chain->list.count && !cw_model_is_memory(request->model))
		return cw_request_fail(request, CW_FAILED, "the file has no object at %s", cw_figure_place(addr).text);
	if (!chain->list.count && !is_reference)
		return cw_request_fail(request, CW_FAILED, "0x%" PRIx64 " is unmapped: the process had nothing there",
				       addr);

	struct cw_page *page = CW_PAGE(request, columns, "whatis %s", cw_figure_place(addr).text);
	page->command = page->title;
	add_chain(request, page, addr, chain);
	if (is_reference) {
		const char *what =
			cw_arena_format(&request->arena, "as a compressed reference, a %s", object.class->name);
		cw_row_link_object(add_holder(page, "compressed-reference", decoded, decoded + object.span, what),
				   decoded);
	}

	if (chain->list.count && cw_model_is_memory(request->model))
		warn_if_unreadable(page, runtime->dump, addr);

	/* Where little is known, damage to the index may be why. */
	if (chain->list.count < 2 && cw_model_is_memory(request->model))
		cw_page_add_damage(page, &cw_places_so_far(runtime)->damage);
	return page;
}

/* The page of the innermost holder that has one and is not too large to say much, or NULL. */
static struct cw_page *owner_page(struct cw_request *request, uint64_t addr, const struct cw_places *chain)
{
	for (size_t i = chain->list.count; i--;) {
		const struct cw_place *place = &chain->list.items[i];
		if (place->kind == CW_PLACE_REGION || place->kind == CW_PLACE_MODULE)
			continue;

		const char *command = command_for(request->model, place, addr, &request->arena);
		if (command)
			return cw_request_forward(request, "%s", command);
	}
	return NULL;
}

enum answer { LIST_HOLDERS, OPEN_OWNER };

static struct cw_page *explain(struct cw_request *request, uint64_t addr, enum answer answer)
{
	struct cw_runtime *runtime = request->runtime;
	struct cw_error why = {0};
	cw_whatis_prepare_for(runtime, addr, request->job, &why);
	if (!cw_job_goes_on(request->job, request->error))
		return NULL;

	CW_SCOPED(cw_places_deinit) struct cw_places chain = {0};
	cw_whatis(runtime, addr, NULL, &chain);
	struct cw_page *page = answer == OPEN_OWNER ? owner_page(request, addr, &chain) : NULL;
	if (!page)
		page = whatis_page(request, addr, &chain);
	if (!page)
		return NULL;

	const struct cw_heap *heap = cw_heap(runtime);
	const struct cw_region *region = cw_heap_region_at(heap, addr);
	if (why.status)
		cw_page_warn_partial(page, "the object here cannot be found: %s", why.message);
	else if (region && region->contains_objects && heap->unreliable)
		cw_page_warn_partial(page, "%s", heap->unreliable);
	return page;
}

static struct cw_page *run_whatis(struct cw_request *request)
{
	uint64_t addr;
	if (!cw_argument_address(request, request->arguments[0], &addr))
		return NULL;
	return explain(request, addr, LIST_HOLDERS);
}

static bool is_method_with_code(struct cw_request *request, uint64_t addr)
{
	struct cw_method method;
	return addr % request->runtime->dump->word_size == 0 &&
	       cw_method_at(request->runtime, addr, &request->arena, &method, CW_IGNORE_FAULT) && method.code_size;
}

static struct cw_page *go_to_address(struct cw_request *request, uint64_t addr)
{
	if (cw_class_at(cw_classes(request->model), addr))
		return cw_request_forward(request, "class 0x%" PRIx64, addr);

	/* A sound header is trusted, to spare the wait for a walk of the heap. */
	if (!cw_census_peek(request->runtime) && cw_is_heap_object(request->runtime, addr))
		return cw_request_forward(request, "object 0x%" PRIx64, addr);

	const struct cw_thread *thread = cw_thread_at(cw_threads(request->model), addr);
	if (thread && thread->addr == addr && !thread->is_virtual)
		return cw_request_forward(request, "stack 0x%" PRIx64, addr);
	if (is_method_with_code(request, addr))
		return cw_request_forward(request, "bytecode 0x%" PRIx64, addr);
	return explain(request, addr, OPEN_OWNER);
}

static void offer(struct cw_page *page, const char *kind, const char *name, const char *command, uint64_t addr)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_DIM, kind);
	cw_row_address(row, addr);
	cw_row_text(row, CW_ROLE_NAME, name);
	cw_row_link(row, "%s 0x%" PRIx64, command, addr);
}

static void offer_classes(struct cw_request *request, struct cw_page *page, const char *text, bool is_whole_name)
{
	if (is_whole_name) {
		size_t count;
		const struct cw_class **named = cw_lookup_classes(request->model, text, &request->arena, &count, NULL);
		for (size_t i = 0; named && i < count; i++)
			offer(page, "class", named[i]->name, "class", named[i]->addr);
		return;
	}

	const struct cw_classes *classes = cw_classes(request->model);
	for (size_t i = 0; i < classes->count; i++)
		if (cw_name_matches(text, classes->list[i]->name))
			offer(page, "class", classes->list[i]->name, "class", classes->list[i]->addr);
}

/* A list of what bears the name; the thing itself if there is only one; NULL if there is none. */
static struct cw_page *go_to_name(struct cw_request *request, const char *text, bool is_whole_name)
{
	static const struct cw_column columns[] = {{"kind"}, {"address"}, {"name"}};
	struct cw_page *page = CW_PAGE(request, columns, "matches for %s", text);

	offer_classes(request, page, text, is_whole_name);
	CW_EACH (thread, &cw_threads(request->model)->list)
		if (is_whole_name ? strcasecmp(thread->name, text) == 0 : cw_name_matches(text, thread->name))
			offer(page, "thread", thread->name, "stack", thread->addr);
	CW_EACH (module, &cw_modules(request->runtime)->list)
		if (is_whole_name ? strcmp((*module)->name, text) == 0 : cw_name_matches(text, (*module)->name))
			offer(page, "module", (*module)->name, "symbols", (*module)->low);
	if (page->rows.count > 1)
		return page;

	struct cw_page *only = page->rows.count ? cw_request_forward(request, "%s", page->rows.items[0]->link) : NULL;
	cw_page_destroy(page);
	return only;
}

static struct cw_page *run_go(struct cw_request *request)
{
	const char *text = request->arguments[0];
	struct cw_page *named = go_to_name(request, text, true);
	if (named)
		return named;

	uint64_t addr;
	if (cw_parse_address(text, &addr))
		return go_to_address(request, addr);
	if (!cw_model_is_memory(request->model) && cw_parse_file_place(text, &addr))
		return go_to_address(request, addr);

	struct cw_value value;
	if (!cw_evaluate(request->runtime, text, &request->arena, request->job, &value, request->error))
		return go_to_name(request, text, false);

	/* `print` has nothing to say of a bare number, or of a symbol with no type. */
	bool is_untyped_symbol = value.type && value.type->kind == CW_TYPE_VOID;
	bool is_number = value.type && value.kind == CW_VALUE_IS_SCALAR && !value.type->target;
	bool is_bare_address = (is_untyped_symbol || is_number) && cw_value_address(&value, &addr, NULL);
	if (is_bare_address && cw_dump_segment_at(request->runtime->dump, addr))
		return explain(request, addr, is_untyped_symbol ? LIST_HOLDERS : OPEN_OWNER);
	return cw_request_forward(request, "print %s", cw_quoted(&request->arena, text));
}

static void add_share(struct cw_page *page, const char *name, uint64_t bytes, uint64_t total)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_NAME, name);
	cw_row_bytes(row, bytes);
	cw_row_printf(row, CW_ROLE_NUMBER, "%.1f", 100.0 * (double)bytes / (double)CW_MAX(total, 1));
}

static struct cw_page *run_coverage(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"kind"}, {"bytes"}, {"percent", CW_COLUMN_RIGHT}};
	if (!cw_whatis_prepare(request->runtime, request->job, request->error))
		return NULL;

	CW_SCOPED(cw_coverage_deinit) struct cw_coverage coverage = {0};
	cw_measure_coverage(request->runtime, &coverage, request->job);

	struct cw_page *page = CW_PAGE(request, columns, "coverage");
	cw_page_add_line(page, CW_ROLE_HEADING, "The dump's non-zero bytes, by the innermost thing that holds them");
	add_share(page, "explained", coverage.explained, coverage.total);
	CW_EACH (share, &coverage.shares)
		add_share(page, share->name, share->bytes, coverage.total);

	if (cw_job_cancelled(request->job))
		cw_page_warn_partial(page, "counting was cancelled");
	cw_page_add_damage(page, &cw_places_so_far(request->runtime)->damage);
	return page;
}

const struct cw_command cw_whatis_commands[] = {
	{"go", "PLACE...", "Open an address, class, thread, symbol or expression", run_go, CW_SUBJECT_EXPRESSION},
	{"whatis", "ADDR...", "Say what holds an address, down to the slot", run_whatis, CW_SUBJECT_EXPRESSION},
	{"coverage", "", "Say how much of the dump whatis can explain", run_coverage},
	{0},
};
