/*
 * measure [OPTION...] COMMAND...: prints the least wall time of its runs in seconds, and the peak private memory in
 * bytes; or "stopped" or "failed".
 *
 *   -n RUNS     how many
 *   -t SECONDS  stops a run after that long
 *   -e FILE     evicts FILE from the page cache before each run
 *   -b SHELL    runs that shell command before each run
 *   -s          times a browser in a 200x60 terminal, up to its first whole screen
 *   -k          times one key press in that browser, to the last byte that it draws, once its background work is done
 *   -o KEYS     opens the screen for that with these keys, and not a list of objects
 *   -w TEXT     which has come when this is drawn
 *   -p KEYS     presses these in turn, and not page down; each must change the screen
 *   -u TEXT     opens that screen, presses those keys at once, and times the work until this is drawn
 *   -q SECONDS  presses those keys at once, and q after that long, and times the end of the process
 */
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum mode { BATCH, SCREEN, KEY, WORK, QUIT };

struct run {
	pid_t child;
	int terminal;
	bool watches_memory; /* looking costs time, so it has a run of its own */
	long peak;
	double deadline, last_read;
};

/* Each of these presses moves the selection a screen on, so that every pane is drawn anew. */
static struct {
	const char *opening, *wanted, *presses, *outcome;
	double delay;
} script = {":objects Zoo$Order\r", "instances", "\006"};

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static _Noreturn void give_up(const struct run *run, const char *verdict)
{
	if (run->child > 0)
		kill(run->child, SIGKILL);
	printf("%s 0\n", verdict);
	exit(0);
}

static void note_memory(struct run *run)
{
	char line[128];
	snprintf(line, sizeof line, "/proc/%d/status", run->child);
	FILE *status = fopen(line, "r");
	while (status && fgets(line, sizeof line, status)) {
		long bytes = strncmp(line, "RssAnon:", 8) == 0 ? 1024 * strtol(line + 8, NULL, 10) : 0;
		run->peak = bytes > run->peak ? bytes : run->peak;
	}
	if (status)
		fclose(status);
}

static bool becomes_readable(struct run *run, int descriptor, double seconds)
{
	for (double end = now() + seconds; now() < end;) {
		if (run->watches_memory)
			note_memory(run);
		if (poll(&(struct pollfd){descriptor, POLLIN}, 1, run->watches_memory ? 1 : 20) > 0)
			return true;
		if (now() > run->deadline)
			give_up(run, "stopped");
	}
	return false;
}

/* Reads until `wanted` has been drawn; or with none, until the terminal has been quiet for that long. */
static void read_screen(struct run *run, const char *wanted, double quiet)
{
	char bytes[1 << 16];
	size_t length = 0;
	while (becomes_readable(run, run->terminal, wanted ? 1e9 : quiet)) {
		ssize_t count = read(run->terminal, bytes + length, sizeof bytes - length);
		if (count <= 0)
			give_up(run, "failed");
		length += (size_t)count;
		run->last_read = now();
		if (wanted && memmem(bytes, length, wanted, strlen(wanted)))
			return;
		length = length > sizeof bytes / 2 ? 0 : length;
	}
}

static void type(const struct run *run, const char *keys)
{
	if (write(run->terminal, keys, strlen(keys)) < 0)
		give_up(run, "failed");
}

static double time_key(struct run *run)
{
	enum { PRESSES = 40 };
	double total = 0;
	unsigned drawn = 0;
	type(run, script.opening);
	read_screen(run, script.wanted, 0);
	read_screen(run, NULL, 2);
	for (size_t i = 0; i < PRESSES; i++) {
		double start = now();
		type(run, (char[]){script.presses[i % strlen(script.presses)], '\0'});
		/* At the end of a short list a key changes nothing, and nothing is drawn. */
		if (!becomes_readable(run, run->terminal, 1))
			continue;
		read_screen(run, NULL, 0.05);
		total += run->last_read - start;
		drawn++;
	}
	if (!drawn)
		give_up(run, "failed");
	return total / drawn;
}

static double time_work(struct run *run)
{
	type(run, script.opening);
	read_screen(run, script.wanted, 0);
	read_screen(run, NULL, 0.7);

	double start = now();
	type(run, script.presses);
	read_screen(run, script.outcome, 0);
	return now() - start;
}

static double time_quit(struct run *run)
{
	char bytes[1 << 16];
	type(run, script.presses);
	for (double end = now() + script.delay; becomes_readable(run, run->terminal, end - now());)
		if (read(run->terminal, bytes, sizeof bytes) <= 0)
			give_up(run, "failed");

	double start = now();
	type(run, "q");
	while (becomes_readable(run, run->terminal, 1e9) && read(run->terminal, bytes, sizeof bytes) > 0)
		continue;
	waitid(P_PID, run->child, &(siginfo_t){0}, WEXITED | WNOWAIT);
	return now() - start;
}

static double time_browser(struct run *run, char **command, enum mode mode)
{
	double start = now();
	run->child = forkpty(&run->terminal, NULL, NULL, &(struct winsize){.ws_row = 60, .ws_col = 200});
	if (!run->child) {
		setenv("TERM", "xterm-256color", true);
		execvp(command[0], command);
		_exit(1);
	}
	/* The summary's last part. */
	read_screen(run, "Runtime", 0);
	static double (*const timers[])(struct run *) = {[KEY] = time_key, [WORK] = time_work, [QUIT] = time_quit};
	double seconds = mode == SCREEN ? now() - start : timers[mode](run);
	kill(run->child, SIGKILL);
	waitpid(run->child, NULL, 0);
	close(run->terminal);
	return seconds;
}

static double time_batch(struct run *run, char **command)
{
	double start = now();
	run->child = fork();
	if (!run->child) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		dup2(STDOUT_FILENO, STDERR_FILENO);
		execvp(command[0], command);
		_exit(1);
	}
	int handle = (int)syscall(SYS_pidfd_open, run->child, 0), status;
	becomes_readable(run, handle, handle < 0 ? 0 : 1e9);
	waitpid(run->child, &status, 0);
	close(handle);
	if (status)
		give_up(&(struct run){0}, "failed");
	return now() - start;
}

static void evict(const char *path)
{
	int descriptor = open(path, O_RDONLY);
	fdatasync(descriptor);
	posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
	close(descriptor);
}

int main(int count, char **arguments)
{
	enum mode mode = BATCH;
	long runs = 1, patience = 300, peak = 0;
	const char *evicted = NULL, *before = NULL;
	for (int option; (option = getopt(count, arguments, "+n:e:b:t:sko:w:p:u:q:")) != -1;) {
		if (option == 'n' || option == 't')
			*(option == 'n' ? &runs : &patience) = strtol(optarg, NULL, 10);
		else if (option == 'e' || option == 'b')
			*(option == 'e' ? &evicted : &before) = optarg;
		else if (option == 'o' || option == 'w')
			*(option == 'o' ? &script.opening : &script.wanted) = optarg;
		else if (option == 'p')
			script.presses = optarg;
		else if (option == 'u')
			script.outcome = optarg;
		else if (option == 'q')
			script.delay = strtod(optarg, NULL);
		else
			mode = option == 's' ? SCREEN : KEY;
	}
	if (script.outcome || script.delay > 0)
		mode = script.outcome ? WORK : QUIT;

	double least = 1e9;
	for (long i = 0; i < runs && optind < count; i++) {
		if (evicted)
			evict(evicted);
		if (before)
			time_batch(&(struct run){.deadline = now() + (double)patience},
				   (char *[]){"sh", "-c", (char *)before, NULL});
		struct run run = {.watches_memory = !i, .deadline = now() + (double)patience};
		double seconds =
			mode ? time_browser(&run, arguments + optind, mode) : time_batch(&run, arguments + optind);
		least = seconds < least ? seconds : least;
		peak = run.peak > peak ? run.peak : peak;
	}
	printf("%.6f %ld\n", least, peak);
	return 0;
}
