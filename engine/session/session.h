/* An open dump, and the way to all that it holds. cw_open and cw_close are in corewalk.h. */
#ifndef CW_SESSION_SESSION_H
#define CW_SESSION_SESSION_H

#include "vm/runtime.h"

/* Other programs go through the two functions below, since this may grow. */
struct cw_session {
	struct cw_settings settings;
	struct cw_dump *dump;
	struct cw_runtime runtime;
	struct cw_model *model;
	struct cw_arena arena;
};

/* Each belongs to the session, and lives until it is closed. Neither is ever NULL. */
struct cw_model *cw_session_model(struct cw_session *session);
struct cw_runtime *cw_session_runtime(struct cw_session *session);

/* cw_open with progress and cancelling. The settings' strings are copied. NULL, with `error` set, on failure. */
struct cw_session *cw_session_open(const char *path, const struct cw_settings *settings, struct cw_job *job,
				   struct cw_error *error);
/* Sets one setting by the name of its long option. `value` is borrowed. False for a wrong name or value. */
bool cw_settings_set(struct cw_settings *settings, const char *name, const char *value, struct cw_error *error);

#endif
