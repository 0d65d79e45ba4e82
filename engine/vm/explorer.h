/* Finds the VM's structures by following the typed pointers in others. */
#ifndef CW_VM_EXPLORER_H
#define CW_VM_EXPLORER_H

#include "vm/extent_ops.h"

/* The caller sets the first three members, and leaves the rest 0. */
struct cw_explorer {
	struct cw_runtime *runtime;
	const struct cw_extent_visitor *visitor;
	/* Sees each structure first, and may add what types do not tell. False leaves it out. `via` may be NULL. */
	bool (*admit)(struct cw_explorer *explorer, struct cw_ptr structure, const struct cw_field *via);
	CW_VECTOR(struct cw_discovery {
		struct cw_ptr structure;
		const struct cw_field *via;
	}) queue;
	struct cw_table seen;	 /* addresses that were ever queued */
	struct cw_table claimed; /* for each 512 bytes, a bit for each 8 that a reported structure covers */
	struct cw_arena arena;
};

/* With no `via`, the caller vouches for it. */
void cw_explorer_add(struct cw_explorer *explorer, struct cw_ptr structure, const struct cw_field *via);
/* Reports all that was added and all that it leads to, nearest first. */
void cw_explorer_run(struct cw_explorer *explorer, struct cw_job *job);
void cw_explorer_deinit(struct cw_explorer *explorer);

#endif
