#include "capture/pause.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "base/scope.h"

enum { NANOSECONDS = 1000000000 };

static int by_id(const void *left, const void *right)
{
	const struct cw_paused_thread *a = left, *b = right;
	return CW_ORDER(a->id, b->id);
}

static bool ask_to_stop(struct cw_pause *pause, pid_t pid, pid_t id, struct cw_error *error)
{
	struct cw_paused_thread thread = {id, CW_TASK_STOPPING};
	if (ptrace(PTRACE_SEIZE, id, NULL, NULL) == 0) {
		pause->began = pause->began ? pause->began : cw_nanoseconds_now();
		ptrace(PTRACE_INTERRUPT, id, NULL, NULL);
	} else {
		/* A thread that is ending is refused as one that we may not trace is. */
		enum { IS_EXITING = 4 }; /* PF_EXITING of include/linux/sched.h */
		int problem = errno;
		struct cw_task_state state = cw_task_state(pid, id);
		if (problem != ESRCH && !cw_task_has_ended(&state) && !(state.flags & IS_EXITING))
			return cw_explain_refusal(pid, id, problem, error);
		thread.state = CW_TASK_ENDED;
	}

	CW_PUSH(&pause->threads, thread);
	return true;
}

static bool ask_new_threads(struct cw_pause *pause, pid_t pid, struct cw_error *error)
{
	CW_SCOPED_MEMORY cw_thread_ids ids = {0};
	cw_list_tasks(pid, &ids);

	size_t known = pause->threads.count;
	CW_EACH (id, &ids) {
		struct cw_paused_thread key = {*id};
		bool is_known = known && bsearch(&key, pause->threads.items, known, sizeof key, by_id);
		if (!is_known && !ask_to_stop(pause, pid, *id, error))
			return false;
	}

	cw_sort(pause->threads.items, pause->threads.count, sizeof *pause->threads.items, by_id);
	return true;
}

/* The kernel answers only for a thread that has stopped. */
static void see_if_stopped(struct cw_paused_thread *thread)
{
	siginfo_t why;
	if (ptrace(PTRACE_GETSIGINFO, thread->id, NULL, &why) != 0)
		return;

	bool is_for_signal = why.si_code >> 8 != PTRACE_EVENT_STOP;
	thread->signal = is_for_signal ? why.si_signo : 0;
	thread->state = CW_TASK_STOPPED;
}

/* One that waits for a disk or is frozen runs none of its own code before it stops, so we can go on without it. */
static void see_if_lost(struct cw_paused_thread *thread, pid_t pid, uint64_t waited)
{
	enum { SECONDS_FOR_BLOCKED = 1, SECONDS_FOR_ANY = 10 };
	struct cw_task_state state = cw_task_state(pid, thread->id);
	uint64_t patience = state.state == 'D' ? SECONDS_FOR_BLOCKED : SECONDS_FOR_ANY;

	if (cw_task_has_ended(&state))
		thread->state = CW_TASK_ENDED;
	else if (waited / NANOSECONDS >= patience)
		thread->state = CW_TASK_STUCK;
}

static void await_stops(struct cw_pause *pause, pid_t pid, const struct cw_job *job)
{
	enum { MICROSECONDS_BETWEEN_LOOKS = 100 };
	uint64_t start = cw_nanoseconds_now();

	CW_EACH (thread, &pause->threads) {
		while (thread->state == CW_TASK_STOPPING && !cw_job_cancelled(job)) {
			see_if_stopped(thread);
			if (thread->state == CW_TASK_STOPPING)
				see_if_lost(thread, pid, cw_nanoseconds_now() - start);
			if (thread->state == CW_TASK_STOPPING)
				usleep(MICROSECONDS_BETWEEN_LOOKS);
		}
	}
}

bool cw_pause_begin(struct cw_pause *pause, const struct cw_process *process, struct cw_job *job,
		    struct cw_error *error)
{
	/* Only a running thread starts another, so all are caught once a list made after the last stop has no new one.
	 */
	size_t known;
	do {
		known = pause->threads.count;
		if (!ask_new_threads(pause, process->pid, error))
			return false;
		await_stops(pause, process->pid, job);
	} while (pause->threads.count > known && !cw_job_cancelled(job));

	return cw_job_goes_on(job, error);
}

void cw_pause_end(struct cw_pause *pause)
{
	CW_EACH (thread, &pause->threads) {
		if (thread->state != CW_TASK_STOPPED && thread->state != CW_TASK_ENDED)
			see_if_stopped(thread);
		if (thread->state == CW_TASK_STOPPED)
			ptrace(PTRACE_DETACH, thread->id, NULL, (void *)(intptr_t)thread->signal);
	}

	pause->nanoseconds = pause->began ? cw_nanoseconds_now() - pause->began : 0;
	CW_VECTOR_DEINIT(&pause->threads);
}

size_t cw_read_register_set(pid_t thread, unsigned type, void *bytes, size_t room)
{
	struct iovec set = {bytes, room};
	return ptrace(PTRACE_GETREGSET, thread, (void *)(uintptr_t)type, &set) == 0 ? set.iov_len : 0;
}
