/* The DDR blob, OpenJ9's description of its own structures, as types. */
#ifndef CW_OPENJ9_BLOB_H
#define CW_OPENJ9_BLOB_H

#include "types/types.h"

/*
 * Adds the structures and constants of the blob at `addr` in `source`, which may be another core, and must outlive
 * `types`. Returns the blob's size; 0 if it is unusable. Members are worked out on first use.
 */
uint64_t cw_j9_blob_load(struct cw_types *types, const struct cw_dump *source, uint64_t addr,
			 struct cw_damage_log *damage, struct cw_fault *fault);
/* Names the slots whose width is chosen when the VM starts. Until then members of those types must not be asked for. */
void cw_j9_blob_set_slot_width(struct cw_types *types, unsigned size);

#endif
