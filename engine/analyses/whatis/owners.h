/* The slots of whatever owns a place. */
#ifndef CW_ANALYSES_WHATIS_OWNERS_H
#define CW_ANALYSES_WHATIS_OWNERS_H

#include "analyses/whatis/places.h"
#include "vm/slots.h"

/* Reports at least the slots and sections that overlap [low, high), by address. */
void cw_owner_slots(struct cw_runtime *runtime, const struct cw_place *place, uint64_t low, uint64_t high,
		    const struct cw_slot_visitor *visitor);

#endif
