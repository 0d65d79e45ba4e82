/* What the summary says of the dump itself: what it is of, and what it has lost. */
#include "analyses/whatis/places.h"
#include "pages/summary/summary.h"

static void add_runtime(struct cw_summary *summary, const struct cw_facts *facts)
{
	const struct cw_runtime *runtime = summary->request->runtime;
	const char *version = cw_facts_value(facts, "java_version");
	struct cw_row *row =
		cw_summary_line(summary, "Runtime", CW_ROLE_PLAIN, "%s%s%s, %s", cw_runtime_names(runtime).title,
				version ? " " : "", cw_or_empty(version), cw_dump_machine_name(runtime->dump));

	const char *collector = cw_facts_value(facts, "gc");
	if (collector)
		cw_row_printf(row, CW_ROLE_PLAIN, ", %s", collector);
	if (collector && cw_starts_with(cw_or_empty(cw_facts_value(facts, "references")), "compressed"))
		cw_row_text(row, CW_ROLE_PLAIN, ", compressed references");

	if (!runtime->dump->is_core)
		cw_row_link(row, "cds");
	else
		cw_row_link(row, cw_model_has_java(runtime->model) ? "flags" : "modules");

	const char *caveat = cw_facts_value(facts, "caveat");
	if (caveat)
		cw_summary_line(summary, "Caveat", CW_ROLE_WARNING, "%s", caveat);

	/* A JVM that is there but cannot be read is a loss, and is told among those. */
	if (runtime->no_vm_reason.length && !runtime->vm_is_lost) {
		cw_summary_line(summary, "Java", CW_ROLE_DIM, "%s", runtime->no_vm_reason.bytes);
		cw_summary_key(summary, "jvm", "%s", runtime->no_vm_reason.bytes);
	}
	cw_summary_key(summary, "runtime", "%s", cw_runtime_names(runtime).name);
	cw_summary_key(summary, "machine", "%s", cw_dump_machine_name(runtime->dump));
}

static void add_process(struct cw_summary *summary, const struct cw_facts *facts)
{
	struct cw_model *model = summary->request->model;
	const char *pid = cw_facts_value(facts, "pid");
	size_t threads = cw_threads_so_far(model)->list.count;
	if (threads) {
		struct cw_row *row =
			cw_summary_line(summary, "Process", CW_ROLE_PLAIN, "pid %s, %s thread%s%s",
					pid ? pid : "unknown", cw_figure_count(threads).text, threads > 1 ? "s" : "",
					cw_virtual_share(model, &summary->page->arena));
		cw_row_link(row, "threads");
	}
	cw_summary_key(summary, "threads", "%zu", threads);

	const char *command_line = cw_facts_value(facts, "command_line");
	if (command_line) {
		struct cw_row *row = cw_summary_line(summary, "Command", CW_ROLE_PLAIN, "%s", command_line);
		cw_row_link(row, cw_model_has_java(model) ? "properties" : "maps");
	}
}

static void add_file(struct cw_summary *summary)
{
	const struct cw_dump *dump = summary->request->session->dump;
	struct cw_row *row =
		cw_summary_line(summary, "File", CW_ROLE_PLAIN, "%s, %s mappings",
				cw_figure_bytes(dump->file_size).text, cw_figure_count(dump->segment_count).text);
	cw_row_link(row, "maps");
}

static void add_fact(struct cw_summary *summary, const struct cw_fact *fact)
{
	if (!fact->value) {
		struct cw_fault_words cause = cw_fault_words(&fact->fault);
		cw_summary_key(summary, fact->key, "unreadable: %s", cause.text);
		cw_page_warn_partial(summary->page, "%s is unreadable: %s", fact->key, cause.text);
		return;
	}

	/* Of an archive, the facts are all that there is to tell. */
	cw_summary_key(summary, fact->key, "%s", fact->value);
	if (!summary->request->session->dump->is_core && fact->detail)
		cw_summary_line(summary, fact->key, CW_ROLE_PLAIN, "%s: %s", fact->value, fact->detail);
}

static bool has_fact(const struct cw_facts *facts, const char *key)
{
	CW_EACH (fact, &facts->list)
		if (strcmp(fact->key, key) == 0)
			return true;
	return false;
}

void cw_summary_add_facts(struct cw_summary *summary, const struct cw_facts *facts)
{
	CW_EACH (fact, &facts->list)
		add_fact(summary, fact);

	/* Scripts always get these keys, empty if need be. */
	static const char *const promised[] = {"java_version", "gc", "pid", "command_line"};
	for (size_t i = 0; i < CW_COUNT(promised); i++)
		if (!has_fact(facts, promised[i]))
			cw_summary_key(summary, promised[i], "%s", "");
	cw_page_add_damage(summary->page, &facts->damage);
}

void cw_summary_add_identity(struct cw_summary *summary)
{
	CW_SCOPED(cw_facts_deinit) struct cw_facts facts = {0};
	cw_model_facts(summary->request->model, CW_FACTS_VM, &facts, summary->request->job, NULL);

	summary->pending_heading = "This dump";
	add_runtime(summary, &facts);
	add_process(summary, &facts);
	add_file(summary);
	cw_summary_add_facts(summary, &facts);
}

static void add_truncation(struct cw_summary *summary)
{
	uint64_t lost[CW_MEMORY_USE_COUNT] = {0};
	cw_sum_cut_off(summary->request->runtime, lost);

	CW_SCOPED(cw_text_deinit) struct cw_text losses = {0};
	for (enum cw_memory_use use = 0; use < CW_MEMORY_USE_COUNT; use++) {
		const char *name = use == CW_MEMORY_OTHER ? "other memory" : cw_use_name(use);
		if (lost[use])
			cw_text_printf(&losses, "%s%s of %s",
				       losses.length ? ", " : "; lost: ", cw_figure_bytes(lost[use]).text, name);
	}

	const struct cw_dump *dump = summary->request->session->dump;
	uint64_t missing = dump->promised_size - dump->file_size;
	double percent = 100.0 * (double)missing / (double)dump->promised_size;
	cw_page_warn_partial(summary->page,
			     "the core is truncated: it was cut off at %s of %s, so %s (%.0f%%) is missing%s. "
			     "The likely cause is a size limit (ulimit -c, or systemd-coredump's), a full disk or "
			     "an unfinished copy",
			     cw_figure_bytes(dump->file_size).text, cw_figure_bytes(dump->promised_size).text,
			     cw_figure_bytes(missing).text, percent, cw_text_string(&losses));
	cw_summary_key(summary, "truncated", "cut off, %" PRIu64 " bytes are missing", missing);
}

void cw_summary_add_losses(struct cw_summary *summary)
{
	const struct cw_runtime *runtime = summary->request->runtime;
	const struct cw_dump *dump = runtime->dump;
	struct cw_page *page = summary->page;

	if (dump->promised_size > dump->file_size)
		add_truncation(summary);
	if (dump->packing_problem)
		cw_page_warn_partial(page, "unpacking stopped early: %s", dump->packing_problem);
	if (runtime->vm_is_lost)
		cw_page_warn_partial(page, "%s", runtime->no_vm_reason.bytes);

	cw_page_add_damage(page, &dump->damage);
	cw_page_add_damage(page, &runtime->damage);
	cw_page_add_damage(page, &summary->verdict.cause.evidence.damage);
}
