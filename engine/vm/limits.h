/* What a VM was allowed to use, and what it was refused. */
#ifndef CW_VM_LIMITS_H
#define CW_VM_LIMITS_H

#include "model/threads.h"
#include "vm/runtime.h"

/* In bytes. A figure is 0 where there is none, or the dump does not tell. */
struct cw_metadata_limit {
	uint64_t limit;
	/* As of the last collection; left out where the limit is far off. What is committed counts against it. */
	uint64_t committed, used;
};

struct cw_vm_limits {
	uint64_t heap;
	struct cw_metadata_limit metaspace, class_space; /* the first includes the second */
	uint64_t java_stack;				 /* to which one may grow, where they do grow */
	bool ignores_gc_requests;			 /* System.gc() does nothing */
};

/* Quick. All zero for a heap file. */
struct cw_vm_limits cw_runtime_limits(struct cw_runtime *runtime);

struct cw_allocation {
	const struct cw_class *class; /* NULL if it is not known */
	uint64_t bytes;
};

/* What a thread was asking the heap for. It means something only if the dump was written because that failed. */
struct cw_allocation cw_runtime_refused_allocation(struct cw_runtime *runtime, const struct cw_thread *thread);

struct cw_limit_ops {
	struct cw_vm_limits (*limits)(struct cw_runtime *runtime);
	/* NULL if the VM leaves no trace of it. */
	struct cw_allocation (*refused_allocation)(struct cw_runtime *runtime, const struct cw_thread *thread);
};

#endif
