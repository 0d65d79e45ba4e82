/* The VM's memory outside the heap. Each of these is a member of cw_memory_ops. */
#ifndef CW_OPENJ9_EXTENTS_EXTENTS_H
#define CW_OPENJ9_EXTENTS_EXTENTS_H

#include "openj9/openj9.h"
#include "vm/extent_ops.h"

void cw_j9_list_categories(struct cw_runtime *runtime, struct cw_categories *categories);
void cw_j9_list_allocations(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor, struct cw_job *job);
void cw_j9_list_details(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor,
			struct cw_damage_log *damage, struct cw_job *job);

/* The MM_MemoryHandle of all that is reserved for the heap. */
static inline struct cw_ptr cw_j9_heap_memory(const struct cw_j9 *j9)
{
	return cw_ptr_member(cw_ptr_cast(cw_ptr_follow(j9->extensions, "heap"), "MM_HeapVirtualMemory"), "_vmemHandle");
}

/* commitments.c */
void cw_j9_report_reservations(struct cw_runtime *runtime, const struct cw_reservations *reservations);
void cw_j9_measure_class_segments(struct cw_runtime *runtime, struct cw_metadata *metadata);
bool cw_j9_list_code_kinds(struct cw_runtime *runtime, struct cw_accounts *accounts);
/* shared_cache.c */
bool cw_j9_list_shared_cache(struct cw_runtime *runtime, struct cw_accounts *accounts);

#endif
