/* What the files behind shortage.h share. */
#ifndef CW_ANALYSES_LIMITS_WEIGHING_H
#define CW_ANALYSES_LIMITS_WEIGHING_H

#include "analyses/limits/shortage.h"

/* recorded.c: false if the dump's cause is no shortage, or one that only its error can tell. */
bool cw_find_recorded_shortage(struct cw_shortages *shortages, struct cw_shortage *shortage);

/* weighing.c. Each gives NULL if the heap may not be walked, or cannot be. */
const struct cw_inventory *cw_shortages_inventory(struct cw_shortages *shortages);
struct cw_namer *cw_shortages_namer(struct cw_shortages *shortages);

/*
 * Fills in the gauge of the shortage's `lack`, and what explains it. Returns how much of that use would outlast a
 * collection, as far as can be told: 0 if nothing can. It takes long only where `least_percent` of the limit is in use.
 */
uint64_t cw_weigh_shortage(struct cw_shortages *shortages, struct cw_shortage *shortage, unsigned least_percent);

#endif
