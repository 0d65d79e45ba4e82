/* Methods and their bytecode. */
#include "analyses/expressions/lookup.h"
#include "pages/tables.h"
#include "vm/bytecode.h"

typedef CW_VECTOR(struct cw_method) method_list;

/* `pattern` is a name, with or without its signature or wildcards; NULL for all. */
static void find_methods(struct cw_request *request, const struct cw_class *class, const char *pattern,
			 method_list *found, struct cw_damage_log *damage)
{
	struct cw_fault fault = {0};
	cw_addresses all = {0};
	request->runtime->ops->anatomy->methods(request->runtime, class, &all, &fault);
	CW_EACH (addr, &all) {
		struct cw_method method;
		if (!cw_method_at(request->runtime, *addr, &request->arena, &method, &fault))
			continue;
		const char *whole = cw_arena_format(&request->arena, "%s%s", method.name, method.signature);
		if (!pattern || strcmp(pattern, method.name) == 0 ||
		    (strchr(pattern, '(') && cw_starts_with(whole, pattern)) ||
		    (strchr(pattern, '*') &&
		     (cw_name_matches(pattern, method.name) || cw_name_matches(pattern, whole))))
			CW_PUSH(found, method);
	}
	cw_damage_note(damage, "methods", &fault);
	CW_VECTOR_DEINIT(&all);
}

/* CLASS.NAME, in which either may have wildcards. False, with the error set, if there is no such class. */
static bool find_qualified(struct cw_request *request, const char *text, method_list *found,
			   struct cw_damage_log *damage)
{
	const char *name = text + strcspn(text, "(");
	while (name > text && !strchr(".#:", name[-1]))
		name--;
	const char *owner = name == text
				    ? "*"
				    : cw_arena_copy_bytes(&request->arena, text,
							  name - text - (name - text > 1 && name[-2] == ':' ? 2 : 1));
	const struct cw_classes *all = cw_classes(request->model);
	size_t count = all->count;
	const struct cw_class **classes =
		strchr(owner, '*') ? (const struct cw_class **)all->list : cw_argument_classes(request, owner, &count);
	const char *pattern = cw_as_type_name(owner, &request->arena);
	for (size_t i = 0; classes && i < count; i++)
		if (!strchr(owner, '*') || cw_name_matches(pattern, classes[i]->name))
			find_methods(request, classes[i], name, found, damage);
	return classes;
}

static struct cw_page *run_methods(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"method", CW_COLUMN_OPTIONAL}, {"size"}, {"class", CW_COLUMN_OPTIONAL}, {"name"}, {"signature"}};
	const char *text = request->arguments[0];
	method_list found = {0};
	struct cw_damage_log damage = {0};
	size_t count;
	if (!cw_needs_java(request, "methods"))
		return NULL;
	const struct cw_class **classes = cw_argument_classes(request, text, &count);
	struct cw_error no_class = *request->error;
	for (size_t i = 0; classes && i < count; i++)
		find_methods(request, classes[i], NULL, &found, &damage);
	if (!classes && (!find_qualified(request, text, &found, &damage) || !found.count)) {
		*request->error = no_class;
		cw_damage_deinit(&damage);
		return NULL;
	}
	struct cw_page *page = CW_PAGE(request, columns, "methods");
	page->screen.if_empty = "No methods.";
	CW_EACH (method, &found) {
		struct cw_row *row = cw_page_add_row(page);
		cw_row_address(row, method->addr);
		cw_row_count(row, method->code_size);
		cw_row_text(row, CW_ROLE_TYPE, method->class->name);
		cw_row_text(row, CW_ROLE_NAME, method->name);
		cw_row_text(row, CW_ROLE_DIM, method->signature);
		cw_row_link(row, "bytecode 0x%" PRIx64, method->addr);
		row->selection = (struct cw_selection){method->code_size ? method->code : method->addr,
						       CW_MAX(method->code_size, 1), .class = method->class->addr};
	}
	cw_page_add_damage(page, &damage);
	cw_damage_deinit(&damage);
	CW_VECTOR_DEINIT(&found);
	return page;
}

static bool argument_method(struct cw_request *request, const char *text, struct cw_method *method)
{
	uint64_t addr;
	struct cw_fault fault = {0};
	if (strchr("0123456789", text[0]) && cw_parse_address(text, &addr))
		return cw_method_at(request->runtime, addr, &request->arena, method, &fault) ||
		       cw_error_set(request->error, CW_FAILED, "no method at 0x%" PRIx64 " (%s)", addr,
				    cw_fault_words(&fault).text);
	method_list found = {0};
	struct cw_damage_log damage = {0};
	const char *choices = "";
	bool has_class = find_qualified(request, text, &found, &damage);
	for (size_t i = 0; i < CW_MIN(found.count, 6); i++)
		choices = cw_arena_format(&request->arena, "%s, 0x%" PRIx64 " %s%s", choices, found.items[i].addr,
					  found.items[i].name, found.items[i].signature);
	if (found.count == 1)
		*method = found.items[0];
	else if (found.count)
		cw_error_set(request->error, CW_FAILED,
			     "%zu methods match %s%s; add the signature, or give the address", found.count, text,
			     choices);
	else if (has_class)
		cw_error_set(request->error, CW_FAILED, "no method named %s; `methods CLASS` lists them", text);
	bool is_unique = found.count == 1;
	CW_VECTOR_DEINIT(&found);
	cw_damage_deinit(&damage);
	return is_unique;
}

static void add_instruction(struct cw_page *page, const struct cw_method *method, const struct cw_method_tables *tables,
			    const struct cw_instruction *instruction)
{
	struct cw_row *row = cw_page_add_row(page);
	struct cw_text operands = {0};
	cw_instruction_operands(instruction, tables, &operands);
	cw_row_integer(row, instruction->pc);
	cw_row_integer(row, cw_line_at(tables, instruction->pc));
	row->cells[1].role = CW_ROLE_DIM;
	cw_row_text(row, CW_ROLE_NAME, instruction->name);
	if (cw_failed(&instruction->fault))
		cw_row_fault(row, &instruction->fault);
	else
		cw_row_text(row, CW_ROLE_PLAIN, cw_text_string(&operands));
	cw_row_text(row, CW_ROLE_DIM, instruction->rewritten);
	row->selection = (struct cw_selection){method->code + instruction->pc, instruction->length,
					       .class = method->class->addr};
	if (instruction->target >= 0)
		cw_row_link(row, "bytecode 0x%" PRIx64 " --at 0x%" PRIx64, method->addr,
			    method->code + instruction->target);
	cw_text_deinit(&operands);
}

static struct cw_page *run_bytecode(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"pc", CW_COLUMN_RIGHT},
						   {"line", CW_COLUMN_RIGHT},
						   {"instruction"},
						   {"operands"},
						   {"rewritten", CW_COLUMN_OPTIONAL}};
	struct cw_method method;
	struct cw_method_tables tables = {0};
	struct cw_code code = {0};
	if (!cw_needs_java(request, "methods") || !argument_method(request, request->arguments[0], &method))
		return NULL;
	struct cw_page *page = CW_PAGE(request, columns, "%s.%s", cw_short_class_name(method.class->name), method.name);
	page->screen.if_empty = "A native or abstract method has no bytecode.";
	cw_row_link_class(
		cw_page_add_line(page, CW_ROLE_HEADING, "%s.%s%s", method.class->name, method.name, method.signature),
		method.class);
	request->runtime->ops->anatomy->tables(request->runtime, &method,
					       CW_TABLE_LINES | CW_TABLE_LOCALS | CW_TABLE_HANDLERS, &tables);
	cw_code_decode(request->runtime, &method, &code);
	CW_EACH (instruction, &code.list)
		add_instruction(page, &method, &tables, instruction);
	CW_EACH (handler, &tables.handlers)
		cw_page_add_line(page, CW_ROLE_DIM, "an exception in %u-%u goes to %u", handler->start, handler->end,
				 handler->target);
	CW_EACH (local, &tables.locals)
		cw_page_add_line(page, CW_ROLE_DIM, "local %u in %u-%u is %s, %s", local->slot, local->start,
				 local->start + local->length, local->name, local->signature);
	cw_fail_like(&code.fault, &tables.fault);
	if (cw_failed(&code.fault))
		cw_page_warn_partial(page, "the method is incomplete: %s", cw_fault_words(&code.fault).text);
	cw_code_deinit(&code);
	cw_method_tables_deinit(&tables);
	return page;
}

const struct cw_command cw_method_commands[] = {
	{"methods", "CLASS", "List a class's methods, or those that match CLASS.NAME", run_methods, CW_SUBJECT_CLASS},
	{"bytecode", "METHOD", "Disassemble CLASS.NAME, CLASS.NAME(SIGNATURE) or an address", run_bytecode,
	 CW_SUBJECT_CLASS},
	{0},
};
