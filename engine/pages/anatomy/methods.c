/* Methods and their bytecode. */
#include <ctype.h>

#include "analyses/classes/method_search.h"
#include "base/scope.h"
#include "pages/tables.h"
#include "vm/bytecode.h"

/* `pattern` may be NULL, for all methods. False, with the error set, if there is no such class. */
static bool search_class(struct cw_request *request, const char *class_name, const char *pattern,
			 struct cw_method_search *search)
{
	size_t count;
	const struct cw_class **classes = cw_argument_classes(request, class_name, &count);
	for (size_t i = 0; classes && i < count; i++)
		cw_search_methods(search, classes[i], pattern);
	return classes;
}

/* The same for CLASS.NAME, in which either may have wildcards. */
static bool search_qualified(struct cw_request *request, const char *text, struct cw_method_search *search)
{
	struct cw_qualified_name name = cw_split_method_name(text, &request->arena);
	if (!strchr(name.class, '*'))
		return search_class(request, name.class, name.method, search);

	cw_search_methods_everywhere(search, cw_classes(request->model), name.class, name.method);
	return true;
}

/* If the text names neither, the error is the one about a class, which offers near names. */
static bool search_class_or_method(struct cw_request *request, const char *text, struct cw_method_search *search)
{
	if (search_class(request, text, NULL, search))
		return true;

	struct cw_error no_such_class = *request->error;
	search_qualified(request, text, search);
	if (!search->found.count)
		*request->error = no_such_class;
	return search->found.count;
}

static void add_method(struct cw_page *page, const struct cw_method *method)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_address(row, method->addr);
	cw_row_count(row, method->code_size);
	cw_row_text(row, CW_ROLE_TYPE, method->class->name);
	cw_row_text(row, CW_ROLE_NAME, method->name);
	cw_row_text(row, CW_ROLE_DIM, method->signature);

	cw_row_link(row, "bytecode 0x%" PRIx64, method->addr);
	row->selection = (struct cw_selection){
		.addr = method->code_size ? method->code : method->addr,
		.length = CW_MAX(method->code_size, 1),
		.class = method->class->addr,
	};
}

static struct cw_page *run_methods(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"method", CW_COLUMN_OPTIONAL}, {"size"}, {"class", CW_COLUMN_OPTIONAL}, {"name"}, {"signature"},
	};
	CW_SCOPED(cw_method_search_deinit) struct cw_method_search search = {.runtime = request->runtime};
	if (!cw_needs_java(request, "methods") || !search_class_or_method(request, request->arguments[0], &search))
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "methods");
	page->screen.if_empty = "No methods.";
	CW_EACH (method, &search.found)
		add_method(page, method);
	cw_page_add_damage(page, &search.damage);
	return page;
}

static bool fail_as_ambiguous(struct cw_request *request, const char *text, const struct cw_method_search *search)
{
	enum { MOST_OFFERED = 6 };
	CW_SCOPED(cw_text_deinit) struct cw_text choices = {0};
	for (size_t i = 0; i < CW_MIN(search->found.count, MOST_OFFERED); i++) {
		const struct cw_method *method = &search->found.items[i];
		cw_text_printf(&choices, ", 0x%" PRIx64 " %s%s", method->addr, method->name, method->signature);
	}
	return cw_error_set(request->error, CW_FAILED, "%zu methods match %s%s; add the signature, or give the address",
			    search->found.count, text, cw_text_string(&choices));
}

/* The address of the one method that the text names. */
static bool argument_method_address(struct cw_request *request, const char *text, uint64_t *addr)
{
	if (isdigit((unsigned char)text[0]) && cw_parse_address(text, addr))
		return true;

	CW_SCOPED(cw_method_search_deinit) struct cw_method_search search = {.runtime = request->runtime};
	if (!search_qualified(request, text, &search))
		return false;
	if (!search.found.count)
		return cw_error_set(request->error, CW_FAILED, "no method named %s; `methods CLASS` lists them", text);
	if (search.found.count > 1)
		return fail_as_ambiguous(request, text, &search);

	*addr = search.found.items[0].addr;
	return true;
}

static bool argument_method(struct cw_request *request, const char *text, struct cw_method *method)
{
	uint64_t addr = 0;
	if (!argument_method_address(request, text, &addr))
		return false;

	struct cw_fault fault = {0};
	if (cw_method_at(request->runtime, addr, &request->arena, method, &fault))
		return true;
	cw_error_set(request->error, CW_FAILED, "no method at 0x%" PRIx64 " (%s)", addr, cw_fault_words(&fault).text);
	return false;
}

static void add_instruction(struct cw_page *page, const struct cw_method *method, const struct cw_method_tables *tables,
			    const struct cw_instruction *instruction)
{
	CW_SCOPED(cw_text_deinit) struct cw_text operands = {0};
	cw_instruction_operands(instruction, tables, &operands);

	struct cw_row *row = cw_page_add_row(page);
	cw_row_integer(row, instruction->pc);
	cw_row_integer(row, cw_line_at(tables, instruction->pc));
	cw_row_last_cell(row)->role = CW_ROLE_DIM;
	cw_row_text(row, CW_ROLE_NAME, instruction->name);
	if (cw_failed(&instruction->fault))
		cw_row_fault(row, &instruction->fault);
	else
		cw_row_text(row, CW_ROLE_PLAIN, cw_text_string(&operands));
	cw_row_text(row, CW_ROLE_DIM, instruction->rewritten);

	row->selection = (struct cw_selection){
		.addr = method->code + instruction->pc, .length = instruction->length, .class = method->class->addr};
	if (instruction->target >= 0)
		cw_row_link(row, "bytecode 0x%" PRIx64 " --at 0x%" PRIx64, method->addr,
			    method->code + instruction->target);
}

static void add_handlers_and_locals(struct cw_page *page, const struct cw_method_tables *tables)
{
	CW_EACH (handler, &tables->handlers)
		cw_page_add_line(page, CW_ROLE_DIM, "an exception in %u-%u goes to %u", handler->start, handler->end,
				 handler->target);
	CW_EACH (local, &tables->locals)
		cw_page_add_line(page, CW_ROLE_DIM, "local %u in %u-%u is %s, %s", local->slot, local->start,
				 local->start + local->length, local->name, local->signature);
}

static struct cw_page *run_bytecode(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"pc", CW_COLUMN_RIGHT},	   {"line", CW_COLUMN_RIGHT}, {"instruction"}, {"operands"},
		{"rewritten", CW_COLUMN_OPTIONAL},
	};
	struct cw_method method;
	if (!cw_needs_java(request, "methods") || !argument_method(request, request->arguments[0], &method))
		return NULL;

	CW_SCOPED(cw_method_tables_deinit) struct cw_method_tables tables = {0};
	CW_SCOPED(cw_code_deinit) struct cw_code code = {0};
	cw_method_tables_read(request->runtime, &method, CW_TABLE_LINES | CW_TABLE_LOCALS | CW_TABLE_HANDLERS, &tables);
	cw_code_decode(request->runtime, &method, &code);

	struct cw_page *page = CW_PAGE(request, columns, "%s.%s", cw_short_class_name(method.class->name), method.name);
	page->screen.if_empty = "A native or abstract method has no bytecode.";
	struct cw_row *heading =
		cw_page_add_line(page, CW_ROLE_HEADING, "%s.%s%s", method.class->name, method.name, method.signature);
	cw_row_link_class(heading, method.class);
	CW_EACH (instruction, &code.list)
		add_instruction(page, &method, &tables, instruction);
	add_handlers_and_locals(page, &tables);

	const struct cw_fault *fault = cw_failed(&code.fault) ? &code.fault : &tables.fault;
	if (cw_failed(fault))
		cw_page_warn_partial(page, "the method is incomplete: %s", cw_fault_words(fault).text);
	return page;
}

const struct cw_command cw_method_commands[] = {
	{"methods", "CLASS", "List a class's methods, or those that match CLASS.NAME", run_methods, CW_SUBJECT_CLASS},
	{"bytecode", "METHOD", "Disassemble CLASS.NAME, CLASS.NAME(SIGNATURE) or an address", run_bytecode,
	 CW_SUBJECT_CLASS},
	{0},
};
