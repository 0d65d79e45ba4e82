/* The summary's verdict, and the evidence for it. */
#include <signal.h>

#include "analyses/crash/code.h"
#include "analyses/crash/signals.h"
#include "analyses/crash/site.h"
#include "pages/summary/summary.h"

/* The innermost frames are then those of abort itself. */
static bool has_aborted(const struct cw_cause *cause)
{
	return !cause->signal || cause->signal == SIGABRT;
}

static void describe_crash(const struct cw_verdict *verdict, struct cw_arena *arena, struct cw_text *text)
{
	const struct cw_cause *cause = &verdict->cause;
	cw_text_add(text, cause->is_guess ? "Probably a crash: " : "The process crashed: ");
	if (cause->signal)
		cw_text_add(text, cw_signal_name(cause->signal).text);
	else
		cw_text_add(text, cause->detail ? cause->detail : "a fatal error in the VM");

	/* The address of any other signal is that of the instruction. */
	if (cause->has_fault_address && (cause->signal == SIGSEGV || cause->signal == SIGBUS))
		cw_text_printf(text, " at address 0x%" PRIx64, cause->fault_address);

	const struct cw_frame *frame = has_aborted(cause) ? cw_crash_site(verdict).own : verdict->top_frame;
	if (frame)
		cw_text_printf(text, ", in %s", cw_frame_title(frame, arena));
}

static void describe_verdict(const struct cw_verdict *verdict, struct cw_arena *arena, struct cw_text *text)
{
	const struct cw_cause *cause = &verdict->cause;
	switch (cause->reason) {
	case CW_REASON_CRASH:
		describe_crash(verdict, arena, text);
		break;
	case CW_REASON_OUT_OF_MEMORY:
		cw_text_add(text, cause->is_guess ? "Probably out of memory" : "The JVM ran out of memory");
		if (cause->detail)
			cw_text_printf(text, ": %s", cause->detail);
		break;
	case CW_REASON_REQUESTED:
		cw_text_add(text, cause->is_guess ? "This dump was probably requested" : "This dump was requested");
		if (cause->detail)
			cw_text_printf(text, " %s", cause->detail);
		break;
	case CW_REASON_UNKNOWN:
		cw_text_add(text, cause->detail ? cause->detail : "No cause is recorded in this dump");
		break;
	}

	if (verdict->thread)
		cw_text_printf(text, ", on thread \"%s\"", verdict->thread->name);
}

void cw_summary_add_verdict(struct cw_summary *summary)
{
	static const char *const reasons[] = {
		[CW_REASON_UNKNOWN] = "unknown",
		[CW_REASON_CRASH] = "crash",
		[CW_REASON_OUT_OF_MEMORY] = "out-of-memory",
		[CW_REASON_REQUESTED] = "requested",
	};
	const struct cw_verdict *verdict = &summary->verdict;
	const struct cw_cause *cause = &verdict->cause;
	CW_SCOPED(cw_text_deinit) struct cw_text sentence = {0};
	describe_verdict(verdict, &summary->request->arena, &sentence);
	cw_page_add_line(summary->page, cause->is_guess ? CW_ROLE_GUESS : CW_ROLE_HEADING, "%s.", sentence.bytes);

	/* Scripts always get these keys, empty if need be. */
	cw_summary_key(summary, "verdict", "%s", sentence.bytes);
	cw_summary_key(summary, "reason", "%s", reasons[cause->reason]);
	cw_summary_key(summary, "certainty", "%s", cause->is_guess ? "guess" : "fact");
	cw_summary_key(summary, "thread", "%s", verdict->thread ? verdict->thread->name : "");
	cw_summary_key(summary, "signal", cause->signal ? "%d" : "", cause->signal);
	cw_summary_key(summary, "signal_name", "%s", cause->signal ? cw_signal_name(cause->signal).text : "");
	cw_summary_key(summary, "fault_address", cause->has_fault_address ? "0x%" PRIx64 : "", cause->fault_address);
	cw_summary_key(summary, "si_code", "%s",
		       cause->has_signal_code ? cw_signal_code(cause->signal, cause->signal_code).name.text : "");
	cw_summary_key(summary, "sender_pid", cause->has_sender ? "%" PRIu32 : "", cause->sender_pid);
}

static void add_signal(struct cw_summary *summary)
{
	const struct cw_cause *cause = &summary->verdict.cause;
	struct cw_signal_code code = cw_signal_code(cause->signal, cause->signal_code);

	cw_summary_line(summary, "Signal", CW_ROLE_PLAIN, "%s, %s: %s", cw_signal_name(cause->signal).text,
			code.name.text, code.meaning ? code.meaning : "a code that corewalk does not know");
}

static void add_evidence(struct cw_summary *summary, const struct cw_fact *fact)
{
	const char *value = fact->value;
	if (!value)
		value = cw_arena_format(&summary->request->arena, "unreadable: %s", cw_fault_words(&fact->fault).text);

	cw_row_link_address(cw_summary_line(summary, "Evidence", CW_ROLE_PLAIN, "%s", value), fact->addr, fact->type);
	cw_summary_key(summary, fact->key, "%s", value);
}

static void add_fault(struct cw_summary *summary)
{
	const struct cw_verdict *verdict = &summary->verdict;
	struct cw_arena *arena = &summary->request->arena;
	uint64_t pc = verdict->cause.fault_pc;
	struct cw_machine_code code = cw_code_holding(summary->request->runtime, pc, arena);

	struct cw_row *row = cw_summary_line(summary, "Fault", CW_ROLE_PLAIN, "pc 0x%" PRIx64, pc);
	if (code.name)
		cw_row_printf(row, CW_ROLE_PLAIN, " %s", cw_code_address_name(&code, pc, arena));
	if (code.name && !cw_starts_with(code.name, code.origin))
		cw_row_printf(row, CW_ROLE_DIM, " (%s)", code.origin);

	if (cw_readable(summary->request->runtime->dump, pc, 1, CW_IGNORE_FAULT))
		cw_row_link(row, "disassemble");
	else if (verdict->thread)
		cw_row_link(row, "registers 0x%" PRIx64, verdict->thread->addr);

	cw_summary_key(summary, "fault_pc", "0x%" PRIx64, pc);
	cw_summary_key(summary, "fault_origin", "%s", cw_or_empty(code.origin));
}

static void add_thread(struct cw_summary *summary)
{
	const struct cw_verdict *verdict = &summary->verdict;
	const struct cw_frame *frame = verdict->top_java_frame;
	struct cw_row *row = cw_summary_line(summary, "Thread", CW_ROLE_NAME, "%s", verdict->thread->name);
	if (frame)
		cw_row_printf(row, CW_ROLE_PLAIN, ", in %s (%s)", cw_frame_title(frame, row->arena),
			      cw_frame_place(frame, row->arena));

	bool is_crash = verdict->cause.reason == CW_REASON_CRASH;
	cw_row_link(row, "stack 0x%" PRIx64 "%s", verdict->thread->addr, is_crash ? " --native" : "");
	if (!summary->page->screen.first_selected)
		summary->page->screen.first_selected = summary->page->rows.count - 1;
}

void cw_summary_add_cause(struct cw_summary *summary)
{
	summary->pending_heading = "";
	CW_EACH (fact, &summary->verdict.cause.evidence.list)
		add_evidence(summary, fact);
	if (summary->verdict.cause.has_signal_code)
		add_signal(summary);
	if (summary->verdict.cause.fault_pc && !has_aborted(&summary->verdict.cause))
		add_fault(summary);
	if (summary->verdict.thread)
		add_thread(summary);
}
