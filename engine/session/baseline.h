/* An earlier dump of the same program, beside a session's own. `growth` and `summary` then say what has grown since. */
#ifndef CW_SESSION_BASELINE_H
#define CW_SESSION_BASELINE_H

#include "session/session.h"

struct cw_comparison;

/*
 * Names the baseline, which may be any kind of dump. It is not opened until it is needed, and then with the session's
 * settings, except those that describe one file: `member` and `layout`. False if there is no such file, or if the
 * session has a baseline already. Call it before other threads use the session.
 */
bool cw_session_set_baseline(struct cw_session *session, const char *path, struct cw_error *error);
/* NULL if none was named. */
const char *cw_session_baseline_path(struct cw_session *session);

/*
 * Opens it on first use, and reads it through if it is a heap file. It belongs to `session`, and is closed with it.
 * NULL, with `error` set, if none was named, if it cannot be opened, or if the job is cancelled.
 */
struct cw_session *cw_session_baseline(struct cw_session *session, struct cw_job *job, struct cw_error *error);
/* The same, paired with the session's own dump for the engine's analyses (analyses/growth/growth.h). */
struct cw_comparison *cw_session_comparison(struct cw_session *session, struct cw_job *job, struct cw_error *error);

#endif
