/* What the VM's error handler was reporting when it aborted (VMError::report_and_die, in utilities/vmError.cpp). */
#include <inttypes.h>
#include <signal.h>

#include "dump/scan.h"
#include "hotspot/limits.h"
#include "hotspot/threads/stack.h"
#include "native/native.h"

/* From JDK 11 on the handler keeps what it reports in statics. Before, it has that on its stack. */
static bool has_error_statics(const struct cw_hs *hs)
{
	return cw_member_find(hs->types, "VMError", "_thread").field;
}

static bool is_reporting(const struct cw_hs *hs, const struct cw_thread *thread)
{
	const struct cw_dump *dump = hs->dump;
	if (has_error_statics(hs))
		return cw_hs_static(hs, "VMError", "_thread", CW_IGNORE_FAULT) == thread->addr;

	/* A core has the thread that took the signal first. */
	return dump->signal == SIGABRT && dump->thread_count && cw_thread_note(dump, thread) == dump->threads;
}

static bool holds_word(const struct cw_dump *dump, uint64_t low, uint64_t high, uint64_t word)
{
	uint8_t bytes[8];
	struct cw_pattern pattern = cw_pattern_of_number(dump, word, dump->word_size, bytes);
	uint64_t found;

	return cw_scan_first(dump, &pattern, low, high, &found);
}

/* Handled signals leave their frames behind too, so it must be one that the error handler still points to. */
static bool is_reported_context(const struct cw_hs *hs, uint64_t context, uint64_t sp)
{
	const struct cw_dump *dump = hs->dump;
	if (!cw_is_signal_context(dump, context))
		return false;

	uint64_t siginfo = cw_processor_of(dump)->signal.siginfo_of(dump, context);
	uint64_t signal = cw_read_uint(dump, siginfo, 4, CW_IGNORE_FAULT);
	if (!signal)
		return false;

	if (has_error_statics(hs))
		return holds_word(dump, hs->library->data_low, hs->library->high, context);
	/* The VM suspends threads with SIGUSR2 (SR_signum, in os_linux.cpp). */
	return signal != SIGUSR2 && holds_word(dump, sp, context, context) && holds_word(dump, sp, context, siginfo);
}

uint64_t cw_hs_fault_context(const struct cw_hs *hs, const struct cw_thread *thread)
{
	enum { DEEPEST_HANDLER = 1 << 20 };
	struct cw_registers registers;
	if (!is_reporting(hs, thread) || !cw_thread_registers(hs->dump, thread, false, &registers))
		return 0;

	/* The outermost, since the handler may itself have faulted. */
	uint64_t sp = registers.values[cw_processor_of(hs->dump)->sp] & ~UINT64_C(7);
	uint64_t outermost = 0;
	for (uint64_t at = sp; at < thread->stack_high && at - sp < DEEPEST_HANDLER; at += hs->word)
		if (is_reported_context(hs, at, sp))
			outermost = at;
	return outermost;
}

/* The first line of a text in [low, high) that starts so, and where it lies. NULL if there is none. */
static const char *find_line(const struct cw_dump *dump, const char *start, uint64_t low, uint64_t high,
			     struct cw_arena *arena, uint64_t *addr)
{
	enum { LONGEST_MESSAGE = 512 };
	struct cw_pattern pattern = {.bytes = (const uint8_t *)start, .size = strlen(start), .alignment = 1};
	if (!cw_scan_first(dump, &pattern, low, high, addr))
		return NULL;

	char *line = cw_read_string(dump, *addr, LONGEST_MESSAGE, arena, CW_IGNORE_FAULT);
	if (line)
		line[strcspn(line, "\n")] = '\0';
	return line;
}

/* The messages of report_java_out_of_memory in utilities/debug.cpp, and of VMError::report. */
static bool find_exhaustion(const struct cw_hs *hs, uint64_t low, uint64_t high, struct cw_cause *cause)
{
	static const struct {
		const char *start;
		const char *detail; /* NULL if it is the rest of the message */
	} messages[] = {
		{"OutOfMemory encountered: ", NULL},
		{"Native memory allocation (", "native memory"},
	};

	for (size_t i = 0; i < CW_COUNT(messages); i++) {
		uint64_t addr;
		const char *line = find_line(hs->dump, messages[i].start, low, high, &cause->evidence.arena, &addr);
		if (!line)
			continue;

		cause->reason = CW_REASON_OUT_OF_MEMORY;
		cause->detail = messages[i].detail ? messages[i].detail : line + strlen(messages[i].start);
		cw_facts_add(&cause->evidence, "message", NULL, "%s", line)->addr = addr;
		return true;
	}
	return false;
}

static bool read_signal(const struct cw_dump *dump, uint64_t context, struct cw_cause *cause)
{
	struct cw_registers registers;
	if (!context || !cw_context_registers(dump, context, &registers))
		return false;

	const struct cw_processor *processor = cw_processor_of(dump);
	struct cw_fault fault = {0};
	cw_cause_read_signal(dump, processor->signal.siginfo_of(dump, context), cause, &fault);
	cause->fault_pc = registers.values[processor->pc];
	cause->context = context;

	struct cw_fact *fact = cw_facts_add(&cause->evidence, "context", &fault, "the frame of a %s, at 0x%" PRIx64,
					    cw_signal_name(cause->signal).text, context);
	fact->addr = context;
	return true;
}

/* NULL if it is no Java thread, or if the handler is not running. */
static const struct cw_thread *find_reporting_thread(const struct cw_hs *hs)
{
	CW_EACH (thread, &cw_threads(hs->runtime->model)->list)
		if (!thread->is_virtual && is_reporting(hs, thread))
			return thread;
	return NULL;
}

/*
 * Of a thread that the VM does not list, such as the collector's or a library's, we know only what the core says of
 * the one that aborted. `addr` is the handler's name for it, which is 0 for a thread that is not the VM's.
 */
static struct cw_thread unlisted_reporter(const struct cw_hs *hs, uint64_t addr, struct cw_arena *arena)
{
	if (!hs->dump->thread_count || (!addr && hs->dump->signal != SIGABRT))
		return (struct cw_thread){0};

	struct cw_thread thread = cw_process_thread(hs->dump, hs->dump->threads, arena);
	thread.addr = addr;
	thread.stack_low = thread.native_stack_low;
	thread.stack_high = thread.native_stack_high;
	thread.context = cw_hs_fault_context(hs, &thread);
	return thread;
}

/* False if it has left nothing. */
static bool read_report(const struct cw_hs *hs, const struct cw_thread *thread, struct cw_cause *cause)
{
	return read_signal(hs->dump, thread->context, cause) ||
	       find_exhaustion(hs, hs->library->data_low, hs->library->high, cause) ||
	       find_exhaustion(hs, thread->stack_low, thread->stack_high, cause) ||
	       cw_hs_read_fatal_error(hs, thread, cause);
}

void cw_hs_find_cause(struct cw_runtime *runtime, struct cw_cause *cause)
{
	const struct cw_hs *hs = runtime->vm;
	if (cw_hs_find_exhaustion_command(hs, cause))
		return;

	struct cw_fault fault = {0};
	bool should_say = cw_hs_should_have(hs, "VMError", "_thread", CW_HS_FROM(11));
	uint64_t reporter = should_say ? cw_hs_static(hs, "VMError", "_thread", &fault) : 0;
	cw_damage_note(&cause->evidence.damage, "the VM's error handler", &fault);

	const struct cw_thread *listed = find_reporting_thread(hs);
	struct cw_thread thread = listed ? *listed : unlisted_reporter(hs, reporter, &cause->evidence.arena);
	if (reporter)
		cw_facts_add(&cause->evidence, "record", NULL, "the VM's error handler was running%s",
			     listed ? "" : ", on one of the VM's own threads");

	/* Whoever calls abort passes the handler by, and leaves only the core's own signal. */
	bool may_have_run = reporter || thread.context || (thread.stack_high && !should_say);
	if (!may_have_run || (!read_report(hs, &thread, cause) && !reporter))
		return;

	if (cause->reason == CW_REASON_UNKNOWN)
		cause->reason = CW_REASON_CRASH;
	if (listed)
		cause->thread = thread.partner ? thread.partner : thread.addr;
	else
		cause->os_thread = thread.os_id;
}
