/* The lists that a VM keeps of itself. */
#include "pages/tables.h"

static void add_fact(struct cw_page *page, const struct cw_fact *fact)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_copied_text(row, CW_ROLE_NAME, fact->key);
	if (fact->value)
		cw_row_copied_text(row, CW_ROLE_PLAIN, fact->value);
	else
		cw_row_fault(row, &fact->fault);
	cw_row_text(row, CW_ROLE_DIM, fact->detail);
	cw_row_link_address(row, fact->addr, fact->type);
}

static struct cw_page *facts_page(struct cw_request *request, enum cw_fact_list list, const char *title)
{
	static const struct cw_column columns[] = {
		{"name"}, {"value", CW_COLUMN_VALUE}, {"detail", CW_COLUMN_OPTIONAL}};
	CW_SCOPED(cw_facts_deinit) struct cw_facts facts = {0};
	if (!cw_model_facts(request->model, list, &facts, request->job, request->error))
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "%s", title);
	page->screen.if_empty = "None.";
	cw_page_add_damage(page, &facts.damage);

	CW_EACH (fact, &facts.list)
		if (cw_name_matches(cw_or_empty(request->arguments[0]), fact->key))
			add_fact(page, fact);
	return page;
}

static struct cw_page *run_flags(struct cw_request *request)
{
	return facts_page(request, CW_FACTS_FLAGS, "flags");
}

static struct cw_page *run_properties(struct cw_request *request)
{
	return facts_page(request, CW_FACTS_PROPERTIES, "properties");
}

static struct cw_page *run_environment(struct cw_request *request)
{
	return facts_page(request, CW_FACTS_ENVIRONMENT, "environment");
}

static struct cw_page *run_cds(struct cw_request *request)
{
	return facts_page(request, CW_FACTS_ARCHIVE, "cds");
}

const struct cw_command cw_fact_commands[] = {
	{"flags", "[PATTERN]", "List the VM's options", run_flags},
	{"properties", "[PATTERN]", "List the system properties", run_properties},
	{"environment", "[PATTERN]", "List the process's environment, which may hold secrets", run_environment},
	{"cds", "", "Show the CDS archive's header, regions and checks", run_cds},
	{0},
};
