/* What only a core from `corewalk capture` records. */
#ifndef CW_DUMP_CAPTURED_H
#define CW_DUMP_CAPTURED_H

#include <time.h>

#include "dump/dump.h"

/* When it was taken; 0 if it is no such core. */
time_t cw_dump_capture_time(const struct cw_dump *dump);

bool cw_dump_has_processor_times(const struct cw_dump *dump);
/* All that the thread had used, in nanoseconds. False if the core does not say. `thread` may be NULL. */
bool cw_dump_processor_time(const struct cw_dump *dump, const struct cw_os_thread *thread, uint64_t *nanoseconds);

bool cw_dump_knows_resident(const struct cw_dump *dump);
/* How many bytes of [low, high) lay in resident pages. */
uint64_t cw_dump_resident(const struct cw_dump *dump, uint64_t low, uint64_t high);

#endif
