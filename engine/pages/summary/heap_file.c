/* What the summary says of a heap file, which knows nothing of the process or its memory. */
#include "heapfile/heap_file.h"

#include "pages/summary/summary.h"

static void add_runtime(struct cw_summary *summary, const struct cw_facts *facts)
{
	struct cw_runtime_names names = cw_runtime_names(summary->request->runtime);
	struct cw_row *row = cw_summary_line(summary, "Runtime", CW_ROLE_PLAIN, "%s heap dump", names.title);
	cw_summary_key(summary, "runtime", "%s", names.name);

	const char *version = cw_facts_value(facts, "java_version"), *machine = cw_facts_value(facts, "machine");
	if (version) {
		cw_row_printf(row, CW_ROLE_PLAIN, " of Java %s%s%s", version, machine ? ", " : "",
			      cw_or_empty(machine));
		if (cw_model_has_values(summary->request->model))
			cw_row_link(row, "properties");
	}
}

/* `link` may be NULL. */
static void add_fact_line(struct cw_summary *summary, const char *label, const char *value, const char *link)
{
	if (value)
		cw_summary_line(summary, label, CW_ROLE_PLAIN, "%s", value)->link = link;
}

static void add_file(struct cw_summary *summary, const struct cw_facts *facts)
{
	add_fact_line(summary, "Written", cw_facts_value(facts, "time"), NULL);
	struct cw_row *row = cw_summary_line(summary, "File", CW_ROLE_PLAIN, "%s, %s",
					     cw_figure_bytes(summary->request->runtime->dump->file_size).text,
					     cw_or_empty(cw_facts_value(facts, "format")));
	cw_row_link(row, "hex 0x%" PRIx64, CW_FILE_BASE);
}

void cw_summary_add_heap_file(struct cw_summary *summary)
{
	struct cw_model *model = summary->request->model;
	CW_SCOPED(cw_facts_deinit) struct cw_facts facts = {0};
	cw_model_facts(model, CW_FACTS_VM, &facts, summary->request->job, NULL);
	cw_heap_file_describe(cw_heap_file_of(summary->request->runtime), &facts);

	summary->pending_heading = "This dump";
	add_runtime(summary, &facts);
	size_t threads = cw_threads_so_far(model)->list.count;
	struct cw_arena *arena = &summary->page->arena;
	const char *count =
		cw_arena_format(arena, "%s%s", cw_figure_count(threads).text, cw_virtual_share(model, arena));
	add_fact_line(summary, "Threads", threads ? count : NULL, "threads");
	cw_summary_key(summary, "threads", cw_model_has_values(model) ? "%zu" : "", threads);
	add_fact_line(summary, "Lacks", cw_facts_value(&facts, "lacks"), "roots");
	add_fact_line(summary, "Command", cw_facts_value(&facts, "command_line"), "properties");
	add_fact_line(summary, "Sizes", cw_facts_value(&facts, "sizes"), NULL);
	add_file(summary, &facts);
	add_fact_line(summary, "", cw_facts_value(&facts, "truncated"), "check");

	if (!cw_facts_value(&facts, "machine"))
		cw_summary_key(summary, "machine", "%s", "");
	cw_summary_add_facts(summary, &facts);
}

bool cw_summary_stands_in(struct cw_summary *summary)
{
	/* A small file is read sooner than a second screen could be drawn. */
	enum { SMALL_FILE = 4 << 20 };
	struct cw_request *request = summary->request;
	bool may_wait = !request->is_browsing || summary->is_full || cw_request_option(request, "wait");
	if (may_wait || request->runtime->dump->file_size <= SMALL_FILE ||
	    cw_model_is_ready(request->model, CW_READY_INDEXED))
		return false;

	CW_SCOPED(cw_facts_deinit) struct cw_facts facts = {0};
	cw_heap_file_describe(cw_heap_file_of(request->runtime), &facts);
	cw_page_add_line(summary->page, CW_ROLE_DIM, "Reading the heap dump...");
	summary->pending_heading = "This dump";
	add_runtime(summary, &facts);
	add_file(summary, &facts);
	summary->page->screen.follow_up = "summary --wait";
	return true;
}
