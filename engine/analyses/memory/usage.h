/* Where the process's memory went: its mappings, summed by use. vm/accounts.h has what the VM itself records. */
#ifndef CW_ANALYSES_MEMORY_USAGE_H
#define CW_ANALYSES_MEMORY_USAGE_H

#include "analyses/memory/layout.h"

struct cw_memory_share {
	uint64_t committed;
	uint64_t reserved; /* and not committed: the two add up to the mappings' size */
	uint64_t writable; /* of the committed bytes, those that the process could touch */
	uint64_t unsaved;  /* of those, the ones that the core lacks */
	uint64_t resident; /* 0 unless the core records it */
	uint64_t touched;  /* 0 unless it was measured */
};

/* It owns nothing. The uses add up to `all`, and cw_use_name() names them. */
struct cw_memory_usage {
	struct cw_memory_share by_use[CW_MEMORY_USE_COUNT];
	struct cw_memory_share all;
	bool has_touched, has_resident;
};

/* Quick. `buffers` is as for cw_list_pieces(), and cw_layout_damage() says whether the sums can be trusted. */
struct cw_memory_usage cw_memory_usage(struct cw_runtime *runtime, const struct cw_places *buffers);
/* The same with `touched`, for which it reads all that is committed. A cancelled job leaves that out. */
struct cw_memory_usage cw_memory_usage_touched(struct cw_runtime *runtime, const struct cw_places *buffers,
					       struct cw_job *job);

#endif
