/* What the VM's error handler was reporting when it aborted. */
#include <inttypes.h>
#include <signal.h>

#include "dump/scan.h"
#include "hotspot/threads/stack.h"

/* JDK 8 does not export the thread, but it is then the one that aborted. */
static bool is_reporting(const struct cw_hs *hs, const struct cw_thread *thread)
{
	struct cw_ptr reporter = cw_ptr_static(hs->types, "VMError", "_thread");
	if (reporter.type)
		return cw_ptr_value(reporter, CW_IGNORE_FAULT) == thread->addr;
	return hs->dump->signal == SIGABRT && hs->dump->thread_count &&
	       cw_thread_note(hs->dump, thread) == hs->dump->threads;
}

static bool holds_word(const struct cw_dump *dump, uint64_t low, uint64_t high, uint64_t word)
{
	uint8_t bytes[8];
	struct cw_pattern pattern = cw_pattern_of_number(dump, word, dump->word_size, bytes);
	return cw_scan_first(dump, &pattern, low, high, &low);
}

/* Handled signals leave their frames behind too, so it must be one that the handler still points to. */
uint64_t cw_hs_fault_context(const struct cw_hs *hs, const struct cw_thread *thread)
{
	enum { DEEPEST_HANDLER = 1 << 20 };
	const struct cw_processor *processor = cw_processor_of(hs->dump);
	struct cw_registers registers;
	uint64_t found = 0;
	if (!is_reporting(hs, thread) || !cw_thread_registers(hs->dump, thread, false, &registers))
		return 0;
	uint64_t sp = registers.values[processor->sp] & ~UINT64_C(7);
	bool has_statics = cw_ptr_static(hs->types, "VMError", "_thread").type;
	for (uint64_t at = sp; at < thread->stack_high && at - sp < DEEPEST_HANDLER; at += hs->word) {
		uint64_t number = cw_read_uint(hs->dump, at + processor->signal.siginfo_at, 4, CW_IGNORE_FAULT);
		if (number && cw_is_signal_context(hs->dump, at) &&
		    (has_statics ? holds_word(hs->dump, hs->library->data_low, hs->library->high, at)
				 : number != SIGUSR2 && holds_word(hs->dump, sp, at, at) &&
					   holds_word(hs->dump, sp, at, at + processor->signal.siginfo_at)))
			found = at;
	}
	return found;
}

static bool find_exhaustion(const struct cw_hs *hs, uint64_t low, uint64_t high, struct cw_cause *cause)
{
	enum { LONGEST_MESSAGE = 512 };
	static const char *const starts[] = {"OutOfMemory encountered: ", "Native memory allocation ("};
	for (size_t i = 0; i < CW_COUNT(starts); i++) {
		uint64_t at;
		if (!cw_scan_first(hs->dump, &(struct cw_pattern){(const uint8_t *)starts[i], strlen(starts[i]), 1},
				   low, high, &at))
			continue;
		char *message = cw_read_string(hs->dump, at, LONGEST_MESSAGE, &cause->evidence.arena, CW_IGNORE_FAULT);
		if (!message)
			continue;
		message[strcspn(message, "\n")] = '\0';
		cause->reason = CW_REASON_OUT_OF_MEMORY;
		cause->detail = i ? "native memory" : message + strlen(starts[i]);
		cw_facts_add(&cause->evidence, "message", NULL, "%s", message)->addr = at;
		return true;
	}
	return false;
}

void cw_hs_find_cause(struct cw_runtime *runtime, struct cw_cause *cause)
{
	const struct cw_hs *hs = runtime->vm;
	const struct cw_thread *thread = NULL;
	CW_EACH (each, &cw_threads(runtime->model)->list)
		thread = !each->is_virtual && is_reporting(hs, each) ? each : thread;
	uint64_t reporter = cw_hs_static(hs, "VMError", "_thread", CW_IGNORE_FAULT);
	if (!thread && !reporter)
		return;
	cause->reason = CW_REASON_CRASH;
	cause->thread = !thread ? 0 : thread->partner ? thread->partner : thread->addr;
	if (reporter)
		cw_facts_add(&cause->evidence, "record", NULL, "the VM's error handler was running%s",
			     thread ? "" : ", on one of the VM's own threads");
	struct cw_thread other = {reporter, .os_id = hs->dump->thread_count ? hs->dump->threads[0].id : 0,
				  .stack_high = UINT64_MAX};
	uint64_t context = thread ? thread->context : cw_hs_fault_context(hs, &other);
	struct cw_registers registers;
	if (context && cw_context_registers(hs->dump, context, &registers)) {
		struct cw_fault fault = {0};
		cw_cause_read_signal(hs->dump, context + cw_processor_of(hs->dump)->signal.siginfo_at, cause, &fault);
		cause->fault_pc = registers.values[cw_processor_of(hs->dump)->pc];
		cw_facts_add(&cause->evidence, "context", &fault, "the frame of a %s, at 0x%" PRIx64,
			     cw_signal_name(cause->signal).text, context)
			->addr = context;
	} else if (!find_exhaustion(hs, hs->library->data_low, hs->library->high, cause) &&
		   !(thread && find_exhaustion(hs, thread->stack_low, thread->stack_high, cause))) {
		cause->signal = reporter ? 0 : SIGABRT;
	}
}
