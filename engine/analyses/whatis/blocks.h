/* What whatis knows of malloc's memory. */
#ifndef CW_ANALYSES_WHATIS_BLOCKS_H
#define CW_ANALYSES_WHATIS_BLOCKS_H

#include "analyses/whatis/places.h"
#include "vm/slot_list.h"

/*
 * Puts the heap and the block that hold the byte into the chain, each outside whatever it contains. It adds nothing
 * until the blocks have been walked. `until` is lowered to where the answer may change.
 */
void cw_whatis_add_block(struct cw_runtime *runtime, uint64_t addr, struct cw_places *chain, uint64_t *until);
/* Adds the header of a place whose owner is CW_OWNER_BLOCK. */
void cw_block_slots(const struct cw_place *place, struct cw_slots *slots);

#endif
