/* The class loaders, one by one or summed by their class. */
#include "analyses/classes/listing.h"
#include "analyses/loaders/groups.h"
#include "analyses/loaders/loader_leaks.h"
#include "pages/tables.h"

enum { LEAKS_SHOWN = 5 };

static struct cw_page *loaders_page(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"loader", CW_COLUMN_OPTIONAL}, {"object"}, {"classes"}, {"name"}};
	const struct cw_classes *classes = cw_classes(request->model);
	const uint64_t *counts = cw_count_classes_by_loader(request->model, &request->arena);
	const char *wanted = request->arguments[0];
	const struct cw_loader_roster *roster = wanted ? cw_loader_roster(request->model) : NULL;
	struct cw_page *page = CW_PAGE(request, columns, "loaders");
	page->screen.other_view = "loaders --group";

	for (size_t i = 0; i < classes->loader_count; i++) {
		const struct cw_loader *loader = classes->loaders[i];
		if (wanted && !cw_name_matches(wanted, cw_loader_group_name(&roster->records[i])))
			continue;

		struct cw_row *row = cw_page_add_row(page);
		cw_row_address(row, loader->addr);
		cw_row_address(row, loader->object);
		cw_row_count(row, counts[i]);
		cw_row_loader(row, loader);

		/* The object is what the other panes show, but Enter lists the classes. */
		cw_row_link_object(row, loader->object);
		cw_row_link(row, "classes --loader 0x%" PRIx64, loader->addr);
	}
	return page;
}

static void add_leaks(struct cw_page *page, const struct cw_loader_leaks *leaks)
{
	for (size_t i = 0; i < CW_MIN(leaks->list.count, LEAKS_SHOWN); i++) {
		const struct cw_loader_leak *leak = &leaks->list.items[i];
		CW_SCOPED(cw_text_deinit) struct cw_text sentence = {0};
		cw_loader_leak_describe(leak, &sentence);

		struct cw_row *row = cw_page_add_line(page, CW_ROLE_GUESS, "Likely a leak: %s", sentence.bytes);
		cw_row_link_object(row, leak->example->loader->object);
		cw_row_link(row, "path 0x%" PRIx64, leak->example->loader->object);
	}
}

static void add_pin(struct cw_row *row, const struct cw_loader_group *group, bool is_whole)
{
	if (group->example->loader->role != CW_LOADER_OTHER)
		cw_row_text(row, CW_ROLE_DIM, "the VM");
	else if (!group->held_by)
		cw_row_text(row, CW_ROLE_DIM, is_whole ? "nothing strongly" : CW_NOT_REACHED);
	else if (group->held_by_it < group->count)
		cw_row_printf(row, CW_ROLE_NAME, "%s (%s of them)", group->held_by,
			      cw_figure_count(group->held_by_it).text);
	else
		cw_row_text(row, CW_ROLE_NAME, group->held_by);
}

static void add_group(struct cw_page *page, const struct cw_loader_group *group, const struct cw_wholeness *wholeness)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_TYPE, group->name);
	cw_row_text(row, CW_ROLE_TYPE, cw_short_class_name(group->name));
	cw_row_count(row, group->count);
	cw_row_count(row, group->classes);
	cw_row_count(row, group->duplicates);
	cw_row_count(row, group->duplicates);
	if (group->has_metadata)
		cw_row_bytes(row, group->metadata);
	else
		cw_row_skip(row);

	if (wholeness) {
		cw_row_bytes(row, group->retained);
		add_pin(row, group, cw_graph_is_whole(wholeness));
	}

	const struct cw_loader *example = group->example->loader;
	cw_row_link_object(row, group->held_object ? group->held_object : example->object);
	if (group->count > 1 && group->pinned)
		cw_row_link(row, "paths 0x%" PRIx64, group->example->class->addr);
	else
		cw_row_link(row, "classes --loader 0x%" PRIx64, example->addr);
}

static struct cw_page *groups_page(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"name", CW_COLUMN_SCRIPT},
		{"loader", CW_COLUMN_SCREEN | CW_COLUMN_MAIN},
		{"count"},
		{"classes"},
		{"duplicate_classes", CW_COLUMN_SCRIPT},
		{"duplicates", CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
		{"metadata", CW_COLUMN_OPTIONAL},
		{"retained", CW_COLUMN_OPTIONAL},
		{"held_by", CW_COLUMN_BELOW},
	};
	struct cw_model *model = request->model;
	CW_SCOPED(cw_loader_groups_deinit) struct cw_loader_groups groups = {0};
	CW_SCOPED(cw_loader_leaks_deinit) struct cw_loader_leaks leaks = {0};
	cw_group_loaders(model, request->runtime, &groups);

	/* The classes can be counted even where the heap cannot be walked. */
	struct cw_error why = {0};
	bool is_weighed = cw_weigh_loader_groups(model, &groups, request->job, &why) &&
			  cw_find_loader_leaks(model, &leaks, request->job, &why);
	if (!cw_job_goes_on(request->job, request->error))
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "loaders by class");
	page->screen.other_view = "loaders";
	add_leaks(page, &leaks);
	CW_EACH (group, &groups.list)
		if (!request->arguments[0] || cw_name_matches(request->arguments[0], group->name))
			add_group(page, group, groups.wholeness);

	if (is_weighed)
		cw_page_add_graph(page, groups.wholeness);
	else
		cw_page_warn_partial(page, "what holds the loaders is unknown: %s", why.message);
	return page;
}

static struct cw_page *run_loaders(struct cw_request *request)
{
	bool is_grouped = cw_request_option(request, "group");
	if (!cw_needs_java(request, "class loaders"))
		return NULL;

	struct cw_page *page = is_grouped ? groups_page(request) : loaders_page(request);
	if (page)
		cw_page_add_damage(page, &cw_classes(request->model)->damage);
	return page;
}

const struct cw_command cw_loader_commands[] = {
	{"loaders", "[PATTERN] [--group]", "List the class loaders, or sum them by class with what pins them",
	 run_loaders},
	{0},
};
