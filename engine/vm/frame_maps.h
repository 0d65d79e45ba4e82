/* Which slots of an interpreted frame hold references, as the method's signature and bytecode tell. */
#ifndef CW_VM_FRAME_MAPS_H
#define CW_VM_FRAME_MAPS_H

#include "vm/anatomy.h"

enum cw_slot_use {
	CW_USE_UNUSED,	  /* holds nothing on some path to here */
	CW_USE_PRIMITIVE, /* of 32 bits */
	CW_USE_WIDE,	  /* either slot of a long or a double */
	CW_USE_REFERENCE,
	CW_USE_DEAD_REFERENCE, /* never read again, so the collector ignores it and it may be stale */
};

/* What each local and operand of an interpreted frame holds just before the instruction at `pc` runs. */
struct cw_frame_map {
	const enum cw_slot_use *locals, *operands; /* operands from the bottom up; a long or double takes two */
	size_t local_count, operand_count;
	size_t argument_count; /* how many of the operands the instruction passes, if it is a call */
};

/* flow.c. It lives as long as the runtime. NULL if the bytecode makes no sense or, with a fault, is unreadable. */
const struct cw_frame_map *cw_method_frame_map(struct cw_runtime *runtime, const struct cw_method *method, uint32_t pc,
					       struct cw_fault *fault);

/* What each slot of a method's arguments holds, `this` first. Returns how many there are, up to `most`. */
size_t cw_argument_uses(const char *signature, bool has_this, enum cw_slot_use *uses, size_t most);

#endif
