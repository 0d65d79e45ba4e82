/* What a walk could not read. A result that carries any damage is partial, and its totals are lower bounds. */
#ifndef CW_BASE_DAMAGE_H
#define CW_BASE_DAMAGE_H

#include "base/alloc.h"
#include "base/fault.h"

struct cw_damage {
	const char *where; /* static: "heap", "class list", "thread list" */
	struct cw_fault fault;
	uint64_t low, skipped; /* the bytes passed over before the walk went on; 0 skipped if unknown */
};

/* Keeps the first CW_LIMIT_DAMAGE_REPORTS reports and counts them all. Starts as `{0}`; not thread-safe. */
struct cw_damage_log {
	CW_VECTOR(struct cw_damage) reports;
	uint64_t count, skipped;
};

/* Reports are copied, but their text is borrowed, and must outlive the log. None of these can fail. */
void cw_damage_add(struct cw_damage_log *log, struct cw_damage damage);
/* Logs `fault` if it is set, and says whether it was. `log` may be NULL. */
bool cw_damage_note(struct cw_damage_log *log, const char *where, const struct cw_fault *fault);
/* Adds the reports and counts of `other`, which stays as it is. */
void cw_damage_merge(struct cw_damage_log *log, const struct cw_damage_log *other);
/* Frees the reports, and leaves the log empty. */
void cw_damage_deinit(struct cw_damage_log *log);

#endif
