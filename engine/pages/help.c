/* The commands that tell of commands. */
#include "pages/aliases.h"
#include "pages/tables.h"

static struct cw_page *run_aliases(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"command"}, {"aliases"}};
	struct cw_page *page = CW_PAGE(request, columns, "aliases");

	for (size_t i = 0; cw_alias_at(i); i++) {
		const struct cw_alias *alias = cw_alias_at(i);
		if (!alias->command)
			continue;

		struct cw_row *row = cw_page_add_row(page);
		cw_row_text(row, CW_ROLE_NAME, alias->command);
		cw_row_text(row, CW_ROLE_PLAIN, alias->names);
	}
	return page;
}

static void add_command(struct cw_page *page, const struct cw_command *command)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_NAME, command->name);
	cw_row_text(row, CW_ROLE_PLAIN, command->help);
	cw_row_text(row, CW_ROLE_DIM, command->usage);
	cw_row_hint(row, "%s %s", command->name, command->usage);

	bool needs_no_argument = !*command->usage || *command->usage == '[';
	if (needs_no_argument)
		cw_row_link(row, "%s", command->name);
}

static struct cw_page *run_help(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"command"}, {"purpose"}, {"arguments", CW_COLUMN_OPTIONAL}};
	const char *name = request->arguments[0];
	const struct cw_command *wanted = name ? cw_command_named(name) : NULL;
	if (name && !wanted)
		return cw_request_fail(request, CW_FAILED,
				       "no command named %s; `help` lists them, and `aliases` those of other tools",
				       name);

	struct cw_page *page = CW_PAGE(request, columns, "commands");
	for (size_t i = 0; cw_command_at(i); i++)
		if (!wanted || cw_command_at(i) == wanted)
			add_command(page, cw_command_at(i));
	return page;
}

const struct cw_command cw_help_commands[] = {
	{"help", "[COMMAND]", "List the commands", run_help},
	{"aliases", "", "List the commands of jdmpview, DDR and clhsdb that work here", run_aliases},
	{0},
};
