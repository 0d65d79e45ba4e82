/* Why the dump was written. No global says: the event is in a local variable of the thread that wrote it. */
#include <inttypes.h>

#include "dump/scan.h"
#include "openj9/threads/threads.h"
#include "vm/processor.h"

static const struct event {
	const char *constant, *name;
	enum cw_reason reason;
} events[] = {
	{"J9RAS_DUMP_ON_GP_FAULT", "gpf", CW_REASON_CRASH},
	{"J9RAS_DUMP_ON_ABORT_SIGNAL", "abort", CW_REASON_CRASH},
	{"J9RAS_DUMP_ON_TRACE_ASSERT", "traceassert", CW_REASON_CRASH},
	{"J9RAS_DUMP_ON_CORRUPT_CACHE", "corruptcache", CW_REASON_CRASH},
	{"J9RAS_DUMP_ON_USER_REQUEST", "request", CW_REASON_REQUESTED},
	{"J9RAS_DUMP_ON_USER_SIGNAL", "user", CW_REASON_REQUESTED},
	{"J9RAS_DUMP_ON_USER2_SIGNAL", "user2", CW_REASON_REQUESTED},
	{"J9RAS_DUMP_ON_EXCEPTION_SYSTHROW", "systhrow", CW_REASON_REQUESTED},
	{"J9RAS_DUMP_ON_EXCEPTION_THROW", "throw", CW_REASON_REQUESTED},
	{"J9RAS_DUMP_ON_EXCEPTION_CATCH", "catch", CW_REASON_REQUESTED},
	{"J9RAS_DUMP_ON_EXCEPTION_DESCRIBE", "uncaught", CW_REASON_REQUESTED},
	{"J9RAS_DUMP_ON_VM_STARTUP", "vmstart", CW_REASON_REQUESTED},
	{"J9RAS_DUMP_ON_VM_SHUTDOWN", "vmstop", CW_REASON_REQUESTED},
	{"J9RAS_DUMP_ON_CLASS_LOAD", "load", CW_REASON_REQUESTED},
	{"J9RAS_DUMP_ON_CLASS_UNLOAD", "unload", CW_REASON_REQUESTED},
	{"J9RAS_DUMP_ON_THREAD_START", "thrstart", CW_REASON_REQUESTED},
	{"J9RAS_DUMP_ON_THREAD_BLOCKED", "blocked", CW_REASON_REQUESTED},
	{"J9RAS_DUMP_ON_THREAD_END", "thrstop", CW_REASON_REQUESTED},
	{"J9RAS_DUMP_ON_GLOBAL_GC", "fullgc", CW_REASON_REQUESTED},
	{"J9RAS_DUMP_ON_SLOW_EXCLUSIVE_ENTER", "slow", CW_REASON_REQUESTED},
	{"J9RAS_DUMP_ON_OBJECT_ALLOCATION", "allocation", CW_REASON_REQUESTED},
	{"J9RAS_DUMP_ON_EXCESSIVE_GC", "excessivegc", CW_REASON_REQUESTED},
};

static const struct event *event_at(const struct cw_j9 *j9, struct cw_ptr context, const struct cw_thread *thread)
{
	struct cw_fault fault = {0};
	uint64_t flags = cw_ptr_get(context, "eventFlags", &fault), on_thread = cw_ptr_get(context, "onThread", &fault),
		 data = cw_ptr_get(context, "eventData", &fault);
	if (cw_failed(&fault) || !flags || (on_thread && on_thread != thread->addr) ||
	    (data && (data < context.addr || data >= thread->native_stack_high)))
		return NULL;
	for (size_t i = 0; i < CW_COUNT(events); i++)
		if (flags == cw_j9_flag(j9, events[i].constant))
			return &events[i];
	return NULL;
}

static void read_event(const struct cw_j9 *j9, struct cw_ptr context, const struct event *event, struct cw_cause *cause)
{
	enum { LONGEST_DETAIL = 1000 };
	struct cw_arena *arena = &cause->evidence.arena;
	struct cw_ptr data = cw_ptr_follow(context, "eventData");
	const char *detail = cw_read_text(j9->dump, cw_ptr_get(data, "detailData", CW_IGNORE_FAULT),
					  CW_MIN(cw_ptr_get(data, "detailLength", CW_IGNORE_FAULT), LONGEST_DETAIL),
					  arena, CW_IGNORE_FAULT);
	struct cw_fact *fact = cw_facts_add(&cause->evidence, "event", NULL, "dump event %s%s%s", event->name,
					    detail && *detail ? ", " : "", cw_or_empty(detail));
	fact->addr = context.addr;
	fact->type = context.type;
	cause->reason = event->reason;
	cause->is_guess = false;
	cause->detail = strcmp(event->name, "request") == 0 ? "through the dump API"
							    : cw_arena_format(arena, "on the event %s", event->name);
	if (!strstr(cw_or_empty(detail), "OutOfMemoryError"))
		return;
	uint64_t error = cw_ptr_value(cw_ptr_follow(data, "exceptionRef"), CW_IGNORE_FAULT);
	cause->reason = CW_REASON_OUT_OF_MEMORY;
	cause->detail = cw_string_copy(j9->runtime->model,
				       cw_object_get(j9->runtime->model, error, "detailMessage", CW_IGNORE_FAULT),
				       arena, CW_IGNORE_FAULT);
}

static void find_event(const struct cw_j9 *j9, const struct cw_thread *thread, struct cw_cause *cause)
{
	uint8_t bytes[8];
	struct cw_pattern pattern = cw_pattern_of_number(j9->dump, j9->vm.addr, j9->word, bytes);
	/* The outermost: deeper ones may be left over from calls that have returned. */
	struct cw_ptr context = {0};
	for (uint64_t at = thread->native_stack_low;
	     cw_scan_first(j9->dump, &pattern, at, thread->native_stack_high, &at); at += j9->word)
		if (event_at(j9, cw_j9_ptr(j9, "J9RASdumpContext", at), thread) &&
		    cw_ptr_get(cw_j9_ptr(j9, "J9RASdumpContext", at), "dumpListSize", CW_IGNORE_FAULT) < (1 << 16) &&
		    (!context.addr || cw_ptr_get(cw_j9_ptr(j9, "J9RASdumpContext", at), "eventData", CW_IGNORE_FAULT)))
			context = cw_j9_ptr(j9, "J9RASdumpContext", at);
	if (context.addr)
		read_event(j9, context, event_at(j9, context, thread), cause);
}

static void read_crash(const struct cw_j9 *j9, struct cw_ptr crash, struct cw_cause *cause)
{
	struct cw_fault fault = {0};
	struct cw_fact *fact =
		cw_facts_add(&cause->evidence, "record", NULL, "the VM's fault handler ran, and left its report");
	fact->addr = crash.addr;
	fact->type = crash.type;
	cause->reason = CW_REASON_CRASH;
	cause->is_guess = false;
	cause->detail = NULL;
	cause->thread = cw_ptr_get(crash, "failingThread", &fault);
	struct cw_ptr info = cw_ptr_cast(cw_ptr_follow(crash, "failingThread->gpInfo"), "OMRUnixSignalInfo");
	if (cause->thread)
		cw_cause_read_signal(j9->dump, cw_ptr_get(info, "sigInfo", &fault), cause, &fault);
	if (cause->signal && !cw_failed(&fault))
		return;
	/* A thread that the VM does not know leaves only the text of the report. */
	const char *report = cw_or_empty(cw_ptr_get_string(crash, "gpInfo", &cause->evidence.arena, CW_IGNORE_FAULT));
	const char *number = strstr(report, " Signal_Number="), *address = strstr(report, "InaccessibleAddress=");
	cause->signal = number ? (int)strtol(strchr(number, '=') + 1, NULL, 16) : 0;
	cause->has_fault_address = address;
	cause->fault_address = address ? strtoull(strchr(address, '=') + 1, NULL, 16) : 0;
	if (!number)
		cw_damage_note(&cause->evidence.damage, "signal", &fault);
}

static void find_request(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_cause *cause)
{
	struct cw_stack stack = {0};
	cw_thread_stack(runtime->model, thread, false, &stack);
	CW_EACH (frame, &stack.frames) {
		if (cause->is_guess && cw_frame_is_java(frame) &&
		    strcmp(frame->method.class->name, "com.ibm.jvm.Dump") == 0) {
			cause->is_guess = false;
			cause->detail = "through the dump API";
		}
	}
	cw_stack_deinit(&stack);
}

void cw_j9_find_cause(struct cw_runtime *runtime, struct cw_cause *cause)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_fault fault = {0};
	uint64_t writer = cw_ptr_get(j9->ras, "tid", &fault);
	if (writer) {
		cause->reason = CW_REASON_REQUESTED;
		cause->is_guess = true;
		cw_facts_add(&cause->evidence, "writer", NULL, "the VM wrote this dump itself, on OS thread %" PRIu64,
			     writer);
	}
	CW_EACH (thread, &cw_threads(runtime->model)->list) {
		if (writer && thread->os_id == writer && !thread->is_virtual) {
			cause->thread = thread->addr;
			find_event(j9, thread, cause);
			find_request(runtime, thread, cause);
		}
	}
	struct cw_ptr crash = cw_ptr_follow(j9->ras, "crashInfo");
	if (cw_ptr_address(crash, &fault))
		read_crash(j9, crash, cause);
	cw_damage_note(&cause->evidence.damage, "J9RAS", &fault);
}
