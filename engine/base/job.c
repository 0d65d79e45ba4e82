#include "base/job.h"

#include <sched.h>
#include <signal.h>

#include "base/alloc.h"
#include "base/limits.h"

void cw_job_stage(struct cw_job *job, const char *stage, uint64_t total)
{
	if (!job)
		return;
	job->done = 0;
	job->total = total;
	job->stage = stage;
}

void cw_job_advance(struct cw_job *job, uint64_t amount)
{
	if (job)
		atomic_fetch_add_explicit(&job->done, amount, memory_order_relaxed);
}

bool cw_job_cancelled(const struct cw_job *job)
{
	return job && atomic_load_explicit(&job->cancel, memory_order_relaxed);
}

bool cw_job_goes_on(const struct cw_job *job, struct cw_error *error)
{
	return !cw_job_cancelled(job) || cw_error_set(error, CW_CANCELLED, "cancelled");
}

struct shared_work {
	cw_work *work;
	void *context;
	struct cw_job *job;
	size_t count;
	atomic_size_t next;
};

struct worker {
	struct shared_work *shared;
	unsigned number;
	pthread_t thread;
};

static void *take_work(void *argument)
{
	struct worker *worker = argument;
	struct shared_work *shared = worker->shared;
	while (!cw_job_cancelled(shared->job)) {
		size_t index = atomic_fetch_add(&shared->next, 1);
		if (index >= shared->count)
			break;
		shared->work(shared->context, worker->number, index);
	}
	return NULL;
}

int cw_start_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
	/* Those two are raised by the thread itself, and blocking them would end the process. */
	sigset_t blocked, before;
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);

	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	int problem = pthread_create(thread, attributes, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return problem;
}

/*
 * The scheduler may leave a new thread beside its busy parent for many milliseconds, which is as long as most jobs
 * last. So each is born on another processor, and then set free.
 */
static bool start_worker(struct worker *worker)
{
	cpu_set_t allowed, elsewhere;
	int here = sched_getcpu();
	bool can_move = here >= 0 && sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) > 1;

	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	if (can_move) {
		elsewhere = allowed;
		CPU_CLR(here, &elsewhere);
		pthread_attr_setaffinity_np(&attributes, sizeof elsewhere, &elsewhere);
	}

	bool started = cw_start_thread(&worker->thread, &attributes, take_work, worker) == 0;
	pthread_attr_destroy(&attributes);
	if (started && can_move)
		pthread_setaffinity_np(worker->thread, sizeof allowed, &allowed);
	return started;
}

bool cw_parallel(unsigned workers, size_t count, cw_work *work, void *context, struct cw_job *job)
{
	struct shared_work shared = {.work = work, .context = context, .job = job, .count = count};
	size_t wanted = CW_MAX(CW_MIN(workers, count), 1);
	struct worker *crew = cw_alloc(wanted, sizeof *crew);
	for (unsigned i = 0; i < wanted; i++)
		crew[i] = (struct worker){.shared = &shared, .number = i};

	size_t started = 1;
	while (started < wanted && start_worker(&crew[started]))
		started++;

	take_work(&crew[0]);
	for (size_t i = 1; i < started; i++)
		pthread_join(crew[i].thread, NULL);
	free(crew);
	return !cw_job_cancelled(job);
}

unsigned cw_processor_count(void)
{
	cpu_set_t allowed;
	if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
		return 1;
	return CW_MIN(CPU_COUNT(&allowed), CW_LIMIT_WORKERS);
}
