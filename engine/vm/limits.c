#include "vm/limits.h"

#include "vm/runtime_ops.h"

struct cw_vm_limits cw_runtime_limits(struct cw_runtime *runtime)
{
	const struct cw_limit_ops *ops = runtime->ops->limits;
	return ops ? ops->limits(runtime) : (struct cw_vm_limits){0};
}

struct cw_allocation cw_runtime_refused_allocation(struct cw_runtime *runtime, const struct cw_thread *thread)
{
	const struct cw_limit_ops *ops = runtime->ops->limits;
	return ops && ops->refused_allocation ? ops->refused_allocation(runtime, thread) : (struct cw_allocation){0};
}
