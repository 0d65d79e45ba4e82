/* HotSpot's side of vm/records.h. */
#ifndef CW_HOTSPOT_RECORDS_RECORDS_H
#define CW_HOTSPOT_RECORDS_RECORDS_H

#include "hotspot/hotspot.h"
#include "vm/records.h"

bool cw_hs_events(struct cw_runtime *runtime, struct cw_events *events, struct cw_error *error);
bool cw_hs_counters(struct cw_runtime *runtime, struct cw_counters *counters, struct cw_error *error);

#endif
