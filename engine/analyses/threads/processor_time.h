/* The processor time that threads had used, which only a core from `corewalk capture` records. */
#ifndef CW_ANALYSES_THREADS_PROCESSOR_TIME_H
#define CW_ANALYSES_THREADS_PROCESSOR_TIME_H

#include "model/threads.h"

struct cw_dump;

/* The threads' sum. False unless it is known for each; a virtual thread's time is counted to its carriers. */
bool cw_processor_milliseconds(const struct cw_dump *dump, const struct cw_thread *const *threads, size_t count,
			       uint64_t *milliseconds);

/* The process's threads that are not among those listed: in a JVM, chiefly the collector's. */
struct cw_unlisted_threads {
	size_t count; /* 0 if the core has no processor times */
	uint64_t milliseconds;
};
struct cw_unlisted_threads cw_find_unlisted_threads(const struct cw_dump *dump, const struct cw_threads *listed);

#endif
