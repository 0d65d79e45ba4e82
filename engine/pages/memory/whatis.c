/* From an address or a name to what it is. */
#include "analyses/whatis/whatis.h"

#include "analyses/expressions/expression.h"
#include "analyses/expressions/lookup.h"
#include "native/modules.h"
#include "pages/tables.h"
#include "vm/census.h"

/* The command that shows the place, or NULL. */
static const char *command_for(struct cw_runtime *runtime, const struct cw_place *place, uint64_t addr,
			       struct cw_arena *arena)
{
	static const char *const commands[] = {
		[CW_OWNER_REGION] = "region",	   [CW_OWNER_OBJECT] = "object", [CW_OWNER_RAM_CLASS] = "ramclass",
		[CW_OWNER_ROM_CLASS] = "romclass", [CW_OWNER_STACK] = "slots",	 [CW_OWNER_SYMBOL] = NULL};
	const char *name = place->nature == CW_NATURE_INSTRUCTION ? "bytecode"
			   : place->nature == CW_NATURE_BUFFER	  ? "object"
								  : commands[place->owner];
	if (name)
		return cw_arena_format(arena, "%s 0x%" PRIx64 "%s --at 0x%" PRIx64, name, place->subject,
				       place->owner == CW_OWNER_OBJECT && addr != place->low &&
						       cw_object_class(runtime->model, place->subject)
					       ? " --raw"
					       : "",
				       addr);
	if (place->type && place->type->size)
		return cw_arena_format(
			arena, "print %s --at 0x%" PRIx64,
			cw_typed_address(arena, place->type, addr - (addr - place->low) % place->type->size), addr);
	if (place->nature == CW_NATURE_VARIABLE)
		return cw_arena_format(arena, "print %s --at 0x%" PRIx64, cw_quoted(arena, place->what), addr);
	return place->nature == CW_NATURE_MODULE
		       ? cw_arena_format(arena, "symbols %s --at 0x%" PRIx64, cw_quoted(arena, place->what), addr)
		       : NULL;
}

static struct cw_row *add_holder(struct cw_page *page, const struct cw_place *place)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_NAME, place->kind);
	cw_row_address(row, place->low);
	cw_row_address(row, place->high);
	cw_row_bytes(row, place->high - place->low);
	cw_row_text(row, CW_ROLE_PLAIN, place->what);
	row->selection = (struct cw_selection){place->low, place->high - place->low};
	return row;
}

static struct cw_page *whatis_page(struct cw_request *request, uint64_t addr, const struct cw_places *chain)
{
	static const struct cw_column columns[] = {{"kind"},
						   {"low"},
						   {"high", CW_COLUMN_OPTIONAL},
						   {"size", CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
						   {"what"}};
	struct cw_runtime *runtime = request->runtime;
	struct cw_fault fault = {0};
	struct cw_object object;
	uint64_t decoded = cw_whatis_as_reference(runtime, addr);
	bool is_reference = decoded != addr && cw_object_at(runtime->model, decoded, &object, CW_IGNORE_FAULT);
	if (!chain->list.count && !is_reference)
		return cw_request_fail(request, CW_FAILED, "0x%" PRIx64 " is unmapped: the process had nothing there",
				       addr);
	struct cw_page *page = CW_PAGE(request, columns, "whatis 0x%" PRIx64, addr);
	page->command = cw_arena_copy(&page->arena, page->title);
	CW_EACH (place, &chain->list) {
		struct cw_row *row = add_holder(page, place);
		row->link = command_for(runtime, place, addr, row->arena);
		row->selection = (struct cw_selection){addr, CW_MIN(place->high - addr, runtime->dump->word_size)};
		page->screen.first_selected = place - chain->list.items;
		if (place->nature == CW_NATURE_DAMAGE)
			cw_page_warn_partial(page, "the heap is damaged here");
	}
	if (is_reference) {
		struct cw_place place = {
			decoded, decoded + object.span, "compressed-reference",
			cw_arena_format(&page->arena, "as a compressed reference, a %s", object.class->name)};
		cw_row_link_object(add_holder(page, &place), decoded);
	}
	if (chain->list.count && !cw_readable(runtime->dump, addr, 1, &fault))
		(fault.kind == CW_FAULT_TRUNCATED ? cw_page_warn_partial : cw_page_warn)(page, "%s",
											 cw_fault_words(&fault).text);
	if (chain->list.count < 2)
		cw_page_add_damage(page, &cw_places_so_far(runtime)->damage);
	return page;
}

static struct cw_page *explain(struct cw_request *request, uint64_t addr, bool opens_owner)
{
	struct cw_runtime *runtime = request->runtime;
	struct cw_places chain = {0};
	const struct cw_region *region = cw_heap_region_at(cw_heap(runtime), addr);
	struct cw_error why = {0};
	const struct cw_census *census =
		region && region->contains_objects ? cw_census(runtime, request->job, &why) : NULL;
	if ((!region || !region->contains_objects || region->space == CW_SPACE_LARGE) &&
	    cw_dump_segment_at(runtime->dump, addr))
		cw_whatis_prepare(runtime, request->job, NULL);
	if (!cw_job_goes_on(request->job, request->error))
		return NULL;
	cw_whatis(runtime, addr, true, &chain);

	const char *command = NULL;
	CW_EACH (place, &chain.list)
		if (opens_owner && place->owner != CW_OWNER_REGION && place->nature != CW_NATURE_MODULE &&
		    command_for(runtime, place, addr, &request->arena))
			command = command_for(runtime, place, addr, &request->arena);
	struct cw_page *page = command ? cw_request_forward(request, "%s", command) : NULL;
	if (!page)
		page = whatis_page(request, addr, &chain);
	if (page && why.status)
		cw_page_warn_partial(page, "the object here cannot be found: %s", why.message);
	if (page && census && census->heap->unreliable)
		cw_page_warn_partial(page, "%s", census->heap->unreliable);
	cw_whatis_deinit(&chain);
	return page;
}

static struct cw_page *run_whatis(struct cw_request *request)
{
	uint64_t addr;
	return cw_argument_address(request, request->arguments[0], &addr) ? explain(request, addr, false) : NULL;
}

static struct cw_page *go_to_address(struct cw_request *request, uint64_t addr)
{
	struct cw_runtime *runtime = request->runtime;
	const struct cw_thread *thread = cw_thread_at(cw_threads(runtime->model), addr);
	struct cw_method method;
	if (cw_class_at(cw_classes(runtime->model), addr))
		return cw_request_forward(request, "class 0x%" PRIx64, addr);
	if (!cw_census_peek(runtime) && cw_heap_region_at(cw_heap(runtime), addr) &&
	    cw_object_class(runtime->model, addr))
		return cw_request_forward(request, "object 0x%" PRIx64, addr);
	if (thread && thread->addr == addr && !thread->is_virtual)
		return cw_request_forward(request, "stack 0x%" PRIx64, addr);
	if (addr % 8 == 0 && cw_method_at(runtime, addr, &request->arena, &method, CW_IGNORE_FAULT) && method.code_size)
		return cw_request_forward(request, "bytecode 0x%" PRIx64, addr);
	return explain(request, addr, true);
}

static void offer(struct cw_page *page, const char *kind, const char *name, const char *command, uint64_t addr)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_DIM, kind);
	cw_row_address(row, addr);
	cw_row_text(row, CW_ROLE_NAME, name);
	cw_row_link(row, "%s 0x%" PRIx64, command, addr);
}

static struct cw_page *matches_page(struct cw_request *request, const char *text, bool is_exact)
{
	static const struct cw_column columns[] = {{"kind"}, {"address"}, {"name"}};
	struct cw_page *page = CW_PAGE(request, columns, "matches for %s", text);
	const struct cw_classes *classes = cw_classes(request->model);
	size_t count = 0;
	const struct cw_class **named =
		is_exact && classes->count ? cw_lookup_classes(request->runtime, text, &request->arena, &count, NULL)
					   : NULL;
	for (size_t i = 0; named && i < count; i++)
		offer(page, "class", named[i]->name, "class", named[i]->addr);
	for (size_t i = 0; !is_exact && i < classes->count; i++)
		if (cw_name_matches(text, classes->list[i]->name))
			offer(page, "class", classes->list[i]->name, "class", classes->list[i]->addr);
	CW_EACH (thread, &cw_threads(request->model)->list)
		if (is_exact ? strcasecmp(thread->name, text) == 0 : cw_name_matches(text, thread->name))
			offer(page, "thread", thread->name, "stack", thread->addr);
	CW_EACH (module, &cw_modules(request->runtime)->list)
		if (is_exact ? strcmp((*module)->name, text) == 0 : cw_name_matches(text, (*module)->name))
			offer(page, "module", (*module)->name, "symbols", (*module)->low);
	struct cw_page *only =
		page->rows.count == 1 ? cw_request_forward(request, "%s", page->rows.items[0]->link) : NULL;
	if (page->rows.count > 1)
		return page;
	cw_page_destroy(page);
	return only;
}

static struct cw_page *run_go(struct cw_request *request)
{
	const char *text = request->arguments[0];
	struct cw_value value;
	uint64_t addr;
	struct cw_page *page = matches_page(request, text, true);
	if (page || cw_parse_address(text, &addr))
		return page ? page : go_to_address(request, addr);
	if (!cw_evaluate(request->runtime, text, &request->arena, request->job, &value, request->error))
		return matches_page(request, text, false);
	bool is_bare = value.type &&
		       (value.type->kind == CW_TYPE_VOID || (value.kind == CW_VALUE_IS_SCALAR && !value.type->target));
	if (is_bare && cw_value_address(&value, &addr, NULL) && cw_dump_segment_at(request->session->dump, addr))
		return explain(request, addr, value.type->kind != CW_TYPE_VOID);
	return cw_request_forward(request, "print %s", cw_quoted(&request->arena, text));
}

static uint64_t count_nonzero(const struct cw_dump *dump, uint64_t low, uint64_t high)
{
	const uint8_t *bytes = cw_read_in_place(dump, low, high - low, CW_IGNORE_FAULT);
	uint64_t count = 0;
	for (uint64_t i = 0; bytes && i < high - low; i++)
		count += bytes[i] != 0;
	return count;
}

static struct cw_page *run_coverage(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"kind"}, {"bytes"}, {"percent", CW_COLUMN_RIGHT}};
	const struct cw_dump *dump = request->session->dump;
	CW_VECTOR(struct share {
		const char *kind;
		uint64_t bytes;
	}) shares = {0};
	uint64_t total = 0;
	if (!cw_whatis_prepare(request->runtime, request->job, request->error))
		return NULL;
	CW_PUSH(&shares, (struct share){"explained"});
	for (uint64_t low = 0, high, until;
	     !cw_job_cancelled(request->job) && cw_dump_next_data(dump, &low, &high, UINT64_MAX);) {
		for (; low < high; low = until) {
			until = high;
			const char *kind = cw_whatis_kind(request->runtime, low, &until);
			uint64_t count = count_nonzero(dump, low, until);
			size_t i = 0;
			while (i < shares.count && strcmp(shares.items[i].kind, kind ? kind : "unexplained") != 0)
				i++;
			if (i == shares.count)
				CW_PUSH(&shares, (struct share){kind ? kind : "unexplained"});
			shares.items[i].bytes += count;
			shares.items->bytes += kind ? count : 0;
			total += count;
		}
	}
	struct cw_page *page = CW_PAGE(request, columns, "coverage");
	cw_page_add_line(page, CW_ROLE_HEADING, "The dump's non-zero bytes, by the innermost thing that holds them");
	CW_EACH (share, &shares) {
		struct cw_row *row = cw_page_add_row(page);
		cw_row_text(row, CW_ROLE_NAME, share->kind);
		cw_row_bytes(row, share->bytes);
		cw_row_printf(row, CW_ROLE_NUMBER, "%.1f", 100.0 * (double)share->bytes / (double)CW_MAX(total, 1));
	}
	if (cw_job_cancelled(request->job))
		cw_page_warn_partial(page, "counting was cancelled");
	cw_page_add_damage(page, &cw_places_so_far(request->runtime)->damage);
	CW_VECTOR_DEINIT(&shares);
	return page;
}

const struct cw_command cw_whatis_commands[] = {
	{"go", "PLACE...", "Open an address, class, thread, symbol or expression", run_go, CW_SUBJECT_EXPRESSION},
	{"whatis", "ADDR...", "Say what holds an address, down to the slot", run_whatis, CW_SUBJECT_EXPRESSION},
	{"coverage", "", "Say how much of the dump whatis can explain", run_coverage},
	{0},
};
