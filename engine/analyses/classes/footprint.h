/* What the VM's memory for classes goes to. */
#ifndef CW_ANALYSES_CLASSES_FOOTPRINT_H
#define CW_ANALYSES_CLASSES_FOOTPRINT_H

#include "analyses/tallies/totals.h"
#include "vm/anatomy.h"

/* "RAM class" and "ROM class" are OpenJ9's own terms, and mean nothing on another VM. Static text. */
const char *cw_class_part_name(const struct cw_runtime *runtime, enum cw_class_part part);

/* Starts as `{0}`. */
struct cw_footprint {
	struct cw_totals sections; /* the outermost ones by name, largest first */
	struct cw_damage_log damage;
};

/* Sums one part of these classes. What several share counts once. If the job is cancelled, it has the sums so far. */
void cw_footprint_measure(struct cw_footprint *footprint, struct cw_runtime *runtime,
			  const struct cw_class *const *classes, size_t count, enum cw_class_part part,
			  struct cw_job *job);
void cw_footprint_deinit(struct cw_footprint *footprint);

/* Those whose loader is at `loader`, as a VM structure or as an object. In the arena. */
const struct cw_class **cw_classes_of_loader(const struct cw_classes *classes, uint64_t loader, struct cw_arena *arena,
					     size_t *count);

/* The bytes that are committed for the metadata of a loader's classes. False if the dump cannot tell them all. */
bool cw_loader_metadata(struct cw_runtime *runtime, const struct cw_loader *loader, uint64_t *bytes);
/* The loaders that have any, largest first. In the arena. */
const struct cw_loader **cw_loaders_by_metadata(struct cw_runtime *runtime, struct cw_arena *arena, size_t *count);

#endif
