/* Downloading debug files, through elfutils' libdebuginfod. */
#ifndef CW_NATIVE_DEBUGINFOD_H
#define CW_NATIVE_DEBUGINFOD_H

#include "base/job.h"

/* The path of the file in libdebuginfod's cache, to be freed; NULL if no server has it. */
char *cw_download_debug_file(const char *build_id, struct cw_job *job);

#endif
