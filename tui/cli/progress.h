/* One line of progress on standard error, if that is a terminal and the work takes long enough to notice. */
#ifndef TUI_CLI_PROGRESS_H
#define TUI_CLI_PROGRESS_H

#include <pthread.h>
#include <semaphore.h>

#include "base/job.h"

struct progress {
	struct cw_job job;
	bool is_watched;
	pthread_t watcher;
	sem_t finished;
};

/* Returns the job to hand to the work. */
struct cw_job *progress_begin(struct progress *progress);
/* Wipes the line. */
void progress_end(struct progress *progress);

#endif
