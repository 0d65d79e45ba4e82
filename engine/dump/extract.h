/*
 * Writing out the files of an archive, through libarchive. In the folder they are numbered from 0, so that no name in
 * an archive chooses a path. The file "index" holds why unpacking stopped early, if it did, and then the name of each
 * file, all ended by a NUL.
 */
#ifndef CW_DUMP_EXTRACT_H
#define CW_DUMP_EXTRACT_H

#include <stddef.h>

#include "base/job.h"

/* Also opens archives within the archive. `name` is for messages. An archive that is damaged is no failure. */
bool cw_extract(int descriptor, const char *name, const char *folder, struct cw_job *job, struct cw_error *error);

/* Whether a file that starts so is compressed, or an archive, in a way that cw_extract can undo. */
bool cw_is_packed(const void *head, size_t size);

#endif
