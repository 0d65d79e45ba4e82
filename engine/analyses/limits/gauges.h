/* Use against limit, for whatever the VM or a library counts. Reading them is quick, and never walks the heap. */
#ifndef CW_ANALYSES_LIMITS_GAUGES_H
#define CW_ANALYSES_LIMITS_GAUGES_H

#include "vm/limits.h"

/* In bytes. A figure is 0 where there is none, or the dump does not tell. */
struct cw_gauge {
	uint64_t used, limit;
};

/* False if the limit is not known. */
static inline bool cw_gauge_reaches(struct cw_gauge gauge, unsigned percent)
{
	return gauge.limit && (double)gauge.used * 100 >= (double)gauge.limit * percent;
}

struct cw_gauges {
	struct cw_vm_limits vm; /* in a heap dump, at most the heap's limit as the class library knew it */
	struct cw_gauge direct; /* the JDK's count of ByteBuffer.allocateDirect */
	struct cw_gauge netty;	/* Netty's count of what it takes past the JDK. Of several copies, the fullest */
};

struct cw_gauges cw_read_gauges(struct cw_runtime *runtime);

#endif
