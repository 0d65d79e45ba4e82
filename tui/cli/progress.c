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

/* Returns its width; 0 if the work has not yet said what it does. */
static int spell_progress(const struct cw_job *job, char *line, size_t size)
{
	const char *stage = job->stage;
	uint64_t done = job->done, total = job->total;
	if (!stage)
		return 0;

	if (total)
		return snprintf(line, size, "%s: %.0f%%", stage, 100.0 * (double)CW_MIN(done, total) / (double)total);
	return snprintf(line, size, "%s: %s", stage, done ? cw_figure_count(done).text : "...");
}

static void *watch(void *argument)
{
	enum { UNNOTICED_MILLISECONDS = 300, UPDATE_MILLISECONDS = 100 };
	struct progress *progress = argument;

	int widest = 0;
	for (long wait = UNNOTICED_MILLISECONDS; !finishes_within(progress, wait); wait = UPDATE_MILLISECONDS) {
		char line[80];
		int width = spell_progress(&progress->job, line, sizeof line);
		widest = CW_MAX(widest, width);
		if (width)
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
