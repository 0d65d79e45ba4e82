/* What x86 instructions do to the general registers and to memory, as far as finding a caller needs it. */
#ifndef CW_VM_X86_EFFECTS_H
#define CW_VM_X86_EFFECTS_H

#include "vm/lookahead.h"
#include "vm/x86/decode.h"

/* Registers go as instructions number them. */
struct cw_foreseen cw_x86_get(const struct cw_future *future, unsigned reg);
void cw_x86_set(struct cw_future *future, unsigned reg, struct cw_foreseen content);
/* The whole word that the ModRM byte names, in a register or in memory. */
struct cw_foreseen cw_x86_operand(const struct cw_future *future, const struct cw_x86_instruction *instruction);
void cw_x86_push(struct cw_future *future, struct cw_foreseen content);
struct cw_foreseen cw_x86_pop(struct cw_future *future);
/* Forgets the registers that a C function need not keep. */
void cw_x86_step_over_call(struct cw_future *future);
/* For any instruction but a jump, a call or a return. What it computes, unless it is plain, becomes unknown. */
void cw_x86_apply(struct cw_future *future, const struct cw_x86_instruction *instruction);

/* lookahead.c: those of cw_processor.code. */
bool cw_x86_step(struct cw_paths *paths, struct cw_future *future);
bool cw_x86_follows_call(const struct cw_dump *dump, uint64_t addr);

#endif
