/*
 * Why the dump was written. No global says: the event is in a J9RASdumpContext, a local variable of the thread that
 * wrote it (rasdump/trigger.c). A crash also leaves a record in J9RAS (vm/gphandle.c).
 */
#include <inttypes.h>
#include <signal.h>

#include "base/scope.h"
#include "dump/scan.h"
#include "openj9/threads/threads.h"
#include "vm/processor.h"

/* With the names that -Xdump has for them. */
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

/* NULL unless what lies there has the makings of a context, for an event on that thread. */
static const struct event *event_at(const struct cw_j9 *j9, struct cw_ptr context, const struct cw_thread *thread)
{
	enum { MOST_DUMP_LIST_BYTES = UINT16_MAX };
	struct cw_fault fault = {0};
	uint64_t flags = cw_ptr_get(context, "eventFlags", &fault);
	uint64_t on_thread = cw_ptr_get(context, "onThread", &fault);
	uint64_t data = cw_ptr_get(context, "eventData", &fault);

	/* The event's data is a local of some caller, and so lies further up the same stack. */
	bool has_sound_data = !data || (data >= context.addr && data < thread->native_stack_high);
	bool has_sound_thread = !on_thread || on_thread == thread->addr;
	bool has_sound_list = cw_ptr_get(context, "dumpListSize", CW_IGNORE_FAULT) <= MOST_DUMP_LIST_BYTES;
	if (cw_failed(&fault) || !flags || !has_sound_data || !has_sound_thread || !has_sound_list)
		return NULL;

	for (size_t i = 0; i < CW_COUNT(events); i++)
		if (flags == cw_j9_flag(j9, events[i].constant))
			return &events[i];
	return NULL;
}

static void read_out_of_memory(const struct cw_j9 *j9, struct cw_ptr event_data, struct cw_cause *cause)
{
	struct cw_model *model = j9->runtime->model;
	uint64_t error = cw_ptr_value(cw_ptr_follow(event_data, "exceptionRef"), CW_IGNORE_FAULT);
	uint64_t message = cw_object_get(model, error, "detailMessage", CW_IGNORE_FAULT);

	cause->reason = CW_REASON_OUT_OF_MEMORY;
	cause->detail = cw_string_copy(model, message, &cause->evidence.arena, CW_IGNORE_FAULT);
}

static void read_event(const struct cw_j9 *j9, struct cw_ptr context, const struct event *event, struct cw_cause *cause)
{
	enum { LONGEST_DETAIL = 1000 };
	struct cw_arena *arena = &cause->evidence.arena;

	/* For an exception, this is the name of its class. */
	struct cw_ptr data = cw_ptr_follow(context, "eventData");
	uint64_t length = CW_MIN(cw_ptr_get(data, "detailLength", CW_IGNORE_FAULT), LONGEST_DETAIL);
	const char *detail = cw_or_empty(cw_read_text(j9->dump, cw_ptr_get(data, "detailData", CW_IGNORE_FAULT), length,
						      arena, CW_IGNORE_FAULT));

	struct cw_fact *fact = cw_facts_add(&cause->evidence, "event", NULL, "dump event %s%s%s", event->name,
					    *detail ? ", " : "", detail);
	fact->addr = context.addr;
	fact->type = context.type;

	bool is_request = strcmp(event->name, "request") == 0;
	cause->reason = event->reason;
	cause->is_guess = false;
	cause->detail = is_request ? "through the dump API" : cw_arena_format(arena, "on the event %s", event->name);
	if (event->reason == CW_REASON_CRASH)
		cause->detail = cw_arena_format(arena, "a fatal error in the VM (event %s)", event->name);
	if (strstr(detail, "OutOfMemoryError"))
		read_out_of_memory(j9, data, cause);
}

/* A context starts with the address of the VM, so the writer's native stack is searched for that. */
static struct cw_ptr find_context(const struct cw_j9 *j9, const struct cw_thread *writer)
{
	uint8_t bytes[8];
	struct cw_pattern vm_address = cw_pattern_of_number(j9->dump, j9->vm.addr, j9->word, bytes);
	struct cw_ptr context = {0};

	for (uint64_t at = writer->native_stack_low;
	     cw_scan_first(j9->dump, &vm_address, at, writer->native_stack_high, &at); at += j9->word) {
		struct cw_ptr candidate = cw_j9_ptr(j9, "J9RASdumpContext", at);
		if (!event_at(j9, candidate, writer))
			continue;

		/* The outermost that has data is best: deeper ones may be left over from calls that have returned. */
		if (!context.addr || cw_ptr_get(candidate, "eventData", CW_IGNORE_FAULT))
			context = candidate;
	}
	return context;
}

static void find_event(const struct cw_j9 *j9, const struct cw_thread *writer, struct cw_cause *cause)
{
	struct cw_ptr context = find_context(j9, writer);
	if (!context.addr)
		return;

	const struct event *event = event_at(j9, context, writer);
	read_event(j9, context, event, cause);
	if (strcmp(event->name, "abort") == 0)
		cause->signal = SIGABRT;
	if (strcmp(event->name, "traceassert") == 0)
		cw_j9_read_assertion(j9, context.addr, writer->native_stack_high, cause);
}

bool cw_j9_was_aborted(const struct cw_j9 *j9, const struct cw_thread *writer)
{
	struct cw_ptr context = find_context(j9, writer);
	return context.addr && strcmp(event_at(j9, context, writer)->name, "abort") == 0;
}

/* Where no event was found, the writer's Java frames may still show a call of the dump API. */
static void find_request(struct cw_model *model, const struct cw_thread *writer, struct cw_cause *cause)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(model, writer, false, &stack);

	CW_EACH (frame, &stack.frames) {
		if (cw_frame_is_java(frame) && strcmp(frame->method.class->name, "com.ibm.jvm.Dump") == 0) {
			cause->is_guess = false;
			cause->detail = "through the dump API";
		}
	}
}

/* J9RAS has the id of the OS thread that is writing a core, for as long as it does. */
static void read_writer(const struct cw_j9 *j9, uint64_t os_id, struct cw_cause *cause)
{
	cause->reason = CW_REASON_REQUESTED;
	cause->is_guess = true;
	cw_facts_add(&cause->evidence, "writer", NULL, "the VM wrote this dump itself, on OS thread %" PRIu64, os_id);

	CW_EACH (thread, &cw_threads(j9->runtime->model)->list) {
		if (thread->os_id != os_id || thread->is_virtual)
			continue;

		cause->thread = thread->addr;
		find_event(j9, thread, cause);
		if (cause->is_guess)
			find_request(j9->runtime->model, thread, cause);
	}
}

/* Reads the signal from the text that the VM printed. False if that does not name one. */
static bool read_crash_report(struct cw_ptr crash, struct cw_cause *cause)
{
	const char *report = cw_or_empty(cw_ptr_get_string(crash, "gpInfo", &cause->evidence.arena, CW_IGNORE_FAULT));
	const char *number = strstr(report, " Signal_Number=");
	const char *address = strstr(report, "InaccessibleAddress=");

	cause->signal = number ? (int)strtol(strchr(number, '=') + 1, NULL, 16) : 0;
	cause->has_fault_address = address;
	cause->fault_address = address ? strtoull(strchr(address, '=') + 1, NULL, 16) : 0;
	return number;
}

static void read_crash(const struct cw_j9 *j9, struct cw_ptr crash, struct cw_cause *cause)
{
	struct cw_fact *fact =
		cw_facts_add(&cause->evidence, "record", NULL, "the VM's fault handler ran, and left its report");
	fact->addr = crash.addr;
	fact->type = crash.type;

	struct cw_fault fault = {0};
	cause->reason = CW_REASON_CRASH;
	cause->is_guess = false;
	cause->detail = NULL;
	cause->thread = cw_ptr_get(crash, "failingThread", &fault);

	struct cw_ptr signal = cw_ptr_cast(cw_ptr_follow(crash, "failingThread->gpInfo"), "OMRUnixSignalInfo");
	const struct cw_thread *thread = cw_thread_at(cw_threads(j9->runtime->model), cause->thread);
	struct cw_registers registers;
	cause->context = thread ? thread->context : 0;
	if (cause->context && cw_context_registers(j9->dump, cause->context, &registers))
		cause->fault_pc = registers.values[cw_processor_of(j9->dump)->pc];
	if (cause->thread)
		cw_cause_read_signal(j9->dump, cw_ptr_get(signal, "sigInfo", &fault), cause, &fault);
	if (cause->signal && !cw_failed(&fault))
		return;

	/* A thread that the VM does not know leaves only the report. */
	if (!read_crash_report(crash, cause))
		cw_damage_note(&cause->evidence.damage, "signal", &fault);
}

void cw_j9_find_cause(struct cw_runtime *runtime, struct cw_cause *cause)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_fault fault = {0};

	uint64_t writer = cw_ptr_get(j9->ras, "tid", &fault);
	if (writer)
		read_writer(j9, writer, cause);

	struct cw_ptr crash = cw_ptr_follow(j9->ras, "crashInfo");
	if (cw_ptr_address(crash, &fault))
		read_crash(j9, crash, cause);
	cw_damage_note(&cause->evidence.damage, "J9RAS", &fault);
}
