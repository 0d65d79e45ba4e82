/* The native side of Scatter.java. An emulator interrupts a thread only at a branch, so each is stepped on from there.
 */
#include <dirent.h>
#include <jni.h>
#include <jvmti.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_THREADS = 512, MOST_STEPS = 64 };
enum { BY_BREAKPOINT = 1 }; /* TRAP_BRKPT, of si_code */

JNIEXPORT jobject JNICALL Java_Scatter_echo(JNIEnv *env, jclass class, jobject object);
JNIEXPORT void JNICALL Java_Scatter_suspend(JNIEnv *env, jclass class, jobject thread);
JNIEXPORT void JNICALL Java_Scatter_scatter(JNIEnv *env, jclass class, jint seed);

JNIEXPORT jobject JNICALL Java_Scatter_echo(JNIEnv *env, jclass class, jobject object)
{
	(void)env, (void)class;
	return object;
}

JNIEXPORT void JNICALL Java_Scatter_suspend(JNIEnv *env, jclass class, jobject thread)
{
	static const jvmtiCapabilities wanted = {.can_suspend = 1};
	JavaVM *vm;
	jvmtiEnv *tool;
	(void)class;

	(*env)->GetJavaVM(env, &vm);
	int error = (*vm)->GetEnv(vm, (void **)&tool, JVMTI_VERSION_1_2);
	if (!error)
		error = (*tool)->AddCapabilities(tool, &wanted);
	if (!error)
		error = (*tool)->SuspendThread(tool, thread);
	if (error) {
		fprintf(stderr, "cannot suspend a thread: JVMTI's error %d\n", error);
		_exit(1);
	}
}

static bool has_name(pid_t thread, const char *wanted)
{
	char path[64], name[32] = "";
	snprintf(path, sizeof path, "/proc/%d/comm", thread);

	FILE *file = fopen(path, "r");
	bool is_named = file && fscanf(file, "%31s", name) == 1 && strcmp(name, wanted) == 0;
	if (file)
		fclose(file);
	return is_named;
}

static size_t stop_threads(pid_t process, pid_t *threads)
{
	char path[64];
	size_t count = 0;
	snprintf(path, sizeof path, "/proc/%d/task", process);

	DIR *folder = opendir(path);
	for (const struct dirent *entry; folder && (entry = readdir(folder)) && count < MOST_THREADS;) {
		pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
		if (thread > 0 && !ptrace(PTRACE_SEIZE, thread, 0, 0) && !ptrace(PTRACE_INTERRUPT, thread, 0, 0))
			threads[count++] = thread;
	}
	for (size_t i = 0; i < count; i++)
		waitpid(threads[i], NULL, __WALL);
	return count;
}

static void wake(int number)
{
	(void)number;
}

/* False if it is still running after that long. */
static bool await_stop(pid_t thread, long microseconds)
{
	setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = microseconds}, NULL);
	bool has_stopped = waitpid(thread, NULL, __WALL) == thread;
	setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
	return has_stopped;
}

#ifdef __s390x__
/* The emulator's single steps miss branches here. So the thread runs to a breakpoint a little further on, if it can. */
static void step(pid_t thread, unsigned count)
{
	enum { PC_IN_USER_AREA = 8, BREAKPOINT = 0x0001, LONGEST_RUN = 8 };
	static const uint8_t lengths[] = {2, 4, 4, 6};
	uintptr_t goal = ptrace(PTRACE_PEEKUSER, thread, PC_IN_USER_AREA, 0);
	for (count %= LONGEST_RUN; count; count--)
		goal += lengths[(uint64_t)ptrace(PTRACE_PEEKTEXT, thread, goal, 0) >> 62];

	uint64_t code = ptrace(PTRACE_PEEKTEXT, thread, goal, 0);
	ptrace(PTRACE_POKETEXT, thread, goal, (uint64_t)BREAKPOINT << 48 | (code & UINT64_MAX >> 16));
	ptrace(PTRACE_CONT, thread, 0, 0);
	if (!await_stop(thread, 20000)) {
		ptrace(PTRACE_INTERRUPT, thread, 0, 0);
		waitpid(thread, NULL, __WALL);
	}

	ptrace(PTRACE_POKETEXT, thread, goal, code);
	siginfo_t info = {0};
	ptrace(PTRACE_GETSIGINFO, thread, 0, &info);
	if (info.si_signo == SIGTRAP && info.si_code == BY_BREAKPOINT)
		ptrace(PTRACE_POKEUSER, thread, PC_IN_USER_AREA, goal);
}
#else
/* The signal that stopped it and is the program's own, as HotSpot's traps on POWER are; else 0. */
static intptr_t own_signal(pid_t thread)
{
	siginfo_t info = {0};
	ptrace(PTRACE_GETSIGINFO, thread, 0, &info);
#ifdef __powerpc64__
	if (info.si_code == BY_BREAKPOINT)
		return info.si_signo;
#endif
	return info.si_signo == SIGTRAP ? 0 : info.si_signo;
}

/* A thread that comes to wait for another is left there. */
static void step(pid_t thread, unsigned count)
{
	while (count-- && !ptrace(PTRACE_SINGLESTEP, thread, 0, own_signal(thread)) && await_stop(thread, 300000))
		continue;
}
#endif

JNIEXPORT void JNICALL Java_Scatter_scatter(JNIEnv *env, jclass class, jint seed)
{
	static pid_t threads[MOST_THREADS];
	pid_t process = getpid();
	(void)env, (void)class;

	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	if (fork())
		for (;;)
			pause();

	sleep(3);
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = wake}, NULL);
	srandom(seed);
	size_t count = stop_threads(process, threads);
	for (size_t i = 0; i < count; i++)
		if (has_name(threads[i], "busy"))
			step(threads[i], random() % MOST_STEPS);

	/* Only the launcher's thread goes on, to take the signal. */
	syscall(SYS_tgkill, process, process, SIGABRT);
	ptrace(PTRACE_DETACH, process, 0, 0);
	while (waitpid(-1, NULL, __WALL) > 0)
		continue;
	_exit(0);
}
