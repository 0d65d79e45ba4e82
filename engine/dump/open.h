/* Opening and closing a dump, which a session does for those who use the library. */
#ifndef CW_DUMP_OPEN_H
#define CW_DUMP_OPEN_H

#include "base/job.h"
#include "dump/dump.h"

/* Unpacks the file first if need be. `settings` must outlive the dump. The error says what the file is, if no core. */
struct cw_dump *cw_dump_open(const char *path, const struct cw_settings *settings, struct cw_job *job,
			     struct cw_error *error);
/* Any file as one segment at `base`, with this machine's word size and byte order. */
struct cw_dump *cw_dump_open_plain(const char *path, uint64_t base, const struct cw_settings *settings,
				   struct cw_error *error);
/* `dump` may be NULL. */
void cw_dump_close(struct cw_dump *dump);

/* A short name, fit for a file, that stays the same when the dump is renamed, copied or packed. */
const char *cw_dump_identity(const struct cw_dump *dump);

#endif
