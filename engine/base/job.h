/* Progress and cancellation of long work, and its spreading over threads. Every `job` argument may be NULL. */
#ifndef CW_BASE_JOB_H
#define CW_BASE_JOB_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/fault.h"

/* Starts as `{0}`. The worker writes the progress; any thread may read it, or set `cancel`. */
struct cw_job {
	atomic_bool cancel;
	_Atomic(const char *) stage; /* static text such as "counting objects"; NULL until long work begins */
	atomic_uint_fast64_t done, total;
};

/* Begins a stage of `total` units, of which cw_job_advance adds some as done. `stage` is static text. */
void cw_job_stage(struct cw_job *job, const char *stage, uint64_t total);
void cw_job_advance(struct cw_job *job, uint64_t amount);
bool cw_job_cancelled(const struct cw_job *job);
/* False, with CW_CANCELLED in `error`, once the job is cancelled. */
bool cw_job_goes_on(const struct cw_job *job, struct cw_error *error);

/*
 * Calls work(context, worker, index) for each index below `count`, on up to `workers` threads, the caller's among
 * them. Indexes are handed out in rising order. `worker` is below `workers`, for per-thread state.
 * False if the job was cancelled first.
 */
typedef void cw_work(void *context, unsigned worker, size_t index);
bool cw_parallel(unsigned workers, size_t count, cw_work *work, void *context, struct cw_job *job);

/* pthread_create for a thread that leaves signals from outside to its parent. `attributes` may be NULL. */
int cw_start_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument);

/* The number of processors that this process may use. */
unsigned cw_processor_count(void);

#endif
