/* How a VM reports its memory outside the heap. */
#ifndef CW_VM_EXTENT_OPS_H
#define CW_VM_EXTENT_OPS_H

#include "vm/accounts.h"
#include "vm/extents.h"
#include "vm/runtime_ops.h"

/* Reports one extent, unless it is empty or absurd. */
void cw_extent_report(const struct cw_extent_visitor *visitor, struct cw_extent extent, const char *what, ...)
	__attribute__((format(printf, 3, 4)));
/* Reports the area that two members of `owner` bound, if this VM has them. */
void cw_extent_report_area(const struct cw_extent_visitor *visitor, struct cw_ptr owner, const char *low,
			   const char *high, enum cw_memory_use use, const char *what);

/* What a VM adds to its areas when memory is summed, which need not be as quick. */
struct cw_reservations {
	struct cw_extent_visitor areas; /* more of them */
	/* What it has not committed, whatever the mappings' permissions say. The heap's regions are committed anyway.
	 */
	struct cw_extent_visitor uncommitted;
	struct cw_damage_log *damage;
};
void cw_report_uncommitted(const struct cw_reservations *reservations, uint64_t low, uint64_t high);

struct cw_memory_ops {
	/* NULL if the VM keeps no accounts. */
	void (*categories)(struct cw_runtime *runtime, struct cw_categories *categories);
	/* Each block from the VM's allocator, with its call site as `what`; NULL if blocks are not tagged. */
	void (*allocations)(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor, struct cw_job *job);
	/* The few large areas: segments, code heaps, archives, collector tables. Quick: the map's first frame waits. */
	void (*areas)(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor,
		      struct cw_damage_log *damage);
	/* All the rest: VM structures and compiled methods. */
	void (*details)(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor,
			struct cw_damage_log *damage, struct cw_job *job);
	void (*reservations)(struct cw_runtime *runtime, const struct cw_reservations *reservations);

	/* Those of vm/accounts.h. `by_loader` is allocated, and zero. All but the first may be NULL. */
	void (*metadata)(struct cw_runtime *runtime, struct cw_metadata *metadata);
	bool (*ledgers[CW_LEDGER_SHARED_CACHE + 1])(struct cw_runtime *runtime, struct cw_accounts *accounts);
	bool (*call_sites)(struct cw_runtime *runtime, struct cw_call_sites *sites);
};

#endif
