/* `corewalk capture PID FILE`, and the capture behind --pid. */
#ifndef TUI_CLI_CAPTURE_H
#define TUI_CLI_CAPTURE_H

#include "cli/options.h"
#include "dump/cache.h"

enum cw_status capture_run(const struct options *options);

/*
 * Captures the process of --pid into the cache, and makes that core the options' dump. Unless this fails, `entry`
 * keeps it there until it is released.
 */
enum cw_status capture_into_cache(struct options *options, struct cw_cache_entry *entry);

#endif
