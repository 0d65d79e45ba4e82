#include "native/native.h"

#include <inttypes.h>
#include <signal.h>

#include "dump/captured.h"
#include "dump/mapped_files.h"
#include "native/dwarf_types.h"
#include "vm/processor.h"
#include "vm/threads.h"

static bool add_facts(struct cw_runtime *runtime, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		      struct cw_error *error)
{
	(void)job;
	if (list == CW_FACTS_ENVIRONMENT)
		return cw_process_environment(runtime->dump, facts, error);
	if (list != CW_FACTS_VM)
		return cw_runtime_lacks(runtime, "such list", error);

	if (runtime->dump->pid)
		cw_facts_add(facts, "pid", NULL, "%" PRIu64, runtime->dump->pid);
	cw_process_command_line(runtime->dump, facts);
	return true;
}

struct cw_thread cw_process_thread(const struct cw_dump *dump, const struct cw_os_thread *saved, struct cw_arena *arena)
{
	struct cw_thread thread = {
		.addr = saved->id,
		.os_id = saved->id,
		.name = cw_arena_format(arena, "thread %" PRIu64, saved->id),
	};
	struct cw_registers registers;

	if (!cw_thread_registers(dump, &thread, false, &registers))
		return thread;

	const struct cw_segment *stack = cw_dump_segment_at(dump, registers.values[cw_processor_of(dump)->sp]);
	if (stack) {
		thread.native_stack_low = stack->low;
		thread.native_stack_high = stack->high;
	}
	return thread;
}

static void load_threads(struct cw_runtime *runtime, struct cw_threads *threads)
{
	for (size_t i = 0; i < runtime->dump->thread_count; i++)
		CW_PUSH(&threads->list, cw_process_thread(runtime->dump, &runtime->dump->threads[i], &threads->arena));
}

/* NULL unless the kernel sends the signal for a limit. */
static const char *limit_behind(int signal)
{
	if (signal == SIGXCPU)
		return "processor time (ulimit -t)";
	return signal == SIGXFSZ ? "file size (ulimit -f)" : NULL;
}

static bool is_fault(int signal)
{
	bool is_bad_instruction = signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE;

	return is_bad_instruction || signal == SIGABRT || signal == SIGSYS || limit_behind(signal);
}

/* On ARM and POWER a trap instruction stops at itself. A debugger's own are not there when it writes a core. */
static bool stopped_at_trap(const struct cw_dump *dump)
{
	struct cw_registers registers;
	struct cw_operation operation;
	if (dump->signal != SIGTRAP || !dump->has_signal_code || dump->signal_code != TRAP_BRKPT ||
	    !cw_thread_registers(dump, &(struct cw_thread){.os_id = dump->threads[0].id}, false, &registers))
		return false;

	const struct cw_processor *processor = cw_processor_of(dump);
	return processor->code.examine(dump, registers.values[processor->pc], NULL, &operation) &&
	       operation.kind == CW_DOES_TRAP;
}

static void guess_request(int signal, struct cw_cause *cause)
{
	cause->reason = CW_REASON_REQUESTED;
	cause->is_guess = true;

	/* A breakpoint and a trap in the program's own code give the same siginfo. */
	if (signal == SIGTRAP)
		cause->detail = "by a debugger, unless a trap instruction ended the process";
	else
		cause->detail = signal == SIGQUIT ? "by a signal" : "by a debugger";

	cw_facts_add(&cause->evidence, "core_signal", NULL, "%s, which is no fault",
		     signal ? cw_signal_name(signal).text : "none");
}

static void record_capture(const struct cw_dump *dump, struct cw_cause *cause)
{
	char when[40] = "";
	struct tm parts;
	if (gmtime_r(&(time_t){cw_dump_capture_time(dump)}, &parts))
		strftime(when, sizeof when, "%Y-%m-%d %H:%M:%S UTC", &parts);

	cause->reason = CW_REASON_REQUESTED;
	cause->detail = "with `corewalk capture`, from the running process";
	cw_facts_add(&cause->evidence, "captured", NULL, "the capture's own note, which is dated %s", when);
}

/* The notes start with the thread that took the signal. */
static void blame_first_thread(struct cw_runtime *runtime, struct cw_cause *cause)
{
	const struct cw_dump *dump = runtime->dump;
	const struct cw_threads *threads = cw_threads(runtime->model);
	struct cw_registers registers;

	CW_EACH (thread, &threads->list)
		if (!cause->thread && cw_thread_note(dump, thread) == dump->threads)
			cause->thread = thread->partner && !thread->is_virtual ? thread->partner : thread->addr;
	if (!cause->thread)
		cause->os_thread = dump->threads[0].id;

	if (cw_thread_registers(dump, &(struct cw_thread){.os_id = dump->threads[0].id}, false, &registers))
		cause->fault_pc = registers.values[cw_processor_of(dump)->pc];
}

/* The function that the fault is said to be in may come from a file that could not be checked. */
static void admit_trust(struct cw_runtime *runtime, struct cw_cause *cause)
{
	struct cw_module *module = cw_module_at(runtime, cause->fault_pc);

	if (module && cw_mapped_file(runtime->dump, module->path)->is_on_trust)
		cw_facts_add(&cause->evidence, "on_trust", NULL, "%s",
			     cw_module_file_problem(module, &cause->evidence.arena));
}

static void record_signal(struct cw_runtime *runtime, struct cw_cause *cause)
{
	const struct cw_dump *dump = runtime->dump;
	const char *limit = limit_behind(dump->signal);

	blame_first_thread(runtime, cause);
	cw_cause_take_core_signal(dump, cause);

	cw_facts_add(&cause->evidence, "core_signal", NULL, "%s, in the core's notes",
		     cw_signal_name(dump->signal).text);
	if (limit)
		cw_facts_add(&cause->evidence, "limit", NULL, "the process reached its limit on %s", limit);
	admit_trust(runtime, cause);
}

/* A JVM has its core written by sending itself a signal, whatever went wrong, so the signal is all that is known. */
static void explain_lost_vm(struct cw_runtime *runtime, struct cw_cause *cause)
{
	int signal = runtime->dump->signal;

	if (!runtime->dump->thread_count || !is_fault(signal)) {
		cause->detail = "The cause is unknown: the JVM's own records cannot be read";
		return;
	}

	record_signal(runtime, cause);
	cause->detail = cw_arena_format(&cause->evidence.arena,
					"The JVM's own record of the cause cannot be read; the core was written for %s",
					cw_signal_name(signal).text);
}

void cw_process_cause(struct cw_runtime *runtime, struct cw_cause *cause)
{
	const struct cw_dump *dump = runtime->dump;

	if (cw_dump_capture_time(dump)) {
		record_capture(dump, cause);
	} else if (runtime->vm_is_lost) {
		explain_lost_vm(runtime, cause);
	} else if (dump->thread_count && !is_fault(dump->signal) && !stopped_at_trap(dump)) {
		guess_request(dump->signal, cause);
	} else if (dump->thread_count) {
		record_signal(runtime, cause);
		cause->reason = CW_REASON_CRASH;

		/* A JVM faults in the course of its work, and a debugger may have stopped it at one such. */
		bool has_vm = runtime->ops->classes;
		bool is_own_doing = cause->has_sender && cause->sender_pid == dump->pid;
		cause->is_guess = has_vm && !is_own_doing && cause->signal_code != SI_KERNEL;
	}
}

void cw_native_attach(struct cw_runtime *runtime)
{
	static const struct cw_thread_ops threads = {.load = load_threads, .cause = cw_process_cause};
	static const struct cw_runtime_ops ops = {
		.name = "native", .title = "native", .facts = add_facts, .threads = &threads};

	runtime->ops = &ops;
	cw_dwarf_add_type_source(runtime);
}
