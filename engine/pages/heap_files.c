#include "pages/heap_files.h"

#include "heapfile/heap_file.h"

static size_t count_blocked(struct cw_model *model)
{
	size_t count = 0;
	CW_EACH (thread, &cw_threads_so_far(model)->list)
		count += thread->state == CW_THREAD_BLOCKED || thread->state == CW_THREAD_UNKNOWN;
	return count;
}

static void remark_on_locks(struct cw_page *page)
{
	cw_page_warn_partial(page,
			     "monitors are guessed or left out: a heap dump does not say who holds or waits for them");
}

static void remark_on_deadlocks(struct cw_page *page)
{
	size_t blocked = count_blocked(page->session->model);
	if (blocked)
		cw_page_warn_partial(
			page, "%s thread%s may be deadlocked on monitors, whose owners a heap dump does not give",
			cw_figure_count(blocked).text, blocked > 1 ? "s" : "");
}

static void remark_on_bytes(struct cw_page *page)
{
	cw_page_warn(page, "these are the file's own bytes, and not the JVM's memory");
}

/* The commands that work. Any other needs a core. */
static const struct route {
	const char *names; /* each between spaces */
	enum cw_readiness needs;
	void (*remark)(struct cw_page *page);
	bool needs_values;
} routes[] = {
	{" summary help aliases marks mark unmark ", CW_READY_OPEN},
	{" histogram ", CW_READY_COUNTED},
	{" classes class loaders tree objects object query print go whatis map ", CW_READY_INDEXED},
	{" roots referrers path paths dominators chart leaks growth check export ", CW_READY_INDEXED},
	{" statics string properties threads stack slots ", CW_READY_INDEXED, .needs_values = true},
	{" throwables throwable waste ", CW_READY_INDEXED, .needs_values = true},
	{" locks ", CW_READY_INDEXED, .remark = remark_on_locks, .needs_values = true},
	{" deadlocks ", CW_READY_INDEXED, .remark = remark_on_deadlocks, .needs_values = true},
	{" hex find ", CW_READY_INDEXED, .remark = remark_on_bytes},
};

static const struct route *route_of(struct cw_request *request, const struct cw_command *command)
{
	const char *word = cw_arena_format(&request->arena, " %s ", command->name);
	for (size_t i = 0; i < CW_COUNT(routes); i++)
		if (strstr(routes[i].names, word))
			return &routes[i];
	return NULL;
}

/* The words of the request that ask for the process's memory, or NULL. */
static const char *option_for_cores(struct cw_request *request)
{
	if (cw_request_option(request, "native"))
		return " --native";
	return strcasecmp(cw_or_empty(cw_request_option(request, "by")), "module") == 0 ? " --by module" : NULL;
}

struct cw_page *cw_run_on_heap_file(struct cw_request *request, const struct cw_command *command)
{
	const struct route *route = route_of(request, command);
	const char *option = route ? option_for_cores(request) : NULL;
	if (!route || option)
		return cw_request_fail(request, CW_FAILED, "`%s%s` needs a core: %s holds only the Java heap",
				       command->name, cw_or_empty(option), cw_runtime_names(request->runtime).title);
	if (route->needs_values && !cw_model_has_values(request->model))
		return cw_request_fail(request, CW_FAILED,
				       "`%s` needs a core: %s has no field names, values or threads", command->name,
				       cw_runtime_names(request->runtime).title);

	if (!cw_model_prepare(request->model, route->needs, request->job, request->error))
		return NULL;
	struct cw_page *page = command->run(request);
	if (page && route->remark)
		route->remark(page);
	return page;
}
