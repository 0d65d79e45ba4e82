#include "analyses/crash/signals.h"

#include <inttypes.h>
#include <signal.h>

#include "dump/reader.h"

/* As in sigaction(2). A signal of 0 stands for any. */
#define CODE(signal, code, meaning)                                                                                    \
	{                                                                                                              \
		signal, code, #code, meaning                                                                           \
	}
static const struct known_code {
	int signal, code;
	const char *name, *meaning;
} known_codes[] = {
	CODE(0, SI_USER, "sent with kill"),
	CODE(0, SI_TKILL, "sent to one thread, as by abort or raise"),
	CODE(0, SI_QUEUE, "sent with sigqueue"),
	CODE(0, SI_TIMER, "sent by a timer"),
	CODE(0, SI_KERNEL, "sent by the kernel, which gives no address"),
	CODE(SIGSEGV, SEGV_MAPERR, "nothing is mapped at the address"),
	CODE(SIGSEGV, SEGV_ACCERR, "the mapping does not allow that access"),
	CODE(SIGSEGV, SEGV_BNDERR, "the address failed a bounds check"),
	CODE(SIGSEGV, SEGV_PKUERR, "a protection key does not allow that access"),
	CODE(SIGBUS, BUS_ADRALN, "the address is misaligned"),
	CODE(SIGBUS, BUS_ADRERR, "the address is mapped, but nothing lies behind it"),
	CODE(SIGBUS, BUS_OBJERR, "a hardware error in the mapped object"),
	CODE(SIGBUS, BUS_MCEERR_AR, "the hardware found an error in memory that was being used"),
	CODE(SIGBUS, BUS_MCEERR_AO, "the hardware found an error in memory"),
	CODE(SIGFPE, FPE_INTDIV, "an integer division by zero, or one that overflows"),
	CODE(SIGFPE, FPE_INTOVF, "an integer overflow"),
	CODE(SIGFPE, FPE_FLTDIV, "a floating-point division by zero"),
	CODE(SIGFPE, FPE_FLTOVF, "a floating-point overflow"),
	CODE(SIGFPE, FPE_FLTUND, "a floating-point underflow"),
	CODE(SIGFPE, FPE_FLTRES, "an inexact floating-point result"),
	CODE(SIGFPE, FPE_FLTINV, "an invalid floating-point operation"),
	CODE(SIGFPE, FPE_FLTSUB, "a subscript out of range"),
	CODE(SIGILL, ILL_ILLOPC, "an illegal opcode"),
	CODE(SIGILL, ILL_ILLOPN, "an illegal instruction or operand"),
	CODE(SIGILL, ILL_ILLADR, "an illegal addressing mode"),
	CODE(SIGILL, ILL_ILLTRP, "an illegal trap"),
	CODE(SIGILL, ILL_PRVOPC, "a privileged opcode"),
	CODE(SIGILL, ILL_PRVREG, "a privileged register"),
	CODE(SIGILL, ILL_COPROC, "a coprocessor error"),
	CODE(SIGILL, ILL_BADSTK, "an internal stack error"),
	CODE(SIGTRAP, TRAP_BRKPT, "a trap instruction or a breakpoint"),
	{SIGSYS, 1, "SYS_SECCOMP", "a seccomp filter forbids the system call"},
};

struct cw_signal_code cw_signal_code(int signal, int code)
{
	struct cw_signal_code described = {0};
	snprintf(described.name.text, sizeof described.name.text, "%d", code);

	for (const struct known_code *known = known_codes; known < known_codes + CW_COUNT(known_codes); known++) {
		if (known->code == code && (!known->signal || known->signal == signal)) {
			snprintf(described.name.text, sizeof described.name.text, "%s", known->name);
			described.meaning = known->meaning;
		}
	}
	return described;
}

/* OpenJ9 has a child write the core, so the VM's own record of its id counts too. */
static bool is_own_process(struct cw_runtime *runtime, uint64_t pid)
{
	if (pid == runtime->dump->pid)
		return true;

	struct cw_facts facts = {0};
	uint64_t own = 0;
	cw_model_facts(runtime->model, CW_FACTS_VM, &facts, NULL, NULL);
	cw_parse_count(cw_or_empty(cw_facts_value(&facts, "pid")), &own);
	cw_facts_deinit(&facts);
	return own && pid == own;
}

bool cw_was_sent_from_outside(struct cw_runtime *runtime, const struct cw_cause *cause)
{
	bool may_be_told = cause->has_sender && runtime->dump->pid;
	return may_be_told && cause->reason != CW_REASON_OUT_OF_MEMORY && !is_own_process(runtime, cause->sender_pid);
}

const char *cw_sender_name(const struct cw_cause *cause, struct cw_arena *arena)
{
	/* The kernel gives 0 for a process that has no id in the receiver's namespace. */
	if (!cause->sender_pid)
		return "a process outside its container";
	return cw_arena_format(arena, "process %" PRIu32 " of user %" PRIu32, cause->sender_pid, cause->sender_uid);
}

/*
 * The kernel fills in a frame's siginfo only for a handler that asked for it, so it may be any rubbish. It is believed
 * where the processor's own record, or the signal that the core was written for, bears it out.
 */
static bool is_borne_out(const struct cw_cause *first, struct cw_trap trap, uint64_t pc, int last_signal)
{
	if (first->has_sender)
		return first->signal == last_signal;
	if (first->signal == SIGFPE || first->signal == SIGILL)
		return first->has_fault_address && first->fault_address == pc;
	if (first->has_fault_address)
		return trap.has_address && trap.address == first->fault_address;
	return first->signal == SIGSEGV && first->signal_code == SI_KERNEL;
}

static bool read_handled_signal(struct cw_runtime *runtime, uint64_t sp, struct cw_cause *cause)
{
	const struct cw_dump *dump = runtime->dump;
	const struct cw_processor *processor = cw_processor_of(dump);
	struct cw_registers registers;
	uint64_t context = processor->signal.context_at(dump, sp);
	if (!processor->signal.is_context(dump, context) || !cw_context_registers(dump, context, &registers))
		return false;

	struct cw_trap trap = processor->code.last_trap(dump, context);
	struct cw_cause first = *cause;
	first.context = context;
	first.fault_pc = registers.values[processor->pc];
	uint64_t siginfo = processor->signal.siginfo_of(dump, context);
	cw_cause_read_signal(dump, siginfo, &first, CW_IGNORE_FAULT);
	cw_cause_make_exact(dump, &first);

	if (!siginfo || !is_borne_out(&first, trap, first.fault_pc, cause->signal)) {
		/* In a JVM, the last trap is most likely one of its own, from long before. */
		if (!trap.signal || cw_model_has_java(runtime->model))
			return false;
		first.signal = trap.signal == SIGSEGV && cause->signal == SIGBUS ? SIGBUS : trap.signal;
		first.has_fault_address = trap.has_address;
		first.fault_address = trap.address;
		first.has_signal_code = first.has_sender = false;
		first.is_guess = true;
	}

	*cause = first;
	cw_facts_add(&cause->evidence, "context", NULL, "a signal handler was running, for the %s at 0x%" PRIx64,
		     cw_signal_name(cause->signal).text, context)
		->addr = context;
	return true;
}

size_t cw_find_first_signal(struct cw_runtime *runtime, const struct cw_stack *stack, struct cw_cause *cause)
{
	enum { DEEPEST_HANDLER = 256 };

	/* The frame to which a handler returns covers no memory, and the context lies by its stack pointer. */
	for (size_t next = CW_MIN(stack->frames.count, DEEPEST_HANDLER); next > 1; next--) {
		const struct cw_frame *frame = &stack->frames.items[next - 1];
		bool may_be_return = frame->kind == CW_FRAME_MACHINE && frame->low && frame->high == frame->low;
		if (may_be_return && cw_processor_of(runtime->dump) && read_handled_signal(runtime, frame->low, cause))
			return next;
	}
	return 0;
}
