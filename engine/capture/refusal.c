/* Which permission is missing. The kernel's tests are listed under "Ptrace access mode checking" in ptrace(2). */
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "capture/process.h"

#define AS_ROOT "as root with CAP_SYS_PTRACE (in a container: --cap-add SYS_PTRACE)"

static int yama_scope(void)
{
	CW_SCOPED_DESCRIPTOR int setting = open("/proc/sys/kernel/yama/ptrace_scope", O_RDONLY | O_CLOEXEC);
	char digit;
	return setting >= 0 && read(setting, &digit, 1) == 1 ? digit - '0' : 0;
}

/* The real, effective and saved ids must all be ours. */
static bool has_only_id(const struct cw_text *status, const char *label, uint64_t id)
{
	char *rest = strstr(cw_text_string(status), label);
	if (!rest)
		return false;

	rest += strlen(label);
	for (int i = 0; i < 3; i++)
		if (strtoull(rest, &rest, 10) != id)
			return false;
	return true;
}

/* The kernel gives root the files of a process that is not dumpable. */
static bool is_dumpable(pid_t thread)
{
	CW_SCOPED_MEMORY char *path = cw_new_string("/proc/%d/mem", thread);
	struct stat status;
	return stat(path, &status) != 0 || status.st_uid == geteuid();
}

/* What stops someone who lacks CAP_SYS_PTRACE; to be freed, and NULL if nothing that we can see. */
static char *obstacle_to_a_user(pid_t thread, const struct cw_text *theirs, const struct cw_text *ours)
{
	unsigned uid = cw_status_number(theirs, "\nUid:", 10), gid = cw_status_number(theirs, "\nGid:", 10);
	if (!has_only_id(theirs, "\nUid:", getuid()) || !has_only_id(theirs, "\nGid:", getgid()))
		return cw_new_string("it runs as user %u in group %u, and corewalk as %u in %u; run corewalk as "
				     "that user and group, or " AS_ROOT,
				     uid, gid, getuid(), getgid());
	if (cw_status_number(theirs, "\nCapPrm:", 16) & ~cw_status_number(ours, "\nCapPrm:", 16))
		return cw_copy("it has capabilities that corewalk lacks; run corewalk " AS_ROOT);
	if (!is_dumpable(thread))
		return cw_copy("it is not dumpable, as after setuid, setcap or PR_SET_DUMPABLE; run corewalk " AS_ROOT);
	if (yama_scope())
		return cw_new_string("kernel.yama.ptrace_scope is %d; set it to 0, or run corewalk " AS_ROOT,
				     yama_scope());
	return NULL;
}

static char *find_obstacle(pid_t thread, int problem)
{
	enum { YAMA_FORBIDS_ALL = 3, SECCOMP_FILTERS = 2 };
	CW_SCOPED(cw_text_deinit) struct cw_text theirs = {0}, ours = {0};
	cw_proc_read(thread, "status", &theirs);
	cw_proc_read(getpid(), "status", &ours);

	int tracer = (int)cw_status_number(&theirs, "\nTracerPid:", 10);
	if (tracer)
		return cw_new_string("%d (%s) is tracing it, and only one may at a time", tracer,
				     cw_task_state(tracer, tracer).name);
	if (yama_scope() == YAMA_FORBIDS_ALL)
		return cw_copy("kernel.yama.ptrace_scope is 3, which forbids all tracing until the machine restarts");

	bool may_trace_any = cw_status_number(&ours, "\nCapEff:", 16) >> CAP_SYS_PTRACE & 1;
	char *obstacle = may_trace_any ? NULL : obstacle_to_a_user(thread, &theirs, &ours);
	if (obstacle)
		return obstacle;

	if (problem == EACCES && !is_dumpable(thread))
		return cw_copy("its files in /proc are another user's, and corewalk lacks CAP_DAC_READ_SEARCH");
	if (problem != EACCES && cw_status_number(&ours, "\nSeccomp:", 10) == SECCOMP_FILTERS)
		return cw_copy("corewalk runs under a seccomp filter, which probably forbids ptrace (in a container: "
			       "--cap-add SYS_PTRACE)");
	return cw_new_string("%s, probably from AppArmor or SELinux, or because it is outside our user namespace",
			     strerror(problem));
}

bool cw_explain_refusal(pid_t pid, pid_t thread, int problem, struct cw_error *error)
{
	if (access("/proc/self/status", F_OK) != 0)
		return cw_error_set(error, CW_FAILED, "a capture needs /proc, which is not mounted here");
	if (problem == ENOENT || problem == ESRCH)
		return cw_error_set(error, CW_FAILED, "there is no process %d, or none that this user may see", pid);
	if (problem != EPERM && problem != EACCES && problem != ENOSYS)
		return cw_error_set(error, CW_FAILED, "cannot capture process %d: %s", pid, strerror(problem));

	CW_SCOPED_MEMORY char *obstacle = find_obstacle(thread, problem);
	return cw_error_set(error, CW_FAILED, "cannot capture process %d: %s", pid, obstacle);
}
