/* The first screen: why the dump exists, the evidence, and what else was found. */
#include "analyses/graph/leaks.h"
#include "analyses/threads/waits.h"
#include "analyses/whatis/places.h"
#include "native/modules.h"
#include "native/native.h"
#include "pages/threads/frames.h"
#include "vm/processor.h"

struct summary {
	struct cw_request *request;
	struct cw_runtime *runtime;
	struct cw_page *page;
	struct cw_cause cause;
	const struct cw_thread *thread;
	struct cw_stack stack;
	bool is_full;	     /* it may walk the heap */
	const char *heading; /* that is still to be added, before the next line */
};

static void __attribute__((format(printf, 3, 4)))
add_key(struct summary *summary, const char *key, const char *format, ...)
{
	struct cw_row *row = cw_page_add_row(summary->page);
	va_list arguments;
	va_start(arguments, format);
	row->flags = CW_ROW_SCRIPT;
	cw_row_text(row, CW_ROLE_NAME, key);
	cw_row_text(row, CW_ROLE_PLAIN, cw_arena_vformat(row->arena, format, arguments));
	va_end(arguments);
}

static struct cw_row *__attribute__((format(printf, 4, 5)))
add_line(struct summary *summary, const char *label, enum cw_role role, const char *format, ...)
{
	if (summary->heading) {
		cw_page_add_line(summary->page, CW_ROLE_PLAIN, "%s", "");
		if (*summary->heading)
			cw_page_add_line(summary->page, CW_ROLE_HEADING, "%s", summary->heading);
		summary->heading = NULL;
	}
	struct cw_row *row = cw_page_add_line(summary->page, CW_ROLE_DIM, "%-10s", label);
	va_list arguments;
	va_start(arguments, format);
	cw_row_text(row, role, cw_arena_vformat(row->arena, format, arguments));
	va_end(arguments);
	row->flags |= CW_ROW_HANGING;
	return row;
}

static const struct cw_frame *top_frame(const struct summary *summary, bool is_java)
{
	CW_EACH (frame, &summary->stack.frames)
		if (cw_frame_is_java(frame) || (!is_java && frame->kind == CW_FRAME_MACHINE && !frame->is_warning))
			return frame;
	return NULL;
}

static void describe_crash(const struct summary *summary, struct cw_text *text)
{
	const struct cw_cause *cause = &summary->cause;
	const struct cw_frame *frame = top_frame(summary, false);
	cw_text_printf(text, "%s: %s", cause->is_guess ? "Probably a crash" : "The process crashed",
		       cause->signal   ? cw_signal_name(cause->signal).text
		       : cause->detail ? cause->detail
				       : "a fatal error in the VM");
	if (cause->has_fault_address)
		cw_text_printf(text, " at address 0x%" PRIx64, cause->fault_address);
	if (frame)
		cw_text_printf(text, ", in %s", cw_frame_title(frame, &summary->request->arena));
}

static void add_verdict(struct summary *summary)
{
	static const char *const reasons[] = {"unknown", "crash", "out-of-memory", "requested"};
	const struct cw_cause *cause = &summary->cause;
	struct cw_text text = {0};
	if (cause->reason == CW_REASON_CRASH)
		describe_crash(summary, &text);
	else if (cause->reason == CW_REASON_OUT_OF_MEMORY)
		cw_text_printf(&text, "%s out of memory%s%s", cause->is_guess ? "Probably" : "The JVM ran",
			       cause->detail ? ": " : "", cw_or_empty(cause->detail));
	else if (cause->reason == CW_REASON_REQUESTED)
		cw_text_printf(&text, "This dump was %srequested%s%s", cause->is_guess ? "probably " : "",
			       cause->detail ? " " : "", cw_or_empty(cause->detail));
	else
		cw_text_add(&text, cause->detail ? cause->detail : "No cause is recorded in this dump");
	if (summary->thread)
		cw_text_printf(&text, ", on thread \"%s\"", summary->thread->name);
	cw_page_add_line(summary->page, cause->is_guess ? CW_ROLE_GUESS : CW_ROLE_HEADING, "%s.", text.bytes);
	add_key(summary, "verdict", "%s", text.bytes);
	add_key(summary, "reason", "%s", reasons[cause->reason]);
	add_key(summary, "certainty", "%s", cause->is_guess ? "guess" : "fact");
	add_key(summary, "thread", "%s", summary->thread ? summary->thread->name : "");
	add_key(summary, "signal", cause->signal ? "%d" : "", cause->signal);
	add_key(summary, "signal_name", "%s", cause->signal ? cw_signal_name(cause->signal).text : "");
	add_key(summary, "fault_address", cause->has_fault_address ? "0x%" PRIx64 : "", cause->fault_address);
	cw_text_deinit(&text);
}

static void add_evidence(struct summary *summary)
{
	struct cw_arena *arena = &summary->request->arena;
	const struct cw_thread *thread = summary->thread;
	const struct cw_frame *java = top_frame(summary, true);
	bool is_crash = summary->cause.reason == CW_REASON_CRASH;
	summary->heading = "";
	CW_EACH (fact, &summary->cause.evidence.list) {
		const char *value =
			fact->value ? fact->value
				    : cw_arena_format(arena, "unreadable: %s", cw_fault_words(&fact->fault).text);
		cw_row_link_address(add_line(summary, "Evidence", CW_ROLE_PLAIN, "%s", value), fact->addr, fact->type);
		add_key(summary, fact->key, "%s", value);
	}
	if (summary->cause.fault_pc) {
		struct cw_text name = {0};
		cw_name_address(summary->runtime, summary->cause.fault_pc, &name);
		struct cw_row *row = add_line(summary, "Fault", CW_ROLE_PLAIN, "pc 0x%" PRIx64 " %s",
					      summary->cause.fault_pc, cw_text_string(&name));
		if (thread)
			cw_row_link(row, "registers 0x%" PRIx64, thread->addr);
		cw_text_deinit(&name);
	}
	if (!thread)
		return;
	struct cw_row *row = add_line(summary, "Thread", CW_ROLE_NAME, "%s", thread->name);
	if (java)
		cw_row_printf(row, CW_ROLE_PLAIN, ", in %s (%s)", cw_frame_title(java, arena),
			      cw_frame_place(java, arena));
	cw_row_link(row, "stack 0x%" PRIx64 "%s", thread->addr, is_crash ? " --native" : "");
	summary->page->screen.first_selected = summary->page->rows.count - 1;
}

static void add_heap(struct summary *summary)
{
	struct cw_runtime *runtime = summary->runtime;
	const struct cw_heap *heap = cw_heap(runtime);
	bool is_exhausted = summary->cause.reason == CW_REASON_OUT_OF_MEMORY;
	bool walks = summary->is_full || (is_exhausted && !summary->request->is_browsing);
	struct cw_error why = {0};
	const struct cw_inventory *inventory = walks ? cw_inventory(runtime->model, summary->request->job, &why) : NULL;
	uint64_t size = 0;
	CW_EACH (region, &heap->regions)
		size += region->high - region->low;
	struct cw_row *row = inventory
				     ? add_line(summary, "Heap", CW_ROLE_PLAIN, "%s%s in %s objects, of %s  ",
						inventory->damage.count ? "at least " : "",
						cw_figure_bytes(inventory->total.bytes).text,
						cw_figure_count(inventory->total.count).text,
						cw_figure_bytes(CW_MAX(size, heap->capacity)).text)
				     : add_line(summary, "Heap", CW_ROLE_PLAIN, "%s in %s regions",
						cw_figure_bytes(size).text, cw_figure_count(heap->regions.count).text);
	cw_row_link(row, heap->unwalkable ? "regions" : "histogram");
	if (inventory) {
		cw_row_bar(row, inventory->total.bytes, CW_MAX(size, heap->capacity));
		add_key(summary, "objects", "%" PRIu64, inventory->total.count);
		add_key(summary, "heap_used", "%" PRIu64, inventory->total.bytes);
		if (inventory->in_use)
			add_key(summary, "heap_fillers", "%" PRIu64, inventory->filler_bytes);
		cw_page_add_inventory(summary->page, inventory);
	}
	const struct cw_leaks *leaks =
		inventory && is_exhausted ? cw_leaks(runtime->model, summary->request->job, &why) : NULL;
	if (leaks)
		cw_page_add_damage(summary->page, &leaks->tree->wholeness.damage);
	if (leaks && leaks->list.count) {
		struct cw_text text = {0};
		cw_suspect_describe(leaks, leaks->list.items, &text);
		cw_row_link(add_line(summary, "Suspect", CW_ROLE_GUESS, "%s", text.bytes), "leaks");
		add_key(summary, "suspect", "%s", text.bytes);
		cw_text_deinit(&text);
	} else if (is_exhausted) {
		cw_row_link(add_line(summary, "Suspect", CW_ROLE_DIM, "%s",
				     why.status ? why.message
				     : leaks	? "nothing holds a tenth of the heap"
						: "looking..."),
			    "dominators");
	}
}

static void add_findings(struct summary *summary)
{
	const struct cw_heap *heap = cw_heap(summary->runtime);
	const struct cw_threads *threads = cw_threads_for(summary->request, summary->page, summary->is_full);
	bool has_all =
		cw_threads_are_all_listed(summary->runtime->model) || threads != cw_threads(summary->runtime->model);
	cw_deadlocks found = cw_find_deadlocks(threads);
	struct cw_text names = {0};
	summary->heading = "Also found";
	for (size_t i = 0; i < found.count; i++) {
		bool is_last = i + 1 == found.count || found.items[i + 1].cycle != found.items[i].cycle;
		cw_text_printf(&names, "%s%s",
			       !names.length ? ""
			       : is_last     ? " and "
					     : ", ",
			       found.items[i].thread->name);
		if (!is_last)
			continue;
		cw_row_link(add_line(summary, "Deadlock", CW_ROLE_WARNING, "%s", names.bytes), "deadlocks");
		cw_text_truncate(&names, 0);
	}
	add_key(summary, "deadlocks", "%u", found.count ? found.items[found.count - 1].cycle : 0);
	add_key(summary, "deadlocks_among", "%s", has_all ? "all threads" : "platform and mounted threads");
	if (!has_all && !summary->is_full)
		cw_page_warn(summary->page,
			     "unmounted virtual threads were not searched for deadlocks; `summary --full` does that");
	if (heap->collection) {
		cw_row_link(add_line(summary, "Collector", CW_ROLE_WARNING, "the dump was taken during %s",
				     heap->collection),
			    "regions");
		add_key(summary, "collection", "in progress: %s", heap->collection);
	}
	if (heap->unwalkable && summary->runtime->ops->heap)
		cw_page_warn(summary->page, "%s", heap->unwalkable);
	cw_page_add_damage(summary->page, &heap->damage);
	cw_text_deinit(&names);
	CW_VECTOR_DEINIT(&found);
}

static void add_gaps(struct summary *summary)
{
	const struct cw_dump *dump = summary->runtime->dump;
	struct cw_page *page = summary->page;
	uint64_t lost[CW_MEMORY_USE_COUNT] = {0},
		 missing = dump->promised_size - CW_MIN(dump->file_size, dump->promised_size);
	struct cw_text text = {0};
	for (size_t i = 0; missing && i < dump->segment_count; i++)
		lost[cw_use_at(summary->runtime, cw_areas(summary->runtime), dump->segments[i].high - 1,
			       &(uint64_t){0})] += dump->segments[i].promised - dump->segments[i].saved;
	for (size_t use = 0; use < CW_COUNT(lost); use++)
		if (lost[use])
			cw_text_printf(&text, "%s%s of %s",
				       text.length ? ", " : "; lost: ", cw_figure_bytes(lost[use]).text,
				       use ? cw_use_name(use) : "other memory");
	if (missing) {
		cw_page_warn_partial(
			page,
			"the core is truncated: it was cut off at %s of %s, so %s (%.0f%%) is missing%s. The "
			"likely cause is a size limit "
			"(ulimit -c, or systemd-coredump's), a full disk or an unfinished copy",
			cw_figure_bytes(dump->file_size).text, cw_figure_bytes(dump->promised_size).text,
			cw_figure_bytes(missing).text, 100.0 * (double)missing / (double)dump->promised_size,
			cw_text_string(&text));
		add_key(summary, "truncated", "cut off, %" PRIu64 " bytes are missing", missing);
	}
	if (dump->packing_problem)
		cw_page_warn_partial(page, "unpacking stopped early: %s", dump->packing_problem);
	if (summary->runtime->vm_is_lost)
		cw_page_warn_partial(page, "%s", summary->runtime->no_vm_reason.bytes);
	cw_page_add_damage(page, &dump->damage);
	cw_page_add_damage(page, &summary->runtime->damage);
	cw_page_add_damage(page, &summary->cause.evidence.damage);
	cw_text_deinit(&text);
}

static void add_identity(struct summary *summary, const struct cw_facts *facts)
{
	static const char *const promised[] = {"java_version", "gc", "pid", "command_line"};
	struct cw_runtime *runtime = summary->runtime;
	const char *version = cw_facts_value(facts, "java_version"), *gc = cw_facts_value(facts, "gc"),
		   *references = cw_facts_value(facts, "references");
	const char *pid = cw_facts_value(facts, "pid"), *line = cw_facts_value(facts, "command_line");
	size_t threads = cw_threads(runtime->model)->list.count;
	summary->heading = "This dump";
	struct cw_row *row = add_line(summary, "Runtime", CW_ROLE_PLAIN, "%s%s%s, %s", runtime->ops->title,
				      version ? " " : "", cw_or_empty(version), cw_dump_machine_name(runtime->dump));
	if (gc && references)
		cw_row_printf(row, CW_ROLE_PLAIN, ", %s, %s references", gc, references);
	cw_row_link(row, !runtime->dump->is_core ? "cds" : runtime->ops->classes ? "flags" : "modules");
	if (runtime->no_vm_reason.length && !runtime->vm_is_lost) {
		add_line(summary, "Java", CW_ROLE_DIM, "%s", runtime->no_vm_reason.bytes);
		add_key(summary, "jvm", "%s", runtime->no_vm_reason.bytes);
	}
	if (threads)
		cw_row_link(add_line(summary, "Process", CW_ROLE_PLAIN, "pid %s, %s thread%s", pid ? pid : "unknown",
				     cw_figure_count(threads).text, threads > 1 ? "s" : ""),
			    "threads");
	if (line)
		cw_row_link(add_line(summary, "Command", CW_ROLE_PLAIN, "%s", line),
			    runtime->ops->classes ? "properties" : "maps");
	cw_row_link(add_line(summary, "File", CW_ROLE_PLAIN, "%s, %s mappings",
			     cw_figure_bytes(runtime->dump->file_size).text,
			     cw_figure_count(runtime->dump->segment_count).text),
		    "maps");
	add_key(summary, "runtime", "%s", runtime->ops->name);
	add_key(summary, "machine", "%s", cw_dump_machine_name(runtime->dump));
	add_key(summary, "threads", "%zu", threads);
	struct cw_name_table given = {0};
	CW_EACH (fact, &facts->list) {
		cw_name_table_put(&given, fact->key, fact);
		add_key(summary, fact->key, "%s%s", fact->value ? "" : "unreadable: ",
			fact->value ? fact->value : cw_fault_words(&fact->fault).text);
		if (!fact->value)
			cw_page_warn_partial(summary->page, "%s is unreadable: %s", fact->key,
					     cw_fault_words(&fact->fault).text);
		else if (!runtime->dump->is_core && fact->detail)
			add_line(summary, fact->key, CW_ROLE_PLAIN, "%s: %s", fact->value, fact->detail);
	}
	for (size_t i = 0; i < CW_COUNT(promised); i++)
		if (!cw_name_table_get(&given, promised[i]))
			add_key(summary, promised[i], "%s", "");
	cw_name_table_deinit(&given);
	cw_page_add_damage(summary->page, &facts->damage);
}

static void find_cause(struct summary *summary)
{
	struct cw_runtime *runtime = summary->runtime;
	runtime->ops->threads->cause(runtime, &summary->cause);
	if (summary->cause.reason == CW_REASON_UNKNOWN && !summary->cause.evidence.list.count)
		cw_process_cause(runtime, &summary->cause);
	summary->thread = cw_thread_at(cw_threads(runtime->model), summary->cause.thread);
	summary->stack.skips_native_lines = true;
	if (summary->thread)
		cw_thread_stack(runtime->model, summary->thread, false, &summary->stack);
	if (summary->thread && summary->cause.reason == CW_REASON_CRASH)
		cw_stack_add_machine_frames(runtime, summary->thread, &summary->stack);
}

static struct cw_page *run_summary(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"key"}, {"value", CW_COLUMN_VALUE}};
	struct cw_runtime *runtime = request->runtime;
	struct summary summary = {request, runtime, CW_PAGE(request, columns, "summary"),
				  .is_full = cw_request_option(request, "full")};
	struct cw_facts facts = {0};
	runtime->ops->facts(runtime, CW_FACTS_VM, &facts, request->job, NULL);
	find_cause(&summary);
	add_verdict(&summary);
	add_evidence(&summary);
	if (runtime->ops->heap)
		add_heap(&summary);
	add_findings(&summary);
	add_identity(&summary, &facts);
	add_gaps(&summary);
	CW_EACH (warning, &summary.page->warnings)
		if (request->is_browsing)
			cw_row_link(add_line(&summary, "Warning", CW_ROLE_WARNING, "%s", *warning),
				    runtime->dump->promised_size > runtime->dump->file_size ? "maps" : "check");
	summary.page->screen.follow_up = summary.is_full || !runtime->ops->heap ? NULL : "summary --full";
	cw_facts_deinit(&facts);
	cw_facts_deinit(&summary.cause.evidence);
	cw_stack_deinit(&summary.stack);
	return cw_request_finish(request, summary.page);
}

const struct cw_command cw_summary_commands[] = {
	{"summary", "[--full]", "Say why the dump exists, and what it is", run_summary, .effect = CW_EFFECT_INDEX},
	{0},
};
