/*
 * stepper CORE START STRIDE PROGRAM [ARGUMENT...]: single-steps the second thread of a program, which is a JVM's main
 * one, while all others stand still. It keeps CORE up to date with each step. For x86 of both widths.
 *
 * If START is a number, stepping starts after that many milliseconds of processor time, and every step is shown. If it
 * is "input", the program is to print a bell and read a byte. Stepping starts in that read, and ends when it prints
 * again. An instruction then counts only the first time that it runs with a given stack pointer. One in STRIDE of those
 * is shown, and in libraries a sixteenth of that. Whatever the stride, each change of Java frame is shown too.
 *
 * Each line of input asks for the next step; if it is "skip", the core is left as it is.
 * The answer is "NUMBER PC CALLS LINKS", or "end". The last two are kept
 * with no knowledge of the VM: how many more calls than returns there have been, and how long the chain of frame
 * pointers is.
 */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"

#ifdef __x86_64__

enum { LONGEST_CALL = 7, RETURN = 0xc3, SECONDS_FOR_A_STEP = 60, STACK_SIZE = 1 << 20, SEEN_SIZE = 1 << 20 };

static pid_t thread;
static struct user_regs_struct registers;
static uint64_t code; /* the bytes of the next instruction */
static long step_count, call_depth;
static bool has_returned; /* in the last step */

static uint64_t bytes_at(uint64_t addr)
{
	return (uint64_t)ptrace(PTRACE_PEEKDATA, thread, addr, NULL);
}

static uint64_t word_at(uint64_t addr)
{
	return is_child_narrow() ? (uint32_t)bytes_at(addr) : bytes_at(addr);
}

static pid_t second_thread(void)
{
	DIR *tasks = fdopendir(open_about_child("task"));
	pid_t found = 0;
	int count = 0;

	for (const struct dirent *task; count < 2 && (task = readdir(tasks));) {
		found = (pid_t)strtol(task->d_name, NULL, 10);
		count += found != 0;
	}
	closedir(tasks);
	return found;
}

/* Runs one instruction. A fault that it raises goes to the program's handler, whose first instruction is then next. */
static void step(void)
{
	struct user_regs_struct before = registers;
	has_returned = (code & UINT8_MAX) == RETURN;

	for (long signal = 0; signal != SIGTRAP;) {
		int status;
		if (ptrace(PTRACE_SINGLESTEP, thread, NULL, signal) || waitpid(thread, &status, __WALL) != thread ||
		    !WIFSTOPPED(status))
			errx(1, "the thread has ended");
		signal = WSTOPSIG(status) == SIGSTOP ? 0 : WSTOPSIG(status);
	}
	ptrace(PTRACE_GETREGS, thread, NULL, &registers);
	code = bytes_at(registers.rip);
	step_count++;

	bool has_pushed_next = registers.rsp == before.rsp - (is_child_narrow() ? 4 : 8) &&
			       word_at(registers.rsp) - before.rip <= LONGEST_CALL;
	bool is_call = has_pushed_next && registers.rip - before.rip > LONGEST_CALL;
	call_depth += is_call - has_returned;
}

static int count_links(void)
{
	int count = 0;

	for (uint64_t fp = registers.rbp, below = registers.rsp; fp >= below && fp - below < STACK_SIZE; count++) {
		below = fp + 1;
		fp = word_at(fp);
	}
	return count;
}

/* Two places that share an entry hide one another, which only thins the sample. */
static bool is_new_place(void)
{
	static bool is_seen[SEEN_SIZE];
	bool *entry =
		&is_seen[((registers.rip ^ registers.rsp << 24) * UINT64_C(0x9e3779b97f4a7c15) >> 32) % SEEN_SIZE];

	bool is_new = !*entry;
	*entry = true;
	return is_new;
}

/* The code cache is the only memory that can be both written and run. It may come in parts, with no library between. */
static bool is_in_library(void)
{
	static uint64_t low, high;

	if (!low) {
		FILE *maps = fdopen(open_about_child("maps"), "r");
		for (char line[1024], *rest; fgets(line, sizeof line, maps);) {
			if (!strstr(line, " rwxp "))
				continue;
			uint64_t start = strtoull(line, &rest, 16);
			low = low ? low : start;
			high = strtoull(rest + 1, NULL, 16);
		}
		fclose(maps);
	}
	return registers.rip < low || registers.rip >= high;
}

/*
 * Whether generated code is at a call, at a return or just after one, or at the interpreter's jump to a bytecode, with
 * another frame than the last time. No method can run, or run on after its callee, without passing such a place.
 */
static bool is_in_other_frame(void)
{
	enum { PREFIX = 0x40, CALL = 0xe8, INDIRECT = 0xff, CALL_REGISTER = 0xd0, TABLE_JUMP = 0x24 };
	static uint64_t last_sp, last_fp;
	uint64_t bytes = (code & 0xf0) == PREFIX && !is_child_narrow() ? code >> 8 : code;
	uint8_t opcode = bytes, operand = bytes >> 8;

	if (opcode == INDIRECT && operand == TABLE_JUMP) {
		bool is_other = registers.rbp != last_fp;
		last_fp = registers.rbp;
		last_sp = 0;
		return is_other;
	}

	bool is_call = opcode == CALL || (opcode == INDIRECT && (operand & ~7) == CALL_REGISTER);
	bool is_other = (is_call || opcode == RETURN || has_returned) && registers.rsp != last_sp;
	if (is_other) {
		last_sp = registers.rsp;
		last_fp = 0;
	}
	return is_other;
}

static bool has_printed(int output)
{
	return poll(&(struct pollfd){.fd = output, .events = POLLIN}, 1, 0) == 1;
}

/* False once the program has printed. */
static bool step_to_new_place(int output, long stride)
{
	enum { LIBRARY_THINNING = 16, SYSTEM_CALL = 0x050f, SYSTEM_ENTER = 0x340f, INTERRUPT = 0x80cd };
	static long library_count, generated_count;

	for (;;) {
		uint16_t opcode = code;
		bool may_print = opcode == SYSTEM_CALL || opcode == SYSTEM_ENTER || opcode == INTERRUPT;
		step();
		if (!is_in_library()) {
			bool is_due = is_new_place() && ++generated_count % stride == 0;
			if (is_in_other_frame() || is_due)
				return true;
		} else if (may_print && has_printed(output)) {
			return false;
		} else if (is_new_place() && ++library_count % (stride * LIBRARY_THINNING) == 0) {
			return true;
		}
	}
}

static void stop_in_read(int input, int output)
{
	enum { MICROSECONDS_TO_SETTLE = 200000 };

	/* The JVM may have warnings to print first. */
	for (char printed = 0; printed != '\a';)
		if (read(output, &printed, 1) != 1)
			errx(1, "the program has ended");
	usleep(MICROSECONDS_TO_SETTLE);
	run_for(0);
	if (write(input, "\n", 1) != 1)
		err(1, "writing to the program");
}

int main(int count, char **arguments)
{
	int input[2], output[2];
	if (count < 5)
		errx(2, "usage: stepper CORE START STRIDE PROGRAM [ARGUMENT...]");
	if (pipe2(input, O_CLOEXEC) || pipe2(output, O_CLOEXEC))
		err(1, "pipe");
	bool starts_on_input = strcmp(arguments[2], "input") == 0;
	long stride = strtol(arguments[3], NULL, 10);

	start_child(arguments + 4, input[0], output[1]);
	close(output[1]);
	if (starts_on_input)
		stop_in_read(input[1], output[0]);
	else
		run_for(strtol(arguments[2], NULL, 10));

	thread = second_thread();
	if (!trace_thread(thread) || ptrace(PTRACE_GETREGS, thread, NULL, &registers))
		errx(77, "ptrace is not allowed here");
	code = bytes_at(registers.rip);

	for (char line[16]; fgets(line, sizeof line, stdin); fflush(stdout)) {
		/* The thread would wait for ever for a lock that a stopped one holds. */
		alarm(SECONDS_FOR_A_STEP);
		if (!starts_on_input) {
			step();
		} else if (!step_to_new_place(output[0], stride > 0 ? stride : 1)) {
			puts("end");
			break;
		}
		alarm(0);

		if (strcmp(line, "skip\n") != 0)
			refresh_core(arguments[1], thread);
		printf("%ld 0x%llx %ld %d\n", step_count, registers.rip, call_depth, count_links());
	}
	end_child();
	return 0;
}

#else

int main(void)
{
	errx(77, "stepping needs x86-64");
}

#endif
