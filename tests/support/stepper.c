/*
 * stepper CORE START STRIDE PROGRAM [ARGUMENT...]: single-steps the second thread of a program, which is a JVM's main
 * one, while all others stand still. It keeps CORE up to date with each step. For x86 of both widths, and aarch64.
 *
 * If START is a number, stepping starts after that many milliseconds of processor time, and every step is shown. In an
 * emulated machine time says little, and with "loop" it starts once the thread keeps to generated code.
 *
 * If START is "input", the program is to print a bell and read a byte. Stepping starts in that read, and ends when it
 * prints again. An instruction then counts only the first time that it runs with a given stack pointer. One in STRIDE
 * of those is shown, and in libraries a sixteenth of that. Whatever the stride, each change of Java frame is shown too.
 *
 * Each line of input asks for the next step; if it is "skip", the core is left as it is.
 * The answer is "NUMBER PC CALLS LINKS", or "end". The last two are kept
 * with no knowledge of the VM: how many more calls than returns there have been, and how long the chain of frame
 * pointers is. If $RECORDING names a file, the cores and the answers are kept there for replayer.c.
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
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "recording.h"
#include "stepping.h"

#ifdef CAN_STEP

enum { SECONDS_FOR_A_STEP = 60, STACK_SIZE = 1 << 20, SEEN_SIZE = 1 << 20, MOST_CHANGED = 256 };

static pid_t thread;
static struct place place;
static long step_count, call_depth;
static bool has_returned; /* in the last step */

/* The pages that the thread may have written since the last core. */
static uint64_t changed[MOST_CHANGED];
static size_t changed_count;
static bool may_have_changed_any = true;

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

static void note_changed_page(uint64_t page)
{
	for (size_t i = 0; i < changed_count; i++)
		if (changed[i] == page)
			return;

	if (changed_count == MOST_CHANGED)
		may_have_changed_any = true;
	else
		changed[changed_count++] = page;
}

static void note_changes(void)
{
	uint64_t low, high;

	if (!foresee_stores(&place, &low, &high))
		may_have_changed_any = true;
	else if (low != high)
		for (uint64_t page = low - low % PAGE; page < high; page += PAGE)
			note_changed_page(page);
}

static void update_core(const char *path)
{
	if (may_have_changed_any)
		refresh_core(path, thread);
	else
		refresh_pages_of_core(changed, changed_count);

	changed_count = 0;
	may_have_changed_any = false;
}

/* Runs one instruction. A fault that it raises goes to the program's handler, whose first instruction is then next. */
static void step(void)
{
	struct place before = place;
	has_returned = role_of(before.code) == RETURN;
	note_changes();

	for (long signal = 0; signal != SIGTRAP;) {
		int status;
		may_have_changed_any |= signal != 0;
		if (ptrace(PTRACE_SINGLESTEP, thread, NULL, signal) || waitpid(thread, &status, __WALL) != thread ||
		    !WIFSTOPPED(status))
			errx(1, "the thread has ended");
		signal = WSTOPSIG(status) == SIGSTOP ? 0 : WSTOPSIG(status);
	}
	read_place(thread, &place);
	step_count++;
	call_depth += has_called(thread, &before, &place) - has_returned;
}

static int count_links(void)
{
	int count = 0;

	for (uint64_t fp = place.fp, below = place.sp; fp >= below && fp - below < STACK_SIZE; count++) {
		below = fp + 1;
		fp = word_at(thread, fp);
	}
	return count;
}

/* Two places that share an entry hide one another, which only thins the sample. */
static bool is_new_place(void)
{
	static bool is_seen[SEEN_SIZE];
	bool *entry = &is_seen[((place.pc ^ place.sp << 24) * UINT64_C(0x9e3779b97f4a7c15) >> 32) % SEEN_SIZE];

	bool is_new = !*entry;
	*entry = true;
	return is_new;
}

/* The code cache is the only memory that can be both written and run. It may come in parts, with no library between. */
static bool is_in_library(uint64_t pc)
{
	static uint64_t low, high;

	bool may_grow = !thread;
	if (!low || may_grow) {
		low = 0;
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
	return pc < low || pc >= high;
}

/*
 * Whether generated code is at a call, at a return or just after one, or at the interpreter's jump to a bytecode, with
 * another frame than the last time. No method can run, or run on after its callee, without passing such a place.
 */
static bool is_in_other_frame(void)
{
	static uint64_t last_sp, last_fp;
	static long last_depth;
	enum role role = role_of(place.code);

	if (role == DISPATCH) {
		bool is_other = place.fp != last_fp;
		last_fp = place.fp;
		last_sp = 0;
		return is_other;
	}

	/* With a link register, a method returns with its caller's stack pointer. */
	bool has_moved = place.sp != last_sp || call_depth != last_depth;
	bool is_other = (role == CALL || role == RETURN || has_returned) && has_moved;
	if (is_other) {
		last_depth = call_depth;
		last_sp = place.sp;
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
	enum { LIBRARY_THINNING = 16 };
	static long library_count, generated_count;

	for (;;) {
		bool may_print = role_of(place.code) == SYSTEM_CALL;
		step();
		if (!is_in_library(place.pc)) {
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

/* Of a thread that is stopped. It is the last number of its file `syscall`. */
static uint64_t pc_of_second_thread(void)
{
	char name[64], line[256] = "";
	snprintf(name, sizeof name, "task/%d/syscall", second_thread());
	FILE *file = fdopen(open_about_child(name), "r");
	const char *last = fgets(line, sizeof line, file) ? strrchr(line, ' ') : NULL;

	fclose(file);
	return last ? strtoull(last, NULL, 16) : 0;
}

/* A JVM that is starting, or waiting for its compiler, is soon found in a library. */
static void stop_in_loop(void)
{
	enum { MILLISECONDS = 100, TIMES_IN_A_ROW = 25 };

	for (int times = 0; times < TIMES_IN_A_ROW;) {
		run_for(MILLISECONDS);
		times = is_in_library(pc_of_second_thread()) ? 0 : times + 1;
	}
}

static void answer(const char *line)
{
	fputs(line, stdout);
	record(RECORD_ANSWER, line, strlen(line));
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
	else if (strcmp(arguments[2], "loop") == 0)
		stop_in_loop();
	else
		run_for(strtol(arguments[2], NULL, 10));

	thread = second_thread();
	if (!trace_thread(thread) || !read_place(thread, &place))
		errx(77, "ptrace is not allowed here");
	start_recording(getenv("RECORDING"));

	while (!starts_on_input && is_in_library(place.pc))
		step();

	long calls = 0;
	int links = 0;
	for (char line[96]; fgets(line, sizeof line, stdin); fflush(stdout)) {
		/* The thread would wait for ever for a lock that a stopped one holds. */
		alarm(SECONDS_FOR_A_STEP);
		if (!starts_on_input) {
			step();
		} else if (!step_to_new_place(output[0], stride > 0 ? stride : 1)) {
			answer("end\n");
			break;
		}
		alarm(0);

		if (strcmp(line, "skip\n") != 0)
			update_core(arguments[1]);

		/* A 32-bit VM's code calls C all the time, to learn its thread. That makes no Java frame. */
		if (!is_in_library(place.pc)) {
			calls = call_depth;
			links = count_links();
		}
		snprintf(line, sizeof line, "%ld 0x%" PRIx64 " %ld %d\n", step_count, place.pc, calls, links);
		answer(line);
	}
	end_recording();
	end_child();
	return 0;
}

#else

int main(void)
{
	errx(77, "stepping needs x86-64 or aarch64");
}

#endif
