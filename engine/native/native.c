#include "native/native.h"

#include <elf.h>
#include <inttypes.h>
#include <signal.h>

#include "dump/scan.h"
#include "native/dwarf_types.h"
#include "vm/processor.h"

enum { MOST_STRINGS = 1 << 16, LONGEST_ARGUMENT = 1 << 17 };

/* The kernel lays out argc, argv, envp and the auxiliary vector together, and the core has a copy of the last. */
static bool find_start_block(const struct cw_dump *dump, uint64_t *arguments, uint64_t *environment)
{
	uint64_t word = dump->word_size, random, at;
	const struct cw_segment *stack =
		cw_dump_auxv(dump, AT_RANDOM, &random) ? cw_dump_segment_at(dump, random) : NULL;
	if (!stack || dump->auxv_size < 8 * word ||
	    !cw_scan_first(dump, &(struct cw_pattern){dump->auxv, 8 * word, word}, stack->low, random, &at))
		return false;
	struct cw_fault fault = {0};
	for (at -= word; cw_read_word(dump, at - word, &fault);)
		at -= word;
	*environment = at;
	at -= word;
	for (uint64_t count = 0; count < MOST_STRINGS && !cw_failed(&fault); count++, at -= word) {
		if (cw_read_word(dump, at - word, &fault) == count) {
			*arguments = at;
			return !cw_failed(&fault);
		}
	}
	return false;
}

bool cw_process_environment(const struct cw_dump *dump, struct cw_facts *facts, struct cw_error *error)
{
	uint64_t arguments, environment;
	if (!find_start_block(dump, &arguments, &environment))
		return cw_error_set(error, CW_FAILED,
				    "the top of the first stack, with the environment, is not in the core");
	cw_facts_add_environment(facts, dump, environment);
	return true;
}

static void add_command_line(const struct cw_dump *dump, struct cw_facts *facts)
{
	uint64_t at, environment;
	struct cw_fault fault = {0};
	struct cw_text line = {0};
	bool is_found = find_start_block(dump, &at, &environment);
	for (; is_found && at + dump->word_size < environment; at += dump->word_size)
		cw_text_printf(&line, "%s%s", line.length ? " " : "",
			       cw_or_empty(cw_read_string(dump, cw_read_word(dump, at, &fault), LONGEST_ARGUMENT,
							  &facts->arena, &fault)));
	if (is_found && !cw_failed(&fault))
		cw_facts_add(facts, "command_line", NULL, "%s", cw_text_string(&line));
	else if (*dump->arguments)
		cw_facts_add(facts, "command_line", NULL, "%s", dump->arguments)->detail = "its first 79 bytes at most";
	cw_text_deinit(&line);
}

static bool facts_of(struct cw_runtime *runtime, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		     struct cw_error *error)
{
	(void)job;
	if (list == CW_FACTS_ENVIRONMENT)
		return cw_process_environment(runtime->dump, facts, error);
	if (list != CW_FACTS_VM)
		return cw_runtime_lacks(runtime, "such list", error);
	if (runtime->dump->pid)
		cw_facts_add(facts, "pid", NULL, "%" PRIu64, runtime->dump->pid);
	add_command_line(runtime->dump, facts);
	return true;
}

struct cw_thread cw_process_thread(const struct cw_dump *dump, const struct cw_os_thread *saved, struct cw_arena *arena)
{
	struct cw_thread thread = {
		.addr = saved->id, .os_id = saved->id, .name = cw_arena_format(arena, "thread %" PRIu64, saved->id)};
	struct cw_registers registers;
	const struct cw_segment *stack = cw_thread_registers(dump, &thread, false, &registers)
						 ? cw_dump_segment_at(dump, registers.values[cw_processor_of(dump)->sp])
						 : NULL;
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

void cw_process_cause(struct cw_runtime *runtime, struct cw_cause *cause)
{
	const struct cw_dump *dump = runtime->dump;
	int number = dump->signal;
	const char *limit = number == SIGXCPU	? "processor time (ulimit -t)"
			    : number == SIGXFSZ ? "file size (ulimit -f)"
						: NULL;
	bool is_fault = limit || number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
			number == SIGABRT || number == SIGSYS;
	if (!dump->thread_count)
		return;
	if (!is_fault) {
		cause->reason = CW_REASON_REQUESTED;
		cause->is_guess = true;
		/* A breakpoint and a trap in the program's own code give the same siginfo. */
		cause->detail = number == SIGQUIT   ? "by a signal"
				: number == SIGTRAP ? "by a debugger, unless a trap instruction ended the process"
						    : "by a debugger";
		cw_facts_add(&cause->evidence, "core_signal", NULL, "%s, which is no fault",
			     number ? cw_signal_name(number).text : "none");
		return;
	}
	const struct cw_threads *threads = cw_threads(runtime->model);
	CW_EACH (thread, &threads->list)
		if (!cause->thread && cw_thread_note(dump, thread) == dump->threads)
			cause->thread = thread->addr;
	struct cw_registers registers;
	if (cw_thread_registers(dump, &(struct cw_thread){.os_id = dump->threads[0].id}, false, &registers))
		cause->fault_pc = registers.values[cw_processor_of(dump)->pc];
	cause->reason = CW_REASON_CRASH;
	cause->is_guess = runtime->ops->classes || runtime->vm_is_lost;
	cause->signal = number;
	cause->has_fault_address = dump->has_fault_address;
	cause->fault_address = dump->fault_address;
	cw_facts_add(&cause->evidence, "core_signal", NULL, "%s, in the core's notes", cw_signal_name(number).text);
	if (limit)
		cw_facts_add(&cause->evidence, "limit", NULL, "the process reached its limit on %s", limit);
}

void cw_native_attach(struct cw_runtime *runtime)
{
	static const struct cw_thread_ops threads = {.load = load_threads, .cause = cw_process_cause};
	static const struct cw_runtime_ops ops = {
		.name = "native", .title = "native", .facts = facts_of, .threads = &threads};
	runtime->ops = &ops;
	runtime->types->debug = cw_dwarf_type_source(runtime);
}
