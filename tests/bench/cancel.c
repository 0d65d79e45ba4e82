/*
 * cancel CORE COMMAND: runs the command once, and then again in new sessions, cancelling it at moments spread over that
 * time. It prints the longest wait for it to stop, in seconds, and then what it was doing. It empties the cache.
 */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "dump/cache.h"
#include "pages/command.h"

enum { MOMENTS = 8 };

struct trial {
	struct cw_job job;
	double delay, cancelled_at;
	const char *stage;
	clockid_t clock;
};

static double now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *cancel_later(void *argument)
{
	struct trial *trial = argument;
	for (double end = now(trial->clock) + trial->delay; now(trial->clock) < end && !trial->job.cancel;)
		usleep(1000);

	trial->stage = trial->job.stage;
	trial->cancelled_at = now(trial->clock);
	trial->job.cancel = true;
	return NULL;
}

/* Returns how long the command ran, and leaves in `delay` how much of that was after the cancel. */
static double run(const char *core, const char *command, struct trial *trial)
{
	cw_cache_trim(0);
	struct cw_error error = {0};
	struct cw_session *session = cw_open(core, NULL, &error);
	pthread_t canceller;
	if (!session || pthread_create(&canceller, NULL, cancel_later, trial) != 0)
		exit(1);

	double start = now(trial->clock);
	struct cw_page *page = cw_command_run(session, command, false, &trial->job, &error);
	double end = now(trial->clock);
	if (!page && error.status != CW_CANCELLED)
		exit(1);

	trial->job.cancel = true;
	pthread_join(canceller, NULL);
	trial->delay = end - trial->cancelled_at;
	if (page)
		cw_page_destroy(page);
	cw_close(session);
	return end - start;
}

int main(int count, char **arguments)
{
	if (count != 3)
		return 2;

	/* On a busy machine, only processor time means anything. */
	clockid_t clock = getenv("PROCESSOR_TIME") ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC;
	double whole = run(arguments[1], arguments[2], &(struct trial){.delay = 1e9, .clock = clock}), longest = 0;
	const char *stage = NULL;
	for (int i = 0; i < MOMENTS; i++) {
		struct trial trial = {.delay = whole * (i + 0.5) / MOMENTS, .clock = clock};
		run(arguments[1], arguments[2], &trial);
		stage = trial.delay > longest ? trial.stage : stage;
		longest = CW_MAX(longest, trial.delay);
	}
	printf("%.6f %s\n", longest, stage ? stage : "starting");
	return 0;
}
