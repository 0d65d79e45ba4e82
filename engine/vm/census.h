/*
 * One walk of the whole heap, on all cores: totals by class, and where the first object of each chunk starts, so that
 * any object can be found again by a short walk. The result is the same for any number of threads.
 */
#ifndef CW_VM_CENSUS_H
#define CW_VM_CENSUS_H

#include "vm/heap.h"

/* A stretch of one region, and the objects that start in it. */
struct cw_census_chunk {
	const struct cw_region *region;
	uint64_t low, high;
	uint64_t start;	  /* where a walk of it begins; `high` or more if an earlier object covers it all */
	uint64_t ordinal; /* of its first object, counting the heap's objects by address */
	uint64_t count;
	uint64_t occupied; /* how many bytes of [low, high) objects cover */
	uint64_t last_end; /* of its last object */
	bool starts_lost;  /* amid damage, so that the walk must first find an object */
	bool is_damaged;
};

struct cw_census {
	struct cw_runtime *runtime;
	const struct cw_heap *heap; /* cw_heap(), with the gaps and the doubts that the census has added */
	struct cw_tally total;
	struct cw_tally *by_class;	/* by cw_class.index */
	struct cw_census_chunk *chunks; /* by address */
	size_t chunk_count;
	uint64_t in_use;       /* bytes: objects, fillers and what was skipped */
	uint64_t filler_bytes; /* the part of that in fillers, unused buffers, padding and old copies */
	struct cw_damage_log damage;
	char *remark; /* what was passed over, though nothing is wrong; else NULL */
};

/*
 * Built on first use; it is shared, read-only, and lives as long as the runtime. NULL, with `error` set, if cancelled
 * or if the heap cannot be walked. What it could not read is in its `damage`.
 */
const struct cw_census *cw_census(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error);
/* NULL until it is ready. Never waits. */
const struct cw_census *cw_census_peek(struct cw_runtime *runtime);

/* Gives exactly the objects that the census counted in a chunk, by address. A batch lives only for the call. */
void cw_census_walk(const struct cw_census *census, const struct cw_census_chunk *chunk, cw_object_batch *visit,
		    void *context);
/* The same for the objects that overlap [low, high). */
void cw_census_walk_range(const struct cw_census *census, uint64_t low, uint64_t high, cw_object_batch *visit,
			  void *context);
/* NULL if the address lies in no chunk. */
const struct cw_census_chunk *cw_census_chunk_at(const struct cw_census *census, uint64_t addr);
/* The object whose span holds `addr`. False if there is none. */
bool cw_census_object_holding(const struct cw_census *census, uint64_t addr, struct cw_object *object);

#endif
