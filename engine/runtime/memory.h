/* The VM's memory outside the Java heap and its classes: what `whatis` and the native memory pages are made from. */
#ifndef CW_RUNTIME_MEMORY_H
#define CW_RUNTIME_MEMORY_H

#include "runtime/runtime.h"

/* What a stretch of memory is for, when the process's mappings are summed. */
enum cw_memory_use {
	CW_MEMORY_OTHER,
	CW_MEMORY_HEAP,
	CW_MEMORY_CLASSES,
	CW_MEMORY_CODE,
	CW_MEMORY_STACKS,
	CW_MEMORY_DIRECT_BUFFERS,
	CW_MEMORY_LIBRARIES,
	CW_MEMORY_COLLECTOR, /* mark maps, card tables and the like */
};

/* A stretch of memory with a known purpose. Extents may nest. */
struct cw_extent {
	uint64_t low, high;
	const char *kind; /* static: "segment", "structure", "compiled-method", "allocation", "archive" and so on */
	const char *what; /* raw text that lives only for the call; NULL if `type` says it all */
	const struct cw_type *type; /* if it is one structure or an array of them */
	enum cw_memory_use use;
};

struct cw_extent_visitor {
	void (*visit)(void *context, const struct cw_extent *extent);
	void *context;
};

struct cw_memory_ops {
	/* The few large areas: segments, code heaps, archives, collector tables. Quick: the map's first frame waits. */
	void (*areas)(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor,
		      struct cw_damage_log *damage);
	/* All the rest: VM structures, compiled methods, tagged allocations. May scan the dump. */
	void (*details)(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor,
			struct cw_damage_log *damage, struct cw_job *job);
};

#endif
