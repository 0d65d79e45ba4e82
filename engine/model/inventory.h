/*
 * All the objects of a heap, live or dead: their totals, and walks over them in batches. Objects are numbered from 0 in
 * the order of their `addr`, and a chunk is a run of them that one thread can walk by itself.
 */
#ifndef CW_MODEL_INVENTORY_H
#define CW_MODEL_INVENTORY_H

#include "model/objects.h"

struct cw_tally {
	uint64_t count, bytes;
};

static inline void cw_tally_add(struct cw_tally *sum, struct cw_tally more)
{
	sum->count += more.count;
	sum->bytes += more.bytes;
}

struct cw_chunk {
	uint64_t first, count; /* the numbers of its objects */
	uint64_t low, high;    /* each one's `addr` lies in this range */
};

struct cw_inventory {
	struct cw_model *model;
	struct cw_tally total;
	const struct cw_tally *by_class; /* by cw_class.index */
	CW_VECTOR(struct cw_chunk) chunks;
	uint64_t in_use;       /* the bytes of objects and fillers together; 0 if the source does not tell */
	uint64_t filler_bytes; /* with unused buffers, padding, and the objects of any CW_CLASS_FILLER */
	const struct cw_class *filler_lookalike; /* some of its dead instances may be fillers too; or NULL */

	const char *collection;	     /* the collection that was under way, such as "a scavenge"; else NULL */
	const char *unreliable;	     /* why objects may be missed or counted twice; else NULL */
	const char *remark;	     /* what was passed over, though nothing is wrong; else NULL */
	struct cw_damage_log damage; /* with any, the totals are lower bounds */

	const void *index; /* the source's own */
};

/*
 * Built on first use, by one pass over the heap on all cores. It is shared, read-only, and lives as long as the model.
 * NULL, with `error` set, if cancelled or if the objects cannot be listed.
 */
const struct cw_inventory *cw_inventory(struct cw_model *model, struct cw_job *job, struct cw_error *error);
/* NULL until someone has asked for it and it is ready. Never waits. */
const struct cw_inventory *cw_inventory_peek(struct cw_model *model);

/* Gives exactly the objects that were counted in a chunk, in order. A batch lives only for the call. */
typedef void cw_object_batch(void *context, const struct cw_object *objects, size_t count);
void cw_inventory_walk(const struct cw_inventory *inventory, size_t chunk, cw_object_batch *visit, void *context);
/*
 * Walks every chunk, on all cores at once. `first` is the number of the batch's first object, and `stage` static text
 * for the job. False if cancelled.
 */
typedef void cw_numbered_batch(void *context, unsigned worker, uint32_t first, const struct cw_object *objects,
			       size_t count);
bool cw_walk_numbered(const struct cw_inventory *inventory, cw_numbered_batch *visit, void *context, const char *stage,
		      struct cw_job *job, struct cw_error *error);
/* The counted object whose span holds `addr`. False if there is none. */
bool cw_inventory_object_holding(const struct cw_inventory *inventory, uint64_t addr, struct cw_object *object);

/* The instances of some classes, or all objects, as a list with quick random access. For one thread at a time. */
struct cw_instances;
/* With no classes, every object. The caller destroys the list before the model goes. NULL if cancelled. */
struct cw_instances *cw_instances_create(const struct cw_inventory *inventory, const struct cw_class *const *classes,
					 size_t class_count, struct cw_job *job, struct cw_error *error);
/* The same list, for another thread. The caller destroys it. */
struct cw_instances *cw_instances_copy(const struct cw_instances *instances);
void cw_instances_destroy(struct cw_instances *instances);
uint64_t cw_instances_count(const struct cw_instances *instances);
/* `index` is below the count. The class is NULL only if the file has changed since. */
struct cw_object cw_instances_get(struct cw_instances *instances, uint64_t index);
/* How many of them come before `addr`. */
uint64_t cw_instances_below(struct cw_instances *instances, uint64_t addr);

#endif
