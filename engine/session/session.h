/* An open dump, with its types and whatever ran in it. */
#ifndef CW_SESSION_SESSION_H
#define CW_SESSION_SESSION_H

#include "vm/runtime.h"

struct cw_session {
	struct cw_settings settings;
	struct cw_dump *dump;
	struct cw_runtime runtime;
	struct cw_model *model;
	struct cw_arena arena;
};

/* cw_open with progress. The settings' strings are copied. */
struct cw_session *cw_session_open(const char *path, const struct cw_settings *settings, struct cw_job *job,
				   struct cw_error *error);
/* Sets one setting by the name of its long option. `value` is borrowed. */
bool cw_settings_set(struct cw_settings *settings, const char *name, const char *value, struct cw_error *error);

#endif
