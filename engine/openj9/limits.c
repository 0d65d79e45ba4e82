/* The VM's limits. It sets none on the memory of classes. */
#include "openj9/limits.h"

#include "openj9/openj9.h"

static struct cw_vm_limits read_limits(struct cw_runtime *runtime)
{
	const struct cw_j9 *j9 = runtime->vm;
	return (struct cw_vm_limits){
		.heap = cw_ptr_get(j9->extensions, "memoryMax", CW_IGNORE_FAULT),
		.java_stack = cw_ptr_get(j9->vm, "stackSize", CW_IGNORE_FAULT),
		.ignores_gc_requests = cw_ptr_get(j9->extensions, "disableExplicitGC", CW_IGNORE_FAULT),
	};
}

const struct cw_limit_ops cw_j9_limit_ops = {.limits = read_limits};
