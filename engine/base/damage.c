#include "base/damage.h"

#include "base/limits.h"

static void keep_report(struct cw_damage_log *log, struct cw_damage damage)
{
	if (log->reports.count < CW_LIMIT_DAMAGE_REPORTS)
		CW_PUSH(&log->reports, damage);
}

void cw_damage_add(struct cw_damage_log *log, struct cw_damage damage)
{
	keep_report(log, damage);
	log->count++;
	log->skipped += damage.skipped;
}

bool cw_damage_note(struct cw_damage_log *log, const char *where, const struct cw_fault *fault)
{
	if (log && cw_failed(fault))
		cw_damage_add(log, (struct cw_damage){.where = where, .fault = *fault, .low = fault->addr});
	return cw_failed(fault);
}

void cw_damage_merge(struct cw_damage_log *log, const struct cw_damage_log *other)
{
	CW_EACH (report, &other->reports)
		keep_report(log, *report);
	log->count += other->count;
	log->skipped += other->skipped;
}

void cw_damage_deinit(struct cw_damage_log *log)
{
	CW_VECTOR_DEINIT(&log->reports);
	*log = (struct cw_damage_log){0};
}
