#include "cli/progress.h"

#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

static bool finishes_within(struct progress *progress, long milliseconds)
{
	struct timespec until;
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_nsec += milliseconds * 1000000;
	until.tv_sec += until.tv_nsec / 1000000000;
	until.tv_nsec %= 1000000000;
	return sem_timedwait(&progress->finished, &until) == 0;
}

static void *watch(void *argument)
{
	struct progress *progress = argument;
	int widest = 0;
	for (long wait = 300; !finishes_within(progress, wait); wait = 100) {
		const char *stage = progress->job.stage;
		uint64_t done = progress->job.done, total = progress->job.total;
		if (!stage)
			continue;
		char line[80];
		int width =
			total ? snprintf(line, sizeof line, "%s: %.0f%%", stage,
					 100.0 * (double)CW_MIN(done, total) / (double)total)
			      : snprintf(line, sizeof line, "%s: %s", stage, done ? cw_figure_count(done).text : "...");
		widest = CW_MAX(widest, width);
		fprintf(stderr, "\r%-*s", widest, line);
	}
	if (widest)
		fprintf(stderr, "\r%*s\r", widest, "");
	return NULL;
}

struct cw_job *progress_begin(struct progress *progress)
{
	*progress = (struct progress){0};
	sem_init(&progress->finished, 0, 0);
	progress->is_watched = isatty(STDERR_FILENO) && pthread_create(&progress->watcher, NULL, watch, progress) == 0;
	return &progress->job;
}

void progress_end(struct progress *progress)
{
	sem_post(&progress->finished);
	if (progress->is_watched)
		pthread_join(progress->watcher, NULL);
	sem_destroy(&progress->finished);
}
