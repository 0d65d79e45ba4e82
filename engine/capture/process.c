#include "capture/process.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/files.h"
#include "base/scope.h"

int cw_proc_open(pid_t thread, const char *name)
{
	CW_SCOPED_MEMORY char *path = cw_new_string("/proc/%d/%s", thread, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

bool cw_proc_read(pid_t thread, const char *name, struct cw_text *text)
{
	CW_SCOPED_DESCRIPTOR int descriptor = cw_proc_open(thread, name);
	cw_text_truncate(text, 0);
	if (descriptor < 0)
		return false;

	char bytes[1 << 14];
	ssize_t length;
	while ((length = read(descriptor, bytes, sizeof bytes)) > 0)
		cw_text_add_bytes(text, bytes, length);
	return length == 0;
}

uint64_t cw_status_number(const struct cw_text *status, const char *label, int base)
{
	const char *line = strstr(cw_text_string(status), label);
	return line ? strtoull(line + strlen(label), NULL, base) : 0;
}

void cw_list_tasks(pid_t pid, cw_thread_ids *ids)
{
	CW_SCOPED_MEMORY char *path = cw_new_string("/proc/%d/task", pid);
	DIR *listing = opendir(path);
	ids->count = 0;
	if (!listing)
		return;

	for (const struct dirent *entry; (entry = readdir(listing));)
		if (entry->d_name[0] != '.')
			CW_PUSH(ids, (pid_t)strtol(entry->d_name, NULL, 10));
	closedir(listing);
}

struct cw_task_state cw_task_state(pid_t pid, pid_t thread)
{
	/* The fields, by their numbers in proc(5). */
	enum { PARENT = 4, GROUP, SESSION, FLAGS = 9, USER_TIME = 14, SYSTEM_TIME, NICE = 19, PENDING = 31, BLOCKED };
	CW_SCOPED(cw_text_deinit) struct cw_text line = {0};
	CW_SCOPED_MEMORY char *name = cw_new_string("task/%d/stat", thread);
	struct cw_task_state state = {0};

	/* The name may hold anything, parentheses too. */
	const char *name_start = cw_proc_read(pid, name, &line) ? strchr(cw_text_string(&line), '(') : NULL;
	char *rest = name_start ? strrchr(name_start, ')') : NULL;
	if (!rest || strlen(rest) < strlen(") S"))
		return state;
	snprintf(state.name, sizeof state.name, "%.*s", (int)(rest - name_start - 1), name_start + 1);
	state.state = rest[2];
	rest += strlen(") S");

	uint64_t fields[BLOCKED + 1], tick = 1000000000 / sysconf(_SC_CLK_TCK);
	for (unsigned i = PARENT; i <= BLOCKED; i++)
		fields[i] = strtoull(rest, &rest, 10);

	state.parent = (int64_t)fields[PARENT];
	state.group = (int64_t)fields[GROUP];
	state.session = (int64_t)fields[SESSION];
	state.nice = (int64_t)fields[NICE];
	state.flags = fields[FLAGS];
	state.user_time = fields[USER_TIME] * tick;
	state.system_time = fields[SYSTEM_TIME] * tick;
	state.pending_signals = fields[PENDING];
	state.blocked_signals = fields[BLOCKED];
	return state;
}

bool cw_task_has_ended(const struct cw_task_state *state)
{
	return !state->state || state->state == 'Z' || state->state == 'X';
}

uint64_t cw_task_processor_time(pid_t thread, const struct cw_task_state *state)
{
	/* The scheduler's figure is the finer, but not every kernel keeps it. */
	CW_SCOPED(cw_text_deinit) struct cw_text line = {0};
	uint64_t exact = cw_proc_read(thread, "schedstat", &line) ? strtoull(cw_text_string(&line), NULL, 10) : 0;
	return exact ? exact : state->user_time + state->system_time;
}

/* The line has an id for each namespace that the thread is in, the innermost last. */
static pid_t innermost_id(pid_t thread)
{
	static const char label[] = "\nNSpid:";
	CW_SCOPED(cw_text_deinit) struct cw_text status = {0};
	char *rest = cw_proc_read(thread, "status", &status) ? strstr(cw_text_string(&status), label) : NULL;
	if (!rest)
		return thread;

	pid_t id = thread;
	for (rest += strlen(label); *rest == '\t';)
		id = (pid_t)strtol(rest + 1, &rest, 10);
	return id;
}

pid_t cw_task_own_id(const struct cw_process *process, pid_t thread)
{
	return process->is_in_namespace ? innermost_id(thread) : thread;
}

static pid_t find_living_thread(pid_t pid)
{
	CW_SCOPED_MEMORY cw_thread_ids ids = {0};
	cw_list_tasks(pid, &ids);
	CW_EACH (id, &ids) {
		struct cw_task_state state = cw_task_state(pid, *id);
		if (!cw_task_has_ended(&state))
			return *id;
	}
	return 0;
}

static bool identify(struct cw_process *process, pid_t pid, struct cw_error *error)
{
	enum { KERNEL_THREAD = 0x00200000 }; /* PF_KTHREAD of include/linux/sched.h */
	CW_SCOPED(cw_text_deinit) struct cw_text status = {0};
	if (!cw_proc_read(pid, "status", &status))
		return cw_explain_refusal(pid, pid, errno, error);

	process->pid = (pid_t)cw_status_number(&status, "\nTgid:", 10);
	process->uid = cw_status_number(&status, "\nUid:", 10);
	process->gid = cw_status_number(&status, "\nGid:", 10);
	process->state = cw_task_state(process->pid, process->pid);
	process->witness = find_living_thread(process->pid);
	process->own_pid = innermost_id(process->pid);

	CW_SCOPED_MEMORY char *namespace = cw_new_string("/proc/%d/ns/pid", process->witness);
	process->is_in_namespace = !cw_is_same_file(namespace, "/proc/self/ns/pid");

	if (process->pid == getpid())
		return cw_error_set(error, CW_FAILED, "process %d is corewalk itself", pid);
	if (process->state.flags & KERNEL_THREAD)
		return cw_error_set(error, CW_FAILED, "%d is a thread of the kernel, which has no memory of its own",
				    pid);
	if (!process->witness)
		return cw_error_set(error, CW_FAILED, "process %d has ended, and its memory is gone", pid);
	return true;
}

/* A 64-bit kernel runs 32-bit programs too. Both forms of the header agree up to the entry point. */
static bool read_kind_of_program(struct cw_process *process)
{
	CW_SCOPED_DESCRIPTOR int program = cw_proc_open(process->witness, "exe");
	union {
		Elf64_Ehdr wide;
		Elf32_Ehdr narrow;
	} header;
	if (program < 0 || read(program, &header, sizeof header) != sizeof header)
		return false;

	bool is_wide = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
	process->word_size = is_wide ? 8 : 4;
	process->machine = header.wide.e_machine;
	process->elf_flags = is_wide ? header.wide.e_flags : header.narrow.e_flags;
	return true;
}

static void find_root(struct cw_process *process)
{
	CW_SCOPED_MEMORY char *root = cw_new_string("/proc/%d/root", process->witness);
	CW_SCOPED_MEMORY char *mounts = cw_new_string("/proc/%d/ns/mnt", process->witness);
	process->sees_other_files = !cw_is_same_file(root, "/") || !cw_is_same_file(mounts, "/proc/self/ns/mnt");

	bool has_root = readlink(root, process->root, sizeof process->root - 1) > 0;
	if (!has_root || strcmp(process->root, "/") == 0)
		*process->root = '\0';
}

bool cw_process_init(struct cw_process *process, pid_t pid, struct cw_error *error)
{
	*process = (struct cw_process){0};
	if (!identify(process, pid, error))
		return false;
	if (!read_kind_of_program(process) || !cw_proc_read(process->witness, "auxv", &process->auxv))
		return cw_explain_refusal(process->pid, process->witness, errno, error);
	if (process->word_size > sizeof(void *))
		return cw_error_set(error, CW_FAILED, "process %d has 64 bits, and this corewalk only 32", pid);

	cw_proc_read(process->witness, "cmdline", &process->arguments);
	find_root(process);
	return true;
}

void cw_process_deinit(struct cw_process *process)
{
	cw_text_deinit(&process->auxv);
	cw_text_deinit(&process->arguments);
}
