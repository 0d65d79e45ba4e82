/* What aarch64's instructions do to the general registers and to memory, as far as vm/lookahead.h needs it. */
#ifndef CW_VM_AARCH64_EFFECTS_H
#define CW_VM_AARCH64_EFFECTS_H

#include "vm/aarch64/decode.h"
#include "vm/lookahead.h"

/* The address that a load or a store uses, or to which a jump, a call or a return goes. */
struct cw_foreseen cw_a64_address(const struct cw_registers *registers, const struct cw_a64_instruction *instruction);
/* For any instruction but a jump, a call or a return. What it computes, unless it is plain, becomes unknown. */
void cw_a64_apply(struct cw_future *future, const struct cw_a64_instruction *instruction);
/* Likewise, for the registers alone: whatever is loaded becomes unknown. */
void cw_a64_follow(struct cw_registers *registers, const struct cw_a64_instruction *instruction);

/* lookahead.c */
bool cw_a64_step(struct cw_paths *paths, struct cw_future *future);

#endif
