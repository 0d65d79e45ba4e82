/* The layouts are those of java/util/concurrent/locks/AbstractQueuedSynchronizer.java. */
#include "analyses/threads/queues.h"

#include "base/scope.h"

/* Older releases have one class of node, and mark a shared one with a constant. */
static bool is_shared(struct cw_inspector *inspector, uint64_t node)
{
	const struct cw_class *class = cw_inspect_object(inspector, node).class;
	if (!class)
		return false;

	uint64_t mark = cw_inspect_static(inspector, class, "SHARED");
	return mark ? cw_inspect(inspector, node, "nextWaiter") == mark : cw_ends_with(class->name, "$SharedNode");
}

/* Only the links backwards are always in place. */
cw_lock_queue cw_read_lock_queue(struct cw_inspector *inspector, uint64_t synchronizer)
{
	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};
	cw_lock_queue queue = {0};

	for (uint64_t node = cw_inspect(inspector, synchronizer, "tail"); node && cw_table_visit(&seen, node);
	     node = cw_inspect(inspector, node, "prev")) {
		uint64_t thread = cw_inspect(inspector, node, "waiter|thread");
		if (thread)
			CW_PUSH(&queue, (struct cw_queued){thread, is_shared(inspector, node)});
	}
	return queue;
}
