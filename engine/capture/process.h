/* What /proc says of a running process and its threads; proc(5) has the formats. */
#ifndef CW_CAPTURE_PROCESS_H
#define CW_CAPTURE_PROCESS_H

#include <limits.h>
#include <sys/types.h>

#include "base/alloc.h"
#include "base/fault.h"
#include "base/text.h"

/* A thread's line in `stat`. Times are in nanoseconds. */
struct cw_task_state {
	char name[16];
	char state; /* R, S, D, Z and so on; 0 if it is gone */
	int64_t parent, group, session, nice;
	uint64_t flags, user_time, system_time, pending_signals, blocked_signals;
};

struct cw_process {
	pid_t pid;
	pid_t witness; /* a living thread. The first may have ended, and its folder is then empty */
	pid_t own_pid; /* as it knows itself, which differs in a container */
	bool is_in_namespace;
	uid_t uid;
	gid_t gid;
	struct cw_task_state state;

	unsigned word_size, machine, elf_flags;
	struct cw_text auxv, arguments;
	char root[PATH_MAX];   /* its root folder, where that is not the top of its file system; else "" */
	bool sees_other_files; /* than we do */
};

/* `pid` may name any of its threads. Deinit it whatever this returns. */
bool cw_process_init(struct cw_process *process, pid_t pid, struct cw_error *error);
void cw_process_deinit(struct cw_process *process);

/* Of /proc/TID/NAME; -1 with errno set on failure. */
int cw_proc_open(pid_t thread, const char *name);
/* Replaces `text` with the file; false with errno set on failure. */
bool cw_proc_read(pid_t thread, const char *name, struct cw_text *text);
/* The number after a label such as "\nTracerPid:" in the text of `status`; 0 if there is none. */
uint64_t cw_status_number(const struct cw_text *status, const char *label, int base);

typedef CW_VECTOR(pid_t) cw_thread_ids;
void cw_list_tasks(pid_t pid, cw_thread_ids *ids);
struct cw_task_state cw_task_state(pid_t pid, pid_t thread);
bool cw_task_has_ended(const struct cw_task_state *state);
uint64_t cw_task_processor_time(pid_t thread, const struct cw_task_state *state);
/* The id by which the process itself knows the thread. */
pid_t cw_task_own_id(const struct cw_process *process, pid_t thread);

/* refusal.c: says why the kernel answered `problem` when we asked to trace or read the thread. Returns false. */
bool cw_explain_refusal(pid_t pid, pid_t thread, int problem, struct cw_error *error);

#endif
