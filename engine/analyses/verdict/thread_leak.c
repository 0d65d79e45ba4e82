/* More threads of one kind than a program would want, though the system has yet to refuse one. */
#include <inttypes.h>

#include "analyses/limits/families.h"
#include "analyses/verdict/detectors.h"
#include "base/scope.h"

void cw_detect_thread_leak(struct cw_inquiry *inquiry)
{
	/* Servers are set to have hundreds of workers, and some a thousand; but not hundreds of unnamed pools. */
	enum { TOO_MANY_THREADS = 2000, TOO_MANY_POOLS = 200 };
	if (inquiry->exhausted == CW_RESOURCE_THREADS || cw_threads(inquiry->model)->list.count < TOO_MANY_POOLS)
		return;

	CW_SCOPED(cw_family_deinit) struct cw_thread_family family = {0};
	cw_find_largest_family(inquiry->model, &family);
	bool leaks_pools = family.pools >= TOO_MANY_POOLS;
	if (!leaks_pools && family.members.count < TOO_MANY_THREADS)
		return;
	if (inquiry->may_walk_heap)
		cw_family_find_place(inquiry->model, &family, inquiry->job);

	CW_SCOPED(cw_text_deinit) struct cw_text words = {0};
	cw_family_describe(&family, &words);
	cw_report(inquiry, CW_RANK_LEAK, leaks_pools ? CW_LIKELY : CW_POSSIBLE,
		  cw_inquiry_text(inquiry, "stack 0x%" PRIx64, family.example->addr), "%s: %s",
		  leaks_pools ? "Thread pools are made and never shut down" : "Threads are leaking", words.bytes);
}
