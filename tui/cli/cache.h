/* `corewalk cache`, which needs no dump. */
#ifndef TUI_CLI_CACHE_H
#define TUI_CLI_CACHE_H

#include "cli/options.h"

bool cache_is_meant(const struct options *options);
enum cw_status cache_run(const struct options *options);

#endif
