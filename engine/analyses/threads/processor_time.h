/* The processor time that threads had used, which only a core from `corewalk capture` records. */
#ifndef CW_ANALYSES_THREADS_PROCESSOR_TIME_H
#define CW_ANALYSES_THREADS_PROCESSOR_TIME_H

#include "model/threads.h"

struct cw_dump;

/* The threads' sum. False unless it is known for each; a virtual thread's time is counted to its carriers. */
bool cw_processor_milliseconds(const struct cw_dump *dump, const struct cw_thread *const *threads, size_t count,
			       uint64_t *milliseconds);

#endif
