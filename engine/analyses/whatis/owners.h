/* The slots of whatever owns a place. */
#ifndef CW_ANALYSES_WHATIS_OWNERS_H
#define CW_ANALYSES_WHATIS_OWNERS_H

#include "analyses/whatis/whatis.h"
#include "model/objects.h"

/* Reports at least the slots and sections that overlap [low, high), by address. */
void cw_owner_slots(struct cw_runtime *runtime, const struct cw_place *place, uint64_t low, uint64_t high,
		    struct cw_deferral *deferral, const struct cw_slot_visitor *visitor);

/* Appends what a CW_FIELD_HEADER field of the object says, such as "age 3, hashed". Only a VM's layouts have those. */
void cw_describe_header(struct cw_runtime *runtime, const struct cw_object *object, const struct cw_java_field *field,
			struct cw_text *text, struct cw_fault *fault);

#endif
