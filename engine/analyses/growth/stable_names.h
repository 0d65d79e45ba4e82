/* Names without the parts that differ from one run to the next, so that two dumps can be matched by them. */
#ifndef CW_ANALYSES_GROWTH_STABLE_NAMES_H
#define CW_ANALYSES_GROWTH_STABLE_NAMES_H

#include "base/alloc.h"

/* "Shop$$Lambda" for "Shop$$Lambda$14/0x0000000800c03000", and "jdk.proxy.$Proxy" for "jdk.proxy2.$Proxy31". */
const char *cw_stable_class_name(const char *name, struct cw_arena *arena);
/* "pool-*-thread-*" for "pool-3-thread-17". A hash or a UUID becomes one star too. */
const char *cw_stable_thread_name(const char *name, struct cw_arena *arena);

#endif
