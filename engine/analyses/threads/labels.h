/* What the programmer calls a lock or a pool: the field that holds it, where a short search finds one. */
#ifndef CW_ANALYSES_THREADS_LABELS_H
#define CW_ANALYSES_THREADS_LABELS_H

#include "model/threads.h"

enum cw_lock_label_kind {
	CW_LABEL_NONE,
	CW_LABEL_LOCAL,	 /* a variable of the thread's */
	CW_LABEL_INSIDE, /* a field with something that the object is a part of */
	CW_LABEL_FIELD,
};

struct cw_lock_label {
	enum cw_lock_label_kind kind;
	const char *name; /* "Shop.lock", "Shop.locks[3]" or "lock"; NULL if there is none */
	bool is_programs; /* and not a library's */
};

/* Looks near the program's statics, and near the frames of `user`, which may be NULL. The name is in the arena. */
struct cw_lock_label cw_label_lock(struct cw_model *model, uint64_t object, const struct cw_thread *user,
				   struct cw_arena *arena);

#endif
