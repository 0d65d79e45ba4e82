/*
 * Holds every thread of a process still.
 *
 * Nothing here leaves a state that only we could undo: no signal is sent, and no stop is waited for, since wait()
 * would take from the kernel its record of a signal that a thread was about to get. So if the calling thread ends, by
 * SIGKILL too, the kernel lets the process go on with all its signals.
 */
#ifndef CW_CAPTURE_PAUSE_H
#define CW_CAPTURE_PAUSE_H

#include "base/job.h"
#include "capture/process.h"

struct cw_paused_thread {
	pid_t id;
	enum { CW_TASK_STOPPING, CW_TASK_STOPPED, CW_TASK_ENDED, CW_TASK_STUCK } state;
	int signal; /* that it was about to get, or 0 */
};

/* Starts as `{0}`. */
struct cw_pause {
	CW_VECTOR(struct cw_paused_thread) threads; /* by id */
	uint64_t began, nanoseconds;
};

/*
 * Both are for one thread, which must end soon after: only that releases a thread that was stuck in the kernel, and
 * one that has ended. cw_pause_end is due whatever cw_pause_begin returns.
 */
bool cw_pause_begin(struct cw_pause *pause, const struct cw_process *process, struct cw_job *job,
		    struct cw_error *error);
void cw_pause_end(struct cw_pause *pause);

/* The size of the register set with that note's type, which is put in `bytes`; 0 if the thread has none. */
size_t cw_read_register_set(pid_t thread, unsigned type, void *bytes, size_t room);

#endif
