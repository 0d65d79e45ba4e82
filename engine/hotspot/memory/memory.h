/* How much memory HotSpot has taken, and for what. Little of this is exported, so what is read is checked. */
#ifndef CW_HOTSPOT_MEMORY_MEMORY_H
#define CW_HOTSPOT_MEMORY_MEMORY_H

#include "hotspot/hotspot.h"
#include "vm/extent_ops.h"

/* A word of a structure that is not exported, by its place. */
static inline uint64_t cw_hs_word_of(const struct cw_hs *hs, uint64_t structure, uint64_t index, struct cw_fault *fault)
{
	return cw_read_word(hs->dump, structure + index * hs->word, fault);
}

/* Metaspace was rewritten in JDK 16, to commit and release memory in small granules. */
static inline bool cw_hs_has_elastic_metaspace(const struct cw_hs *hs)
{
	return cw_hs_is_release(hs, CW_HS_FROM(16));
}

/* metaspace_chunks.c: a loader takes its metadata from chunks, which are cut from nodes. */
struct cw_hs_metachunk {
	uint64_t low, node;
	struct cw_metadata_size size;
	bool is_class_space;
};
typedef CW_VECTOR(struct cw_hs_metachunk) cw_hs_metachunks;
/* Appends those of one ClassLoaderData. */
void cw_hs_list_metachunks(const struct cw_hs *hs, uint64_t loader_data, cw_hs_metachunks *chunks,
			   struct cw_fault *fault);

/* metaspace.c: a node is one reservation. */
struct cw_hs_metaspace_node {
	uint64_t low, high;
	bool is_class_space;
	uint64_t committed_high;	    /* before JDK 16, all below it is committed */
	uint64_t commit_mask, granule_size; /* from then on, a bit says so of each granule */
};
typedef CW_VECTOR(struct cw_hs_metaspace_node) cw_hs_metaspace_nodes;
void cw_hs_list_metaspace_nodes(const struct cw_hs *hs, cw_hs_metaspace_nodes *nodes, struct cw_fault *fault);
void cw_hs_report_uncommitted_metaspace(const struct cw_hs *hs, const struct cw_reservations *reservations);

/* collector_tables.c */
void cw_hs_report_collector_tables(const struct cw_hs *hs, const struct cw_reservations *reservations);

/* The members of cw_memory_ops. */
void cw_hs_report_reservations(struct cw_runtime *runtime, const struct cw_reservations *reservations);
void cw_hs_measure_metaspace(struct cw_runtime *runtime, struct cw_metadata *metadata);
bool cw_hs_list_code_kinds(struct cw_runtime *runtime, struct cw_accounts *accounts);
bool cw_hs_list_tracked(struct cw_runtime *runtime, struct cw_accounts *accounts);
bool cw_hs_list_call_sites(struct cw_runtime *runtime, struct cw_call_sites *sites);

#endif
